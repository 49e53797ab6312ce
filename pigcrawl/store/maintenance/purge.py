"""Removing a job, and what only that job refers to."""

import json
import secrets
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from sqlalchemy import Connection, delete, except_, exists, func, select, union

from pigcrawl import modes
from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.store.catalog import changes, models
from pigcrawl.store.catalog.catalog import Catalog, CatalogRow, storage_errors
from pigcrawl.store.catalog.content import absences, versions
from pigcrawl.store.catalog.content.captures import delete_captures
from pigcrawl.store.catalog.crawls import jobs, parts
from pigcrawl.store.catalog.models import STREAM, addresses, captures, feeds, files, links, screenshots, sightings
from pigcrawl.store.catalog.writing import receipts
from pigcrawl.store.chunking import chunks
from pigcrawl.store.maintenance import spools
from pigcrawl.store.vault import aside, loose, plain_copies
from pigcrawl.store.vault.vault import Vault

_MARK = "purge-"
_IN_A_LIST = 50_000


@dataclass(frozen=True)
class Purge:
    """The amounts that a purge deletes."""

    addresses: int
    captures: int = 0
    sightings: int = 0
    files: int = 0
    bytes: int = 0


@dataclass
class _PendingPurge:
    """What a purge deletes besides rows. It is saved as a vault mark before the rows go, until all is done."""

    #: The files that no row names. There may be millions of the others, so those are in marks of their own.
    digests: list[str] = field(default_factory=list)
    #: The keys of the job and its parts, which name their folders of half-fetched files.
    keys: list[str] = field(default_factory=list)
    repositories: list[str] = field(default_factory=list)


def plan(catalog: Catalog, vault: Vault, job_id: int, *, keep_data: bool) -> Purge:
    receipts.require(catalog, vault)
    with catalog.reading() as connection:
        deletion = _Deletion(catalog, connection, vault, job_id, keep_data)
        return deletion.size(deletion.files())


def purge(catalog: Catalog, vault: Vault, job_id: int, *, keep_data: bool) -> tuple[Purge, list[str]]:
    """Delete a job. Returns how much was deleted, and the repositories that the job had read.

    Until `finish`, the purge is `unfinished` and can be repeated, even once the job's rows have gone.
    """
    # If the vault belongs to another catalog, jobs there may share a file that seems to be this job's alone.
    receipts.require(catalog, vault)
    with storage_errors(catalog.home), catalog.database.deleting(vault.root):
        with catalog.writing(alone=True) as connection:
            deletion = _Deletion(catalog, connection, vault, job_id, keep_data)
            vault.replace_mark(f"{_MARK}{job_id}", json.dumps(vars(note := deletion.note())))
            # An earlier attempt's lists may have files that another job has come to share, whose rows must stay.
            attempt = f"{_MARK}{job_id}-{secrets.token_hex(4)}-"
            size = deletion.size(_listing(vault, attempt, deletion.files()))
            deletion.delete_rows(chain.from_iterable(_lists(vault, attempt)))
            receipts.renew(connection, vault)
        # Since an earlier attempt, a crawl may have stored the same bytes, or have run the same command.
        for digests in chain([note.digests], _lists(vault, f"{_MARK}{job_id}-")):
            with catalog.reading() as connection:
                doomed = set(receipts.unknown(connection, digests))
            delete_files(vault, doomed)
        with catalog.reading() as connection:
            later = select(models.jobs.c.key).where(models.jobs.c.id > models.storable(job_id))
            keys = set(note.keys).difference(connection.scalars(later))
        for id in () if keep_data else deletion.ids:
            loose.forget(vault, id)
        spools.delete(catalog, (vault.incoming / key for key in keys))
    return size, note.repositories


def _listing(vault: Vault, start: str, going: Iterable[CatalogRow]) -> Iterator[CatalogRow]:
    """Pass on the files' rows, and save their digests in marks whose names have this `start`."""
    for number, some in enumerate(chunks(going, _IN_A_LIST)):
        vault.replace_mark(f"{start}{number}", "\n".join(file.sha256 for file in some))
        yield from some


def _lists(vault: Vault, start: str) -> Iterator[list[str]]:
    return ((vault.mark(entry.name[1:]) or "").split() for entry in list(vault.entries(f".{start}")))


def delete_files(vault: Vault, digests: set[str]) -> None:
    """Delete files from the vault, with any copies that a repair has set aside. Needs the lock for deleting."""
    for digest in digests:
        vault.discard(digest)
    aside.delete(vault, digests)
    plain_copies.delete(vault.root, digests)


def finish(vault: Vault, job_id: int) -> None:
    for entry in list(vault.entries(f".{_MARK}{job_id}-")):
        vault.remove(entry.name)
    vault.remove(f".{_MARK}{job_id}")


def unfinished(vault: Vault) -> list[int]:
    """The ids of the jobs whose purge has begun and not ended."""
    numbers = (entry.name.removeprefix(f".{_MARK}") for entry in vault.entries(f".{_MARK}"))
    return sorted(int(number) for number in numbers if number.isdecimal())


def refuse_if_running(catalog: Catalog, connection: Connection, job_id: int) -> None:
    own = select(*models.jobs.c["id", "key", "status"]).where(models.jobs.c.id.in_(parts.ids(connection, job_id)))
    if any(jobs.is_running(catalog, row) for row in connection.execute(own).all()):
        raise PigcrawlError(f"job {job_id} is running: end it first, with `pigcrawl stop {job_id}`")


class _Deletion:
    """The rows and the files that one purge deletes."""

    def __init__(self, catalog: Catalog, connection: Connection, vault: Vault, job_id: int, keep_data: bool) -> None:
        self._run, self._keep_data = connection.execute, keep_data
        job = self._run(select(models.jobs).filter_by(id=models.storable(job_id))).first()
        if job and job.part_of:
            raise PigcrawlError(f"job {job_id} is a part of job {job.part_of}, and can be purged only with it")
        refuse_if_running(catalog, connection, job_id)
        self._connection = connection
        self._log = partial(changes.log, catalog, connection)
        self.ids = [*parts.ids(connection, job_id), models.storable(job_id)]
        self._made = select(captures.c.id).filter_by(made_by=models.storable(job_id))
        self._own = addresses.c.job_id.in_(self.ids)
        seen = select(addresses.c.capture_id).where(self._own)
        is_shared = exists().where(addresses.c.capture_id == captures.c.id, ~self._own).correlate(captures)
        is_named = captures.c.id.in_(union(seen, self._made.correlate(None)))
        self._doomed = select(captures.c.id).where(is_named, ~is_shared).cte()
        ids = select(captures.c.id).where(captures.c.id.in_(select(self._doomed)))
        self._captures = array("q", () if keep_data else self._run(ids, execution_options=STREAM).scalars())
        # What a job stored can be purged after its record has gone.
        begun = vault.mark(f"{_MARK}{models.storable(job_id)}")
        if not (job or self._captures or begun):
            raise NotFoundError(f"there is no job {job_id}")
        self._earlier = _PendingPurge(**json.loads(begun or "{}"))
        self._loose = {digest for id in self.ids if not keep_data for digest in loose.listed(vault, id)}

    def note(self) -> _PendingPurge:
        own = self._run(select(*models.jobs.c["key", "mode", "seeds"]).where(models.jobs.c.id.in_(self.ids))).all()
        sources = self._made.with_only_columns(captures.c.source).where(captures.c.source.is_not(None))
        read = {seed for job in own if modes.traits(job.mode).has_repositories for seed in job.seeds}
        read = read or {source["repository"] for source in self._run(sources).scalars()}
        return _PendingPurge(
            list({*self._earlier.digests, *self._loose}),
            list({*self._earlier.keys, *(job.key for job in own)}),
            list({*self._earlier.repositories, *read}),
        )

    def files(self) -> Iterable[CatalogRow]:
        """The rows of the files that only this job has."""
        if self._keep_data:
            return ()
        doomed = self._doomed
        # The columns that name a capture's files. With the catalog pipeline off, only `addresses` names them.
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
        return self._run(query.where(files.c.sha256.in_(except_(select(named), *shared))), execution_options=STREAM)

    def size(self, going: Iterable[CatalogRow]) -> Purge:
        sizes = array("q", (file.size for file in going if file.in_vault))
        count = select(func.count())
        ids = chunks(self._captures)
        shown = sum(self._run(count.where(sightings.c.capture_id.in_(some))).scalar_one() for some in ids)
        urls = self._run(count.where(self._own)).scalar_one()
        return Purge(urls, len(self._captures), shown, len(sizes), sum(sizes))

    def delete_rows(self, digests: Iterable[str]) -> None:
        kept = select(addresses.c.url).where(self._own, addresses.c.capture_id.is_not(None))
        self._log(kept)
        self._log(absences.affected(select(addresses.c.url).where(self._own, absences.IS_GONE)))
        for table in (links, models.findings, models.list_rows, models.patterns, models.novelty, addresses):
            self._run(delete(table).where(table.c.job_id.in_(self.ids)))
        self._run(delete(models.jobs).where(models.jobs.c.id.in_(self.ids)))
        for ids in chunks(self._captures):
            urls = self._run(select(captures.c.url).where(captures.c.id.in_(ids))).scalars().all()
            self._log(versions.pages_showing(versions.replaced(urls)))
            delete_captures(self._connection, ids)
            self._log(urls)
        if not self._keep_data:
            self._run(delete(models.linked_texts).where(models.linked_texts.c.made_by.in_(self.ids)))
            is_stored = exists().where(captures.c.url == feeds.c.url)
            self._run(delete(feeds).where(feeds.c.job_id.not_in(select(models.jobs.c.id)), ~is_stored))
        for some in chunks(digests):
            self._run(delete(files).where(files.c.sha256.in_(some)))
