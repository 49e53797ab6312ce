"""What jobs have read in the stylesheets and scripts that they did not keep."""

import hashlib
from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, select

from pigcrawl.store.catalog.catalog import upsert
from pigcrawl.store.catalog.models import linked_texts

_FROM_A_JOB_ON = (
    select(*linked_texts.c["text", "made_by"])
    .where(linked_texts.c.key == bindparam("key"), linked_texts.c.made_by >= bindparam("made_by"))
    .order_by(linked_texts.c.made_by)
    .limit(1)
)


def save(connection: Connection, made_by: int, texts: Mapping[str, str]) -> None:
    """`texts` are by URL. A job's first text for a URL stays."""
    if rows := [{"key": _key(url), "made_by": made_by, "text": text} for url, text in sorted(texts.items())]:
        connection.execute(upsert(connection, linked_texts).on_conflict_do_nothing(), rows)


def find(connection: Connection, url: str, made_by: int, *, or_later: bool = False) -> str:
    """The text that the job `made_by` has read, or else perhaps the first later job. Empty if there is none."""
    found = connection.execute(_FROM_A_JOB_ON, {"key": _key(url), "made_by": made_by}).first()
    return found.text if found and (or_later or found.made_by == made_by) else ""


def has_any(connection: Connection) -> bool:
    return connection.scalar(select(linked_texts.c.key).limit(1)) is not None


def _key(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()
