"""The pages that have shown a file. They are read a few at a time, since a logo is on every page of its site."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, or_, select

from pigcrawl.store.catalog.content import versions
from pigcrawl.store.catalog.content.captures import NEWEST_FIRST, leading_to
from pigcrawl.store.catalog.content.media import name_in
from pigcrawl.store.catalog.models import captures, sightings, texts


class Appearances(NamedTuple):
    """The sightings of a file on some of the pages that show it."""

    #: How many pages there are in all.
    pages: int
    #: Each with `page_url`, `page_title`, `context` and the id of the page's `capture`.
    sightings: list[dict[str, Any]]


def of_files(connection: Connection, digests: Iterable[str], offset: int, limit: int) -> Appearances:
    """`limit` pages that show any of the files with these digests."""
    is_shown = or_(*(versions.showing(connection, digest, leading_to(digest)) for digest in digests))
    return listed(connection, is_shown, offset, limit)


def of_url(connection: Connection, url: str, limit: int) -> Appearances:
    """The first `limit` pages that show `url`, whether or not it was stored."""
    return listed(connection, sightings.c.url == url, 0, limit)


def listed(connection: Connection, is_shown: ColumnElement[bool], offset: int, limit: int) -> Appearances:
    """The sightings that match `is_shown`, for `limit` pages, each from the last copy of the page that has any."""
    last = func.first_value(captures.c.id).over(partition_by=captures.c.url, order_by=NEWEST_FIRST)
    copies = select(captures.c.id, last.label("last")).join_from(sightings, captures).where(is_shown).subquery()
    pages = select(copies.c.last, func.count().over()).group_by(copies.c.last).order_by(func.min(copies.c.id))
    chosen = connection.execute(pages.offset(offset).limit(limit)).all()
    query = select(captures.c.url.label("page_url"), texts.c.title.label("page_title"), sightings.c.context)
    query = query.select_from(sightings.join(captures).outerjoin(texts)).order_by(sightings.c.position)
    # If a page shows the file several times under the same name, one sighting is enough.
    found = {
        (id, name_in(row.context)): row._asdict() | {"capture": id}
        for id, _ in chosen
        for row in connection.execute(query.where(is_shown, sightings.c.capture_id == id))
    }
    return Appearances(chosen[0][1] if chosen else 0, list(found.values()))
