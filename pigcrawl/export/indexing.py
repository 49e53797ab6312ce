"""A search index of a plan alone. It is made anew, since a copy of the collection's would hold other sites' words."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import cast

from sqlalchemy import select

from pigcrawl.export.plan import IS_PAGE, items
from pigcrawl.export.work import Source, Work
from pigcrawl.items import Sighting
from pigcrawl.search import schema
from pigcrawl.search.indexer import Holding, Indexer
from pigcrawl.store import annotations, captures, history
from pigcrawl.store.models import sightings
from pigcrawl.viewer.finding import FILES


def make(work: Work, source: Source, path: Path) -> list[str]:
    """Returns the codes of its languages."""
    catalog = source.connection
    is_framed = IS_PAGE.is_(True) & items.c.is_part
    with closing(sqlite3.connect(path, isolation_level=None)) as index:
        index.execute("PRAGMA synchronous = OFF")
        with schema.transaction(index):
            schema.reset(index, "")
            index.execute(FILES)
            indexer = Indexer(index)
            for item in work.each("indexing", items.c.problem.is_(None), ~is_framed):
                shown = select(*sightings.c["url", "context"]).filter_by(capture_id=item.capture)
                # A page may name a picture by another spelling of its address.
                seen = [
                    cast(Sighting, {"url": (work.plan.get(row.url) or row).url, "context": row.context})
                    for row in catalog.execute(shown.order_by(sightings.c.position))
                ]
                digest = item.sha256 or ""
                file, said = captures.file_facts(catalog, [digest]), annotations.analyses_of(catalog, [digest])
                capture = history.by_id(catalog, item.capture or 0)
                indexer.update(item.url, Holding(capture, seen, {}, file.get(digest), said[digest]))
                if item.name:
                    index.execute("INSERT INTO files VALUES (?, ?)", (item.url, item.name))
            indexer.finish()
        return [code for (code,) in index.execute("SELECT DISTINCT language FROM passages")]
