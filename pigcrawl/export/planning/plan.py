"""The list of what an export holds. It is a scratch database, so memory stays flat and workers can read it."""

import sqlite3
from array import array
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pigcrawl.extract import formats, packed, urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.urls import identity
from pigcrawl.items import Type
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.chunking import chunks

#: The origin of the made-up URLs that stand for the files in a mirror's folder.
LOCAL = "http://mirror.invalid"


class PlanRow(NamedTuple):
    """One URL of an export: a file, or a redirect to `location`."""

    url: str
    location: str | None = None
    type: str | None = None
    mime: str = ""
    content_type: str = ""
    #: The paths of the response body, and of the page as a browser rendered it. Either file may be packed.
    path: str | None = None
    rendered_path: str | None = None
    sha256: str | None = None
    capture: int | None = None
    seen: datetime | None = None
    title: str = ""
    #: The file name from `Content-Disposition`.
    file_name: str = ""
    depth: int = 0
    #: A number that grows in the order of discovery.
    position: int = 0
    #: Whether it is only included because a page embeds it, as with a frame.
    is_part: bool = False
    is_style: bool = False
    signed_in: bool = False
    #: Whether the page embeds something that was left out because it was captured while signed in.
    shows_withheld: bool = False
    #: The reason why the file cannot be written, if there is one.
    problem: str | None = None
    #: The file's path within the export, with slashes.
    name: str = ""
    #: The original URL, if `url` only stands for a file in a mirror.
    origin: str | None = None
    #: As in the table of captures.
    role: str | None = None
    duplicate_of: str | None = None
    made_by: int = 0
    #: Where the URL has come to redirect since this copy was stored.
    moved_to: str | None = None
    #: The ending of its screenshot's name, if an archive has one.
    screenshot: str | None = None

    def content(self) -> bytes | Path:
        """The response body, or a plain file that has it."""
        return packed.content(Path(self.path or ""))

    def shown(self) -> tuple[bytes, str, str]:
        """The body that a visitor saw, which is the rendered one if there is one, with its URL and content type."""
        body = packed.read(Path(self.rendered_path or self.path or ""))
        return body, self.url, formats.RENDERED if self.rendered_path else self.content_type


_COLUMNS = ", ".join(PlanRow._fields)
# Only a WACZ needs `used`, which has the URLs that the plan's files point to, as those files spell them.
_SCHEMA = f"""
    PRAGMA synchronous = OFF;
    PRAGMA temp_store = FILE;
    CREATE TABLE IF NOT EXISTS items (id INTEGER PRIMARY KEY, alias, {_COLUMNS});
    CREATE INDEX IF NOT EXISTS by_alias ON items (alias);
    CREATE INDEX IF NOT EXISTS by_url ON items (url);
    CREATE INDEX IF NOT EXISTS by_position ON items (position);
    CREATE TABLE IF NOT EXISTS used (url TEXT PRIMARY KEY) WITHOUT ROWID"""
_NOTED_AT_ONCE = 20_000

#: Conditions for `Plan.each` and `Plan.count`, which take any SQL on the fields of `PlanRow`.
IS_FILE, IS_PAGE = "location IS NULL", f"type = '{Type.PAGE}'"
IS_WHOLE = f"{IS_FILE} AND problem IS NULL"
#: The export's own pages, as opposed to pages that are only there as frames.
IS_OWN_PAGE = f"({IS_WHOLE} AND {IS_PAGE} AND NOT is_part)"


class Plan:
    """The `PlanRow` rows of one export. One process writes them, and others may read what it has written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._noted: set[str] = set()

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
        connection.executescript(_SCHEMA)
        return connection

    def close(self) -> None:
        """Close the database until it is next used. An export may have a plan for each of thousands of sites."""
        if connection := self.__dict__.pop("_connection", None):
            connection.close()

    def add(self, planned: Iterable[PlanRow]) -> None:
        rows = ((_alias(each.url), *(str(it) if isinstance(it, datetime) else it for it in each)) for each in planned)
        self._write(f"INSERT INTO items VALUES (NULL, ?{', ?' * len(PlanRow._fields)})", rows)

    def change(self, column: str, values: Iterable[tuple[str, Any]]) -> None:
        """Set `column` to the value that is given with each URL."""
        self._write(f"UPDATE items SET {column} = ?2 WHERE url = ?1", values)

    def remove(self, given: Iterable[str]) -> None:
        self._write("DELETE FROM items WHERE url = ?", zip(given))

    def note_used(self, given: Iterable[str]) -> None:
        # Buffered, because most URLs are on every page of a site, and a statement for each page would be slow.
        self._noted.update(given)
        if len(self._noted) > _NOTED_AT_ONCE:
            self._save_noted()

    def used(self) -> Iterator[str]:
        """Each URL that was noted, once."""
        self._save_noted()
        return (url for (url,) in self._connection.execute("SELECT url FROM used"))

    def _save_noted(self) -> None:
        self._write("INSERT OR IGNORE INTO used VALUES (?)", zip(self._noted))
        self._noted.clear()

    def _write(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        with self._connection:
            self._connection.executemany(statement, rows)

    def _read(self, rest: str, *values: object) -> list[PlanRow]:
        rows = map(PlanRow._make, self._connection.execute(f"SELECT {_COLUMNS} FROM items {rest}", values))
        return [row._replace(seen=datetime.fromisoformat(str(row.seen))) if row.seen else row for row in rows]

    def count(self, *conditions: str) -> int:
        return int(self._connection.execute(f"SELECT count(*) FROM items {_where(conditions)}").fetchone()[0])

    def period(self) -> list[datetime]:
        """When the first and the last of the files were captured."""
        times = self._connection.execute(f"SELECT min(seen), max(seen) FROM items WHERE {IS_WHOLE}").fetchone()
        return list(map(datetime.fromisoformat, times))

    def each(self, *conditions: str, by: str = "position") -> Iterator[PlanRow]:
        """Yield the rows in the order of discovery, or `by` other columns. The plan may be changed meanwhile."""
        ids = self._connection.execute(f"SELECT id FROM items {_where(conditions)} ORDER BY {by}, id")
        for some in chunks(array("q", (id for (id,) in ids))):
            yield from self._read(f"WHERE id IN ({', '.join(map(str, some))}) ORDER BY {by}, id")

    def get(self, url: str) -> PlanRow | None:
        """The row for `url`, or else for another spelling of it: with or without `www.`, and with either scheme."""
        for form in dict.fromkeys([url, url if inline.is_inline(url) else identity.clean(url).url]):
            if rows := self._read("WHERE alias = ? ORDER BY location IS NOT NULL, url", _alias(form)):
                return next((row for row in rows if row.url == form), rows[0])
        return None

    def find(self, url: str) -> PlanRow | None:
        """The file that `url` leads to, following redirects. None if there is none or it cannot be written."""
        for _ in range(MAX_HOPS + 1):
            if not (found := self.get(url)) or not found.location:
                return found if found and not found.problem else None
            url = found.location
        return None


@lru_cache(5000)
def look_up(plan: Path, url: str) -> PlanRow | None:
    """`Plan.find` for a worker process, once the plan is complete."""
    return _opened(plan).find(url)


@lru_cache(1)
def _opened(path: Path) -> Plan:
    return Plan(path)


def _where(conditions: Iterable[str]) -> str:
    return f"WHERE {' AND '.join(f'({each})' for each in conditions) or 'true'}"


def _alias(url: str) -> str:
    return urls.site(url) + identity.key(url).removeprefix(urls.origin(url))
