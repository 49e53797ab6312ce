"""The right to run a job: starting, resuming, stopping and ending it."""

import hashlib
import json
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, func, insert, select, true, update

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.items import MACHINERY, TRAP, Outcome
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import Catalog, now, storage_errors
from pigcrawl.store.catalog.crawls import jobs, lessons
from pigcrawl.store.catalog.crawls.jobs import QUEUED, Job
from pigcrawl.store.catalog.databases import Session
from pigcrawl.store.catalog.models import addresses, storable

_JOBS = models.jobs
_RUNNING: dict[str, Any] = {"status": "running", "obstacles": [], "finished_at": None}
ALREADY_RUNNING = "this crawl is already running: see `pigcrawl jobs`"


def key_of(spider: str, seeds: list[str], arguments: dict[str, Any]) -> str:
    """The job's key, which is equal for all runs of the same command."""
    facts = {"mode": spider, "seeds": seeds, "arguments": arguments}
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def take(session: Session, name: str) -> bool:
    """Try for a second to take a lock. A process that lists the jobs holds each job's lock for an instant."""
    for _ in range(20):
        if session.take(name):
            return True
        time.sleep(0.05)
    return False


class JobClaim:
    """The exclusive right to run a command's job: the unfinished job that matches, or else a new one.

    Give `spider` if the spider is another project's, and `key` if the command alone does not identify the job.
    """

    def __init__(
        self,
        catalog: Catalog,
        mode: str,
        seeds: list[str],
        arguments: dict[str, Any],
        *,
        spider: str | None = None,
        key: str | None = None,
    ) -> None:
        self._facts: dict[str, Any] = {"mode": mode, "seeds": seeds, "arguments": arguments, "spider": spider}
        self.key = key or key_of(spider or mode, seeds, arguments)
        with storage_errors(catalog.home):
            self.session = catalog.database.session()
            if not take(self.session, self.key):
                self.close()
                raise PigcrawlError(ALREADY_RUNNING)
            #: Tells whether to stop: because a user has asked, or because the claim has been lost.
            self.is_asked_to_stop = self.session.listen(self.key)
        #: The job must write through this catalog, which fails once the claim has been lost.
        self.catalog = catalog.within(self.session)

    def continued(self, options: dict[str, Any], *, fresh: bool, only: int | None = None) -> Job | None:
        """The job that a run with these `options` resumes, if any: the latest, or `only` the one with this id."""
        last = self._latest(only)
        if fresh and last and last.parts and last.status == "running":
            raise PigcrawlError(ALREADY_RUNNING)
        return last if last and not fresh and can_go_on(self.catalog, last, options) else None

    def retried(self, job_id: int) -> Job:
        """The job to retry, however it ended. Raises NotFoundError if it is not this command's."""
        if job := self._latest(job_id):
            return job
        raise NotFoundError(f"there is no job {job_id} with these arguments")

    def start(self, given: dict[str, Any], continued: Job | None, found: Sequence[str] = ()) -> Job:
        """Mark the `continued` job as running, or else a new one, whose seeds end with those that a search has `found`.

        `given` has values for the job's row. A new job needs at least `options`, `typed_seeds` and `keywords`.
        """
        return self.prepare(given | _RUNNING, continued, found)

    def prepare(self, given: dict[str, Any], continued: Job | None, found: Sequence[str]) -> Job:
        """Like `start`, but leave the job for another process to run."""
        with self._writing() as connection:
            if continued:
                return reopen(connection, continued, given)
            facts = self._facts | {"seeds": [*self._facts["seeds"], *found], "found_seeds": len(found), "key": self.key}
            return add(connection, facts | given)

    def take_up(self, job: Job, scrapyd_id: str | None, *, is_as_sent: bool) -> Job:
        """Start a job that was sent to scrapyd. With `is_as_sent`, only if it is still queued under `scrapyd_id`."""
        # A node's queue may be out of date, but a user who starts the job again is not.
        is_wanted = (_JOBS.c.status == QUEUED) & (_JOBS.c.scrapyd_id == scrapyd_id) if is_as_sent else true()
        with self._writing() as connection:
            return reopen(connection, job, _RUNNING | {"scrapyd_id": scrapyd_id}, is_wanted)

    def finish(self, job: Job, status: str, obstacles: list[str]) -> Job:
        with self.catalog.writing() as connection:
            if status != "stopped":
                lessons.drop_bits(connection, job.id)
            ending = update(_JOBS).filter_by(id=job.id).values(status=status, obstacles=obstacles, finished_at=now())
            row = connection.execute(ending.returning(_JOBS)).one()
            if job.part_of:
                conclude(connection, job.part_of)
        return jobs.as_stored(row)

    def close(self) -> None:
        self.session.close()

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self.catalog.writing() as connection:
            # This process holds the lock, so a job that is still marked as running was killed.
            connection.execute(update(_JOBS).filter_by(key=self.key, status="running").values(status="stopped"))
            yield connection

    def _latest(self, job_id: int | None) -> Job | None:
        wanted = _JOBS.c.id == storable(job_id) if job_id else _JOBS.c.part_of.is_(None)
        with self.catalog.reading() as connection:
            found = connection.scalar(select(func.max(_JOBS.c.id)).where(_JOBS.c.key == self.key, wanted))
        return jobs.find(self.catalog, found) if found else None


def add(connection: Connection, values: dict[str, Any]) -> Job:
    empty = {"prefixes": [], "counts": {}, "notes": [], "obstacles": [], "status": "stopped", "started_at": now()}
    return jobs.as_stored(connection.execute(insert(_JOBS).values(empty | values).returning(_JOBS)).one())


def reopen(connection: Connection, job: Job, values: dict[str, Any], *conditions: ColumnElement[bool]) -> Job:
    saving = update(_JOBS).filter_by(id=job.id).where(*conditions).values(values)
    if not (row := connection.execute(saving.returning(_JOBS)).first()):
        raise NotFoundError(f"job {job.id} has been purged, stopped or sent elsewhere, and does not start")
    if job.part_of and "finished_at" in values:
        connection.execute(update(_JOBS).filter_by(id=job.part_of).values(finished_at=None))
    return jobs.as_stored(row)


def can_go_on(catalog: Catalog, job: Job, options: dict[str, Any]) -> bool:
    """Whether a job is unfinished, or has skipped URLs that `options` now let through."""
    if job.status != "finished":
        return job.status != "failed"
    lifted = []
    if not 0 <= options.get("max_pages", -1) <= job.options.get("max_pages", -1):
        lifted.append("max_pages")
    if set(options.get("allow_traps", ())) - set(job.options.get("allow_traps", ())):
        lifted += [TRAP, MACHINERY]
    skipped = exists().where(addresses.c.job_id.in_(job.ids), addresses.c.reason.in_(lifted))
    with catalog.reading() as connection:
        return bool(connection.scalar(select(skipped)))


def seeds_that_need_passwords(catalog: Catalog, job: Job) -> list[str]:
    """Those of the job's `password_seeds` that have URLs left to fetch."""
    if not (job.password_seeds and job.counts) or job.traits.has_repositories:
        return job.password_seeds
    is_open = addresses.c.outcome.in_([Outcome.PENDING, Outcome.FAILED]) | (addresses.c.reason == "max_pages")
    with catalog.reading() as connection:
        found = set(connection.scalars(select(addresses.c.seed).filter_by(job_id=job.id).where(is_open).distinct()))
    return [seed for position, seed in enumerate(job.seeds) if position in found and seed in job.password_seeds]


def stop(catalog: Catalog, job_id: int, seconds: float = math.inf) -> Job:
    """Ask a running job to stop, and return it once it has. After `seconds`, return it with the request still standing.

    A job or part that is queued is withdrawn.
    """
    job = jobs.find(catalog, job_id)
    own = select(*_JOBS.c["key", "status"]).where(_JOBS.c.id.in_(job.ids))
    with catalog.reading() as connection:
        rows = connection.execute(own).all()
    if any(row.status == QUEUED for row in rows):
        with catalog.writing() as connection:
            waiting = update(_JOBS).where(_JOBS.c.id.in_(job.ids), _JOBS.c.status == QUEUED)
            connection.execute(waiting.values(status="stopped", obstacles=[]))
            rows = connection.execute(own).all()
    elif job.status != "running":
        raise PigcrawlError(f"job {job.id} is not running: it is {job.status}")
    keys, deadline = [row.key for row in rows if row.status == "running"], time.monotonic() + seconds
    with storage_errors(catalog.home):
        for key in keys:
            catalog.database.ask_to_stop(key)
        while (job := jobs.find(catalog, job_id)).status == "running" and time.monotonic() < deadline:
            # The stop request disappears if the job has been resumed meanwhile.
            if not (keys and all(map(catalog.database.is_asked_to_stop, keys))):
                break
            time.sleep(0.05)
    return job


def conclude(connection: Connection, whole: int) -> None:
    """Mark the job `whole` as ended and count its URLs, if all its parts have ended."""
    # Locking this row makes parts that end together take turns, so the last sees that the others have ended.
    connection.execute(update(_JOBS).filter_by(id=whole).values(finished_at=None))
    if not connection.scalar(select(exists().where(_JOBS.c.part_of == whole, _JOBS.c.finished_at.is_(None)))):
        ending = update(_JOBS).filter_by(id=whole)
        connection.execute(ending.values(counts=jobs.counted(connection, whole), finished_at=now()))
