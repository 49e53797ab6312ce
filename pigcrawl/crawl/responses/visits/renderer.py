"""Deciding which pages get a visit."""

import asyncio
import hashlib
from contextlib import nullcontext

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch.previous import PreviousCapture
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.notes import Notes
from pigcrawl.crawl.responses.visits.apps import Moved
from pigcrawl.crawl.responses.visits.case import Case, Tools
from pigcrawl.crawl.responses.visits.templates import Gain, Templates
from pigcrawl.extract.document import Document
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.html.scripting import Signature
from pigcrawl.extract.references import LINKED, Role
from pigcrawl.extract.urls import routes
from pigcrawl.extract.walls.gists import Gist, known_wall
from pigcrawl.items import KEPT, Outcome, Shortfall, Wall
from pigcrawl.store.catalog.crawls.addresses import Address

_SAMPLED = (
    "Some pages with scripts had no browser, since others like them gained nothing. render=always visits them all."
)


class Renderer:
    """The part that has a page visited if that is worth it, and says so if a page had to do without."""

    def __init__(self, tools: Tools, notes: Notes) -> None:
        self._tools, self._captures, self._notes, self._parts = tools, tools.captures, notes, tools.visitor.parts
        self._frontier, self._policy = self._parts.frontier, self._parts.policy
        self._mode, self._templates = self._policy.arguments.render, Templates(self._revisit)
        #: Whether visits take screenshots. The screenshot pipeline turns that on.
        self.shoots = False
        # Each further tab costs as much as a visit, and most templates get only a few.
        self._on_a_chance = asyncio.Semaphore(2)

    async def may_be_a_route(self, address: Address, body: bytes, content_type: str) -> bool:
        """Whether a response with the status 404 is an app, which may well have a page for this URL."""
        if not address.roles & (Role.SEED | Role.LINK) or b"<script" not in body:
            return False
        if hashlib.sha256(body).hexdigest() in self._tools.apps.shells:
            return True
        is_possible = (
            self._mode != "never" and self._policy.learns_sites and self._tools.visitor.availability.is_present
        )
        return is_possible and (await self._tools.parsers.read_html(body, address.url, content_type)).is_shell

    async def render(self, item: CrawledItem, sent: Document, previous: PreviousCapture | None) -> Document:
        """The page as the browser shows it, or else as it was `sent`. Raises Refusal, Moved and Interrupted."""
        address, page = item.address, sent.page
        assert page and item.content.body
        self._frontier.set_shortfalls(address, [])
        if routes.route_of(address.url) and (not page.scripts or self._mode == "never"):
            raise Moved(routes.without_route(address.url))
        has_work = page.scripts or page.stylesheet or self.shoots or self._mode == "always"
        if not (has_work and self._may_show(address, page, item.content.body.read())):
            if address.status == 404:
                raise Refusal(Outcome.FAILED, "http_404")
            return sent
        case = Case(self._tools, item, sent, previous)
        with self._tools.visitor.holding(address, case.original):
            try:
                await self._render(case)
            except Refusal as refusal:
                self._do_without(case, refusal)
        return case.document()

    def _may_show(self, address: Address, page: Page, body: bytes) -> bool:
        """Another site's frame is left as it is, and so is a piece of HTML that a script has asked for."""
        is_whole = page.title or address.roles & Role.FRAME
        if not (address.roles & LINKED or (is_whole and self._policy.scope.covers(address.url))):
            return False
        # A browser would work at a bot check. But a cookie banner may be all that an app shows before it runs.
        return known_wall(Gist(page, address.url), body, is_named=True) in (None, Wall.CONSENT)

    async def _render(self, case: Case) -> None:
        if case.page.stylesheet:
            await case.transform()
        scripts, shoots = case.page.scripts, self._needs_screenshot(case)
        if self._mode == "never" and case.is_needed:
            raise Refusal(Outcome.FAILED, Shortfall.NO_BROWSER)
        is_due = case.was_rendered or case.address.url in self._tools.must_visit
        if self._mode == "always" or case.is_needed or (self._mode == "auto" and scripts and is_due):
            await case.visit(shoots=shoots)
        # A job of many sites meets a new template on each.
        elif self._mode == "auto" and scripts and self._policy.learns_sites:
            await self._by_its_template(case, scripts, shoots=shoots)
        # Under `never`, a page with scripts has its screenshot at the end, where they can make no request.
        elif shoots and not scripts:
            await case.shoot()

    async def _by_its_template(self, case: Case, scripts: Signature, *, shoots: bool) -> None:
        url, gain = case.address.url, Gain.NONE
        template = self._templates.of(url, scripts)
        if not self._tools.visitor.availability.browser():
            raise Refusal(Outcome.FAILED, Shortfall.NO_BROWSER)
        if await self._templates.is_due(template, url, case.page, is_free=self.shoots):
            try:
                async with nullcontext() if self.shoots or template.has_gained else self._on_a_chance:
                    gain = await case.visit(shoots=shoots)
            finally:
                self._templates.learn(template, url, gain)
        elif self.shoots:
            await case.visit(shoots=shoots)
        else:
            self._notes.add(_SAMPLED)

    def _needs_screenshot(self, case: Case) -> bool:
        """A frame shows in the page that holds it, and an unchanged page keeps the screenshot that it has."""
        if not (self.shoots and case.address.roles & LINKED):
            return False
        same = case.previous if case.is_unchanged and not case.was_rendered else None
        return not (same and self._captures.has_screenshot(same, self._policy.arguments.viewport))

    def _do_without(self, case: Case, refusal: Refusal) -> None:
        """Keep a page that could not be visited as the server sent it, unless that would be no copy or a poorer one."""
        if case.is_only_an_app or (self._mode != "never" and case.needs_a_whole_visit):
            raise refusal
        if case.page.scripts and refusal.reason == Shortfall.NO_BROWSER:
            self._frontier.set_shortfalls(case.address, [Shortfall.NO_BROWSER])
        elif case.page.scripts:
            self._frontier.set_shortfalls(case.address, [Shortfall.RENDER_FAILED])
            self._notes.add(f"Could not render {case.address.url}, which is kept as the server sent it.")

    def _revisit(self, url: str) -> None:
        if (address := self._frontier.find(url)) and address.outcome in KEPT:
            self._frontier.reopen(address)
            self._parts.politeness.hosts.wake()
