"""A job's page: its progress, its report, what it found changed, and its tables."""

from collections import Counter, defaultdict
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import asdict
from itertools import islice
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import Response

from pigcrawl.errors import BusyError, NotFoundError, StorageError
from pigcrawl.items import Outcome
from pigcrawl.jobs import repeating
from pigcrawl.store.catalog.catalog import Connection
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.reports import audits, diffs, report, runs, shortfalls, summary, tallies
from pigcrawl.web.crawls import form, starting
from pigcrawl.web.guard import OWNER_ONLY
from pigcrawl.web.links import link
from pigcrawl.web.posting import Posted
from pigcrawl.web.responses import PageNumber, page
from pigcrawl.web.state import AppState, State
from pigcrawl.web.tasks import tables
from pigcrawl.web.tasks.records import Task

router = APIRouter(prefix="/crawl")

_ROWS, _TABLE_ROWS, _FIRST_TABLE_ROWS = 100, 50, 8
_Shown = Outcome | Literal["gaps", "shortfalls", "changes", "audit"]
_CHANGES: tuple[diffs.Kind, ...] = ("gone", "moved", "changed", "back", "new")
# The table of a job with up to this many pages is made when its page is opened, and waited for.
_SMALL_JOB, _TABLE_SECONDS = 2000, 4
_LONGEST_URL = 2000


@router.get("/{id}")
def job_page(
    state: State,
    request: Request,
    id: int,
    show: _Shown | None = None,
    reason: str | None = None,
    change: diffs.Kind | None = None,
    type: str | None = None,
    number: PageNumber = 1,
) -> Response:
    job, is_owner = starting.find(state, id), request.state.is_owner
    values: dict[str, Any] = {"job": job, "project": is_owner and starting.project_of(state, id)}
    if job.status == "running":
        return page(request, "work/job.html", **values)
    figures = tallies.of(state.collection.catalog, job)
    values["summary"] = summary.worded(job, figures, in_words=True)
    with state.collection.catalog.reading() as connection:
        if show == "changes":
            rows, values["tally"] = _changes(connection, id, change, type, number * _ROWS + 1)
        elif figures.first_rows and not (show or reason) and number * _ROWS < tallies.FIRST_ROWS:
            rows = figures.first_rows
        else:
            # Until its cursor is closed, the connection would go on seeing the catalog as it is now.
            with closing(_rows(connection, id, show, reason)) as every:
                rows = list(map(tallies.abridged, islice(every, number * _ROWS + 1)))
        found, shots = audits.of_job(connection, id), figures.screenshots
        values |= {
            "audit": found and audits.lines(id, found, audits.page_count(connection, id)),
            "reasons": figures.reasons,
            "falls_short": bool(figures.shortfalls),
            "lacks_screenshots": shots["owed"] + shots["failed"],
        }
    kinds = _table_kinds(state, job) if is_owner else []
    is_small = job.counts.get("page", 0) <= _SMALL_JOB
    return page(
        request,
        "work/job.html",
        **values,
        **_table(state, job, next(iter(kinds), None), 0, _FIRST_TABLE_ROWS, may_start=is_small),
        kinds=kinds,
        cause=shortfalls.cause,
        can_be_repeated=starting.can_be_repeated(job),
        as_new=is_owner and _form_for(state, job),
        outcomes=Outcome,
        changes=_CHANGES,
        chosen={"show": show, "reason": reason, "change": change, "type": type},
        rows=rows[(number - 1) * _ROWS : number * _ROWS],
        number=number,
        has_more=len(rows) > number * _ROWS,
    )


@router.get("/{id}/progress")
def job_progress(state: State, request: Request, id: int) -> Response:
    return page(request, "work/job_list.html", jobs=[starting.find(state, id)], number=1, has_more=False)


@router.get("/{id}/linking")
def linking_pages(state: State, request: Request, id: int, url: str, number: PageNumber = 1) -> Response:
    """All the pages that link to a gap."""
    job = starting.find(state, id)
    with state.collection.catalog.reading() as connection:
        every = list(report.links_to_gaps(connection, job.id).get(url, {}).items())
    paging = {"number": number, "has_more": len(every) > number * _ROWS, "total": len(every)}
    return page(request, "work/linking.html", job=job, url=url, rows=every[(number - 1) * _ROWS :][:_ROWS], **paging)


@router.get("/{id}/table", dependencies=OWNER_ONLY)
def table_page(state: State, request: Request, id: int, kind: str = "", number: PageNumber = 1) -> Response:
    kinds = _table_kinds(state, job := starting.find(state, id))
    if (kind := kind or next(iter(kinds), "")) not in kinds:
        raise NotFoundError(f"job {id} has no such table" + " while it runs" * (job.status == "running"))
    values = _table(state, job, kind, (number - 1) * _TABLE_ROWS, _TABLE_ROWS, may_start=True)
    has_more = bool(values["table"]) and values["table"].total > number * _TABLE_ROWS
    return page(request, "work/table.html", **values, job=job, kinds=kinds, number=number, has_more=has_more)


@router.post("/{id}/audit")
def audit(state: State, id: int, posted: Posted) -> Response:
    state.collection.home.check_writable()
    order = {"job": starting.find(state, id).id, "every_page": "every_page" in posted.fields}
    return state.clicks.once(posted, lambda: f"/task/{state.tasks.start('audit', f'Audit of job {id}', order).id}")


@router.post("/{id}/screenshots")
def take_screenshots(state: State, id: int, posted: Posted) -> Response:
    state.collection.home.check_writable()
    order, title = {"job": starting.find(state, id).id}, f"Screenshots of job {id}"
    return state.clicks.once(posted, lambda: f"/task/{state.tasks.start('screenshots', title, order).id}")


def _rows(connection: Connection, job_id: int, show: _Shown | None, reason: str | None) -> Generator[dict[str, Any]]:
    if show == "audit":
        yield from (each.row() | {"faults": each.faults} for each in audits.of_job(connection, job_id))
    elif show == "gaps":
        yield from (row for row in report.rows(connection, job_id, only_flawed=True, reason=reason) if row["gap"])
    elif show == "shortfalls":
        yield from report.rows(connection, job_id, only_short=True)
    else:
        yield from report.rows(connection, job_id, [Outcome(show)] if show else list(Outcome), reason=reason)


def _changes(
    connection: Connection, job_id: int, kind: str | None, type: str | None, limit: int
) -> tuple[list[dict[str, Any]], dict[str, Counter[str]]]:
    """The first changes of this kind and type, with the gone first; and how many each other choice would give."""
    found, tally = defaultdict[str, list[dict[str, Any]]](list), {"change": Counter[str](), "type": Counter[str]()}
    for each in diffs.Comparison(connection, job_id).changes():
        is_of_kind, is_of_type = kind in (None, each.change), type in (None, each.type)
        tally["change"][each.change] += is_of_type
        tally["type"][each.type] += is_of_kind
        if is_of_kind and is_of_type and len(found[each.change]) < limit:
            found[each.change].append(asdict(each))
    return [row for name in _CHANGES for row in found[name]][:limit], tally


def _table_kinds(state: AppState, job: Job) -> list[str]:
    if not job.traits.table or job.status == "running":
        return []
    with state.collection.catalog.reading() as connection:
        has_changes = job.traits.has_list and runs.previous(connection, job.id)
    return [job.traits.table, *["changes"] * bool(has_changes)]


def _table(state: AppState, job: Job, kind: str | None, offset: int, limit: int, *, may_start: bool) -> dict[str, Any]:
    """The `table` if it is ready, and the `task` that makes it. It is made again once the job has changed.

    `as_of` is the `job` for links to stored pages.
    """
    order = {"job": job.id, "kind": kind, "as_of": [job.started_at, job.finished_at, job.counts]}
    task: Task | None = None
    if kind:
        made = (each for each in state.tasks.listed() if each.order == order and each.status in ("running", "finished"))
        if not (task := next(made, None)) and may_start:
            with suppress(BusyError, StorageError):
                task = state.tasks.wait(state.tasks.start("table", f"Table of job {job.id}", order).id, _TABLE_SECONDS)
    table = task and task.status == "finished" and tables.read(task, state.tasks.folder(task.id), offset, limit)
    is_latest = jobs.find(state.collection.catalog).id == job.id
    return {"kind": kind, "task": task, "table": table, "as_of": None if is_latest else job.id}


def _form_for(state: AppState, job: Job) -> str | None:
    """The URL of the crawl form, filled in like the job. None if it would be too long, or the job had a list."""
    if not starting.can_be_repeated(job) or len(job.seeds) > job.typed_seeds + job.found_seeds:
        return None
    seeds = repeating.typed_seeds(state.collection.catalog, job)
    url = link("/crawl", form.filled_in({"url": seeds, "mode": job.mode, **job.arguments, **job.options}))
    return url if len(url) < _LONGEST_URL else None
