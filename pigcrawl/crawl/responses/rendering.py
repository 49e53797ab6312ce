"""Rendering pages in a browser, a few at a time, while the crawl fetches what they ask for."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from pigcrawl.browser.launching import Availability
from pigcrawl.browser.stored_responses import BrowserResponse
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch.previous import PreviousCapture
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.notes import Notes
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.responses.subresources import PageNetwork, Subresources
from pigcrawl.extract.document import Document
from pigcrawl.extract.formats import PAGE_LIMIT, RENDERED
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.html.visitor import remove_visitor
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.walls.gists import Gist, known_wall
from pigcrawl.items import Outcome, Wall
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.vault.body import Body

if TYPE_CHECKING:
    from pigcrawl.browser.handler import Handler
    from pigcrawl.browser.visit import Visit


_AT_ONCE = 3
# No new page is requested while this many wait for the browser.
_BACKLOG = 6
_WAITING = "rendering"


@dataclass(eq=False)
class Renderer:
    """The part that decides which pages need a browser, and reads them as the browser shows them."""

    crawler: Crawler
    subresources: Subresources
    parsers: Parsers
    availability: Availability
    spool: Path
    notes: Notes
    #: Lets a callback wait without its response counting against the engine's limit on bytes.
    raised_byte_limit: Callable[[int], AbstractContextManager[None]]

    def __post_init__(self) -> None:
        network = self.subresources
        self.frontier, self.policy, self.stopper = network.frontier, network.policy, network.stopper
        self.secrets = network.credentials.secrets
        self._handler: Handler | None = None
        self._starting, self._room = asyncio.Lock(), asyncio.Semaphore(_AT_ONCE)

    def wants(self, address: Address, page: Page, body: Body) -> bool:
        """Whether to render a page. Another site's frame, such as a player or an advertisement, is left as it is."""
        mode = self.policy.arguments.render
        if not (mode == "always" or (mode == "auto" and page.is_shell)):
            return False
        is_own = address.roles & (Role.SEED | Role.LINK) or self.policy.scope.covers(address.url)
        # A browser would work at a bot check. But a cookie banner may be all that an app shows before it runs.
        return bool(is_own) and known_wall(Gist(page, address.url), body.read(), is_named=True) in (None, Wall.CONSENT)

    async def render(
        self, item: CrawledItem, sent: Document, original: BrowserResponse, previous: PreviousCapture | None
    ) -> Document:
        """The page as the browser shows it, or else as it was `sent`. Raises Refusal and Interrupted."""
        address, was_rendered = item.address, previous and previous.is_rendered
        try:
            network = PageNetwork(self.subresources, address)
            visit = await self._visit(address, original, network)
            if network.has_missed_data:
                if was_rendered:
                    raise Refusal(Outcome.FAILED, "render_failed")
                self.frontier.add_mark(address, Mark.INCOMPLETE)
            return await self._read(item, visit, sent)
        except Refusal as refusal:
            # An empty shell must not take the place of a rendered copy.
            if was_rendered:
                raise
            self.frontier.add_mark(address, Mark.INCOMPLETE)
            if refusal.reason != "no_browser":
                self.notes.add(f"Could not render {address.url}, which is kept as the server sent it.")
            return sent

    async def close(self) -> None:
        if self._handler:
            await self._handler.quit()
            self._handler = None

    async def _read(self, item: CrawledItem, visit: "Visit", sent: Document) -> Document:
        html, url = visit.html.encode(errors="replace"), item.address.url
        if len(html) > PAGE_LIMIT:
            raise Refusal(Outcome.SKIPPED, "too_large")
        (body := Body(self.spool, len(html))).write(html)
        shown = replace(item.content, body=body, headers=[("Content-Type", RENDERED)])
        document = await self.parsers.read(item.address, shown, self.secrets)
        assert document.page and sent.page
        page = document.page
        page.refresh = visit.destination or sent.page.refresh
        going = [Reference(page.refresh, Role.LINK)] if page.refresh else []
        page.references = list(dict.fromkeys([*page.references, *sent.references, *visit.references, *going]))
        page.hints = sent.page.hints | page.hints
        written = sent.written | document.written | remove_visitor(page, url, self.secrets)
        item["rendered"], item.content.rendered = True, body
        return replace(document, references=page.references, written=written)

    async def _visit(self, address: Address, original: BrowserResponse, network: PageNetwork) -> "Visit":
        waiting, arguments = self.subresources.open_pages, self.policy.arguments
        waiting[address] = original
        if len(waiting) >= _BACKLOG:
            self.frontier.page_waits.add(_WAITING)
        try:
            with self.raised_byte_limit(len(original.body)):
                async with self.stopper.interruptible(), self._room:
                    if not (visit := await (await self._started()).visit(original, network, arguments)):
                        raise Refusal(Outcome.FAILED, "render_failed")
                    return visit
        finally:
            network.is_over = True
            del waiting[address]
            if len(waiting) < _BACKLOG:
                self.frontier.page_waits.discard(_WAITING)

    async def _started(self) -> "Handler":
        async with self._starting:
            if not self._handler and (browser := self.availability.browser()):
                from pigcrawl.browser.handler import Handler

                self._handler = Handler(self.crawler, browser)
                if problem := await self._handler.start():
                    await self.close()
                    self.availability.lose(problem)
        if not self._handler:
            raise Refusal(Outcome.FAILED, "no_browser")
        return self._handler
