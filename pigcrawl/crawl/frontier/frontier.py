"""The frontier: which URLs a job admits, and when their turn comes."""

from array import array
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from pigcrawl.crawl.frontier.backlog import Backlog
from pigcrawl.crawl.frontier.levels import Levels
from pigcrawl.crawl.frontier.table import UrlTable
from pigcrawl.crawl.item import LinkScore
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.hosts import Hosts, is_page_request
from pigcrawl.crawl.scope import ByFolder
from pigcrawl.extract import urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.references import AGAINST, IN_FAVOUR, Reference, Role
from pigcrawl.extract.urls import repositories
from pigcrawl.items import (
    HISTORY,
    KEPT,
    MACHINERY,
    NOT_RELEVANT,
    RED_LINK,
    TRAP,
    WALLS,
    Context,
    Facts,
    FeedEntry,
    Outcome,
    Type,
)
from pigcrawl.store.catalog.crawls.addresses import MAY_BE_LIFTED, Address, Mark
from pigcrawl.store.catalog.crawls.overflow import HEADROOM

_IS_A_LINK = (Role.LINK, Role.DOWNLOAD)
_REDIRECTED_MARKS = Mark.GUESSED | Mark.VOUCHED | Mark.UNLINKED | Mark.CUSTOM | AGAINST | IN_FAVOUR


class Frontier(UrlTable):
    """The job's table of URLs, which admits each URL once and queues it in `hosts`."""

    def __init__(self, policy: Policy, hosts: Hosts, scratch: Path) -> None:
        super().__init__(scratch)
        self._policy, self._hosts = policy, hosts
        #: The URLs that are requested and not settled, each with whether it may count as a page against `max_pages`.
        self.in_flight: dict[Address, bool] = {}
        #: Reasons to pause the requests for pages, such as `feeds`. No page is requested while there is any.
        self.page_waits: set[object] = set()
        #: From earlier runs: the numbers of the URLs that were kept, and the URLs that opened while signed in.
        self.kept_before, self.opened_signed_in = array("I"), list[str]()
        #: By site, the last page that earlier runs kept.
        self.page_before: dict[str, str] = {}
        # Links that were skipped as out of scope, in case the scope widens.
        self._out_of_scope = ByFolder()
        self._levels, self._backlog = Levels(), Backlog(hosts)

    def load(self, saved: Iterable[Address], *, is_retry: bool) -> None:
        """Take in the rows that earlier runs have saved. Queue whatever is left to do."""
        turned_away = []
        # URLs that a limit skipped are queued again, and skipped again without a request if it still applies.
        reasons_to_requeue = ["max_pages"] if is_retry else list(MAY_BE_LIFTED)
        reasons_to_requeue += [TRAP, MACHINERY] * bool(self._policy.arguments.allow_traps)
        for address in saved:
            self._remember(address)
            self._restore(address, reasons_to_requeue, is_retry=is_retry)
            if address.outcome == Outcome.PENDING:
                # A URL that always asks for a long wait goes last, or it would stop every run at its start.
                turned_away.append(address) if address.status else self._queue(address)
            elif address.outcome in KEPT and address.type:
                self.kept_before.append(address.number)
                if address.type == Type.PAGE and self._policy.learns_sites and is_requested(address):
                    self.page_before[urls.site(address.url)] = address.url
            if address.marks & Mark.ADMITTED:
                self.opened_signed_in.append(address.url)
            self._policy.resume(address)
            self.known.trim()
        for address in turned_away:
            self._queue(address)
        self._advance()

    def add_seeds(self, save: Callable[[], None], *, is_retry: bool) -> None:
        """Offer the policy's seeds. `save` is called now and then, since a row stays in memory until it is saved."""
        # The seeds that came from a subclass's `start` are its own to request.
        for position, seed in enumerate(self._policy.seeds if self._policy.arguments.has_seeds else ()):
            self.add_seed(seed.url, position, seed.written)
            if is_retry and seed.is_bare:
                self._try_https_again(seed.url)
            if (position + 1) % HEADROOM == 0:
                save()

    @property
    def has_room(self) -> bool:
        """Whether another page is within the page limit."""
        limit = self._policy.arguments.max_pages
        return limit < 0 or self._pages + sum(self.in_flight.values()) < limit

    def is_blocked(self, url: str) -> bool:
        """Whether the queue of the URL's host is being held back."""
        return bool(self._hosts.of(url).blocks)

    def add_seed(self, url: str, position: int, written: str | None = None) -> None:
        self._offer(Address(0, url, 0, position, priority=self._policy.seed_priority), Role.SEED).written = written
        if self._policy.is_feed(url):
            self._offer(Address(0, url, 0, position), Role.FEED)

    def add_source(self, url: str, seed: int, marks: int = 0) -> None:
        """Offer a feed or a sitemap that no page links to."""
        self._offer(Address(0, url, 0, seed, marks=marks), Role.FEED)

    def add_unlinked(self, route: Address, role: Role) -> None:
        """Offer a URL that the previous run stored, if this job's policy still allows it."""
        if not self._policy.reason_to_skip(route, role):
            self._offer(route, role)

    def add_custom(self, route: Address, role: Role) -> Address:
        """Offer a page that a subclass of the spider has asked for."""
        self.add_mark(address := self._offer(route, role), Mark.CUSTOM)
        return address

    def report_custom(self, route: Address, outcome: Outcome, reason: str | None) -> None:
        """Give a row to a request with a subclass's own callback, unless the crawl has a use for the same URL."""
        address = self.find(route.url) or self.add(route)
        if not (address.roles or address.type):
            address.status, address.location, address.marks = route.status, route.location, Mark.CUSTOM
            self.settle(address, outcome, reason)

    def skip_link(self, source: Address, reference: Reference, reason: str) -> Address:
        """Skip a URL that `source` points to, unless the job already knows it."""
        if not (address := self.find(reference.url)):
            self.set_outcome(address := self.add(_found_on(source, reference, None)), Outcome.SKIPPED, reason)
        return address

    def attach_entries(self, address: Address, entries: list[FeedEntry]) -> None:
        """Note the feed entries that lead to a URL that is yet to be fetched."""
        if entries and address.outcome == Outcome.PENDING:
            known = (address.facts or {}).get("entries", [])
            self.add_facts(address, Facts(entries=known + [entry for entry in entries if entry not in known]))

    def follow(
        self,
        source: Address,
        reference: Reference,
        context: Context | None,
        score: LinkScore | None = None,
        hints: int = 0,
    ) -> Address:
        """Offer a URL that `source` points to, with its `Hint` bits. Returns its row, be it admitted or skipped."""
        known = self.find(reference.url)
        if known and known.marks & Mark.UNLINKED and not source.marks & Mark.UNLINKED:
            known.marks &= ~Mark.UNLINKED
            self._unsaved[known] = None
        # Most links are already known, and this is the cheap way to tell.
        is_old = known and known.roles & reference.role and known.outcome != Outcome.PENDING
        is_old = is_old and known and not (known.reason and _hinted(known.marks, hints) != known.marks)
        if known and is_old and known.seed == source.seed and not (score and self._may_gain(known, source, score)):
            return known
        route = _found_on(source, reference, context)
        route.marks = hints
        if score:
            route.priority, route.patience = score
        return self._offer(route, reference.role)

    def redirect(self, source: Address, location: str, written: str | None = None) -> None:
        """Offer the target of a redirect, in every role that `source` has."""
        for role in Role:
            if source.roles & role:
                route = Address(0, location, 0, source.seed, source.depth, source.hops + 1, source.nesting)
                route.referrer, route.context = source.referrer, source.context
                route.priority, route.patience = source.priority, source.patience
                route.marks = source.marks & _REDIRECTED_MARKS
                target = self._offer(route, role)
                self.attach_entries(target, (source.facts or {}).get("entries", []))
                if written:
                    target.written = None if written == target.url else written

    def add_without_request(self, source: Address, reference: Reference, context: Context | None) -> Address | None:
        """Admit a URL that needs no request, such as an inline image. None if it is unwanted or already known."""
        address, known = _found_on(source, reference, context), self.find(reference.url)
        is_again = known and (
            known.outcome == Outcome.PENDING if reference.role == Role.CLONED else known.reason == "damaged"
        )
        if known and is_again and known not in self.in_flight and not is_requested(known):
            self.in_flight[known] = False
            return known
        if known or self._policy.reason_to_skip(address, reference.role):
            return None
        address.roles = reference.role
        self.in_flight[self.add(address)] = False
        return address

    def widen(self, folder: str) -> bool:
        """Add `folder` to the scope, and admit the links beneath it that were skipped."""
        if not self._policy.scope.widen(folder):
            return False
        for address in filter(None, map(self.find, self._out_of_scope.take(folder))):
            if address.reason == "out_of_scope" or _is_only_reported(address):
                self._offer(address, Role.LINK)
        return True

    def take(self, most_in_flight: int) -> Address | None:
        """The next URL that may be requested now. Call `begin` if you do request it.

        Pages wait while so many URLs are in flight, or a fast site's pages would come faster than they are judged.
        """
        is_open = self.has_room and not self.page_waits and len(self.in_flight) < most_in_flight
        for seed in filter(None, map(self.find, self._backlog.due(is_quiet=not self.in_flight))):
            if seed.outcome == Outcome.PENDING:
                self._hosts.add(seed)
            else:
                self._backlog.count_request()
        return self._hosts.take(self.find, pages_allowed=is_open)

    def begin(self, address: Address) -> None:
        self.in_flight[address] = is_page_request(address)
        self._hosts.connect(address)

    def retry(self, address: Address, seconds: float) -> None:
        self.put_aside(address)
        self._hosts.postpone(address, seconds)

    def put_aside(self, address: Address) -> None:
        """End a URL's request, and leave the URL pending."""
        self.in_flight.pop(address, None)
        self._hosts.disconnect(address)
        self._backlog.count_request()
        self._unsaved[address] = None

    def settle(self, address: Address, outcome: Outcome, reason: str | None = None, type: str | None = None) -> None:
        self.put_aside(address)
        super().settle(address, outcome, reason, type)
        self._levels.finish(address)
        self._advance()

    def reopen(self, address: Address) -> None:
        self.set_outcome(address, Outcome.PENDING)
        address.status = address.location = None
        self._queue(address)

    def skip_over_page_limit(self) -> bool:
        """Once `max_pages` is reached, skip some pending pages. Returns whether to call again after a commit."""
        if not 0 <= self._policy.arguments.max_pages <= self._pages:
            return False
        some = list(islice(filter(is_page_request, self.known.pending()), HEADROOM // 2))
        for address in some:
            self.set_outcome(address, Outcome.SKIPPED, "max_pages")
        return len(some) == HEADROOM // 2

    def _restore(self, address: Address, reasons_to_requeue: list[str], *, is_retry: bool) -> None:
        """Make a saved URL pending again if this run should request it."""
        if _is_only_reported(address):
            return
        has_failed = address.outcome == Outcome.FAILED or address.marks & Mark.INCOMPLETE
        is_again = (
            (is_retry and has_failed) or address.reason in reasons_to_requeue or address.marks & Mark.HAS_CUSTOM_OUTPUT
        )
        if address.reason in WALLS and not is_again:
            # It keeps its status, and so comes after the others.
            self.set_outcome(address, Outcome.PENDING)
        elif is_again and not inline.is_inline(address.url):
            address.status, address.marks = None, address.marks & ~(Mark.INCOMPLETE | Mark.HAS_CUSTOM_OUTPUT)
            self.set_outcome(address, Outcome.PENDING)

    def _try_https_again(self, seed: str) -> None:
        """Retry a bare domain that has responded on neither https nor http."""
        secure, plain = self.find(seed), self.find(urls.on_http(seed))
        if secure and plain and secure.reason == "no_https" and plain.outcome == Outcome.PENDING:
            self.reopen(secure)

    def _offer(self, route: Address, role: Role) -> Address:
        """Admit or skip a URL in one role. `route` says how it was reached this time, and may become its row."""
        address = self.find(route.url)
        if address and (marks := _hinted(address.marks, route.marks)) != address.marks:
            self._take_hints(address, marks)
        if address and address.seed != route.seed:
            self._hand_over(address, route.seed)
        if address and address.roles and (route.priority > address.priority or route.patience > address.patience):
            self._improve(address, route)
        if address and self._policy.rereads_nearer and route.depth < address.depth:
            self._come_nearer(address, route, role)
        if address and address.roles & role:
            if route.depth < address.depth and address.outcome == Outcome.PENDING:
                address.depth = route.depth
                self._changed(address)
            return address
        reason = self._policy.reason_to_skip(route, role)
        if address is None:
            route.outcome, route.reason = Outcome.SKIPPED, reason
            # The page's sighting has these words too. A wider scope may yet admit this very row.
            route.context = route.context if reason in (None, "out_of_scope") else None
            address = self.add(route)
            self._unsaved[address] = None
        elif not reason and _is_only_reported(address):
            # The spider's own request did not store it.
            self.set_outcome(address, Outcome.SKIPPED)
        if not reason and role == Role.LINK and address.outcome in KEPT and (address.facts or {}).get("is_fragment"):
            self.set_outcome(address, Outcome.SKIPPED)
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
    def _may_gain(known: Address, source: Address, score: LinkScore) -> bool:
        return score.patience > known.patience or source.depth + 1 < known.depth

    def _take_hints(self, address: Address, marks: int) -> None:
        address.marks = marks
        self._unsaved[address] = None
        if address.outcome == Outcome.PENDING:
            self._hosts.promote(address)
        elif address.reason in (MACHINERY, RED_LINK, HISTORY):
            self.reopen(address)

    def _come_nearer(self, address: Address, route: Address, role: Role) -> None:
        """Read a page again that is now nearer to a seed. Its links were judged at a deeper level."""
        is_read = address.location or (address.outcome in KEPT and address.type == Type.PAGE)
        if is_read and role in (Role.SEED, Role.LINK) and not self._policy.reason_to_skip(route, role):
            address.depth = route.depth
            self._unsaved[address] = None
            self.redirect(address, address.location) if address.location else self.reopen(address)

    def _improve(self, address: Address, route: Address) -> None:
        """Raise a URL's priority and patience. A page that did not match is read again if it has gained patience."""
        goes_further = route.patience > address.patience and not address.roles & Role.SEED
        address.priority, address.patience = (
            max(address.priority, route.priority),
            max(address.patience, route.patience),
        )
        self._unsaved[address] = None
        if address.outcome == Outcome.PENDING:
            self._hosts.promote(address)
        elif goes_further and address.location:
            self.redirect(address, address.location)
        elif goes_further and address.reason == NOT_RELEVANT:
            self.reopen(address)

    def _hand_over(self, address: Address, seed: int) -> None:
        """Give a URL to the seed of its own site. The other seed lacks its password and private-network access."""
        is_open = address.outcome == Outcome.PENDING or address.reason in ("private_address", "http_401")
        site, seeds = urls.site(address.url), self._policy.seeds
        if is_open and site == urls.site(seeds[seed].url) != urls.site(seeds[address.seed].url):
            address.seed = seed
            self._unsaved[address] = None
            if address.outcome != Outcome.PENDING:
                self.reopen(address)

    def _changed(self, address: Address) -> None:
        """Queue a pending URL anew, because it has a new role or a shorter route."""
        self._unsaved[address] = None
        if self._levels.let_go(address) or self._backlog.let_go(address.url):
            self._queue(address)
        elif not is_page_request(address):
            self._hosts.promote(address)

    def _queue(self, address: Address) -> None:
        if not is_requested(address):
            return
        if left_out := self._policy.reason_to_leave_out(address):
            self.set_outcome(address, Outcome.SKIPPED, left_out[0])
            address.trap = left_out[1]
            return
        if self._policy.goes_by_levels and self._levels.holds(address):
            return
        if address.roles != Role.SEED or address.hops or not self._backlog.holds(address.url):
            self._hosts.add(address, first=address.hops > 0)

    def _advance(self) -> None:
        for address in filter(None, map(self.find, self._levels.advance())):
            self._queue(address)
            self.known.trim()

    def _remember(self, address: Address) -> None:
        super()._remember(address)
        scope = self._policy.scope
        if address.reason == "out_of_scope" and scope.kind == "prefix" and scope.is_own_site(address.url):
            self._out_of_scope.add(address.url)


def is_requested(address: Address) -> bool:
    """Whether a URL needs a request. An inline image does not, and nor does a repository or a file in one."""
    return not (inline.is_inline(address.url) or address.url.startswith(repositories.SCHEME))


def _hinted(marks: int, hints: int) -> int:
    """A URL's marks after one more link to it. The result does not depend on the order of the links."""
    return marks & ~(AGAINST & ~hints) | hints & IN_FAVOUR


def _is_only_reported(address: Address) -> bool:
    return not address.roles and bool(address.marks & Mark.CUSTOM)


def _found_on(source: Address, reference: Reference, context: Context | None) -> Address:
    is_link = reference.role in _IS_A_LINK
    depth, nesting = (source.depth + 1, 0) if is_link else (source.depth, source.nesting + 1)
    return Address(0, reference.url, 0, source.seed, depth, 0, nesting, source.url, context)
