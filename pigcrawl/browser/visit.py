"""One visit to a page in a browser: serving its requests, scrolling it, and taking a snapshot of its HTML."""

import asyncio
import time
from contextlib import suppress
from typing import Any, Protocol

from playwright.async_api import Error, Page, Route
from playwright.async_api import Request as BrowserRequest
from scrapy import Request

from pigcrawl.browser import scripts
from pigcrawl.browser.stored_responses import BrowserResponse, fulfil
from pigcrawl.extract import urls
from pigcrawl.extract.references import Reference, Role
from pigcrawl.params import Arguments

#: The limits for one page: screens scrolled, requests that it may wait for, and seconds with those waits included.
MOST_SCREENS, MOST_REQUESTS, MOST_SECONDS = 40, 500, 600

# Seconds without a request or a change after which a page has settled: at first, and after each scroll.
_QUIET, _QUIET_AGAIN = 0.5, 0.15
# Seconds to wait each time for a page that never settles, and for an empty page to show something.
_RESTLESS, _EMPTY = 1.5, 3
# The page's text does not wait for these, so they are fetched later.
_NOT_AWAITED = {
    "image": Role.IMAGE,
    "media": Role.VIDEO,
    "font": Role.ASSET,
    "texttrack": Role.ASSET,
    "manifest": Role.ASSET,
}
_AWAITED = {"document": Role.FRAME, "stylesheet": Role.STYLE}
_BLANK = BrowserResponse("", b'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="200"/>', "image/svg+xml")
# The downloader sets these, or they would get a response that is not the whole file.
_OWN_HEADERS = ("cookie", "user-agent", "referer", "accept-encoding", "range", "if-", "sec-", "host", "content-length")


class BrowserNetwork(Protocol):
    """The crawl's side of a visit, which gets what the page asks for. Both methods return None for a network error."""

    async def get(self, request: Request, role: Role, references: list[Reference]) -> BrowserResponse | None: ...
    async def send(self, request: Request) -> BrowserResponse | None: ...


class Visit:
    """One page's time in the browser. The browser has no network: `network` serves every request."""

    def __init__(self, original: BrowserResponse, network: BrowserNetwork, arguments: Arguments) -> None:
        self._original, self._url, self._network, self._arguments = original, original.url, network, arguments
        self.html = ""
        #: What the page asked for, and where it tried to navigate.
        self.references: list[Reference] = []
        self.destination: str | None = None
        self._arrivals = 0
        self._requests = self._waiting = 0
        # Seconds that the page has had, not counting its waits for the crawl.
        self._used = 0.0

    async def watch(self, loading: asyncio.Future[Any]) -> None:
        """Wait for `loading`. Raises TimeoutError."""
        started = last = time.monotonic()
        while not self.html and not (await asyncio.wait([loading], timeout=0.02))[0]:
            now = time.monotonic()
            self._used, last = self._used + (0 if self._waiting else now - last), now
            if self._used > self._arguments.timeout or now - started > MOST_SECONDS:
                raise TimeoutError
        if not self.html:
            loading.result()

    async def prepare(self, page: Page, _: Request) -> None:
        await page.route("**/*", self._serve)
        await page.context.route("**/*", lambda route: route.abort())

    async def explore(self, page: Page) -> None:
        """Scroll until nothing more appears, and take the page as it then is."""
        try:
            await self._explore(page)
        except Error:
            if self._arrivals < 2:
                raise
            await self._explore(page)

    async def _explore(self, page: Page) -> None:
        await page.wait_for_function("document.readyState === 'complete'", timeout=0, polling=20)
        await self._settle(page, _QUIET)
        deadline = self._used + _EMPTY
        while self._used < deadline and not self.destination and await page.evaluate(scripts.IS_EMPTY):
            await self._settle(page, _QUIET_AGAIN)
        for _ in range(MOST_SCREENS):
            if 2 * self._used > self._arguments.timeout or not await page.evaluate(scripts.SCROLL):
                break
            await self._settle(page, _QUIET_AGAIN)
        self.html = await page.evaluate(scripts.SNAPSHOT, self._url)

    async def _settle(self, page: Page, quiet: float) -> None:
        before, deadline, rounds = None, self._used + _RESTLESS, 0
        while (
            (now := (self._requests, await page.evaluate(scripts.SIZE))) != before
            and self._used < deadline
            and rounds < 10
        ):
            await asyncio.sleep(quiet)
            before, rounds = None if self._waiting else now, rounds + 1
            awaited = self._requests
            while self._waiting and self._requests == awaited:
                await asyncio.sleep(0.02)

    async def _serve(self, route: Route) -> None:
        asked, url = route.request, urls.resolve(route.request.url, route.request.url)
        with suppress(Error):
            if asked.is_navigation_request() and not asked.frame.parent_frame:
                await self._navigate(route, url)
            elif url is None or self._requests >= MOST_REQUESTS:
                await route.abort()
            elif role := _NOT_AWAITED.get(asked.resource_type):
                self.references.append(Reference(url, role))
                await fulfil(route, _BLANK if role == Role.IMAGE else None)
            elif asked.method == "GET" or self._arguments.render == "always":
                self._requests += 1
                self._waiting += 1
                try:
                    served = await self._fetch(url, asked)
                finally:
                    self._waiting -= 1
                await fulfil(route, served)
            else:
                await route.abort()

    async def _navigate(self, route: Route, url: str | None) -> None:
        # A page may reload itself once.
        if self._arrivals > (url == self._url):
            self.destination = url if route.request.method == "GET" and url != self._url else self.destination
            # This response keeps a browser where it is.
            await route.fulfill(status=204)
        else:
            self._arrivals += 1
            await fulfil(route, self._original)

    async def _fetch(self, url: str, asked: BrowserRequest) -> BrowserResponse | None:
        headers = {name: value for name, value in asked.headers.items() if not name.startswith(_OWN_HEADERS)}
        request = Request(url, None, asked.method, headers, asked.post_data_buffer, meta={"verbatim_url": True})
        if asked.method != "GET":
            return await self._network.send(request)
        return await self._network.get(request, _AWAITED.get(asked.resource_type, Role.RESOURCE), self.references)
