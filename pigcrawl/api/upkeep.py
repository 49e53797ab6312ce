"""Deleting from a collection, checking it, and backing it up."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pigcrawl.api.base import CollectionBase, Count, ignore_progress
from pigcrawl.extract.urls import repositories
from pigcrawl.search.index import Index
from pigcrawl.store import cache, sqlite_files
from pigcrawl.store.catalog.catalog import Catalog, DamagedCatalogError, storage_errors
from pigcrawl.store.catalog.content import trees
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.databases.sqlite import BUSY_TIMEOUT
from pigcrawl.store.catalog.writing import pairing, receipts
from pigcrawl.store.maintenance import backup, compaction, damage, html_purge, leftovers, purge, verify
from pigcrawl.store.maintenance.backup import Backup
from pigcrawl.store.maintenance.compaction import Compaction
from pigcrawl.store.maintenance.purge import Purge
from pigcrawl.store.maintenance.verify import Finding


class Upkeep(CollectionBase):
    """The methods of `Collection` that delete, compact, check and back up."""

    def purge(self, job: int, *, keep_data: bool = False, dry_run: bool = False) -> Purge:
        """Delete the job and, unless `keep_data`, the data that no other job refers to. Returns the amounts.

        The job is among `unfinished_purges` if this is interrupted, or a long read keeps its text in a database file.
        """
        if dry_run:
            return purge.plan(self.catalog, self.vault, job, keep_data=keep_data)
        self.home.check_writable()
        deleted, read = purge.purge(self.catalog, self.vault, job, keep_data=keep_data)
        with storage_errors(self.home):
            for repository in filter(None, map(repositories.parse, read)):
                trees.forget(self.catalog, self.vault, repository)
            Index(self.catalog).forget_the_deleted()
            cache.delete(self.home)
            # The exports that wait to be downloaded may hold what was purged.
            for made in () if keep_data else self.home.tasks.glob("*/out"):
                shutil.rmtree(made.parent, ignore_errors=True)
            if sqlite_files.empty_logs(self.home.databases):
                purge.finish(self.vault, job)
        return deleted

    def unfinished_purges(self) -> list[int]:
        """The jobs for which `purge` has to be called again."""
        with storage_errors(self.home):
            return purge.unfinished(self.vault)

    def lost_files(self) -> set[str]:
        """The digests of the files that a repair or a backup has found damaged, and that have not come back."""
        with self.catalog.reading() as connection:
            return damage.lost(connection)

    def purge_html(
        self, job: int, *, addon: str | os.PathLike[str] | None = None, dry_run: bool = False, progress: Count = None
    ) -> Purge:
        """Extract the fields of the job's pages, with any `addon`, and delete the HTML that no other job has stored."""
        from pigcrawl.jobs.html_purge import purge_html

        found = jobs.find(self.catalog, job)
        if dry_run:
            return html_purge.plan(self.catalog, found.id)
        self.home.check_writable()
        return purge_html(self.catalog, self.vault, found, Path(addon).expanduser() if addon else None, progress)

    def purge_set_aside(self, *, dry_run: bool = False) -> Purge:
        """Delete the files that repairs have set aside, unless the catalog needs one of them again."""
        if dry_run:
            return leftovers.size(self.catalog, self.vault)
        self.home.check_writable()
        return leftovers.delete(self.catalog, self.vault)

    def compact(self, *, progress: Count = None) -> Compaction:
        """Pack what an earlier release has stored plain, and give the databases' free room back to the disk."""
        self.home.check_writable()
        receipts.require(self.catalog, self.vault)
        with storage_errors(self.home):
            done = compaction.pack_files(self.catalog, self.vault, progress or ignore_progress)
            before = self._database_bytes()
            compaction.pack_rows(self.catalog)
            Index(self.catalog).catch_up()
            for path in self.home.databases:
                sqlite_files.vacuum(path, BUSY_TIMEOUT)
            sqlite_files.empty_logs(self.home.databases)
            return done._replace(bytes=max(0, done.bytes + before - self._database_bytes()))

    def verify(self, *, repair: bool = False) -> Iterator[Finding]:
        """Re-hash every stored file, check the catalog and the index against them, and yield what is wrong."""
        try:
            self.catalog.check()
            if repair:
                self.home.check_writable()
                with closing(pairing.vault_of(self.catalog, may_be_lost=True)) as vault:
                    yield from verify.check(self.catalog, vault, repair=True)
            else:
                yield from verify.check(self.catalog, self.vault)
        except DamagedCatalogError:
            yield Finding("corrupt", str(self.home.catalog))
        except pairing.VaultAwayError:
            yield Finding("away", str(self.home.vault))
        else:
            yield from self._verify_index(repair)

    def backup(self, folder: str | os.PathLike[str], *, progress: Count = None) -> Backup:
        """Bring `folder` up to date as a whole collection of its own, while crawls go on. Only new files are copied.

        Raises PigcrawlError, and leaves the folder as it was, if it holds anything that this collection never had.
        """
        index = Index(self.catalog)
        with backup.claimed(self.catalog, self.vault, Path(folder).expanduser()) as target:
            # Copy the index first, since an index may be behind its catalog but never ahead of it.
            index.start_copy(target.index)
            done = backup.update(self.catalog, self.vault, target, progress or ignore_progress)
            with closing(Catalog(target)) as spare:
                index.back_up(Index(spare))
                trees.rebuild(spare, pairing.vault_of(spare))
            sqlite_files.empty_logs(target.databases)
        return done

    def _database_bytes(self) -> int:
        return sum(path.stat().st_size for path in (*self.home.databases, *self.home.shards.glob("*/*")))

    def _verify_index(self, repair: bool) -> Iterator[Finding]:
        index, name = Index(self.catalog), str(self.home.index)
        corrupt = index.corrupt_files()
        if self.home.vectors in corrupt:
            if repair:
                index.drop_corrupt_embeddings()
            advice = "deleted: `pigcrawl reindex --semantic` makes it again" if repair else None
            yield Finding("corrupt", str(self.home.vectors), repair=advice)
        is_corrupt = self.home.index in corrupt
        found = [Finding("corrupt", name)] if is_corrupt else [Finding("stale", name, url) for url in index.stale()]
        if found and repair:
            index.rebuild()
            found = [found[0]._replace(url=None, repair="rebuilt")]
        yield from found
