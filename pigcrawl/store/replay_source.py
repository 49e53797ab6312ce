"""A collection as replay reads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pigcrawl.replay.messages import read_part
from pigcrawl.replay.source import Stored
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.content import as_of
from pigcrawl.store.vault.vault import Vault


@dataclass
class CollectionSource:
    """The `replay.source.Source` for one job of a collection."""

    catalog: Catalog
    vault: Vault
    job: int
    #: See `AsOf`.
    borrows: bool = True

    def get(self, urls: Sequence[str]) -> list[Stored]:
        with self.catalog.reading() as connection:
            return list(as_of.AsOf(connection, self.job, borrows=self.borrows).at(urls).values())

    def variants(self, bases: Sequence[str], word: str) -> list[Stored]:
        with self.catalog.reading() as connection:
            return list(as_of.AsOf(connection, self.job, borrows=self.borrows).variants(bases, word).values())

    def used_by(self, site: str) -> set[str]:
        with self.catalog.reading() as connection:
            return as_of.used_by(connection, site)

    def read(self, stored: Stored, start: int, size: int) -> Iterator[bytes]:
        with storage_errors(self.catalog.home):
            yield from read_part(self.vault.path(stored.file), start, size)
