"""A search index of a plan alone. It is made anew, since a copy of the collection's would hold other sites' words."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, select

from pigcrawl.export.planning.plan import IS_PAGE, Planned, items
from pigcrawl.export.work import Source, Work
from pigcrawl.items import Sighting
from pigcrawl.search import schema
from pigcrawl.search.indexing.indexer import Holding, Indexer
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.content import absences, annotations, captures
from pigcrawl.store.catalog.models import chunks, sightings, texts
from pigcrawl.viewer.finding import FILES

_AT_ONCE = 100


def make(work: Work, source: Source, path: Path) -> list[str]:
    """Returns the codes of its languages."""
    is_framed = IS_PAGE.is_(True) & items.c.is_part
    with closing(sqlite3.connect(path, isolation_level=None)) as index:
        index.execute("PRAGMA synchronous = OFF")
        with schema.transaction(index):
            schema.reset(index, "")
            index.execute(FILES)
            indexer = Indexer(index)
            planned = work.each("indexing", items.c.problem.is_(None), ~is_framed)
            for some in chunks(planned, _AT_ONCE):
                for item, holding in zip(some, _holdings(work, source.connection, some), strict=True):
                    indexer.update(item.url, holding)
                index.executemany(
                    "INSERT INTO files VALUES (?, ?)", ((item.url, item.name) for item in some if item.name)
                )
            indexer.finish()
        return [code for (code,) in index.execute("SELECT DISTINCT language FROM passages")]


def _holdings(work: Work, catalog: Connection, some: list[Planned]) -> Iterator[Holding]:
    ids, digests = [item.capture for item in some], [item.sha256 or "" for item in some]
    whole = select(models.captures, texts).outerjoin(texts).where(models.captures.c.id.in_(ids))
    rows, seen = {row.id: row for row in catalog.execute(whole)}, defaultdict(list)
    files, said = captures.file_facts(catalog, digests), annotations.analyses_of(catalog, digests)
    for row in catalog.execute(select(sightings).where(sightings.c.capture_id.in_(ids)).order_by(sightings.c.position)):
        # A page may name a picture by another spelling of its address.
        seen[row.capture_id].append(Sighting(url=(work.plan.get(row.url) or row).url, context=row.context))
    gone = absences.gone_since(catalog, [item.url for item in some])
    for item, id, digest in zip(some, ids, digests, strict=True):
        yield Holding(rows.get(id), seen[id], {}, files.get(digest), said[digest], gone=gone.get(item.url))
