"""The network of one page in the browser."""

import base64
from dataclasses import replace
from enum import Enum, auto
from typing import cast

from scrapy import Request

from pigcrawl.browser.stored_responses import BrowserResponse, PageRequest
from pigcrawl.crawl.failures import Refusal, is_temporary
from pigcrawl.crawl.fetch import headers
from pigcrawl.crawl.item import Links, Post
from pigcrawl.crawl.politeness.hosts import is_page_request
from pigcrawl.crawl.responses.visits.subresources import Subresources, has_failed
from pigcrawl.extract import urls
from pigcrawl.extract.html import text
from pigcrawl.extract.html.context import LABEL
from pigcrawl.extract.http.headers import SUCCESS
from pigcrawl.extract.references import LINKED, Reference, Role
from pigcrawl.extract.urls import identity
from pigcrawl.extract.urls.domains import is_foreign
from pigcrawl.items import KEPT, WALLS, Context, Outcome, PostedRequest, Shortfall
from pigcrawl.store.catalog.crawls.addresses import PASSING, Address

# With one of these headers, a page's URL gives only a part of the page.
_FOR_A_PART = ("X-Inertia", "X-Pjax", "Turbo-Frame")


class Keeping(Enum):
    """Which of the responses that a page is given become URLs of the job."""

    ALL = auto()
    #: Only the types that the spider keeps anyway, and so no scripts or data.
    OWN_TYPES = auto()
    #: None, since the visit is only evidence. The page's data is fetched anew.
    NONE = auto()


class PageNetwork:
    """A page's `browser.requests.BrowserNetwork`. `sent` are the links of the page as the server sent it."""

    def __init__(self, parts: Subresources, page: Address, sent: Links, keeping: Keeping) -> None:
        self._parts, self._page, self._sent, self._keeping = parts, page, sent, keeping
        self._embedded = {url: role for url, role in reversed(sent.references) if not role & LINKED}
        #: What the page asked for or named, and the responses to its POSTs.
        self.references: dict[Reference, None] = {}
        self.posts: dict[str, Post] = {}
        #: For a reference that had a session id: the URL as the page wrote it.
        self.written: dict[str, str] = {}
        self.shortfalls: set[Shortfall] = set()
        #: Whether a script has brought up a URL that the job keeps and had not met.
        self.has_news = False
        #: Whether the page has lacked a file that may yet arrive.
        self.is_incomplete = False
        #: Set for an app, which may well have its scripts and its data on another domain.
        self.needs_other_domains = False

    def is_foreign(self, url: str) -> bool:
        return is_foreign(url, self._page.url)

    def is_in_markup(self, url: str) -> bool:
        return url in self._embedded

    def refer(self, reference: Reference) -> None:
        url, written = identity.clean(reference.url, secrets=self._parts.credentials.secrets)
        if not reference.role & LINKED and not written:
            url = reference.url
        self._note(Reference(url, reference.role), written)

    def wants(self, reference: Reference) -> bool:
        """Whether the job would request a URL that the page points to."""
        page = self._page
        route = Address(0, reference.url, 0, page.seed, page.depth + bool(reference.role & LINKED))
        return not self._parts.policy.reason_to_skip(route, reference.role)

    async def get(self, request: PageRequest, role: Role, *, is_data: bool = False) -> BrowserResponse | None:
        response = await self._get(request, role, is_data)
        if response and role == Role.RESOURCE and has_failed(response):
            self._miss(request.url)
        return self._parts.with_tokens(response) if response and is_data else response

    async def _get(self, asked: PageRequest, role: Role, is_data: bool) -> BrowserResponse | None:
        parts, page, request = self._parts, self._page, _for_scrapy(asked)
        as_sent = next((plain for plain, old in self._sent.written.items() if old == request.url), request.url)
        url = (
            as_sent if as_sent in self._embedded else identity.clean(request.url, secrets=parts.credentials.secrets).url
        )
        with parts.stopper.at_errors():
            known = parts.frontier.find(url)
            if is_data and (self._keeping == Keeping.NONE or _is_for_a_part(request, known)):
                return await parts.fetch(request, page)
            if not (reference := self._to_store(url, role)):
                if known and known.outcome == Outcome.REDIRECTED:
                    known = await parts.landing(known, page)
                if known and known.outcome in KEPT and not parts.is_others_secret(known, page):
                    return await parts.read(known)
                return await parts.fetch_once(url, request, page)
            self._note(reference, request.url if request.url != url else None)
            if role == Role.RESOURCE:
                # An export finds what the scripts loaded by this role.
                self.references[Reference(url, role)] = None
            context = self._sent.contexts.get(url) or _context(asked)
            address = parts.frontier.follow(page, reference, context, None, self._sent.hints.get(url, 0))
            if not is_page_request(address):
                parts.downloads.use_template(address, request if is_data else None, self.written.get(url))
            parts.politeness.hosts.wake()
            return await self._response(address, is_needed=role == Role.RESOURCE)
        return None

    async def post(self, asked: PageRequest) -> BrowserResponse | None:
        """Send a POST for data, and keep the response under a URL that is made up from the request's body."""
        parts, page, secrets = self._parts, self._page, self._parts.credentials.secrets
        request = _for_scrapy(asked)
        is_signed_in = any(map(parts.credentials.is_signed_in, (page, replace(page, url=request.url))))
        if is_signed_in and parts.policy.arguments.render != "always":
            self.shortfalls.add(Shortfall.POST_NOT_SENT)
            return None
        body = identity.without_secrets(request.body.decode("latin-1"), secrets).encode("latin-1")
        url = identity.within(identity.clean(request.url, secrets=secrets).url, body)
        is_fresh = self._keeping == Keeping.NONE
        response = await (parts.fetch(request, page) if is_fresh else parts.fetch_once(url, request, page))
        if response and response.status in SUCCESS:
            posted = PostedRequest(
                content_type=headers.value(request.headers, "Content-Type"), body=base64.b64encode(body).decode()
            )
            self.posts[url] = Post(posted, response.status, response.content_type, response.body)
            self._note(Reference(url, Role.RESOURCE), None)
        # A guest gets a 401 for what is only for members.
        elif not response or response.status not in (401, 404):
            self._miss(url)
        return response

    def refuse(self, url: str) -> None:
        self._miss(url, Shortfall.POST_REFUSED)

    def _miss(self, url: str, shortfall: Shortfall = Shortfall.DATA_FAILED) -> None:
        """Note that a script or data has not come. Most that is on other domains is for advertisements."""
        if self.needs_other_domains or not self.is_foreign(url):
            self.shortfalls.add(shortfall)

    def _to_store(self, url: str, role: Role) -> Reference | None:
        """The role in which a URL joins the job. The page's own markup decides first, as it would with no browser."""
        if self._keeping == Keeping.NONE:
            return None
        own = Reference(url, self._embedded.get(url, role))
        if own.role != Role.RESOURCE and self.wants(own):
            return own
        if self._keeping == Keeping.OWN_TYPES:
            return None
        # A spider that keeps no images keeps no styles either, but the page's layout needs them.
        return own if own.role in (Role.IMAGE, Role.FRAME) else Reference(url, Role.RESOURCE)

    def _note(self, reference: Reference, written: str | None) -> None:
        # An image or a font is most often a stylesheet's, which the job reads anyway.
        is_own_find = reference.url not in self._embedded and reference.role not in (Role.IMAGE, Role.ASSET, Role.STYLE)
        self.has_news |= is_own_find and not self._parts.frontier.find(reference.url) and self.wants(reference)
        self.references[reference] = None
        if written:
            self.written[reference.url] = written

    async def _response(self, address: Address, *, is_needed: bool) -> BrowserResponse | None:
        """An error's body is not stored, but a page may go on once it has the status, as after a 401 for a guest."""
        parts = self._parts
        landing = await parts.landing(address, self._page)
        if landing and parts.is_others_secret(landing, self._page):
            return None
        if landing and (response := await parts.read(landing)):
            return response
        may_work_later = not landing or landing.reason in WALLS or is_temporary(Refusal(Outcome.FAILED, landing.reason))
        self.is_incomplete |= not landing or landing.reason in PASSING
        if is_needed and may_work_later:
            self._miss((landing or address).url)
        if not (landing and landing.status and landing.status >= 400 and landing.reason == f"http_{landing.status}"):
            return None
        return BrowserResponse(landing.url, b"{}", "application/json", landing.status)


def _for_scrapy(asked: PageRequest) -> Request:
    return Request(asked.url, None, asked.method, asked.headers, asked.body, meta={"verbatim_url": True})


def _context(request: PageRequest) -> Context | None:
    if request.labels is None:
        return None
    said = {name: text.storable(text.squeeze(words))[:LABEL] for name, words in request.labels.items() if words}
    return cast(Context, said | {"file_name": urls.file_name(request.url)})


def _is_for_a_part(request: Request, known: Address | None) -> bool:
    """Whether a script asks a page's URL for something other than the page, which must not be stored in its place."""
    is_marked = "X-Requested-With" in request.headers or "json" in headers.value(request.headers, "Accept")
    is_page = bool(known and known.roles & (Role.SEED | Role.LINK))
    return (is_marked and is_page) or any(name in request.headers for name in _FOR_A_PART)
