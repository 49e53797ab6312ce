"""The job for another project's own spider, whose items go through our pipelines."""

import secrets
from typing import cast

import scrapy.signals
from scrapy.crawler import Crawler

from pigcrawl import modes, signals
from pigcrawl.crawl.frontier.table import UrlTable
from pigcrawl.crawl.job.active import ActiveJob
from pigcrawl.crawl.job.intake import Intake, clean_url
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.job.setup import Setup, exit_if_refused
from pigcrawl.crawl.job.storage import Storage
from pigcrawl.crawl.notes import Notes
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.stopper import Stopper

# The attribute of the crawler in which its pipelines find the job that they share.
_SHARED = "pigcrawl_items_job"


class _ItemsJob:
    """Each run is a new job. What to fetch, and whether to resume, is up to the spider."""

    def __init__(self, crawler: Crawler) -> None:
        spider, self._bus = crawler.spider, crawler.signals
        assert spider
        setup = Setup.read(crawler.settings, getattr(spider, "_job", None))
        seeds = list(filter(None, map(clean_url, spider.start_urls))) or [spider.name]
        storage = Storage(
            setup, mode=modes.ITEMS, seeds=seeds, arguments={}, spider=spider.name, key=secrets.token_hex(32)
        )
        values = {"options": {}, "typed_seeds": len(seeds), "keywords": [], "scrapyd_id": setup.selector.scrapyd_id}
        table, notes, self._parsers = UrlTable(storage.spool), Notes(), Parsers()
        recorder, intake = Recorder(table, notes), Intake(table, self._parsers, storage.spool, notes)
        row, stopper = storage.claim.start(values, None), Stopper(crawler, can_resume=False)
        self.job = ActiveJob(crawler, row, storage, table, recorder, intake, stopper)
        crawler.signals.connect(self._opened, scrapy.signals.spider_opened)
        crawler.signals.connect(self._closed, scrapy.signals.spider_closed)

    def _opened(self) -> None:
        self._bus.send_catch_log(signals.job_started, job=self.job.row, lines=[])
        self.job.start()

    async def _closed(self, reason: str) -> None:
        self._parsers.close()
        has_ended = reason == "finished" or reason.startswith("closespider_")
        await self.job.close(lambda: ("finished" if has_ended else "stopped", []))


def items_job(crawler: Crawler) -> ActiveJob:
    """The crawler's job, which the first pipeline that asks starts."""
    if not hasattr(crawler, _SHARED):
        with exit_if_refused():
            setattr(crawler, _SHARED, _ItemsJob(crawler))
    return cast(_ItemsJob, getattr(crawler, _SHARED)).job
