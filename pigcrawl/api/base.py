"""A collection's catalog and vault, opened when they are first needed."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Self

from pigcrawl.errors import NotFoundError
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.writing import pairing
from pigcrawl.store.home import Home
from pigcrawl.store.vault.vault import Vault

Progress = Callable[[dict[str, int]], None] | None
#: A progress callback that takes the number done and the total.
Count = Callable[[int, int], None] | None
#: Like `Count`, with a description of the step. The total is None if it is not known.
Step = Callable[[int, int | None, str], None] | None


def ignore_progress(*_: object) -> None:
    """The callback for a caller that gave none."""


class CollectionBase:
    """The part of `Collection` that opens and closes the catalog and the vault."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        database_url: str | None = None,
        vault_url: str | None = None,
    ) -> None:
        self.home = Home.find(home, {"PIGCRAWL_DATABASE_URL": database_url, "PIGCRAWL_VAULT_URL": vault_url})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        for name in ("_vault", "_lone_vault", "catalog"):
            if (part := self.__dict__.pop(name, None)) is not None:
                part.close()

    @property
    def exists(self) -> bool:
        """False before the first crawl."""
        if not self.home.database_url:
            return self.home.catalog.exists()
        with suppress(NotFoundError):
            return bool(self.catalog)
        return False

    @cached_property
    def catalog(self) -> Catalog:
        """The open catalog, for internal use. Raises NotFoundError before the first crawl."""
        return Catalog(self.home)

    @property
    def vault(self) -> Vault:
        return self._vault if "_vault" in self.__dict__ or self.exists else self._lone_vault

    @cached_property
    def _vault(self) -> Vault:
        return pairing.vault_of(self.catalog)

    @cached_property
    def _lone_vault(self) -> Vault:
        return pairing.open_vault(self.home)

    def _create(self) -> None:
        Catalog(self.home, create=True).close()
