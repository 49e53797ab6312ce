"""A job that runs in parts. Each part is a job with some of the seeds, and their addresses are the whole's."""

from sqlalchemy import ColumnElement, Connection, case, func, select, tuple_

from pigcrawl.items import Outcome
from pigcrawl.store.catalog.models import addresses, jobs, storable

# Of the outcomes that parts have for one address, the first counts.
_RANKS = ("stored", "unchanged", "listed", "redirected", "failed", "pending", "skipped")


def ids(connection: Connection, job_id: int) -> list[int]:
    """Of the job's parts, or else its own."""
    own = storable(job_id)
    return list(connection.scalars(select(jobs.c.id).filter_by(part_of=own).order_by(jobs.c.id))) or [own]


def whole(connection: Connection, job_id: int) -> int:
    """The job that it is a part of, or else itself."""
    return connection.scalar(select(jobs.c.part_of).filter_by(id=storable(job_id))) or job_id


def met(connection: Connection, job_id: int) -> ColumnElement[bool]:
    """The job's rows in the address table. Two parts may have met the same address."""
    return addresses.c.job_id.in_(ids(connection, job_id))


def met_once(connection: Connection, job_id: int) -> ColumnElement[bool]:
    """One of them for each address."""
    if len(own := ids(connection, job_id)) == 1:
        return addresses.c.job_id == own[0]
    rows = addresses.alias()
    rank = case({outcome: _RANKS.index(outcome) for outcome in Outcome}, value=rows.c.outcome)
    place = func.row_number().over(partition_by=rows.c.url, order_by=(rank, rows.c.depth, rows.c.job_id))
    ranked = select(*rows.c["job_id", "number"], place.label("place")).where(rows.c.job_id.in_(own)).subquery()
    return tuple_(*addresses.c["job_id", "number"]).in_(select(*ranked.c["job_id", "number"]).filter_by(place=1))
