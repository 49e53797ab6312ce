"""Queries for showing stored files: the newest media, and the totals."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, exists, func, select

from pigcrawl.items import MEDIA, Context
from pigcrawl.store.catalog.models import captures, files, sightings


@dataclass(frozen=True)
class RecentMedia:
    """An image, video or audio file that was stored recently."""

    url: str
    type: str
    sha256: str
    width: int | None
    height: int | None
    #: Its alt text, caption or other label on a page; empty if it has none.
    title: str


def latest_capture(connection: Connection, sha256: str) -> Row[Any] | None:
    """The last capture that had these bytes. A screenshot has none."""
    query = select(captures).filter_by(sha256=sha256).order_by(captures.c.id.desc()).limit(1)
    return connection.execute(query).first()


def last_capture_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(captures.c.id))) or 0


def has_signed_in(connection: Connection, after: int) -> bool:
    """Whether a capture later than `after` has only been seen with the user's cookies or password."""
    return bool(connection.scalar(select(exists().where(captures.c.id > after, captures.c.signed_in))))


def newest(connection: Connection, limit: int, after: int = 0) -> list[RecentMedia]:
    """The newest images, videos and audio files, after the capture id `after`. Duplicates are left out."""
    earlier = captures.alias()
    is_repeated = exists().where(earlier.c.sha256 == captures.c.sha256, earlier.c.id < captures.c.id)
    query = select(*captures.c["url", "type"], *files.c["sha256", "width", "height"])
    query = query.join_from(captures, files, files.c.sha256 == captures.c.sha256)
    query = query.where(captures.c.id > after, captures.c.type.in_(MEDIA), files.c.in_vault, ~is_repeated)
    rows = connection.execute(query.order_by(captures.c.id.desc()).limit(limit)).all()
    names = _names(connection, [row.url for row in rows])
    return [RecentMedia(row.url, row.type, row.sha256, row.width, row.height, names[row.url]) for row in rows]


def totals(connection: Connection) -> dict[str, int]:
    """How many `files` the vault has, and their `bytes`."""
    query = select(func.count(), func.coalesce(func.sum(files.c.size), 0)).where(files.c.in_vault)
    return dict(zip(("files", "bytes"), map(int, connection.execute(query).one()), strict=True))


def name_in(context: Context) -> str:
    labels = (context.get("alt"), context.get("caption"), context.get("title"), context.get("link_text"))
    return next(filter(None, labels), "")


def _names(connection: Connection, urls: Collection[str]) -> dict[str, str]:
    # A logo has a sighting on every page, so only a few of each are read.
    some = select(sightings.c.context).limit(5)
    seen = {url: connection.scalars(some.filter_by(url=url)).all() for url in urls}
    return {url: next(filter(None, map(name_in, contexts)), "") for url, contexts in seen.items()}
