"""What jobs have read in the stylesheets and scripts that they did not keep."""

import hashlib
from collections.abc import Mapping

from sqlalchemy import Connection, select

from pigcrawl.store.catalog.catalog import upsert
from pigcrawl.store.catalog.models import linked_texts


def save(connection: Connection, made_by: int, texts: Mapping[str, str]) -> None:
    """`texts` are by URL. A job's first text for a URL stays."""
    if rows := [{"key": _key(url), "made_by": made_by, "text": text} for url, text in sorted(texts.items())]:
        connection.execute(upsert(connection, linked_texts).on_conflict_do_nothing(), rows)


def find(connection: Connection, url: str, made_by: int, *, or_later: bool = False) -> str:
    """The text that the job `made_by` has read, or else perhaps the first later job. Empty if there is none."""
    job = linked_texts.c.made_by
    query = select(linked_texts.c.text).filter_by(key=_key(url)).where(job >= made_by if or_later else job == made_by)
    return connection.scalar(query.order_by(job).limit(1)) or ""


def has_any(connection: Connection) -> bool:
    return connection.scalar(select(linked_texts.c.key).limit(1)) is not None


def _key(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()
