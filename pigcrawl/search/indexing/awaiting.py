"""The files that pages show, and that the collection does not have. Their words are indexed only once it has them.

A `text` crawl or a sweep stores no image, and the words around them all would outweigh the pages' own.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Mapping

from pigcrawl.items import Type
from pigcrawl.store.catalog.indexing import Awaited, UrlState


def record(index: sqlite3.Connection, page: int, awaited: Iterable[Awaited]) -> None:
    index.execute("DELETE FROM awaited WHERE page = ?", (page,))
    index.executemany("INSERT INTO awaited VALUES (?, ?)", {(page, _key(each)) for each in awaited})


def pages_waiting_for(index: sqlite3.Connection, states: Mapping[str, UrlState]) -> set[str]:
    """The URLs of the pages that have to be indexed again, now that these URLs have their captures."""
    arrived = [Awaited(url, is_detail=False) for url, state in states.items() if state.capture]
    arrived += [Awaited(url, is_detail=True) for url, _ in arrived if states[url].capture.type != Type.PAGE]
    waiting = "SELECT url FROM awaited JOIN places ON places.id = page WHERE key = ?"
    return {url for each in arrived for (url,) in index.execute(waiting, (_key(each),))}


def _key(awaited: Awaited) -> int:
    """Two URLs with one key only cost a page that is indexed again."""
    return zlib.crc32(awaited.url.encode(errors="replace"), awaited.is_detail) - 2**31
