"""The rows that a search gives."""

from dataclasses import dataclass
from typing import Any

from pigcrawl.extract import urls
from pigcrawl.extract.urls import repositories
from pigcrawl.items import Type
from pigcrawl.search import passages
from pigcrawl.search.engine.interface import FIRST_LINK
from pigcrawl.search.matching.explaining import RankPart, TermPart
from pigcrawl.search.matching.ordering import Match
from pigcrawl.search.passages import Passage
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.languages import DEFAULT
from pigcrawl.search.results import highlights
from pigcrawl.search.results.snippet import Snippets
from pigcrawl.search.schema import REPLACED

_SIGHTINGS = """
    FROM documents AS member CROSS JOIN places AS own ON own.document = member.id
    CROSS JOIN links ON links.place = own.id CROSS JOIN places AS page ON page.id = links.page"""


@dataclass(frozen=True)
class Result:
    """One result of a search."""

    url: str
    type: str
    title: str
    #: An excerpt of the original text, without markup.
    snippet: str
    #: None for media that was only listed.
    sha256: str | None
    score: float
    #: If the result is not a page: a page that shows it.
    page_url: str | None
    #: For a repository's file, its path there.
    path: str | None
    size: int | None
    width: int | None
    height: int | None
    #: The other copies of an image or a page, largest first: `url`, `sha256`, `size`, `width` and `height`.
    copies: list[dict[str, Any]]
    #: Each analyser's score, by its name.
    scores: dict[str, float]
    #: In a search by image, every page that shows the image or a duplicate.
    pages: list[str] | None
    explanation: list[TermPart | RankPart] | None
    #: If asked for: in the `title` and in the `snippet`, the start and end of each match, in code points.
    highlights: dict[str, list[tuple[int, int]]] | None
    #: When a job first found the result gone from its site, or found the image replaced at its URL.
    gone: str | None = None
    #: For a PDF of several pages, the number of the page that the snippet is from.
    page: int | None = None


class Results(list[Result]):
    """One page of search results."""

    #: If there are more results, the token to give as `after` for the next page.
    next: str | None = None
    #: In a hybrid search, how many pages and files have no embedding yet.
    not_embedded: int = 0
    #: How many results there are on all pages. None if that takes a further query, and `total` was not asked for.
    total: int | None = None
    #: Whether the count has stopped at `count_up_to`, so that there may be more results than `total`.
    is_total_cut: bool = False
    #: If a word matches nothing: the query with a word of the collection in its place.
    suggestion: str | None = None


class RowBuilder:
    """A builder of the `Result` rows of one search."""

    def __init__(self, filters: Filters, snippets: Snippets) -> None:
        self._filters, self._run, self._snippets = filters, filters.run, snippets
        self._is_member = f"member.{filters.result} = :result"

    def of(self, match: Match) -> Result:
        # The row shows the largest duplicate that passes the filters.
        (document, type, own, sha256, size, width, height), *others = self._run(
            f"SELECT id, type, passage, sha256, size, width, height FROM documents AS member WHERE {self._is_member}"
            f" ORDER BY {self._filters.passed_by_member()} IS NOT true, id != lead, width * height DESC, size DESC",
            result=match.result,
        )
        place, gone = self._place(document, match.passage)
        url, text, matched = _url(place), self._original(own), self._original(match.passage)
        page_url, name, scores = None, text.title or self._given_name(place) or url, {}
        if type != Type.PAGE:
            page_url, label = self._sighting(match, document)
            label = (label or matched.title).partition("\n")[0]
            name = (
                (type == Type.FILE and text.title)
                or label
                or self._given_name(place)
                or urls.file_name(url)
                or type.title()
            )
            scored = "SELECT analyser, score FROM analyses WHERE document = :id AND score IS NOT NULL"
            scores = dict(self._run(scored, id=document))
        path = repositories.path_of(url).decode(errors="replace") if url.startswith(repositories.SCHEME) else None
        snippet, page = (
            (self._snippets.of_code(text), None) if type == Type.CODE else self._snippets.paged(text, matched)
        )
        fields = "url", "sha256", "size", "width", "height"
        copies = [dict(zip(fields, (_url(self._place(id, None)[0]), *rest), strict=True)) for id, _, _, *rest in others]
        pages = None if self._filters.options.like is None else self._pages(match)
        explanation = match.explanation if self._filters.options.explain else None
        found = url, type, path or name, snippet, sha256, match.score, page_url, path
        marks = None
        if self._filters.options.highlight:
            code = text.language if own else matched.language
            marks = {
                field: highlights.spans(words, self._snippets.terms_in(code), code, in_names=type == Type.CODE)
                for field, words in (("title", path or name), ("snippet", snippet))
            }
        return Result(
            *found,
            size,
            width,
            height,
            copies,
            scores,
            pages,
            explanation,
            marks,
            gone,
            page if type == Type.FILE else None,
        )

    def urls_of(self, match: Match) -> list[str]:
        places = "SELECT url FROM documents AS member CROSS JOIN places ON document = member.id AND redirect IS NULL"
        return [_url(url) for (url,) in self._run(f"{places} WHERE {self._is_member}", result=match.result)]

    def _place(self, document: int, passage: int | None) -> tuple[str, str | None]:
        """Choose the document's URL. Returns it, and when it was found gone from its site, if it was.

        It prefers a URL that passes the filters, is not gone, is canonical, has the passage, and is short.
        """
        url, gone = self._run(
            "SELECT url, since FROM places AS own LEFT JOIN gone ON gone.place = own.id"
            " LEFT JOIN roles ON roles.place = own.id"
            " WHERE document = :document AND redirect IS NULL"
            f" ORDER BY NOT {self._filters.passed_by_place()}, since NOT NULL,"
            " original NOT NULL, coalesce(prior, 1) DESC,"
            f" id IS NOT (SELECT place FROM passages WHERE id = :passage AND id < {FIRST_LINK}),"
            " length(url), url LIMIT 1",
            document=document,
            passage=passage,
        ).fetchone()
        return str(url), gone

    def _original(self, passage: int | None) -> Passage:
        return passages.read(self._filters.index, passage) if passage else Passage(DEFAULT)

    def _given_name(self, url: str) -> str:
        """The file name from the response's `Content-Disposition`; empty if it had none."""
        (passage,) = self._run("SELECT passage FROM places WHERE url = :url", url=url).fetchone()
        return self._original(passage).title.partition("\n")[0]

    def _sighting(self, match: Match, document: int) -> tuple[str | None, str]:
        """A page that shows the result, and the result's label there. The sighting that matched is preferred."""
        sightings = f"""
            SELECT page.url, originals.title {_SIGHTINGS} CROSS JOIN originals ON originals.id = links.passage
            WHERE {self._is_member} AND {{}} LIMIT 1"""
        preferences = (
            "links.passage = :passage",
            "page.document = (SELECT document FROM passages WHERE id = :passage)",
            "member.id = :document AND originals.title != ''",
            "originals.title != ''",
            "true",
        )
        values = {"result": match.result, "passage": match.passage, "document": document}
        rows = (self._run(sightings.format(condition), **values).fetchone() for condition in preferences)
        return next(filter(None, rows), (None, ""))

    def _pages(self, match: Match) -> list[str]:
        pages = f"SELECT DISTINCT page.url {_SIGHTINGS} WHERE {self._is_member} ORDER BY 1"
        return [url for (url,) in self._run(pages, result=match.result)]


def _url(place: str) -> str:
    return place.partition(REPLACED)[0]
