"""Serving the requests of one page in the browser, which has no network of its own."""

import asyncio
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from typing import Protocol
from urllib.parse import unquote

from playwright.async_api import Error, Route
from playwright.async_api import Request as BrowserRequest

from pigcrawl.browser import intents
from pigcrawl.browser.scripts import MARKER
from pigcrawl.browser.stored_responses import BrowserResponse, PageRequest, fulfil
from pigcrawl.extract import formats, urls
from pigcrawl.extract.references import MEDIA_ROLES, Reference, Role
from pigcrawl.extract.urls import routes
from pigcrawl.items import Type

#: The most scripts, styles and data that one page is given, and the most images and fonts.
MOST_REQUESTS = 2000

_LABELS = """url => {
    const {alt, title} = [...document.images].find(image => image.src === url) ?? {};
    return {alt, title};
}"""
# A page may reload itself so often, as after a cookie banner has been answered.
_RELOADS = 2
# An image that has failed so often is given as a blank one.
_TRIES = 3
# Only a screenshot needs these. Without one, they are fetched after the visit.
_FOR_LOOKS = {"image": Role.IMAGE, "font": Role.ASSET}
_NEVER_SERVED = ("media", "texttrack", "manifest")
_SERVED = {"document": Role.FRAME, "stylesheet": Role.STYLE}
_DATA = ("xhr", "fetch")
_BLANK = BrowserResponse("", b'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="200"/>', "image/svg+xml")
# The downloader sets these, or they would get a response that is not the whole file.
_OWN_HEADERS = ("cookie", "user-agent", "referer", "accept-encoding", "range", "if-", "sec-", "host", "content-length")


class BrowserNetwork(Protocol):
    """The crawl's side of a visit, which gets what the page asks for. None stands for a network error."""

    async def get(self, request: PageRequest, role: Role, *, is_data: bool = False) -> BrowserResponse | None: ...
    async def post(self, request: PageRequest) -> BrowserResponse | None: ...
    def refuse(self, url: str) -> None:
        """Note a POST that is not sent, since it may act for the user."""

    def refer(self, reference: Reference) -> None:
        """Note a URL that the page has named, and that it is not given."""

    def is_in_markup(self, url: str) -> bool:
        """Whether the page embeds the URL as the server sent it."""

    def is_foreign(self, url: str) -> bool:
        """Whether the URL is on another domain than the page."""


class PageRequests:
    """The server of one page's requests, for so many `seconds`. Unless it `shows_images`, each image is a blank."""

    def __init__(self, page: BrowserResponse, network: BrowserNetwork, seconds: float, *, shows_images: bool) -> None:
        self._deadline = asyncio.get_running_loop().time() + seconds
        #: Whether the time ran out for any file, and whether it did for more than images and fonts.
        self.lacks_files = self.lacks_data = False
        self._page, self._network, self._shows_images = page, network, shows_images
        #: How many requests have been passed on, how many of them were for scripts, and how many are under way.
        self.count = self.scripts = self.waiting = 0
        #: How often the page has been loaded, and where it last tried to navigate.
        self.arrivals = 0
        self.destination: str | None = None
        #: The video and audio that its players have asked for, of which the playlists are `streams`.
        self.media: set[str] = set()
        self.streams: list[str] = []
        #: Whether it has made too many requests.
        self.is_greedy = False
        # What was last done on the page, and the paths that it posted to before anything was.
        self._cause, self._endpoints = intents.Cause.LOADING, set[str]()
        self._images, self._asked, self._delivered = 0, Counter[str](), set[str]()

    async def idle(self) -> None:
        """Wait for the requests that are under way, or until the page makes another."""
        count = self.count
        while self.waiting and self.count == count:
            await asyncio.sleep(0.005)

    async def serve(self, route: Route) -> None:
        asked = route.request
        with suppress(Error):
            if asked.url.startswith(MARKER):
                self._hear(unquote(asked.url.removeprefix(MARKER)))
                await route.fulfill(status=204)
            elif asked.is_navigation_request() and not asked.frame.parent_frame:
                await self._navigate(route)
            elif (url := urls.resolve(asked.url, asked.url)) and not self._is_unwanted(url, asked):
                await self._answer(route, url)
            else:
                await route.abort()

    def _is_unwanted(self, url: str, asked: BrowserRequest) -> bool:
        kind = asked.resource_type
        if kind in ("ping", "eventsource", "cspviolationreport"):
            return True
        if kind in ("script", *_DATA) and asked.frame.parent_frame and self._is_in_foreign_frame(asked):
            # Such a frame is a player or an advertisement, and is kept as its server sent it.
            return True
        if asked.method in ("GET", "HEAD"):
            return kind in ("image", *_DATA) and intents.is_beacon(url)
        body = asked.post_data_buffer or b""
        return kind not in _DATA or intents.is_beacon(url, body) or self._acts(asked.method, url, body)

    def _acts(self, method: str, url: str, body: bytes) -> bool:
        endpoint = url.partition("?")[0]
        acts = intents.acts(method, url, body, self._cause, is_known=endpoint in self._endpoints)
        if acts and method == "POST":
            self._network.refuse(url)
        elif not acts and self._cause == intents.Cause.LOADING:
            self._endpoints.add(endpoint)
        return acts

    def _hear(self, said: str) -> None:
        if said in list(intents.Cause):
            self._cause = intents.Cause(said)
        else:
            self._leave_for(said)

    def _is_in_foreign_frame(self, asked: BrowserRequest) -> bool:
        return asked.frame.url.startswith("http") and self._network.is_foreign(asked.frame.url)

    async def _answer(self, route: Route, url: str) -> None:
        asked = route.request
        kind, named = asked.resource_type, formats.type_by_name(url)
        if kind in _NEVER_SERVED or (kind in _DATA and named in (Type.VIDEO, Type.AUDIO)):
            self._refer_to_media(url, kind, named)
            await route.abort()
        elif kind in _FOR_LOOKS and (not self._shows_images or self._images >= MOST_REQUESTS or self._is_looping(url)):
            self._network.refer(Reference(url, _FOR_LOOKS[kind]))
            await fulfil(route, _BLANK if kind == "image" else None)
        elif "prefetch" in asked.headers.get("sec-purpose", asked.headers.get("purpose", "")):
            is_file = urls.extension(url) in ("js", "mjs", "css", "json")
            self._network.refer(Reference(url, Role.ASSET if is_file else Role.LINK))
            await route.abort()
        elif self.count - self._images >= MOST_REQUESTS:
            self.is_greedy = True
            await route.abort()
        else:
            self._images += kind in _FOR_LOOKS
            try:
                await self._wait_for(self._pass_on(route, url))
            except TimeoutError:
                self.lacks_files, self.lacks_data = True, self.lacks_data or kind not in _FOR_LOOKS
                await route.abort()
            self.scripts += kind == "script"

    def _is_looping(self, url: str) -> bool:
        """A page may answer an image's failure by asking for a fallback, and that one's by asking again."""
        self._asked[url] += 1
        return self._asked[url] > _TRIES and url not in self._delivered

    def _refer_to_media(self, url: str, kind: str, named: Type | None) -> None:
        """A player gets nothing. The crawl reads a playlist itself, and keeps the best of its renditions whole."""
        is_media = kind not in ("texttrack", "manifest")
        self._network.refer(
            Reference(url, MEDIA_ROLES.get(named or Type.VIDEO, Role.VIDEO) if is_media else Role.ASSET)
        )
        if kind in _DATA and url not in self.media:
            self.streams.append(url)
        self.media.update([url] * is_media)

    async def _wait_for(self, serving: Awaitable[None]) -> None:
        self.count += 1
        self.waiting += 1
        try:
            async with asyncio.timeout_at(self._deadline):
                await serving
        finally:
            self.waiting -= 1

    async def _pass_on(self, route: Route, url: str) -> None:
        asked = route.request
        kind, method = asked.resource_type, "POST" if asked.method == "POST" else "GET"
        headers = {name: value for name, value in asked.headers.items() if not name.startswith(_OWN_HEADERS)}
        # A server may choose an image's format by `Accept`, and the copy should not depend on the browser.
        headers = {} if kind in _FOR_LOOKS else headers
        request = PageRequest(
            url, method, headers, asked.post_data_buffer or b"", kind, asked.headers.get("referer", "")
        )
        if method == "POST":
            await fulfil(route, await self._network.post(request))
        else:
            role = _FOR_LOOKS.get(kind) or _SERVED.get(kind, Role.RESOURCE)
            if kind == "image" and not self._network.is_in_markup(url):
                request = request._replace(labels=await asked.frame.evaluate(_LABELS, asked.url))
            response = await self._network.get(request, role, is_data=kind in _DATA)
            self._delivered.update([url] if response and response.status < 400 else [])
            await fulfil(route, response)

    async def _navigate(self, route: Route) -> None:
        asked = route.request
        url = routes.resolve(asked.url, asked.url)
        is_reload = asked.method == "GET" and url and url.partition("#")[0] == self._page.url.partition("#")[0]
        if not self.arrivals or (is_reload and self.arrivals <= _RELOADS):
            self.arrivals, self._cause = self.arrivals + 1, intents.Cause.LOADING
            await fulfil(route, self._page)
            return
        if asked.method == "GET" and not is_reload:
            self._leave_for(asked.url)
        # This response keeps a browser where it is.
        await route.fulfill(status=204)

    def _leave_for(self, written: str) -> None:
        if url := routes.resolve(written, written):
            self.destination = url
            self._network.refer(Reference(url, formats.role_of_link(url)))
