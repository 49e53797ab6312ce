"""What the writer of each format is given: the export in progress, and the collection that it reads."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from pigcrawl.errors import NotFoundError
from pigcrawl.export.orders import ExportOptions, Progress
from pigcrawl.export.planning.plan import IS_OWN_PAGE, Plan, PlanRow
from pigcrawl.extract import packed, urls
from pigcrawl.extract.boilerplate.hiding import Linked, nothing_linked
from pigcrawl.extract.boilerplate.repetition import Repeated
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import CatalogRow, Connection
from pigcrawl.store.catalog.writing.screenshots import of_capture
from pigcrawl.store.home import Home
from pigcrawl.store.vault.vault import Place, Vault, digest_of
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import WorkerError

T = TypeVar("T")

#: Seconds of processor time for one page.
SECONDS = 60


@dataclass
class ExportRun:
    """One export in progress: its options, plan, scratch folder and worker processes."""

    order: ExportOptions
    plan: Plan
    #: A folder for intermediate files.
    scratch: Path
    pool: WorkerPool
    progress: Progress
    #: What could not be written and why, in addition to the `problem` of each row in the plan.
    failed: dict[str, str] = field(default_factory=dict)
    #: Gives the lines that a page's site repeats.
    repeated: Callable[[PlanRow], Repeated] = lambda _: frozenset()
    #: Gives the look-up for a page's stylesheets and scripts that are not in the plan.
    linked: Callable[[PlanRow], Linked] = lambda _: nothing_linked
    #: For each role, how many pages of it a book leaves out.
    left_out: Counter[str] = field(default_factory=Counter)

    def counted(self, verb: str, some: Iterable[T], total: int) -> Iterator[T]:
        for done, each in enumerate(some):
            self.progress(done, total, f"{verb} {done + 1:,} of {total:,}")
            yield each

    def each(self, verb: str, *conditions: str) -> Iterator[PlanRow]:
        return self.counted(verb, self.plan.each(*conditions), self.plan.count(*conditions))

    def process(
        self, function: Callable[..., T], some: Iterable[PlanRow], *arguments: Any
    ) -> Iterator[tuple[PlanRow, T | WorkerError]]:
        """Call `function(item, *arguments)` for each item in worker processes, and yield the results in order."""
        return self.pool.each(function, some, *arguments, seconds=SECONDS)

    def process_content(
        self, function: Callable[[PlanRow, Path, Repeated, Linked], T], some: Iterable[PlanRow]
    ) -> Iterator[tuple[PlanRow, T | WorkerError]]:
        """Like `process`, for a function that also takes the plan's path, and what `repeated` and `linked` give."""
        found = self.pool.where_needed(
            function, some, lambda item: (item, self.plan.path, self.repeated(item), self.linked(item)), seconds=SECONDS
        )
        return cast(Iterator[tuple[PlanRow, T | WorkerError]], found)

    def fail(self, item: PlanRow, error: WorkerError) -> None:
        self.plan.change("problem", [(item.url, error.reason)])

    def failures(self) -> dict[str, str]:
        return {item.url: item.problem or "" for item in self.plan.each("problem IS NOT NULL")} | self.failed

    def screenshots(self, source: "CollectionSnapshot") -> Iterator[tuple[PlanRow, Path]]:
        """Yield each page that has a screenshot which may be exported, with that file."""
        for page in self.each("screenshot", IS_OWN_PAGE, "NOT shows_withheld"):
            if digest := of_capture(source.connection, page.capture or 0):
                if path := source.intact(digest):
                    yield page, path
                else:
                    self.failed[f"the screenshot of {page.url}"] = "damaged"

    def front_page(self) -> PlanRow | None:
        """The first page at the lowest depth."""
        first = next(self.plan.each(IS_OWN_PAGE, by="depth, position"), None)
        # A site that has this page under both schemes has moved to https.
        secure = first and self.plan.find(first.url.replace("http:", "https:", 1))
        return secure if secure and secure.type == Type.PAGE else first

    def site(self) -> str:
        """The name of the export's main site."""
        first = self.front_page() or next(self.plan.each("path IS NOT NULL"))
        return urls.site(first.url)

    def title(self) -> str:
        front = self.front_page()
        return self.order.title or (front and front.title) or self.site()


@dataclass
class CollectionSnapshot:
    """A snapshot of the collection that is exported, and whether to include what was captured while signed in."""

    connection: Connection
    vault: Vault
    home: Home
    with_signed_in: bool
    #: Cookie values, to remove wherever a page repeats them.
    secrets: Collection[str]

    def allowed(self, rows: Iterable[CatalogRow]) -> list[CatalogRow]:
        """The rows that may be exported, going by their `signed_in`."""
        return [row for row in rows if self.with_signed_in or not row.signed_in]

    def intact(self, digest: str) -> Path | None:
        """The path of a file for `packed.read`, unless the file is missing or damaged."""
        with suppress(NotFoundError, packed.DamagedError):
            return path if digest_of(path := self.vault.stored(digest)) == digest else None
        return None

    def name_of(self, digest: str | None) -> str:
        return self.name_at(self.vault.place(digest) if digest else None)

    def name_at(self, place: Place | None) -> str:
        """A vault file's path from the collection's folder, so that no export reveals a path of the user's machine."""
        return f"vault/{self.vault.name(place)}" if place else ""
