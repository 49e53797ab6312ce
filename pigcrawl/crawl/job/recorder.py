"""Recording what became of each URL that gave an item, in the batch that is committed next."""

from collections.abc import Callable
from typing import Any

from itemadapter import ItemAdapter, is_item

from pigcrawl.crawl.frontier.table import UrlTable
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.job.follower import Follower
from pigcrawl.crawl.notes import Notes
from pigcrawl.items import KEPT, Outcome
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.writing.writer import Batch, Capture

DROPPED = Outcome.SKIPPED, "dropped"

# No new request starts while this many captures wait to be written.
_BACKLOG = 2000


class Recorder:
    """The collector of the next batch. A URL's outcome, its capture and its links always go into the same batch.

    That holds whichever pipelines are on. Without a `follower`, links are not followed.
    """

    def __init__(self, table: UrlTable, notes: Notes, follower: Follower | None = None) -> None:
        self._table, self._notes, self._follower = table, notes, follower
        self._batch = Batch()
        #: By URL, the items that have been made and have not left the pipelines yet.
        self._tracked: dict[str, CrawledItem] = {}
        #: For a URL that is to be withdrawn as soon as it is settled, the call that does so.
        self._withdrawals: dict[Address, Callable[[], None]] = {}

    @property
    def is_behind(self) -> bool:
        return len(self._batch.captures) > _BACKLOG

    def track(self, item: CrawledItem) -> CrawledItem:
        """Remember an item that is about to be yielded, in case a middleware copies it or drops it."""
        self._tracked[item.address.url] = item
        return item

    def recognise(self, item: Any) -> CrawledItem | None:
        """The tracked item that `item` is, or was copied from. None for any other, such as a resumed job's own."""
        if isinstance(item, CrawledItem):
            return item if item.address.url in self._tracked else None
        original = self._tracked.get(str(ItemAdapter(item).get("url"))) if is_item(item) else None
        # Where a subclass has made items of its own from the page, the URL alone does not tell.
        is_in_doubt = original is not None and original.address.marks & Mark.HAS_CUSTOM_OUTPUT
        return None if original is None or (is_in_doubt and not original.is_source_of(item)) else original

    def abandon(self, item: CrawledItem) -> None:
        """Stop tracking an item, and leave its URL pending."""
        item.content.discard()
        self._tracked.pop(item.address.url, None)

    def settle(self, item: CrawledItem, otherwise: tuple[Outcome, str] | None = None) -> None:
        """Record an item that has left the pipelines. `otherwise` is its outcome if it left without a capture."""
        address, content, rows = item.address, item.content, item.rows
        self.abandon(item)
        self._batch.files += filter(None, [rows.file, rows.rendered])
        if address.type and address.outcome in KEPT:
            # A spider has yielded the same item twice.
            return
        # A page that is read again may have lost all its links.
        if self._follower and ((targets := self._follower.follow(item)) or address.sha256):
            self._batch.links[address.number] = targets
        if item.findings:
            self._batch.findings[address.number] = item.findings
        if rows.capture:
            self._add_capture(address, rows.capture)
        address.sha256 = content.body.sha256 if content.body and not item.skip_reason else None
        if otherwise and not rows.capture:
            self._table.settle(address, *otherwise, type=content.format.type)
        else:
            self._table.settle(
                address, Outcome.STORED if rows.is_in_vault else Outcome.LISTED, None, content.format.type
            )
        if withdraw := self._withdrawals.pop(address, None):
            withdraw()

    def settle_lost(self, outcome_of: Callable[[Address], tuple[Outcome, str]]) -> None:
        """Settle the items that never reached the pipelines. Call it only when the spider is idle."""
        for item in list(self._tracked.values()):
            self.settle(item, outcome_of(item.address))

    def withdraw(self, address: Address, reason: str, then: Callable[[], None]) -> None:
        """Fail a URL after all, and take its capture back. `then` is called once that is done."""
        if address.outcome == Outcome.PENDING:
            self._withdrawals[address] = lambda: self.withdraw(address, reason, then)
        elif address.outcome != Outcome.FAILED:
            self._batch.captures.pop(address.number, None)
            self._batch.findings.pop(address.number, None)
            self._batch.withdrawn[address.number] = address.sha256
            address.sha256 = address.location = None
            self._table.set_outcome(address, Outcome.FAILED, reason)
            then()

    def redirected(self, address: Address, capture: Capture) -> None:
        address.location = capture.location
        self._add_capture(address, capture)
        self._table.settle(address, Outcome.REDIRECTED)

    def deleted(self, address: Address) -> None:
        """Record that a file has left its repository."""
        self._add_capture(address, Capture(address.url))
        self._table.settle(address, Outcome.SKIPPED, "deleted")

    def set_links(self, address: Address, targets: set[int]) -> None:
        """Replace the links of a URL that has been committed."""
        self._batch.links[address.number] = targets

    def save_linked_text(self, url: str, text: str) -> None:
        self._batch.linked_texts[url] = text

    def amend(self, capture_id: int, **values: object) -> None:
        """Change columns of a capture that has been committed."""
        self._batch.amendments.setdefault(capture_id, {}).update(values)

    def take_batch(self) -> Batch | None:
        """All that has changed since the last call; None if nothing has."""
        batch, self._batch = self._batch, Batch()
        batch.addresses = self._table.unsaved()
        batch.referrers = self._table.referrer_numbers(batch.addresses)
        batch.job = {"counts": self._table.counts.copy(), "notes": list(self._notes.lines)}
        if self._follower:
            self._follower.add_news(batch)
        has_news, self._notes.has_news = self._notes.has_news, False
        return (
            batch
            if batch.addresses
            or batch.files
            or batch.links
            or batch.linked_texts
            or batch.feeds
            or batch.patterns
            or batch.novelty
            or has_news
            or batch.amendments
            or batch.job.keys() - {"counts", "notes", "scope"}
            else None
        )

    def _add_capture(self, address: Address, capture: Capture) -> None:
        capture.respell(self._table.spelling)
        self._batch.captures[address.number] = capture
