"""Noticing that a signed-in session has ended, before its sign-in forms are stored.

One refusal proves nothing, since a member may not see every page. So suspicious answers wait, while pages that opened
earlier are asked for again. If those still open, the session is alive.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from pigcrawl.crawl.failures import DENIED
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.outcomes import Outcomes, is_guess
from pigcrawl.crawl.policy import Refusal
from pigcrawl.extract import urls
from pigcrawl.extract.html.account import SignInState
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.store.catalog.crawls.addresses import Address, Mark

_WITNESSES = 3
# Suspects that start a check: at first, and at most.
_FEW, _MANY = 5, 100
_HIDDEN = ("http_404", "soft_404", "wrong_type")
# Characters of text, in a page that may only say no or send the browser on.
_SHORT = 500
_CHECKING = "checking the session"


@dataclass
class _Site:
    #: The latest pages that opened, and the latest that offered to sign out.
    opened: deque[Address] = field(default_factory=lambda: deque(maxlen=_WITNESSES))
    greeted: Address | None = None
    must_greet: bool = False
    #: Each with what to do if the session is alive.
    suspects: dict[Address, Callable[[], object]] = field(default_factory=dict)
    #: By its target, each redirect since the last check that was the first to lead there.
    redirects: dict[str, Address] = field(default_factory=dict)
    patience: int = _FEW
    check: asyncio.Task[None] | None = None
    has_ended: bool = False


class Sessions:
    """`look_again` fetches a page and tells its look; None if the answer says nothing either way."""

    def __init__(
        self, frontier: Frontier, outcomes: Outcomes, look_again: Callable[[Address], Awaitable[SignInState | None]]
    ) -> None:
        self._frontier, self._outcomes, self._look_again = frontier, outcomes, look_again
        self._sites: dict[str, _Site] = defaultdict(_Site)
        self._cleared: set[Address] = set()
        for url in frontier.admitted_before:
            if address := frontier.find(url):
                self._witness(address)
            frontier.known.trim()

    @property
    def is_checking(self) -> bool:
        return any(site.check for site in self._sites.values())

    def hold(self, address: Address, otherwise: Callable[[], object]) -> None:
        """Wait with a suspicious answer. If the session is alive, `otherwise` is called."""
        site = self._sites[urls.site(address.url)]
        self._frontier.put_aside(address)
        site.suspects[address] = otherwise
        if len(site.suspects) >= site.patience and site.opened:
            self._start_check(site)

    def holds_redirect(self, address: Address, target: str, otherwise: Callable[[], object]) -> bool:
        """Some sites send a stranger to their front page, from every address."""
        site = self._sites[urls.site(address.url)]
        place = target.partition("?")[0]
        is_usual = not site.opened or place == address.url.partition("?")[0]
        if not site.has_ended and (is_usual or site.redirects.setdefault(place, address) is address):
            return False
        self.hold(address, otherwise)
        return True

    def doubts(self, address: Address, refusal: Refusal) -> bool:
        """Whether a failure is suspicious. Some sites tell a stranger that there is no such page."""
        is_hidden = refusal.reason in _HIDDEN and bool(self._sites[urls.site(address.url)].opened)
        return (is_hidden or refusal.reason in DENIED) and not refusal.retry_after and not is_guess(address)

    def expect_greeting(self, address: Address) -> None:
        """An earlier job's copy of this page offers to sign out."""
        self._sites[urls.site(address.url)].must_greet = True

    def holds_page(self, address: Address, page: Page) -> bool:
        """Whether to wait with a page that a stranger might get, on a site that has greeted a member."""
        site, look = self._sites[urls.site(address.url)], page.look
        is_odd = look == SignInState.SIGNED_OUT or (look == SignInState.PLAIN and len(page.text) < _SHORT)
        if is_odd and (site.greeted or site.must_greet) and address not in self._cleared:
            self._cleared.add(address)
            self.hold(address, lambda: self._frontier.retry(address, 0))
            return True
        if not address.roles & Role.FRAME:
            self._frontier.add_mark(address, Mark.ADMITTED | (Mark.GREETED if look == SignInState.SIGNED_IN else 0))
            self._witness(address)
        return False

    def decide(self) -> None:
        """There is nothing else to do, so check on whatever waits."""
        for site in self._sites.values():
            if site.suspects or site.redirects:
                self._start_check(site)

    def close(self) -> None:
        for site in self._sites.values():
            if site.check:
                site.check.cancel()

    def _witness(self, address: Address) -> None:
        site = self._sites[urls.site(address.url)]
        site.opened.append(address)
        site.greeted = address if address.marks & Mark.GREETED else site.greeted

    def _start_check(self, site: _Site) -> None:
        if not site.check and not site.has_ended:
            site.check = asyncio.ensure_future(self._check(site))

    async def _check(self, site: _Site) -> None:
        hosts, url = self._frontier.hosts, next(iter(site.suspects or site.redirects.values())).url
        # The check can speak only for what came before it.
        suspects, site.suspects = site.suspects, {}
        redirects, site.redirects = site.redirects, {}
        hosts.block(url, _CHECKING)
        try:
            if await self._is_alive(site):
                site.patience = min(2 * site.patience, _MANY)
                for otherwise in suspects.values():
                    otherwise()
            else:
                site.has_ended = True
                self._outcomes.suspend(url, "it no longer accepts the cookies. Sign in and save them again")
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
            await asyncio.sleep(self._frontier.hosts.gap(witness.url))
            look = await self._look_again(witness)
            if look and witness.marks & Mark.GREETED:
                return look == SignInState.SIGNED_IN
            if look == SignInState.WALL:
                return False
            has_opened = has_opened or look is not None
        return has_opened
