"""The log of changes, which a search index follows. Once an id can be read, no lower one will ever appear."""

from collections.abc import Iterable

from sqlalchemy import Connection, Select, func, insert, select, union

from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import Catalog, storage_errors


def log(catalog: Catalog, connection: Connection, urls: Iterable[str] | Select[str]) -> None:
    """Say that something about these addresses was added or deleted, within the transaction that did it."""
    adding = insert(catalog.database.inbox)
    if isinstance(urls, Select):
        connection.execute(adding.from_select(["url"], urls))
    elif rows := [{"url": url} for url in urls]:
        connection.execute(adding, rows)


def head(catalog: Catalog) -> tuple[str, int]:
    """The catalog's identity, and an id up to which the log has all that was committed before the call."""
    with storage_errors(catalog.home):
        catalog.database.take_in_changes()
    with catalog.reading() as connection:
        return token(connection), connection.scalar(select(func.max(models.changes.c.id))) or 0


def token(connection: Connection) -> str:
    """The catalog's identity."""
    return str(connection.execute(select(models.identity.c.token)).scalar_one())


def since(catalog: Catalog, connection: Connection, position: int) -> set[str]:
    """The addresses that have changed after this id."""
    logged, inbox = select(models.changes.c.url).where(models.changes.c.id > position), catalog.database.inbox
    return set(connection.scalars(logged if inbox is models.changes else union(logged, select(inbox.c.url))))
