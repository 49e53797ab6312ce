"""What one export holds, in a scratch database: memory stays flat, and worker processes can look things up."""

import sqlite3
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pigcrawl.extract import formats, urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.urls import identity
from pigcrawl.items import Type
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.exports import chunks

#: The origin of the made-up URLs that stand for the files in a mirror's folder.
LOCAL = "http://mirror.invalid"


class Planned(NamedTuple):
    """An address: a file, or a redirect to `location`."""

    url: str
    location: str | None = None
    type: str | None = None
    mime: str = ""
    content_type: str = ""
    #: Where its bytes are, and those of the page as a browser rendered it.
    path: str | None = None
    rendered_path: str | None = None
    sha256: str | None = None
    capture: int | None = None
    seen: datetime | None = None
    title: str = ""
    #: What its `Content-Disposition` calls it.
    file_name: str = ""
    depth: int = 0
    #: Grows in the order of discovery.
    position: int = 0
    #: A page that is only there because another frames it.
    is_part: bool = False
    is_style: bool = False
    signed_in: bool = False
    #: It shows something that was left out for having been captured while signed in.
    shows_withheld: bool = False
    #: Why it cannot be written.
    problem: str | None = None
    #: Its file's path within the export, with slashes.
    name: str = ""
    #: Where it is on the web, if `url` only stands for a file in a mirror.
    origin: str | None = None

    def shown(self) -> tuple[bytes, str, str]:
        """The body that a visitor saw, its address and its content type."""
        body = Path(self.rendered_path or self.path or "").read_bytes()
        return body, self.url, formats.RENDERED if self.rendered_path else self.content_type


_COLUMNS = ", ".join(Planned._fields)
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

#: Conditions for `Plan.each` and `Plan.count`, which take any SQL on the fields of `Planned`.
IS_FILE, IS_PAGE = "location IS NULL", f"type = '{Type.PAGE}'"
IS_WHOLE = f"{IS_FILE} AND problem IS NULL"
#: The export's own pages, as opposed to pages that are only there as frames.
IS_OWN_PAGE = f"({IS_WHOLE} AND {IS_PAGE} AND NOT is_part)"


class Plan:
    """One process writes it. Others may read what that has written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._noted: set[str] = set()

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
        connection.executescript(_SCHEMA)
        return connection

    def close(self) -> None:
        """Until it is next used. An export may have a plan for each of thousands of sites."""
        if connection := self.__dict__.pop("_connection", None):
            connection.close()

    def add(self, planned: Iterable[Planned]) -> None:
        rows = ((_alias(each.url), *(str(it) if isinstance(it, datetime) else it for it in each)) for each in planned)
        self._write(f"INSERT INTO items VALUES (NULL, ?{', ?' * len(Planned._fields)})", rows)

    def change(self, column: str, values: Iterable[tuple[str, Any]]) -> None:
        """Set `column` to the value that is given with each URL."""
        self._write(f"UPDATE items SET {column} = ?2 WHERE url = ?1", values)

    def remove(self, given: Iterable[str]) -> None:
        self._write("DELETE FROM items WHERE url = ?", zip(given))

    def note_used(self, given: Iterable[str]) -> None:
        # Most are on every page of a site, and a statement for each page or record would be slow.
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

    def _read(self, rest: str, *values: object) -> list[Planned]:
        rows = map(Planned._make, self._connection.execute(f"SELECT {_COLUMNS} FROM items {rest}", values))
        return [row._replace(seen=datetime.fromisoformat(str(row.seen))) if row.seen else row for row in rows]

    def count(self, *conditions: str) -> int:
        return int(self._connection.execute(f"SELECT count(*) FROM items {_where(conditions)}").fetchone()[0])

    def period(self) -> list[datetime]:
        """When the first and the last of the files were captured."""
        times = self._connection.execute(f"SELECT min(seen), max(seen) FROM items WHERE {IS_WHOLE}").fetchone()
        return list(map(datetime.fromisoformat, times))

    def each(self, *conditions: str, by: str = "position") -> Iterator[Planned]:
        """Yield the rows in the order of discovery, or `by` other columns. The plan may be changed meanwhile."""
        ids = [id for (id,) in self._connection.execute(f"SELECT id FROM items {_where(conditions)} ORDER BY {by}, id")]
        for some in chunks(ids):
            yield from self._read(f"WHERE id IN ({', '.join(map(str, some))}) ORDER BY {by}, id")

    def get(self, url: str) -> Planned | None:
        """The address itself, or else another spelling of it, with or without `www.` and by either scheme."""
        for form in dict.fromkeys([url, url if inline.is_inline(url) else identity.clean(url).url]):
            if rows := self._read("WHERE alias = ? ORDER BY location IS NOT NULL, url", _alias(form)):
                return next((row for row in rows if row.url == form), rows[0])
        return None

    def find(self, url: str) -> Planned | None:
        """The file for `url`, or for where it redirects, if that can be written."""
        for _ in range(MAX_HOPS + 1):
            if not (found := self.get(url)) or not found.location:
                return found if found and not found.problem else None
            url = found.location
        return None


@lru_cache(5000)
def look_up(plan: Path, url: str) -> Planned | None:
    """`Plan.find` for a worker process, once the plan is complete."""
    return _opened(plan).find(url)


@lru_cache(1)
def _opened(path: Path) -> Plan:
    return Plan(path)


def _where(conditions: Iterable[str]) -> str:
    return f"WHERE {' AND '.join(f'({each})' for each in conditions) or 'true'}"


def _alias(url: str) -> str:
    return urls.site(url) + identity.key(url).removeprefix(urls.origin(url))
