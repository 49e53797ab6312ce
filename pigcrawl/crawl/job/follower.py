"""Offering the frontier the URLs that a page, a stylesheet, a feed or a redirect points to."""

import logging
from weakref import WeakKeyDictionary

from pigcrawl.crawl.feeds.sources import Sources
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.item import CrawledItem, Links
from pigcrawl.crawl.notes import Notes
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.scope import folder_of
from pigcrawl.crawl.traps.detector import Traps
from pigcrawl.extract.formats import Format
from pigcrawl.extract.html import account
from pigcrawl.extract.references import Hint, Role
from pigcrawl.items import Facts, Outcome, Type
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.writing.writer import Batch

logger = logging.getLogger(__name__)

_FEW_SEEDS = 10


class Follower:
    """The link follower of one run. It also shows each page to the trap detector, and each feed to `sources`."""

    def __init__(self, frontier: Frontier, policy: Policy, sources: Sources, traps: Traps, notes: Notes) -> None:
        self._frontier, self._policy, self._sources, self._traps, self._notes = frontier, policy, sources, traps, notes
        self._prefixes_saved, self._seeds_saved = len(policy.scope.learned), len(policy.seeds)
        self._scope = policy.describe()
        self._early = WeakKeyDictionary[Address, list[tuple[Address, str, Format]]]()

    def add_news(self, batch: Batch) -> None:
        """Add to a batch what was found since the last one: feeds, seeds, folders of the scope, and about traps."""
        batch.feeds = self._sources.unsaved()
        self._traps.add_news(batch)
        if len(seeds := self._policy.seeds) > self._seeds_saved:
            batch.job["seeds"] = [seed.url for seed in seeds]
            batch.job["found_seeds"] = self._seeds_saved = len(seeds)
        if len(learned := self._policy.scope.learned) > self._prefixes_saved:
            batch.job["prefixes"], self._prefixes_saved = list(learned), len(learned)
        if batch.job.keys() & {"seeds", "prefixes"}:
            self._scope = self._policy.describe()
        batch.job["scope"] = self._scope

    def redirect(self, address: Address, target: str, written: str | None) -> None:
        scope = self._policy.scope
        self._sources.redirected(address, target)
        self._frontier.redirect(address, target, written)
        is_leaving = scope.is_own_site(address.url) and not scope.is_own_site(target) and not scope.covers(target)
        if address.roles & Role.SEED and is_leaving and self._policy.advises_on_sites:
            self._notes.add(f"{address.url} has moved to another site. To crawl that, start from {target}")

    def follow(self, item: CrawledItem) -> set[int]:
        """Offer all the item's links. Returns the numbers of their rows."""
        address, links, page = item.address, item.links, item.page
        if address.roles & Role.SEED and page and not (address.hops and account.is_sign_in(address.url)):
            self._widen_scope(address, links)
        if links.refresh and address.hops < MAX_HOPS:
            self.redirect(address, links.refresh, links.written.get(links.refresh))
            self._frontier.add_facts(address, Facts(leads_to=self._frontier.spelling(links.refresh)))
        size = self._frontier.size
        targets = self._follow_entries(address, links) if links.feed_kind else self._follow_references(address, links)
        for url, written in links.written.items():
            if (target := self._frontier.find(url)) and target.outcome == Outcome.PENDING:
                target.written = written
        if page:
            # A link may say "sign out" and leave the work to a script.
            for target in filter(None, map(self._frontier.find, page.sign_out_links)):
                if target is not address and not target.roles & Role.SEED:
                    self._frontier.add_mark(target, Mark.SIGNS_OUT)
            if page.canonical:
                self._frontier.add_facts(address, Facts(canonical=self._frontier.spelling(page.canonical)))
            leads_on = any(
                each.number >= size and each.roles & (Role.LINK | Role.FRAME) and not each.reason for each in targets
            )
            self._traps.page_read(address, page, item.news, targets, leads_on=leads_on)
            for file in self._early.pop(address, ()):
                self._traps.file_read(*file)
            self._sources.offer_unlinked(address, page.unlinked)
        elif links.feed_kind:
            self._traps.feed_read(targets)
        elif item.content.body:
            self._file_read(address, item.content.body.sha256, item.content.format)
        return {target.number for target in targets}

    def _file_read(self, address: Address, sha256: str, format: Format) -> None:
        """A file that came for a visit waits until its page is judged, which may find it to be decoration."""
        page = self._frontier.referrer(address)
        if page and page in self._frontier.in_flight:
            self._early.setdefault(page, []).append((address, sha256, format))
        else:
            self._traps.file_read(address, sha256, format)

    def _widen_scope(self, address: Address, links: Links) -> None:
        found, seeds = [each.url for each in links.references if each.role == Role.LINK], self._policy.seeds
        # The seed as it was typed still counts, so that a redirect never narrows the scope.
        for seed in dict.fromkeys([seeds[address.seed].url, address.url]):
            if self._frontier.widen(folder_of(seed, address.url, found)) and len(seeds) <= _FEW_SEEDS:
                logger.info("The scope is now %s.", self._policy.scope.describe())

    def _follow_references(self, address: Address, links: Links) -> list[Address]:
        targets = []
        for reference in self._sources.choose_references(address, links):
            url = reference.url
            context, score, hints = links.contexts.get(url), links.scores.get(url), links.hints.get(url, 0)
            targets.append(self._frontier.follow(address, reference, context, score, hints))
        return targets

    def _follow_entries(self, address: Address, links: Links) -> list[Address]:
        referrer, targets = self._frontier.referrer(address), list[Address]()
        if referrer and referrer.type == Type.FEED and not address.roles & Role.FEED:
            # This is a feed's entry that is a feed itself, as on a site that responds to any URL with one.
            return []
        if links.feed_kind and links.feed_kind != "comments":
            self._sources.was_read(address, links.feed_kind)
        hints = Hint.CANONICAL if links.feed_kind == "sitemap" else 0
        for reference in links.references:
            if reference.url in links.already_seen:
                targets.append(self._frontier.skip_link(address, reference, "already_seen"))
            else:
                context = links.contexts.get(reference.url)
                targets.append(self._frontier.follow(address, reference, context, None, hints))
                self._frontier.attach_entries(targets[-1], links.entries.get(reference.url, []))
        return targets
