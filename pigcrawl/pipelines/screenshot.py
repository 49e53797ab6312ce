"""The screenshot pipeline."""

import logging

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from pigcrawl import signals
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.job.active import ActiveJob
from pigcrawl.crawl.run import Run
from pigcrawl.extract.references import Role
from pigcrawl.items import Type
from pigcrawl.pipelines.base import Stage
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.store.wording import counted

logger = logging.getLogger(__name__)


class ScreenshotPipeline(Stage):
    """The pipeline that marks each page for a screenshot. It takes them at the end, once the styles are stored."""

    switch = "PIGCRAWL_SCREENSHOT_ENABLED"

    def __init__(self, crawler: Crawler, job: ActiveJob, run: Run | None) -> None:
        if not (run and run.policy.arguments.screenshots):
            raise NotConfigured
        super().__init__(crawler, job, run)
        self._arguments, self._availability, self._bus = run.policy.arguments, run.browser, crawler.signals
        crawler.signals.connect(self._urls_finished, signals.urls_finished)

    async def process(self, item: CrawledItem) -> None:
        # A frame shows in the page that holds it.
        is_page = item.content.format.type == Type.PAGE and item.address.roles & (Role.SEED | Role.LINK | Role.DOWNLOAD)
        if is_page and item.rows.capture and item.rows.is_in_vault:
            item.rows.capture.screenshot = self._arguments.viewport

    async def _urls_finished(self) -> None:
        await self.job.commits.flush_and_run(self._take)

    async def _take(self) -> None:
        storage, job_id = self.job.storage, self.job.row.id
        with storage.catalog.reading() as connection:
            owed = len(screenshots.owed(connection, job_id))
        if not (owed and (browser := self._availability.browser())):
            return
        from pigcrawl.browser.screenshots import BrowserError, Screenshotter

        logger.info("Taking %s.", counted(owed, "screenshot"))
        try:
            await Screenshotter(storage.catalog, storage.vault, job_id, self._arguments.timeout, self._tell).take_all(
                browser
            )
        except BrowserError as error:
            self._availability.lose(str(error))

    def _tell(self, done: int, total: int) -> None:
        words = f"screenshot {done:,} of {total:,}"
        self._bus.send_catch_log(signals.activity_changed, words=words, done=done, total=total)
