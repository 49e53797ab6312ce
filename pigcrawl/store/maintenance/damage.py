"""Recording in the catalog which files the vault has lost, and which have come back."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, delete, except_, select, union, update

from pigcrawl.extract.html import inline
from pigcrawl.items import WITH_BYTES, Outcome
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.crawls import jobs, parts
from pigcrawl.store.catalog.models import addresses, captures, files
from pigcrawl.store.catalog.writing.writer import in_vault
from pigcrawl.store.chunking import chunks

IS_DAMAGED = (addresses.c.outcome == Outcome.FAILED) & (addresses.c.reason == "damaged")
HAS_BYTES = addresses.c.outcome.in_(WITH_BYTES)


def mark(connection: Connection, digests: set[str]) -> dict[str, int]:
    """Mark each file as lost, and as failed in the latest job that kept it. Returns that job's id, by digest."""
    if not digests:
        return {}
    rows = connection.execute(_addresses_where(HAS_BYTES).order_by(addresses.c.job_id), execution_options=models.STREAM)
    latest = {digest: row for row in rows for digest in digests & {row.sha256, row.rendered}}
    set_in_vault(connection, digests, False)
    # An inline image is restored by fetching its page again.
    pages = {(row.job_id, row.referrer) for row in latest.values() if inline.is_inline(row.url)}
    failed = list(latest.values())
    for some in chunks({url for _, url in pages}):
        found = connection.execute(_addresses_where(HAS_BYTES & addresses.c.url.in_(some)))
        failed += [row for row in found if (row.job_id, row.url) in pages]
    _set_outcome(connection, failed, Outcome.FAILED, "damaged")
    return {digest: row.job_id for digest, row in latest.items()}


def lost(connection: Connection) -> set[str]:
    """The files that the catalog knows and lacks, other than those that jobs have chosen only to list."""

    def named_by(condition: ColumnElement[bool]) -> list[Select[Any]]:
        return [
            _addresses_where(condition).with_only_columns(each) for each in (addresses.c.sha256, captures.c.rendered)
        ]

    listed = select(union(*named_by(addresses.c.outcome == Outcome.LISTED)).subquery())
    unwanted = except_(listed, *named_by(HAS_BYTES | IS_DAMAGED)).subquery()
    return set(connection.scalars(except_(select(files.c.sha256).where(~files.c.in_vault), select(unwanted))))


def unmark(connection: Connection, digests: Collection[str], running: Collection[int] = ()) -> None:
    """Record that the vault has these files again, and mend the `damaged` rows of jobs that are not `running`."""
    set_in_vault(connection, digests, True)
    rows = [row for row in connection.execute(_addresses_where(IS_DAMAGED)) if row.sha256 and row.job_id not in running]
    stored = in_vault(connection, [digest for row in rows for digest in (row.sha256, row.rendered) if digest])
    incomplete = {(row.job_id, row.referrer) for row in rows if inline.is_inline(row.url) and row.sha256 not in stored}
    good = [row for row in rows if row.sha256 in stored and (not row.rendered or row.rendered in stored)]
    good = [row for row in good if (row.job_id, row.url) not in incomplete]
    makers = {job_id: (None, parts.whole(connection, job_id)) for job_id in {row.job_id for row in good}}
    _set_outcome(connection, [row for row in good if row.made_by in makers[row.job_id]], Outcome.STORED, None)
    _set_outcome(connection, [row for row in good if row.made_by not in makers[row.job_id]], Outcome.UNCHANGED, None)


def urls_of(connection: Connection, digests: Collection[str]) -> dict[str, str]:
    """A URL for each file that has one. With the catalog pipeline off, only an `addresses` row names the file."""
    found: dict[str, str] = {}
    for table in (addresses, captures) if digests else ():
        rows = connection.execute(select(*table.c["sha256", "url"]), execution_options=models.STREAM)
        found.update((row.sha256, row.url) for row in rows if row.sha256 in digests)
    return found


def _addresses_where(condition: ColumnElement[bool]) -> Select[Any]:
    own = addresses.c["job_id", "number", "url", "referrer", "sha256"]
    return select(*own, *captures.c["rendered", "made_by"]).select_from(addresses.outerjoin(captures)).where(condition)


def set_in_vault(connection: Connection, digests: Collection[str], value: bool) -> None:
    if digests:
        connection.execute(delete(models.tallies))
    for some in chunks(digests):
        connection.execute(update(files).where(files.c.sha256.in_(some)).values(in_vault=value))


def _set_outcome(connection: Connection, rows: list[Row[Any]], outcome: Outcome, reason: str | None) -> None:
    if rows:
        saving = update(addresses).filter_by(job_id=bindparam("job"), number=bindparam("address"))
        keys = [{"job": row.job_id, "address": row.number} for row in rows]
        connection.execute(saving.values(outcome=outcome, reason=reason), keys)
    for job_id in {row.job_id for row in rows}:
        jobs.recount(connection, job_id)
