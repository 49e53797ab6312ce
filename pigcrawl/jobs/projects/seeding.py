"""Changing a project's seeds."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pigcrawl import modes
from pigcrawl.errors import ArgumentError
from pigcrawl.params import TopicArguments
from pigcrawl.seeds import searxng, seeds
from pigcrawl.seeds.seeds import Seed
from pigcrawl.store.catalog.catalog import now
from pigcrawl.store.catalog.crawls.projects import Project, ProjectSeed

SEARCH_OPTIONS = ("searxng", "search", "search_results")


class SeedEditor:
    """An editor of a project's seeds. A seed stays while any source gives it. The methods raise PigcrawlError."""

    def __init__(self, project: Project, saved: Iterable[ProjectSeed]) -> None:
        self._project, self.seeds = project, list(saved)
        self._read = seeds.repository_seed if modes.traits(project.mode).has_repositories else seeds.web_seed
        #: What the user should know, a line each.
        self.notes: list[str] = []

    def add(self, written: str) -> None:
        new = ProjectSeed(self._storable(self._typed(written)), None, "manual")
        key = self._identity(new)
        gives_way = (seed for seed in self.seeds if seed.is_removed or seed.origin != "file")
        gone = {id(seed) for seed in gives_way if self._identity(seed) == key}
        self.seeds = [*(seed for seed in self.seeds if id(seed) not in gone), new]

    def remove(self, written: str) -> None:
        """Mark a seed as removed, under every identifier, and over both http and https."""
        key = _identity(self._typed(written))
        if not (found := [seed for seed in self.seeds if self._identity(seed) == key]):
            raise ArgumentError(f"cannot remove {written}: it is no seed of the project")
        for seed in found:
            seed.is_removed = True

    def read(self, sources: Mapping[str, Any]) -> None:
        """Add the seeds of a file or a search. `sources` has the form of `Project.standing`."""
        if sources.get("urls_file"):
            self._read_file(Path(sources["urls_file"]))
        if sources.get("searxng"):
            words = sources.get("search") or searxng.plain(self._project.arguments.get("query", ""))
            search = TopicArguments.parse({"query": "any"} | {name: sources.get(name) for name in SEARCH_OPTIONS})
            found, problem = searxng.search(sources["searxng"], words, search.search_results, search.timeout)
            added = self.extend(ProjectSeed(url, None, "search", words) for url in found)
            self.notes += [f"New seeds from the search for {words!r}: {added:,}.", *filter(None, [problem])]

    def extend(self, found: Iterable[ProjectSeed]) -> int:
        """Add the seeds that the project neither has nor has removed. Returns how many were added."""
        known = set(map(self._identity, self.seeds))
        new = {key: seed for seed in found if (key := self._identity(seed)) not in known}
        self.seeds += new.values()
        return len(new)

    def forget_files(self) -> None:
        self.seeds = [seed for seed in self.seeds if seed.origin != "file" or seed.is_removed]

    def _read_file(self, path: Path) -> None:
        """Read a seed list. Its rows replace those that came from the same file before."""
        rows, notes = seeds.read_file(path, self._read)
        removed = {self._identity(seed) for seed in self.seeds if seed.is_removed}
        old = {(seed.written, seed.identifier): seed.added_at for seed in self.seeds if seed.source == str(path)}
        found = []
        for row, seed in rows:
            if not (seed and _identity(seed) in removed):
                key = self._storable(seed) if seed else seeds.without_login(row.written), row.identifier
                added_at, cells = old.get(key) or now(), seeds.storable_cells(row)
                found.append(ProjectSeed(*key, "file", str(path), row.line, added_at=added_at, cells=cells))
        self.seeds = [*(seed for seed in self.seeds if seed.source != str(path) or seed.is_removed), *found]
        keys = {(seed.written, seed.identifier) for seed in self.seeds if seed.source == str(path)}
        changes = f"{len(keys - old.keys()):,} new and {len(old.keys() - keys):,} gone"
        self.notes += [f"Rows from {path.name}: {len(found):,}, with {changes}.", *notes]

    def _typed(self, written: str) -> Seed:
        if not (seed := self._read(written)):
            raise ArgumentError(f"wrong url {seeds.without_login(written)[:100]!r}: the spider cannot start from it")
        return seed

    def _identity(self, saved: ProjectSeed) -> str:
        return _identity(seed) if (seed := self._read(saved.written)) else saved.written

    @staticmethod
    def _storable(seed: Seed) -> str:
        if seed.login:
            raise ArgumentError(
                f"wrong url: {seed.url} has a password, but a project keeps no password; --cookies works"
            )
        return seed.as_written


def _identity(seed: Seed) -> str:
    return seed.name.removeprefix("https://").removeprefix("http://")
