"""Opening a collection's vault, and making sure that it is the catalog's own.

Settings can name any vault beside any catalog. With a wrong one, a crawl would put its files where no other machine
finds them, and a repair would delete all that are there as orphans.
"""

from importlib.util import find_spec

from sqlalchemy import select, update

from pigcrawl.errors import StorageError, missing_extra
from pigcrawl.store.catalog import Catalog, storage_errors
from pigcrawl.store.home import Home
from pigcrawl.store.models import files, identity
from pigcrawl.store.vault import Vault

_MARK = "catalog"
_ADVICE = "PIGCRAWL_DATABASE_URL and PIGCRAWL_VAULT_URL must be the same wherever a collection is used"


def open_vault(home: Home, depth: int | str | None = None) -> Vault:
    """Unchecked: for a collection that has no catalog yet."""
    with storage_errors(home):
        if not home.vault_url:
            return Vault(home.vault, depth)
        if not find_spec("boto3"):
            raise missing_extra("a bucket", "s3")
        from pigcrawl.store.bucket import Bucket

        return Bucket(home.vault_url, home.transit, depth)


def vault_of(catalog: Catalog, depth: int | str | None = None) -> Vault:
    """Raises StorageError if the two belong to different collections."""
    home, vault = catalog.home, open_vault(catalog.home, depth)
    with catalog.reading() as connection:
        token, is_paired = connection.execute(select(identity)).one()
        mark = vault.mark(_MARK)
        # One folder holds both, so they cannot be mixed up.
        if not (home.database_url or home.vault_url or is_paired or mark):
            return vault
        stored = [] if mark else connection.scalars(select(files.c.sha256).where(files.c.in_vault).limit(10)).all()
    if not mark and (is_paired or (stored and not vault.places(stored))):
        raise StorageError(f"{vault} is not the vault that has this catalog's files: {_ADVICE}")
    with storage_errors(home):
        # Another node of this catalog may have been quicker, but it marks the vault before it stores anything.
        is_anothers = not (mark or stored) and next(iter(vault), None) and not vault.mark(_MARK)
        if is_anothers or (mark or vault.set_mark(_MARK, token)) != token:
            raise StorageError(f"the vault {vault} belongs to another catalog: {_ADVICE}")
    if not is_paired:
        with catalog.writing() as connection:
            connection.execute(update(identity).values(is_paired=True))
    return vault
