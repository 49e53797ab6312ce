"""What every run of a job has, whoever's spider it is: the open collection, the claim, and commits at intervals."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext, suppress
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler

from pigcrawl.crawl.fetch import partials
from pigcrawl.crawl.job.commits import Commits, Unstored
from pigcrawl.crawl.job.setup import Setup
from pigcrawl.errors import StorageError
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import claims, jobs
from pigcrawl.store.catalog.reports import summary
from pigcrawl.store.catalog.writing import pairing
from pigcrawl.store.room import Room
from pigcrawl.workers.processes import USUAL_COUNT, Workers

logger = logging.getLogger(__name__)

#: Seconds between commits.
_COMMIT_EVERY = 0.25


class Keeper:
    """Raises PigcrawlError if the collection cannot be used, or the job is running. `command` is for `Claim`."""

    job: jobs.Job
    commits: Commits
    #: Whether a feed's entry counts as fetched once it is in the vault.
    completes_entries = False

    def __init__(self, crawler: Crawler, setup: Setup, **command: Any) -> None:
        self._crawler, self.home = crawler, setup.home
        self.is_on_scrapyd = bool(setup.wish.scrapyd_id)
        #: What stopped the run, if the collection could not be written.
        self.error: StorageError | None = None
        self.is_stopping = False
        #: Called after each commit.
        self.listeners: list[Callable[[], None]] = []
        self.unstored = Unstored()
        self.summary: list[str] = []
        self.parsers = Workers("pigcrawl.extract.html.page", most=USUAL_COUNT)
        with storage_errors(self.home):
            catalog = Catalog(self.home, create=True)
            self.vault = pairing.vault_of(catalog, crawler.settings.get("PIGCRAWL_VAULT_DEPTH"))
            self._room = Room(self.home, setup.min_free)
            self._room.check()
            self._claim = claims.JobClaim(catalog, **command)
            self.catalog, self.holds = self._claim.catalog, self._claim.session.holds(self.vault.root)
            self.spool = self.vault.incoming / self._claim.key
            self.spool.mkdir(parents=True, exist_ok=True)
        self._closing = asyncio.Event()
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)

    def stop(self, error: StorageError | None = None) -> None:
        """End the run soon."""
        self.error = self.error or error
        if not self.is_stopping:
            self._interrupt()
            self._stopper = asyncio.ensure_future(self._crawler.engine.close_spider_async(reason="stopped"))

    @contextmanager
    def stopping_at_errors(self) -> Iterator[None]:
        """Scrapy would only log a StorageError, and go on to finish a job that has lost something."""
        try:
            yield
        except StorageError as error:
            self.stop(error)

    def interruptible(self) -> AbstractAsyncContextManager[None]:
        """For what may take long. It raises Interrupted at a stop, if the job can take it up again later."""
        return nullcontext()

    async def flush(self) -> None:
        with self.stopping_at_errors(), storage_errors(self.home):
            if await self._commit():
                for listener in self.listeners:
                    listener()
            if not self.is_stopping:
                self._room.check()

    async def _commit(self) -> bool:
        """Returns whether there was anything."""
        raise NotImplementedError

    def _conclude(self, reason: str) -> tuple[str, list[str]]:
        """The job's status, and what has kept it from finishing. `reason` is Scrapy's."""
        raise NotImplementedError

    def _interrupt(self) -> None:
        self.is_stopping = True

    def _open(self) -> None:
        self._ticker = asyncio.ensure_future(self._tick())

    def _between_commits(self) -> None:
        if self._crawler.engine.start_time and not self._crawler.engine.running and not self.is_stopping:
            self._interrupt()
        if self._claim.is_asked_to_stop():
            self.stop()

    async def _tick(self) -> None:
        while not self._closing.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), _COMMIT_EVERY)
            self._between_commits()
            await self.flush()

    async def _close(self, reason: str) -> None:
        self.is_stopping = True
        self._closing.set()
        await self._ticker
        await self.flush()
        self.parsers.close()
        self.vault.close()
        try:
            status, obstacles = self._conclude(reason)
            obstacles += [f"Stopped: {self.error}."] if self.error else []
            self.job = self._claim.finish(self.job, status, obstacles if status == "stopped" else [])
            self.summary = summary.at_the_end(self.catalog, self.job)
            for line in self.summary:
                logger.info("%s", line)
        except StorageError as error:
            self.error = self.error or error
        # After a failed write, the room is worth more than a half-fetched file.
        partials.clear(self.spool, keep=self.job.status == "stopped" and not self.error)
        if self.error:
            logger.error("Stopped: %s", self.error)
        self._claim.close()
        self.catalog.close()
