"""Removing a job, and what only that job refers to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Connection, Row, delete, exists, func, insert, select, union

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.store import jobs, locks, models
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.models import addresses, captures, changes, files, links, sightings, texts
from pigcrawl.store.vault import Vault

T = TypeVar("T")


@dataclass(frozen=True)
class Purge:
    """What a purge deletes."""

    addresses: int
    captures: int = 0
    sightings: int = 0
    files: int = 0
    bytes: int = 0


def plan(catalog: Catalog, job_id: int, *, keep_data: bool) -> Purge:
    with catalog.reading() as connection:
        return _Deletion(catalog, connection, job_id, keep_data).size()


def purge(catalog: Catalog, vault: Vault, job_id: int, *, keep_data: bool) -> Purge:
    """Rows go before files, so an interrupted purge leaves at worst orphan files."""
    with storage_errors(catalog.home), locks.deleting(vault.root):
        with catalog.writing() as connection:
            deletion = _Deletion(catalog, connection, job_id, keep_data)
            size = deletion.size()
            deletion.delete_rows()
        for file in deletion.files:
            vault.discard(file.sha256)
    return size


class _Deletion:
    def __init__(self, catalog: Catalog, connection: Connection, job_id: int, keep_data: bool) -> None:
        self._run, self._id = connection.execute, job_id
        job = self._run(select(models.jobs).filter_by(id=job_id)).first()
        if job is None:
            raise NotFoundError(f"there is no job {job_id}")
        if jobs.is_running(catalog, job):
            raise PigcrawlError(f"job {job_id} is running: end it first, with `pigcrawl stop {job_id}`")
        self._has_keywords = bool(job.keywords)
        self._own = addresses.c.job_id == job_id
        self._captures: Sequence[Row[Any]] = []
        self.files: Sequence[Row[Any]] = []
        if not keep_data:
            self._find()

    def _find(self) -> None:
        seen = select(addresses.c.capture_id).where(self._own)
        made = select(captures.c.id).filter_by(made_by=self._id).correlate(None)
        is_shared = exists().where(addresses.c.capture_id == captures.c.id, ~self._own).correlate(captures)
        doomed = select(captures.c.id).where(captures.c.id.in_(union(seen, made)), ~is_shared).cte()
        is_doomed = captures.c.id.in_(select(doomed))
        self._captures = self._run(select(*captures.c["id", "url"]).where(is_doomed)).all()
        # With the catalog pipeline off, only an address names a file.
        named = union(select(captures.c.sha256).where(is_doomed), select(addresses.c.sha256).where(self._own))
        theirs = select(addresses.c.sha256).where(~self._own, addresses.c.sha256.is_not(None))
        survives = exists().where(captures.c.sha256 == files.c.sha256, ~is_doomed).correlate(files)
        query = select(*files.c["sha256", "size", "in_vault"])
        self.files = self._run(query.where(files.c.sha256.in_(named), ~survives, files.c.sha256.not_in(theirs))).all()

    def size(self) -> Purge:
        count = select(func.count())
        shown = (count.where(sightings.c.capture_id.in_(ids)) for ids in _chunks([row.id for row in self._captures]))
        stored = [file.size for file in self.files if file.in_vault]
        return Purge(
            self._run(count.where(self._own)).scalar_one(),
            len(self._captures),
            sum(self._run(query).scalar_one() for query in shown),
            len(stored),
            sum(stored),
        )

    def delete_rows(self) -> None:
        if self._has_keywords:
            tagged = select(addresses.c.url).where(self._own, addresses.c.capture_id.is_not(None))
            self._run(insert(changes).from_select(["url"], tagged))
        for table in (links, addresses):
            self._run(delete(table).filter_by(job_id=self._id))
        self._run(delete(models.jobs).filter_by(id=self._id))
        for rows in _chunks(self._captures):
            for column in (sightings.c.capture_id, texts.c.capture_id, captures.c.id):
                self._run(delete(column.table).where(column.in_([row.id for row in rows])))
            self._run(insert(changes), [{"url": row.url} for row in rows])
        for rows in _chunks(self.files):
            self._run(delete(files).where(files.c.sha256.in_([row.sha256 for row in rows])))


def _chunks(values: Sequence[T]) -> Iterator[Sequence[T]]:
    return (values[start : start + models.CHUNK] for start in range(0, len(values), models.CHUNK))
