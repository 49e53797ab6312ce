"""Finding a site's feeds and sitemaps, remembering them, and noticing when one has moved or died."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.policy import Policy
from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.items import KEPT, Outcome, Type
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.writing.writer import FeedNews

#: How many feeds are remembered for a site. Some have a feed for every tag.
MOST_REMEMBERED = 100

_FEW_SEEDS = 20
_PERMANENT = (301, 308)
_USUAL = {
    "feed": ("feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml", "feed.json"),
    "sitemap": ("sitemap.xml",),
}
_ALSO_USUAL = {"feed": (), "sitemap": ("sitemap_index.xml", "sitemap.xml.gz", "sitemap.txt")}


class Sources:
    """The scheduler calls `discover` whenever there is nothing else to do, so links come first."""

    def __init__(
        self,
        frontier: Frontier,
        rules: Policy,
        seeds: list[str],
        saved: Iterable[dict[str, Any]],
        note: Callable[[str], None],
    ) -> None:
        self._frontier, self._rules, self._seeds, self._note = frontier, rules, seeds, note
        #: For each site, the kind of each address.
        self._known: dict[str, dict[str, str]] = defaultdict(dict)
        for row in saved:
            self._known[row["site"]][row["url"]] = row["kind"]
        self._before = {url for known in self._known.values() for url in known}
        self._unsaved: FeedNews = {}
        # For where a temporary redirect has led, the address to remember.
        self._lasting: dict[str, str] = {}

    def unsaved(self) -> FeedNews:
        """What has changed since the last call."""
        news, self._unsaved = self._unsaved, {}
        return news

    def remember(self, url: str, kind: str, place: str) -> None:
        """`place` is an address on the site that it belongs to."""
        site = urls.site(place)
        known = self._known[site]
        has_room = kind == "sitemap" or len(known) < MOST_REMEMBERED
        if self._rules.scope.is_own_site(place) and known.get(url) != kind and has_room:
            known[url] = kind
            self._unsaved[site, url] = kind, None

    def was_read(self, address: Address, kind: str) -> None:
        """Remember a feed that has answered, unless an index leads to it anyway."""
        referrer = self._frontier.referrer(address)
        if not (referrer and referrer.type == Type.FEED):
            url = self._lasting.get(address.url, address.url)
            self.remember(url, kind, address.referrer or self._seeds[address.seed])

    def redirected(self, address: Address, target: str) -> None:
        if address.roles & (Role.FEED | Role.SEED) and (
            address.status not in _PERMANENT or address.url in self._lasting
        ):
            self._lasting[target] = self._lasting.get(address.url, address.url)

    def discover(self) -> None:
        """Offer what is remembered. Once that is done, try the usual places for what a site still lacks."""
        if not self._rules.reads_feeds or not self._frontier.has_room:
            return
        starts = [start for start in self._starts() if not self._frontier.hosts.of(start.url).blocks]
        pending = self._frontier.counts[Outcome.PENDING]
        for site, seed in {urls.site(start.url): start.seed for start in reversed(starts)}.items():
            for url in list(self._known[site]):
                self._frontier.add_source(url, seed)
        if self._frontier.counts[Outcome.PENDING] == pending:
            for start in starts:
                self._guess(urls.site(start.url), start)

    def conclude(self) -> None:
        """Say what became of the feeds that this job has asked for."""
        for start in self._starts() if self._rules.only_entries else ():
            if not any(self._alive(urls.site(start.url), kind) for kind in _USUAL):
                self._note(f"{start.url} has no feed or sitemap that could be read. The site spider follows its links.")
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
                        self._note(f"The {kind} {url} is dead ({last.reason}).")

    def _starts(self) -> list[Address]:
        """Where each seed has led, if its site's feeds are wanted."""
        starts = []
        for seed in self._seeds:
            last = self._landing(seed)
            if last and last.reason == "no_https":
                last = self._landing(urls.on_http(seed))
            if not last or not self._rules.scope.is_own_site(last.url):
                continue
            is_lost = self._rules.only_entries and last.outcome == Outcome.FAILED and self._known[urls.site(last.url)]
            if last.type == Type.PAGE or is_lost:
                starts.append(last)
        return starts

    def _guess(self, site: str, start: Address) -> None:
        root, folder = f"{urls.origin(start.url)}/", start.url.partition("?")[0].rpartition("/")[0] + "/"
        # A list of a site's pages must not cost a guess for each.
        places = (root, folder) if len(self._seeds) <= _FEW_SEEDS else (root,)
        for kind, names in _USUAL.items():
            was_known = kind in self._known[site].values()
            alive = self._alive(site, kind)
            if kind == "feed" and self._rules.only_entries and start.type == Type.PAGE:
                # One host may have several blogs.
                alive = [url for url in alive if url.startswith(folder) or self._is_named_by(url, start)]
            if alive or not (was_known or self._rules.only_entries or kind == "sitemap"):
                continue
            if kind == "feed" and start.type != Type.PAGE and not self._frontier.find(root):
                # The front page may name the feed's successor.
                self._frontier.add_seed(root, start.seed)
                return
            more = _ALSO_USUAL[kind] if was_known or self._rules.only_entries else ()
            for url in dict.fromkeys(place + name for place in places for name in (*names, *more)):
                self._frontier.add_source(url, start.seed, Mark.GUESSED)

    def _is_named_by(self, url: str, page: Address) -> bool:
        address = self._frontier.find(url)
        return address is not None and address.referrer == page.url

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
            self._note(f"The {kind} {url} has moved to {successor}.")
