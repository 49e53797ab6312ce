"""Removing a job, and what only that job refers to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, exists, func, insert, select, union, union_all

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.store import jobs, locks, models
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.models import (
    addresses,
    captures,
    changes,
    entries,
    feeds,
    files,
    links,
    screenshots,
    sightings,
    texts,
)
from pigcrawl.store.vault import Vault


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


def repositories(catalog: Catalog, job_id: int) -> set[str]:
    """The addresses of those that the job has read."""
    with catalog.reading() as connection:
        own = select(models.jobs.c.seeds).filter_by(id=models.storable(job_id), mode="repo")
        if seeds := connection.scalar(own):
            return set(seeds)
        sources = _made_by(job_id).with_only_columns(captures.c.source).where(captures.c.source.is_not(None))
        return {source["repository"] for source in connection.scalars(sources)}


def refuse_if_running(catalog: Catalog, job: Row[Any] | None) -> None:
    if job and jobs.is_running(catalog, job):
        raise PigcrawlError(f"job {job.id} is running: end it first, with `pigcrawl stop {job.id}`")


def _made_by(job_id: int) -> Select[int]:
    return select(captures.c.id).filter_by(made_by=models.storable(job_id))


class _Deletion:
    def __init__(self, catalog: Catalog, connection: Connection, job_id: int, keep_data: bool) -> None:
        self._run, self._id, self._keep_data = connection.execute, job_id, keep_data
        job = self._run(select(models.jobs).filter_by(id=models.storable(job_id))).first()
        refuse_if_running(catalog, job)
        self._own = addresses.c.job_id == models.storable(job_id)
        self._captures: Sequence[Row[Any]] = []
        self.files: Sequence[Row[Any]] = []
        if not keep_data:
            self._find()
        # What a job stored can be purged after its record has gone.
        if not (job or self._captures):
            raise NotFoundError(f"there is no job {job_id}")

    def _find(self) -> None:
        seen = select(addresses.c.capture_id).where(self._own)
        made = _made_by(self._id).correlate(None)
        is_shared = exists().where(addresses.c.capture_id == captures.c.id, ~self._own).correlate(captures)
        doomed = select(captures.c.id).where(captures.c.id.in_(union(seen, made)), ~is_shared).cte()
        is_doomed = captures.c.id.in_(select(doomed))
        self._captures = self._run(select(*captures.c["id", "url"]).where(is_doomed)).all()
        # Each column that names files, with which of its rows go. With the catalog pipeline off, only addresses do.
        names = [
            (captures.c.sha256, is_doomed),
            (captures.c.rendered, is_doomed),
            (screenshots.c.sha256, screenshots.c.capture_id.in_(select(doomed))),
            (addresses.c.sha256, self._own),
        ]
        named = union(*(select(column).where(goes) for column, goes in names))
        shared = union_all(*(select(column).where(~goes, column.is_not(None)) for column, goes in names))
        query = select(*files.c["sha256", "size", "in_vault"])
        self.files = self._run(query.where(files.c.sha256.in_(named), files.c.sha256.not_in(shared))).all()

    def size(self) -> Purge:
        count = select(func.count())
        shown = (
            count.where(sightings.c.capture_id.in_(ids)) for ids in models.chunks([row.id for row in self._captures])
        )
        stored = [file.size for file in self.files if file.in_vault]
        return Purge(
            self._run(count.where(self._own)).scalar_one(),
            len(self._captures),
            sum(self._run(query).scalar_one() for query in shown),
            len(stored),
            sum(stored),
        )

    def delete_rows(self) -> None:
        kept = select(addresses.c.url).where(self._own, addresses.c.capture_id.is_not(None))
        self._run(insert(changes).from_select(["url"], kept))
        for table in (links, models.findings, models.list_rows, addresses):
            self._run(delete(table).filter_by(job_id=self._id))
        self._run(delete(models.jobs).filter_by(id=self._id))
        for rows in models.chunks(self._captures):
            for column in (*(table.c.capture_id for table in (sightings, texts, screenshots, entries)), captures.c.id):
                self._run(delete(column.table).where(column.in_([row.id for row in rows])))
            self._run(insert(changes), [{"url": row.url} for row in rows])
        if not self._keep_data:
            is_stored = exists().where(captures.c.url == feeds.c.url)
            self._run(delete(feeds).where(feeds.c.job_id.not_in(select(models.jobs.c.id)), ~is_stored))
        for rows in models.chunks(self.files):
            self._run(delete(files).where(files.c.sha256.in_([row.sha256 for row in rows])))
