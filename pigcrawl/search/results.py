"""Searching an index, and the rows that come back."""

import sqlite3
from dataclasses import dataclass

from pigcrawl.extract import repositories, urls
from pigcrawl.items import Type
from pigcrawl.search import schema
from pigcrawl.search.matching import Match, ranked
from pigcrawl.search.query import Term, parse
from pigcrawl.search.snippet import Snippets


@dataclass(frozen=True)
class Result:
    url: str
    type: str
    title: str
    #: Plain original text.
    snippet: str
    #: None for media that was only listed.
    sha256: str | None
    score: float
    #: For what is not a page, a page that shows it.
    page_url: str | None
    #: For a repository's file, its path there.
    path: str | None


def search(index: sqlite3.Connection, text: str, type: str | None, limit: int) -> list[Result]:
    query = parse(text)
    snippets = Snippets(query.wanted())
    with schema.transaction(index):
        return [_result(index, match, snippets) for match in ranked(index, query, type, limit)]


def _result(index: sqlite3.Connection, match: Match, snippets: Snippets) -> Result:
    sha256, type, own = index.execute(
        "SELECT sha256, type, passage FROM documents WHERE id = ?", (match.document,)
    ).fetchone()
    # Of the addresses with these bytes: the one that the matching words describe, or else the shortest.
    (url,) = index.execute(
        "SELECT url FROM places WHERE document = ? AND redirect IS NULL"
        " ORDER BY id IS NOT (SELECT place FROM passages WHERE id = ?), length(url), url LIMIT 1",
        (match.document, match.passage),
    ).fetchone()
    title, summary, body = _original(index, match.passage or own)
    if type == Type.PAGE:
        page_url, name = None, _original(index, own)[0] or url
    else:
        page_url, label = _sighting(index, match)
        name = label.partition("\n")[0] or urls.file_name(url) or type.title()
    path = repositories.path_of(url).decode(errors="replace") if url.startswith(repositories.SCHEME) else None
    snippet = (
        _code_snippet(snippets, *_original(index, own)[1:]) if type == Type.CODE else snippets.of(body, summary, title)
    )
    return Result(url, type, path or name, snippet, sha256, match.score, page_url, path)


def _code_snippet(snippets: Snippets, parts: str, code: str) -> str:
    """Where only a part of an identifier matches, it shows that identifier in its place."""
    if not snippets.matches(code) and (name := next(filter(snippets.matches, parts.splitlines()), None)):
        return Snippets([Term((name.replace(" ", "").lower(),))]).of(code)
    return snippets.of(code)


def _original(index: sqlite3.Connection, passage: int | None) -> tuple[str, str, str]:
    row = index.execute("SELECT title, summary, body FROM originals WHERE id = ?", (passage,)).fetchone()
    return row or ("", "", "")


def _sighting(index: sqlite3.Connection, match: Match) -> tuple[str | None, str]:
    """A page that shows the document, and what names it there. The sighting that matched is preferred."""
    sightings = """
        SELECT page.url, originals.title FROM places CROSS JOIN links ON links.place = places.id
        CROSS JOIN places AS page ON page.id = links.page CROSS JOIN originals ON originals.id = links.passage
        WHERE places.document = :document AND {} LIMIT 1"""
    values = {"document": match.document, "passage": match.passage}
    preferences = (
        "links.passage = :passage",
        "page.document = (SELECT document FROM passages WHERE id = :passage)",
        "originals.title != ''",
        "1",
    )
    rows = (index.execute(sightings.format(condition), values).fetchone() for condition in preferences)
    return next(filter(None, rows), (None, _original(index, match.passage)[0]))
