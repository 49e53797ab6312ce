"""Small look-ups that a crawl makes about what the collection already has."""

from sqlalchemy import Connection, bindparam, exists, select

from pigcrawl.store.catalog.content import captures
from pigcrawl.store.catalog.models import files, texts

_WORDS = select(*texts.c["title", "text"]).where(texts.c.capture_id == bindparam("id"))


def has_captures(connection: Connection, origin: str) -> bool:
    return bool(connection.scalar(select(exists().where(captures.beneath(origin)))))


def title_and_text(connection: Connection, capture_id: int) -> tuple[str, str]:
    row = connection.execute(_WORDS, {"id": capture_id}).first()
    return (row.title or "", row.text or "") if row else ("", "")


def file_size(connection: Connection, sha256: str) -> int:
    return int(connection.scalar(select(files.c.size).filter_by(sha256=sha256)) or 0)
