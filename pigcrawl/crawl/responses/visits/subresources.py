"""Getting what the pages in the browser ask for: from the job's stored files, or by a request outside the frontier."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from cachetools import LRUCache
from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from pigcrawl.browser import intents
from pigcrawl.browser.stored_responses import BrowserResponse, StoredResponses
from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.failures import Refusal, is_temporary
from pigcrawl.crawl.fetch import headers, requests
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.commits import Commits
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.politeness import Politeness
from pigcrawl.crawl.responses.downloads import Downloads
from pigcrawl.crawl.responses.visits.waiting import WaitingPages
from pigcrawl.crawl.stopper import Interrupted, Stopper
from pigcrawl.extract import urls
from pigcrawl.extract.html import account
from pigcrawl.extract.http.headers import for_scripts
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls.domains import is_foreign
from pigcrawl.items import KEPT, Outcome
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import Address

#: What a page is given for a request that got no response.
UNREACHED = BrowserResponse("", b"", "text/plain", 504)

_CACHED_BYTES = 64 * 2**20
_DOWN_SECONDS = 60


def has_failed(response: BrowserResponse) -> bool:
    """Whether the request may work another time."""
    return response is UNREACHED or is_temporary(Refusal(Outcome.FAILED, f"http_{response.status}"))


def _size(room: int, response: BrowserResponse | None) -> int:
    """One response never counts for more than a cache holds, which would be an error."""
    return min(room, 1000 + len(response.body if response else b""))


def _redirected(request: Request, status: int, target: str) -> Request | None:
    """The request that a browser would make next. None for a POST that may not be sent there."""
    # A script's own headers may hold a key, which is not for another origin.
    is_same_origin = urls.origin(target) == urls.origin(request.url)
    if request.method == "GET" or status not in (307, 308):
        kept = {name: value for name, value in request.headers.items() if name != b"Content-Type"}
        return request.replace(url=target, method="GET", body=b"", headers=kept) if is_same_origin else Request(target)
    is_harmless = is_same_origin and not intents.acts("POST", target, request.body, intents.Cause.LOADING)
    return request.replace(url=target) if is_harmless else None


@dataclass(eq=False)
class Subresources:
    """The parts of a run that the browser's requests go through, and what its pages share."""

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

    def __post_init__(self) -> None:
        # A crawl of many sites soon leaves each, and needs its memory for the list.
        room = _CACHED_BYTES if self.policy.learns_sites else _CACHED_BYTES // 8
        self._read = LRUCache[str, BrowserResponse](room, partial(_size, room))
        self._fetched = LRUCache[str, BrowserResponse | None](room, partial(_size, room))
        self._fetches: dict[str, asyncio.Task[BrowserResponse | None]] = {}
        #: For another domain's host that has kept a page waiting, the URL that was late.
        self._late: dict[str, Address] = {}

    def waiting_pages(self, limit: int) -> WaitingPages:
        return WaitingPages(limit, self.frontier.page_waits, self.politeness.hosts.wake)

    async def landing(self, address: Address, page: Address) -> Address | None:
        """Wait for a URL and its redirects. None if it is too long in coming."""
        for _ in range(MAX_HOPS):
            if not await self._has_arrived(address, page):
                return None
            if not (address.location and (target := self.frontier.find(address.location))):
                break
            address = target
        return address

    async def read(self, address: Address) -> BrowserResponse | None:
        """The response of a URL that the job has kept."""
        if address in self.open_pages:
            return self.open_pages[address]
        if address.outcome in KEPT and address.url not in self._read:
            if not (response := await self.stored.aget(address.url)):
                # The visit may be cut off, and a commit must not be.
                await asyncio.shield(self.commits.flush())
            if response := response or await self.stored.aget(address.url):
                self._read[address.url] = response
        return self._read.get(address.url) if address.outcome in KEPT else None

    async def fetch_once(self, key: str, request: Request, page: Address) -> BrowserResponse | None:
        """`fetch`, unless a recent page has asked for the same."""
        if key in self._fetched:
            return self._fetched[key]
        if key not in self._fetches:
            self._fetches[key] = asyncio.create_task(self._fetch_for_all(key, request, page))
        return await asyncio.shield(self._fetches[key])

    async def _fetch_for_all(self, key: str, request: Request, page: Address) -> BrowserResponse | None:
        try:
            response = await self.fetch(request, page)
        finally:
            del self._fetches[key]
        if not (response and has_failed(response)) or is_foreign(request.url, page.url):
            self._fetched[key] = response
        return response

    async def fetch(self, request: Request, page: Address) -> BrowserResponse | None:
        """Make a request that gets no row, within the crawl's guards. None if those refuse it."""
        route = Address(0, request.url, Role.RESOURCE, page.seed, referrer=page.url)
        with suppress(Refusal, Interrupted, IgnoreRequest):
            for _ in range(MAX_HOPS):
                if not self.may_ask(route, page) or await self.politeness.robots.check(route):
                    break
                try:
                    response = await self.politeness.fetch(route, request, is_page=False)
                except Refusal as refusal:
                    return UNREACHED if is_temporary(refusal) else None
                if not 300 <= response.status < 400:
                    said = for_scripts(headers.pairs(response.headers))
                    content_type = headers.value(response.headers, "Content-Type")
                    is_whole = len(response.body) <= self.policy.arguments.max_size
                    return (
                        BrowserResponse(route.url, response.body, content_type, response.status, said)
                        if is_whole
                        else None
                    )
                target = requests.location(response)
                if not (target and (onward := _redirected(request, response.status, target))):
                    break
                request, route = onward, replace(route, url=target)
        return None

    def with_tokens(self, response: BrowserResponse) -> BrowserResponse:
        """Add the only cookies that a page is given: those against CSRF, which its scripts must send with a POST."""
        cookies = "\n".join(f"{pair}; Path=/" for pair in self.credentials.csrf_cookies(response.url))
        return response._replace(headers=(*response.headers, ("Set-Cookie", cookies))) if cookies else response

    def may_ask(self, route: Address, page: Address) -> bool:
        is_forbidden = self.policy.reason_to_skip(route, Role.RESOURCE) or self.is_others_secret(route, page)
        return not (is_forbidden or account.is_sign_out(route.url, signed_in=self.credentials.is_signed_in(route)))

    def is_others_secret(self, address: Address, page: Address) -> bool:
        """The browser's own rules for other origins cannot hold, since the downloader adds the user's cookies."""
        return self.credentials.is_signed_in(address) and is_foreign(address.url, page.url)

    async def _has_arrived(self, address: Address, page: Address) -> bool:
        """The time in a queue that moves does not count. A download may take `timeout`, or a third of it elsewhere."""
        name, host, is_other = (
            urls.host(address.url),
            self.politeness.hosts.of(address.url),
            is_foreign(address.url, page.url),
        )
        patience, since, deadline = self.policy.arguments.timeout / (3 if is_other else 1), time.monotonic(), None
        while address.outcome == Outcome.PENDING and address not in self.open_pages:
            if deadline is None and address in self.frontier.in_flight:
                deadline = time.monotonic() + patience
            if time.monotonic() > (deadline or max(since, host.next_turn(is_page=False)) + 2 * patience):
                self._late |= {name: address} if is_other else {}
                return False
            if page not in self.open_pages or host.is_suspended or self._is_down(name):
                return False
            await asyncio.sleep(0.005)
        if address.outcome in KEPT:
            self._late.pop(name, None)
        return True

    def _is_down(self, host: str) -> bool:
        """Whether a host has kept a page waiting, and has not responded since. A page then tries again now and then."""
        late = self._late.get(host)
        is_given_up = late and late.outcome != Outcome.PENDING and time.time() > (late.settled_at or 0) + _DOWN_SECONDS
        return bool(late and not late.status and not is_given_up)
