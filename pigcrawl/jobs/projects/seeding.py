"""Changing a project's seeds."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pigcrawl.crawl import searxng, seeds
from pigcrawl.crawl.seeds import Seed
from pigcrawl.errors import ArgumentError
from pigcrawl.store.projects import ProjectSeed

_SEARCH_SECONDS = 30


class Seeding:
    """Its methods raise PigcrawlError."""

    def __init__(self, mode: str, saved: Iterable[ProjectSeed]) -> None:
        self._read = seeds.repository_seed if mode == "repo" else seeds.web_seed
        self._seeds = {self._key(seed): seed for seed in saved}
        #: What the user should know, a line each.
        self.notes: list[str] = []

    @property
    def seeds(self) -> list[ProjectSeed]:
        return list(self._seeds.values())

    def add(self, written: str) -> None:
        seed = ProjectSeed(self._storable(self._typed(written)), None, "manual")
        if self._key(seed) not in self._seeds or self._seeds[self._key(seed)].is_removed:
            self._seeds[self._key(seed)] = seed

    def remove(self, written: str) -> None:
        """Under any identifier, and over http or https."""
        place = _place(self._typed(written))
        if not (found := [seed for (own, _), seed in self._seeds.items() if own == place]):
            raise ArgumentError(f"cannot remove {written}: it is no seed of the project")
        for seed in found:
            seed.is_removed = True

    def read(self, source: dict[str, Any]) -> None:
        """`source` is as in `Project.standing`."""
        if "file" in source:
            self._read_file(Path(source["file"]))
            return
        found, problem = searxng.search(source["searxng"], source["search"], source["search_results"], _SEARCH_SECONDS)
        added = self.extend(ProjectSeed(url, None, "search", source["search"]) for url in found)
        self.notes += [f"New seeds from the search for {source['search']!r}: {added:,}.", *filter(None, [problem])]

    def extend(self, found: Iterable[ProjectSeed]) -> int:
        """Add those that are new and that the user has not removed. Returns how many that was."""
        before, removed = len(self._seeds), {key[0] for key, seed in self._seeds.items() if seed.is_removed}
        for seed in found:
            if (key := self._key(seed))[0] not in removed:
                self._seeds.setdefault(key, seed)
        return len(self._seeds) - before

    def _read_file(self, path: Path) -> None:
        """Its rows take the place of those that it had before."""
        rows, notes = seeds.read_file(path, self._read)
        found = [ProjectSeed(self._storable(seed), row.identifier, "file", str(path)) for row, seed in rows if seed]
        keys = set(map(self._key, found))
        self._seeds = {
            key: seed for key, seed in self._seeds.items() if key in keys or seed.source != str(path) or seed.is_removed
        }
        self.notes += [f"New seeds from {path.name}: {self.extend(found):,}.", *notes]

    def _typed(self, written: str) -> Seed:
        if not (seed := self._read(written)):
            raise ArgumentError(f"wrong url {seeds.without_login(written)[:100]!r}: the spider cannot start from it")
        return seed

    def _key(self, saved: ProjectSeed) -> tuple[str, str | None]:
        seed = self._read(saved.written)
        return _place(seed) if seed else saved.written, saved.identifier

    @staticmethod
    def _storable(seed: Seed) -> str:
        if seed.login:
            raise ArgumentError(f"a project keeps no password, and {seed.url} has one: give cookies in its place")
        return seed.as_written


def _place(seed: Seed) -> str:
    return seed.name.removeprefix("https://").removeprefix("http://")
