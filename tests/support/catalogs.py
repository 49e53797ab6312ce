"""Converting a catalog back to an earlier schema, to test migrations."""

import sqlite3
from contextlib import closing

from sqlalchemy import NullPool, create_engine

from pigcrawl.store.catalog import migrations


def as_of_revision(path, revision):
    newer = path.rename(path.with_name("newer.db"))
    with create_engine(f"sqlite:///{path}", poolclass=NullPool).begin() as connection:
        migrations.upgrade(connection, revision)
    with closing(sqlite3.connect(path)) as catalog, catalog:
        catalog.execute("ATTACH ? AS newer", (str(newer),))
        for _, name, *_ in catalog.execute("PRAGMA newer.table_info(addresses)").fetchall():
            if old := {"priority": "promise", "patience": "leeway"}.get(name):
                catalog.execute(f"ALTER TABLE newer.addresses RENAME {name} TO {old}")
        tables = "SELECT name FROM main.sqlite_master WHERE type = 'table' AND name != 'alembic_version'"
        for (table,) in catalog.execute(tables).fetchall():
            columns = ", ".join(f'"{column[1]}"' for column in catalog.execute(f"PRAGMA main.table_info({table})"))
            catalog.execute(f"DELETE FROM main.{table}")
            catalog.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM newer.{table}")
