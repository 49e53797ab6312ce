"""Checking the vault against its names and against the catalog, and mending what can be mended."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from sqlalchemy import Connection, exists, select, update

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.extract import inline
from pigcrawl.items import KEPT, Outcome
from pigcrawl.store import jobs, models, parts
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.models import addresses, captures, files
from pigcrawl.store.vault import Vault


class Finding(NamedTuple):
    #: `missing`, `altered`, `unreadable` or `orphan` for a file; `corrupt` for a database; `stale` for the index.
    problem: str
    #: A file's digest, or a database's path.
    name: str
    #: An address that it concerns.
    url: str | None = None
    #: What a repair did about it.
    repair: str | None = None

    @property
    def is_damage(self) -> bool:
        """An orphan is a file that no row names. A crash leaves some, and they only take room."""
        return self.problem != "orphan" and not self.repair


def check(catalog: Catalog, vault: Vault, *, repair: bool = False) -> Iterator[Finding]:
    """Re-hash every file that the catalog names, and yield what is wrong."""
    with storage_errors(catalog.home):
        is_sound = catalog.database.is_sound()
    if not is_sound:
        yield Finding("corrupt", str(catalog.home.catalog))
        return
    with catalog.reading() as connection:
        named = connection.scalars(select(files.c.sha256).where(files.c.in_vault), execution_options=models.STREAM)
        suspects = [digest for digest in named if _problem(vault, digest)]
        suspects += [digest for digest in vault if not _is_named(connection, digest)]
    # A crawl or a purge may have been between a file and its row, so each is looked at again while none is.
    with storage_errors(catalog.home), catalog.database.deleting(vault.root):
        with catalog.writing(alone=True) as connection:
            found = [finding for digest in suspects if (finding := _confirm(connection, vault, digest))]
            if repair:
                found = _queue_again(catalog, connection, found)
        for finding in found if repair else ():
            (vault.discard if finding.problem == "orphan" else vault.set_aside)(finding.name)
        if repair:
            _clear_spools(catalog, vault)
    yield from found


def _is_named(connection: Connection, digest: str) -> bool:
    return bool(connection.scalar(select(exists().where(files.c.sha256 == digest, files.c.in_vault))))


def _confirm(connection: Connection, vault: Vault, digest: str) -> Finding | None:
    if not _is_named(connection, digest):
        return Finding("orphan", digest) if vault.exists(digest) else None
    if not (problem := _problem(vault, digest)):
        return None
    # With the catalog pipeline off, only the job's address names the file.
    found = (connection.scalar(select(t.c.url).where(t.c.sha256 == digest).limit(1)) for t in (captures, addresses))
    return Finding(problem, digest, next(filter(None, found), None))


def _problem(vault: Vault, digest: str) -> str | None:
    try:
        return None if vault.rehash(digest) == digest else "altered"
    except NotFoundError:
        return "missing"
    except OSError:
        return "unreadable"


def _queue_again(catalog: Catalog, connection: Connection, found: list[Finding]) -> list[Finding]:
    """Mark each damaged file as failed in the latest job that kept it."""
    damaged = {finding.name for finding in found if finding.is_damage}
    kept = select(*addresses.c["job_id", "number", "url", "referrer", "sha256"], captures.c.rendered).outerjoin(
        captures
    )
    rows = connection.execute(
        kept.where(addresses.c.outcome.in_(KEPT)).order_by(addresses.c.job_id), execution_options=models.STREAM
    )
    latest = {digest: row for row in rows for digest in damaged & {row.sha256, row.rendered}}
    for digest in damaged:
        connection.execute(update(files).filter_by(sha256=digest).values(in_vault=False))
    for row in latest.values():
        failing = update(addresses).filter_by(job_id=row.job_id).values(outcome=Outcome.FAILED, reason="damaged")
        connection.execute(failing.filter_by(number=row.number))
        if inline.is_inline(row.url):
            connection.execute(failing.filter_by(url=row.referrer))
    for job_id in {row.job_id for row in latest.values()}:
        if jobs.is_running(catalog, connection.execute(select(models.jobs).filter_by(id=job_id)).one()):
            raise PigcrawlError(f"job {job_id} has a damaged file and is running: repair when it has ended")
        jobs.recount(connection, job_id)
    advice = {
        digest: f"`pigcrawl retry {parts.whole(connection, row.job_id)}` fetches it again"
        for digest, row in latest.items()
    }
    return [
        finding._replace(
            repair=advice.get(finding.name, "a recrawl makes it again") if finding.is_damage else "removed"
        )
        for finding in found
    ]


def _clear_spools(catalog: Catalog, vault: Vault) -> None:
    """A killed job leaves its half-fetched files in a folder that is named like its lock."""
    for folder in filter(lambda path: path.is_dir(), vault.incoming.glob("*")):
        with closing(catalog.database.session()) as session:
            if session.take(folder.name):
                shutil.rmtree(folder)
