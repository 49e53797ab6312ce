"""The change log that the search index follows. Once an id can be read, no lower id will ever appear."""

from collections.abc import Iterable

from sqlalchemy import Connection, Select, func, insert, select, union

from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import Catalog, storage_errors


def log(catalog: Catalog, connection: Connection, urls: Iterable[str] | Select[str]) -> None:
    """Record that something about these URLs was added or deleted. Call it in the transaction that did so."""
    adding = insert(catalog.database.inbox)
    if isinstance(urls, Select):
        connection.execute(adding.from_select(["url"], urls))
    elif rows := [{"url": url} for url in urls]:
        connection.execute(adding, rows)


def head(catalog: Catalog) -> tuple[str, int]:
    """Return the catalog's token, and the log id that covers everything committed before this call."""
    with storage_errors(catalog.home):
        catalog.database.take_in_changes()
    with catalog.reading() as connection:
        return token(connection), connection.scalar(select(func.max(models.changes.c.id))) or 0


def token(connection: Connection) -> str:
    """The random token that identifies this catalog."""
    return str(connection.execute(select(models.identity.c.token)).scalar_one())


def since(catalog: Catalog, connection: Connection, position: int) -> set[str]:
    """The URLs that have changed after the log id `position`."""
    logged, inbox = select(models.changes.c.url).where(models.changes.c.id > position), catalog.database.inbox
    return set(connection.scalars(logged if inbox is models.changes else union(logged, select(inbox.c.url))))
