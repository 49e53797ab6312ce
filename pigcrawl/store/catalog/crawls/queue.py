"""The rows of jobs that wait in the queue of a scrapyd node or of the web server."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, select, update

from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.crawls import claims, parts
from pigcrawl.store.catalog.crawls.jobs import QUEUED, Job


class State(NamedTuple):
    """The columns of a job's row that a node changes when it starts or ends the job."""

    status: str
    scrapyd_id: str
    finished_at: Any


def state_of(connection: Connection, job_id: int) -> State:
    return State(*connection.execute(select(*models.jobs.c[State._fields]).filter_by(id=job_id)).one())


def reopen_if_unchanged(connection: Connection, job: Job, values: dict[str, Any], state: State) -> None:
    """Raises NotFoundError if the job is no longer in this state."""
    conditions = (models.jobs.c[name].is_not_distinct_from(value) for name, value in state._asdict().items())
    claims.reopen(connection, job, values, *conditions)


def take_back(connection: Connection, job_id: int, scrapyd_id: str | None, before: dict[str, Any], why: str) -> bool:
    """Give a queued job its earlier values again. Returns False if it is no longer queued under this id."""
    as_sent = update(models.jobs).filter_by(id=job_id, status=QUEUED, scrapyd_id=scrapyd_id)
    count = connection.execute(as_sent.values(**before, obstacles=[why])).rowcount
    if (whole := parts.whole(connection, job_id)) != job_id:
        claims.conclude(connection, whole)
    return bool(count)


def save_notes(connection: Connection, job_id: int, notes: list[str]) -> None:
    connection.execute(update(models.jobs).filter_by(id=job_id).values(notes=notes))


def extractor_of(connection: Connection, job_id: int) -> bytes:
    """The source of the `addon` file that was saved with the job; empty if it has none."""
    return bytes(connection.scalar(select(models.jobs.c.addon).filter_by(id=models.storable(job_id))) or b"")
