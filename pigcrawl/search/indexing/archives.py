"""Building the search index that an archive carries."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from pigcrawl.search import schema
from pigcrawl.search.engine.fts5 import Fts5
from pigcrawl.search.indexing.indexer import Indexer
from pigcrawl.store.catalog.indexing import UrlState

# An `Indexer` holds the links of its pages in memory until it finishes.
_AT_ONCE = 20_000


def write_index(path: Path, entries: Iterable[tuple[str, str, UrlState]]) -> list[str]:
    """Index each URL, given with its file's name in the archive or "". Returns the codes of the index's languages."""
    with closing(sqlite3.connect(path, isolation_level=None)) as index:
        index.execute("PRAGMA synchronous = OFF")
        with schema.transaction(index):
            schema.reset(index, "")
            index.execute("CREATE TABLE files (url TEXT PRIMARY KEY, name TEXT) WITHOUT ROWID")
            (engine := Fts5(index)).create()
            indexer = Indexer(index, engine)
            for number, (url, name, state) in enumerate(entries, 1):
                indexer.update(url, state)
                if name:
                    index.execute("INSERT INTO files VALUES (?, ?)", (url, name))
                if number % _AT_ONCE == 0:
                    indexer.finish()
                    indexer = Indexer(index, engine)
            indexer.finish()
        return [code for (code,) in index.execute("SELECT DISTINCT language FROM passages")]
