"""The sites, and each one's pages."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from pigcrawl.errors import NotFoundError
from pigcrawl.search.browsing import IndexedSite
from pigcrawl.search.index import Index
from pigcrawl.store.catalog.content import captures
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.web.responses import PageNumber, page
from pigcrawl.web.state import AppState, State

router = APIRouter()

_SITES, _PAGES = 48, 100


@router.get("/sites")
def all_sites(state: State, request: Request, number: PageNumber = 1) -> Response:
    every = state.overview().sites
    shown = with_covers(state, every[(number - 1) * _SITES : number * _SITES])
    has_more = len(every) > number * _SITES
    return page(request, "sites.html", sites=shown, total=len(every), number=number, has_more=has_more)


@router.get("/site")
def one_site(state: State, request: Request, name: str, number: PageNumber = 1) -> Response:
    if not (site := next((each for each in state.overview().sites if each.name == name), None)):
        raise NotFoundError(f"the collection has no page of {name}")
    rows = Index(state.collection.catalog).pages_of(name, (number - 1) * _PAGES, _PAGES)
    return page(request, "site.html", site=site, rows=rows, number=number, has_more=site.count > number * _PAGES)


def with_covers(state: AppState, sites: list[IndexedSite]) -> list[tuple[IndexedSite, list[str]]]:
    """Pair each site with the digest of its front page's screenshot, or else with those of a few of its images."""
    if not sites:
        return []
    catalog = state.collection.catalog
    with catalog.reading() as connection:
        fronts = captures.current(connection, [site.front for site in sites if site.front])
        shots = {url: screenshots.of_capture(connection, capture.id) for url, capture in fronts.items()}
    covers = {site.name: [shot] for site in sites if (shot := shots.get(site.front or ""))}
    covers |= Index(catalog).images_of([site.name for site in sites if site.name not in covers], 3)
    return [(site, covers[site.name]) for site in sites]
