"""From what was fetched to the addresses that it leads to."""

import logging
from collections.abc import Callable
from typing import Any

from pigcrawl.crawl.entry import Entry
from pigcrawl.crawl.feeds.sources import Sources
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.scope import folder_of
from pigcrawl.crawl.traps.detector import Traps
from pigcrawl.extract import urls
from pigcrawl.extract.formats import is_named_like_a_feed
from pigcrawl.extract.html import account
from pigcrawl.extract.references import Role
from pigcrawl.items import Facts, Outcome, Type
from pigcrawl.seeds.seeds import Seed
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls.addresses import Address, Mark

logger = logging.getLogger(__name__)

_FEW_SEEDS = 10


class Follower:
    """`feeds` are those that the collection remembers, and `note` adds a line to the job's summary."""

    def __init__(
        self,
        frontier: Frontier,
        rules: Policy,
        seeds: list[Seed],
        feeds: list[dict[str, Any]],
        note: Callable[[str], None],
    ) -> None:
        self._frontier, self._rules, self._seeds, self._note = frontier, rules, seeds, note
        self.sources = Sources(frontier, rules, [seed.url for seed in seeds], feeds, note)
        self.traps = Traps(frontier, rules)

    def redirect(self, address: Address, target: str, written: str | None) -> None:
        """Take in where `address` leads to."""
        scope = self._rules.scope
        self.sources.redirected(address, target)
        self._frontier.redirect(address, target, written)
        is_leaving = scope.is_own_site(address.url) and not scope.is_own_site(target) and not scope.covers(target)
        if address.roles & Role.SEED and is_leaving and not self._rules.is_wide:
            self._note(f"{address.url} has moved to another site. To crawl that, start from {target}")

    def follow(self, entry: Entry) -> set[int]:
        """Take in all that `entry` points to. Returns the numbers of those addresses."""
        address = entry.address
        if address.roles & Role.SEED and entry.page and not (address.hops and account.is_sign_in(address.url)):
            links = [reference.url for reference in entry.references if reference.role == Role.LINK]
            # The seed as it was typed still counts, so that a redirect never narrows the scope.
            for seed in dict.fromkeys([self._seeds[address.seed].url, address.url]):
                if self._frontier.widen(folder_of(seed, address.url, links)) and len(self._seeds) <= _FEW_SEEDS:
                    logger.info("The scope is now %s.", self._rules.scope.describe())
        if entry.refresh and address.hops < MAX_HOPS:
            self.redirect(address, entry.refresh, entry.written.get(entry.refresh))
            address.facts = (address.facts or Facts()) | Facts(leads_to=self._frontier.spelling(entry.refresh))
        targets = self._follow_entries(entry) if entry.listing else self._follow_references(entry)
        for url, written in entry.written.items():
            if (target := self._frontier.find(url)) and target.outcome == Outcome.PENDING:
                target.written = written
        if entry.page:
            # A link may say "sign out" and leave the work to a script.
            for target in filter(None, map(self._frontier.find, entry.page.sign_out_links)):
                if target is not address and not target.roles & Role.SEED:
                    self._frontier.add_mark(target, Mark.SIGNS_OUT)
            self.traps.page_read(address, entry.page, targets)
        elif entry.listing:
            self.traps.listing_read(targets)
        elif entry.body:
            self.traps.file_read(address, entry.body.sha256, entry.format)
        return {target.number for target in targets}

    def _follow_references(self, entry: Entry) -> list[Address]:
        address, targets = entry.address, []
        is_seed, only_entries = address.roles & Role.SEED, self._rules.only_entries
        for reference in entry.references:
            if reference.role == Role.FEED:
                if not self._rules.scope.is_own_site(address.url) or (only_entries and not is_seed):
                    continue
                self.sources.remember(reference.url, "sitemap" if "sitemap" in reference.url else "feed", address.url)
            elif only_entries and reference.role == Role.LINK:
                if (
                    is_seed
                    and self._rules.scope.is_own_site(reference.url)
                    and is_named_like_a_feed(urls.path(reference.url))
                ):
                    self._frontier.add_source(reference.url, address.seed, Mark.GUESSED)
                continue
            context, lead = entry.contexts.get(reference.url), entry.leads.get(reference.url)
            targets.append(self._frontier.follow(address, reference, context, lead))
        return targets

    def _follow_entries(self, entry: Entry) -> list[Address]:
        address, targets = entry.address, []
        referrer = self._frontier.referrer(address)
        if referrer and referrer.type == Type.FEED and not address.roles & Role.FEED:
            # An entry that is a feed itself, as where a site answers anything with one.
            return []
        if entry.listing and not entry.is_for_comments:
            self.sources.was_read(address, entry.listing)
        for reference in entry.references:
            if reference.url in entry.old_news:
                targets.append(self._frontier.pass_over(address, reference, "already_seen"))
            else:
                targets.append(self._frontier.follow(address, reference, entry.contexts.get(reference.url)))
                self._frontier.announce(targets[-1], entry.announced.get(reference.url, []))
        return targets
