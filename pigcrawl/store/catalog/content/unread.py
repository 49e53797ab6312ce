"""The stored pages and documents that an earlier release did not read as fully as this one does."""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import Connection, delete, exists, func, select, update

from pigcrawl.items import Type
from pigcrawl.store.catalog import changes
from pigcrawl.store.catalog.catalog import Catalog, CatalogRow, upsert
from pigcrawl.store.catalog.models import captures, files, tallies, texts

_AT_ONCE = 200
_IS_UNREAD = files.c.in_vault & (
    ((captures.c.type == Type.PAGE) & texts.c.text.is_not(None) & texts.c.outline.is_(None))
    | (
        texts.c.capture_id.is_(None)
        & (captures.c.type.in_((Type.FILE, Type.ASSET)) | (files.c.mime == "image/svg+xml"))
    )
)
_ROWS = captures.join(files, files.c.sha256 == captures.c.sha256).outerjoin(texts)


def count(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(_ROWS).where(_IS_UNREAD)) or 0


def batches(catalog: Catalog) -> Iterator[list[CatalogRow]]:
    """Yield the captures that may have more to give, with no transaction open."""
    columns = (
        *captures.c["id", "url", "type", "sha256", "rendered", "headers"],
        files.c.mime,
        files.c.size,
        texts.c.text,
    )
    query, last = select(*columns).select_from(_ROWS).where(_IS_UNREAD).order_by(captures.c.id).limit(_AT_ONCE), 0
    while True:
        with catalog.reading() as connection:
            rows = list(connection.execute(query.where(captures.c.id > last)))
        if not rows:
            return
        last = rows[-1].id
        yield rows


def save(catalog: Catalog, values: Mapping[int, Mapping[str, Any]]) -> None:
    """Set these columns of `texts`, by capture id. A capture that has been purged meanwhile is skipped."""
    with catalog.writing() as connection:
        connection.execute(delete(tallies))
        for id, columns in values.items():
            if connection.scalar(select(exists().where(captures.c.id == id))):
                connection.execute(upsert(connection, texts).on_conflict_do_nothing(), {"capture_id": id})
                connection.execute(update(texts).filter_by(capture_id=id), dict(columns))
        changes.log(catalog, connection, select(captures.c.url).where(captures.c.id.in_(values)))
