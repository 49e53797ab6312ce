"""Images as they are stored. The page polls the catalog, so it sees the crawls of every process."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response

from pigcrawl.store.catalog.content import media
from pigcrawl.web.responses import page
from pigcrawl.web.state import AppState, State

router = APIRouter(prefix="/live")

_AT_FIRST, _AT_MOST = 40, 200


@router.get("")
def live(state: State, request: Request) -> Response:
    return page(request, "live.html", **_new_media(state, _AT_FIRST, 0))


@router.get("/news")
def news(state: State, request: Request, after: Annotated[int, Query(ge=0, le=2**62)]) -> Response:
    return page(request, "live_news.html", **_new_media(state, _AT_MOST, after))


def _new_media(state: AppState, limit: int, after: int) -> dict[str, Any]:
    arrivals, last = [], 0
    if state.collection.exists:
        with state.collection.catalog.reading() as connection:
            arrivals, last = media.newest(connection, limit, after), media.last_capture_id(connection)
    return {"arrivals": arrivals, "last": last, "running": state.running()}
