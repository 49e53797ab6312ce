"""A fast path for searching a collection whose index is up to date. It does not load SQLAlchemy."""

import sqlite3
from contextlib import suppress

from pigcrawl.errors import StorageError
from pigcrawl.search import schema
from pigcrawl.search.engine.sharded import Sharded
from pigcrawl.search.query.options import Options
from pigcrawl.search.results.rows import Results
from pigcrawl.search.searching import search
from pigcrawl.store import sqlite_files
from pigcrawl.store.catalog.quick_check import idle_head
from pigcrawl.store.home import Home


def search_at_rest(home: Home, query: str, options: Options) -> Results | None:
    """Search, or return None if the fast path will not do. `Index.search` then does the work or reports the error."""
    if options.job or options.min_score or options.like is not None or options.needs_embeddings:
        return None
    with suppress(sqlite3.Error, OSError, StorageError):
        if head := idle_head(home):
            with sqlite_files.reading(home.index) as index, schema.transaction(index):
                if schema.position(index, head[0]) == head[1] and (engine := Sharded.open(index, home.shards)):
                    return search(index, engine, query, options)
    return None
