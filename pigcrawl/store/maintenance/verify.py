"""Checking the vault's files against their digests and against the catalog, and mending what can be mended.

A repair deletes no stored file, and a later repair undoes it once the right catalog or the vault's disk is back.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, select

from pigcrawl.errors import PigcrawlError
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import jobs, parts
from pigcrawl.store.catalog.models import files
from pigcrawl.store.catalog.writing import receipts
from pigcrawl.store.catalog.writing.writer import in_vault
from pigcrawl.store.chunking import chunks
from pigcrawl.store.maintenance import damage, spools
from pigcrawl.store.vault import aside
from pigcrawl.store.vault.vault import Vault

_AT_ONCE = 500


class Finding(NamedTuple):
    """One thing that `verify` has found. docs/upkeep.md explains each `problem`."""

    #: For a file: `missing`, `altered`, `unreadable`, `returned`, `orphan` or `unaccounted`. For the vault: `away`.
    #: For a database: `corrupt`. For the index: `stale`.
    problem: str
    #: A file's digest, or the path of a database or the vault.
    name: str
    #: A URL that it concerns.
    url: str | None = None
    #: What a repair did about it.
    repair: str | None = None

    @property
    def is_damage(self) -> bool:
        """False once repaired, and for an orphan: a file that no row names, left by a crash, which only takes room."""
        return self.problem != "orphan" and not self.repair


def check(catalog: Catalog, vault: Vault, *, repair: bool = False) -> list[Finding]:
    """Re-hash every file that the catalog names, and return what is wrong."""
    with storage_errors(catalog.home):
        with catalog.reading() as connection:
            named = connection.scalars(select(files.c.sha256).where(files.c.in_vault), execution_options=models.STREAM)
            suspects = [digest for some in named.partitions(_AT_ONCE) for digest in vault.problems(some)]
            strays = list(unnamed(connection, vault))
        # A crawl or a purge may have been between a file and its row, so look again with both locked out.
        with catalog.database.deleting(vault.root):
            with catalog.reading() as connection:
                survey = _Survey(connection, vault, suspects, strays)
            repairs = survey.repair(catalog) if repair else {}
    return [finding._replace(repair=repairs.get(finding.name)) for finding in survey.findings]


class _Survey:
    """A second check of the `suspects`, which the catalog names, and of the `strays`, which it does not."""

    def __init__(self, connection: Connection, vault: Vault, suspects: list[str], strays: list[str]) -> None:
        self._vault, self._is_accounted_for = vault, receipts.accounts_for(connection, vault)
        problems = {each: problem for each in in_vault(connection, suspects) if (problem := vault.problem(each))}
        present, lost = vault.places(list(unnamed(connection, strays))), damage.lost(connection)
        self._returned = {digest for digest in lost & present.keys() if not vault.problem(digest)}
        self._wanted_back = aside.intact(vault, (lost | problems.keys()) - self._returned)
        self._returned.update(self._wanted_back)
        self._damaged = problems.keys() - self._returned
        self._orphans = present.keys() - self._returned
        problems |= dict.fromkeys(self._returned, "returned")
        urls = damage.urls_of(connection, problems)
        self.findings = [Finding(problems[digest], digest, urls.get(digest)) for digest in sorted(problems)]
        unaccounted = set(() if self._is_accounted_for else receipts.unknown(connection, self._orphans))
        self.findings += (Finding("unaccounted" if each in unaccounted else "orphan", each) for each in self._orphans)

    def repair(self, catalog: Catalog) -> dict[str, str]:
        """Repair, and return what was done about each file. After a kill at any step, the next repair finishes."""
        vault = self._vault
        if not self._is_accounted_for:
            receipts.dispute(vault)
        for entry in self._wanted_back.values():
            aside.take_back(vault, entry)
        vault.sync(vault.places(self._returned).values())
        with catalog.writing(alone=True) as connection:
            states = connection.execute(select(*models.jobs.c["id", "key", "status"])).all()
            running = {job.id for job in states if jobs.is_running(catalog, job)}
            holders = damage.mark(connection, self._damaged)
            if busy := running.intersection(holders.values()):
                raise PigcrawlError(f"job {min(busy)} has a damaged file and is running: repair when it has ended")
            damage.unmark(connection, self._returned, running)
            wholes = {job_id: parts.whole(connection, job_id) for job_id in set(holders.values())}
        for digest in self._damaged | self._orphans:
            aside.add(vault, digest)
        with catalog.reading() as connection:
            receipts.renew(connection, vault)
            finished = spools.finished(connection, vault)
        spools.delete(catalog, finished)
        return (
            dict.fromkeys(self._orphans, "set aside")
            | dict.fromkeys(self._returned, "taken back")
            | dict.fromkeys(self._damaged, "a recrawl makes it again")
            | {digest: f"`pigcrawl retry {wholes[job_id]}` fetches it again" for digest, job_id in holders.items()}
        )


def unnamed(connection: Connection, digests: Iterable[str]) -> Iterator[str]:
    """Yield the digests that the catalog does not record as being in the vault."""
    for some in chunks(digests):
        yield from set(some) - in_vault(connection, some)
