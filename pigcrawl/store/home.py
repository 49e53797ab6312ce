"""Where a collection keeps its parts."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pigcrawl.errors import StorageError

_DATABASE, _VAULT = "PIGCRAWL_DATABASE_URL", "PIGCRAWL_VAULT_URL"


class _Below:
    """An attribute of `Home` that gives a path below its root."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __get__(self, home: "Home", owner: type) -> Path:
        return home.root / self._path


@dataclass(frozen=True)
class Home:
    """The location of a collection: its folder, the paths within it, and any database server or bucket."""

    root: Path
    #: PostgreSQL in place of `catalog`, and a bucket in place of `vault`; or empty.
    database_url: str = field(default="", repr=False)
    vault_url: str = ""

    vault = _Below("vault")
    catalog = _Below("data/catalog.db")
    index = _Below("data/index.db")
    #: The inverted index that goes with `index`.
    shards = _Below("data/index")
    vectors = _Below("data/vectors.db")
    locks = _Below("data/locks")
    clones = _Below("data/clones")
    projects = _Below("data/projects")
    trees = _Below("data/repos")
    #: Files on their way to and from a bucket.
    transit = _Below("data/transit")
    #: The web interface's exports, imports and audits, a folder each. An export's has a folder `out`.
    tasks = _Below("data/tasks")
    extractors = _Below("data/addons")

    @classmethod
    def find(cls, named: str | os.PathLike[str] | None = None, settings: Mapping[Any, Any] | None = None) -> Self:
        """The `named` folder, else `PIGCRAWL_HOME`, else the folder that holds `scrapy.cfg`, else the current one.

        A database or vault URL in `settings` outranks the environment, even if it is empty.
        """
        given = {name: (settings or {}).get(name) for name in (_DATABASE, _VAULT)}
        urls = [str(os.environ.get(name, "") if url is None else url).strip() for name, url in given.items()]
        if folder := named or os.environ.get("PIGCRAWL_HOME"):
            return cls(Path(folder).expanduser().absolute(), *urls)
        here = Path.cwd()
        return cls(next((each for each in (here, *here.parents) if (each / "scrapy.cfg").exists()), here), *urls)

    def settings(self) -> dict[str, str]:
        """The Scrapy settings that make a crawl use this collection."""
        return {"PIGCRAWL_HOME": str(self.root), _DATABASE: self.database_url, _VAULT: self.vault_url}

    @property
    def is_read_only(self) -> bool:
        """Whether the disk or the permissions keep this process from writing to the collection's databases."""
        parts = (self.catalog.parent, self.catalog, self.index, self.locks)
        return any(os.access(part, os.F_OK) and not os.access(part, os.W_OK) for part in parts)

    def read_only_error(self) -> StorageError:
        return StorageError(f"the collection in {self.root} is read-only, and this needs the right to write to it")

    def check_writable(self) -> None:
        if self.is_read_only:
            raise self.read_only_error()

    @property
    def catalog_inode(self) -> int | None:
        """The catalog file's inode, which changes when the file is replaced. None if there is no such file."""
        try:
            return None if self.database_url else self.catalog.stat().st_ino
        except OSError:
            return None

    @property
    def databases(self) -> list[Path]:
        """The collection's SQLite files that exist."""
        return [path for path in (self.catalog, self.index, self.vectors) if path.exists()]
