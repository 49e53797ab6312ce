"""What a format is given to do its work with."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection

from pigcrawl.export.orders import Order, Progress
from pigcrawl.export.planning.plan import IS_OWN_PAGE, IS_WHOLE, Plan, Planned, items
from pigcrawl.extract import urls
from pigcrawl.items import Type
from pigcrawl.store.vault.vault import Place, Vault
from pigcrawl.workers.pool import Pool
from pigcrawl.workers.processes import WorkerError

T = TypeVar("T")

#: Seconds of processor time for one page.
SECONDS = 60


@dataclass
class Work:
    order: Order
    plan: Plan
    #: A folder for what is made on the way.
    scratch: Path
    pool: Pool
    progress: Progress
    #: What could not be written, beside the problems that the plan has.
    failed: dict[str, str] = field(default_factory=dict)

    def counted(self, verb: str, some: Iterable[T], total: int) -> Iterator[T]:
        for done, each in enumerate(some):
            self.progress(done, total, f"{verb} {done + 1:,} of {total:,}")
            yield each

    def each(self, verb: str, *conditions: ColumnElement[bool]) -> Iterator[Planned]:
        return self.counted(verb, self.plan.each(*conditions), self.plan.count(*conditions))

    def process(
        self, function: Callable[..., T], some: Iterable[Planned], *arguments: Any
    ) -> Iterator[tuple[Planned, T | WorkerError]]:
        """What `function(item, *arguments)` gives for each, in order and from worker processes."""
        return self.pool.each(function, some, *arguments, seconds=SECONDS)

    def fail(self, item: Planned, error: WorkerError) -> None:
        self.plan.change("problem", [(item.url, error.reason)])

    def failures(self) -> dict[str, str]:
        return {item.url: item.problem or "" for item in self.plan.each(items.c.problem.is_not(None))} | self.failed

    def period(self) -> tuple[datetime, datetime]:
        """When the first and the last of a collection's files were captured."""
        return self.plan.range(items.c.seen, IS_WHOLE)

    def front_page(self) -> Planned | None:
        """The first of the pages that are nearest to a seed."""
        nearest, _ = self.plan.range(items.c.depth, IS_OWN_PAGE)
        first = next(self.plan.each(IS_OWN_PAGE, items.c.depth == nearest), None)
        # A site that has both has moved to https.
        secure = first and self.plan.find(first.url.replace("http:", "https:", 1))
        return secure if secure and secure.type == Type.PAGE else first

    def site(self) -> str:
        """The name of the site that the export is mostly of."""
        first = self.front_page() or next(self.plan.each(items.c.path.is_not(None)))
        return urls.site(first.url)

    def title(self) -> str:
        front = self.front_page()
        return self.order.title or (front and front.title) or self.site()


@dataclass
class Source:
    """One state of a collection, and whether what it captured while signed in may leave it."""

    connection: Connection
    vault: Vault
    with_signed_in: bool
    #: The values of cookies, to take out wherever a page repeats them.
    secrets: Collection[str]

    def name_of(self, digest: str | None) -> str:
        return self.name_at(self.vault.place(digest) if digest else None)

    def name_at(self, place: Place | None) -> str:
        """A file of the vault, from the collection's folder. No export has a path of the user's machine."""
        return f"vault/{self.vault.name(place)}" if place else ""
