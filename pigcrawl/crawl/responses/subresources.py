"""Getting what a page in the browser asks for. Each GET is a URL of the job, fetched and stored like any other."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from pigcrawl.browser.stored_responses import BrowserResponse, StoredResponses
from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.failures import Refusal, is_temporary
from pigcrawl.crawl.fetch import headers
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.commits import Commits
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.politeness import Politeness
from pigcrawl.crawl.responses.downloads import Downloads
from pigcrawl.crawl.scope import domain
from pigcrawl.crawl.stopper import Interrupted, Stopper
from pigcrawl.extract import urls
from pigcrawl.extract.html import account
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import KEPT, WALLS, Outcome
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import Address


@dataclass(eq=False)
class Subresources:
    """The parts of a run that the browser's requests go through."""

    frontier: Frontier
    policy: Policy
    credentials: Credentials
    politeness: Politeness
    downloads: Downloads
    stored: StoredResponses
    commits: Commits
    stopper: Stopper
    #: The pages that wait for the browser or are in it, as the server sent them. One may ask for another.
    open_pages: dict[Address, BrowserResponse] = field(default_factory=dict)


class PageNetwork:
    """The network of one page in the browser, as `browser.visit.BrowserNetwork` describes it."""

    def __init__(self, parts: Subresources, page: Address) -> None:
        self._parts, self._page = parts, page
        #: Whether a request to the page's own domain has failed, and may work another time.
        self.has_missed_data = False
        self.is_over = False

    async def get(self, request: Request, role: Role, references: list[Reference]) -> BrowserResponse | None:
        """Put the URL into the frontier, add it to `references`, and wait until it is stored."""
        parts, (url, written) = self._parts, identity.clean(request.url, secrets=self._parts.credentials.secrets)
        with parts.stopper.at_errors():
            address = parts.frontier.follow(self._page, Reference(url, role), None)
            if role == Role.STYLE:
                # A spider that keeps no images keeps no styles either, but the page's layout needs them.
                parts.frontier.follow(self._page, Reference(url, Role.RESOURCE), None)
            references.append(Reference(url, role))
            parts.downloads.use_template(address, request, written)
            parts.politeness.hosts.wake()
            landing = await self._landing(address)
            return await self._response(landing) if landing and not self._is_others_secret(landing) else None
        return None

    async def send(self, request: Request) -> BrowserResponse | None:
        """Make a POST or the like. Its response belongs to no URL, so it is kept only as part of the rendered page."""
        parts, url = self._parts, request.url
        route = Address(0, url, Role.RESOURCE, self._page.seed, referrer=self._page.url)
        if parts.policy.reason_to_skip(route, Role.RESOURCE) or account.is_sign_out(url, signed_in=True):
            return None
        with suppress(Refusal, Interrupted, IgnoreRequest):
            if not (self._is_others_secret(route) or await parts.politeness.robots.check(route)):
                response = await parts.politeness.fetch(route, request, is_page=False)
                if not 300 <= response.status < 400:
                    content_type = headers.value(response.headers, "Content-Type")
                    return BrowserResponse(url, response.body, content_type, response.status)
        return None

    async def _landing(self, address: Address | None) -> Address | None:
        """Wait for a URL and its redirects. None if its host is suspended."""
        parts = self._parts
        for _ in range(MAX_HOPS):
            while address and address.outcome == Outcome.PENDING and address not in parts.open_pages:
                if self.is_over or parts.politeness.hosts.of(address.url).is_suspended:
                    return None
                await asyncio.sleep(0.01)
            if not address or not address.location:
                break
            address = parts.frontier.find(address.location)
        return address

    async def _response(self, address: Address) -> BrowserResponse | None:
        parts = self._parts
        if address in parts.open_pages:
            return parts.open_pages[address]
        if address.outcome not in KEPT:
            return self._stand_in(address)
        if not (response := await parts.stored.aget(address.url)):
            await parts.commits.flush()
        return response or await parts.stored.aget(address.url)

    def _stand_in(self, address: Address) -> BrowserResponse | None:
        """An error's body is not stored, but a page may go on once it has the status, as after a 401 for a guest."""
        may_work_later = address.reason in WALLS or is_temporary(Refusal(Outcome.FAILED, address.reason))
        self.has_missed_data |= may_work_later and self._is_same_domain(address)
        if not address.status or address.reason != f"http_{address.status}" or 300 <= address.status < 400:
            return None
        return BrowserResponse(address.url, b"{}" * (address.status >= 400), "application/json", address.status)

    def _is_others_secret(self, address: Address) -> bool:
        """The browser's own rules for other origins cannot hold, since the downloader adds the user's cookies."""
        return self._parts.credentials.is_signed_in(address) and not self._is_same_domain(address)

    def _is_same_domain(self, address: Address) -> bool:
        return domain(urls.host(address.url)) == domain(urls.host(self._page.url))
