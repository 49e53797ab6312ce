"""The folders `.incoming/<job's key>` of a vault, in which a killed job leaves its half-fetched files."""

import shutil
from collections.abc import Iterable, Iterator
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
    latest = _latest_jobs(connection, vault)
    return [folder for folder, job in latest if job and (job.status in ("finished", "failed") or job.mode == IMPORT)]


def unknown(connection: Connection, vault: Vault) -> list[Path]:
    """The folders whose job is not in this catalog. Another copy of the catalog may have the job."""
    return [folder for folder, job in _latest_jobs(connection, vault) if not job]


def delete(catalog: Catalog, folders: Iterable[Path]) -> None:
    """Delete these folders, except those that a running job is using."""
    for folder in filter(Path.exists, folders):
        with closing(catalog.database.session()) as session:
            if claims.take(session, folder.name):
                shutil.rmtree(folder)


def _latest_jobs(connection: Connection, vault: Vault) -> Iterator[tuple[Path, CatalogRow | None]]:
    """Yield each folder, with the `status` and `mode` of the latest job that has used it."""
    query = select(*models.jobs.c["status", "mode"]).order_by(models.jobs.c.id.desc()).limit(1)
    for folder in filter(Path.is_dir, vault.incoming.glob("*")):
        yield folder, connection.execute(query.filter_by(key=folder.name)).first()
