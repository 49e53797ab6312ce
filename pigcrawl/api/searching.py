"""Searching a collection, and adding to what can be found."""

import os
from typing import Any, Literal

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
    """The methods of `Collection` that search, index and analyse."""

    def search(self, query: str = "", **options: Any) -> Results:
        """Return the best results first. Any query is accepted. The `options` are those of `pigcrawl search`."""
        checked = Options.checked(options)
        if checked.job:
            jobs.find(self.catalog, checked.job)
        for name in checked.min_score or ():
            self._check_analyser(name)
        if (checked.like is not None or checked.similar) and query.strip():
            raise ArgumentError("give either words or a picture to search by, and not both")
        if checked.like is not None:
            self._add_fingerprints(None)
        return Index(self.catalog).search(query, checked)

    def reindex(self, *, progress: Count = None) -> int:
        """Read what an earlier release stored unread, and rebuild the index. Returns how many things it holds."""
        from pigcrawl.jobs.rereading import reread

        reread(self.catalog, self.vault, progress)
        self._add_fingerprints(progress)
        return Index(self.catalog).rebuild()

    def embed(self, model: str | os.PathLike[str] | None = None, *, progress: Count = None) -> int:
        """Embed new pages and files for the hybrid ranker, and return how many there were.

        `model` is a name on Hugging Face or a folder. It is remembered, and changing it embeds everything anew.
        """
        return Index(self.catalog).embed(os.fspath(model) if model else None, progress)

    def embed_pictures(self, model: str | os.PathLike[str] | None = None, *, progress: Count = None) -> int:
        """Embed what new pictures show, for the visual and hybrid rankers, and return how many there were.

        `model` is a SigLIP or CLIP model. It is named and remembered as `embed`'s is.
        """
        return Index(self.catalog).embed_pictures(self.vault, os.fspath(model) if model else None, progress)

    def embedding_models(self) -> dict[str, str]:
        """The models of the `semantic` and `visual` embeddings, if the collection has them."""
        return Index(self.catalog).models()

    def not_embedded(self) -> dict[str, int]:
        """How many things wait for a `semantic` and for a `visual` embedding, if the collection has such embeddings."""
        return Index(self.catalog).not_embedded()

    def analyse(self, analyser: Analyser | Literal["ocr"], *, progress: Count = None) -> Analysed:
        """Run `analyser` on the stored files that it has not handled, and make its results searchable."""
        self.home.check_writable()
        if analyser == "ocr":
            from pigcrawl.jobs import ocr

            with ocr.analyser() as built_in:
                return self.analyse(built_in, progress=progress)
        return analysing.run(self.catalog, self.vault, analyser, progress)

    def analysers(self) -> list[dict[str, Any]]:
        """For each `analyser` and `version`, how many files it has `handled` and `failed` on."""
        with self.catalog.reading() as connection:
            return annotations.analysers(connection)

    def forget_analyser(self, name: str) -> int:
        """Delete an analyser's results, and return how many files had one."""
        self._check_analyser(name)
        return annotations.forget(self.catalog, name)

    def _check_analyser(self, name: str) -> None:
        if name not in (row["analyser"] for row in self.analysers()):
            raise NotFoundError(f"no analyser named {name} has run")

    def _add_fingerprints(self, progress: Count) -> None:
        from pigcrawl.jobs.fingerprints import add_fingerprints

        add_fingerprints(self.catalog, self.vault, progress)
