"""The one place where an address that gave a file is settled, and from where a job's work is saved."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from itemadapter import ItemAdapter

from pigcrawl.crawl.frontier import Frontier
from pigcrawl.crawl.rules import Rules
from pigcrawl.crawl.scope import folder_of
from pigcrawl.crawl.seeds import Seed
from pigcrawl.crawl.sources import Sources
from pigcrawl.crawl.traps import Traps
from pigcrawl.extract import account, urls
from pigcrawl.extract.formats import Format, is_named_like_a_feed
from pigcrawl.extract.page import Page
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Context, FeedEntry, Outcome, Type
from pigcrawl.store.addresses import Address, Mark
from pigcrawl.store.body import Body
from pigcrawl.store.captures import MAX_HOPS
from pigcrawl.store.locks import Holds
from pigcrawl.store.writer import Batch, Capture, File, Writer

logger = logging.getLogger(__name__)

# No new request starts while this many captures wait to be written.
_BACKLOG = 2000
_MAX_NOTES = 20


@dataclass(eq=False)
class Entry:
    """What an item leaves behind while it goes through the pipelines. They add `file` and `capture`."""

    address: Address
    format: Format
    #: None if it is only listed.
    body: Body | None = None
    headers: list[tuple[str, str]] = field(default_factory=list)
    signed_in: bool = False
    page: Page | None = None
    references: list[Reference] = field(default_factory=list)
    #: How a reference was written, if that was with a session id.
    written: dict[str, str] = field(default_factory=dict)
    #: The first words around each reference that has any.
    contexts: dict[str, Context] = field(default_factory=dict)
    #: Where a page that is only a signpost sends a browser.
    refresh: str | None = None
    #: For a feed or a sitemap: which of those it is, what it says of each address, and those that are no news.
    listing: str | None = None
    announced: dict[str, list[FeedEntry]] = field(default_factory=dict)
    old_news: set[str] = field(default_factory=set)
    is_for_comments: bool = False
    #: The page as a browser rendered it.
    rendered: Body | None = None
    #: For a repository's file: a `Source`, with its `stamp`.
    source: dict[str, Any] | None = None
    file: File | None = None
    rendered_file: File | None = None
    capture: Capture | None = None


class Recorder:
    """An address's outcome, its capture and the links found on it go into one batch, whichever pipelines are on."""

    def __init__(
        self,
        frontier: Frontier,
        rules: Rules,
        seeds: list[Seed],
        writer: Writer,
        holds: Holds,
        notes: list[str],
        feeds: list[dict[str, Any]],
    ) -> None:
        """`notes` are the job's so far, and `feeds` are those that the collection remembers."""
        self.sources = Sources(frontier, rules, [seed.url for seed in seeds], feeds, self.note)
        self.frontier, self.holds, self.traps = frontier, holds, Traps(frontier, rules)
        #: Called after each commit.
        self.listeners: list[Callable[[], None]] = []
        self._rules, self._seeds, self._writer, self._notes = rules, seeds, writer, notes
        self._entries: dict[str, Entry] = {}
        self._batch = Batch()
        self._writing = asyncio.Lock()
        self._is_broken = self._has_news = False

    @property
    def is_behind(self) -> bool:
        return len(self._batch.captures) > _BACKLOG

    def note(self, line: str) -> None:
        """Add a line to the job's summary."""
        if line not in self._notes and len(self._notes) < _MAX_NOTES:
            self._notes.append(line)
            self._has_news = True

    def is_own_site(self, url: str) -> bool:
        return self._rules.scope.is_own_site(url)

    def expect(self, entry: Entry) -> None:
        self._entries[entry.address.url] = entry

    def entry(self, item: Any) -> Entry | None:
        """None for an item that an earlier run has recorded, or that is not one of ours."""
        return self._entries.get(ItemAdapter(item).get("url", ""))

    def abandon(self, entry: Entry) -> None:
        """Leave the entry's address pending."""
        del self._entries[entry.address.url]
        for body in filter(None, [entry.body, entry.rendered]):
            body.discard()

    def settle(self, entry: Entry, ending: tuple[Outcome, str] | None = None) -> None:
        """Record an item that has left the pipelines. `ending` is its outcome if it left before it was kept."""
        self.abandon(entry)
        address = entry.address
        self._follow(entry)
        self._batch.files += filter(None, [entry.file, entry.rendered_file])
        if entry.capture:
            self._add_capture(address, entry.capture)
        address.sha256 = entry.body.sha256 if entry.body else None
        if entry.file and entry.file.path:
            self.frontier.settle(address, Outcome.STORED, type=entry.format.type)
        elif ending and not entry.capture:
            self.frontier.settle(address, *ending, type=entry.format.type)
        else:
            self.frontier.settle(address, Outcome.LISTED, type=entry.format.type)

    def redirect(self, address: Address, target: str, written: str | None) -> None:
        """Take in where `address` leads to."""
        scope = self._rules.scope
        is_leaving = scope.is_own_site(address.url) and not scope.is_own_site(target) and not scope.covers(target)
        if address.roles & Role.SEED and is_leaving:
            self.note(f"{address.url} has moved to another site. To crawl that, start from {target}")
        self.frontier.redirect(address, target, written)

    def redirected(self, address: Address, capture: Capture) -> None:
        address.location = capture.location
        self._add_capture(address, capture)
        self.frontier.settle(address, Outcome.REDIRECTED)

    def deleted(self, address: Address) -> None:
        """A file has left its repository."""
        self._add_capture(address, Capture(address.url))
        self.frontier.settle(address, Outcome.SKIPPED, "deleted")

    def settle_lost(self) -> None:
        for entry in list(self._entries.values()):
            self.settle(entry, (Outcome.SKIPPED, "dropped"))
        for address in list(self.frontier.in_flight):
            self.frontier.settle(address, Outcome.SKIPPED, "dropped")

    async def flush(self) -> None:
        """Commit what has been settled. After one failure nothing more is written: later work may rest on the lost."""
        async with self._writing:
            batch, self._batch = self._batch, Batch()
            batch.addresses = self.frontier.unsaved()
            batch.feeds, self.sources.unsaved = self.sources.unsaved, {}
            if self._is_broken or not (batch.addresses or batch.feeds or self._has_news):
                return
            self._has_news = False
            batch.job = {
                "counts": self.frontier.counts.copy(),
                "prefixes": list(self._rules.scope.learned),
                "notes": list(self._notes),
            }
            self._is_broken = True
            unchanged = await asyncio.to_thread(self._writer.commit, batch)
            self._is_broken = False
            self.holds.release(sum(1 for file in batch.files if file.path))
            for url in unchanged:
                self.frontier.mark_unchanged(url)
        for listener in self.listeners:
            listener()

    def _follow(self, entry: Entry) -> None:
        address = entry.address
        if address.roles & Role.SEED and entry.page and not (address.hops and account.is_sign_in(address.url)):
            links = [reference.url for reference in entry.references if reference.role == Role.LINK]
            # The seed as it was typed still counts, so that a redirect never narrows the scope.
            for seed in dict.fromkeys([self._seeds[address.seed].url, address.url]):
                if self.frontier.widen(folder_of(seed, address.url, links)):
                    logger.info("The scope is now %s.", self._rules.scope.describe())
        if entry.refresh and address.hops < MAX_HOPS:
            self.redirect(address, entry.refresh, entry.written.get(entry.refresh))
        targets = self._follow_entries(entry) if entry.listing else self._follow_references(entry)
        if targets:
            self._batch.links[address.number] = {target.number for target in targets}
        for url, written in entry.written.items():
            if (target := self.frontier.find(url)) and target.outcome == Outcome.PENDING:
                target.written = written
        if entry.page:
            # A link may say "sign out" and leave the work to a script.
            for target in filter(None, map(self.frontier.find, entry.page.sign_out_links)):
                if target is not address and not target.roles & Role.SEED:
                    self.frontier.add_mark(target, Mark.SIGNS_OUT)
            self.traps.page_read(address, entry.page, targets)
        elif entry.listing:
            self.traps.listing_read(targets)
        elif entry.body:
            self.traps.file_read(address, entry.body.sha256, entry.format)

    def _follow_references(self, entry: Entry) -> list[Address]:
        address, targets = entry.address, []
        is_seed, only_entries = address.roles & Role.SEED, self._rules.only_entries
        for reference in entry.references:
            if reference.role == Role.FEED:
                if not self.is_own_site(address.url) or (only_entries and not is_seed):
                    continue
                self.sources.remember(reference.url, "sitemap" if "sitemap" in reference.url else "feed", address.url)
            elif only_entries and reference.role == Role.LINK:
                if is_seed and self.is_own_site(reference.url) and is_named_like_a_feed(urls.path(reference.url)):
                    self.frontier.add_source(reference.url, address.seed, Mark.GUESSED)
                continue
            targets.append(self.frontier.follow(address, reference, entry.contexts.get(reference.url)))
        return targets

    def _follow_entries(self, entry: Entry) -> list[Address]:
        address, targets = entry.address, []
        referrer = self.frontier.find(address.referrer) if address.referrer else None
        if referrer and referrer.type == Type.FEED and not address.roles & Role.FEED:
            # An entry that is a feed itself, as where a site answers anything with one.
            return []
        if entry.listing and not entry.is_for_comments:
            self.sources.was_read(address, entry.listing)
        for reference in entry.references:
            if reference.url in entry.old_news:
                targets.append(self.frontier.pass_over(address, reference, "already_seen"))
            else:
                targets.append(self.frontier.follow(address, reference, entry.contexts.get(reference.url)))
                self.frontier.announce(targets[-1], entry.announced.get(reference.url, []))
        return targets

    def _add_capture(self, address: Address, capture: Capture) -> None:
        # A sighting must name a file as its capture does.
        for sighting in capture.sightings:
            sighting["url"] = self.frontier.spelling(sighting["url"])
            if detail := sighting["context"].get("detail_url"):
                sighting["context"]["detail_url"] = self.frontier.spelling(detail)
        self._batch.captures[address.number] = capture
