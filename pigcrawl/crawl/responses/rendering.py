"""Rendering pages in a browser, a few at a time, while the crawl fetches what they ask for."""

import asyncio
import itertools
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.crawler import Crawler

from pigcrawl.browser import launching
from pigcrawl.browser.stored_responses import BrowserResponse, StoredResponses
from pigcrawl.crawl.policy import Refusal
from pigcrawl.crawl.run import Run
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.crawls.addresses import Address

if TYPE_CHECKING:
    from pigcrawl.browser.handler import Handler
    from pigcrawl.browser.visit import Visit

logger = logging.getLogger(__name__)

_AT_ONCE = 3
# No new page is requested while this many wait for the browser.
_BACKLOG = 6
_WAITING = "rendering"
_CLOSING_SECONDS = 10


class Renderer:
    def __init__(self, crawler: Crawler, run: Run) -> None:
        self._crawler, self._run = crawler, run
        self._shelf = StoredResponses(run.catalog, run.vault, run.job.id)
        self._handler: Handler | None = None
        self._starting, self._room = asyncio.Lock(), asyncio.Semaphore(_AT_ONCE)
        self._names = map(str, itertools.count())
        #: The pages that are waiting or being rendered, as they arrived. One may ask for another.
        self._open: dict[Address, BrowserResponse] = {}

    def wants(self, address: Address, page: Page) -> bool:
        """Another site's frame, such as a player or an advertisement, is left as it is."""
        mode = self._run.rules.arguments.render
        is_own = bool(address.roles & (Role.SEED | Role.LINK)) or self._run.rules.scope.covers(address.url)
        return is_own and (mode == "always" or (mode == "auto" and page.is_shell))

    async def render(self, address: Address, original: BrowserResponse) -> "Visit":
        """Raises Refusal if there is no browser or the page hangs, and Interrupted."""
        slot, waits = self._crawler.engine.scraper.slot, self._run.frontier.page_waits
        assert slot
        # Scrapy stops requesting while too many bytes are in callbacks, but this one waits for requests.
        slot.max_active_size += len(original.body)
        self._open[address] = original
        if len(self._open) >= _BACKLOG:
            waits.add(_WAITING)
        try:
            async with self._run.interruptible(), self._room:
                return await self._visit(await self._started(), address)
        finally:
            slot.max_active_size -= len(original.body)
            del self._open[address]
            if len(self._open) < _BACKLOG:
                waits.discard(_WAITING)

    async def close(self) -> None:
        if self._handler:
            from playwright.async_api import Error

            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self._handler.close(), _CLOSING_SECONDS)
            self._handler = None

    async def _started(self) -> "Handler":
        run = self._run
        async with self._starting:
            if not self._handler and isinstance(run.browser, launching.Browser):
                from playwright.async_api import Error

                from pigcrawl.browser.handler import Handler

                self._handler = Handler(self._crawler, run.browser)
                try:
                    await self._handler.start()
                except Error as error:
                    await self.close()
                    run.browser = f"{run.browser.kind} does not start: {launching.failure(error)}"
        if not self._handler:
            run.lacks_browser(str(run.browser))
            raise Refusal(Outcome.FAILED, "no_browser")
        return self._handler

    async def _visit(self, handler: "Handler", address: Address) -> "Visit":
        from playwright.async_api import Error
        from scrapy_playwright.page import PageMethod

        from pigcrawl.browser.visit import Visit

        visit, name = Visit(self._crawler, self._run, address, self._shelf, self._open), next(self._names)
        meta = {
            "playwright": True,
            "playwright_context": name,
            "playwright_context_kwargs": launching.context_options(self._run.rules.arguments.viewport),
            "playwright_include_page": True,
            "playwright_page_init_callback": visit.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(visit.explore)],
            "verbatim_url": True,
        }
        loading = asyncio.ensure_future(handler.download_request(Request(address.url, meta=meta)))
        try:
            await visit.watch(loading)
        except (Error, TimeoutError) as error:
            logger.debug("Could not render %s: %r", address.url, error)
            raise Refusal(Outcome.FAILED, "render_failed") from None
        finally:
            visit.is_over = True
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(handler.close_context(name), _CLOSING_SECONDS)
            loading.cancel()
            await asyncio.gather(loading, return_exceptions=True)
        return visit
