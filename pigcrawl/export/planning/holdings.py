"""What an export reads from a collection."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, exists, func, select

from pigcrawl.errors import NotFoundError
from pigcrawl.export.planning.plan import IS_OWN_PAGE, Planned, items
from pigcrawl.export.work import Source, Work
from pigcrawl.extract import urls
from pigcrawl.extract.references import LINKED
from pigcrawl.items import Type
from pigcrawl.search import searching
from pigcrawl.search.index import Index
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content.captures import CHRONOLOGY
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.models import addresses, captures, files, texts
from pigcrawl.store.catalog.writing.screenshots import of_capture
from pigcrawl.store.vault.vault import Vault

IS_ON_THE_WEB = captures.c.url.startswith("http")
COPIES = (
    select(captures, *files.c["mime", "in_vault"], texts.c.title)
    .select_from(captures.outerjoin(files, files.c.sha256 == captures.c.sha256).outerjoin(texts))
    .where(captures.c.sha256.is_not(None) | captures.c.location.is_not(None))
    .order_by(captures.c.url, *CHRONOLOGY)
)
_OF_ADDRESS = COPIES.where(captures.c.url == bindparam("url"))


def sites(connection: Connection, job: int | None = None) -> list[str]:
    """Those with pages of their own, in the order in which they came. One that others only frame does not count."""
    own = addresses.c.capture_id == captures.c.id
    is_visited = exists().where(own, addresses.c.roles.bitwise_and(LINKED) != 0) | ~exists().where(own)
    pages = select(captures.c.url).where(
        captures.c.type == Type.PAGE, IS_ON_THE_WEB, is_visited, *of_job(connection, job)
    )
    return list(dict.fromkeys(map(urls.site, connection.scalars(pages.order_by(captures.c.id)))))


def history(source: Source, url: str) -> Sequence[Row[Any]]:
    """Each capture of `url` that may be exported, oldest first."""
    rows = source.connection.execute(_OF_ADDRESS, {"url": url})
    return [row for row in rows if source.with_signed_in or not row.signed_in]


def has_capture(connection: Connection, url: str) -> bool:
    return bool(connection.scalar(select(exists().where(captures.c.url == url))))


def repeated_files(connection: Connection) -> set[str]:
    """The digests that more than one capture has."""
    return set(connection.scalars(select(captures.c.sha256).group_by(captures.c.sha256).having(func.count() > 1)))


def screenshots(work: Work, source: Source) -> Iterator[tuple[Planned, Path]]:
    for page in work.each("screenshot", IS_OWN_PAGE, ~items.c.shows_withheld):
        if digest := of_capture(source.connection, page.capture or 0):
            if path := intact(source.vault, digest):
                yield page, path
            else:
                work.failed[f"the screenshot of {page.url}"] = "damaged"


def intact(vault: Vault, digest: str) -> Path | None:
    """The file, unless it is missing or damaged."""
    try:
        with vault.path(digest).open("rb") as file:
            return Path(file.name) if hashlib.file_digest(file, "sha256").hexdigest() == digest else None
    except NotFoundError:
        return None


def of_job(connection: Connection, job: int | None) -> list[ColumnElement[bool]]:
    if not job:
        return []
    kept = addresses.alias()
    # Adding nought keeps SQLite from going through the whole job for each capture.
    is_its = (kept.c.job_id + 0).in_(parts.ids(connection, job))
    return [exists().where(kept.c.capture_id == captures.c.id, is_its)]


def matches(catalog: Catalog, query: str | None) -> set[str] | None:
    """The addresses that a query lets through; None if there is no query."""
    if query is None:
        return None
    with Index(catalog).reading() as index:
        return searching.addresses(index, query)
