"""Deciding which pages get a visit, and reading a page as the browser showed it."""

import asyncio
import hashlib
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pigcrawl.browser.stored_responses import BrowserResponse, as_page
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch.previous import PreviousCapture, PreviousCaptures
from pigcrawl.crawl.item import CrawledItem, Links
from pigcrawl.crawl.notes import Notes
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.responses.visits import xml_pages
from pigcrawl.crawl.responses.visits.apps import Apps, Moved
from pigcrawl.crawl.responses.visits.network import Keeping, PageNetwork
from pigcrawl.crawl.responses.visits.templates import Gain, Templates
from pigcrawl.crawl.responses.visits.visitor import Visitor
from pigcrawl.extract.content import rendering
from pigcrawl.extract.document import Document
from pigcrawl.extract.formats import PAGE_LIMIT, RENDERED
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import LINKED, Role
from pigcrawl.extract.urls import routes
from pigcrawl.extract.walls.gists import Gist, known_wall
from pigcrawl.items import KEPT, Outcome, Shortfall, Type, Wall
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.vault.body import Body

if TYPE_CHECKING:
    from pigcrawl.browser.visit import Visit


@dataclass(eq=False)
class _Case:
    """One page on its way through the renderer."""

    item: CrawledItem
    previous: PreviousCapture | None
    #: What was read from the response, and the response for the browser.
    sent: Document
    page: Page
    original: BrowserResponse
    network: PageNetwork
    #: Whether it is known to need a browser.
    is_needed: bool


@dataclass(eq=False)
class Renderer:
    """The part that has a page visited if that is worth it, and keeps the snapshot if it has more than the response."""

    visitor: Visitor
    parsers: Parsers
    captures: PreviousCaptures
    spool: Path
    notes: Notes

    def __post_init__(self) -> None:
        parts = self._parts = self.visitor.parts
        self._frontier, self._policy, self._secrets = parts.frontier, parts.policy, parts.credentials.secrets
        self._mode, self._templates, self._apps = self._policy.arguments.render, Templates(self._revisit), Apps()
        #: Whether visits take screenshots. The screenshot pipeline turns that on.
        self.shoots = False
        # Each further tab costs as much as a visit, and most templates get only a few.
        self._on_a_chance = asyncio.Semaphore(2)

    async def may_be_a_route(self, address: Address, body: bytes, content_type: str) -> bool:
        """Whether a response with the status 404 is an app, which may well have a page for this URL."""
        if not address.roles & (Role.SEED | Role.LINK) or b"<script" not in body:
            return False
        if hashlib.sha256(body).hexdigest() in self._apps.shells:
            return True
        is_possible = self._mode != "never" and self._policy.learns_sites and self.visitor.availability.is_present
        return is_possible and (await self.parsers.read_html(body, address.url, content_type)).is_shell

    async def render(self, item: CrawledItem, sent: Document, previous: PreviousCapture | None) -> Document:
        """The page as the browser shows it, or else as it was `sent`. Raises Refusal, Moved and Interrupted."""
        address, page, body = item.address, sent.page, item.content.body
        assert page and body
        self._frontier.set_shortfalls(address, [])
        is_route = bool(routes.route_of(address.url))
        if is_route and (page.scripts is None or self._mode == "never"):
            raise Moved(routes.without_route(address.url))
        was_rendered = bool(previous and previous.is_rendered)
        is_needed = page.is_unfinished or is_route or address.status == 404 or body.sha256 in self._apps.shells
        is_of_interest = (
            is_needed or page.stylesheet or page.scripts is not None or self.shoots or self._mode == "always"
        )
        if not (is_of_interest and self._may_show(address, page, body)):
            return sent
        if is_needed:
            self._apps.shells[body.sha256] = None
        keeps_all = is_needed or page.stylesheet or self._mode == "always" or self._policy.keeps(Type.ASSET)
        links = Links(sent.references, sent.written, hints=page.hints)
        links.add_contexts(sent.sightings)
        network = PageNetwork(self._parts, address, links, Keeping.ALL if keeps_all else Keeping.OWN_TYPES)
        original = as_page(address.url, body.read(), item.content.header("Content-Type"))
        case = _Case(item, previous, sent, page, original, network, is_needed)
        with self.visitor.holding(address, original):
            try:
                return await self._render(case, was_rendered)
            except Refusal as refusal:
                return self._without_a_visit(case, refusal, was_rendered)

    async def show_again(self, address: Address, body: bytes, content_type: str) -> bytes | None:
        """The snapshot of a probe's response, which leaves no trace in the job. Raises Interrupted."""
        probe, original = replace(address), as_page(address.url, body, content_type)
        with self.visitor.holding(probe, original):
            try:
                network = PageNetwork(self._parts, probe, Links(), Keeping.NONE)
                return _encoded(await self.visitor.visit(original, network, explores=True, shoots=False))
            except Refusal:
                return None

    def _may_show(self, address: Address, page: Page, body: Body) -> bool:
        """Another site's frame is left as it is, and so is a piece of HTML that a script has asked for."""
        is_own = address.roles & LINKED or (
            self._policy.scope.covers(address.url) and (page.title or address.roles & Role.FRAME)
        )
        # A browser would work at a bot check. But a cookie banner may be all that an app shows before it runs.
        return bool(is_own) and known_wall(Gist(page, address.url), body.read(), is_named=True) in (None, Wall.CONSENT)

    async def _render(self, case: _Case, was_rendered: bool) -> Document:
        url = case.item.address.url
        if case.page.stylesheet and (
            html := await xml_pages.transformed(case.original.body, url, case.network, self.parsers)
        ):
            case.sent = self._keep(case, *await self._read(case.item, html))
            assert case.sent.page
            case.page, case.original = case.sent.page, BrowserResponse(url, html, RENDERED)
        if self._mode == "never" and case.is_needed:
            raise Refusal(Outcome.FAILED, Shortfall.NO_BROWSER)
        scripts = None if self._mode == "never" else case.page.scripts
        if self._mode == "always" or case.is_needed or (was_rendered and scripts is not None):
            return (await self._visit(case))[0]
        # A job of many sites meets a new template on each.
        if scripts is None or not self._policy.learns_sites:
            if self._needs_screenshot(case) and case.page.scripts is None:
                visit = await self.visitor.visit(case.original, case.network, explores=False, shoots=True)
                case.item.content.screenshot = b"" if case.network.is_incomplete else visit.png
            return self._with_references(case, case.sent)
        template, gain = self._templates.of(url, scripts), Gain.NONE
        if not await self._templates.is_due(template, url, case.page, is_free=self.shoots):
            return (await self._visit(case))[0] if self.shoots else case.sent
        try:
            async with nullcontext() if self.shoots or template.has_gained else self._on_a_chance:
                document, gain = await self._visit(case)
        finally:
            self._templates.learn(template, url, gain)
        return document

    def _needs_screenshot(self, case: _Case) -> bool:
        """A frame shows in the page that holds it, and an unchanged page keeps the screenshot that it has."""
        previous, content = case.previous, case.item.content
        if not (self.shoots and case.item.address.roles & LINKED and content.body):
            return False
        is_same = previous and previous.sha256 == content.body.sha256 and not previous.is_rendered
        return not (is_same and previous and self.captures.has_screenshot(previous, self._policy.arguments.viewport))

    async def _visit(self, case: _Case) -> tuple[Document, Gain]:
        item, network, sent = case.item, case.network, case.page
        address, is_known_view = item.address, partial(self._apps.is_part_of_its_page, item.address.url)
        shoots = self._needs_screenshot(case)
        visit = await self.visitor.visit(
            case.original, network, explores=True, shoots=shoots, is_known_view=is_known_view
        )
        if target := visit.same_as or (visit.destination if address.status == 404 else None):
            raise Moved(target) if visit.same_as or routes.carries(target, address.url) else _not_found()
        if Shortfall.DATA_FAILED in network.shortfalls and self._must_not_replace(case):
            raise Refusal(Outcome.FAILED, Shortfall.RENDER_FAILED)
        self._apps.remember(address.url, visit.first_view, visit.all_views)
        body, document = await self._read(item, _encoded(visit))
        shown = document.page
        assert shown and item.content.body
        if address.status == 404 and await self._apps.is_missing(
            address, item.content.body.sha256, shown, partial(self._page_at, case)
        ):
            body.discard()
            raise _not_found()
        self._frontier.set_shortfalls(address, [*sorted(network.shortfalls), *visit.shortfalls])
        sent.refresh = visit.destination or sent.refresh
        lost = rendering.lost_lines(sent, shown, visit.dismissed)
        has_more = (
            visit.has_uncovered
            or visit.dismissed
            or rendering.has_more_text(sent, shown, visit.labels)
            or any(map(network.wants, rendering.added_references(sent, shown, address.url)))
        )
        is_ruined = rendering.is_ruined(sent, shown, lost)
        item.content.screenshot = b"" if network.is_incomplete else visit.png
        if is_ruined or not (has_more or case.is_needed or self._mode == "always"):
            body.discard()
            network.references |= dict.fromkeys(shown.references if is_ruined else ())
            return self._with_references(case, case.sent), Gain.FILES if network.has_news else Gain.NONE
        shown.text = document.text["text"] = "\n".join([shown.text, *lost])
        return self._with_references(case, self._keep(case, body, document)), Gain.CONTENT

    async def _read(self, item: CrawledItem, html: bytes) -> tuple[Body, Document]:
        if len(html) > PAGE_LIMIT:
            raise Refusal(Outcome.FAILED, Shortfall.RENDER_FAILED)
        (body := Body(self.spool, len(html))).write(html)
        shown = replace(item.content, body=body, headers=[("Content-Type", RENDERED)])
        return body, await self.parsers.read(item.address, shown, self._secrets)

    async def _page_at(self, case: _Case, address: Address) -> Page | None:
        html = await self.show_again(address, case.original.body, case.original.content_type)
        return await self.parsers.read_html(html, address.url, RENDERED) if html else None

    @staticmethod
    def _keep(case: _Case, body: Body, document: Document) -> Document:
        """Make a snapshot the item's page. It keeps what only the response has."""
        page, sent, content = document.page, case.page, case.item.content
        assert page
        page.refresh, page.hints = sent.refresh, sent.hints | page.hints
        page.references = list(dict.fromkeys([*page.references, *sent.references]))
        case.item["rendered"], content.rendered = True, body
        return replace(document, references=page.references, written=case.sent.written | document.written)

    @staticmethod
    def _with_references(case: _Case, document: Document) -> Document:
        page, network = document.page, case.network
        assert page
        page.references, case.item.posts = list(dict.fromkeys([*page.references, *network.references])), network.posts
        return replace(document, references=page.references, written=document.written | network.written)

    def _without_a_visit(self, case: _Case, refusal: Refusal, was_rendered: bool) -> Document:
        address, has_no_browser = case.item.address, refusal.reason == Shortfall.NO_BROWSER
        is_nothing_else = address.status == 404 or routes.route_of(address.url)
        if is_nothing_else or (self._mode != "never" and self._must_not_replace(case)):
            raise refusal
        may_lack = case.page.scripts is not None and (self._mode == "always" or was_rendered or not has_no_browser)
        if case.is_needed or may_lack:
            self._frontier.set_shortfalls(
                address, [Shortfall.NO_BROWSER if has_no_browser else Shortfall.RENDER_FAILED]
            )
        if may_lack and not has_no_browser:
            self.notes.add(f"Could not render {address.url}, which is kept as the server sent it.")
        return self._with_references(case, case.sent)

    @staticmethod
    def _must_not_replace(case: _Case) -> bool:
        """Whether the page has a rendered copy, and would be only a poorer one without a whole visit."""
        previous, body = case.previous, case.item.content.body
        return bool(previous and previous.is_rendered and body and (case.is_needed or previous.sha256 == body.sha256))

    def _revisit(self, url: str) -> None:
        if (address := self._frontier.find(url)) and address.outcome in KEPT:
            self._frontier.reopen(address)
            self._parts.politeness.hosts.wake()


def _encoded(visit: "Visit") -> bytes:
    return visit.html.encode(errors="replace")


def _not_found() -> Refusal:
    return Refusal(Outcome.FAILED, "http_404")
