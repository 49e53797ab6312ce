"""Indexing what a site calls each of its pages: the words of the page's URL, and of the links to it."""

import json
import re
import sqlite3
from collections import Counter
from urllib.parse import unquote

from pigcrawl.extract import urls
from pigcrawl.search.engine.interface import FIRST_LINK
from pigcrawl.search.indexing.writing import Passages
from pigcrawl.search.passages import Passage, read

# A page keeps so many of the texts that link to it, the most common ones.
_MOST_TEXTS = 50
_NO_WORD = re.compile(r"\.\w{1,5}$|\b(?:index|default)\b|\b\d+\b|[\W_]")


class Anchors:
    """The writer of the passages from `FIRST_LINK` on. It works within a transaction, which must end with `finish`."""

    def __init__(self, connection: sqlite3.Connection, passages: Passages) -> None:
        self._connection, self._run, self._passages = connection, connection.execute, passages
        self._changes, self._due = Counter[tuple[str, str]](), set[str]()

    def update(self, place: int, url: str, links: list[list[str]]) -> None:
        """Note a place that has changed, with the path and the words of each of its `links`."""
        redirects = self._run("SELECT url FROM places WHERE redirect = ?", (place,))
        self._due.update([url], *redirects)
        old = self._run("SELECT links FROM outlinks WHERE page = ?", (place,)).fetchone()
        if (before := json.loads(old[0]) if old else []) == links:
            return
        origin = urls.origin(url)
        self._changes.update((origin + path, text) for path, text in links)
        self._changes.subtract((origin + path, text) for path, text in before)
        self._run("INSERT OR REPLACE INTO outlinks VALUES (?, ?)", (place, json.dumps(links, ensure_ascii=False)))
        self._run("DELETE FROM outlinks WHERE page = ? AND links = '[]'", (place,))

    def finish(self) -> None:
        changes = sorted((*key, count) for key, count in self._changes.items() if count)
        adding = "INSERT INTO anchors VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET pages = pages + excluded.pages"
        self._connection.executemany(adding, changes)
        lost = [change[:2] for change in changes if change[2] < 0]
        self._connection.executemany("DELETE FROM anchors WHERE url = ? AND text = ? AND pages <= 0", lost)
        for url in sorted(self._due.union(url for url, *_ in changes)):
            self._rewrite(url)

    def _rewrite(self, url: str) -> None:
        found = self._run(
            "SELECT places.id, language FROM places"
            " LEFT JOIN documents ON documents.id = places.document AND type = 'page'"
            " LEFT JOIN passages ON passages.id = documents.passage WHERE url = ?",
            (url,),
        ).fetchone()
        if not found:
            return
        place, language = found
        new = self._passage(url, language) if language else None
        old = self._run("SELECT id FROM passages WHERE place = ? AND +id >= ?", (place, FIRST_LINK)).fetchone()
        if old and read(self._connection, old[0]) == new:
            return
        if old:
            self._passages.drop(old[0])
        if new:
            self._passages.add(new, place=place, is_link=True)

    def _passage(self, url: str, language: str) -> Passage | None:
        """A text counts twice if several pages use it. More would only measure the site's template."""
        texts = f"SELECT text, pages > 1 FROM anchors WHERE url = ? ORDER BY pages > 1 DESC, text LIMIT {_MOST_TEXTS}"
        lines = [
            text for text, is_common in self._run(texts, (url,)) for _ in range(1 + is_common) if re.search(r"\w", text)
        ]
        name = unquote(url.removeprefix(urls.origin(url))).rstrip("/").rpartition("/")[2]
        words = " ".join(_NO_WORD.sub(" ", name.rpartition("=")[2]).split())
        return Passage(language, summary=words, body="\n".join(lines)) if words or lines else None
