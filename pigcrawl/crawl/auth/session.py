"""Noticing that a signed-in session has ended, before its sign-in forms are stored.

One refusal proves nothing, since a member may not see every page. So suspicious responses wait, while pages that
opened earlier (the *witnesses*) are requested again. If those still open, the session is alive.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from scrapy.exceptions import IgnoreRequest

from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.failures import DENIED, Refusal
from pigcrawl.crawl.fetch import headers, requests, statuses
from pigcrawl.crawl.fetch.transfer import Transfer
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.outcomes import Outcomes, is_guess
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.politeness.politeness import Politeness
from pigcrawl.crawl.stopper import Interrupted
from pigcrawl.extract import urls
from pigcrawl.extract.html.account import SignInState, is_sign_in
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.http.headers import SUCCESS
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import Outcome, Type
from pigcrawl.store.catalog.crawls.addresses import Address, Mark

_WITNESSES = 3
# How many suspicious responses start a check: at first, and at most.
_FEW, _MANY = 5, 100
_HIDDEN = ("http_404", "soft_404", "wrong_type")
# A page with less text than this may only be a refusal or a redirect.
_SHORT = 500
_CHECKING = "checking the session"
_SIGN_IN_REQUIRED = Refusal(Outcome.FAILED, "sign_in_required")


@dataclass
class _Site:
    #: The latest pages that opened, and the latest that offered to sign out.
    opened: deque[Address] = field(default_factory=lambda: deque(maxlen=_WITNESSES))
    greeted: Address | None = None
    must_greet: bool = False
    #: The URLs whose responses wait, each with what to do if the session is alive.
    suspects: dict[Address, Callable[[], object]] = field(default_factory=dict)
    #: By its target, each redirect since the last check that was the first to lead there.
    redirects: dict[str, Address] = field(default_factory=dict)
    suspects_before_check: int = _FEW
    check: asyncio.Task[None] | None = None
    has_ended: bool = False


class Sessions:
    """The watch on the sites that get the user's cookies. Each `defers_…` method returns whether the URL now waits."""

    def __init__(
        self, frontier: Frontier, credentials: Credentials, politeness: Politeness, parsers: Parsers, outcomes: Outcomes
    ) -> None:
        self._frontier, self._credentials, self._parsers, self._outcomes = frontier, credentials, parsers, outcomes
        self._hosts, self._retries, self._fetch = politeness.hosts, politeness.retries, politeness.fetch
        self._sites: dict[str, _Site] = defaultdict(_Site)
        self._cleared: set[Address] = set()
        for url in frontier.opened_signed_in:
            if address := frontier.find(url):
                self._witness(address)
            frontier.known.trim()

    @property
    def is_checking(self) -> bool:
        return any(site.check for site in self._sites.values())

    def defers_redirect(self, address: Address, target: str, follow: Callable[[], object]) -> bool:
        """`follow` is called if the session is alive. Some sites send a stranger to their front page from every URL."""
        if not self._credentials.has_session(address.url):
            return False
        if is_sign_in(target) and not is_sign_in(address.url):
            return self._hold(address, partial(self._outcomes.refuse, address, _SIGN_IN_REQUIRED))
        site, place = self._sites[urls.site(address.url)], target.partition("?")[0]
        is_usual = not site.opened or place == address.url.partition("?")[0]
        if not site.has_ended and (is_usual or site.redirects.setdefault(place, address) is address):
            return False
        return self._hold(address, follow)

    def defers_failure(self, address: Address, refusal: Refusal) -> bool:
        """A 404 is suspicious too, since some sites tell a stranger that there is no such page."""
        if not self._credentials.has_session(address.url) or refusal.retry_after or is_guess(address):
            return False
        is_hidden = refusal.reason in _HIDDEN and self._sites[urls.site(address.url)].opened
        is_suspicious = bool(is_hidden) or refusal.reason in DENIED
        return is_suspicious and self._hold(address, partial(self._outcomes.refuse, address, refusal))

    async def defers_page(self, transfer: Transfer, page: Page) -> bool:
        """A page waits if a stranger might get it, on a site that has greeted a member. Raises Refusal."""
        address, state = transfer.address, page.sign_in_state
        if not self._credentials.has_session(address.url) or is_sign_in(address.url):
            return False
        if state == SignInState.WALL or (page.refresh and is_sign_in(page.refresh)):
            raise Refusal(Outcome.FAILED, "sign_in_required")
        site = self._sites[urls.site(address.url)]
        if state != SignInState.SIGNED_IN and await self._greeted_before(transfer, state):
            site.must_greet = True
        is_odd = state == SignInState.SIGNED_OUT or (state == SignInState.PLAIN and len(page.text) < _SHORT)
        if is_odd and (site.greeted or site.must_greet) and address not in self._cleared:
            self._cleared.add(address)
            return self._hold(address, lambda: self._frontier.retry(address, 0))
        if not address.roles & Role.FRAME:
            self._frontier.add_mark(address, Mark.ADMITTED | (Mark.GREETED if state == SignInState.SIGNED_IN else 0))
            self._witness(address)
        return False

    def check_when_idle(self) -> None:
        """When the spider is idle: check every site that has responses waiting."""
        for site in self._sites.values():
            if site.suspects or site.redirects:
                self._start_check(site)

    def close(self) -> None:
        for site in self._sites.values():
            if site.check:
                site.check.cancel()

    def _hold(self, address: Address, otherwise: Callable[[], object]) -> bool:
        site = self._sites[urls.site(address.url)]
        self._frontier.put_aside(address)
        site.suspects[address] = otherwise
        if len(site.suspects) >= site.suspects_before_check and site.opened:
            self._start_check(site)
        return True

    async def _greeted_before(self, transfer: Transfer, state: SignInState) -> bool:
        """Whether a page that has lost its greeting or half its size offered to sign out in its previous capture."""
        previous = transfer.previous
        if not previous or previous.type != Type.PAGE:
            return False
        has_changed = state == SignInState.SIGNED_OUT or 2 * transfer.body.size < previous.size
        if not (has_changed and (content := await previous.read())):
            return False
        content_type = dict(previous.headers).get("Content-Type", "")
        return await self._state_of(content, transfer.address.url, content_type) == SignInState.SIGNED_IN

    async def _look_again(self, address: Address) -> SignInState | None:
        """Request a witness. None if the response says nothing either way."""
        try:
            response = await self._fetch(address)
            if requests.is_redirect(response):
                target = requests.location(response)
                target = target and identity.clean(target, address.url, self._credentials.secrets).url
                return None if target and identity.key(target) == identity.key(address.url) else SignInState.WALL
            if response.status in SUCCESS:
                return await self._state_of(response.body, address.url, headers.value(response.headers, "Content-Type"))
        except (Refusal, Interrupted, IgnoreRequest):
            return None
        return SignInState.WALL if statuses.refusal_for(response).reason in DENIED else None

    async def _state_of(self, body: bytes, url: str, content_type: str) -> SignInState:
        return (await self._parsers.read_html(body, url, content_type, signed_in=True)).sign_in_state

    def _witness(self, address: Address) -> None:
        site = self._sites[urls.site(address.url)]
        site.opened.append(address)
        site.greeted = address if address.marks & Mark.GREETED else site.greeted

    def _start_check(self, site: _Site) -> None:
        if not site.check and not site.has_ended:
            site.check = asyncio.ensure_future(self._check(site))

    async def _check(self, site: _Site) -> None:
        hosts, url = self._hosts, next(iter(site.suspects or site.redirects.values())).url
        # The check can speak only for what came before it.
        suspects, site.suspects = site.suspects, {}
        redirects, site.redirects = site.redirects, {}
        hosts.block(url, _CHECKING)
        try:
            if await self._is_alive(site):
                site.suspects_before_check = min(2 * site.suspects_before_check, _MANY)
                for otherwise in suspects.values():
                    otherwise()
            else:
                site.has_ended = True
                self._retries.suspend(url, "it no longer accepts the cookies. Sign in and save them again")
                for address in (*redirects.values(), *site.redirects.values()):
                    self._frontier.reopen(address)
        finally:
            hosts.unblock(url, _CHECKING)
            site.check = None

    async def _is_alive(self, site: _Site) -> bool:
        if site.must_greet and not site.greeted:
            return False
        has_opened = False
        for witness in dict.fromkeys(filter(None, [site.greeted, *reversed(site.opened)])):
            state = await self._look_again(witness)
            if state and witness.marks & Mark.GREETED:
                return state == SignInState.SIGNED_IN
            if state == SignInState.WALL:
                return False
            has_opened = has_opened or state is not None
        return has_opened
