"""Removing a job, and what only that job refers to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, except_, exists, func, select, union

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.store import changes, jobs, models, parts
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.models import (
    addresses,
    captures,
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
    with storage_errors(catalog.home), catalog.database.deleting(vault.root):
        with catalog.writing(alone=True) as connection:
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


def refuse_if_running(catalog: Catalog, connection: Connection, job_id: int) -> None:
    own = select(*models.jobs.c["id", "key", "status"]).where(models.jobs.c.id.in_(parts.ids(connection, job_id)))
    if any(jobs.is_running(catalog, row) for row in connection.execute(own).all()):
        raise PigcrawlError(f"job {job_id} is running: end it first, with `pigcrawl stop {job_id}`")


def _made_by(job_id: int) -> Select[int]:
    return select(captures.c.id).filter_by(made_by=models.storable(job_id))


class _Deletion:
    def __init__(self, catalog: Catalog, connection: Connection, job_id: int, keep_data: bool) -> None:
        self._run, self._id, self._keep_data = connection.execute, job_id, keep_data
        job = self._run(select(models.jobs).filter_by(id=models.storable(job_id))).first()
        if job and job.part_of:
            raise PigcrawlError(f"job {job_id} is a part of job {job.part_of}, and can be purged only with it")
        refuse_if_running(catalog, connection, job_id)
        self._log = partial(changes.log, catalog, connection)
        self._ids = [*parts.ids(connection, job_id), models.storable(job_id)]
        self._own = addresses.c.job_id.in_(self._ids)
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
        # Each column that names a capture's files. With the catalog pipeline off, only addresses name them.
        names = [
            (captures.c.sha256, captures.c.id),
            (captures.c.rendered, captures.c.id),
            (screenshots.c.sha256, screenshots.c.capture_id),
        ]
        going = [select(column).where(id.in_(select(doomed))) for column, id in names]
        named = union(*going, select(addresses.c.sha256).where(self._own)).subquery()
        # PostgreSQL would take quadratic time over any NOT IN, and SQLite over NOT EXISTS.
        staying = except_(select(captures.c.id).correlate(None), select(doomed)).cte()
        shared = [select(column).where(id.in_(select(staying))) for column, id in names]
        shared.append(select(addresses.c.sha256).where(~self._own))
        query = select(*files.c["sha256", "size", "in_vault"])
        self.files = self._run(query.where(files.c.sha256.in_(except_(select(named), *shared)))).all()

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
        self._log(kept)
        for table in (links, models.findings, models.list_rows, addresses):
            self._run(delete(table).where(table.c.job_id.in_(self._ids)))
        self._run(delete(models.jobs).where(models.jobs.c.id.in_(self._ids)))
        for rows in models.chunks(self._captures):
            for column in (*(table.c.capture_id for table in (sightings, texts, screenshots, entries)), captures.c.id):
                self._run(delete(column.table).where(column.in_([row.id for row in rows])))
            self._log(row.url for row in rows)
        if not self._keep_data:
            is_stored = exists().where(captures.c.url == feeds.c.url)
            self._run(delete(feeds).where(feeds.c.job_id.not_in(select(models.jobs.c.id)), ~is_stored))
        for rows in models.chunks(self.files):
            self._run(delete(files).where(files.c.sha256.in_([row.sha256 for row in rows])))
