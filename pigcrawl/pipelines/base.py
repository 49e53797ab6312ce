"""What the pipelines have in common."""

from contextlib import suppress
from contextvars import ContextVar
from typing import Any, ClassVar, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured
from scrapy.utils.spider import DefaultSpider

from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.job.active import ActiveJob
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.stopper import Interrupted
from pigcrawl.errors import StorageError
from pigcrawl.items import OF_THE_PIPELINES
from pigcrawl.pipelines.items_job import items_job
from pigcrawl.spiders.base import SiteWalker
from pigcrawl.store.catalog.catalog import storage_errors

#: The crawled item that this task is taking through the pipelines, in case one of them returns a copy in its place.
CURRENT_ITEM: ContextVar[CrawledItem | None] = ContextVar("pigcrawl_item", default=None)


class Pipeline:
    """One of our pipelines. It is on unless the setting that `switch` names is false."""

    switch: ClassVar[str]

    def __init__(self, crawler: Crawler, job: ActiveJob, run: Run | None) -> None:
        """`run` is None for another project's own spider."""
        self.job = job

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider = crawler.spider
        run = spider.run if isinstance(spider, SiteWalker) else None
        # `scrapy shell`, `fetch` and `parse` make the pipelines too, and must store nothing.
        has_no_job = not run and isinstance(spider, SiteWalker | DefaultSpider | None)
        if has_no_job or not crawler.settings.getbool(cls.switch, True):
            raise NotConfigured
        return cls(crawler, run.job if run else items_job(crawler), run)


class Stage(Pipeline):
    """A pipeline that works on each item. An item that is not ours is converted first, and then takes the same path."""

    def __init__(self, crawler: Crawler, job: ActiveJob, run: Run | None) -> None:
        super().__init__(crawler, job, run)
        job.stages.append(self.process)

    async def process(self, item: CrawledItem) -> None:
        raise NotImplementedError

    async def process_item(self, item: Any) -> Any:
        job, ours = self.job, CURRENT_ITEM.get()
        try:
            with storage_errors(job.storage.home):
                if ours is not None and isinstance(item, CrawledItem) and item.rows is ours.rows:
                    await self.process(item)
                elif ours is not None:
                    await self.process(twin := ours.with_fields(ItemAdapter(item)))
                    _give_fields(twin, item)
                elif job.stages[0] == self.process:
                    await self._keep_whole(item)
        except (StorageError, Interrupted) as error:
            # Scrapy would only log an exception, and go on to finish a job that has lost its files.
            job.stopper.stop(error if isinstance(error, StorageError) else None)
            if ours is not None:
                job.recorder.abandon(ours)
                raise DropItem(str(error), log_level="DEBUG") from error
        return item

    async def _keep_whole(self, theirs: Any) -> None:
        """Take a foreign item through all our stages at once, since it cannot carry our rows from one to the next."""
        if (item := await self.job.intake.convert(ItemAdapter(theirs))) is None:
            return
        try:
            for stage in self.job.stages:
                await stage(item)
        finally:
            item.content.discard()
        self.job.recorder.settle(item)
        _give_fields(item, theirs)


def _give_fields(ours: CrawledItem, theirs: Any) -> None:
    """Copy the fields that the pipelines add, where the item has room for them and no value of its own."""
    adapter = ItemAdapter(theirs)
    for name in (name for name in OF_THE_PIPELINES if name in ours and adapter.get(name) is None):
        # Its class may not have the field, or may be frozen.
        with suppress(KeyError, AttributeError, ValueError):
            adapter[name] = ours[name]
