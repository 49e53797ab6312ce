"""The job's URLs while it runs: finding them, counting them, and knowing which have yet to be saved."""

import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import KEPT, Facts, Outcome, Shortfall, Type
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.crawls.overflow import Overflow

_MAY_PASS = {Shortfall.NO_BROWSER, Shortfall.RENDER_FAILED, Shortfall.DATA_FAILED}


class UrlTable:
    """The job's rows of the `addresses` table, in memory. `scratch` is a folder for this run alone."""

    def __init__(self, scratch: Path) -> None:
        #: The URLs by outcome, and the kept ones by type.
        self.counts: Counter[str] = Counter()
        self.reasons: Counter[str | None] = Counter()
        #: How many URLs have been read far enough to have a type.
        self.typed_count = 0
        self.known = Overflow(scratch / "addresses.db")
        self._unsaved: dict[Address, None] = {}
        #: How many URLs the job has met, which is the number of the next.
        self.size = 0
        self._pages = 0

    def find(self, url: str) -> Address | None:
        return self.known.get(identity.key(url))

    def referrer(self, address: Address) -> Address | None:
        return self.find(address.referrer) if address.referrer else None

    def spelling(self, url: str) -> str:
        """`url` as it was written when this job first met it."""
        address = self.find(url)
        return address.url if address else url

    def add(self, address: Address) -> Address:
        """Give a new URL the next number. Its row is saved only once it changes."""
        address.number = self.size
        self._remember(address)
        return address

    def settle(self, address: Address, outcome: Outcome, reason: str | None = None, type: str | None = None) -> None:
        """Give a URL its final outcome."""
        address.settled_at = int(time.time())
        self.set_outcome(address, outcome, reason, type)

    def set_outcome(
        self, address: Address, outcome: Outcome, reason: str | None = None, type: str | None = None
    ) -> None:
        self._count(address, -1)
        address.outcome, address.reason, address.type, address.trap = outcome, reason, type, None
        self._count(address, +1)
        self._unsaved[address] = None

    def add_mark(self, address: Address, marks: int) -> None:
        if marks & ~address.marks:
            address.marks |= marks
            self._unsaved[address] = None

    def add_facts(self, address: Address, facts: Facts) -> None:
        address.facts = (address.facts or Facts()) | facts
        self._unsaved[address] = None

    def set_shortfalls(self, address: Address, shortfalls: list[str]) -> None:
        """Say what a page may lack. `retry` fetches it again if another visit may do better."""
        if shortfalls or address.marks & Mark.FALLS_SHORT:
            self.add_facts(address, Facts(shortfalls=shortfalls))
            address.marks &= ~(Mark.FALLS_SHORT | Mark.INCOMPLETE)
            address.marks |= Mark.FALLS_SHORT * bool(shortfalls) | Mark.INCOMPLETE * bool(_MAY_PASS & {*shortfalls})

    def mark_unchanged(self, url: str) -> None:
        """Note that the catalog found a stored URL to be unchanged. It has already saved that."""
        if (address := self.find(url)) and address.outcome == Outcome.STORED:
            self._count(address, -1)
            address.outcome = Outcome.UNCHANGED
            self._count(address, +1)

    def unsaved(self) -> list[Address]:
        """Copies of the rows that have changed since the last call."""
        rows = [Address(*address.values()) for address in self._unsaved]
        self._unsaved.clear()
        return rows

    def referrer_numbers(self, rows: Iterable[Address]) -> dict[str, int]:
        """The numbers of the pages that these rows were skipped on. Those are saved with them at the latest."""
        urls = {row.referrer for row in rows if row.outcome == Outcome.SKIPPED and row.referrer}
        return {url: page.number for url in urls if (page := self.find(url)) and page.type and page.url == url}

    def _remember(self, address: Address) -> None:
        self.known.add(identity.key(address.url), address)
        self.size = address.number + 1
        self._count(address, +1)

    def _count(self, address: Address, step: int) -> None:
        self.counts[address.outcome] += step
        self.reasons[address.reason] += step
        self.typed_count += step * bool(address.type)
        if address.type and address.outcome in KEPT:
            self.counts[address.type] += step
            self._pages += step * (address.type == Type.PAGE and not address.roles & Role.FRAME)
