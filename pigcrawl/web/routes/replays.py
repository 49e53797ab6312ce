"""A stored page with its scripts."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from pigcrawl.errors import NotFoundError
from pigcrawl.extract.urls import routes
from pigcrawl.replay import bar, messages
from pigcrawl.store.catalog.content import as_of, history
from pigcrawl.store.catalog.content.replay import replaced_by
from pigcrawl.store.catalog.reports import audits
from pigcrawl.store.replay_source import CollectionSource
from pigcrawl.web.links import link
from pigcrawl.web.state import AppState, State

router = APIRouter()

_VIEWS = {"Without scripts": "page", "Text": "text", "Screenshot": "screenshot", "History": "history"}


@router.get(bar.PATH)
def replay(state: State, request: Request, url: str, job: int | None = None, capture: int | None = None) -> Response:
    """Without a `job`, the page is shown as of the last job that saw its latest copy, or the given `capture`."""
    plain = RedirectResponse(link("/page", url=url, capture=capture, job=job, view="page"))
    if job and (whole := routes.resolve(url, url)):
        with state.collection.catalog.reading() as connection:
            if not as_of.is_known(connection, job):
                raise NotFoundError(f"there is no job {job}")
        anchor = url.removeprefix(whole) if url.startswith(f"{whole}#") else ""
        return framed(state, request, whole + anchor, job) or plain
    page, mark, anchor = url.partition("#")
    # A query or a route may be one that only the page's scripts read.
    for form in dict.fromkeys([url, page, page.partition("?")[0]]):
        try:
            found = state.collection.capture(form, capture=capture)
        except NotFoundError:
            continue
        with state.collection.catalog.reading() as connection:
            job = as_of.job_of(connection, found)
        rest = mark + anchor if form == url and "#" not in found.url else url.removeprefix(form)
        return framed(state, request, found.url + rest, job) or plain
    return plain


def framed(
    state: AppState, request: Request, url: str, job: int, *, only_scripted: bool = False, stays: bool = False
) -> Response | None:
    """The page with the bar; None if this server cannot replay it. `only_scripted` is for the default view.

    With `stays`, the bar's links keep to the job's time even if this page has not changed since.
    """
    collection, is_owner = state.collection, request.state.is_owner
    if not (collection.exists and url.startswith("http")):
        return None
    source = CollectionSource(collection.catalog, collection.vault, job)
    if not (opened := state.replayers[is_owner].open(source, url, request.headers["host"])):
        return None
    site, url, stored = opened
    if not stored:
        return None if only_scripted else _sent(bar.page(site, url, None, "", {"Other copies": link("/page", url=url)}))
    if not (stored.is_page and collection.vault.exists(stored.file)):
        return None
    if only_scripted and not site.runs_by_default(stored):
        return None
    with collection.catalog.reading() as connection:
        # A route has a copy of its own.
        copies = as_of.AsOf(connection, job).at([routes.resolve(url, url) or url, stored.url])
        if not (found := history.by_id(connection, max(copies, key=lambda id: len(copies[id].url), default=0))):
            return None
        before, is_audited = replaced_by(connection, found), bool(audits.of_capture(connection, found.id))
        stays = stays or as_of.job_of(connection, found) > job
    here = {"url": found.url, "capture": found.id if before else None, "job": job if stays else None}
    before = job + 1 if stays else before
    links = {label: link("/page", here, view=view) for label, view in _VIEWS.items()}
    links |= {"Audit": link("/page", here, view="audit")} if is_audited else {}
    links |= {"The latest copy": link("/page", url=found.url)} if before else {}
    return _sent(bar.page(site, url, stored, state.signers[is_owner].url("plain", found.id, before), links))


def _sent(response: messages.Response) -> Response:
    return Response(b"".join(response.pieces), response.status, response.headers)
