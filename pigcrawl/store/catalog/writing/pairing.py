"""Opening a collection's vault, and making sure that it is the catalog's own.

Settings can name any vault beside any catalog. With a wrong one, a crawl would put its files where no other machine
finds them, and a repair would take all that are there for orphans.
"""

from functools import partial
from importlib.util import find_spec

from sqlalchemy import select, update

from pigcrawl.errors import StorageError, missing_extra
from pigcrawl.store import cache
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.content import small_files
from pigcrawl.store.catalog.models import HAS_A_FILE, files, identity
from pigcrawl.store.catalog.writing import receipts
from pigcrawl.store.home import Home
from pigcrawl.store.vault.vault import Vault

_MARK = "catalog"
_ADVICE = "PIGCRAWL_DATABASE_URL and PIGCRAWL_VAULT_URL must be the same wherever a collection is used"
AWAY = (
    "has none of the catalog's files: mount its disk, or copy vault/ from a backup. If it is lost, repair an empty"
    " vault/ with `pigcrawl verify --repair`, which marks the files to be fetched again"
)


class VaultAwayError(StorageError):
    """An error for a vault that has none of its catalog's files, as when its disk is not mounted."""


def open_vault(home: Home, depth: int | str | None = None, *, create: bool = True) -> Vault:
    """Open the vault without checking whose it is. This suits a collection that has no catalog yet."""
    with storage_errors(home):
        if not home.vault_url:
            return Vault(home.vault, depth, create=create)
        if not find_spec("boto3"):
            raise missing_extra("a bucket", "s3")
        from pigcrawl.store.vault.bucket import Bucket

        transit = cache.folder(home) / home.transit.name if home.is_read_only else home.transit
        return Bucket(home.vault_url, transit, depth, create=create)


def _small_file(catalog: Catalog, digest: str) -> bytes | None:
    with catalog.reading() as connection:
        return small_files.content_of(connection, digest)


def vault_of(catalog: Catalog, depth: int | str | None = None, *, may_be_lost: bool = False) -> Vault:
    """Open the catalog's vault. Raises StorageError if it is another catalog's, or is away (not mounted).

    Nothing is written into the empty mount point of a vault that is away, unless it `may_be_lost` for good.
    """
    home = catalog.home
    if not home.vault_url and home.vault.is_symlink() and not home.vault.exists():
        raise VaultAwayError(f"the vault {home.vault} links to {home.vault.readlink()}, which is away: mount its disk")
    vault = open_vault(home, depth, create=False)
    vault.small_file = partial(_small_file, catalog)
    with catalog.reading() as connection:
        token, is_paired = connection.execute(select(identity)).one()
        mark = vault.mark(_MARK)
        # If one folder holds both the catalog and the vault, they cannot be mixed up.
        is_one_folder = not (home.database_url or home.vault_url or is_paired or mark)
        some = select(files.c.sha256).where(HAS_A_FILE).limit(10)
        stored = [] if mark or (is_one_folder and receipts.lists_files(vault)) else connection.scalars(some).all()
    if is_one_folder:
        with storage_errors(home):
            if stored and not may_be_lost and not any(vault):
                raise VaultAwayError(f"the vault {vault} {AWAY}")
            if not home.is_read_only:
                vault.make()
        return vault
    if not mark and (is_paired or (stored and not vault.places(stored))):
        raise StorageError(f"{vault} is not the vault that has this catalog's files: {_ADVICE}")
    with storage_errors(home):
        # Another node of this catalog may have been quicker, but it marks the vault before it stores anything.
        is_anothers = not (mark or stored) and next(iter(vault), None) and not vault.mark(_MARK)
        if is_anothers or (mark or vault.set_mark(_MARK, token)) != token:
            raise StorageError(
                f"the vault {vault} belongs to another catalog: {_ADVICE}. If its own was lost, restore a backup"
            )
        vault.make()
    if not (is_paired or home.is_read_only):
        with catalog.writing() as connection:
            connection.execute(update(identity).values(is_paired=True))
    return vault
