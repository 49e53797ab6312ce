"""Searching a collection, and adding to what can be found."""

import os
from typing import Any

from pigcrawl.api.base import CollectionBase, Count
from pigcrawl.errors import ArgumentError, NotFoundError
from pigcrawl.jobs import analysing
from pigcrawl.jobs.analysing import Analysed, Analyser
from pigcrawl.search.index import Index
from pigcrawl.search.query.options import Options
from pigcrawl.search.results.rows import Results
from pigcrawl.store.catalog.content import annotations
from pigcrawl.store.catalog.crawls import jobs


class Searching(CollectionBase):
    def search(self, query: str = "", **options: Any) -> Results:
        """The best results, best first. No query is an error. The `options` are those of `pigcrawl search`."""
        checked = Options.checked(options)
        if checked.job:
            jobs.find(self.catalog, checked.job)
        for name in checked.min_score or ():
            self._check_analyser(name)
        if checked.like is not None:
            if query.strip():
                raise ArgumentError("give either words or a picture to search by, and not both")
            self._add_fingerprints(None)
        return Index(self.catalog).search(query, checked)

    def reindex(self, *, progress: Count = None) -> int:
        """Make the search index anew, with any fingerprints that pictures lack. Returns how many things it holds."""
        self._add_fingerprints(progress)
        return Index(self.catalog).rebuild()

    def embed(self, model: str | os.PathLike[str] | None = None, *, progress: Count = None) -> int:
        """Embed what is new, for the hybrid ranker, and return how many things that was.

        `model` is a name on Hugging Face or a folder. It is remembered, and another one embeds everything anew.
        """
        return Index(self.catalog).embed(os.fspath(model) if model else None, progress)

    def analyse(self, analyser: Analyser, *, progress: Count = None) -> Analysed:
        """Give `analyser` the stored files that it has not handled, and make what it says searchable."""
        self.home.check_writable()
        return analysing.run(self.catalog, self.vault, analyser, progress)

    def analysers(self) -> list[dict[str, Any]]:
        """For each `analyser` and `version`, how many files it has `handled` and `failed` on."""
        with self.catalog.reading() as connection:
            return annotations.analysers(connection)

    def forget_analyser(self, name: str) -> int:
        """Delete all that it said, and return of how many files."""
        self._check_analyser(name)
        return annotations.forget(self.catalog, name)

    def _check_analyser(self, name: str) -> None:
        if name not in (row["analyser"] for row in self.analysers()):
            raise NotFoundError(f"no analyser named {name} has run")

    def _add_fingerprints(self, progress: Count) -> None:
        from pigcrawl.jobs.fingerprints import add_fingerprints

        add_fingerprints(self.catalog, self.vault, progress)
