"""An archive as replay reads it."""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

from pigcrawl.errors import PigcrawlError
from pigcrawl.replay.source import MOST_VARIANTS, Stored
from pigcrawl.store import untrusted
from pigcrawl.viewer.packages import Package

DATABASE = "replay.db"
#: `responses` has the fields of `Stored`, and the `name` of the copy without scripts. `uses` is for `Source.used_by`.
TABLES = f"""
    CREATE TABLE responses (url TEXT PRIMARY KEY, {", ".join(Stored._fields[1:])}, name);
    CREATE INDEX by_name ON responses (name);
    CREATE TABLE uses (site TEXT, url TEXT, PRIMARY KEY (site, url)) WITHOUT ROWID"""

_SELECT = f"SELECT {', '.join(Stored._fields)} FROM responses WHERE"


class ArchiveSource:
    """The `replay.source.Source` for an archive."""

    job = 0

    def __init__(self, package: Package) -> None:
        self._package = package

    def get(self, urls: Sequence[str]) -> list[Stored]:
        return self._responses(f"url IN ({', '.join('?' * len(urls))})", *urls)

    def variants(self, bases: Sequence[str], word: str) -> list[Stored]:
        # "$" comes right after "#", and "@" after "?".
        ends = [base + end for base in bases for end in ("", "#", "$", "?", "@")]
        ranges = " OR ".join(["url = ? OR (url >= ? AND url < ?) OR (url >= ? AND url < ?)"] * len(bases))
        return self._responses(f"({ranges}) AND instr(url, ?) LIMIT {MOST_VARIANTS}", *ends, word)

    def used_by(self, site: str) -> set[str]:
        return {url for (url,) in self._rows("SELECT url FROM uses WHERE site = ?", site)}

    def read(self, stored: Stored, start: int, size: int) -> Iterator[bytes]:
        return self._package.read(stored.file, start, size)

    def page_named(self, name: str) -> Stored | None:
        """The page whose copy without scripts has this name."""
        return next(iter(self._responses("name = ? AND is_page LIMIT 1", name)), None)

    def name_of(self, url: str) -> str | None:
        return next((str(name) for (name,) in self._rows("SELECT name FROM responses WHERE url = ?", url)), None)

    def _responses(self, condition: str, *values: str) -> list[Stored]:
        return self._rows(f"{_SELECT} {condition}", *values, make=lambda row: self._checked(Stored(*row)))

    @staticmethod
    def _checked(row: Any) -> Stored:
        """Raises one of `untrusted.DAMAGE` for a value of the wrong type."""
        if not all(
            url.startswith(("http://", "https://")) and url.index("/", 8) for url in (row.url, row.location or row.url)
        ):
            raise ValueError("a URL is wrong")
        return Stored(
            *(row.url, datetime.fromisoformat(row.seen), row.location, str(row.file)),
            size=int(row.size),
            content_type=str(row.content_type),
            headers=[(str(name), str(value)) for name, value in json.loads(row.headers)],
            is_page=bool(row.is_page),
            is_rendered=bool(row.is_rendered),
            posted=None if row.posted is None else b"" + row.posted,
        )

    def _rows(self, query: str, *values: str, make: Callable[[Any], Any] = tuple) -> list[Any]:
        try:
            with untrusted.opened(self._package.database(DATABASE)) as database:
                return list(map(make, database.execute(query, values)))
        except untrusted.DAMAGE as error:
            raise PigcrawlError(f"this archive's {DATABASE} is damaged ({error})") from error
