"""Jobs: starting, resuming, ending and listing them."""

import hashlib
import json
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, exists, func, insert, select, update

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.items import KEPT
from pigcrawl.store import locks
from pigcrawl.store.catalog import Catalog, now, timestamp
from pigcrawl.store.models import addresses, jobs, storable

#: The mode of a job that read archives. Its seeds are their names.
IMPORT = "import"


@dataclass(frozen=True)
class Job:
    id: int
    mode: str
    #: `running`, `stopped`, `finished`, or `failed` if no seed could be read.
    status: str
    seeds: list[str]
    arguments: dict[str, Any]
    #: The arguments of its last run that a resumed job may change.
    options: dict[str, Any]
    typed_seeds: int
    found_seeds: int
    keywords: list[str]
    prefixes: list[str]
    #: Addresses by outcome, and those that were kept by type.
    counts: dict[str, int]
    #: What the user should know, a line each.
    notes: list[str]
    #: What kept its last run from finishing, a line each.
    obstacles: list[str]
    started_at: str
    finished_at: str | None

    def row(self) -> dict[str, Any]:
        return asdict(self)


class Claim:
    """The right to run a command's job: the unfinished one that matches, or else a new one."""

    def __init__(self, catalog: Catalog, mode: str, seeds: list[str], arguments: dict[str, Any]) -> None:
        self._catalog = catalog
        self._facts: dict[str, Any] = {"mode": mode, "seeds": seeds, "arguments": arguments}
        self.key = hashlib.sha256(json.dumps(self._facts, sort_keys=True).encode()).hexdigest()
        self._lock = locks.FileLock(catalog.home.locks / self.key)
        self._stop_request = _stop_request(catalog, self.key)
        # Someone who lists the jobs holds this lock for an instant.
        for _ in range(20):
            if self._lock.take(wait=False):
                self._stop_request.unlink(missing_ok=True)
                return
            time.sleep(0.05)
        self.release()
        raise PigcrawlError("this crawl is already running: see `pigcrawl jobs`")

    @property
    def is_asked_to_stop(self) -> bool:
        return self._stop_request.exists()

    def continued(self, options: dict[str, Any], *, fresh: bool, only: int | None = None) -> Job | None:
        """The job that a run with these `options` goes on with, if any: the latest, or `only` the one with this id."""
        with self._catalog.reading() as connection:
            last = self._latest(connection, only)
            return _job(last) if last and not fresh and _can_go_on(connection, last, options) else None

    def retried(self, job_id: int) -> Job:
        """It goes on however it has ended."""
        with self._catalog.reading() as connection:
            if row := self._latest(connection, job_id):
                return _job(row)
        raise NotFoundError(f"there is no job {job_id} with these arguments")

    def start(self, given: dict[str, Any], continued: Job | None, found: Sequence[str] = ()) -> Job:
        """Mark the `continued` job as running, or else a new one, whose seeds end with those that a search has `found`.

        `given` has its `options`, `typed_seeds` and `keywords`.
        """
        with self._catalog.writing() as connection:
            connection.execute(update(jobs).filter_by(key=self.key, status="running").values(status="stopped"))
            if continued:
                saving: Any = update(jobs).filter_by(id=continued.id).values(finished_at=None)
            else:
                facts = self._facts | {"seeds": [*self._facts["seeds"], *found], "found_seeds": len(found)}
                saving = insert(jobs).values(**facts, key=self.key, prefixes=[], counts={}, notes=[], started_at=now())
            saving = saving.values(**given, status="running", obstacles=[])
            if not (row := connection.execute(saving.returning(jobs)).first()):
                raise NotFoundError("the job was purged as it was about to resume")
            return _job(row)

    def release(self) -> None:
        self._lock.close()

    def _latest(self, connection: Connection, job_id: int | None) -> Any:
        latest = select(jobs).filter_by(key=self.key).order_by(jobs.c.id.desc()).limit(1)
        return connection.execute(latest.filter_by(id=storable(job_id)) if job_id else latest).first()


def _can_go_on(connection: Connection, job: Any, options: dict[str, Any]) -> bool:
    """Whether a job is unfinished, or has skipped addresses that `options` now let through."""
    if job.status != "finished":
        # Whoever asks holds the job's lock, so one that is still marked as running was killed.
        return bool(job.status != "failed")
    lifted = []
    if not 0 <= options.get("max_pages", -1) <= job.options.get("max_pages", -1):
        lifted.append("max_pages")
    if set(options.get("allow_traps", ())) - set(job.options.get("allow_traps", ())):
        lifted.append("trap")
    skipped = exists().where(addresses.c.job_id == job.id, addresses.c.reason.in_(lifted))
    return bool(connection.scalar(select(skipped)))


def stop(catalog: Catalog, job_id: int, seconds: float = math.inf) -> Job:
    """Ask a running job to stop, and return it once it has, or after `seconds`. The request then still stands."""
    job = find(catalog, job_id)
    if job.status != "running":
        raise PigcrawlError(f"job {job.id} is not running: it is {job.status}")
    with catalog.reading() as connection:
        request = _stop_request(catalog, connection.execute(select(jobs.c.key).filter_by(id=job.id)).scalar_one())
        request.touch()
    deadline = time.monotonic() + seconds
    # The request is gone if the job has been resumed since.
    while job.status == "running" and request.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
        job = find(catalog, job_id)
    return job


def _stop_request(catalog: Catalog, key: str) -> Path:
    return catalog.home.locks / f"{key}.stop"


def finish(catalog: Catalog, job_id: int, status: str, obstacles: list[str]) -> Job:
    with catalog.writing() as connection:
        ending = update(jobs).where(jobs.c.id == job_id).values(status=status, obstacles=obstacles, finished_at=now())
        return _job(connection.execute(ending.returning(jobs)).one())


def recount(connection: Connection, job_id: int) -> None:
    """After its addresses were changed outside a run."""
    counts: Counter[str] = Counter()
    kinds = addresses.c.outcome, addresses.c.type
    for outcome, type, count in connection.execute(
        select(*kinds, func.count()).filter_by(job_id=job_id).group_by(*kinds)
    ):
        counts[outcome] += count
        if type and outcome in KEPT:
            counts[type] += count
    connection.execute(update(jobs).filter_by(id=job_id).values(counts=counts))


def listed(catalog: Catalog) -> list[Job]:
    """Every job, oldest first."""
    with catalog.reading() as connection:
        rows = connection.execute(select(jobs).order_by(jobs.c.id)).all()
    return [_checked(catalog, row) for row in rows]


def find(catalog: Catalog, job_id: int | None = None) -> Job:
    """The job with this id, or the latest."""
    query = select(jobs).order_by(jobs.c.id.desc()).limit(1)
    with catalog.reading() as connection:
        row = connection.execute(query if job_id is None else query.where(jobs.c.id == storable(job_id))).first()
    if row is None:
        raise NotFoundError("there is no job yet" if job_id is None else f"there is no job {job_id}")
    return _checked(catalog, row)


def is_running(catalog: Catalog, row: Any) -> bool:
    """The row of a job whose process was killed still says so, but its lock is free."""
    if row.status != "running":
        return False
    with locks.locked(catalog.home.locks / row.key, shared=True, wait=False) as is_free:
        return not is_free


def _checked(catalog: Catalog, row: Any) -> Job:
    if row.status == "running" and not is_running(catalog, row):
        # It may have ended properly since its row was read.
        with catalog.reading() as connection:
            row = connection.execute(select(jobs).filter_by(id=row.id)).first() or row
        return _job(row, "stopped" if row.status == "running" else None)
    return _job(row)


def _job(row: Any, status: str | None = None) -> Job:
    values: dict[str, Any] = {field.name: getattr(row, field.name) for field in fields(Job)}
    values.update(status=status or row.status, started_at=timestamp(row.started_at))
    values.update(finished_at=row.finished_at and timestamp(row.finished_at))
    return Job(**values)
