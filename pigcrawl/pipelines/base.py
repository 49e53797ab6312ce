"""What the pipelines have in common."""

from typing import Any, ClassVar, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured

from pigcrawl.crawl.entry import Entry
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.walker import SiteWalker
from pigcrawl.errors import StorageError
from pigcrawl.store.body import Body
from pigcrawl.store.catalog import storage_errors
from pigcrawl.store.writer import File


class Pipeline:
    """On for pigcrawl's spiders, unless the setting `switch` is false."""

    switch: ClassVar[str]

    def __init__(self, run: Run) -> None:
        self.run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, SiteWalker) or not crawler.settings.getbool(cls.switch, True):
            raise NotConfigured
        return cls(crawler.spider.run)


class EntryPipeline(Pipeline):
    """Works on the items that the recorder awaits, and passes the others on."""

    async def process_item(self, item: Any) -> Any:
        if entry := self.run.recorder.entry(item):
            try:
                with storage_errors(self.run.home):
                    await self.process(ItemAdapter(item), entry)
            except StorageError as error:
                # Scrapy would only log an exception, and go on to finish a job that has lost its files.
                self.run.recorder.abandon(entry)
                self.run.stop(error)
                raise DropItem(str(error), log_level="DEBUG") from error
        return item

    async def process(self, item: ItemAdapter, entry: Entry) -> None:
        raise NotImplementedError


def describe_file(item: ItemAdapter, entry: Entry, body: Body) -> File:
    size = item.get("width"), item.get("height")
    return File(body.sha256, body.md5, body.size, entry.format.mime, *size, fingerprint=entry.fingerprint)
