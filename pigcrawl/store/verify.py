"""Checking the vault against its names and against the catalog."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, select

from pigcrawl.errors import NotFoundError
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.models import addresses, captures, files
from pigcrawl.store.vault import Vault


class Damage(NamedTuple):
    #: `missing`, `altered` or `unreadable` for a file; `corrupt` for the catalog or the index.
    problem: str
    #: A file's digest, or a database's path.
    name: str
    #: An address that answered with the file.
    url: str | None = None


def damage(catalog: Catalog, vault: Vault) -> Iterator[Damage]:
    """Re-hash every file that the catalog names, and yield what is wrong."""
    with catalog.reading() as connection:
        if connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok":
            yield Damage("corrupt", str(catalog.home.catalog))
            return
        for digest in connection.scalars(select(files.c.sha256).where(files.c.in_vault)):
            if problem := _problem(vault, digest):
                yield Damage(problem, digest, _any_url(connection, digest))


def _problem(vault: Vault, digest: str) -> str | None:
    try:
        with vault.path(digest).open("rb") as file:
            return None if hashlib.file_digest(file, "sha256").hexdigest() == digest else "altered"
    except NotFoundError:
        return "missing"
    except OSError:
        return "unreadable"


def _any_url(connection: Connection, digest: str) -> str | None:
    # With the catalog pipeline off, only the job's address names the file.
    found = (connection.scalar(select(t.c.url).where(t.c.sha256 == digest).limit(1)) for t in (captures, addresses))
    return next(filter(None, found), None)
