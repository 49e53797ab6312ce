"""Extracting the fields of stored pages, in worker processes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pigcrawl.export.orders import READABLE
from pigcrawl.export.tables.choosing import KeptCapture
from pigcrawl.export.tables.formats import Record
from pigcrawl.export.work import CollectionSnapshot
from pigcrawl.extract import packed
from pigcrawl.extract.boilerplate.hiding import Linked
from pigcrawl.extract.readable import reading
from pigcrawl.extract.records import page_records, stored_pages
from pigcrawl.extract.records.page_records import SHOWN_PARTS
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.content.captures import shown_type
from pigcrawl.store.catalog.content.repeats import Repeats
from pigcrawl.store.catalog.exports import table_queries
from pigcrawl.store.catalog.linked_files import linked_files
from pigcrawl.store.chunking import chunks
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import WorkerError


@dataclass
class StoredPage:
    """A stored page, with what the catalog knows about it."""

    copy: KeptCapture
    #: The first fields of its record, its language, and what its job's spider extracted.
    known: Record
    language: str | None
    findings: Record
    #: None if the vault does not have the HTML.
    html: stored_pages.StoredHtml | None
    #: The catalog's row for the capture.
    row: CatalogRow
    linked: Linked
    #: `with_records` sets this, if the record has SHOWN_PARTS.
    shown_parts: dict[str, str] = field(default_factory=dict)

    @property
    def without_menus(self) -> str:
        """The text without what is hidden, or the lines that the crawl found in menus, sidebars and footers."""
        around = set(self.row.outline["boilerplate"] if self.row.outline else ())
        lines = (each for each in enumerate((self.row.text or "").split("\n")) if each[0] not in around)
        return "\n".join(filter(None, (self.shown_parts.get(str(number), line) for number, line in lines)))


def loaded(source: CollectionSnapshot, copies: Iterable[KeptCapture]) -> Iterator[StoredPage]:
    for some in chunks(copies, 100):
        rows = table_queries.pages(source.connection, [copy.capture_id for copy in some])
        found: dict[tuple[int, int | None], Record] = {}
        paths = source.vault.paths([digest for row in rows.values() if (digest := row.rendered or row.sha256)])
        for job in {copy.part for copy in some if copy.job}:
            own = table_queries.findings_of(source.connection, job, [copy.number for copy in some])
            found |= {(row.job_id, row.number): row.found for row in own}
        for copy in some:
            row, html = rows[copy.capture_id], None
            owner = {"domain": copy.domain, "identifier": copy.identifier, "level": copy.level}
            known = page_records.known(owner, copy.url, row.title or "", row.text or "", copy.time)
            if path := paths.get(row.rendered or row.sha256):
                html = stored_pages.StoredHtml(path, shown_type(row))
                known["path"] = source.name_at(path)
            findings, linked = found.get((copy.part, copy.number), {}), linked_files(source.home, row.made_by)
            yield StoredPage(copy, known, row.language, findings, html, row, linked)


def with_records(
    pool: WorkerPool, pages: Iterable[StoredPage], addon: Path | None, *, finds_hidden: bool = False
) -> Iterator[tuple[StoredPage, Record]]:
    """Yield each page with its fields. The crawl's are reused, unless an extractor is given and the HTML is stored."""

    def call_for(page: StoredPage) -> tuple[Any, ...] | None:
        if not page.html:
            return None if "record" in page.findings else (None, page.known, None)
        is_done = "record" in page.findings and not (addon or finds_hidden)
        return None if is_done else (page.html, page.known, addon, page.linked if finds_hidden else None)

    for page, fields in pool.where_needed(stored_pages.record, pages, call_for, seconds=page_records.SECONDS):
        if isinstance(fields, WorkerError):
            # Try without the extractor, and then without the HTML too: the stored text still gives the postcodes.
            tries = ((html, page.known, None) for html in (page.html, None))
            plain = pool.where_needed(stored_pages.record, tries, lambda call: call, seconds=page_records.SECONDS)
            call, less = next(((c, f) for c, f in plain if isinstance(f, dict)), ((None,), {}))
            fields = less | (
                page_records.EXTRACTOR_DIED if call[0] else {"errors": {"page": str(fields) or fields.reason}}
            )
        elif addon and not page.html:
            fields = (fields or {}) | {"errors": {"addon": "its HTML was not kept"}}
        old, new = dict(page.findings.get("record", {})), fields or {}
        page.shown_parts = old.pop(SHOWN_PARTS, {}) | new.pop(SHOWN_PARTS, {})
        # The crawl's extractor may have given one of our own fields another value.
        yield page, old if old and not addon else _merged(old, new)


def with_content(
    source: CollectionSnapshot, pool: WorkerPool, records: Iterable[tuple[StoredPage, Record]], columns: Sequence[str]
) -> Iterator[tuple[StoredPage, Record]]:
    """Add these `columns`, and those of READABLE that the page's item had. Any stored HTML is read again."""
    repeats = Repeats(source.connection)

    def names(page: StoredPage) -> list[str]:
        return [name for name in READABLE if name in columns or getattr(page.row, name) is not None]

    def call_for(record: tuple[StoredPage, Record]) -> tuple[Any, ...] | None:
        if not ((page := record[0]).html and names(page)):
            return None
        return (
            packed.read(page.html.path),
            page.copy.url,
            page.html.content_type,
            repeats.around(page.copy.url, page.row.made_by),
            page.linked,
        )

    for (page, fields), content in pool.where_needed(reading.read, records, call_for, seconds=page_records.SECONDS):
        found = {
            name: getattr(content if isinstance(content, reading.Readable) else page.row, name) for name in names(page)
        }
        why = content.reason if isinstance(content, WorkerError) else "its HTML was not kept"
        errors = {name: why for name, value in found.items() if value is None} | fields.get("errors", {})
        yield page, found | fields | ({"errors": errors} if errors else {})


def _merged(old: Record, new: Record) -> Record:
    """Merge two records. Fields from an earlier extractor stay beside those from a later one."""
    redone = {*new, "addon"} if new else set()
    errors = {name: why for name, why in old.get("errors", {}).items() if name not in redone} | new.get("errors", {})
    fields = {name: value for name, value in (old | new).items() if name != "errors"}
    return fields | {"errors": errors} if errors else fields


def failures(record: Record) -> dict[str, str]:
    return {f"the field {name} of {record['url']}": problem for name, problem in record.get("errors", {}).items()}
