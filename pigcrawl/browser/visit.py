"""One visit to a page in a browser: loading it, running the behaviours, and taking its screenshot and its snapshot."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Error, Page

from pigcrawl.browser import scripts
from pigcrawl.browser.behaviours.base import Behaviour, Stage
from pigcrawl.browser.explorer import Explorer, Strayed
from pigcrawl.browser.requests import BrowserNetwork, PageRequests
from pigcrawl.browser.screenshots import loaded, shoot, wake
from pigcrawl.browser.stored_responses import BrowserResponse
from pigcrawl.browser.tab import Tab
from pigcrawl.extract.urls import routes
from pigcrawl.items import Shortfall

# Seconds from the start of a visit, with its waits for the crawl: until its requests and behaviours are cut off, and
# until it is given up.
_SERVED_SECONDS, _MOST_SECONDS = 600, 900

# Seconds to wait for an empty page to show something, and how often a page may have to be loaded.
_EMPTY, _LOADS = 3, 4
# How often a screenshot waits for a page that goes on making requests.
_WAKINGS = 5
# A page without scripts, and without these, does nothing more. It can stay in its tab until the next one comes.
_LIVELY = "script, iframe, frame, object, embed, video, audio, meta[http-equiv=refresh i]"
_HAS_ROUTES = """pig => Boolean(location.hash || pig.all("a[href*='#/'], a[href*='#!']").length)"""


@dataclass
class Orders:
    """What a visit is for."""

    viewport: str
    #: Seconds that the page may take to respond.
    timeout: float
    #: Whether to run the behaviours and take a snapshot, and whether to take a screenshot.
    explores: bool
    shoots: bool
    behaviours: list[type[Behaviour]] = field(default_factory=list)
    #: The site's `Tab.memory`.
    memory: set[str] = field(default_factory=set)
    #: For a route: given what it shows on loading, whether that is only the page that it belongs to.
    is_known_view: Callable[[set[str]], bool] = lambda view: False


class Visit:
    """One page's time in the browser, and what came of it."""

    def __init__(self, original: BrowserResponse, network: BrowserNetwork, orders: Orders) -> None:
        self.original, self._network, self.orders = original, network, orders
        self._requests = PageRequests(original, network, _SERVED_SECONDS, shows_images=orders.shoots)
        #: The snapshot, and the screenshot as a PNG.
        self.html = self.png = b""
        #: Whether the page showed nothing after loading, or only that it was loading.
        self.is_empty = False
        #: Where the page tried to navigate as it loaded.
        self.destination: str | None = None
        #: For a route that is no page of its own, the URL of the page that it shows.
        self.same_as: str | None = None
        #: For a page with routes: what it showed on loading, and all that it has shown.
        self.first_view: set[str] = set()
        self.all_views: set[str] = set()
        #: Whether the snapshot shows what would be hidden without scripts, and the text that it is rid of.
        self.has_uncovered, self.dismissed = False, ""
        #: The text on its buttons, which is no content.
        self.labels = ""
        self.shortfalls: list[str] = []
        self._tab: Tab | None = None
        self._done, self._started = asyncio.get_running_loop().create_future(), time.monotonic()
        # Seconds that the page has had, not counting its waits for the crawl.
        self._used = 0.0

    async def watch(self, loading: asyncio.Future[Any]) -> None:
        """Wait until the visit is done. Raises TimeoutError if the page hangs, and the errors of `loading`."""
        done, last, silent = self._done, time.monotonic(), 0.0
        while not (await asyncio.wait([loading, done], timeout=0.05, return_when=asyncio.FIRST_COMPLETED))[0]:
            now = time.monotonic()
            passed = 0 if self._requests.waiting else now - last
            silent = passed + (0 if self._tab and self._tab.heard_at >= last else silent)
            self._used, last = self._used + passed, now
            if silent > self.orders.timeout or now - self._started > _MOST_SECONDS:
                raise TimeoutError
        if not done.done():
            loading.result()

    async def prepare(self, page: Page, _: object = None) -> None:
        """Set up a new tab. scrapy-playwright passes its request too."""
        await page.context.route("**/*", lambda route: route.abort())
        await page.add_init_script(scripts.helpers())
        await self.attach(page)

    async def attach(self, page: Page, _: object = None) -> None:
        self.page = page
        await page.route("**/*", self._requests.serve)

    async def leave(self) -> bool:
        """Empty the tab. Returns whether the next page would find no trace of this one."""
        is_clean, is_inert = await self.page.evaluate(f"[{scripts.NAME}.leave(), !document.querySelector('{_LIVELY}')]")
        if not is_clean:
            return False
        if self.orders.explores or not is_inert:
            await self.page.goto("about:blank", wait_until="commit")
        await asyncio.gather(self.page.unroute("**/*"), self.page.context.clear_cookies())
        return True

    async def run(self, page: Page) -> None:
        tab = self._tab = Tab(page, self._requests, self._network, self.orders.memory)
        behaviours = list(self.orders.behaviours)
        for left in reversed(range(_LOADS)):
            try:
                await loaded(page, lambda: 3 * self._used > self.orders.timeout)
                await (self._explore(tab, behaviours) if self.orders.explores else self._shoot(tab))
                break
            except Strayed as strayed:
                if self.html:
                    break
                behaviours.remove(strayed.args[0])
                self.shortfalls.append(strayed.args[0].name)
                self._requests.arrivals = 0
                await page.goto("about:blank")
                await page.goto(self.original.url, wait_until="commit")
            except Error:
                if self.html:
                    break
                if not left or self._requests.arrivals < 2:
                    raise
        self._done.set_result(None)

    async def _explore(self, tab: Tab, behaviours: list[type[Behaviour]]) -> None:
        requests, url = self._requests, self.original.url
        await tab.settle(is_first=True)
        deadline = self._used + _EMPTY
        while (is_empty := await tab.call("isEmpty")) and self._used < deadline and not requests.destination:
            await tab.settle()
        self.destination, self.is_empty = requests.destination, is_empty
        if await tab.run(_HAS_ROUTES):
            self.first_view = set(await tab.call("onShow"))
        if routes.route_of(url) and (same_as := await self._page_shown(tab)):
            self.same_as = same_as
            return
        explorer = Explorer(tab, behaviours, lambda: self._used, self._is_late)
        await explorer.explore(Stage.LOOK)
        if self.orders.shoots:
            await self._shoot(tab)
        await explorer.explore(Stage.REVEAL)
        self.all_views = set(await tab.call("gathered")) if self.first_view else set()
        taken = await tab.call("snapshot", {"url": url, "streams": requests.streams})
        self.html = taken["html"].encode(errors="replace")
        self.labels, self.has_uncovered = taken["labels"], taken["hasUncovered"]
        self.dismissed = tab.dismissed.strip()
        self.shortfalls += explorer.cut_short + [Shortfall.DATA_FAILED] * requests.lacks_data
        self.shortfalls += [Shortfall.TOO_MANY_REQUESTS] * requests.is_greedy
        self.shortfalls += [Shortfall.STAYED_EMPTY] * await tab.call("waitsForSocket")
        await explorer.follow_named()
        await explorer.explore(Stage.LINKS)
        self.shortfalls += [name for name in explorer.cut_short if name not in self.shortfalls]
        self.has_uncovered = self.has_uncovered or await tab.call("isUncovered")

    async def _page_shown(self, tab: Tab) -> str | None:
        """The other URL whose page this route shows: one that the app went on to, or that has it as a part."""
        url, now = self.original.url, routes.resolve(tab.page.url, await tab.run("() => location.href"))
        page, route = routes.without_route(url), routes.route_of(url).partition("?")[0]
        if now and routes.route_of(now).partition("?")[0] != routes.route_of(route):
            return now
        if await tab.call("isAtHeading"):
            return routes.resolve(page, route)
        return page if self.orders.is_known_view(self.first_view) else None

    async def _shoot(self, tab: Tab) -> None:
        await wake(tab.page)
        for _ in range(_WAKINGS):
            if not self._requests.waiting:
                break
            await self._requests.idle()
            await wake(tab.page)
        self.png = b"" if self._requests.lacks_files else await shoot(tab.page, self.orders.viewport)

    def _is_late(self) -> bool:
        return time.monotonic() - self._started > _SERVED_SECONDS
