"""Which addresses a job admits, and when their turn comes."""

import time
from array import array
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from pigcrawl.crawl.entry import LinkScore
from pigcrawl.crawl.frontier.overflow import HEADROOM
from pigcrawl.crawl.frontier.table import Table
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.hosts import Hosts, is_page_request
from pigcrawl.crawl.scope import ByFolder
from pigcrawl.extract import urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls import repositories
from pigcrawl.items import KEPT, NOT_RELEVANT, WALLS, Context, Facts, FeedEntry, Outcome, Type
from pigcrawl.store.catalog.crawls.addresses import MAY_BE_LIFTED, Address, Mark

_LEADS_TO_PAGES = Role.SEED | Role.LINK | Role.FRAME | Role.DOWNLOAD | Role.FEED
_IS_A_LINK = (Role.LINK, Role.DOWNLOAD)


class Frontier(Table):
    """Admits each address once, and passes it to `hosts` when its turn has come.

    Under a depth limit, a level starts only when the one before has ended, unless the rules say otherwise. A slow page
    could else let a longer route reach an address first, and the links on it would be cut off.
    """

    def __init__(
        self,
        rules: Policy,
        seeds: list[str],
        saved: Iterable[Address],
        scratch: Path,
        *,
        is_retry: bool,
        has_work_left: bool,
    ) -> None:
        super().__init__(scratch)
        self.hosts = Hosts(rules.arguments, self.find, rules.parts)
        #: Requested and not yet settled, with whether each may prove to be a page that counts against the limit.
        self.in_flight: dict[Address, bool] = {}
        #: No page is requested while this has a reason.
        self.page_waits: set[str] = set()
        self._rules, self._seeds = rules, seeds
        #: Of earlier runs: the numbers of the addresses that they kept, and what answered properly while signed in.
        self.kept_before, self.admitted_before = array("I"), list[str]()
        #: By site, the last page that they kept.
        self.page_before: dict[str, str] = {}
        # In case the scope widens.
        self._out_of_scope = ByFolder()
        self._level = 0
        # The numbers of those that the level waits for, and the depths of those that wait for it.
        self._on_level: set[int] = set()
        self._held: dict[str, int] = {}
        turned_away = []
        # What a limit still holds back is skipped again without a request. Traps would be walked into anew.
        lifted = ["max_pages"] if is_retry else list(MAY_BE_LIFTED)
        lifted += ["trap"] * bool(rules.arguments.allow_traps or (has_work_left and not is_retry))
        for address in saved:
            self._remember(address)
            has_failed = address.outcome == Outcome.FAILED or address.marks & Mark.INCOMPLETE
            is_again = (is_retry and has_failed) or address.reason in lifted
            if address.reason in WALLS and not is_again:
                # With its status, it comes after the others.
                self.mark(address, Outcome.PENDING)
            elif is_again and not inline.is_inline(address.url):
                address.status, address.marks = None, address.marks & ~Mark.INCOMPLETE
                self.mark(address, Outcome.PENDING)
            if address.outcome == Outcome.PENDING:
                # One address that always asks for a long wait must not stop every run at its start.
                turned_away.append(address) if address.status else self._queue(address)
            elif address.outcome in KEPT:
                self.kept_before.append(address.number)
                if address.type == Type.PAGE and not rules.is_wide and is_requested(address):
                    self.page_before[urls.site(address.url)] = address.url
            if address.marks & Mark.ADMITTED:
                self.admitted_before.append(address.url)
            rules.resume(address)
            self.known.trim()
        for address in turned_away:
            self._queue(address)
        self._advance()

    @property
    def has_room(self) -> bool:
        """Whether another page is within the page limit."""
        limit = self._rules.arguments.max_pages
        return limit < 0 or self._pages + sum(self.in_flight.values()) < limit

    def add_seed(self, url: str, position: int, written: str | None = None) -> None:
        self._offer(Address(0, url, 0, position, priority=self._rules.seed_priority), Role.SEED).written = written
        if self._rules.only_entries or "sitemap" in urls.file_name(url):
            self._offer(Address(0, url, 0, position), Role.FEED)

    def try_https_again(self, seed: str) -> None:
        """For a bare domain that has answered on neither."""
        secure, plain = self.find(seed), self.find(urls.on_http(seed))
        if secure and plain and secure.reason == "no_https" and plain.outcome == Outcome.PENDING:
            self.reopen(secure)

    def add_source(self, url: str, seed: int, marks: int = 0) -> None:
        """A feed or a sitemap that no page has led to."""
        self._offer(Address(0, url, 0, seed, marks=marks), Role.FEED)

    def add_unlinked(self, route: Address, role: Role) -> None:
        """What the previous run has stored, if this job's rules still allow it."""
        if not self._rules.reason_to_skip(route, role):
            self._offer(route, role)

    def pass_over(self, source: Address, reference: Reference, reason: str) -> Address:
        """Skip what `source` points to, unless it is wanted for another reason."""
        if not (address := self.find(reference.url)):
            address = _found_on(source, reference, None)
            address.number, address.outcome, address.reason = self._next_number, Outcome.SKIPPED, reason
            self._remember(address)
            self._unsaved[address] = None
        return address

    def announce(self, address: Address, entries: list[FeedEntry]) -> None:
        """Note the feed entries that lead to an address that is yet to be fetched."""
        if entries and address.outcome == Outcome.PENDING:
            known = (address.facts or {}).get("entries", [])
            address.facts = Facts(entries=known + [entry for entry in entries if entry not in known])
            self._unsaved[address] = None

    def follow(
        self, source: Address, reference: Reference, context: Context | None, lead: LinkScore | None = None
    ) -> Address:
        """Take in what `source` points to."""
        known = self.find(reference.url)
        if known and known.marks & Mark.UNLINKED and not source.marks & Mark.UNLINKED:
            known.marks &= ~Mark.UNLINKED
            self._unsaved[known] = None
        # Most links are old news, and this is the cheap way to tell.
        is_old = known and known.roles & reference.role and known.outcome != Outcome.PENDING
        if known and is_old and known.seed == source.seed and not (lead and self._may_gain(known, source, lead)):
            return known
        route = _found_on(source, reference, context)
        if lead:
            route.priority, route.patience = lead
        return self._offer(route, reference.role)

    def redirect(self, source: Address, location: str, written: str | None = None) -> None:
        """Take in `location`, for every reason that `source` was wanted."""
        for role in Role:
            if source.roles & role:
                route = Address(0, location, 0, source.seed, source.depth, source.hops + 1, source.nesting)
                route.referrer, route.context = source.referrer, source.context
                route.priority, route.patience = source.priority, source.patience
                route.marks = source.marks & (Mark.GUESSED | Mark.VOUCHED | Mark.UNLINKED)
                target = self._offer(route, role)
                self.announce(target, (source.facts or {}).get("entries", []))
                if written:
                    target.written = None if written == target.url else written

    def claim(self, source: Address, reference: Reference, context: Context | None) -> Address | None:
        """An address that is kept without a request, if it is wanted and new. It is saved only once it is settled."""
        address, known = _found_on(source, reference, context), self.find(reference.url)
        is_again = known and (
            known.outcome == Outcome.PENDING if reference.role == Role.CLONED else known.reason == "damaged"
        )
        if known and is_again and known not in self.in_flight and not is_requested(known):
            self.in_flight[known] = False
            return known
        if known or self._rules.reason_to_skip(address, reference.role):
            return None
        address.number, address.roles = self._next_number, reference.role
        self._remember(address)
        self.in_flight[address] = False
        return address

    def widen(self, folder: str) -> bool:
        """Add `folder` to the scope, and take in the links that were skipped for lack of it."""
        if not self._rules.scope.widen(folder):
            return False
        for address in filter(None, map(self.find, self._out_of_scope.take(folder))):
            if address.reason == "out_of_scope":
                self._offer(address, Role.LINK)
        return True

    def take(self) -> Address | None:
        """An address that may be requested now. Call `begin` if it is."""
        return self.hosts.take(pages_allowed=self.has_room and not self.page_waits)

    def begin(self, address: Address) -> None:
        self.in_flight[address] = is_page_request(address)
        self.hosts.connect(address)

    def retry(self, address: Address, seconds: float) -> None:
        self.put_aside(address)
        self.hosts.postpone(address, seconds)

    def put_aside(self, address: Address) -> None:
        """Its request is over, and it stays pending."""
        self.in_flight.pop(address, None)
        self.hosts.disconnect(address)
        self._unsaved[address] = None

    def settle(self, address: Address, outcome: Outcome, reason: str | None = None, type: str | None = None) -> None:
        self.put_aside(address)
        address.settled_at = int(time.time())
        self.mark(address, outcome, reason, type)
        self._on_level.discard(address.number)
        self._advance()

    def reopen(self, address: Address) -> None:
        self.mark(address, Outcome.PENDING)
        address.status = address.location = None
        self._queue(address)

    def skip_some_of_the_rest(self) -> bool:
        """End a job that has reached its page limit. Returns whether to call again, after a commit."""
        if not 0 <= self._rules.arguments.max_pages <= self._pages:
            return False
        some = list(islice(filter(is_page_request, self.known.pending()), HEADROOM // 2))
        for address in some:
            self.mark(address, Outcome.SKIPPED, "max_pages")
        return len(some) == HEADROOM // 2

    def _offer(self, route: Address, role: Role) -> Address:
        """`route` is the address as it was reached this time."""
        address = self.find(route.url)
        if address and address.seed != route.seed:
            self._hand_over(address, route.seed)
        if address and address.roles and (route.priority > address.priority or route.patience > address.patience):
            self._improve(address, route)
        if address and self._rules.rereads_nearer and route.depth < address.depth:
            self._come_nearer(address, route, role)
        if address and address.roles & role:
            if route.depth < address.depth and address.outcome == Outcome.PENDING:
                address.depth = route.depth
                self._changed(address)
            return address
        reason = self._rules.reason_to_skip(route, role)
        if address is None:
            address, route.number = route, self._next_number
            address.outcome, address.reason = Outcome.SKIPPED, reason
            self._remember(address)
            self._unsaved[address] = None
        if reason or address.outcome in KEPT:
            return address
        if not address.roles:
            for name in ("seed", "depth", "hops", "nesting", "referrer", "priority", "patience"):
                setattr(address, name, getattr(route, name))
        address.roles |= role
        address.depth, address.context = min(address.depth, route.depth), address.context or route.context
        if (address.outcome == Outcome.SKIPPED and address.reason != NOT_RELEVANT) or address.reason == "wrong_type":
            self.reopen(address)
        elif address.outcome == Outcome.REDIRECTED and address.location:
            self._unsaved[address] = None
            self.redirect(address, address.location)
        elif address.outcome == Outcome.PENDING:
            self._changed(address)
        return address

    @staticmethod
    def _may_gain(known: Address, source: Address, lead: LinkScore) -> bool:
        return lead.patience > known.patience or source.depth + 1 < known.depth

    def _come_nearer(self, address: Address, route: Address, role: Role) -> None:
        """Its links were judged at a deeper level, on the way from another seed."""
        is_read = address.location or (address.outcome in KEPT and address.type == Type.PAGE)
        if is_read and role in (Role.SEED, Role.LINK) and not self._rules.reason_to_skip(route, role):
            address.depth = route.depth
            self._unsaved[address] = None
            self.redirect(address, address.location) if address.location else self.reopen(address)

    def _improve(self, address: Address, route: Address) -> None:
        """A page that did not match is read again if the crawl may now go further beyond it."""
        goes_further = route.patience > address.patience and not address.roles & Role.SEED
        address.priority, address.patience = (
            max(address.priority, route.priority),
            max(address.patience, route.patience),
        )
        self._unsaved[address] = None
        if address.outcome == Outcome.PENDING:
            self.hosts.promote(address)
        elif goes_further and address.location:
            self.redirect(address, address.location)
        elif goes_further and address.reason == NOT_RELEVANT:
            self.reopen(address)

    def _hand_over(self, address: Address, seed: int) -> None:
        """Another seed came upon it first, and has no right to this seed's private network or its password."""
        is_open = address.outcome == Outcome.PENDING or address.reason in ("private_address", "http_401")
        site = urls.site(address.url)
        if is_open and site == urls.site(self._seeds[seed]) != urls.site(self._seeds[address.seed]):
            address.seed = seed
            self._unsaved[address] = None
            if address.outcome != Outcome.PENDING:
                self.reopen(address)

    def _changed(self, address: Address) -> None:
        """A pending address has a new role or a shorter route."""
        self._unsaved[address] = None
        if address.url in self._held:
            del self._held[address.url]
            self._queue(address)
        elif not is_page_request(address):
            self.hosts.promote(address)

    def _queue(self, address: Address) -> None:
        if not is_requested(address):
            return
        if self._rules.goes_by_levels and address.roles & _LEADS_TO_PAGES:
            if address.depth > self._level and is_page_request(address):
                self._held[address.url] = address.depth
                return
            self._on_level.add(address.number)
        self.hosts.add(address, first=address.hops > 0)

    def _advance(self) -> None:
        if self._held and not self._on_level:
            held, self._held = self._held, {}
            self._level = min(held.values())
            for address in filter(None, map(self.find, held)):
                self._queue(address)
                self.known.trim()

    def _remember(self, address: Address) -> None:
        super()._remember(address)
        scope = self._rules.scope
        if address.reason == "out_of_scope" and scope.kind == "prefix" and scope.is_own_site(address.url):
            self._out_of_scope.add(address.url)


def is_requested(address: Address) -> bool:
    """A picture that is written into its page is not, and neither is a repository or a file in one."""
    return not (inline.is_inline(address.url) or address.url.startswith(repositories.SCHEME))


def _found_on(source: Address, reference: Reference, context: Context | None) -> Address:
    is_link = reference.role in _IS_A_LINK
    depth, nesting = (source.depth + 1, 0) if is_link else (source.depth, source.nesting + 1)
    return Address(0, reference.url, 0, source.seed, depth, 0, nesting, source.url, context)
