"""The folder `.damaged` within a vault, where a repair puts the files that it takes out.

Changing it needs the lock for deleting.
"""

import secrets
from collections.abc import Container, Iterator
from contextlib import suppress

from pigcrawl.errors import NotFoundError
from pigcrawl.store.vault.entries import VaultEntry
from pigcrawl.store.vault.vault import DIGEST, Vault, sha256_of

FOLDER = ".damaged/"


def listed(vault: Vault) -> Iterator[VaultEntry]:
    return (entry for entry in vault.entries(FOLDER) if DIGEST.fullmatch(entry.digest))


def add(vault: Vault, digest: str) -> None:
    """Move a file into `.damaged`. An earlier file of the same name stays there, since the two may differ."""
    for entry in list(vault.entries(vault.stem(digest))):
        name = f"{FOLDER}{digest}.{entry.extension}"
        if vault.has_entry(name):
            name = f"{FOLDER}{digest}.{secrets.token_hex(4)}.{entry.extension}"
        vault.rename(entry.name, name)


def intact(vault: Vault, digests: Container[str]) -> dict[str, VaultEntry]:
    """For each of `digests` that has an undamaged copy in `.damaged`, one such copy."""
    found: dict[str, VaultEntry] = {}
    for entry in listed(vault):
        if entry.digest in digests and entry.digest not in found:
            with suppress(OSError, NotFoundError):
                if sha256_of(vault.original(entry.name)) == entry.digest:
                    found[entry.digest] = entry
    return found


def take_back(vault: Vault, entry: VaultEntry) -> None:
    """Move a file back into the vault. Any file in its place is damaged, and is set aside in turn."""
    add(vault, entry.digest)
    vault.rename(entry.name, f"{vault.stem(entry.digest)}.{entry.extension}")


def delete(vault: Vault, digests: Container[str]) -> None:
    for entry in [entry for entry in listed(vault) if entry.digest in digests]:
        vault.remove(entry.name)
