"""The one place where an address that gave a file is settled, and from where a job's work is saved."""

from collections.abc import Callable
from typing import Any

from itemadapter import ItemAdapter

from pigcrawl.crawl.entry import Entry
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.commits import Commits
from pigcrawl.crawl.job.follower import Follower
from pigcrawl.crawl.policy import Policy
from pigcrawl.items import Outcome
from pigcrawl.seeds.seeds import Seed
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.catalog.writing.writer import Batch, Capture

# No new request starts while this many captures wait to be written.
_BACKLOG = 2000
_MAX_NOTES, _FEW_SEEDS = 20, 10


class Recorder:
    """An address's outcome, its capture and the links found on it go into one batch, whichever pipelines are on."""

    def __init__(
        self,
        frontier: Frontier,
        rules: Policy,
        seeds: list[Seed],
        commits: Commits,
        notes: list[str],
        feeds: list[dict[str, Any]],
    ) -> None:
        """`notes` are the job's so far, and `feeds` are those that the collection remembers."""
        self.frontier = frontier
        self.follower = Follower(frontier, rules, seeds, feeds, self.note)
        self._rules, self._commits, self._notes = rules, commits, notes
        self._has_few_sites = not rules.is_wide or len(seeds) <= _FEW_SEEDS
        self._entries: dict[str, Entry] = {}
        self._batch = Batch()
        self._has_news = False
        self._prefixes_saved = 0
        # For each address that is to be withdrawn once it has been settled, the call that does so.
        self._withdrawals: dict[Address, Callable[[], None]] = {}

    @property
    def is_behind(self) -> bool:
        return len(self._batch.captures) > _BACKLOG

    def note(self, line: str) -> None:
        """Add a line to the job's summary."""
        if line not in self._notes and len(self._notes) < _MAX_NOTES:
            self._notes.append(line)
            self._has_news = True

    def note_on_a_site(self, line: str) -> None:
        """Likewise, unless the job has so many sites that their troubles belong in a table."""
        if self._has_few_sites:
            self.note(line)

    def expect(self, entry: Entry) -> None:
        self._entries[entry.address.url] = entry

    def entry(self, item: Any) -> Entry | None:
        """None for an item that an earlier run has recorded, or that is not one of ours."""
        return self._entries.get((item if isinstance(item, dict) else ItemAdapter(item)).get("url", ""))

    def abandon(self, entry: Entry) -> None:
        """Leave the entry's address pending."""
        del self._entries[entry.address.url]
        entry.discard()

    def settle(self, entry: Entry, ending: tuple[Outcome, str] | None = None) -> None:
        """Record an item that has left the pipelines. `ending` is its outcome if it left before it was kept."""
        self.abandon(entry)
        address = entry.address
        # A page that is read again may have lost all its links.
        if (targets := self.follower.follow(entry)) or address.sha256:
            self._batch.links[address.number] = targets
        self._batch.files += filter(None, [entry.file, entry.rendered_file])
        if entry.findings:
            self._batch.findings[address.number] = entry.findings
        if entry.capture:
            self._add_capture(address, entry.capture)
        address.sha256 = entry.body.sha256 if entry.body and not entry.unwanted else None
        if entry.file and entry.file.path:
            self.frontier.settle(address, Outcome.STORED, type=entry.format.type)
        elif ending and not entry.capture:
            self.frontier.settle(address, *ending, type=entry.format.type)
        else:
            self.frontier.settle(address, Outcome.LISTED, type=entry.format.type)
        if withdraw := self._withdrawals.pop(address, None):
            withdraw()

    def withdraw(self, address: Address, reason: str, then: Callable[[], None]) -> None:
        """Fail an address after all, and take its capture back. `then` is called once that is done."""
        if address.outcome == Outcome.PENDING:
            self._withdrawals[address] = lambda: self.withdraw(address, reason, then)
        elif address.outcome != Outcome.FAILED:
            self._batch.captures.pop(address.number, None)
            self._batch.findings.pop(address.number, None)
            self._batch.withdrawn[address.number] = address.sha256
            address.sha256 = address.location = None
            self.frontier.mark(address, Outcome.FAILED, reason)
            then()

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

    async def flush(self) -> bool:
        """Commit what has been settled, and return whether there was any."""
        unchanged = await self._commits.save(self._take_batch)
        for url in unchanged or ():
            self.frontier.mark_unchanged(url)
        return unchanged is not None

    def _take_batch(self) -> Batch | None:
        batch, self._batch = self._batch, Batch()
        batch.addresses = self.frontier.unsaved()
        batch.feeds = self.follower.sources.unsaved()
        if not (batch.addresses or batch.feeds or self._has_news):
            return None
        self._has_news = False
        batch.job = {"counts": self.frontier.counts.copy(), "notes": list(self._notes)}
        if len(learned := self._rules.scope.learned) > self._prefixes_saved:
            batch.job["prefixes"], self._prefixes_saved = list(learned), len(learned)
        return batch

    def _add_capture(self, address: Address, capture: Capture) -> None:
        capture.respell(self.frontier.spelling)
        self._batch.captures[address.number] = capture
