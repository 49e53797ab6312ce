"""Stopping a run early, so that it can be resumed."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from scrapy.crawler import Crawler

from pigcrawl import signals
from pigcrawl.errors import StorageError


class Interrupted(Exception):
    """The crawl is stopping. The URL stays pending, for a resumed job."""


class Stopper:
    """The stop switch of one run. Unless the job `can_resume`, work that is under way is left to finish."""

    def __init__(self, crawler: Crawler, *, can_resume: bool) -> None:
        self._crawler, self._can_resume = crawler, can_resume
        self.is_stopping = False
        #: What stopped the run, if the collection could not be written.
        self.error: StorageError | None = None
        self._waits: set[asyncio.Timeout] = set()
        crawler.signals.connect(self.stop, signals.stop_requested)

    def stop(self, error: StorageError | None = None) -> None:
        """Close the spider soon."""
        self.error = self.error or error
        if not self.is_stopping:
            self.interrupt()
            self._closing = asyncio.ensure_future(self._crawler.engine.close_spider_async(reason="stopped"))

    def interrupt(self) -> None:
        """End every `interruptible` block now."""
        if not self.is_stopping:
            self.is_stopping = True
            for wait in self._waits if self._can_resume else ():
                wait.reschedule(0)

    @contextmanager
    def at_errors(self) -> Iterator[None]:
        """Stop at a StorageError. Scrapy would only log it, and go on to finish a job that has lost something."""
        try:
            yield
        except StorageError as error:
            self.stop(error)

    @asynccontextmanager
    async def interruptible(self) -> AsyncIterator[None]:
        """A block that raises Interrupted at a stop. Scrapy would wait for a download, however large the file."""
        if self.is_stopping and self._can_resume:
            raise Interrupted
        try:
            async with asyncio.timeout(None) as wait:
                self._waits.add(wait)
                yield
        except TimeoutError:
            if wait.expired():
                raise Interrupted from None
            raise
        finally:
            self._waits.discard(wait)
