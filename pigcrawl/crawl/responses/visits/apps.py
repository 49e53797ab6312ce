"""Telling which of an app's URLs are pages: its routes, and the paths for which a static host sends it with a 404."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from urllib.parse import unquote

from cachetools import LRUCache

from pigcrawl.extract import urls
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.urls import routes
from pigcrawl.extract.walls import soft_404
from pigcrawl.store.catalog.crawls.addresses import Address

# A message that something is not there has less text of its own than this.
_MESSAGE = 300


class Moved(Exception):
    """The URL is no page of its own, and shows the page at `target`. It is recorded as a redirect."""

    def __init__(self, target: str) -> None:
        super().__init__(target)
        self.target = target


class Apps:
    """What a run has seen of apps."""

    def __init__(self) -> None:
        #: The digests of the responses that needed a browser.
        self.shells = LRUCache[str, None](1000)
        # By a page's URL, what it showed on loading and all that it has shown, as hashes.
        self._views = LRUCache[str, tuple[set[int], set[int]]](50)
        self._not_found = LRUCache[tuple[str, str], asyncio.Future[Page | None]](100)

    def remember(self, url: str, first_view: set[str], all_views: set[str]) -> None:
        if first_view and not routes.route_of(url):
            self._views[url] = set(map(hash, first_view)), set(map(hash, all_views))

    def is_part_of_its_page(self, url: str, view: set[str]) -> bool:
        """Whether a route shows the page without it, at most with a part of that unfolded."""
        known = self._views.get(routes.without_route(url))
        return bool(known and known[0] <= set(map(hash, view)) <= known[1])

    async def is_missing(
        self, address: Address, digest: str, shown: Page, show: Callable[[Address], Awaitable[Page | None]]
    ) -> bool:
        """Whether an app that came with a 404 shows what it shows for a URL that cannot exist, or a like message."""
        origin, name = urls.origin(address.url), secrets.token_hex(8)
        if (origin, digest) not in self._not_found:
            # An app may live in a folder of its host, and may take any name below that for an id.
            nowhere = f"{address.url.partition('?')[0].partition('#')[0].rpartition('/')[0]}/{name}/{name}/{name}"
            self._not_found[origin, digest] = asyncio.ensure_future(show(replace(address, url=nowhere)))
        other = await asyncio.shield(self._not_found[origin, digest]) or Page()
        path, known = unquote(urls.path(address.url)), set(other.text.splitlines())
        own = " ".join(line for line in shown.text.splitlines() if line not in known and path not in line)
        is_headed_alike = (shown.title, shown.heading) == (other.title, other.heading)
        if is_headed_alike and soft_404.may_be_missing(f"{shown.title} {shown.heading}"):
            return True
        has_media = {each["url"] for each in shown.sightings} - {each["url"] for each in other.sightings}
        return not (own or has_media) or (len(own) < _MESSAGE and soft_404.may_be_missing(own))
