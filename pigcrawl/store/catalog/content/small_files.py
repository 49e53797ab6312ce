"""Tiny inline images, whose bytes the catalog holds. A page may have hundreds, and a file takes a block of the disk."""

from sqlalchemy import Connection, select

from pigcrawl.extract.html import inline
from pigcrawl.store.catalog.models import files, small_files

LARGEST = 4096


def is_small(url: str, size: int) -> bool:
    return size <= LARGEST and inline.is_inline(url)


def content_of(connection: Connection, digest: str) -> bytes | None:
    query = select(small_files.c.content).join(files).where(files.c.sha256 == digest, files.c.in_vault)
    content: bytes | None = connection.scalar(query)
    return content
