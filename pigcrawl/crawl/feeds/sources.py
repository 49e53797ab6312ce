"""Finding a site's feeds and sitemaps, remembering them, and noticing when one has moved or died."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, ClassVar

from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.item import Links
from pigcrawl.crawl.notes import Notes
from pigcrawl.crawl.policy import Policy
from pigcrawl.extract import urls
from pigcrawl.extract.references import Hint, Reference, Role
from pigcrawl.items import KEPT, MACHINERY, Outcome, Type
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.writing.writer import FeedChanges

#: How many feeds are remembered for a site. Some have a feed for every tag.
MOST_REMEMBERED = 100

_FEW_SEEDS = 20
_PERMANENT = (301, 308)


class Sources:
    """The finder of feeds and sitemaps. It looks only once the plain links have been followed.

    `saved` are the feeds that the collection remembers.
    """

    #: Where sites usually have them, with the commonest first.
    USUAL_NAMES: ClassVar[dict[str, tuple[str, ...]]] = {
        "feed": ("feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml", "feed.json"),
        "sitemap": ("sitemap.xml", "sitemap_index.xml", "sitemap.xml.gz", "sitemap.txt"),
    }

    def __init__(self, frontier: Frontier, policy: Policy, saved: Iterable[dict[str, Any]], notes: Notes) -> None:
        self._frontier, self._policy, self._notes = frontier, policy, notes
        #: For each site, the kind of each feed's URL: `feed` or `sitemap`.
        self._known: dict[str, dict[str, str]] = defaultdict(dict)
        for row in saved:
            self._known[row["site"]][row["url"]] = row["kind"]
        self._before = {url for known in self._known.values() for url in known}
        self._unsaved: FeedChanges = {}
        # For the target of a temporary redirect, the URL to remember in its place.
        self._lasting: dict[str, str] = {}
        self._has_looked_early = False

    def unsaved(self) -> FeedChanges:
        """What has changed since the last call."""
        news, self._unsaved = self._unsaved, {}
        return news

    def choose_references(self, address: Address, links: Links) -> list[Reference]:
        """The references of a page that are followed. Its feeds are remembered, unless it is on another site."""
        references = links.references
        if not self._policy.scope.is_own_site(address.url):
            return [each for each in references if each.role != Role.FEED]
        for url, role in references:
            if role == Role.FEED and not links.hints.get(url, 0) & Hint.MACHINERY:
                self.remember(url, address.url, "sitemap" if "sitemap" in url else "feed")
        return references

    def offer_unlinked(self, address: Address, unlinked: dict[str, int]) -> None:
        """Offer what a page's software is known to have, such as a list of all pages, as sitemaps are offered."""
        for url, hints in unlinked.items() if self._policy.reads_feeds and not self._policy.reads_feeds_first else ():
            if self._policy.scope.covers(url):
                self._frontier.follow(address, Reference(url, Role.LINK), None, None, hints)

    def look_early(self) -> None:
        """Offer the sitemaps now, because only variants of pages are left to fetch. It does so once."""
        if self._has_looked_early or not self._policy.reads_feeds:
            return
        self._has_looked_early = True
        for start in self._starts()[:_FEW_SEEDS]:
            named = [url for url, kind in self._known[urls.site(start.url)].items() if kind == "sitemap"]
            for url in named:
                self._frontier.add_source(url, start.seed)
            if not named:
                self._frontier.add_source(f"{urls.origin(start.url)}/sitemap.xml", start.seed, Mark.GUESSED)

    def remember(self, url: str, place: str, kind: str = "sitemap") -> None:
        """Remember a feed for the site of the URL `place`."""
        site = urls.site(place)
        known = self._known[site]
        has_room = kind == "sitemap" or len(known) < MOST_REMEMBERED
        if self._policy.scope.is_own_site(place) and known.get(url) != kind and has_room:
            known[url] = kind
            self._unsaved[site, url] = kind, None

    def was_read(self, address: Address, kind: str) -> None:
        """Remember a feed that has been read, unless a sitemap index leads to it anyway."""
        referrer = self._frontier.referrer(address)
        if not (referrer and referrer.type == Type.FEED):
            url = self._lasting.get(address.url, address.url)
            self.remember(url, address.referrer or self._policy.seeds[address.seed].url, kind)

    def redirected(self, address: Address, target: str) -> None:
        if address.roles & (Role.FEED | Role.SEED) and (
            address.status not in _PERMANENT or address.url in self._lasting
        ):
            self._lasting[target] = self._lasting.get(address.url, address.url)

    def discover(self) -> None:
        """Offer the remembered feeds. Once those are read, try the usual places for what a site still lacks."""
        if not self._policy.reads_feeds or not self._frontier.has_room:
            return
        starts = [start for start in self._starts() if not self._frontier.is_blocked(start.url)]
        pending = self._frontier.counts[Outcome.PENDING]
        for site, seed in {urls.site(start.url): start.seed for start in reversed(starts)}.items():
            for url in list(self._known[site]):
                if (address := self._frontier.find(url)) and address.reason == MACHINERY:
                    del self._known[site][url]
                    self._unsaved[site, url] = None
                else:
                    self._frontier.add_source(url, seed)
        if self._frontier.counts[Outcome.PENDING] == pending:
            for start in starts:
                self._guess(start)

    def conclude(self) -> None:
        """Note in the summary the feeds that have moved or died, and remember that."""
        for site, known in self._known.items():
            for url, kind in list(known.items()):
                last = self._landing(url)
                if last and last.type == Type.FEED:
                    lasting = (self._landing(url, only_permanent=True) or last).url
                    self._moved(site, url, lasting) if lasting != url else self._keep(site, url, None)
                elif last and last.outcome == Outcome.FAILED:
                    news = (other for other in self._alive(site, kind) if other not in self._before)
                    if last.reason in ("http_404", "http_410", "wrong_type") and (successor := next(news, None)):
                        self._moved(site, url, successor)
                    else:
                        self._keep(site, url, last.reason)
                        self._notes.add(f"The {kind} {url} is dead ({last.reason}).")

    def _starts(self) -> list[Address]:
        """The URL where each seed has landed, if its site's feeds are wanted."""
        starts = []
        for seed in self._policy.seeds:
            last = self._landing(seed.url)
            if last and last.reason == "no_https":
                last = self._landing(urls.on_http(seed.url))
            if last and self._policy.scope.is_own_site(last.url) and self._is_start(last):
                starts.append(last)
        return starts

    def _is_start(self, landing: Address) -> bool:
        return landing.type == Type.PAGE

    def _guess(self, start: Address) -> None:
        root, folder = f"{urls.origin(start.url)}/", start.url.partition("?")[0].rpartition("/")[0] + "/"
        # A list of a site's pages must not cost a guess for each.
        places = (root, folder) if len(self._policy.seeds) <= _FEW_SEEDS else (root,)
        for kind in self.USUAL_NAMES:
            names = self._names_to_try(kind, start, folder)
            if names and kind == "feed" and start.type != Type.PAGE and not self._frontier.find(root):
                # The front page may name the feed's successor.
                self._frontier.add_seed(root, start.seed)
                return
            for url in dict.fromkeys(place + name for place in places for name in names):
                self._frontier.add_source(url, start.seed, Mark.GUESSED)

    def _names_to_try(self, kind: str, start: Address, folder: str) -> tuple[str, ...]:
        """All the usual names if the site has lost its feed or sitemap, and else only `sitemap.xml`."""
        if self._alive(site := urls.site(start.url), kind):
            return ()
        return self.USUAL_NAMES[kind] if kind in self._known[site].values() else ("sitemap.xml",) * (kind == "sitemap")

    def _alive(self, site: str, kind: str) -> list[str]:
        landings = (self._landing(url) for url, its_kind in self._known[site].items() if its_kind == kind)
        return [last.url for last in landings if last and last.type == Type.FEED and last.outcome in KEPT]

    def _landing(self, url: str, *, only_permanent: bool = False) -> Address | None:
        address = self._frontier.find(url)
        for _ in range(MAX_HOPS):
            if not (address and address.location) or (only_permanent and address.status not in _PERMANENT):
                break
            address = self._frontier.find(address.location)
        return address if address and address.roles & (Role.SEED | Role.FEED | Role.LINK) else None

    def _keep(self, site: str, url: str, problem: str | None) -> None:
        self._unsaved[site, url] = self._known[site][url], problem

    def _moved(self, site: str, url: str, successor: str) -> None:
        kind = self._known[site].pop(url)
        self._known[site][successor] = kind
        self._keep(site, successor, None)
        self._unsaved[site, url] = None
        if successor not in self._before and url in self._before:
            self._notes.add(f"The {kind} {url} has moved to {successor}.")
