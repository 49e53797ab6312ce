"""The figures of a job's summary. Counting them reads all of its rows, so a large job's are kept once it has ended."""

from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sqlalchemy import Connection, delete, select

from pigcrawl.errors import StorageError
from pigcrawl.items import MACHINERY, TRAP, Outcome, Type
from pigcrawl.store.catalog.catalog import Catalog, upsert
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.store.catalog.models import tallies
from pigcrawl.store.catalog.reports import report, shortfalls
from pigcrawl.store.catalog.writing import screenshots

#: So many of the report's first rows are kept too, each with so many of its `pages`.
FIRST_ROWS, _FIRST_PAGES = 101, 3
# A job is large from this many URLs.
_LARGE = 10_000


@dataclass
class Tallies:
    """What the functions of `report` with these names return. The roles are as they were when it was counted."""

    reasons: dict[str, dict[str, int]]
    traps: dict[str, int]
    machinery: dict[str, int]
    page_roles: dict[str, int]
    page_types: dict[str, int]
    redecorated: int
    removed: int
    screenshots: dict[str, int]
    shortfalls: dict[str, int]
    text_problems: dict[str, int]
    unread_seeds: dict[str, int]
    sizes: tuple[int, int]
    gap_reasons: dict[str, int]
    #: Only for a large job: see `abridged`.
    first_rows: list[dict[str, Any]] | None = None


def of(catalog: Catalog, job: Job) -> Tallies:
    # A run, a repair and a purge of HTML each change one of these.
    stamp = repr((job.status, job.finished_at, sorted(job.counts.items())))
    is_kept = job.status != "running" and sum(job.counts.get(outcome, 0) for outcome in Outcome) >= _LARGE
    with catalog.reading() as connection:
        if is_kept and (kept := connection.scalar(select(tallies.c.figures).filter_by(job_id=job.id, stamp=stamp))):
            found = Tallies(**kept | {"reasons": defaultdict(dict, kept["reasons"])})
            if found.screenshots["owed"] or found.screenshots["failed"]:
                found.screenshots = screenshots.counts(connection, job.id)
            return found
        found = _counted(connection, job)
        if is_kept:
            with closing(report.rows(connection, job.id)) as rows:
                found.first_rows = list(map(abridged, islice(rows, FIRST_ROWS)))
    if is_kept:
        # A read-only collection is counted each time.
        with suppress(StorageError), catalog.writing() as connection:
            connection.execute(delete(tallies).filter_by(job_id=job.id))
            row = {"job_id": job.id, "stamp": stamp, "figures": vars(found)}
            connection.execute(upsert(connection, tallies).on_conflict_do_nothing(), row)
    return found


def abridged(row: dict[str, Any]) -> dict[str, Any]:
    """A row of the report with only its first `pages`, and with their whole number as `page_count`."""
    pages = row.get("pages", [])
    return row | {"pages": pages[:_FIRST_PAGES], "page_count": len(pages)}


def _counted(connection: Connection, job: Job) -> Tallies:
    id, traits, reasons = job.id, job.traits, report.reasons(connection, job.id)
    traps, machinery = (
        report.traps(connection, id, reason) if reason in reasons[Outcome.SKIPPED] else {}
        for reason in (TRAP, MACHINERY)
    )
    return Tallies(
        reasons,
        traps,
        machinery,
        page_roles={} if traits.has_products else report.page_roles(connection, id),
        page_types=report.page_types(connection, id) if traits.has_products else {},
        redecorated=report.redecorated(connection, id),
        removed=report.removed(connection, id),
        screenshots=screenshots.counts(connection, id),
        shortfalls=shortfalls.counts(connection, id),
        text_problems=report.text_problems(connection, id) if job.counts.get(Type.FILE) else {},
        unread_seeds=report.unread_seeds(connection, id) if traits.has_many_sites else {},
        sizes=report.sizes(connection, id),
        gap_reasons={} if traits.has_many_sites else report.gap_reasons(connection, id),
    )
