"""Where PostgreSQL's tables differ from `models.py`."""

from sqlalchemy import Column, Index, MetaData, Table, func

from pigcrawl.store.catalog import models

_own = MetaData(naming_convention=models.metadata.naming_convention)

#: Changes that have not been moved into the log yet.
arrivals = Table("arrivals", _own, Column("url", models.TEXT, nullable=False))
stop_requests = Table("stop_requests", _own, Column("key", models.TEXT, primary_key=True))

# A B-tree refuses an entry of over 2,704 bytes, and a URL may be longer. SP-GiST has no such limit.
_URL_COLUMNS = ("url", "location", "feed")


def schema() -> MetaData:
    whole = MetaData(naming_convention=models.metadata.naming_convention)
    for table in (*models.metadata.tables.values(), *_own.tables.values()):
        table = table.to_metadata(whole)
        for index in table.indexes:
            if any(column.name in _URL_COLUMNS for column in index.columns):
                index.dialect_options["postgresql"]["using"] = "spgist"
        key = table.primary_key
        if any(column.name in _URL_COLUMNS for column in key):
            key.ddl_if(dialect="sqlite")
            Index(f"pk_{table.name}", *(func.md5(c) if c.name in _URL_COLUMNS else c for c in key), unique=True)
    captures = whole.tables["captures"]
    # A public web server looks for signed-in captures at every request.
    Index("ix_captures_signed_in", captures.c.id, postgresql_where=captures.c.signed_in)
    return whole
