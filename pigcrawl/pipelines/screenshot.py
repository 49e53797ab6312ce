"""The screenshot pipeline."""

import asyncio
import logging

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from pigcrawl import signals
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.job.active import ActiveJob
from pigcrawl.crawl.run import Run
from pigcrawl.extract.references import Role
from pigcrawl.items import Outcome, Type
from pigcrawl.pipelines.base import Stage
from pigcrawl.store.catalog.catalog import storage_errors
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.store.wording import counted

logger = logging.getLogger(__name__)


class ScreenshotPipeline(Stage):
    """The pipeline that marks each page for a screenshot, and saves the one from its visit.

    Those that are still owed at the end are taken then, from the stored files.
    """

    switch = "PIGCRAWL_SCREENSHOT_ENABLED"

    def __init__(self, crawler: Crawler, job: ActiveJob, run: Run | None) -> None:
        if not (run and run.policy.arguments.screenshots):
            raise NotConfigured
        super().__init__(crawler, job, run)
        self._arguments, self._availability, self._bus = run.policy.arguments, run.browser, crawler.signals
        #: The screenshots whose captures have yet to be committed.
        self._taken: dict[Address, bytes] = {}
        self._saving: asyncio.Future[None] | None = None
        # A job of many sites keeps few of the pages that it reads, so it takes its screenshots at the end.
        run.renderer.shoots = run.policy.learns_sites
        crawler.signals.connect(self._committed, signals.batch_committed)
        crawler.signals.connect(self._urls_finished, signals.urls_finished)

    async def process(self, item: CrawledItem) -> None:
        # A frame shows in the page that holds it.
        is_page = item.content.format.type == Type.PAGE and item.address.roles & (Role.SEED | Role.LINK | Role.DOWNLOAD)
        if is_page and item.rows.capture and item.rows.is_in_vault:
            item.rows.capture.screenshot = self._arguments.viewport
            self._taken |= {item.address: item.content.screenshot} if item.content.screenshot else {}

    async def close_spider(self) -> None:
        await self._save_the_rest()

    def _committed(self) -> None:
        if self._taken and (not self._saving or self._saving.done()):
            self._saving = asyncio.ensure_future(self._save())

    async def _save_the_rest(self) -> None:
        if self._saving:
            await self._saving
        self._saving = asyncio.ensure_future(self._save())
        await self._saving

    async def _save(self) -> None:
        """A screenshot that is not owed is dropped: its page has proved to be unchanged, or a wall."""
        settled = [address for address in self._taken if address.outcome != Outcome.PENDING]
        ready, storage = {address.url: self._taken.pop(address) for address in settled}, self.job.storage
        if not ready:
            return
        await self.job.commits.flush()
        with self.job.stopper.at_errors(), storage_errors(storage.home):
            with storage.catalog.reading() as connection:
                owed = screenshots.owed(connection, self.job.row.id, [address.number for address in settled])
            for shot in (shot for shot in owed if shot.viewport == self._arguments.viewport):
                await asyncio.to_thread(screenshots.save, storage.catalog, storage.vault, shot, ready[shot.url], False)

    async def _urls_finished(self) -> None:
        await self._save_the_rest()
        await self.job.commits.flush_and_run(self._take)

    async def _take(self) -> None:
        storage, job_id = self.job.storage, self.job.row.id
        with storage.catalog.reading() as connection:
            owed = len(screenshots.owed(connection, job_id))
        if not (owed and (browser := self._availability.browser())):
            return
        from pigcrawl.browser.offline import BrowserError
        from pigcrawl.browser.screenshots import Screenshotter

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
