"""The index pipeline."""

import asyncio
import logging

from scrapy.exceptions import NotConfigured

from pigcrawl.crawl.job.keeper import Keeper
from pigcrawl.pipelines.base import Pipeline
from pigcrawl.search import index
from pigcrawl.workers.processes import WorkerError, Workers

logger = logging.getLogger(__name__)


class IndexPipeline(Pipeline):
    """Feeds the search index after each commit, in a process of its own. Without it, the next search does."""

    switch = "PIGCRAWL_INDEX_ENABLED"

    def __init__(self, run: Keeper) -> None:
        # Every node would index what all have crawled, and none is searched.
        if run.is_on_scrapyd and run.catalog.database.is_shared:
            raise NotConfigured
        super().__init__(run)
        self._worker = Workers(index.__name__)
        self._is_behind = False
        self._has_failed = False
        self._feeding: asyncio.Future[None] | None = None
        run.listeners.append(self._committed)

    async def close_spider(self) -> None:
        await self.run.flush()
        self.run.listeners.remove(self._committed)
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
                await self._worker.call(index.catch_up, self.run.home)
        except WorkerError as error:
            # Nothing is lost: the index is made from the catalog.
            self._has_failed = True
            logger.warning("The crawl goes on without indexing: %s", error)
