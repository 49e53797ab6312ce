"""Merging page records, in any order, into one record for each domain and identifier. They are grouped on disk."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeGuard

from pigcrawl.errors import ArgumentError
from pigcrawl.export.tables.firms import facts, listed
from pigcrawl.export.tables.formats import Record, TableLayout, as_json
from pigcrawl.export.tables.pages import PAGES, TOPIC_FIELDS
from pigcrawl.store import sqlite_files

DOMAINS = TableLayout(
    "domains", ("domain", "identifier", "pages", "date", "zipcode", "address"), (*facts.COLUMNS, "main_text", "text")
)
#: A record with this key is not a page, but the outcome of a whole domain.
STATUS = "status"
#: A page's record may have these keys: which run it is of, if each has a row; the queries that it matches; and
#: whether it is a document.
RUN, MATCHES, IS_DOCUMENT = "run of the sweep", "matched queries", "is a document"

_NOT_COUNTED = frozenset({*PAGES.first, *TOPIC_FIELDS, *facts.SOURCES, "text", RUN, MATCHES, IS_DOCUMENT})
_SITE = re.compile(r"^https?://(?:www\.)?")
_MAX_LINE = 256 * 2**20
_SCHEMA = "CREATE TABLE records (key TEXT, record TEXT); CREATE INDEX by_key ON records (key)"


def consolidated(records: Iterable[Record], scratch: Path, queries: Sequence[str] = ()) -> Iterator[Record]:
    """Yield the merged records in the order of each domain's first record. Only one domain is in memory at a time."""
    with closing(sqlite_files.scratch(scratch / "domains.db", _SCHEMA)) as database, database:
        rows = ((as_json(_owner(record)), as_json(_lean(record))) for record in records)
        database.executemany("INSERT INTO records VALUES (?, ?)", rows)
        for (key,) in database.execute("SELECT key FROM records GROUP BY key ORDER BY min(rowid)"):
            own = database.execute("SELECT record FROM records WHERE key = ? ORDER BY rowid", (key,))
            yield from _rows(json.loads(key), (json.loads(record) for (record,) in own), queries)


def read(path: Path, failed: dict[str, str]) -> Iterator[Record]:
    """Yield an NDJSON file's page records, and note other lines in `failed`. Raises ArgumentError if it has none."""
    count = 0
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE), b""), 1):
            if len(line) == _MAX_LINE:
                raise ArgumentError(f"line {number} of {path} is over {_MAX_LINE // 2**20} MiB: give NDJSON")
            try:
                record = json.loads(line) if line.strip() else None
            except (ValueError, RecursionError):
                record = {}
            if _is_page_record(record):
                count += 1
                yield {name: value for name, value in record.items() if name != STATUS}
            elif record is not None:
                failed[f"line {number} of {path.name}"] = "it is no page record"
            if not count and len(failed) >= 100:
                break
    if not count:
        raise ArgumentError(f"{path} has no page record: give the NDJSON that `export pages -o pages.ndjson` writes")


def _is_page_record(record: object) -> TypeGuard[Record]:
    if not isinstance(record, dict) or not isinstance(record.get("domain"), str):
        return False
    return "pages" not in record and not isinstance(record.get("zipcode"), dict)


def _owner(record: Record) -> list[Any]:
    identifier = record.get("identifier")
    name = record["domain"] if identifier in (None, "") else str(identifier)
    # Rows with no usable URL have nothing to merge.
    return [record["domain"], name, record.get(RUN), None if record["domain"] else record.get("line")]


def _lean(record: Record) -> Record:
    lean = {name: value for name, value in record.items() if not name.startswith("meta_") and name not in TOPIC_FIELDS}
    return lean | ({"errors": list(lean["errors"])} if isinstance(lean.get("errors"), dict) else {})


def count_column(query: str) -> str:
    return f"count_{query}"


def _rows(owner: list[Any], records: Iterable[Record], queries: Sequence[str]) -> Iterator[Record]:
    """Yield the domain's record, once for each distinct row of the list that leads to it."""
    outcome: Record = {}
    rows = []
    pages: dict[object, Record] = {}
    for position, record in enumerate(records):
        url = _SITE.sub("", str(record.get("url") or record.get("website") or position))
        if STATUS in record:
            # If the seed list has a domain several times, a row that was fetched successfully gives its status.
            outcome = outcome if outcome.get(STATUS) == "200" else record
            rows.append(record.pop(listed.CELLS, None))
        elif str(record.get("date") or "") >= str(pages.get(url, record).get("date") or ""):
            # A file may have a page from several runs, and a site may have it with and without `www.`.
            pages[url] = record
    counts: dict[str, Counter[str]] = defaultdict(Counter, zipcode=Counter(), address=Counter())
    for name, value in (field for page in pages.values() for field in page.items() if field[0] not in _NOT_COUNTED):
        counts[name].update(facts.values_of(value))
    dates = [str(each["date"]) for each in (outcome, *pages.values()) if each.get("date")]
    own = [page for page in pages.values() if not page.get(IS_DOCUMENT)]
    merged = (
        {name: value for name, value in outcome.items() if name != RUN}
        | {"domain": owner[0], "identifier": owner[1], "pages": len(own), "date": max(dates, default=None)}
        | ({"documents": len(pages) - len(own)} if outcome else {})
        | {count_column(query): sum(query in page.get(MATCHES, ()) for page in pages.values()) for query in queries}
        | facts.of_pages(list(pages.values()))
        | {name: dict(count.most_common()) for name, count in counts.items()}
        | {"text": "\n\n".join(str(page["text"]) for page in pages.values() if page.get("text"))}
    )
    yield from (merged | ({listed.CELLS: cells} if cells else {}) for cells in listed.distinct(rows, [owner[0]]))
