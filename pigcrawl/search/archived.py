"""Searching an archive's index, with the same code as a collection's."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pigcrawl.errors import PigcrawlError
from pigcrawl.search import schema
from pigcrawl.search.engine.fts5 import Fts5
from pigcrawl.search.query.options import Options
from pigcrawl.search.searching import search
from pigcrawl.store import untrusted

_OPTIONS = ("type", "limit", "offset", "ranker", "min_width", "min_height")
_MOST = 200


def archived_files(path: Path) -> dict[str, str]:
    """The name of each URL's file in the archive."""
    try:
        with untrusted.opened(path) as index:
            return {str(url): str(name) for url, name in index.execute("SELECT url, name FROM files")}
    except untrusted.DAMAGE as error:
        raise PigcrawlError(f"this archive's search index is damaged ({error})") from error


def search_archive(path: Path, parameters: Mapping[str, str]) -> tuple[list[dict[str, Any]], bool]:
    """The results, each with its `file` and its `page_file`, and whether there are more. Raises PigcrawlError."""
    options = Options.checked({"highlight": True, **{name: parameters.get(name) or None for name in _OPTIONS}})
    if options.limit > _MOST or options.needs_embeddings:
        raise PigcrawlError(f"an archive gives up to {_MOST} results at a time, and ranks them by their words")
    try:
        with untrusted.opened(path) as index:
            [(version,)] = index.execute("SELECT version FROM state")
            if (upgrades := schema.UPGRADES.get(version.partition("/")[0])) is None:
                raise PigcrawlError("this archive's index is of another release: search it with the viewer in it")
            for statement in upgrades:
                index.execute(statement)

            def file(url: str | None) -> str | None:
                row = index.execute("SELECT name FROM files WHERE url = ?", (url,)).fetchone()
                return str(row[0]) if row else None

            results = search(index, Fts5(index), parameters.get("q", ""), options)
            rows = [asdict(each) | {"file": file(each.url), "page_file": file(each.page_url)} for each in results]
            return rows, bool(results.next)
    except untrusted.DAMAGE as error:
        raise PigcrawlError(f"this archive's search index is damaged ({error})") from error
