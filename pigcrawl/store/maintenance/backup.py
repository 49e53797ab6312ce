"""Bringing a folder up to date as a whole copy of a collection.

Files go first, then the catalog in one step, and only then the files that it no longer names. So the folder is a whole
collection at every moment, whenever a backup is cut off. The collection itself is not locked.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import exists, select

from pigcrawl.errors import ArgumentError, BusyError, PigcrawlError, StorageError
from pigcrawl.store import locks, sqlite_files
from pigcrawl.store.catalog import changes, models
from pigcrawl.store.catalog.catalog import Catalog, DamagedCatalogError, storage_errors
from pigcrawl.store.catalog.content import media
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.writing import receipts
from pigcrawl.store.catalog.writing.writer import in_vault
from pigcrawl.store.home import Home
from pigcrawl.store.maintenance import damage, purge, snapshot
from pigcrawl.store.maintenance.copying import Copier
from pigcrawl.store.maintenance.verify import Finding, unnamed
from pigcrawl.store.vault.vault import RECEIPT, Vault, sync_disk

# This file holds the token of the catalog that the folder backs up. No other folder is ever written to.
_MARKER = ".pigcrawl-backup"
# A folder that holds only these counts as empty.
_IGNORED = {_MARKER, "lost+found", ".DS_Store"}
_ATTEMPTS = 5


@dataclass(frozen=True)
class Backup:
    """The result of a backup."""

    path: Path
    #: How many files the backup holds.
    files: int
    #: What this run has copied, and what it has deleted because the collection has purged it.
    copied: int
    bytes: int
    deleted: int
    #: The files that are damaged in the collection, and that the backup therefore lacks.
    damaged: list[Finding]


@contextmanager
def claimed(catalog: Catalog, vault: Vault, folder: Path) -> Iterator[Home]:
    """Lock the backup's folder for the block. Raises PigcrawlError if it cannot take this collection's backup."""
    home, target = catalog.home, Home(folder.resolve())
    if any(target.root.is_relative_to(part.resolve()) for part in (home.root, home.vault, home.catalog.parent)):
        raise ArgumentError(f"{folder} is within the collection in {home.root}: give a folder outside it")
    receipts.require(catalog, vault)
    with catalog.reading() as connection:
        token = changes.token(connection)
    with storage_errors(target):
        _check_owner(target.root, token)
        # If only its owner may read the collection, the same goes for the backup.
        target.root.mkdir(0o700 | (home.root.stat().st_mode & 0o777), parents=True, exist_ok=True)
        with locks.locked(marker := target.root / _MARKER, wait=False) as is_ours:
            if not is_ours:
                raise BusyError(f"another backup is writing {folder}")
            _check_owner(target.root, token)
            if marker.read_text() != token:
                marker.write_text(token)
                sync_disk(marker)
            target.locks.mkdir(parents=True, exist_ok=True)
            yield target


def update(catalog: Catalog, vault: Vault, target: Home, progress: Callable[[int, int], None]) -> Backup:
    """Copy the catalog and its files to a `claimed` folder. Raises PigcrawlError rather than spoil a backup."""
    draft, spare = Home(target.root / ".draft"), Vault(target.vault, vault.depth)
    # Remove the half-copied files of a killed backup.
    for entry in list(spare.entries(".incoming/")):
        spare.remove(entry.name)
    spare.incoming.mkdir(exist_ok=True)
    with ExitStack() as opened:
        opened.callback(shutil.rmtree, draft.root, ignore_errors=True)
        old, copier = opened.enter_context(_existing_catalog(target, spare)), Copier(vault, spare)
        for _ in range(_ATTEMPTS):
            with snapshot.taken(catalog, draft) as new:
                _check_succession(new, old)
                problems = copier.copy(new, old, progress)
                if _problems_persist(catalog, vault, problems):
                    damaged = _record_damage(new, spare, problems)
                    _check_succession(new, old)
                    _drop_index_if_diverged(new, old)
                    break
        else:
            raise BusyError("files kept being purged during the backup, which is as it was: run it again")
        total, deleted = _publish(draft, target, spare)
    return Backup(target.root, total, copier.files, copier.bytes, deleted, damaged)


def _check_owner(folder: Path, token: str) -> None:
    if folder.exists() and not folder.is_dir():
        raise ArgumentError(f"{folder} is a file: give a folder")
    if folder.exists() and any(path.name not in _IGNORED for path in folder.iterdir()):
        if not (folder / _MARKER).exists():
            raise ArgumentError(f"{folder} is not empty, and no backup has made it: give a new or an empty folder")
        if (folder / _MARKER).read_text(errors="replace") != token:
            raise ArgumentError(
                f"{folder} is the backup of another catalog: give a new folder, or restore this collection from it"
            )


@contextmanager
def _existing_catalog(target: Home, spare: Vault) -> Iterator[Catalog | None]:
    """The backup's catalog; None until a first backup has ended."""
    if not (target.catalog.exists() or spare.mark(RECEIPT)):
        yield None
        return
    with ExitStack() as opened:
        try:
            (old := opened.enter_context(closing(Catalog(target)))).check()
        except DamagedCatalogError:
            raise StorageError(f"the catalog of the backup in {target.root} is damaged: give a new folder") from None
        with old.reading() as connection:
            if not receipts.accounts_for(connection, spare):
                raise StorageError(f"the backup in {target.root} has files that its catalog lacks: give a new folder")
        yield old


def _check_succession(new: Catalog, old: Catalog | None) -> None:
    if not old:
        return
    folder, anything = old.home.root, select(exists(models.jobs) | exists(models.captures))
    if any(job.status == "running" for job in jobs.listed(old)):
        raise BusyError(f"a crawl is running in the backup {folder}: give a new folder")
    with new.reading() as ours, old.reading() as theirs:
        if not snapshot.descends_from(ours, theirs):
            raise PigcrawlError(
                f"the backup in {folder} has jobs or captures that this catalog never had, so it is left as it is:"
                " give a new folder, or restore this collection from it"
            )
        if theirs.scalar(anything) and not ours.scalar(anything):
            raise PigcrawlError(f"the collection is empty, so the backup in {folder} is left as it is")


def _problems_persist(catalog: Catalog, vault: Vault, problems: dict[str, str]) -> bool:
    """False if a file was missing only because a purge had come after the snapshot."""
    with catalog.reading() as connection:
        return len(in_vault(connection, list(problems))) == len(problems) and all(map(vault.problem, problems))


def _record_damage(new: Catalog, spare: Vault, problems: dict[str, str]) -> list[Finding]:
    """Make the catalog's copy list the files that the backup has, even those that the collection has lost."""
    with new.writing() as connection:
        damage.mark(connection, set(problems))
        damage.unmark(connection, [digest for digest in damage.lost(connection) if not spare.problem(digest)])
        urls = damage.urls_of(connection, problems)
    return [Finding(problem, digest, urls.get(digest)) for digest, problem in problems.items()]


def _drop_index_if_diverged(new: Catalog, old: Catalog | None) -> None:
    if old:
        with new.reading() as ours, old.reading() as theirs:
            if not snapshot.continues_log(ours, theirs):
                sqlite_files.delete(old.home.index)


def _publish(draft: Home, target: Home, spare: Vault) -> tuple[int, int]:
    """Returns how many files the backup has, and how many it has deleted."""
    sync_disk(target.vault)
    with locks.deleting(spare.root), sqlite_files.errors(target.catalog):
        # The receipt may list a file that is about to lose its row.
        spare.replace_mark(RECEIPT, "")
        if target.catalog.exists():
            sqlite_files.copy(draft.catalog, target.catalog)
        else:
            sync_disk(draft.catalog)
            draft.catalog.replace(target.catalog)
            sync_disk(target.catalog.parent)
        with closing(Catalog(target)) as published, published.reading() as connection:
            receipts.renew(connection, spare)
            purge.delete_files(spare, purged := set(unnamed(connection, spare)))
            return media.totals(connection)["files"], len(purged)
