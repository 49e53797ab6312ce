"""scrapy-playwright's download handler. Merely enabling it starts Node, so it is made only when it is needed."""

import asyncio
import itertools
import logging
from contextlib import suppress
from typing import Any, NamedTuple

from playwright.async_api import Error, Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from pigcrawl.browser import launching
from pigcrawl.browser.launching import Browser
from pigcrawl.browser.visit import Visit
from pigcrawl.extract import urls

logger = logging.getLogger(__name__)

_CLOSING_SECONDS, _LEAVING_SECONDS = 10, 3
# A tab is used for only so many visits, since its memory grows.
_MOST_IDLE, _MOST_USES = 4, 100


class _IdleTab(NamedTuple):
    """A tab that waits for another page of its origin."""

    origin: str
    context: str
    page: Page
    uses: int


class Handler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    """A browser in which each tab has a context of its own. A new one costs as much as a visit, so tabs are reused."""

    def __init__(self, crawler: Crawler, browser: Browser) -> None:
        super().__init__(crawler)
        # The crawl reports failures itself.
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)
        config: Any = self.config
        config.browser_type_name, config.launch_options = browser.kind, browser.launch_options()
        config.target_closed_max_retries, config.navigation_timeout_ms = 0, 0
        config.restart_disconnected_browser = False
        self._names = map(str, itertools.count())
        self._idle: list[_IdleTab] = []
        #: Whether the browser or Playwright's process has died.
        self.is_broken = False

    async def start(self) -> str | None:
        """Launch the browser, which the base class would do when the engine starts. Returns any problem."""
        try:
            await self._launch()
            await self._maybe_launch_browser()
        # If Playwright's own Node process fails, the error has no class of its own.
        except Exception as error:
            return f"{self.config.browser_type_name} does not start: {launching.failure(error)}"
        return None

    async def quit(self) -> None:
        with suppress(Exception):
            await asyncio.wait_for(self.close(), _CLOSING_SECONDS)

    async def show(self, visit: Visit) -> bool:
        """Make a visit. False if the page hangs or crashes."""
        url, browser, is_clean = visit.original.url, self.browser, False
        tab = next((each for each in self._idle if each.origin == urls.origin(url)), None)
        if tab:
            self._idle.remove(tab)
        name = tab.context if tab else next(self._names)
        meta = {
            "playwright": True,
            "playwright_page": tab and tab.page,
            "playwright_context": name,
            # A policy in the page's own markup would block the messages that our script sends to the crawl.
            "playwright_context_kwargs": launching.context_options(visit.orders.viewport) | {"bypass_csp": True},
            "playwright_include_page": True,
            "playwright_page_init_callback": visit.attach if tab else visit.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(visit.run)],
            "verbatim_url": True,
        }
        loading = asyncio.ensure_future(self.download_request(Request(url, meta=meta)))
        try:
            await visit.watch(loading)
            loading.cancel()
            uses = 1 + (tab.uses if tab else 0)
            with suppress(Error, TimeoutError):
                is_clean = uses < _MOST_USES and await asyncio.wait_for(visit.leave(), _LEAVING_SECONDS)
        except Exception as error:
            logger.debug("Could not render %s: %r", url, error)
            self.is_broken |= type(error) is Exception or not browser.is_connected()
            return False
        finally:
            if not is_clean:
                await self._close_context(name)
            loading.cancel()
            await asyncio.gather(loading, return_exceptions=True)
        if is_clean:
            self._idle.append(_IdleTab(urls.origin(url), name, visit.page, uses))
        if len(self._idle) > _MOST_IDLE:
            await self._close_context(self._idle.pop(0).context)
        return True

    async def _close_context(self, name: str) -> None:
        if wrapper := self.context_wrappers.get(name):
            with suppress(Exception):
                await asyncio.wait_for(wrapper.context.close(), _CLOSING_SECONDS)
