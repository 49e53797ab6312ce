"""One page in a browser. Whatever it asks for is an address of the job, and is fetched and stored like any other."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Page, Route
from playwright.async_api import Request as Asked
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from pigcrawl.browser import scripts
from pigcrawl.browser.stored_responses import BrowserResponse, StoredResponses, answer
from pigcrawl.crawl.failures import Interrupted, may_pass
from pigcrawl.crawl.fetch import headers, requests
from pigcrawl.crawl.policy import Refusal
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.scope import domain
from pigcrawl.errors import StorageError
from pigcrawl.extract import urls
from pigcrawl.extract.html import account
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import KEPT, WALLS, Outcome
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import Address

#: For one page: screens scrolled, requests that it may wait for, and seconds with those waits included.
MOST_SCREENS, MOST_REQUESTS, MOST_SECONDS = 40, 500, 600

# Seconds without a request or a change after which a page has settled: at first, and after each scroll.
_QUIET, _QUIET_AGAIN = 0.5, 0.15
# Seconds that a page which never settles is given each time, and that an empty one is given to show something.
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
# The downloader sets these, or they would get an answer that is not the whole file.
_OWN_HEADERS = ("cookie", "user-agent", "referer", "accept-encoding", "range", "if-", "sec-", "host", "content-length")


class Visit:
    def __init__(
        self, crawler: Crawler, run: Run, address: Address, shelf: StoredResponses, open: dict[Address, BrowserResponse]
    ) -> None:
        self._crawler, self._run, self._address, self._shelf, self._open = crawler, run, address, shelf, open
        self.html = ""
        #: What the page asked for and did not wait for, and where it tried to go.
        self.references: list[Reference] = []
        self.destination: str | None = None
        #: Something that it asked its own site for has failed, and may work another time.
        self.has_missed_data = False
        self.is_over = False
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
            if self._used > self._run.rules.arguments.timeout or now - started > MOST_SECONDS:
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
            if 2 * self._used > self._run.rules.arguments.timeout or not await page.evaluate(scripts.SCROLL):
                break
            await self._settle(page, _QUIET_AGAIN)
        self.html = await page.evaluate(scripts.SNAPSHOT, self._address.url)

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
                await answer(route, _BLANK if role == Role.IMAGE else None)
            elif asked.method == "GET" or self._run.rules.arguments.render == "always":
                self._requests += 1
                self._waiting += 1
                try:
                    served = await (self._get(url, asked) if asked.method == "GET" else self._send(url, asked))
                except StorageError as error:
                    self._run.stop(error)
                    return
                finally:
                    self._waiting -= 1
                await answer(route, served)
            else:
                await route.abort()

    async def _navigate(self, route: Route, url: str | None) -> None:
        # A page may reload itself once.
        if self._arrivals > (url == self._address.url):
            self.destination = url if route.request.method == "GET" and url != self._address.url else self.destination
            # This answer keeps a browser where it is.
            await route.fulfill(status=204)
        else:
            self._arrivals += 1
            await answer(route, self._open[self._address])

    async def _get(self, url: str, asked: Asked) -> BrowserResponse | None:
        frontier, role = self._run.frontier, _AWAITED.get(asked.resource_type, Role.RESOURCE)
        url, written = identity.clean(url, secrets=self._run.cookies.secrets)
        first = frontier.follow(self._address, Reference(url, role), None)
        if role == Role.STYLE:
            # A spider that keeps no pictures keeps no styles either, but the page's layout needs them.
            frontier.follow(self._address, Reference(url, Role.RESOURCE), None)
        self.references.append(Reference(url, role))
        if first.outcome == Outcome.PENDING:
            first.written = written or first.written
            self._run.script_headers[first] = _script_headers(asked)
            self._run.scheduler.wake()
        address: Address | None = first
        for _ in range(MAX_HOPS):
            while address and address.outcome == Outcome.PENDING and address not in self._open and not self.is_over:
                if frontier.hosts.of(address.url).is_suspended:
                    return None
                await asyncio.sleep(0.01)
            if not address or not address.location:
                break
            address = frontier.find(address.location)
        if address and self._is_others_secret(address):
            return None
        if address in self._open:
            return self._open[address]
        if self.is_over or not address:
            return None
        if address.outcome not in KEPT:
            return self._stand_in(address)
        if not (served := await self._shelf.aget(address.url)):
            await self._run.flush()
        return served or await self._shelf.aget(address.url)

    def _stand_in(self, address: Address) -> BrowserResponse | None:
        """An error's body is not stored, but a page may go on once it has the status, as after a 401 for a guest."""
        if (address.reason in WALLS or may_pass(Refusal(Outcome.FAILED, address.reason))) and self._is_same_domain(
            address
        ):
            self.has_missed_data = True
        if not address.status or address.reason != f"http_{address.status}" or 300 <= address.status < 400:
            return None
        return BrowserResponse(address.url, b"{}" * (address.status >= 400), "application/json", address.status)

    async def _send(self, url: str, asked: Asked) -> BrowserResponse | None:
        """A POST or the like. Its answer belongs to no address, so it is kept only as part of the rendered page."""
        run, route = self._run, Address(0, url, Role.RESOURCE, self._address.seed, referrer=self._address.url)
        if run.rules.reason_to_skip(route, Role.RESOURCE) or account.is_sign_out(url, signed_in=True):
            return None
        if self._is_others_secret(route):
            return None
        request = requests.build(url, route, run.seeds[route.seed])
        request = request.replace(method=asked.method, body=asked.post_data_buffer or b"")
        request.headers.update(_script_headers(asked))
        with suppress(Refusal, Interrupted, IgnoreRequest):
            if await run.scheduler.allows(route):
                await asyncio.sleep(run.frontier.hosts.reserve(url))
                response = await self._crawler.engine.download_async(request)
                if not 300 <= response.status < 400:
                    return BrowserResponse(
                        url, response.body, headers.value(response.headers, "Content-Type"), response.status
                    )
        return None

    def _is_others_secret(self, address: Address) -> bool:
        """The browser's own rules for other origins cannot hold, since the downloader adds the user's cookies."""
        return self._run.is_signed_in(address) and not self._is_same_domain(address)

    def _is_same_domain(self, address: Address) -> bool:
        return domain(urls.host(address.url)) == domain(urls.host(self._address.url))


def _script_headers(asked: Asked) -> dict[str, str]:
    return {name: value for name, value in asked.headers.items() if not name.startswith(_OWN_HEADERS)}
