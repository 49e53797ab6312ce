"""Starting crawls on this machine, only so many at a time. The others wait as queued jobs."""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any, NamedTuple

from pigcrawl.errors import BusyError, PigcrawlError
from pigcrawl.jobs.process import Order, start_crawl
from pigcrawl.jobs.uploads import with_paths
from pigcrawl.params import MODES
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import claims, jobs, queue
from pigcrawl.store.catalog.databases import Session
from pigcrawl.store.home import Home

MOST_WAITING = 100

_WAITS = "It waits for its turn."
_POLL_SECONDS = 0.5


class _Waiting(NamedTuple):
    order: Order
    #: The `status` and `finished_at` to go back to if it cannot start.
    before: dict[str, Any]


class CrawlQueue:
    """A queue that lasts as long as this process. A job that still waits when it ends is `stopped`.

    `count_running` gives the number of crawls that run now, whichever process started them.
    """

    def __init__(self, home: Home, limit: int, count_running: Callable[[], int]) -> None:
        self._home, self._limit, self._count_running = home, limit, count_running
        # Held from counting the running crawls until a new one has started.
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._waiting: dict[int, _Waiting] = {}
        # While anything waits: the catalog, and the session whose locks tell other processes so.
        self._open: tuple[Catalog, Session] | None = None

    def submit(self, order: Order) -> int:
        """Start or queue a crawl, and return its job's id. An argument may be an `Upload`. Raises PigcrawlError."""
        with self._lock:
            if not self._waiting and self._count_running() < self._limit:
                return self._start(order)
            if len(self._waiting) >= MOST_WAITING:
                raise BusyError(f"{MOST_WAITING} crawls are waiting already: wait for one to end, or stop one")
            with with_paths(order.arguments) as arguments, storage_errors(self._home):
                return self._add(order, arguments)

    def close(self) -> None:
        self._closed.set()

    def _start(self, order: Order) -> int:
        # A crawl has read its files by the time that it says it has started.
        with with_paths(order.arguments) as arguments:
            return start_crawl(self._home, order.mode, arguments, order.settings)

    def _add(self, order: Order, arguments: Mapping[str, Any]) -> int:
        from pigcrawl.crawl.auth.cookiefile import CookieFile
        from pigcrawl.crawl.job.starting import JobSelector, start_job
        from pigcrawl.jobs.policies import policy_of

        (policy := policy_of(order.mode, parsed := MODES[order.mode].parse(arguments))).check()
        given = policy.read_seeds()
        CookieFile(parsed.cookies, [seed.url for seed in given.seeds])
        catalog, session = self._open or self._begin()
        selector = JobSelector(order.settings.get("PIGCRAWL_RETRY_JOB"), order.settings.get("PIGCRAWL_RESUME_JOB"))
        with closing(
            claims.JobClaim(catalog, order.mode, [seed.name for seed in given.seeds], parsed.defining())
        ) as claim:
            job, _, notes, _ = start_job(claim, policy, given, selector, to_send=True)
            if job.id in self._waiting or claims.take(session, jobs.sender_lock(job.id)):
                with catalog.writing() as connection:
                    queue.save_notes(connection, job.id, list(dict.fromkeys([*job.notes, *notes])))
                    state = queue.state_of(connection, job.id)
                    values = {"status": jobs.QUEUED, "finished_at": None, "scrapyd": None, "scrapyd_id": None}
                    claims.reopen(connection, job, values | {"obstacles": [_WAITS]})
                status = "stopped" if state.status == jobs.QUEUED else state.status
                settings = {**order.settings, "PIGCRAWL_RESUME_JOB": job.id}
                order = Order(order.mode, {**order.arguments, "fresh": False}, settings)
                self._waiting[job.id] = _Waiting(order, {"status": status, "finished_at": state.finished_at})
        return job.id

    def _begin(self) -> tuple[Catalog, Session]:
        self._open = (catalog := Catalog(self._home)), catalog.database.session()
        threading.Thread(target=self._work, args=self._open, daemon=True).start()
        return self._open

    def _work(self, catalog: Catalog, session: Session) -> None:
        with ExitStack() as opened:
            opened.callback(catalog.close)
            opened.callback(session.close)
            while not self._closed.wait(_POLL_SECONDS):
                # The collection may be busy, or away for a moment.
                with self._lock, suppress(PigcrawlError), storage_errors(self._home):
                    self._advance(catalog, session)
                    if not self._waiting:
                        self._open = None
                        return

    def _advance(self, catalog: Catalog, session: Session) -> None:
        queued = {job.id for job in jobs.listed(catalog) if job.is_queued}
        is_full = self._count_running() >= self._limit
        for job_id, waiting in list(self._waiting.items()):
            if job_id in queued:
                if is_full:
                    continue
                # The next turn reads the jobs again, since a user may stop one while this one starts.
                is_full = True
                try:
                    self._start(waiting.order)
                except PigcrawlError as error:
                    with catalog.writing() as connection:
                        queue.take_back(connection, job_id, None, waiting.before, f"Not run: {error}.")
            del self._waiting[job_id]
            session.release(jobs.sender_lock(job_id))
