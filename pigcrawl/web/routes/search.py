"""The front page: search, and without a query the sites and the newest media."""

from dataclasses import fields
from typing import Any

from fastapi import APIRouter, Request, UploadFile
from fastapi.responses import RedirectResponse, Response

from pigcrawl.errors import PigcrawlError, StorageError
from pigcrawl.items import MEDIA, Type
from pigcrawl.search.query.options import COUNTED_FOR_PEOPLE, VISUAL, Options
from pigcrawl.search.ranking.rankers import RANKERS
from pigcrawl.search.results.rows import Results
from pigcrawl.search.semantic.wording import waiting
from pigcrawl.store.catalog.content import media
from pigcrawl.web import searching
from pigcrawl.web.links import link
from pigcrawl.web.responses import PageNumber, error_message, page, status_of
from pigcrawl.web.routes.sites import with_fronts
from pigcrawl.web.state import AppState, State

router = APIRouter()

_TABS = {
    "": "All",
    Type.PAGE: "Pages",
    Type.IMAGE: "Pictures",
    Type.VIDEO: "Video",
    Type.AUDIO: "Audio",
    Type.CODE: "Code",
    Type.FILE: "Files",
}
_OPTIONS = [
    each.name
    for each in fields(Options)
    if each.name not in ("limit", "offset", "after", "highlight", "total", "count_up_to")
]
_IN_A_LIST, _IN_A_GRID, _IN_A_STRIP = 20, 60, 6
_SITES, _NEWEST = 8, 36
# An image with a side shorter than this is an icon or a rule.
_LEAST_SIDE = 64


@router.get("/")
def front(state: State, request: Request, q: str = "", number: PageNumber = 1) -> Response:
    asked = {name: value for name in _OPTIONS if (value := request.query_params.get(name))}
    if asked.get("ranker") == Options.ranker:
        del asked["ranker"]
    query = q.strip()
    if not query and asked.keys().isdisjoint(["like", "similar", *Options.FILTERS]):
        return _home(state, request)
    only_pictures = "like" in asked or "similar" in asked or asked.get("ranker") == VISUAL
    is_grid = not asked.get("explain") and (asked.get("type") in (Type.IMAGE, Type.VIDEO) or only_pictures)
    size = _IN_A_GRID if is_grid else _IN_A_LIST
    found, pictures, mistake, status = Results(), Results(), None, 200
    try:
        options = {**asked, "limit": size, "offset": (number - 1) * size, "highlight": True, "total": True}
        found = searching.search(state, query, options | {"count_up_to": COUNTED_FOR_PEOPLE})
        if query and not only_pictures and asked.keys().isdisjoint(["type", "explain"]):
            pictures = searching.search(state, query, {**asked, "type": Type.IMAGE, "limit": _IN_A_STRIP})
    except StorageError:
        raise
    except PigcrawlError as error:
        mistake, status = error_message(request, error), status_of(error)
    in_strip = {picture.url for picture in pictures}
    values: dict[str, Any] = {
        "query": query,
        "asked": asked,
        "tabs": _TABS,
        "rankers": [*RANKERS, *_embedded_rankers(state)],
        "sites": state.overview().sites[:200],
        "jobs": state.jobs()[:-200:-1],
        "results": [result for result in found if result.url not in in_strip],
        "pictures": pictures if number == 1 else [],
        "exported": f"{query} type:{asked['type']}" if query and "type" in asked else query,
        "total": found.total,
        "is_total_cut": found.is_total_cut,
        "suggestion": found.suggestion,
        "lists_to_a_grid": _IN_A_GRID // _IN_A_LIST,
        "not_embedded": waiting(state.collection.not_embedded(), asked.get("ranker")) if found.not_embedded else [],
    }
    paging = {"number": number, "has_more": bool(found.next)}
    return page(request, "search.html", status, **values, **paging, is_grid=is_grid, mistake=mistake)


@router.get("/like")
def image_form(request: Request) -> Response:
    return page(request, "like.html")


@router.post("/like", max_body_size=searching.MAX_UPLOAD)
def search_by_image(state: State, picture: UploadFile) -> Response:
    return RedirectResponse(link("/", like=searching.take_upload(state, picture)), 303)


def _embedded_rankers(state: AppState) -> list[str]:
    try:
        return searching.embedded_rankers(state)
    except StorageError:
        # Damaged embeddings must not stop a search by words.
        return []


def _home(state: AppState, request: Request) -> Response:
    overview = state.overview()
    running = state.running()
    if not any(overview.counts.values()):
        return page(request, "empty.html", running=running)
    with state.collection.catalog.reading() as connection:
        has_media = any(overview.counts[type] for type in MEDIA)
        newest = media.newest(connection, 5 * _NEWEST) if has_media else []
    sites = with_fronts(state, overview.sites[:_SITES])
    large = [each for each in newest if min(each.width or _LEAST_SIDE, each.height or _LEAST_SIDE) >= _LEAST_SIDE]
    newest = (large if len(large) >= _IN_A_STRIP else newest)[:_NEWEST]
    return page(request, "home.html", overview=overview, tabs=_TABS, sites=sites, newest=newest, running=running)
