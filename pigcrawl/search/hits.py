"""Each term's hits, as SQL: the passages that have it, with the results that they speak for.

A picture's words are spread over several passages: its sightings, the titles of the pages that show it, and the pages
that it links to. So each term is matched on its own, and conditions are tested for a result as a whole.
"""

import json
import math
from collections.abc import Iterator
from functools import cache

from pigcrawl.items import MEDIA, Type
from pigcrawl.search import counting
from pigcrawl.search.filters import Filters
from pigcrawl.search.query import Query, Term
from pigcrawl.search.rankers import Formula, Ranker
from pigcrawl.search.terms import Lookup, look_up

#: Where a hit is. The first is the result's own words.
SOURCES = ("own", "detail page", "showing page")
COLUMNS = "result, term, source, score, weight, counts, passage, is_text, language"

# The words around a picture may be about something else; without this a passing mention would beat a page on the topic.
_AROUND = 0.6
# What a match on a picture's detail page, and on the title or description of a page that shows it, is worth.
_DETAIL, _SHOWN = 0.3, 0.1

_TEXT = """
    SELECT document, {number}, 0, score, 1, counts, id, 1, language FROM t{number} WHERE is_text"""
_WEIGHT = f"iif(type = 'page', 1, {_AROUND})"
_DESCRIBING = f"""
    SELECT documents.{{result}}, {{number}}, 0, score * {_WEIGHT}, {_WEIGHT}, counts, found.id, 0, language
    FROM t{{number}} AS found LEFT JOIN places ON places.id = found.place
    CROSS JOIN documents ON documents.id = coalesce(found.document, places.document) WHERE NOT is_text"""
# A full-size file inherits its thumbnail's words, even if its address looked like a page's.
_INHERITED = f"""
    SELECT documents.{{result}}, {{number}}, 0, score * {_AROUND}, {_AROUND}, counts, found.id, 0, language
    FROM t{{number}} AS found CROSS JOIN links ON links.place = found.place AND links.passage = found.id
    CROSS JOIN places ON places.id = links.detail
    CROSS JOIN documents ON documents.id = places.document AND documents.type != 'page' WHERE found.place"""
# A picture that many pages share, such as a logo or an arrow, says little about any of them. With one max() in a query,
# SQLite takes the other columns from the row that has it.
_THROUGH_PAGE = """
    SELECT documents.{result}, {number}, {source}, {weight} * max(score) / count(DISTINCT found.id),
        {weight} / count(DISTINCT found.id), counts, found.id, 0, language
    FROM {found} AS found CROSS JOIN places AS page ON page.document = found.document
    CROSS JOIN links ON links.{side} = page.id CROSS JOIN places AS shown ON shown.id = links.place
    CROSS JOIN documents ON documents.id = shown.document GROUP BY 1"""


class Hits:
    """A term's number in the SQL is its position in `lookups`."""

    def __init__(self, filters: Filters, query: Query, ranker: Ranker) -> None:
        self._filters, self.formula = filters, Formula(filters.index, ranker)
        self.lookups = look_up(filters.index, query, with_phrase=ranker.rewards_phrase)
        #: The terms that add to a score.
        self.scored = [term for term in (*query.wanted(), query.phrase) if term and term in self.lookups]
        self._unit = cache(lambda table: filters.bind(counting.unit(filters.index, table)))
        magnitude = math.hypot(*(self.lookups[term].idf for term in self.scored if self.lookups[term].phrases))
        filters.values.update(tiny=counting.TINY, query_magnitude=magnitude or 1)

    def idf(self, lookup: Lookup) -> float:
        return lookup.idf if self.formula.ranker.uses_idf else 1.0

    def tables(self, *, with_all: bool = False) -> str:
        """A WITH clause that ends in the table `hits`. `with_all` adds a hit of no term for every result."""
        every = f"FROM documents WHERE {int(with_all)} AND id = {self._filters.result}"
        tables, parts = [], [f"SELECT id, -1, 0, 0.0, 0, 0, NULL, 1, '' {every}"]
        for number, (term, lookup) in enumerate(self.lookups.items()):
            if lookup.phrases:
                tables.append(f"t{number} AS MATERIALIZED ({self._scored(self._counted(lookup, term), lookup)})")
                parts += self._parts(number, term, lookup)
        return f"WITH {', '.join([*tables, ''])} hits ({COLUMNS}) AS ({' UNION ALL '.join(parts)})"

    def _parts(self, number: int, term: Term, lookup: Lookup) -> Iterator[str]:
        type, common = self._filters.options.type, {"number": number, "result": self._filters.result}
        yield _DESCRIBING.format(**common)
        if type not in MEDIA:
            yield _TEXT.format(**common)
        if type != Type.PAGE:
            yield _INHERITED.format(**common)
        if type != Type.PAGE and not term.in_title:
            yield _THROUGH_PAGE.format(**common, source=1, weight=_DETAIL, found=f"t{number}", side="detail")
            counts = f"counts & {counting.HEADLINE}"
            headlines = self._scored(f"SELECT id, {counts} AS counts FROM t{number} WHERE is_text AND {counts}", lookup)
            yield _THROUGH_PAGE.format(**common, source=2, weight=_SHOWN, found=f"({headlines})", side="page")

    def _scored(self, counted: str, lookup: Lookup) -> str:
        return f"""
            SELECT id, counts, document, place, is_text, language, {self.idf(lookup)} * {self.formula.score()} AS score
            FROM ({counted}) CROSS JOIN passages USING (id)"""

    def _counted(self, lookup: Lookup, term: Term) -> str:
        table, bind = lookup.table, self._filters.bind
        if not lookup.is_countable:
            once, expression = 1 if term.in_title else counting.ONCE, bind(" OR ".join(lookup.phrases))
            return f"SELECT rowid AS id, {once} AS counts FROM {table} WHERE {table} MATCH {expression}"
        phrases = bind(json.dumps(lookup.phrases, ensure_ascii=False))
        return counting.counted(table, phrases, self._unit(table), may_overlap=lookup.may_overlap)
