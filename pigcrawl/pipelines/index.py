"""The index pipeline."""

import asyncio
import logging
from contextlib import suppress

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from pigcrawl import signals
from pigcrawl.crawl.job.active import ActiveJob
from pigcrawl.crawl.run import Run
from pigcrawl.pipelines.base import Pipeline
from pigcrawl.search import index
from pigcrawl.workers.processes import WorkerError, Workers

logger = logging.getLogger(__name__)

# Each commit of the index makes segments, which must later be merged. So the pipeline waits between two: at first
# briefly, and then a little longer each time. A search never waits, since it catches up by itself.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 3


class IndexPipeline(Pipeline):
    """The pipeline that adds each committed batch to the search index, in a process of its own."""

    switch = "PIGCRAWL_INDEX_ENABLED"

    def __init__(self, crawler: Crawler, job: ActiveJob, run: Run | None) -> None:
        # Each scrapyd node would index what all of them have crawled, and nobody searches on a node.
        if hasattr(crawler.spider, "_job") and job.storage.catalog.database.is_shared:
            raise NotConfigured
        super().__init__(crawler, job, run)
        self._bus = crawler.signals
        self._worker = Workers(index.__name__)
        self._is_behind = False
        self._has_failed = False
        self._pause, self._is_closing = _FIRST_PAUSE, asyncio.Event()
        self._feeding: asyncio.Future[None] | None = None
        self._bus.connect(self._committed, signals.batch_committed)

    async def close_spider(self) -> None:
        await self.job.commits.flush()
        self._bus.disconnect(self._committed, signals.batch_committed)
        self._is_closing.set()
        if self._feeding:
            await self._feeding
        self._worker.close()

    def _committed(self) -> None:
        self._is_behind = True
        if not self._has_failed and (not self._feeding or self._feeding.done()):
            self._feeding = asyncio.ensure_future(self._feed())

    async def _feed(self) -> None:
        try:
            while self._is_behind:
                self._is_behind = False
                await self._worker.call(index.catch_up, self.job.storage.home)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_closing.wait(), self._pause)
                self._pause = min(_LONGEST_PAUSE, 1.3 * self._pause)
        except WorkerError as error:
            # Nothing is lost: the index is made from the catalog.
            self._has_failed = True
            logger.warning("The crawl goes on without indexing: %s", error)
