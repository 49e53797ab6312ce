"""A stored page and its resources, at their signed URLs."""

from collections.abc import Callable

from fastapi import APIRouter, Request
from fastapi.responses import Response

from pigcrawl.errors import NotFoundError
from pigcrawl.extract import formats
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.content import history
from pigcrawl.web import replay
from pigcrawl.web.delivery import send_file, send_rewritten
from pigcrawl.web.security import signing
from pigcrawl.web.security.signing import Form
from pigcrawl.web.state import AppState, State
from pigcrawl.workers.processes import WorkerError

router = APIRouter()

_REWRITTEN: dict[Form, tuple[Callable[[replay.ReplayTask], str], str]] = {
    "page": (replay.page, "text/html"),
    "plain": (replay.plain_page, "text/html"),
    "style": (replay.style, "text/css"),
    "playlist": (replay.playlist, formats.PLAYLIST.mime),
}


@router.get(signing.PREFIX + "{signature}/{capture}/{before}/{form}")
def stored(state: State, request: Request, capture: int, before: int, form: Form) -> Response:
    path = request.scope["path"]
    is_owners = state.signers[True].has_signed(path, form, capture, before)
    # A visitor's signed URL leads on to later captures, so it lapses when public reading does.
    is_visitors = not is_owners and state.signers[False].has_signed(path, form, capture, before)
    if not (is_owners or (is_visitors and not state.must_stay_private())):
        raise NotFoundError("this address has lapsed: open the page again")
    found = _capture(state, capture)
    if form in _REWRITTEN:
        rewrite, mime = _REWRITTEN[form]
        try:
            text = state.work(
                rewrite, replay.ReplayTask(state.collection.home, state.signers[is_owners], capture, before)
            )
        except WorkerError:
            # The capture may have been purged meanwhile.
            _capture(state, capture)
            raise
        response = send_rewritten(request, text, mime)
        if form == "style":
            response.headers["Cache-Control"] = "private, max-age=60"
    else:
        response = send_file(state, request, state.file(found.sha256))
    response.headers.update({"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"})
    return response


def _capture(state: AppState, capture_id: int) -> CatalogRow:
    with state.collection.catalog.reading() as connection:
        found = history.by_id(connection, capture_id)
    if not (found and state.collection.vault.exists(found.sha256)):
        raise NotFoundError("the collection does not have this any more")
    return found
