"""The CDXJ index of a WACZ. Its lines wait in a scratch database, which sorts them with flat memory."""

import gzip
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from pigcrawl.export.wacz import keys, posts
from pigcrawl.export.wacz.package import WaczFile, digest, json_line
from pigcrawl.export.warc import IndexEntry
from pigcrawl.extract.urls import routes
from pigcrawl.store import sqlite_files
from pigcrawl.store.chunking import chunks

_BLOCKS = "index.cdx.gz"
# A reader fetches a block of the index for each look-up.
_LINES_IN_A_BLOCK = 1000
# To find an embedded file, ReplayWeb.page reads the blocks of its path from the first on, whatever its query, and gives
# up after seven. Lines that would fill five blocks may span six, and it reads the block before them too.
_BLOCKS_FOR_A_PATH = 5

_SCHEMA = """
    CREATE TABLE records (url TEXT, location TEXT, path TEXT, is_page BOOLEAN, line BLOB, pywb_line BLOB);
    CREATE INDEX by_url ON records (url, location)"""
_IS_IN_A_LOOP = """(url, location) IN (
    WITH RECURSIVE chains (url, location, reached) AS (
        SELECT url, location, location FROM records WHERE location IS NOT NULL
        UNION SELECT chains.url, chains.location, next.location
        FROM chains JOIN records AS next ON next.url = reached WHERE next.location IS NOT NULL)
    SELECT url, location FROM chains WHERE reached = url)"""
_HAS_A_COPY = "EXISTS (SELECT 1 FROM records AS own WHERE own.url = records.url AND own.location IS NULL)"


class CdxjIndex:
    """The CDXJ index of the WARC file that is named `warc` in the WACZ."""

    def __init__(self, scratch: Path, warc: str) -> None:
        self._warc, self._database = warc, sqlite_files.scratch(scratch, _SCHEMA)

    def close(self) -> None:
        self._database.close()

    def add(self, record: IndexEntry) -> None:
        if record.request:
            query = posts.replayweb_query(record.request)
            key = keys.for_replayweb(posts.replayweb_url(record.url, query))
            other = keys.for_pywb(posts.pywb_url(record.url, record.request))
            self._add(record, key, None if other == key else other, method="POST", requestBody=query)
            return
        key, other = keys.for_replayweb(record.url), keys.for_pywb(record.url)
        self._add(record, key, None if other == key else other)
        # Chromium escapes a `|` in a path, unlike the URL standard, so a redirect could never lead to the plain form.
        if (escaped := _as_chromium_asks(record.url)) != record.url:
            self._add(record._replace(url=escaped), keys.for_replayweb(escaped))
            # A revisit record has the unescaped URL, whose key is put in lower case before Chromium escapes it.
            self._add(record, _as_chromium_asks(key))

    def _add(self, record: IndexEntry, key: str, pywb_key: str | None = None, **more: str) -> None:
        facts = {name: str(getattr(record, name)) for name in ("url", "mime", "status", "digest", "length", "offset")}
        # With whole seconds, ReplayWeb.page would take a later capture for the one that a revisit record refers to.
        time = f"{record.seen:%Y%m%d%H%M%S}{record.seen.microsecond // 1000:03}"
        rest = f" {time} ".encode() + json_line(facts | {"filename": self._warc} | more)
        location = record.location and _as_chromium_asks(routes.without_route(record.location))
        # The response to a POST is no copy of its URL.
        row = None if record.request else record.url, location, key.partition("?")[0], record.is_page
        lines = key.encode() + rest, pywb_key and pywb_key.encode() + rest
        self._database.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)", (*row, *lines))

    def has(self, url: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM records WHERE url = ?", (url,)).fetchone())

    def write(self, package: WaczFile) -> None:
        """Write the lines in gzipped blocks, a small index of those blocks, and the lines that only pywb needs."""
        self._drop_loops()
        starts = [b"!meta 0 " + json_line({"format": "cdxj-gzip-1.0", "filename": _BLOCKS})]
        with package.member(f"indexes/{_BLOCKS}") as file:
            for lines in chunks(self._sorted("line"), self._block_size()):
                block = gzip.compress(b"".join(lines))
                place = {"offset": file.tell(), "length": len(block), "digest": digest(block), "filename": _BLOCKS}
                starts.append(lines[0].partition(b" {")[0] + b" " + json_line(place))
                file.write(block)
        with package.member("indexes/index.idx") as file:
            file.writelines(starts)
        # pywb merges every `.cdx.gz` of a WACZ. ReplayWeb.page reads only the one that `index.idx` names.
        if first := next(others := self._sorted("pywb_line"), None):
            with package.member("indexes/pywb.cdx.gz") as file, gzip.GzipFile(fileobj=file, mode="wb") as packed:
                packed.writelines(chain([first], others))

    def _drop_loops(self) -> None:
        """Leave redirect loops out of the index. The records stay in the WARC.

        Redirects from different times may form a loop, as when a site drops `www.` and later takes it up again. A
        replay tool would follow the loop even though one of the URLs has a page.
        """
        for condition in (f"{_IS_IN_A_LOOP} AND {_HAS_A_COPY}", _IS_IN_A_LOOP):
            self._database.execute(f"DELETE FROM records WHERE {condition}")

    def _block_size(self) -> int:
        largest = "SELECT count(*) FROM records GROUP BY path HAVING NOT min(is_page) ORDER BY 1 DESC LIMIT 1"
        (lines,) = self._database.execute(largest).fetchone() or (0,)
        return max(_LINES_IN_A_BLOCK, int(lines) // _BLOCKS_FOR_A_PATH + 1)

    def _sorted(self, column: str) -> Iterator[bytes]:
        rows = self._database.execute(f"SELECT {column} FROM records WHERE {column} IS NOT NULL ORDER BY 1")
        return (line for (line,) in rows)


def _as_chromium_asks(url: str) -> str:
    path, mark, query = url.partition("?")
    return path.replace("|", "%7C") + mark + query
