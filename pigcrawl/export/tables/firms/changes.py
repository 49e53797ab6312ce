"""The table of what became of each firm between two sweeps."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.export.orders import Exported, ExportOptions, Progress
from pigcrawl.export.tables import page_fields
from pigcrawl.export.tables.choosing import TableScope
from pigcrawl.export.tables.firms import facts, listed, runs, sentences, swept
from pigcrawl.export.tables.firms.runs import State, Visit
from pigcrawl.export.tables.formats import Record, TableLayout, counted
from pigcrawl.export.tables.page_fields import StoredPage
from pigcrawl.extract.records import page_records
from pigcrawl.extract.records.postal.address import Address
from pigcrawl.items import Type
from pigcrawl.store.catalog.crawls.jobs import Job
from pigcrawl.workers.pool import WorkerPool

_SIDES = ("old", "new")
_COMPARED = ("job", "date", "status", "reason", "target", "address", "vat_number", "company_number")
CHANGES = TableLayout(
    "changes",
    ("identifier", "domain", "change", *(f"{side}_{name}" for name in _COMPARED for side in _SIDES)),
    ("added", "removed"),
)
_OWN_FIELDS = frozenset({"zipcode", "address", "errors", *facts.SOURCES})

_Read = list[tuple[StoredPage, Record]]


def table(
    order: ExportOptions,
    choice: TableScope,
    all_jobs: list[Job],
    pool: WorkerPool,
    done: Exported,
    scratch: Path,
    progress: Progress,
) -> tuple[TableLayout, Iterable[Record]]:
    """Compare the scope's latest sweep with the job `order.against`, or else with the sweep before it."""
    if not choice.sweeps():
        raise NotFoundError(
            "changes are between two sweeps, and " + (f"job {order.job} is none" if order.job else "none has run")
        )
    job = choice.sweeps()[-1]
    against = next((each for each in all_jobs if each.id == order.against), None)
    if against and (not against.traits.has_list or against.id >= job.id):
        raise ArgumentError(f"wrong --against {against.id}: give a sweep from before job {job.id}")
    earlier = (
        [against, *runs.of_the_same_study(choice.connection, against, all_jobs)]
        if against
        else runs.of_the_same_study(choice.connection, job, all_jobs)
    )
    comparison = _Comparison(choice, job, earlier, pool, order.addon, done.failed)
    rows = swept.spooled(counted(comparison.rows(), progress), scratch, ours := {*CHANGES.first, *CHANGES.last})
    done.notes += comparison.summary()
    return swept.with_list(CHANGES, rows, choice, [job], ours, done)


class _Comparison:
    def __init__(
        self,
        choice: TableScope,
        job: Job,
        earlier: Sequence[Job],
        pool: WorkerPool,
        addon: Path | None,
        failed: dict[str, str],
    ) -> None:
        self._choice, self._job, self._earlier = choice, job, earlier
        self._pool, self._addon, self._failed = pool, addon, failed
        self._visits = cache(lambda number: runs.visits(choice.of_job(earlier[number]), earlier[number]))
        self._counts, self._dropped = Counter[str](), 0

    def rows(self) -> Iterator[Record]:
        now, before = runs.visits(self._choice, self._job), self._visits(0) if self._earlier else {}
        self._dropped = len(before.keys() - now.keys())
        for name, new in now.items():
            if any(map(self._choice.covers_domain, new.walks)):
                row = self._row(name, before.get(name), new)
                self._counts[row["change"]] += 1
                own = [walk.row for walk in new.walks]
                cells = listed.distinct((each.cells for each in own), [each.domain for each in own])[0]
                yield row | {listed.CELLS: cells}

    def summary(self) -> list[str]:
        counts = ", ".join(f"{count:,} {change}" for change, count in self._counts.most_common()) or "no firm"
        if not self._earlier:
            return [f"Job {self._job.id} has no earlier sweep of its list to be compared with: {counts}."]
        dropped = f" {self._dropped:,} of the earlier list are not in this one." * bool(self._dropped)
        return [f"Job {self._job.id} against job {self._earlier[0].id}: {counts}.{dropped}"]

    def _row(self, name: str, old: Visit | None, new: Visit) -> Record:
        old_pages, new_pages = self._read(old), self._read(new)
        row: Record = {"identifier": new.outcome["identifier"], "domain": new.outcome["domain"]}
        values = [_values(visit, pages) for visit, pages in ((old, old_pages), (new, new_pages))]
        row |= {
            f"{side}_{field}": own.get(field)
            for field in values[0] | values[1]
            for side, own in zip(_SIDES, values, strict=True)
        }
        added, removed, differs = list[str](), list[str](), False
        last = old if old and old.state == State.REACHED else self._last_reached(name)
        if last and new.state == State.REACHED:
            added, removed, differs = self._differences(
                last, old_pages if last is old else self._read(last), new, new_pages
            )
        change = _change(old, new, was_reached=bool(last), differs=differs or bool(added or removed))
        return row | {"change": change, "added": "\n".join(added), "removed": "\n".join(removed)}

    def _last_reached(self, name: str) -> Visit | None:
        found = (self._visits(number).get(name) for number in range(len(self._earlier)))
        return next((visit for visit in found if visit and visit.state == State.REACHED), None)

    def _read(self, visit: Visit | None) -> _Read:
        loaded = list(page_fields.loaded(self._choice.source, visit.copies())) if visit else []
        found = list(
            page_fields.with_records(self._pool, (page for page in loaded if page.row.type == Type.PAGE), self._addon)
        )
        for page, fields in found:
            self._failed |= page_fields.failures(page.known | fields)
        return [*found, *((page, {}) for page in loaded if page.row.type != Type.PAGE)]

    def _differences(
        self, old: Visit, old_pages: _Read, new: Visit, new_pages: _Read
    ) -> tuple[list[str], list[str], bool]:
        """The sentences that were added and removed, and whether any field differs."""
        before, after = ({runs.place(each[0].copy.url): each for each in pages} for pages in (old_pages, new_pages))
        # A page that only one sweep has read counts if the other shows that it was not there.
        sides = [
            [each for place, each in own.items() if place in theirs or other.lacks(each[0].copy.url)]
            for own, theirs, other in ((before, after, new), (after, before, old))
        ]
        same = {place for place in before.keys() & after.keys() if _is_same(before[place][0], after[place][0])}
        texts = [self._texts([page for page, _ in side if runs.place(page.copy.url) not in same]) for side in sides]
        everything = [
            [sentences.text_of(page) for page, _ in pages] if any(texts) else [] for pages in (old_pages, new_pages)
        ]
        added = sentences.only_in(texts[1], [*texts[0], *everything[0]])
        removed = sentences.only_in(texts[0], [*texts[1], *everything[1]])
        first, second = map(_field_sets, sides)
        return added, removed, any(first[name] != second[name] for name in first.keys() & second.keys())

    def _texts(self, pages: list[StoredPage]) -> list[sentences.Text]:
        """These pages differ, and so are worth a parse that finds their content."""
        found = self._pool.where_needed(
            sentences.content_of,
            pages,
            lambda page: (page.html, page.copy.url, page.linked) if page.html and page.row.type == Type.PAGE else None,
            seconds=page_records.SECONDS,
        )
        return [sentences.text_of(page, main if isinstance(main, str) else None) for page, main in found]


def _change(old: Visit | None, new: Visit, *, was_reached: bool, differs: bool) -> str:
    was = old.state if old else State.UNTRIED
    if new.state in (State.PARKED, State.BLOCKED):
        return str(new.state)
    if new.state == State.UNTRIED or (
        new.state == State.DEAD and not was_reached and was in (State.DEAD, State.UNTRIED)
    ):
        return "never_reached"
    if new.state == State.DEAD:
        return "gone"
    if not old or (was == State.UNTRIED and not was_reached):
        return "new"
    if new.target != old.target and (was in (State.REACHED, State.ELSEWHERE) or new.outcome["moved_to"]):
        return "moved"
    if was not in (State.REACHED, State.ELSEWHERE):
        return "back"
    return "changed" if differs else "same"


def _is_same(old: StoredPage, new: StoredPage) -> bool:
    return bool(old.row.text == new.row.text or (old.row.same_as or old.row.id) == (new.row.same_as or new.row.id))


def _values(visit: Visit | None, pages: _Read) -> Record:
    """A side's columns, without their prefix."""
    if not visit:
        return {}
    records = [page.known | fields for page, fields in pages]
    address, found = facts.address(records), facts.numbers(records)
    own = {name: visit.outcome[name] for name in ("job", "date", "status", "reason")}
    addon = {name: sorted(values) for name, values in _field_sets(pages).items() if name not in _OWN_FIELDS}
    return addon | own | {"target": visit.target, "address": str(address) if address else None} | found


def _field_sets(pages: _Read) -> dict[str, set[str]]:
    """The distinct values of the addresses, the numbers and each of an add-on's fields. One that failed is left out."""
    found: dict[str, set[str]] = {}
    failed = {name for _, fields in pages for name in fields.get("errors", ())}
    for name, value in (field for _, fields in pages for field in fields.items()):
        if name == "postal_addresses":
            value = [facts.address_key(Address(**each)) for each in value]
        if not (name.startswith("meta_") or name in ("zipcode", "address", "errors", *failed)):
            found.setdefault(name, set()).update(facts.values_of(value))
    return found
