"""Skipping the URL patterns that have stopped yielding.

A page *yields* if it has new content or new media; otherwise it is *barren*. A site has only so many pages that yield,
so following all of their links always ends. Only links on barren pages can lead on for ever.
"""

from collections import defaultdict
from urllib.parse import unquote

from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.frontier.records import LARGE, Records
from pigcrawl.crawl.item import News
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.traps.novelty import Novelty
from pigcrawl.extract import formats
from pigcrawl.extract.content.statements import echo_of, statement
from pigcrawl.extract.formats import Format
from pigcrawl.extract.html import account
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Hint, Role
from pigcrawl.extract.urls.chains import continuations
from pigcrawl.extract.urls.patterns import is_deeper, masked, patterns, repeats
from pigcrawl.items import MACHINERY, MEDIA, TRAP, Facts, Outcome, Type
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.writing.writer import Batch

#: Barren pages in a row that cut an exact pattern, a section and a site.
LIMITS = (100, 200, 300)
#: Frames within frames, or stylesheets that import stylesheets.
MAX_NESTING = 8
#: Sitemaps in a row with nothing in scope.
MOST_FRUITLESS = 50
SIGN_OUT, NESTING, GROWTH, SITEMAPS = "sign-out-links", "nested-frames", "growing-paths", "fruitless-sitemaps"

_PAGES = Role.LINK | Role.FRAME
# A page that yields also clears so many barren pages on the way to it.
_CREDITED = 3
# How many URLs of a cut pattern are sampled at the end, and how many links further a wide pattern is followed.
_SAMPLES, _DIVE = 8, 3
# Paths that grow multiply quickly, so such a page counts as so many towards making its patterns large.
_GROWTH_WEIGHT = 20
# A chain of combinations may have one fewer than so many old ones in a row.
_CHAIN_CREDIT = 3


class Traps:
    """The trap detector. All that it learns is in `records`, `novelty` and the URLs' rows, and is saved with them."""

    def __init__(self, frontier: Frontier, policy: Policy, records: Records, novelty: Novelty) -> None:
        self._frontier, self._policy, self._records, self._novelty = frontier, policy, records, novelty
        self._allowed = set(policy.arguments.allow_traps)
        self._cut: dict[str, list[Address]] = defaultdict(list)

    def resume(self, address: Address) -> Address:
        """Take note of a URL that an earlier run has saved."""
        if address.reason == TRAP and address.trap and address.trap not in (NESTING, SITEMAPS):
            self._cut[address.trap].append(address)
        return address

    def add_news(self, batch: Batch) -> None:
        """Add to a batch what has been learnt since the last one."""
        batch.patterns = self._records.unsaved()
        batch.novelty, self._novelty.unsaved = self._novelty.unsaved, []

    def cuts(self, address: Address, *, signed_in: bool) -> bool:
        """Skip a URL if it is in a trap, or signs out. Returns whether it was skipped."""
        if address.roles & Role.SEED or not (name := self._trap_of(address, signed_in)):
            return False
        self._frontier.settle(address, Outcome.SKIPPED, MACHINERY if name == SIGN_OUT else TRAP)
        address.trap = name
        self.resume(address)
        return True

    def page_read(self, address: Address, page: Page, news: News, targets: list[Address], *, leads_on: bool) -> None:
        """Judge a page, given the URLs that it points to. It `leads_on` if some of them are pages that were unknown."""
        self._novelty.unsaved += news.bits
        if address.marks & Hint.OWN:
            self._vouch(targets)
            return
        # Only a URL with more slashes can be deeper, and most are not.
        slashes = address.url.partition("?")[0].count("/")
        grows = any(repeats(target.url, address.url) for target in targets if target.url.count("/") > slashes)
        self._count(address, page, leads_on * (_GROWTH_WEIGHT if grows else 1))
        if self._has_unfetched(page, news, targets, address, grows) or news.has_text or address.roles & Role.SEED:
            self._reward(address)
            self._vouch(targets)
            return
        exact, *wider = map(self._records.change, self._counting(address))
        if self._lists(address, targets):
            exact.copies = 0
            self._vouch([target for target in targets if masked(target.url) == masked(address.url)])
        else:
            exact.barren += 1
            exact.copies = exact.copies + 1 if news.is_copy else 0
        exact.credit = _CHAIN_CREDIT if news.is_new_combination else max(0, exact.credit - 1)
        if exact.credit:
            # Filters give new combinations without end, so this carries only a chain such as that of a lottery's draws.
            onward = continuations(address.url, address.referrer, (each.url for each in targets if each.roles & _PAGES))
            self._vouch([target for target in targets if target.url in onward])
        for record in wider:
            record.barren += 1
        if grows:
            self._frontier.add_mark(address, Mark.GROWS)

    def feed_read(self, targets: list[Address]) -> None:
        """Judge a feed or a sitemap. A large site's sitemaps may list millions of pages, and none within the scope."""
        self._vouch(targets)
        record = self._records.change(SITEMAPS)
        record.barren = 0 if targets else record.barren + 1

    def file_read(self, address: Address, sha256: str, format: Format) -> None:
        """New media counts for the page that it was found on. So does a document, unless it may be made on demand."""
        counts = format.type in MEDIA or (
            format.type == Type.FILE and formats.type_by_name(address.url) and "?" not in address.url
        )
        if not (counts and self._novelty.new_among([sha256])):
            return
        self._frontier.add_mark(address, Mark.YIELDED)
        if not address.marks & Mark.DECORATION:
            self._reward(address, is_page=False)
            if page := self._frontier.referrer(address):
                self._frontier.add_mark(page, Mark.YIELDED)

    def reconsider(self) -> None:
        """When the spider is idle: reopen the patterns that have yielded since their cut, and sample the others."""
        for name in list(self._cut):
            cut = self._cut[name] = [address for address in dict.fromkeys(self._cut[name]) if address.trap == name]
            if self._records.get(name).is_revived:
                record = self._records.change(name)
                record.is_revived = record.is_sampled = False
                del self._cut[name]
            elif self._records.get(name).is_sampled:
                continue
            else:
                self._records.change(name).is_sampled = True
                cut = cut[:: -max(1, -(-len(cut) // _SAMPLES))]
                for address in cut:
                    self._frontier.add_facts(address, Facts(sample=(name, _DIVE if name.endswith("*") else 0)))
            for address in cut:
                self._frontier.reopen(address)

    def _trap_of(self, address: Address, signed_in: bool) -> str | None:
        if address.marks & Mark.SIGNS_OUT or account.is_sign_out(address.url, signed_in=signed_in):
            return None if SIGN_OUT in self._allowed else SIGN_OUT
        if "all" in self._allowed or address.marks & Hint.OWN:
            return None
        found = [NESTING] if address.nesting > MAX_NESTING else []
        if address.roles == Role.FEED and address.nesting and self._records.get(SITEMAPS).barren >= MOST_FRUITLESS:
            found.append(SITEMAPS)
        is_page = address.roles & _PAGES and not address.roles & ~(_PAGES | Role.DOWNLOAD)
        if is_page and not _sample(address) and self._allowed.isdisjoint(patterns(address.url)):
            found += self._exhausted(address)
        return next((name for name in found if name not in self._allowed), None)

    def _exhausted(self, address: Address) -> list[str]:
        records = list(map(self._records.get, self._counting(address)))
        if self._is_vouched(address):
            return [records[0].name] if records[0].copies >= LIMITS[0] else []
        # A section that has yielded is judged by its own pages, however barren the rest of its site is.
        if records[1:] and records[1].yields > 1:
            del records[2]
        found = [record.name for record, limit in zip(records, LIMITS, strict=False) if record.barren >= limit]
        page = self._frontier.referrer(address)
        if page and page.marks & Mark.GROWS and is_deeper(address.url, page.url):
            return [GROWTH, *found]
        if found and page and (sample := _sample(page)) and sample[1]:
            self._frontier.add_facts(page, Facts(sample=(sample[0], 0)))
            self._frontier.add_facts(address, Facts(sample=(sample[0], sample[1] - 1)))
            return []
        return found

    def _count(self, address: Address, page: Page, leads: int) -> None:
        """Count a page towards the size of its patterns, up to the first that is large."""
        names = patterns(address.url)
        for name, least in zip(names, LARGE, strict=True) if leads else ():
            if _has_many_urls(name):
                record = self._records.change(name)
                record.leads += leads
                if record.leads >= least:
                    break
        if _has_many_urls(names.exact) and (page.is_noindex or self._records.get(names.exact).noindex):
            record = self._records.change(names.exact)
            record.noindex = record.noindex + 1 if page.is_noindex else 0

    def _counting(self, address: Address) -> list[str]:
        """The patterns that a URL counts for. The wide ones count only URLs with no other evidence in their favour."""
        names = patterns(address.url)
        return [names.exact] if self._records.get(names.exact).yields > 1 or self._is_vouched(address) else list(names)

    def _is_vouched(self, address: Address) -> bool:
        page = self._frontier.referrer(address)
        return bool(address.marks & Mark.VOUCHED or (page and page.marks & Mark.YIELDED))

    def _vouch(self, targets: list[Address]) -> None:
        for target in targets:
            if not target.marks & Mark.VOUCHED and (target.outcome == Outcome.PENDING or target.reason == TRAP):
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
            if name in self._records or _has_many_urls(name):
                record = self._records.change(name)
                record.barren, record.confirmed_at, record.copies, record.yields = 0, 0, 0, record.yields + 1
                record.is_revived |= name in self._cut
        if (sample := _sample(address)) and sample[0] in self._cut:
            self._records.change(sample[0]).is_revived = True

    def _has_unfetched(self, page: Page, news: News, targets: list[Address], address: Address, grows: bool) -> bool:
        """Whether a page has new media that this job does not fetch, or links to new places on other sites.

        A file whose URL is new only in its decoration is marked, so that its bytes do not count either.
        """
        # A calendar can make up a document for every day.
        shown = {each["url"] for each in page.sightings if formats.type_by_hint(each["url"]) != Type.FILE}
        files, links, fetched = [], [], []
        for target in targets:
            url, is_skipped = target.url, target.outcome == Outcome.SKIPPED and not target.trap
            plain = news.plain_urls.get(url, url)
            if url in shown and (is_skipped or not self._policy.arguments.download):
                files.append(plain)
            elif is_skipped and not self._policy.scope.is_own_site(url):
                links.append(plain)
            elif plain != url and not (plain and self._novelty.new_among([plain])):
                self._frontier.add_mark(target, Mark.DECORATION)
            elif news.plain_urls and url in shown and target.marks & Mark.YIELDED:
                # Another page's decoration may have shown this page's own image first.
                fetched.append(f"shown {plain}")
        # On a growing path, the same relative name is a new URL each time.
        has_files = self._novelty.new_among(filter(None, files), news.tier) and not grows
        has_files = self._novelty.new_among(fetched, news.tier) or has_files
        if not (links := self._novelty.new_among(links, news.tier)):
            return bool(has_files)
        # A link that shares the page has the page's URL in its own.
        echo = echo_of(address.url)
        said = (" ".join(statement(unquote(link), echo)) for link in links)
        return bool(self._novelty.new_among((f"link {each}" for each in said if each), news.tier) or has_files)

    def _lists(self, address: Address, targets: list[Address]) -> bool:
        """Whether a page is a list that has more to show, although other links led to its entries first."""
        place = patterns(address.url).exact.partition("?")[0]
        entries = (each.url for each in targets if each.marks & Mark.YIELDED and each.type == Type.PAGE)
        return bool(self._novelty.new_among(f"{place} {url}" for url in entries))


def _sample(address: Address) -> tuple[str, int] | None:
    return (address.facts or Facts()).get("sample")


def _has_many_urls(pattern: str) -> bool:
    """An exact pattern with no number and no query has one URL, and needs no record."""
    return "#" in pattern or "?" in pattern or pattern.endswith("*")
