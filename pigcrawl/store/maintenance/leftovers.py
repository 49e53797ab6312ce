"""Deleting for good what repairs have set aside."""

from pathlib import Path

from sqlalchemy import Connection

from pigcrawl.errors import PigcrawlError
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.writing.writer import in_vault
from pigcrawl.store.maintenance import damage, spools
from pigcrawl.store.maintenance.purge import Purge
from pigcrawl.store.vault import aside
from pigcrawl.store.vault.entries import VaultEntry
from pigcrawl.store.vault.vault import Vault


def size(catalog: Catalog, vault: Vault) -> Purge:
    """Count the files that are set aside, and the half-fetched files of jobs that the catalog does not have."""
    with storage_errors(catalog.home), catalog.reading() as connection:
        return _size(list(aside.listed(vault)), spools.unknown(connection, vault))


def delete(catalog: Catalog, vault: Vault) -> Purge:
    """Delete what `size` counts. Raises PigcrawlError, and deletes nothing, if a repair would take a file back."""
    with storage_errors(catalog.home), catalog.database.deleting(vault.root):
        with catalog.reading() as connection:
            entries, folders = list(aside.listed(vault)), spools.unknown(connection, vault)
            if _is_any_needed(connection, vault, entries):
                raise PigcrawlError("nothing was deleted, since the catalog needs some: run `pigcrawl verify --repair`")
        deleted = _size(entries, folders)
        for entry in entries:
            vault.remove(entry.name)
        spools.delete(catalog, folders)
    return deleted


def _is_any_needed(connection: Connection, vault: Vault, entries: list[VaultEntry]) -> bool:
    named = in_vault(connection, [entry.digest for entry in entries])
    return bool(aside.intact(vault, {each for each in named if vault.problem(each)} | damage.lost(connection)))


def _size(entries: list[VaultEntry], folders: list[Path]) -> Purge:
    sizes = [entry.size for entry in entries]
    sizes += [path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file()]
    return Purge(0, files=len(sizes), bytes=sum(sizes))
