"""The table with a row for each passage of a page or a document."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Any, NamedTuple

from pigcrawl.export.tables.choosing import KeptCapture, TableScope
from pigcrawl.export.tables.formats import Record, TableLayout
from pigcrawl.export.work import SECONDS
from pigcrawl.extract.readable.passages import Passage, Stored, passages_of
from pigcrawl.items import PageRole, Type
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.stored_texts import StoredTexts
from pigcrawl.store.chunking import chunks
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import WorkerError

_FIRST = (
    "id",
    "url",
    "source",
    "title",
    "headings",
    "page",
    "position",
    "type",
    "role",
    "date",
    "job",
    "sha256",
    "gone",
)
PASSAGES = TableLayout("passages", _FIRST, ("text",))
CHANGES = TableLayout("passages", ("change", *_FIRST), ("text",))

_TYPES = (Type.PAGE, Type.FILE)
_OWN_ROLES = (None, PageRole.CONTENT, PageRole.INDEX)


class _Loaded(NamedTuple):
    copy: KeptCapture
    row: CatalogRow
    stored: Stored


class PassageRows:
    """The maker of one table's rows. It adds what it cannot read to `failed`."""

    def __init__(self, choice: TableScope, pool: WorkerPool, size: int, failed: dict[str, str]) -> None:
        self._choice, self._pool, self._size, self._failed = choice, pool, size, failed
        self._texts = StoredTexts(choice.connection, choice.source.vault, choice.source.home)

    def all(self) -> Iterator[Record]:
        lost = self._choice.lost_since(0)
        for copy, rows in self._read(_once(self._choice.copies(_TYPES))):
            yield from (row | {"gone": row["gone"] or lost.get(copy.url)} for row in rows)

    def changed_since(self, earlier: TableScope, *, is_one_job: bool) -> Iterator[Record]:
        """Yield what differs from the `earlier` job. A page that was only not reached this time is not removed."""
        before = {copy.url: copy for copy in _once(earlier.copies(_TYPES))}
        sites, since = {copy.domain for copy in before.values()}, max(earlier.jobs, default=0)
        gone = self._choice.lost_since(since)

        def pairs() -> Iterator[KeptCapture]:
            for copy in _once(self._choice.copies(_TYPES)):
                if copy.job and copy.job.id > since and (is_one_job or copy.domain in sites) and copy.url not in gone:
                    old = before.pop(copy.url, None)
                    yield from [] if old and old.capture_id == copy.capture_id else filter(None, [old, copy])

        for url, read in groupby(self._read(pairs()), lambda each: each[0].url):
            *old, new = (rows for _, rows in read)
            if url not in self._failed:
                yield from _differences(old[0] if old else [], new)
        for _, rows in self._read(copy for copy in before.values() if copy.url in gone):
            yield from _differences(rows, [])

    def _read(self, copies: Iterable[KeptCapture]) -> Iterator[tuple[KeptCapture, list[Record]]]:
        def loaded() -> Iterator[_Loaded]:
            for some in chunks(copies, 20):
                found = self._texts.of([copy.capture_id for copy in some])
                yield from (_Loaded(copy, *found[copy.capture_id]) for copy in some)

        def call_for(each: _Loaded) -> tuple[Any, ...] | None:
            return (each.stored, self._size) if each.stored.text and each.row.role in _OWN_ROLES else None

        for each, found in self._pool.where_needed(passages_of, loaded(), call_for, seconds=SECONDS):
            if isinstance(found, WorkerError):
                self._failed[each.copy.url], found = found.reason, None
            yield each.copy, [self._row(each, passage, number) for number, passage in enumerate(found or (), 1)]

    def _row(self, loaded: _Loaded, passage: Passage, position: int) -> Record:
        copy, row, _ = loaded
        facts = {"type": row.type, "role": row.role, "sha256": row.sha256, "gone": self._choice.gone.get(copy.url)}
        return asdict(passage) | facts | {"position": position, "date": copy.time[:10], "job": copy.job and copy.job.id}


def _once(copies: Iterable[KeptCapture]) -> Iterator[KeptCapture]:
    """Each URL once. Several rows of a list, or several studies, may have the same one."""
    seen = set[str]()
    for copy in copies:
        if copy.url not in seen:
            seen.add(copy.url)
            yield copy


def _differences(old: list[Record], new: list[Record]) -> Iterator[Record]:
    before = {row["id"]: row for row in old}
    for row in new:
        if (was := before.pop(row["id"], None)) is None:
            yield row | {"change": "added"}
        elif (was["text"], was["headings"]) != (row["text"], row["headings"]):
            yield row | {"change": "changed"}
    yield from (row | {"change": "removed"} for row in before.values())
