"""A job that runs in parts. Each part is a job with some of the seeds, and its URLs belong to the whole job."""

from sqlalchemy import ColumnElement, Connection, case, exists, func, select, tuple_

from pigcrawl.items import Outcome
from pigcrawl.store.catalog.models import addresses, captures, jobs, storable

# If several parts have met one URL, the outcome that comes first here counts.
_RANKS = ("stored", "unchanged", "listed", "redirected", "failed", "pending", "skipped")


def ids(connection: Connection, job_id: int) -> list[int]:
    """The ids of the job's parts, or its own id if it has none."""
    own = storable(job_id)
    return list(connection.scalars(select(jobs.c.id).filter_by(part_of=own).order_by(jobs.c.id))) or [own]


def whole(connection: Connection, job_id: int) -> int:
    """The id of the job that this one is a part of, or else its own id."""
    return connection.scalar(select(jobs.c.part_of).filter_by(id=storable(job_id))) or job_id


def met(connection: Connection, job_id: int) -> ColumnElement[bool]:
    """A condition for the job's rows in `addresses`. Two parts may each have a row for the same URL."""
    return addresses.c.job_id.in_(ids(connection, job_id))


def has_seen(connection: Connection, job_id: int) -> ColumnElement[bool]:
    """A condition for the rows in `captures` that the job has seen."""
    rows = addresses.alias()
    # Adding zero keeps SQLite from scanning the whole job for each capture.
    return exists().where(rows.c.capture_id == captures.c.id, (rows.c.job_id + 0).in_(ids(connection, job_id)))


def met_once(connection: Connection, job_id: int) -> ColumnElement[bool]:
    """Like `met`, but with one row for each URL."""
    if len(own := ids(connection, job_id)) == 1:
        return addresses.c.job_id == own[0]
    rows = addresses.alias()
    rank = case({outcome: _RANKS.index(outcome) for outcome in Outcome}, value=rows.c.outcome)
    place = func.row_number().over(partition_by=rows.c.url, order_by=(rank, rows.c.depth, rows.c.job_id))
    ranked = select(*rows.c["job_id", "number"], place.label("place")).where(rows.c.job_id.in_(own)).subquery()
    return tuple_(*addresses.c["job_id", "number"]).in_(select(*ranked.c["job_id", "number"]).filter_by(place=1))
