"""The screenshot pipeline."""

import logging

from itemadapter import ItemAdapter
from scrapy.exceptions import NotConfigured

from pigcrawl.crawl.entry import Entry
from pigcrawl.crawl.job.keeper import Keeper
from pigcrawl.crawl.run import Run
from pigcrawl.extract.references import Role
from pigcrawl.items import Type
from pigcrawl.pipelines.base import EntryPipeline
from pigcrawl.store.catalog.reports import summary
from pigcrawl.store.catalog.writing import screenshots

logger = logging.getLogger(__name__)


class ScreenshotPipeline(EntryPipeline):
    """Records that a page is owed a screenshot. A page's styles arrive after it, so they are taken at the end."""

    switch = "PIGCRAWL_SCREENSHOT_ENABLED"
    run: Run

    def __init__(self, run: Keeper) -> None:
        if not (isinstance(run, Run) and run.rules.arguments.screenshots):
            raise NotConfigured
        super().__init__(run)
        run.last_steps.append(self._take)

    async def process(self, item: ItemAdapter, entry: Entry) -> None:
        # A frame shows in the page that holds it.
        is_page = entry.format.type == Type.PAGE and entry.address.roles & (Role.SEED | Role.LINK | Role.DOWNLOAD)
        if is_page and entry.capture and "vault_path" in item:
            entry.capture.screenshot = self.run.rules.arguments.viewport

    async def _take(self) -> None:
        run = self.run
        with run.catalog.reading() as connection:
            owed = len(screenshots.owed(connection, run.job.id))
        if not owed:
            return
        if isinstance(run.browser, str):
            run.lacks_browser(run.browser)
            return
        from pigcrawl.browser.screenshots import BrowserError, Screenshotter

        logger.info("Taking %s.", summary.counted(owed, "screenshot"))
        try:
            await Screenshotter(run.catalog, run.vault, run.job.id, run.rules.arguments.timeout, self._tell).take_all(
                run.browser
            )
        except BrowserError as error:
            run.lacks_browser(str(error))

    def _tell(self, done: int, total: int) -> None:
        self.run.activity = f"screenshot {done:,} of {total:,}"
        for listener in self.run.activity_listeners:
            listener(done, total)
