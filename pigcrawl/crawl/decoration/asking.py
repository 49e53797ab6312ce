"""Requesting a page again, to see which of its parts differ each time."""

from collections.abc import Awaitable, Callable, Collection
from pathlib import Path

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.walls.judge import Walls
from pigcrawl.crawl.walls.probes import ProbeResult
from pigcrawl.extract.content import decoration
from pigcrawl.extract.content.decoration import Pair, Rule
from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.urls.patterns import masked
from pigcrawl.store.catalog.crawls.addresses import Address

_SECONDS = 10


def is_same_page(one: Page, other: Page) -> bool:
    """Whether two responses are of one page. A title may have a counter, but another title means another page."""
    return masked(one.title) == masked(other.title)


class Asker:
    """The reader of pages as blocks, whether they are in hand or have to be requested."""

    def __init__(self, walls: Walls, parsers: Parsers, secrets: Collection[str]) -> None:
        self._walls, self._parsers, self._secrets = walls, parsers, secrets
        #: Gives the snapshot of a response, by its URL, its body and its content type.
        self.show: Callable[[Address, bytes, str], Awaitable[bytes | None]] | None = None

    async def ask(self, address: Address, *, renders: bool) -> ProbeResult | None:
        """A probe's result, as a browser shows it if it `renders`. None unless it is a page. Raises Interrupted."""
        result = await self._walls.probes.ask_if_allowed(address)
        if not result.gist or self._walls.in_probe(result):
            return None
        if not renders:
            return result
        html = await self.show(address, result.body, result.content_type) if self.show else None
        return result._replace(body=html, content_type=RENDERED) if html else None

    async def ask_for_page(self, address: Address, *, renders: bool) -> Page | None:
        """`ask`, and `read` the result."""
        result = await self.ask(address, renders=renders)
        return await self.read(result.body, address.url, result.content_type) if result else None

    async def learn(self, pairs: list[Pair], least: int) -> list[Rule]:
        """`decoration.learn`, in a worker. It gives no rule if that takes too long."""
        try:
            return await self._parsers.call(_SECONDS, decoration.learn, pairs, least) if len(pairs) >= least else []
        except Refusal:
            return []

    async def read_item(self, item: CrawledItem) -> Page | None:
        """`read`, for the page of an item, as a browser showed it if one did."""
        content = item.content
        body, kind = content.rendered or content.body, RENDERED if content.rendered else content.header("Content-Type")
        return await self.read(body.source(), item.address.url, kind) if body else None

    async def read(self, body: bytes | Path, url: str, content_type: str) -> Page | None:
        """The page with its blocks; None if it cannot be read."""
        try:
            return await self._parsers.read_blocks(body, url, content_type, self._secrets)
        except Refusal:
            return None
