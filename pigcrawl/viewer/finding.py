"""Searching an archive, with the same code as a collection."""

import sqlite3
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from pigcrawl.errors import PigcrawlError
from pigcrawl.search import schema
from pigcrawl.search.query.options import HYBRID, Options
from pigcrawl.search.searching import search
from pigcrawl.viewer import databases
from pigcrawl.viewer.packages import Package

#: What an archive's index has beside a collection's: each address's file.
FILES = "CREATE TABLE files (url TEXT PRIMARY KEY, name TEXT) WITHOUT ROWID"

_OPTIONS = ("type", "limit", "offset", "ranker", "min_width", "min_height")
_MOST = 200


def find(package: Package, asked: Mapping[str, str]) -> tuple[list[dict[str, Any]], bool]:
    """The rows, each with its `file` and its `page_file`, and whether there are more. Raises PigcrawlError."""
    options = Options.checked({"highlight": True, **{name: asked.get(name) or None for name in _OPTIONS}})
    if options.limit > _MOST or options.ranker == HYBRID:
        raise PigcrawlError(f"an archive gives up to {_MOST} results at a time, and ranks them by their words")
    try:
        with databases.opened(package.index()) as index:
            [(version,)] = index.execute("SELECT version FROM state")
            if (upgrades := schema.UPGRADES.get(version.partition("/")[0])) is None:
                raise PigcrawlError("this archive's index is of another release: search it with the viewer in it")
            for statement in upgrades:
                index.execute(statement)

            def file(url: str | None) -> str | None:
                return next(
                    (str(name) for (name,) in index.execute("SELECT name FROM files WHERE url = ?", (url,))), None
                )

            results = search(index, asked.get("q", ""), options)
            rows = [asdict(each) | {"file": file(each.url), "page_file": file(each.page_url)} for each in results]
            return rows, bool(results.next)
    except (sqlite3.Error, ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise PigcrawlError(f"this archive's search index is damaged ({error})") from error
