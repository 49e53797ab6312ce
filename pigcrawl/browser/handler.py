"""scrapy-playwright's download handler. Merely enabling it starts Node, so it is made only when it is needed."""

import logging
from typing import Any

from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

from pigcrawl.browser.launching import Browser


class Handler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    def __init__(self, crawler: Crawler, browser: Browser) -> None:
        super().__init__(crawler)
        # Failures are the crawl's to report.
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)
        config: Any = self.config
        config.browser_type_name, config.launch_options = browser.kind, browser.launch_options()
        config.target_closed_max_retries, config.navigation_timeout_ms = 0, 0

    async def start(self) -> None:
        """It would do this when the engine starts, which is long past. Raises Playwright's Error."""
        await self._launch()
        await self._maybe_launch_browser()

    async def close_context(self, name: str) -> None:
        if wrapper := self.context_wrappers.get(name):
            await wrapper.context.close()
