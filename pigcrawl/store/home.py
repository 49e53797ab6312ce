"""Where a collection keeps its parts."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def find(cls, named: str | os.PathLike[str] | None = None) -> Self:
        """The `named` folder, else `PIGCRAWL_HOME`, else the folder that holds `scrapy.cfg`, else the current one."""
        if folder := named or os.environ.get("PIGCRAWL_HOME"):
            return cls(Path(folder).expanduser().absolute())
        here = Path.cwd()
        return cls(next((folder for folder in (here, *here.parents) if (folder / "scrapy.cfg").exists()), here))

    @property
    def vault(self) -> Path:
        return self.root / "vault"

    @property
    def catalog(self) -> Path:
        return self.root / "data" / "catalog.db"

    @property
    def index(self) -> Path:
        return self.root / "data" / "index.db"

    @property
    def vectors(self) -> Path:
        return self.root / "data" / "vectors.db"

    @property
    def locks(self) -> Path:
        return self.root / "data" / "locks"

    @property
    def clones(self) -> Path:
        return self.root / "data" / "clones"

    @property
    def projects(self) -> Path:
        return self.root / "data" / "projects"

    @property
    def trees(self) -> Path:
        return self.root / "data" / "repos"
