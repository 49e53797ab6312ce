"""The index pipeline."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from pigcrawl import signals
from pigcrawl.crawl.job.active import ActiveJob
from pigcrawl.crawl.run import Run
from pigcrawl.errors import StorageError
from pigcrawl.items import Outcome
from pigcrawl.pipelines.base import Pipeline
from pigcrawl.search import index
from pigcrawl.workers.processes import WorkerError, Workers

logger = logging.getLogger(__name__)

# Each commit of the index makes segments, which must later be merged. So the pipeline waits between two: at first
# briefly, and then a little longer each time. A search never waits, since it catches up by itself.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 3
# A job with no more URLs than this is indexed when it ends. Starting a worker would take longer than the indexing.
_FEW_URLS = 50


class IndexPipeline(Pipeline):
    """The pipeline that adds what is committed to the search index, in a process of its own unless the job is tiny."""

    switch = "PIGCRAWL_INDEX_ENABLED"

    def __init__(self, crawler: Crawler, job: ActiveJob, run: Run | None) -> None:
        # Each scrapyd node would index what all of them have crawled, and nobody searches on a node.
        if hasattr(crawler.spider, "_job") and job.storage.catalog.database.is_shared:
            raise NotConfigured
        super().__init__(crawler, job, run)
        self._bus = crawler.signals
        self._worker: Workers | None = None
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
        if self._worker:
            self._worker.close()
        elif self._is_behind:
            try:
                await asyncio.to_thread(index.Index(self.job.storage.catalog).catch_up)
            except StorageError as error:
                logger.warning("The crawl is not indexed yet: %s", error)

    def _committed(self, counts: Mapping[str, int]) -> None:
        self._is_behind = True
        if not self._worker and sum(counts.get(outcome, 0) for outcome in Outcome) > _FEW_URLS:
            self._worker = Workers(index.__name__)
        if self._worker and not self._has_failed and (not self._feeding or self._feeding.done()):
            self._feeding = asyncio.ensure_future(self._feed(self._worker))

    async def _feed(self, worker: Workers) -> None:
        try:
            while self._is_behind:
                self._is_behind = False
                await worker.call(index.catch_up, self.job.storage.home)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_closing.wait(), self._pause)
                self._pause = min(_LONGEST_PAUSE, 1.3 * self._pause)
        except WorkerError as error:
            # Nothing is lost: the index is made from the catalog.
            self._has_failed = True
            logger.warning("The crawl goes on without indexing: %s", error)
