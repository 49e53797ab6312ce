"""The sites, and each one's home: its front page, its dates, what is missing, and its pages."""

from typing import Any, NamedTuple

from fastapi import APIRouter, Request
from fastapi.responses import Response

from pigcrawl.items import GONE, TRAP
from pigcrawl.search.browsing import IndexedSite
from pigcrawl.search.index import Index
from pigcrawl.store.catalog.catalog import Connection
from pigcrawl.store.catalog.content import history, sites
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.reports import audits, report, shortfalls, tallies
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.web.crawls import starting
from pigcrawl.web.responses import PageNumber, page
from pigcrawl.web.state import AppState, State

router = APIRouter()

_SITES, _PAGES = 48, 100
# The reasons for skipping a link that leave out a part of the site itself.
_CUTS = ("max_pages", "depth", "robots", TRAP, "max_pages_per_domain")


class Front(NamedTuple):
    """How a site presents itself. A repository has no front page."""

    url: str | None
    title: str | None
    #: The digest of its front page's screenshot, or else those of a few of its images.
    covers: list[str]


@router.get("/sites")
def all_sites(state: State, request: Request, number: PageNumber = 1) -> Response:
    every = state.overview().sites
    shown = with_fronts(state, every[(number - 1) * _SITES : number * _SITES])
    has_more = len(every) > number * _SITES
    return page(request, "sites.html", sites=shown, total=len(every), number=number, has_more=has_more)


@router.get("/site")
def one_site(state: State, request: Request, name: str, number: PageNumber = 1) -> Response:
    [(site, front)], known = with_fronts(state, [state.site(name)]), {job.id: job for job in starting.listed(state)}
    with state.collection.catalog.reading() as connection:
        jobs = [known[id] for id in state.remembered(sites.jobs_of, name) if id in known]
        # A sweep that came by, or a crawl of one page, says little about the whole site.
        own = [job for job in jobs if not job.traits.has_many_sites and job.arguments.get("depth") != 0]
        last = next(reversed(own or jobs), None)
        values = {
            "period": state.remembered(sites.period, name),
            **(_condition(state, connection, last, name) if last else {}),
        }
        is_alone = (
            last and not last.traits.has_many_sites and not state.remembered(sites.has_other_sites, last.id, name)
        )
    return page(
        request,
        "site.html",
        **values,
        site=site,
        front=front,
        jobs=jobs,
        last=last,
        can_be_repeated=last and is_alone and starting.can_be_repeated(last),
        rows=Index(state.collection.catalog).pages_of(name, (number - 1) * _PAGES, _PAGES),
        number=number,
        has_more=site.count > number * _PAGES,
    )


def with_fronts(state: AppState, listed: list[IndexedSite]) -> list[tuple[IndexedSite, Front]]:
    if not listed:
        return []
    fronts = dict.fromkeys((site.name for site in listed), Front(None, None, []))
    with (catalog := state.collection.catalog).reading() as connection:
        for name in fronts:
            if (id := state.remembered(sites.front_page, name)) and (found := history.by_id(connection, id)):
                shot = screenshots.of_capture(connection, found.id)
                fronts[name] = Front(found.url, found.title, [shot] if shot else [])
    for name, images in Index(catalog).images_of([name for name in fronts if not fronts[name].covers], 3).items():
        fronts[name] = fronts[name]._replace(covers=images)
    return [(site, fronts[site.name]) for site in listed]


def _condition(state: AppState, connection: Connection, job: Job, site: str) -> dict[str, Any]:
    """What the job's copy of the site lacks."""
    figures = tallies.of(state.collection.catalog, job)
    gaps = report.gap_reasons(connection, job.id, site) if job.traits.has_many_sites else figures.gap_reasons
    found = audits.of_job(connection, job.id)
    return {
        "missing": {reason: count for reason, count in gaps.items() if reason not in GONE},
        "dead": sum(gaps.get(reason, 0) for reason in GONE),
        "short": shortfalls.lines(job, figures.shortfalls),
        "cut": {name: count for name, count in figures.reasons["skipped"].items() if name in _CUTS},
        "audit": found and audits.lines(job.id, found, audits.page_count(connection, job.id))[0],
    }
