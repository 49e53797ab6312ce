"""A repository's current files, and the browsable tree of links that is made from them."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, select

from pigcrawl.errors import NotFoundError
from pigcrawl.extract.urls.repositories import Repository, is_safe, parse, path_of
from pigcrawl.store import locks
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content.captures import beneath
from pigcrawl.store.catalog.models import captures, files
from pigcrawl.store.home import Home
from pigcrawl.store.vault.vault import Vault


def current_files(connection: Connection, repository: Repository) -> dict[str, Row[Any]]:
    """The latest capture of each file that has not been deleted, by URL."""
    query = select(*captures.c["url", "type", "source"], *files.c["sha256", "md5", "size", "in_vault"])
    query = query.select_from(captures).outerjoin(files, files.c.sha256 == captures.c.sha256)
    query = query.where(beneath(repository.url.removesuffix("/")))
    latest = {row.url: row for row in connection.execute(query.order_by(captures.c.id))}
    return {url: row for url, row in latest.items() if row.type}


def lock_path(home: Home, repository: Repository) -> Path:
    """The lock file to hold while changing the repository's clone or its tree."""
    path = home.clones / f"{repository.place}.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def update(catalog: Catalog, vault: Vault, repository: Repository) -> None:
    """Bring the tree in line with the catalog. Its symlinks are relative, so the collection can be moved.

    A symlink cannot point into a bucket, so a vault in a bucket has no trees.
    """
    if not vault.is_local:
        return
    root = catalog.home.trees / repository.place
    with locks.locked(lock_path(catalog.home, repository)):
        with catalog.reading() as connection:
            current = current_files(connection, repository)
        wanted: dict[Path, str] = {}
        for url, row in current.items():
            if row.in_vault and is_safe(path := path_of(url)):
                link = root / os.fsdecode(path)
                with suppress(NotFoundError):
                    folder = root.resolve() / link.parent.relative_to(root)
                    wanted[link] = os.path.relpath(vault.unpack(row.sha256).resolve(), folder)
        _prune(root, wanted)
        for link, target in wanted.items():
            # On a file system that ignores case, the name may already be taken.
            with suppress(FileExistsError, NotADirectoryError):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)


def rebuild(catalog: Catalog, vault: Vault) -> None:
    """Make the tree of every repository anew."""
    shutil.rmtree(catalog.home.trees, ignore_errors=True)
    with catalog.reading() as connection:
        sources = connection.scalars(select(captures.c.source).where(captures.c.source.is_not(None)))
        urls = {source["repository"] for source in sources}
    for repository in filter(None, map(parse, urls)):
        update(catalog, vault, repository)


def forget(catalog: Catalog, vault: Vault, repository: Repository) -> None:
    """After a purge: update the tree, and drop the clone if no file is left."""
    update(catalog, vault, repository)
    with locks.locked(lock_path(catalog.home, repository)), catalog.reading() as connection:
        if not current_files(connection, repository):
            shutil.rmtree(catalog.home.clones / repository.place, ignore_errors=True)


def _prune(root: Path, wanted: dict[Path, str]) -> None:
    """Remove wrong symlinks, and the folders that this empties. Correct ones are removed from `wanted`."""
    for folder, _, names in os.walk(root, topdown=False):
        for link in (path for name in names if (path := Path(folder, name)).is_symlink()):
            if wanted.get(link) == str(link.readlink()):
                del wanted[link]
            else:
                link.unlink()
        with suppress(OSError):
            Path(folder).rmdir()
