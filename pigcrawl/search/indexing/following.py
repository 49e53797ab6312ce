"""Applying the catalog's log of changes to the index."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from pigcrawl.search import schema
from pigcrawl.search.engine import shards
from pigcrawl.search.engine.shards import ShardWriter
from pigcrawl.search.indexing import awaiting, writing
from pigcrawl.search.indexing.indexer import Indexer
from pigcrawl.store import locks
from pigcrawl.store.catalog import changes, indexing
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.chunking import chunks

#: How many changes are read at once. A transaction has several such reads, since each commit makes new segments.
AT_ONCE = 300
_READS = 10
_MOST_REMEMBERED = 200_000


@contextmanager
def transaction(index: sqlite3.Connection, root: Path) -> Iterator[ShardWriter]:
    """A transaction that writes both the index and its shards, which are in the folder `root`."""
    with shards.errors(root):
        root.mkdir(exist_ok=True)
        lock = locks.FileLock(root / ".lock")
    with closing(lock):
        lock.take()
        writer = ShardWriter(index, root, partial(writing.stored_between, index))
        with closing(writer), schema.transaction(index, "IMMEDIATE"):
            yield writer
            writer.commit()


def catch_up(catalog: Catalog, index: sqlite3.Connection, root: Path, token: str, goal: int) -> None:
    """Apply the changes up to the id `goal`. `token` is the catalog's identity."""
    position = schema.position(index, token)
    # The log names a URL once for each run, but indexing it once covers all of its changes up to `goal`.
    done: set[str] = set()
    while position != goal:
        with transaction(index, root) as writer:
            if position != (position := schema.position(index, token)):
                done.clear()
            # An index that is ahead belongs to a catalog that a backup has since replaced.
            if position is None or position > changes.head(catalog)[1]:
                schema.reset(index, token)
                position = 0
            if position >= goal:
                break
            writer.remake()
            indexer = Indexer(index, writer)
            for _ in range(_READS):
                if position < goal:
                    position = _apply(catalog, index, indexer, (position, goal), done)
            indexer.finish()
            index.execute("UPDATE state SET change = ?", (position,))


def _apply(catalog: Catalog, index: sqlite3.Connection, indexer: Indexer, ids: tuple[int, int], done: set[str]) -> int:
    """Apply the first few changes that are after the first id and up to the second. Returns the last one's id."""
    with catalog.reading() as connection:
        rows = indexing.changes_between(connection, *ids, AT_ONCE)
        urls = list(dict.fromkeys(row.url for row in rows if row.url not in done))
        held = indexing.url_states(connection, urls, schema.REPLACED) if urls else {}
        for some in chunks(sorted(awaiting.pages_waiting_for(index, held) - held.keys()), AT_ONCE):
            for url, state in indexing.url_states(connection, some, schema.REPLACED).items():
                indexer.update(url, state)
    done.update(urls if len(done) < _MOST_REMEMBERED else ())
    for url, state in held.items():
        indexer.update(url, state)
    return int(rows[-1].id)
