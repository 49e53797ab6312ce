"""What the pipelines have in common."""

from typing import Any, ClassVar, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured
from scrapy.utils.spider import DefaultSpider

from pigcrawl.crawl.entry import Entry
from pigcrawl.crawl.failures import Interrupted
from pigcrawl.crawl.job.intake import Intake
from pigcrawl.crawl.job.keeper import Keeper
from pigcrawl.crawl.job.setup import refusing
from pigcrawl.crawl.run import Run
from pigcrawl.errors import StorageError
from pigcrawl.spiders.base import SiteWalker
from pigcrawl.store.catalog.catalog import storage_errors
from pigcrawl.store.catalog.writing.writer import File
from pigcrawl.store.vault.body import Body

# Where the pipelines of another project's spider find the run that they share.
_INTAKE = "_pigcrawl_intake"


class Pipeline:
    """On unless the setting `switch` is false."""

    switch: ClassVar[str]

    def __init__(self, run: Keeper) -> None:
        self.run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        # `scrapy shell` and `scrapy fetch` make the pipelines too.
        if isinstance(crawler.spider, DefaultSpider | None) or not crawler.settings.getbool(cls.switch, True):
            raise NotConfigured
        if isinstance(crawler.spider, SiteWalker):
            return cls(crawler.spider.run)
        if not hasattr(crawler, _INTAKE):
            with refusing():
                setattr(crawler, _INTAKE, Intake(crawler))
        return cls(getattr(crawler, _INTAKE))


class EntryPipeline(Pipeline):
    """Works on the items that the recorder awaits, and passes the others on.

    Another project's item takes all our stages when it reaches the first, so it is kept whole or not at all.
    """

    def __init__(self, run: Keeper) -> None:
        super().__init__(run)
        if isinstance(run, Intake):
            run.stages.append(self.process)

    async def process_item(self, item: Any) -> Any:
        run = self.run
        entry = run.recorder.entry(item) if isinstance(run, Run) else None
        try:
            with storage_errors(run.home):
                if entry:
                    await self.process(ItemAdapter(item), entry)
                elif isinstance(run, Intake) and run.stages[0] == self.process:
                    await run.take(item)
        except (StorageError, Interrupted) as error:
            # Scrapy would only log an exception, and go on to finish a job that has lost its files.
            run.stop(error if isinstance(error, StorageError) else None)
            if entry and isinstance(run, Run):
                run.recorder.abandon(entry)
                raise DropItem(str(error), log_level="DEBUG") from error
        return item

    async def process(self, item: ItemAdapter, entry: Entry) -> None:
        raise NotImplementedError


def describe_file(item: ItemAdapter, entry: Entry, body: Body) -> File:
    size = item.get("width"), item.get("height")
    return File(body.sha256, body.md5, body.size, entry.format.mime, *size, fingerprint=entry.fingerprint)
