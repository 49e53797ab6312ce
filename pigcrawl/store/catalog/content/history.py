"""The captures of one URL, and how their texts differ."""

import difflib
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, tuple_

from pigcrawl.store.catalog.catalog import timestamp
from pigcrawl.store.catalog.content.captures import CHRONOLOGY, NEWEST_FIRST
from pigcrawl.store.catalog.models import captures, files, storable, texts

_IS_COPY_AT = captures.c.url.in_(bindparam("urls", expanding=True)) & captures.c.sha256.is_not(None)
_COPIES_AT = select(*captures.c["id", "url"]).where(_IS_COPY_AT).order_by(*CHRONOLOGY)
_COPIES = (
    select(*captures.c["id", "url", "type", "headers", "rendered", "signed_in"])
    .add_columns(*files.c["sha256", "md5", "size", "mime", "in_vault"])
    .join_from(captures, files, files.c.sha256 == captures.c.sha256)
    .where(captures.c.id.in_(bindparam("ids", expanding=True)))
)


def last_copies(connection: Connection, urls: Collection[str]) -> dict[str, Row[Any]]:
    """For each URL that has one, the latest capture that is a file."""
    last = {row.url: row.id for row in connection.execute(_COPIES_AT, {"urls": list(urls)})}
    return {row.url: row for row in connection.execute(_COPIES, {"ids": list(last.values())})} if last else {}


def of_url(connection: Connection, url: str) -> list[dict[str, Any]]:
    """Every capture of `url`, oldest first."""
    facts = captures.c["type", "status", "sha256", "location", "signed_in", "first_seen", "last_seen"]
    query = select(captures.c.id.label("capture"), captures.c.made_by.label("job"), *facts)
    return [
        {**row._mapping, "first_seen": timestamp(row.first_seen), "last_seen": timestamp(row.last_seen)}
        for row in connection.execute(query.where(captures.c.url == url).order_by(*CHRONOLOGY))
    ]


def by_id(connection: Connection, capture_id: int) -> Row[Any] | None:
    """A capture, with its text."""
    wanted = captures.c.id == storable(capture_id)
    return connection.execute(select(captures, texts).outerjoin(texts).where(wanted)).first()


def copy_before(connection: Connection, capture: Row[Any]) -> Row[Any] | None:
    earlier = captures.c.url == capture.url, tuple_(*CHRONOLOGY) < (capture.last_seen, capture.id)
    query = select(captures.c.id).where(*earlier, captures.c.sha256.is_not(None)).order_by(*NEWEST_FIRST)
    return by_id(connection, connection.scalar(query.limit(1)) or 0)


def comparable_text(capture: Row[Any]) -> str:
    """The title and text by which two copies are compared."""
    return f"{capture.title or ''}\n{capture.text or ''}"


def text_changes(old: Row[Any], new: Row[Any]) -> list[str]:
    """A unified diff of two captures' titles and texts; empty if they say the same."""
    names = [f"capture {capture.id}, {timestamp(capture.first_seen)}" for capture in (old, new)]
    lines = [comparable_text(capture).splitlines() for capture in (old, new)]
    return list(difflib.unified_diff(lines[0], lines[1], names[0], names[1], n=1, lineterm=""))
