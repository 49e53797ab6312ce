"""Noticing that a site has shut the crawl out, waiting for it to open again, and stopping if it does not.

A few refusals prove nothing, since any site has pages that are not for everyone. So a page that opened earlier is
requested again. Nothing here tries to pass a bot check.
"""

import asyncio
import logging
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from cachetools import LRUCache

from pigcrawl.crawl import failures
from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.outcomes import is_guess
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.hosts import is_page_request
from pigcrawl.crawl.politeness.politeness import Politeness
from pigcrawl.crawl.stopper import Interrupted, Stopper
from pigcrawl.crawl.walls.alike import ALIKE
from pigcrawl.crawl.walls.judge import Walls
from pigcrawl.crawl.walls.probes import ProbeResult, kind_of
from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.extract.walls import signs
from pigcrawl.items import KEPT, WALLS, Outcome, Wall
from pigcrawl.store.catalog.crawls.addresses import Address

logger = logging.getLogger(__name__)

_SHUT = WALLS | failures.OF_THE_HOST | {"http_403"}
_TEMPORARY = (302, 303, 307)
# How many refusals in a row start a check: at first, and at most.
_FEW, _MANY = 5, 200
# So many bot checks in a row, on kinds of URL that worked before, suggest a lockout even if a cached page still loads.
_SPREADING = 10
# How many refusals are remembered, and how often each is tried again.
_REMEMBERED, _CHANCES = 2000, 3
# The waits for a lockout are the retry delays times this: a minute in all, by default.
_LONGER = 10
_CHECKING = "checking for a lockout"


@dataclass
class _Site:
    #: What has been refused since the last check, and the part of it since the last good page.
    refused: list[Address] = field(default_factory=list)
    streak: list[Address] = field(default_factory=list)
    #: By their target: the URLs that redirected there temporarily, and how many since the last good page.
    redirected_to: LRUCache[str, deque[Address]] = field(default_factory=lambda: LRUCache(100))
    recent_redirects: Counter[str] = field(default_factory=Counter)
    #: Where redirects have led to a wall, and the kinds of URL that have opened.
    walled: set[str] = field(default_factory=set)
    open_kinds: LRUCache[str, None] = field(default_factory=lambda: LRUCache(100))
    #: The first two URLs, without their query, whose pages have loaded.
    opened: set[str] = field(default_factory=set)
    refusals_before_check: int = _FEW
    is_given_up: bool = False
    check: asyncio.Task[None] | None = None


class Lockouts:
    """The detector of lockouts on a job's own sites. It is off unless the policy `learns_sites`."""

    def __init__(
        self,
        frontier: Frontier,
        policy: Policy,
        credentials: Credentials,
        politeness: Politeness,
        walls: Walls,
        recorder: Recorder,
        stopper: Stopper,
    ) -> None:
        self._frontier, self._policy, self._credentials = frontier, policy, credentials
        self._hosts, self._retries, self._recorder, self._stopper = (
            politeness.hosts,
            politeness.retries,
            recorder,
            stopper,
        )
        self._walls, self._probes, self._previous = walls, walls.probes, walls.previous
        walls.on_withdrawn = self.withdraw
        #: Whether a site refuses what it gave before. The job is then unfinished, even with nothing pending.
        self.is_shut_out = False
        self._sites: dict[str, _Site] = defaultdict(_Site)
        self._sources: LRUCache[str, deque[Address]] = LRUCache(_REMEMBERED)
        self._chances: Counter[int] = Counter()
        self._checks: set[asyncio.Task[None]] = set()

    @property
    def is_checking(self) -> bool:
        return bool(self._checks)

    def opened(self, address: Address) -> None:
        if site := self._watching(address):
            site.open_kinds[kind_of(address.url)] = None
            site.streak.clear()
            if len(site.opened) < 2:
                site.opened.add(_place(address.url))
            if _place(address.url) not in site.recent_redirects:
                site.recent_redirects.clear()

    def failed(self, address: Address) -> None:
        """Count a URL that has failed for good."""
        reason = address.reason
        if reason in WALLS:
            for source in self._sources.pop(address.url, ()):
                self._walled_by(source, address.url, reason)
        # `Sessions` judges a 403 for a member.
        is_shut = reason in _SHUT and not (reason == "http_403" and self._credentials.cookies.covers(address.url))
        if (is_shut or reason == "wrong_type") and not is_guess(address) and (site := self._watching(address)):
            if site.is_given_up and reason not in WALLS:
                # It was already on its way when the job stopped asking.
                self._reopen([address])
            site.refused = [*site.refused[-_REMEMBERED:], address]
            site.streak += [address] * is_shut
            if len(site.streak) >= site.refusals_before_check:
                self._start_check(site, address.url)

    def withdraw(self, address: Address, reason: str) -> None:
        """Fail a URL whose response has turned out to be a wall, or to redirect to one."""
        self._recorder.withdraw(address, reason, lambda: self.failed(address))

    def redirected(self, address: Address) -> None:
        target = self._frontier.find(address.location) if address.location else None
        if not target or self._policy.arguments.keep_placeholders:
            return
        named = signs.in_url(target.url) if not signs.in_url(address.url) else None
        if address.status not in _TEMPORARY and not (named and target.outcome != Outcome.SKIPPED):
            return
        if target.outcome == Outcome.FAILED and target.reason in WALLS:
            self._walled_by(address, target.url, target.reason)
        elif target.outcome == Outcome.SKIPPED and named:
            self._walled_by(address, target.url, named)
        else:
            self._sources.setdefault(target.url, deque(maxlen=_REMEMBERED)).append(address)
            if is_page_request(address) and (site := self._watching(address)):
                self._sent_on(site, address, target.url)

    def check_when_idle(self) -> None:
        """When the spider is idle: check whether the crawl has run dry only because its last pages were refused."""
        for address in self._walls.dead_ends():
            self._begin(self._walls.check_dead_end(address))
        for site in self._sites.values():
            self._check_common_target(site)
            doubted = site.streak or [address for address in site.refused if address.reason in WALLS]
            doubted = doubted or [
                site.redirected_to[place][-1]
                for place, count in site.recent_redirects.items()
                if count > 1 and place in site.redirected_to
            ]
            if doubted and self._probes.witness(doubted[-1].url):
                self._start_check(site, doubted[-1].url)

    def close(self) -> None:
        for check in self._checks:
            check.cancel()

    def _watching(self, address: Address) -> _Site | None:
        is_watched = self._policy.learns_sites and self._policy.scope.is_own_site(address.url)
        return self._sites[urls.site(address.url)] if is_watched else None

    def _sent_on(self, site: _Site, address: Address, target: str) -> None:
        if (place := _place(target)) in site.walled and self._hosts.of(address.url).blocks:
            self._walled_by(address, target, signs.in_url(target) or Wall.CHALLENGE)
            return
        site.redirected_to.setdefault(place, deque(maxlen=_REMEMBERED)).append(address)
        site.recent_redirects[place] += 1
        if site.recent_redirects[place] >= site.refusals_before_check and self._probes.witness(address.url):
            self._start_check(site, address.url)

    def _check_common_target(self, site: _Site) -> None:
        """A site whose stored pages, a seed among them, all redirect temporarily to one place is closed."""
        if len(site.redirected_to) != 1:
            return
        [(place, sources)] = site.redirected_to.items()
        seed = next((source for source in sources if source.roles & Role.SEED), None)
        if site.opened <= {place} and seed and len(sources) >= ALIKE and self._were_stored(sources):
            reason = signs.in_url(place) or Wall.PLACEHOLDER
            for source in site.redirected_to.pop(place):
                if target := self._frontier.find(source.location or ""):
                    self.withdraw(target, reason)
                self._walled_by(source, place, reason)

    def _were_stored(self, addresses: Iterable[Address]) -> bool:
        copies = (self._previous.of(address.url, (), signed_in=False) for address in addresses)
        return len(list(islice(filter(None, copies), ALIKE))) == ALIKE

    def _walled_by(self, source: Address, target: str, reason: str) -> None:
        if site := self._watching(source):
            site.walled.add(_place(target))
        if source.outcome == Outcome.REDIRECTED:
            self.withdraw(source, reason)

    def _start_check(self, site: _Site, url: str) -> None:
        if (not site.check or site.check.done()) and not self._hosts.of(url).is_suspended:
            self._hosts.block(url, _CHECKING)
            site.check = self._begin(self._check(site, url), lambda: self._hosts.unblock(url, _CHECKING))

    def _begin(self, check: Coroutine[Any, Any, None], after: Callable[[], None] = lambda: None) -> asyncio.Task[None]:
        async def run() -> None:
            with self._stopper.at_errors(), suppress(Interrupted):
                await check
            after()

        self._checks.add(task := asyncio.ensure_future(run()))
        task.add_done_callback(self._checks.discard)
        return task

    async def _check(self, site: _Site, url: str) -> None:
        witness = self._probes.witness(url)
        why = await self._why_shut(site, witness) if witness else None
        pages = [address for address in site.refused if is_page_request(address) and address.outcome == Outcome.FAILED]
        familiar = [
            each for each in site.streak if each.reason == Wall.CHALLENGE and kind_of(each.url) in site.open_kinds
        ]
        if (
            not why
            and pages
            and (not witness or (len(familiar) >= _SPREADING and not await self._later_page_loads(site, url)))
        ):
            witness = next(iter(familiar[::-1] or [each for each in pages if not each.hops][::-1]), pages[-1])
            why = await self._why_shut(site, witness)
        if why and witness:
            if why := await self._wait_out(site, witness, why):
                self.is_shut_out = site.is_given_up = True
                self._retries.suspend(url, f"it has shut the crawl out ({failures.explain(why, urls.host(url))})")
            # While the site is shut, walls stay failed and the rest become pending. A resumed job requests both.
            self._reopen([address for address in site.refused if not why or address.reason not in WALLS])
        elif await self._any_opens(site, [address for address in pages if address.reason in WALLS] or pages):
            self._reopen(site.refused)
        else:
            site.refusals_before_check = min(2 * site.refusals_before_check, _MANY)
        site.refused, site.streak = [], []
        site.recent_redirects.clear()

    async def _wait_out(self, site: _Site, witness: Address, why: str | None) -> str | None:
        """Returns why the site is still shut, if it is."""
        waits = [_LONGER * delay for delay in self._retries.delays]
        logger.info("%s has shut the crawl out. Waiting up to %g s for it.", urls.host(witness.url), sum(waits))
        deadline = time.monotonic() + sum(waits)
        for wait in waits:
            async with self._stopper.interruptible():
                await asyncio.sleep(min(wait, deadline - time.monotonic()))
            if not (why := await self._why_shut(site, witness)) or (wait and time.monotonic() > deadline):
                break
        self._hosts.of(witness.url).slow_down()
        return why

    async def _later_page_loads(self, site: _Site, url: str) -> bool:
        """Whether a page that is far down the queue opens. A firewall may guard just a run of URLs."""
        waiting = map(self._frontier.find, islice(self._hosts.of(url).upcoming(), _REMEMBERED))
        last = max(filter(is_page_request, filter(None, waiting)), key=lambda each: each.number, default=None)
        result = await self._probes.ask_if_allowed(last) if last else ProbeResult()
        return bool(result.gist) and not self._refusal_in(site, result)

    async def _any_opens(self, site: _Site, pages: list[Address]) -> bool:
        """Whether a refused page opens now. A page whose server was down has already had its retries."""
        pages = [address for address in pages if address.reason not in failures.OF_THE_HOST]
        for address in dict.fromkeys([*pages[-1:], *pages[:1]]):
            result = await self._probes.ask(address)
            if not (result.reason or self._refusal_in(site, result)):
                return True
        return False

    async def _why_shut(self, site: _Site, witness: Address) -> str | None:
        result = await self._probes.ask(witness)
        if result.location and (sent := site.redirected_to.pop(_place(result.location), None)):
            reason = signs.in_url(result.location) or Wall.CHALLENGE
            for source in sent:
                self._walled_by(source, result.location, reason)
            # Its own response may have come too early to be told from a page.
            if (
                (target := self._frontier.find(result.location))
                and target.hops
                and target.outcome in (*KEPT, Outcome.PENDING)
            ):
                self.withdraw(target, reason)
        return self._refusal_in(site, result)

    def _refusal_in(self, site: _Site, result: ProbeResult) -> str | None:
        if result.location:
            is_walled = _place(result.location) in site.walled
            return signs.in_url(result.location) or Wall.CHALLENGE if is_walled else None
        return result.reason if result.reason in _SHUT else self._walls.in_probe(result)

    def _reopen(self, refused: list[Address]) -> None:
        for address in dict.fromkeys(refused):
            self._chances[address.number] += 1
            if address.outcome == Outcome.FAILED and self._chances[address.number] <= _CHANCES:
                status = address.status
                self._frontier.reopen(address)
                # By its status, a resumed job knows to request the other URLs first.
                address.status = status


def _place(url: str) -> str:
    return url.partition("?")[0]
