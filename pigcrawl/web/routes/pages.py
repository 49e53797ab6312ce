"""A stored page: as it looked, as text, its screenshot, and its history."""

from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request
from fastapi.responses import RedirectResponse, Response
from markupsafe import Markup

from pigcrawl.errors import NotFoundError
from pigcrawl.extract.urls import routes
from pigcrawl.items import Type
from pigcrawl.replay import bar
from pigcrawl.store.catalog.catalog import CatalogRow, Connection, timestamp
from pigcrawl.store.catalog.content import absences, appearances, as_of, history, picture_changes
from pigcrawl.store.catalog.content.replay import ResourceFinder, replaced_by
from pigcrawl.store.catalog.reports import audits
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.web import replay, texts
from pigcrawl.web.responses import page
from pigcrawl.web.routes import replays
from pigcrawl.web.state import AppState, State
from pigcrawl.workers.processes import WorkerError

router = APIRouter()

_PAGES = 30
_View = Literal["page", "text", "plain", "screenshot", "history", "audit"]


@router.get("/page")
def stored_page(
    state: State,
    request: Request,
    url: str,
    view: _View | None = None,
    capture: int | None = None,
    job: Annotated[int | None, Query(ge=1, le=2**31 - 2)] = None,
    at: str = "",
) -> Response:
    """`at` carries a link's fragment. Only a script could pass our own URL's fragment on to the frame.

    With no `view`, a page that has scripts is replayed. With a `job`, all is shown as it was after that job.
    """
    try:
        found = state.collection.capture(url, capture=capture)
        found = _as_it_was(state, url, found, job) if job and not capture else found
    except NotFoundError:
        return _absent(state, request, url, is_listed=False)
    if found.type != Type.PAGE and view != "history":
        if found.sha256:
            return RedirectResponse(f"/view/{found.sha256}")
        return _absent(state, request, found.url, is_listed=True)
    with state.collection.catalog.reading() as connection:
        replaced, fragment = replaced_by(connection, found), f"#{quote(at, safe='%')}" * bool(at)
        before = job + 1 if job else replaced
        seen_by = max(job or 0, as_of.job_of(connection, found, before if job else 0))
    if not view and (
        replayed := replays.framed(state, request, found.url + fragment, seen_by, only_scripted=True, stays=bool(job))
    ):
        return replayed
    is_chosen, view = view == "page", view or "page"
    with state.collection.catalog.reading() as connection:
        screenshot = screenshots.of_capture(connection, found.id)
        audit, replayed_shot = audits.of_capture(connection, found.id) or (None, None)
        captures = history.of_url(connection, found.url)
        previous = history.copy_before(connection, found) if view == "history" else None
        miss = absences.last_miss(connection, found.url) if view == "history" else None
        pictures = _pictures(connection, found, previous, replaced) if view == "history" else None
        gone = absences.gone_since(connection, [found.url]).get(found.url)
    signer = state.signers[request.state.is_owner]
    is_stored = bool(found.sha256) and state.collection.vault.exists(found.rendered or found.sha256)
    values: dict[str, Any] = {"frame": None, "reader": None, "previous": previous, "changes": None, "miss": miss}
    if view == "page" and is_stored:
        values["frame"] = signer.url("plain" if is_chosen else "page", found.id, before) + fragment
        with state.collection.vault.path(found.rendered or found.sha256).open("rb") as file:
            values["viewport"] = bar.viewport(file.read(bar.HEAD))
    with suppress(WorkerError):
        if view == "text" and is_stored:
            order = replay.ReplayTask(state.collection.home, signer, found.id, before)
            values["reader"] = Markup(state.work(replay.reader, order))
        elif previous and found.text is not None:
            values["changes"] = state.work(
                texts.changes, history.comparable_text(previous), history.comparable_text(found)
            )
    return page(
        request,
        "page.html",
        **values,
        view=view,
        can_replay=is_stored and bool(state.replayers[True].domain_for(request.headers["host"])),
        found=found,
        gone=gone,
        stored=timestamp(found.first_seen),
        here={"url": found.url, "capture": capture, "job": job},
        is_older=bool(replaced),
        pictures=pictures,
        screenshot=screenshot,
        audit=audit,
        has_replay_screenshot=bool(replayed_shot),
        captures=captures[::-1],
    )


@router.get("/page/replayed/{capture}")
def replay_screenshot(state: State, capture: int) -> Response:
    """The screenshot that the last audit took of a capture's replay."""
    with state.collection.catalog.reading() as connection:
        _, image = audits.of_capture(connection, capture) or (None, None)
    if not image:
        raise NotFoundError("no audit has a screenshot of this copy")
    return Response(image, media_type="image/webp")


def _as_it_was(state: AppState, url: str, latest: CatalogRow, job: int) -> CatalogRow:
    with state.collection.catalog.reading() as connection:
        found = ResourceFinder(connection, job + 1).find(routes.resolve(url, url) or url)
        return (found and history.by_id(connection, found.id)) or latest


def _pictures(connection: Connection, found: CatalogRow, previous: CatalogRow | None, before: int) -> dict[str, Any]:
    """The pictures that this copy has `added` and `removed`, and those of any copy that a job found `replaced`."""
    return {
        "added": previous and picture_changes.only_in(connection, found, previous, before),
        "removed": previous and picture_changes.only_in(connection, previous, found, found.made_by),
        "replaced": picture_changes.replacements(connection, found.url),
    }


def _absent(state: AppState, request: Request, url: str, *, is_listed: bool) -> Response:
    live, miss, sightings = routes.resolve(url, url), None, []
    if live and state.collection.exists:
        with state.collection.catalog.reading() as connection:
            miss = absences.last_miss(connection, live)
            sightings = appearances.of_url(connection, live, _PAGES).sightings
    values = {"url": url, "live": live, "is_listed": is_listed, "miss": miss, "sightings": sightings}
    return page(request, "absent.html", 200 if is_listed else 404, **values)
