"""Starting crawls, following them, their reports, and purging."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict
from itertools import islice
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from fastapi import APIRouter, Depends, Form, Request
from fastapi.responses import RedirectResponse, Response

from pigcrawl.errors import PigcrawlError
from pigcrawl.items import Outcome
from pigcrawl.params import MODES
from pigcrawl.store.catalog.catalog import Connection
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.reports import audits, diffs, report, shortfalls
from pigcrawl.web import crawling
from pigcrawl.web.links import link
from pigcrawl.web.responses import PageNumber, error_message, page, status_of
from pigcrawl.web.state import AppState, State

router = APIRouter(prefix="/crawl")

_JOBS, _ROWS = 20, 100
_Shown = Outcome | Literal["gaps", "shortfalls", "changes", "audit"]


class FormInput(NamedTuple):
    """A spider argument, as the form shows it."""

    name: str
    help: str
    choices: tuple[str, ...]
    #: Empty if the spiders differ in it, or it has none.
    default: str
    modes: list[str]


async def _posted(request: Request) -> dict[str, str]:
    return {name: value.strip() for name, value in (await request.form()).items() if isinstance(value, str)}


@router.get("")
def crawl_page(state: State, request: Request, number: PageNumber = 1) -> Response:
    """The crawl form and the list of jobs. The query string may fill the form in."""
    return _crawl_page(state, request, dict(request.query_params), number)


@router.post("")
def start(state: State, request: Request, order: Annotated[dict[str, str], Depends(_posted)]) -> Response:
    try:
        job = crawling.start(state, order)
    except PigcrawlError as error:
        return _crawl_page(state, request, order, 1, error)
    return RedirectResponse(f"/crawl/{job.id}", 303)


@router.get("/jobs")
def job_list(state: State, request: Request, number: PageNumber = 1) -> Response:
    return page(request, "job_list.html", **_jobs(state, number))


@router.get("/{id}")
def job_page(state: State, request: Request, id: int, show: _Shown | None = None, number: PageNumber = 1) -> Response:
    job, rows, summary, short = crawling.find(state, id), [], [], {}
    is_audited = False
    if job.status != "running":
        summary = state.collection.summary(id)
        # Until its cursor is closed, the connection would go on seeing the catalog as it is now.
        with state.collection.catalog.reading() as connection, closing(_rows(connection, id, show)) as every:
            rows = list(islice(every, (number - 1) * _ROWS, number * _ROWS + 1))
            short = shortfalls.counts(connection, id)
            if is_audited := bool(found := audits.of_job(connection, id)):
                summary = [*summary, "", *audits.lines(id, found, audits.page_count(connection, id))]
    paging = {"rows": rows[:_ROWS], "number": number, "has_more": len(rows) > _ROWS}
    return page(
        request,
        "job.html",
        job=job,
        summary=summary,
        is_audited=is_audited,
        falls_short=bool(short),
        cause=shortfalls.cause,
        again=_form_values_to_repeat(job),
        show=show,
        outcomes=Outcome,
        **paging,
    )


@router.get("/{id}/progress")
def job_progress(state: State, request: Request, id: int) -> Response:
    return page(request, "job_list.html", jobs=[crawling.find(state, id)], number=1, has_more=False)


@router.post("/{id}/stop")
def stop(state: State, id: int) -> Response:
    crawling.stop(state, id)
    return RedirectResponse(f"/crawl/{id}", 303)


@router.post("/{id}/resume")
def resume(state: State, id: int) -> Response:
    crawling.resume(state, id)
    return RedirectResponse(f"/crawl/{id}", 303)


@router.get("/{id}/purge")
def confirm_purge(state: State, request: Request, id: int) -> Response:
    return page(request, "purge.html", job=crawling.find(state, id), plan=state.collection.purge(id, dry_run=True))


@router.post("/{id}/purge")
def purge(state: State, id: int, delete: Annotated[Literal["all", "record"], Form()]) -> Response:
    state.collection.purge(id, keep_data=delete == "record")
    return RedirectResponse(link("/crawl", purged=id), 303)


def _rows(connection: Connection, job_id: int, show: _Shown | None) -> Generator[dict[str, Any]]:
    if show == "changes":
        yield from map(asdict, diffs.Comparison(connection, job_id).changes())
    elif show == "audit":
        yield from (each.row() | {"faults": each.faults} for each in audits.of_job(connection, job_id))
    elif show == "gaps":
        yield from (row for row in report.rows(connection, job_id, report.WITH_GAPS) if row["gap"])
    elif show == "shortfalls":
        yield from report.rows(connection, job_id, only_short=True)
    else:
        yield from report.rows(connection, job_id, [Outcome(show)] if show else list(Outcome))


def _crawl_page(
    state: AppState, request: Request, given: dict[str, str], number: int, error: PigcrawlError | None = None
) -> Response:
    modes = {name: model.__doc__ for name, model in MODES.items()}
    given = {name: value for name, value in given.items() if value}
    values = {"given": given, "modes": modes, "inputs": _inputs(), "mistake": error and error_message(request, error)}
    return page(request, "crawl.html", status_of(error) if error else 200, **values, **_jobs(state, number))


def _jobs(state: AppState, number: int) -> dict[str, Any]:
    jobs = sorted(crawling.listed(state), key=lambda job: (job.status != "running", -job.id))
    shown = jobs[(number - 1) * _JOBS : number * _JOBS]
    return {"jobs": shown, "number": number, "has_more": len(jobs) > number * _JOBS}


def _inputs() -> list[FormInput]:
    found = []
    for name, field in crawling.ARGUMENTS.items():
        own = {mode: model.model_fields[name] for mode, model in MODES.items() if name in model.model_fields}
        defaults = {_as_form_value(name, None if each.is_required() else each.default) for each in own.values()}
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        choices = ("true", "false") if field.annotation is bool else choices
        default = "" if len(defaults) > 1 else defaults.pop()
        found.append(FormInput(name, field.description or "", choices, default, list(own)))
    # `url` has its own field, and `allow_private` applies only to a file of seeds.
    return [each for each in found if each.name not in ("url", "allow_private")]


def _form_values_to_repeat(job: Job) -> dict[str, str] | None:
    """The form's values for the same crawl; None if the form would refuse them, or they would not fit in a URL."""
    if not job.traits.is_crawl or job.spider:
        return None
    values = {"url": job.seeds, "mode": job.mode, **job.arguments, **job.options}
    written = {name: _as_form_value(name, value) for name, value in values.items()}
    return written if sum(map(len, written.values())) < 2000 and not any(map(crawling.is_local, job.seeds)) else None


def _as_form_value(name: str, value: object) -> str:
    if isinstance(value, list):
        return (" " if name in ("url", "allow_traps") else ",").join(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
