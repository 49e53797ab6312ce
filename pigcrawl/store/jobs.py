"""Jobs: starting, resuming, ending and listing them."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass, fields
from typing import Any

from sqlalchemy import Connection, exists, func, insert, select, update

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.items import Outcome
from pigcrawl.store import locks
from pigcrawl.store.catalog import Catalog, now, timestamp
from pigcrawl.store.models import addresses, jobs


@dataclass(frozen=True)
class Job:
    id: int
    mode: str
    #: `running`, `stopped`, `finished`, or `failed` if no seed could be read.
    status: str
    seeds: list[str]
    arguments: dict[str, Any]
    keywords: list[str]
    max_pages: int
    prefixes: list[str]
    #: Addresses by outcome, and those that were kept by type.
    counts: dict[str, int]
    #: What the user should know, a line each.
    notes: list[str]
    started_at: str
    finished_at: str | None

    def row(self) -> dict[str, Any]:
        return asdict(self)


class Claim:
    """The right to run a command's job: the unfinished one that matches, or else a new one."""

    def __init__(self, catalog: Catalog, mode: str, seeds: list[str], arguments: dict[str, Any]) -> None:
        self._catalog = catalog
        self._facts = {"mode": mode, "seeds": seeds, "arguments": arguments}
        self.key = hashlib.sha256(json.dumps(self._facts, sort_keys=True).encode()).hexdigest()
        self._lock = locks.FileLock(catalog.home.locks / self.key)
        # Someone who lists the jobs holds this lock for an instant.
        for _ in range(20):
            if self._lock.take(wait=False):
                return
            time.sleep(0.05)
        self.release()
        raise PigcrawlError("this crawl is already running: see `pigcrawl jobs`")

    def start(self, *, keywords: list[str], max_pages: int, fresh: bool) -> tuple[Job, bool]:
        """Mark the job as running. Returns it, and whether it continues an earlier run."""
        with self._catalog.writing() as connection:
            same = jobs.c.key == self.key
            connection.execute(update(jobs).where(same, jobs.c.status == "running").values(status="stopped"))
            last = connection.execute(select(jobs).where(same).order_by(jobs.c.id.desc()).limit(1)).first()
            resumes = bool(last and not fresh and (last.status == "stopped" or _was_cut(connection, last, max_pages)))
            if last and resumes:
                saving: Any = update(jobs).where(jobs.c.id == last.id).values(finished_at=None)
            else:
                saving = insert(jobs).values(
                    **self._facts, key=self.key, keywords=keywords, prefixes=[], counts={}, notes=[], started_at=now()
                )
            return _job(
                connection.execute(saving.values(status="running", max_pages=max_pages).returning(jobs)).one()
            ), resumes

    def release(self) -> None:
        self._lock.close()


def _was_cut(connection: Connection, job: Any, max_pages: int) -> bool:
    """Whether a finished job stopped at a page limit lower than this one."""
    if job.status != "finished" or 0 <= max_pages <= job.max_pages:
        return False
    return bool(
        connection.scalar(select(exists().where(addresses.c.job_id == job.id, addresses.c.reason == "max_pages")))
    )


def finish(catalog: Catalog, job_id: int, status: str) -> Job:
    with catalog.writing() as connection:
        ending = update(jobs).where(jobs.c.id == job_id).values(status=status, finished_at=now())
        return _job(connection.execute(ending.returning(jobs)).one())


def listed(catalog: Catalog) -> list[Job]:
    """Every job, oldest first."""
    with catalog.reading() as connection:
        return [_checked(catalog, row) for row in connection.execute(select(jobs).order_by(jobs.c.id))]


def find(catalog: Catalog, job_id: int | None = None) -> Job:
    """The job with this id, or the latest."""
    query = select(jobs).order_by(jobs.c.id.desc()).limit(1)
    with catalog.reading() as connection:
        row = connection.execute(
            query if job_id is None else query.where(jobs.c.id == max(0, min(job_id, 2**62)))
        ).first()
    if row is None:
        raise NotFoundError("there is no job yet" if job_id is None else f"there is no job {job_id}")
    return _checked(catalog, row)


def reasons(catalog: Catalog, job_id: int) -> dict[str, dict[str, int]]:
    """For `skipped` and `failed`, how many addresses have each reason, most first."""
    outcome, reason = addresses.c.outcome, addresses.c.reason
    query = select(outcome, reason, func.count()).where(addresses.c.job_id == job_id, reason.is_not(None))
    found: dict[str, dict[str, int]] = {Outcome.SKIPPED: {}, Outcome.FAILED: {}}
    with catalog.reading() as connection:
        for row in connection.execute(query.group_by(outcome, reason).order_by(func.count().desc(), reason)):
            found[row[0]][row[1]] = row[2]
    return found


def _checked(catalog: Catalog, row: Any) -> Job:
    """A job whose process was killed still says that it runs."""
    if row.status == "running":
        with locks.locked(catalog.home.locks / row.key, shared=True, wait=False) as is_free:
            if is_free:
                return _job(row, "stopped")
    return _job(row)


def _job(row: Any, status: str | None = None) -> Job:
    values: dict[str, Any] = {field.name: getattr(row, field.name) for field in fields(Job)}
    values.update(status=status or row.status, started_at=timestamp(row.started_at))
    values.update(finished_at=row.finished_at and timestamp(row.finished_at))
    return Job(**values)
