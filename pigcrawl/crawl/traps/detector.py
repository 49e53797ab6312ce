"""Skipping the URL patterns that have stopped yielding.

A page *yields* if it has new text or new media; otherwise it is *barren*. A site has only so many pages that yield, so
following all of their links always ends. Only links on barren pages can lead on for ever.
"""

from collections import defaultdict
from dataclasses import dataclass

from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.traps.novelty import Novelty
from pigcrawl.crawl.traps.patterns import is_action, is_deeper, masked, patterns, repeats
from pigcrawl.extract import formats
from pigcrawl.extract.formats import Format
from pigcrawl.extract.html import account
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.items import MEDIA, Outcome, Type
from pigcrawl.store.catalog.crawls.addresses import Address, Mark

#: Barren pages in a row that cut an exact pattern, a section and a site.
LIMITS = (100, 200, 300)
#: Frames within frames, or stylesheets that import stylesheets.
MAX_NESTING = 8
#: Sitemaps in a row with nothing in scope.
MOST_FRUITLESS = 50
SIGN_OUT, ACTIONS, NESTING, GROWTH = "sign-out-links", "action-links", "nested-frames", "growing-paths"
SITEMAPS = "fruitless-sitemaps"

_PAGES = Role.LINK | Role.FRAME
# A page that yields also clears so many barren pages on the way to it.
_CREDITED = 3
# How many URLs of a cut pattern are sampled at the end, and how many links further a wide pattern is followed.
_PROBES, _DIVE = 8, 3


@dataclass(slots=True)
class _Record:
    #: Pages in a row that were barren, and that were word for word what another page was.
    barren: int = 0
    copies: int = 0
    yields: int = 0


class Traps:
    """The trap detector. Its counts are not saved, so a resumed job judges its patterns anew."""

    def __init__(self, frontier: Frontier, policy: Policy) -> None:
        self._frontier, self._policy = frontier, policy
        self._allowed = set(policy.arguments.allow_traps)
        self._novelty = Novelty()
        self._records: dict[str, _Record] = defaultdict(_Record)
        self._cut: dict[str, list[Address]] = defaultdict(list)
        self._fruitless_feeds = 0
        self._probed: set[str] = set()
        self._revived: set[str] = set()
        # URLs that are let through to test a pattern, with how many links further that may go.
        self._probes: dict[Address, tuple[str, int]] = {}

    def cuts(self, address: Address, *, signed_in: bool) -> bool:
        """Skip a URL if it is in a trap. Returns whether it was skipped."""
        if address.roles & Role.SEED or not (name := self._trap_of(address, signed_in)):
            return False
        self._frontier.settle(address, Outcome.SKIPPED, "trap")
        address.trap = name
        if name not in (SIGN_OUT, ACTIONS, NESTING, SITEMAPS):
            self._cut[name].append(address)
        return True

    def page_read(self, address: Address, page: Page, targets: list[Address]) -> None:
        """Judge a page, given the URLs that it points to."""
        is_copy = not self._novelty.is_new(("page", page.text))
        has_text = self._novelty.has_new_text([page.title, *page.prose], address.url)
        if self._has_unfetched(address, page, targets) or has_text or address.roles & Role.SEED:
            self._reward(address)
            self._vouch(targets)
            return
        exact, *wider = self._counting(address)
        if self._lists(address, targets):
            self._records[exact].copies = 0
            self._vouch([target for target in targets if masked(target.url) == masked(address.url)])
        else:
            self._records[exact].barren += 1
            self._records[exact].copies = self._records[exact].copies + 1 if is_copy else 0
        for name in wider:
            self._records[name].barren += 1
        if _grows(address, targets):
            self._frontier.add_mark(address, Mark.GROWS)

    def feed_read(self, targets: list[Address]) -> None:
        """Judge a feed or a sitemap. A large site's sitemaps may list millions of pages, and none within the scope."""
        self._vouch(targets)
        self._fruitless_feeds = 0 if targets else self._fruitless_feeds + 1

    def file_read(self, address: Address, sha256: str, format: Format) -> None:
        """New media counts for the page that it was found on. So does a document, unless it may be made on demand."""
        counts = format.type in MEDIA or (
            format.type == Type.FILE and formats.type_by_name(address.url) and "?" not in address.url
        )
        if counts and self._novelty.is_new_file(address.url, sha256):
            self._reward(address, is_page=False)
            if page := self._frontier.referrer(address):
                self._frontier.add_mark(page, Mark.YIELDED)

    def reconsider(self) -> None:
        """When the spider is idle: reopen the patterns that have yielded since their cut, and sample the others."""
        for name in list(self._cut):
            cut = self._cut[name] = [address for address in dict.fromkeys(self._cut[name]) if address.trap == name]
            if name in self._revived:
                self._probed.discard(name)
                del self._cut[name]
            elif name in self._probed:
                continue
            else:
                self._probed.add(name)
                cut = cut[:: -max(1, -(-len(cut) // _PROBES))]
                self._probes |= dict.fromkeys(cut, (name, _DIVE if name.endswith("*") else 0))
            for address in cut:
                self._frontier.reopen(address)
        self._revived.clear()

    def _trap_of(self, address: Address, signed_in: bool) -> str | None:
        if address.marks & Mark.SIGNS_OUT or account.is_sign_out(address.url, signed_in=signed_in):
            return None if SIGN_OUT in self._allowed else SIGN_OUT
        if "all" in self._allowed:
            return None
        found = [NESTING] if address.nesting > MAX_NESTING else []
        if address.roles == Role.FEED and address.nesting and self._fruitless_feeds >= MOST_FRUITLESS:
            found.append(SITEMAPS)
        if address.roles & _PAGES and not address.roles & ~(_PAGES | Role.DOWNLOAD):
            if is_action(address.url):
                found.append(ACTIONS)
            elif address not in self._probes and self._allowed.isdisjoint(patterns(address.url)):
                found += self._exhausted(address)
        return next((name for name in found if name not in self._allowed), None)

    def _exhausted(self, address: Address) -> list[str]:
        names = self._counting(address)
        records = [self._records.get(name, _Record()) for name in names]
        if self._is_vouched(address):
            return names[:1] if records[0].copies >= LIMITS[0] else []
        found = [name for name, record, limit in zip(names, records, LIMITS, strict=False) if record.barren >= limit]
        page = self._frontier.referrer(address)
        if page and page.marks & Mark.GROWS and is_deeper(address.url, page.url):
            return [GROWTH, *found]
        if found and page in self._probes and self._probes[page][1]:
            name, further = self._probes[page]
            self._probes[page], self._probes[address] = (name, 0), (name, further - 1)
            return []
        return found

    def _counting(self, address: Address) -> list[str]:
        """The patterns that a URL counts for. The wide ones count only URLs with no other evidence in their favour."""
        names = patterns(address.url)
        is_proven = names.exact in self._records and self._records[names.exact].yields > 1
        return [names.exact] if is_proven or self._is_vouched(address) else list(names)

    def _is_vouched(self, address: Address) -> bool:
        page = self._frontier.referrer(address)
        return bool(address.marks & Mark.VOUCHED or (page and page.marks & Mark.YIELDED))

    def _vouch(self, targets: list[Address]) -> None:
        for target in targets:
            if not target.marks & Mark.VOUCHED and (target.outcome == Outcome.PENDING or target.trap):
                self._frontier.add_mark(target, Mark.VOUCHED)
                if target.trap in self._cut:
                    self._frontier.reopen(target)

    def _reward(self, address: Address, *, is_page: bool = True) -> None:
        if is_page:
            self._frontier.add_mark(address, Mark.YIELDED)
        step: Address | None = address
        for _ in range(1 + _CREDITED):
            if step is None:
                return
            if step.roles & _PAGES:
                self._reset(step)
            step = self._frontier.referrer(step)
            if step and step.marks & Mark.YIELDED and is_page:
                return

    def _reset(self, address: Address) -> None:
        for name in self._counting(address):
            # A pattern with no number and no query has one URL, and needs no record.
            if name in self._records or "#" in name or "?" in name:
                self._records[name] = _Record(yields=self._records[name].yields + 1)
            if name in self._cut:
                self._revived.add(name)
        if probe := self._probes.pop(address, None):
            self._revived.add(probe[0])

    def _has_unfetched(self, address: Address, page: Page, targets: list[Address]) -> bool:
        """Whether a page has new media that this job does not fetch, or links to new places on other sites."""
        # A calendar can make up a document for every day.
        shown = {each["url"] for each in page.sightings if formats.type_by_hint(each["url"]) != Type.FILE}
        skipped = [target.url for target in targets if target.outcome == Outcome.SKIPPED and not target.trap]
        files = shown.intersection(skipped) if self._policy.arguments.download else shown
        has_links = self._novelty.has_new_links(
            url for url in skipped if url not in shown and not self._policy.scope.is_own_site(url)
        )
        # On a growing path, the same relative name is a new URL each time.
        return (self._novelty.has_new_names(files) and not _grows(address, targets)) or has_links

    def _lists(self, address: Address, targets: list[Address]) -> bool:
        """Whether a page is a list that has more to show, although other links led to its entries first."""
        place = patterns(address.url).exact.partition("?")[0]
        return self._novelty.any_new((place, target.url) for target in targets if target.marks & Mark.YIELDED)


def _grows(address: Address, targets: list[Address]) -> bool:
    return any(repeats(target.url, address.url) for target in targets)
