"""Copying one state of a catalog into a SQLite file, and checking that it follows from an earlier copy."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy import Connection, Table, column, delete, func, insert, select, table, update

from pigcrawl.store import sqlite_files
from pigcrawl.store.catalog import changes, models
from pigcrawl.store.catalog.catalog import Catalog, DamagedCatalogError
from pigcrawl.store.catalog.crawls.jobs import QUEUED
from pigcrawl.store.home import Home

_ROWS_AT_ONCE = 200
# The last id that each table has given out, even if that row has been purged.
_SQLITE_IDS = table("sqlite_sequence", column("name"), column("seq"))
_POSTGRES_IDS = table("pg_sequences", column("schemaname"), column("sequencename"), column("last_value"))
# The columns that never change in a row.
_FIXED_COLUMNS = {models.jobs: ("key", "started_at"), models.captures: ("url", "sha256", "made_by")}


@contextmanager
def taken(catalog: Catalog, draft: Home) -> Iterator[Catalog]:
    """Yield a checked copy in `draft`, which the caller removes. The copy has no running job, and no paired vault."""
    shutil.rmtree(draft.root, ignore_errors=True)
    draft.catalog.parent.mkdir(parents=True)
    try:
        if not catalog.database.is_shared:
            with sqlite_files.errors(draft.catalog):
                sqlite_files.copy(catalog.home.catalog, draft.catalog)
        with closing(Catalog(draft, create=True)) as copy:
            if catalog.database.is_shared:
                changes.head(catalog)
                with catalog.reading() as source, copy.writing() as target:
                    _copy_rows(source, target, catalog.database.inbox)
            copy.check()
            with copy.writing() as connection:
                under_way = update(models.jobs).where(models.jobs.c.status.in_(("running", QUEUED)))
                connection.execute(under_way.values(status="stopped"))
                connection.execute(update(models.identity).values(is_paired=False))
            yield copy
    except DamagedCatalogError:
        raise DamagedCatalogError(catalog.home, "damaged") from None


def descends_from(new: Connection, old: Connection) -> bool:
    """Whether `new` is a later state of `old`: whatever job or capture it lacks, it once had and has purged."""
    is_same_catalog = changes.token(new) == changes.token(old)
    return is_same_catalog and all(_extends(new, old, each, *columns) for each, columns in _FIXED_COLUMNS.items())


def continues_log(new: Connection, old: Connection) -> bool:
    """Whether an index that has followed `old` can go on with `new`."""
    return _extends(new, old, models.changes, "url")


def _extends(new: Connection, old: Connection, rows: Table, *columns: str) -> bool:
    last = select(_SQLITE_IDS.c.seq).filter_by(name=rows.name)
    if (new.scalar(last) or 0) < (old.scalar(last) or 0):
        return False
    query = select(*rows.c["id", *columns])
    with old.execute(query) as earlier:
        for some in earlier.partitions(500):
            if not set(new.execute(query.where(rows.c.id.in_([row.id for row in some])))) <= set(some):
                return False
    return True


def _copy_rows(source: Connection, target: Connection, inbox: Table) -> None:
    """Copy every row from PostgreSQL into a new SQLite catalog."""
    target.execute(delete(models.identity))
    # The changes that are still in the inbox go at the end of the log.
    for origin, goal in [*((each, each) for each in models.metadata.sorted_tables), (inbox, models.changes)]:
        rows = source.execute(select(origin), execution_options={"yield_per": _ROWS_AT_ONCE})
        for some in rows.mappings().partitions():
            target.execute(insert(goal), [dict(row) for row in some])
    for name in (each.name for each in _FIXED_COLUMNS):
        sequence = select(_POSTGRES_IDS.c.last_value).filter_by(sequencename=f"{name}_id_seq")
        if last := source.scalar(sequence.filter_by(schemaname=func.current_schema())):
            target.execute(delete(_SQLITE_IDS).filter_by(name=name))
            target.execute(insert(_SQLITE_IDS).values(name=name, seq=last))
