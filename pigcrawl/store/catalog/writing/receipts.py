"""Telling the orphans that a crash leaves from the files of a catalog that has lost rows.

After each commit that stores new files, the vault gets a receipt: the catalog's token, and the digests of a few of
those files. A crash cannot make a receipt false, since it is written after the commit. So if the vault has a file that
the receipt lists and the catalog does not know, the catalog is older than the vault. A receipt that is late or lost
only proves less.
"""

import logging
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC
from itertools import islice

from sqlalchemy import Connection, exists, func, select

from pigcrawl.errors import StorageError
from pigcrawl.store.catalog import changes, models
from pigcrawl.store.catalog.catalog import HOW_TO_RESTORE, Catalog, storage_errors
from pigcrawl.store.catalog.models import HAS_A_FILE, files, screenshots
from pigcrawl.store.chunking import chunks
from pigcrawl.store.vault.vault import RECEIPT, Vault

logger = logging.getLogger(__name__)

UNACCOUNTED = "the catalog does not account for the vault: it is an older copy, a new one or another collection's"
ADVICE = f"{HOW_TO_RESTORE}. To keep this catalog instead, the same repair sets the other files aside"

# Replaces a receipt that a catalog did not match. No catalog has this token, so later commits cannot hide that.
_DISPUTED = "disputed"
_LISTED = 8
# A vault with no receipt is judged by a sample of this many files, of which this share may be orphans.
_SAMPLE, _ORPHANS = 1000, 0.1
# Seconds after its last commit in which a job may have stored files.
_AFTER_A_KILL = 60


class Receipts:
    """A writer's receipts. It checks the vault's receipt once, and writes a new one after each commit."""

    def __init__(self, catalog: Catalog, vault: Vault) -> None:
        self._vault, self._latest = vault, deque[str](maxlen=_LISTED)
        with storage_errors(catalog.home):
            with catalog.reading() as connection:
                self._token = changes.token(connection)
                self._is_undisputed = _agrees(connection, vault, vault.mark(RECEIPT))
            if not self._is_undisputed:
                with catalog.database.deleting(vault.root), catalog.reading() as connection:
                    self._is_undisputed = accounts_for(connection, vault)
                    renew(connection, vault) if self._is_undisputed else dispute(vault)
        if not self._is_undisputed:
            logger.warning("pigcrawl: %s. See `pigcrawl verify`", UNACCOUNTED)

    def committed(self, new_digests: Collection[str]) -> None:
        if new_digests and self._is_undisputed:
            self._latest.extend(new_digests)
            self._write()

    def withdraw(self, digests: Collection[str]) -> None:
        """Take these files off the receipt. Call it before a commit that deletes their rows."""
        if listed := set(self._latest).intersection(digests):
            self._latest = deque((each for each in self._latest if each not in listed), _LISTED)
            self._write()

    def _write(self) -> None:
        # The commit stands even if the disk is full now.
        with suppress(OSError):
            self._vault.note_mark(RECEIPT, " ".join([self._token, *self._latest]))


def accounts_for(connection: Connection, vault: Vault) -> bool:
    """Whether the files that the catalog does not know are mere orphans. Needs the lock for deleting."""
    if (receipt := vault.mark(RECEIPT)) is None:
        sample = list(islice(vault, _SAMPLE))
        return len(list(unknown(connection, sample))) <= _ORPHANS * len(sample) and not _has_later(connection, vault)
    return _agrees(connection, vault, receipt) or not any(unknown(connection, vault))


def require(catalog: Catalog, vault: Vault) -> None:
    """Raises StorageError unless the catalog accounts for the vault."""
    with storage_errors(catalog.home):
        with catalog.reading() as connection:
            if _agrees(connection, vault, vault.mark(RECEIPT)):
                return
        with catalog.database.deleting(vault.root), catalog.reading() as connection:
            if not accounts_for(connection, vault):
                raise StorageError(f"{UNACCOUNTED}. See `pigcrawl verify`")


def renew(connection: Connection, vault: Vault) -> None:
    """Write a receipt that lists the catalog's newest files. Needs the lock for deleting."""
    # A screenshot that is taken again loses its row, and stays in the vault.
    is_lasting = HAS_A_FILE & ~exists().where(screenshots.c.sha256 == files.c.sha256)
    newest = select(files.c.sha256).where(is_lasting).order_by(files.c.first_seen.desc()).limit(_LISTED)
    vault.replace_mark(RECEIPT, " ".join([changes.token(connection), *connection.scalars(newest)]))


def dispute(vault: Vault) -> None:
    """Void the receipt. Until `renew`, only a catalog that knows every file accounts for the vault."""
    vault.replace_mark(RECEIPT, _DISPUTED)


def lists_files(vault: Vault) -> bool:
    """Whether the receipt lists files, which tells a used vault from an empty folder in its place."""
    return " " in (vault.mark(RECEIPT) or "")


def unknown(connection: Connection, digests: Iterable[str]) -> Iterator[str]:
    """Yield the digests for which the catalog has no row."""
    for some in chunks(digests):
        known = set(connection.scalars(select(files.c.sha256).where(files.c.sha256.in_(some))))
        yield from (digest for digest in some if digest not in known)


def _has_later(connection: Connection, vault: Vault) -> bool:
    """Whether an unknown file was stored after the catalog's last file. A job that was killed may have stored a few."""
    last = connection.scalar(select(func.max(files.c.last_seen)))
    if not (last and vault.is_local):
        return False
    was_killed = connection.scalar(select(exists().where(models.jobs.c.status == "running")))
    limit = last.replace(tzinfo=UTC).timestamp() + (_AFTER_A_KILL if was_killed else 0)
    # If the vault was copied without its files' times, every file looks later.
    known = vault.paths(connection.scalars(select(files.c.sha256).where(HAS_A_FILE).limit(_LISTED)).all())
    if any(path.stat().st_mtime > limit for path in known.values()):
        return False
    return any(vault.stored(digest).stat().st_mtime > limit for digest in unknown(connection, vault))


def _agrees(connection: Connection, vault: Vault, receipt: str | None) -> bool:
    """Whether the receipt matches the catalog. A new vault's receipt is blank, and matches any catalog."""
    if not receipt:
        return receipt is not None
    token, *digests = receipt.split(" ")
    return token == changes.token(connection) and not vault.places(list(unknown(connection, digests)))
