"""The folders `.incoming/<job's key>` of a vault, in which a killed job leaves its half-fetched files."""

import shutil
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, select

from pigcrawl.modes import IMPORT
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import Catalog, CatalogRow
from pigcrawl.store.catalog.crawls import claims
from pigcrawl.store.vault.vault import Vault


def finished(connection: Connection, vault: Vault) -> list[Path]:
    """The folders of jobs that will not be resumed. An import always starts again from its beginning."""
    latest = ((folder, _latest_job(connection, folder)) for folder in _folders(vault))
    return [folder for folder, job in latest if job and (job.status in ("finished", "failed") or job.mode == IMPORT)]


def unknown(connection: Connection, vault: Vault) -> list[Path]:
    """The folders whose job is not in this catalog. Another copy of the catalog may have the job."""
    return [folder for folder in _folders(vault) if not _latest_job(connection, folder)]


def delete(catalog: Catalog, folders: Iterable[Path]) -> None:
    """Delete these folders, except those that a running job is using."""
    for folder in filter(Path.exists, folders):
        with closing(catalog.database.session()) as session:
            if claims.take(session, folder.name):
                shutil.rmtree(folder)


def _folders(vault: Vault) -> list[Path]:
    return [path for path in vault.incoming.glob("*") if path.is_dir()]


def _latest_job(connection: Connection, folder: Path) -> CatalogRow | None:
    """The `status` and `mode` of the latest job that has used the folder."""
    query = select(*models.jobs.c["status", "mode"]).filter_by(key=folder.name).order_by(models.jobs.c.id.desc())
    return connection.execute(query.limit(1)).first()
