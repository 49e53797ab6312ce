"""The crawl's browser, which starts when it is first needed, and takes a few pages at a time."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache
from scrapy.crawler import Crawler
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object

from pigcrawl.browser.behaviours import BEHAVIOURS
from pigcrawl.browser.launching import Availability
from pigcrawl.browser.stored_responses import BrowserResponse, as_page
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.item import Links
from pigcrawl.crawl.responses.visits.network import Keeping, PageNetwork
from pigcrawl.crawl.responses.visits.subresources import Subresources
from pigcrawl.errors import ArgumentError
from pigcrawl.extract import urls
from pigcrawl.items import Outcome, Shortfall
from pigcrawl.store.catalog.crawls.addresses import Address

if TYPE_CHECKING:
    from pigcrawl.browser.handler import Handler
    from pigcrawl.browser.visit import Visit

_AT_ONCE = 4
# No new page is requested while this many wait for the browser or are in it.
_BACKLOG = 8


@dataclass(eq=False)
class Visitor:
    """The maker of visits. Raises ArgumentError for a wrong `PIGCRAWL_BEHAVIOURS`."""

    crawler: Crawler
    parts: Subresources
    availability: Availability
    #: Lets a callback wait without its response counting against the engine's limit on bytes.
    raised_byte_limit: Callable[[int], AbstractContextManager[None]]

    def __post_init__(self) -> None:
        self._handler: Handler | None = None
        self._starting, self._room = asyncio.Lock(), asyncio.Semaphore(_AT_ONCE)
        self._waiting = self.parts.waiting_pages(_BACKLOG)
        self._memories = LRUCache[str, set[str]](100)
        if self.crawler.settings.get("PIGCRAWL_BEHAVIOURS"):
            # Loading ours imports Playwright, which a crawl with no visit is spared.
            _ = self._behaviours

    @contextmanager
    def holding(self, address: Address, original: BrowserResponse) -> Iterator[None]:
        """Let a page wait for the browser or for files. Pages that ask for it meanwhile get it as it was sent."""
        self.parts.open_pages[address] = original
        try:
            with self.raised_byte_limit(len(original.body)):
                yield
        finally:
            del self.parts.open_pages[address]

    async def visit(self, original: BrowserResponse, network: PageNetwork, **purpose: Any) -> "Visit":
        """Visit a page that is being held. `purpose` is for its `Orders`. Raises Refusal and Interrupted."""
        arguments, original = self.parts.policy.arguments, self.parts.with_tokens(original)
        with self._waiting.entry():
            async with self.parts.stopper.interruptible(), self._room:
                handler = await self._started()
                from pigcrawl.browser.visit import Orders, Visit

                memory = self._memories.setdefault(urls.site(original.url), set())
                orders = Orders(
                    arguments.viewport, arguments.timeout, behaviours=self._behaviours, memory=memory, **purpose
                )
                if await handler.show(visit := Visit(original, network, orders)):
                    return visit
                # A browser that has died may have done so because of another page.
                if handler.is_broken and await (await self._started()).show(visit := Visit(original, network, orders)):
                    return visit
                raise Refusal(Outcome.FAILED, Shortfall.RENDER_FAILED)

    async def probe(self, address: Address, body: bytes, content_type: str) -> bytes | None:
        """The snapshot of a response that is only evidence. It leaves no trace in the job. Raises Interrupted."""
        page, original = replace(address), as_page(address.url, body, content_type)
        with self.holding(page, original), suppress(Refusal):
            network = PageNetwork(self.parts, page, Links(), Keeping.NONE)
            return (await self.visit(original, network, explores=True, shoots=False)).html
        return None

    async def close(self) -> None:
        if self._handler:
            handler, self._handler = self._handler, None
            await handler.quit()

    @cached_property
    def _behaviours(self) -> list[Any]:
        from pigcrawl.browser.behaviours.base import Behaviour

        try:
            given = BEHAVIOURS | self.crawler.settings.getdict("PIGCRAWL_BEHAVIOURS")
            kinds = [load_object(path) for path in build_component_list(given)]
        except (ImportError, NameError, TypeError, ValueError) as error:
            raise ArgumentError(f"wrong PIGCRAWL_BEHAVIOURS: {error}") from None
        for kind in kinds:
            if not (isinstance(kind, type) and issubclass(kind, Behaviour) and hasattr(kind, "name")):
                raise ArgumentError(f"wrong PIGCRAWL_BEHAVIOURS: {kind!r} is no subclass of Behaviour with a name")
        return kinds

    async def _started(self) -> "Handler":
        async with self._starting:
            if self._handler and self._handler.is_broken:
                await self.close()
            if not self._handler and (browser := self.availability.browser()):
                from pigcrawl.browser.handler import Handler

                self._handler = Handler(self.crawler, browser)
                if problem := await self._handler.start():
                    await self.close()
                    self.availability.lose(problem)
        if not self._handler:
            raise Refusal(Outcome.FAILED, Shortfall.NO_BROWSER)
        return self._handler
