"""One page on its way through the browser: what its visit is given, and what is kept of it."""

import asyncio
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pigcrawl.browser.stored_responses import BrowserResponse, as_page
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch.previous import PreviousCapture, PreviousCaptures
from pigcrawl.crawl.item import CrawledItem, Links
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.responses.visits import xml_pages
from pigcrawl.crawl.responses.visits.apps import Apps, Moved
from pigcrawl.crawl.responses.visits.network import Keeping, PageNetwork
from pigcrawl.crawl.responses.visits.templates import Gain
from pigcrawl.crawl.responses.visits.visitor import Visitor
from pigcrawl.extract.content import rendering
from pigcrawl.extract.document import Document
from pigcrawl.extract.formats import PAGE_LIMIT, RENDERED
from pigcrawl.extract.html import inline
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.urls import routes
from pigcrawl.items import Outcome, Shortfall, Type
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.vault.body import Body


@dataclass(eq=False)
class Tools:
    """The parts of a run that each case uses."""

    visitor: Visitor
    parsers: Parsers
    captures: PreviousCaptures
    apps: Apps
    spool: Path
    #: The URLs of the pages that get a visit whatever the evidence.
    must_visit: Container[str]


class Case:
    """A page, which begins as the server sent it. Its methods raise Refusal, Moved and Interrupted."""

    def __init__(self, tools: Tools, item: CrawledItem, sent: Document, previous: PreviousCapture | None) -> None:
        assert sent.page and item.content.body
        self._tools, self._parts, self._item, self._document = tools, tools.visitor.parts, item, sent
        self.address, self.page, self.body, self.previous = item.address, sent.page, item.content.body, previous
        #: Whether there is no page at all without a browser: at a route, or behind a 404.
        self.is_only_an_app = bool(routes.route_of(self.address.url)) or self.address.status == 404
        is_app = self.is_only_an_app or self.page.is_shell or self.body.sha256 in tools.apps.shells
        if is_app:
            tools.apps.shells[self.body.sha256] = None
        #: Whether it is known to need a browser.
        self.is_needed = is_app or self.page.is_unfinished
        self._is_forced = self._parts.policy.arguments.render == "always"
        keeps_all = is_app or self.page.stylesheet or self._is_forced or self._parts.policy.keeps(Type.ASSET)
        links = Links(sent.references, sent.written, hints=self.page.hints)
        links.add_contexts(sent.sightings)
        self._network = PageNetwork(self._parts, self.address, links, Keeping.ALL if keeps_all else Keeping.OWN_TYPES)
        self._network.needs_other_domains = self.is_needed
        self.original = as_page(self.address.url, self.body.read(), item.content.header("Content-Type"))

    @property
    def was_rendered(self) -> bool:
        return bool(self.previous and self.previous.is_rendered)

    @property
    def is_unchanged(self) -> bool:
        """Whether the server has sent the same bytes as for the last copy."""
        return bool(self.previous and self.previous.sha256 == self.body.sha256)

    @property
    def needs_a_whole_visit(self) -> bool:
        """Whether anything less would replace a rendered copy with a poorer one."""
        return self.was_rendered and (self.is_needed or self.is_unchanged)

    def document(self) -> Document:
        """The page as it now stands, with all that it has asked for."""
        network, self._item.posts = self._network, self._network.posts
        self.page.references = list(dict.fromkeys([*self.page.references, *network.references]))
        return replace(
            self._document, references=self.page.references, written=self._document.written | network.written
        )

    async def transform(self) -> None:
        """Apply an XML page's stylesheet."""
        url = self.address.url
        if html := await xml_pages.transformed(self.body.read(), url, self._network, self._tools.parsers):
            self._keep(*await self._read(html))
            self.original = BrowserResponse(url, html, RENDERED)

    async def shoot(self) -> None:
        """Take only the screenshot."""
        visit = await self._tools.visitor.visit(self.original, self._network, explores=False, shoots=True)
        await self._keep_screenshot(visit.png)

    async def visit(self, *, shoots: bool) -> Gain:
        """Run the page's scripts and the behaviours, and keep the snapshot if it has more."""
        address, network, sent, apps = self.address, self._network, self.page, self._tools.apps
        is_known_view = partial(apps.is_part_of_its_page, address.url)
        visit = await self._tools.visitor.visit(
            self.original, network, explores=True, shoots=shoots, is_known_view=is_known_view
        )
        if visit.same_as:
            raise Moved(visit.same_as)
        apps.remember(address.url, visit.first_view, visit.all_views)
        body, document = await self._read(visit.html)
        shown = document.page or Page()
        if Shortfall.DATA_FAILED in {*network.shortfalls, *visit.shortfalls} and self._is_poorer(shown):
            raise Refusal(Outcome.FAILED, Shortfall.RENDER_FAILED)
        if address.status == 404:
            await self._check_404(shown, visit.destination)
        shortfalls = list(dict.fromkeys([*sorted(network.shortfalls), *visit.shortfalls]))
        is_stuck = visit.is_empty and self.is_needed and not (visit.destination or sent.refresh)
        self._parts.frontier.set_shortfalls(address, shortfalls or [Shortfall.STAYED_EMPTY] * is_stuck)
        await self._keep_screenshot(visit.png)
        sent.refresh, lost = visit.destination or sent.refresh, rendering.lost_lines(sent, shown, visit.dismissed)
        has_more = (
            visit.has_uncovered
            or visit.dismissed
            or rendering.has_more_text(sent, shown, visit.labels)
            or any(map(network.wants, rendering.added_references(sent, shown, address.url)))
        )
        if rendering.is_ruined(sent, shown, lost):
            network.references |= dict.fromkeys(shown.references)
        elif has_more or self.is_needed or self._is_forced:
            shown.text = document.text["text"] = "\n".join([shown.text, *lost])
            self._keep(body, document)
            return Gain.CONTENT
        return Gain.FILES if network.has_news else Gain.NONE

    def _is_poorer(self, shown: Page) -> bool:
        """Whether a page lacks a line of its rendered copy. If it does not, what failed may be only a tracker."""
        if not (self.previous and self.needs_a_whole_visit):
            return False
        return not set(self._tools.captures.words(self.previous)[1].splitlines()) <= set(shown.text.splitlines())

    async def _check_404(self, shown: Page, destination: str | None) -> None:
        if destination and routes.carries(destination, self.address.url):
            raise Moved(destination)
        if destination or await self._tools.apps.is_missing(self.address, self.body.sha256, shown, self._page_at):
            raise Refusal(Outcome.FAILED, "http_404")

    async def _page_at(self, address: Address) -> Page | None:
        html = await self._tools.visitor.probe(address, self.original.body, self.original.content_type)
        return await self._tools.parsers.read_html(html, address.url, RENDERED) if html else None

    async def _read(self, html: bytes) -> tuple[Body, Document]:
        if len(html) > PAGE_LIMIT:
            raise Refusal(Outcome.FAILED, Shortfall.RENDER_FAILED)
        (body := Body(self._tools.spool, len(html))).write(html)
        shown = replace(self._item.content, body=body, headers=[("Content-Type", RENDERED)])
        return body, await self._tools.parsers.read(self.address, shown, self._parts.credentials.secrets)

    def _keep(self, body: Body, document: Document) -> None:
        """Make a snapshot the item's page. It keeps what only the response has."""
        page, sent = document.page or Page(), self.page
        page.refresh, page.hints, page.is_unfinished = sent.refresh, sent.hints | page.hints, self.is_needed
        page.references = list(dict.fromkeys([*page.references, *sent.references]))
        # An image that the scripts have taken away is still kept, and so are the words around it.
        shown = {each["url"] for each in page.sightings}
        page.sightings += [
            each for each in sent.sightings if not (each["url"] in shown or inline.is_inline(each["url"]))
        ]
        self._item["rendered"], self._item.content.rendered = True, body
        self.page, self._document = page, replace(document, written=self._document.written | document.written)

    async def _keep_screenshot(self, png: bytes) -> None:
        """One that lacks a file is left for the end of the job, when the file may have come."""
        from pigcrawl.extract.images.screenshots import shrunk

        is_whole = png and not self._network.is_incomplete
        self._item.content.screenshot = await asyncio.to_thread(shrunk, png) if is_whole else b""
