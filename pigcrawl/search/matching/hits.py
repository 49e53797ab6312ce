"""SQL for each term's hits. A hit maps a passage that has the term to a page or an image.

An image's words are spread over several passages: its sightings, the titles of the pages that show it, and the pages
that it links to. So each term is matched on its own, and conditions are tested for a result as a whole.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import replace

from pigcrawl.items import MEDIA, Type
from pigcrawl.search import passages
from pigcrawl.search.engine.interface import FIELDS, FIRST_LINK, HEADLINE, Counts, packed
from pigcrawl.search.matching.candidates import Candidates
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.parser import Query, Term
from pigcrawl.search.query.terms import look_up, wildcard_phrase
from pigcrawl.search.ranking.rankers import RANKERS, Formula, Ranker

#: Where a hit is, relative to its result. `own` is the result's own words.
SOURCES = ("own", "detail page", "showing page", "link")
#: The source whose score adds to that of the others: a page's URL, and the links to it.
LINK = 3

_COLUMNS = "result, term, source, score, weight, counts, passage, is_text, language"
# The weight of the words around an image. They may be off its subject, and must not beat a page on the topic.
_AROUND = 0.6
# The weights of a match on an image's detail page, and in the title or description of a page that shows the image.
_DETAIL, _SHOWN = 0.3, 0.1
# The weight of the words of a page's URL and of the links to it.
_LINKED = 0.8
# An image of this many pixels loses half of `_SMALLEST`, so that a crop or a thumbnail comes after its original.
_PIXELS, _SMALLEST = 100_000, 0.2

# For term 0, the table `c0` has its counts, `t0` its scores in documents' own texts, and `d0` those in other passages.
_TEXT = "SELECT {own}, {number}, 0, score * {prior}, {prior}, counts, id, 1, language FROM t{number}"
_AREA = "(SELECT width * height FROM documents AS largest WHERE largest.id = documents.{result})"
_OF_FILE = f"{_AROUND} * coalesce(1 - {_SMALLEST} / (1 + {_AREA} / {_PIXELS}.0), 1)"
_WEIGHT = f"iif(type = 'page', 1, {_OF_FILE})"
_DESCRIBING = f"""
    SELECT documents.{{result}}, {{number}}, 0, score * {_WEIGHT}, {_WEIGHT}, counts, found.id, 0, language
    FROM d{{number}} AS found LEFT JOIN places ON places.id = found.place
    CROSS JOIN documents ON documents.id = coalesce(found.document, places.document) WHERE found.id < {FIRST_LINK}"""
_OF_LINK = f"{_LINKED} * (SELECT prior FROM passages WHERE id = documents.passage)"
_LINKING = f"""
    SELECT documents.{{result}}, {{number}}, {LINK}, score * {_OF_LINK}, {_OF_LINK}, counts, found.id, 0, language
    FROM d{{number}} AS found CROSS JOIN places ON places.id = found.place
    CROSS JOIN documents ON documents.id = places.document WHERE found.id >= {FIRST_LINK}"""
# A full-size file inherits its thumbnail's words, even if its URL looked like a page's.
_INHERITED = f"""
    SELECT documents.{{result}}, {{number}}, 0, score * {_OF_FILE}, {_OF_FILE}, counts, found.id, 0, language
    FROM d{{number}} AS found CROSS JOIN links ON links.place = found.place AND links.passage = found.id
    CROSS JOIN places ON places.id = links.detail
    CROSS JOIN documents ON documents.id = places.document AND documents.type != 'page'"""
# An image that many pages share, such as a logo or an arrow, says little about any of them. With one max() in a query,
# SQLite takes the other columns from the row that has it.
_THROUGH_PAGE = """
    SELECT documents.{result}, {number}, {source}, {weight} * max(score) / count(DISTINCT found.id),
        {weight} / count(DISTINCT found.id), counts, found.id, 0, language
    FROM {found} AS found CROSS JOIN {route} CROSS JOIN places AS shown ON shown.id = link.place
    CROSS JOIN documents ON documents.id = shown.document GROUP BY 1"""
_AS_DETAIL = "details AS link ON link.document = found.document"
_AS_SHOWING = "places AS page ON page.document = found.document CROSS JOIN links AS link ON link.page = page.id"


class Hits:
    """A builder of the SQL for one query's hits. A term's number in the SQL is its position in `lookups`."""

    def __init__(self, filters: Filters, query: Query, ranker: Ranker) -> None:
        self._filters, self._query, self.formula = filters, query, Formula(filters.index, ranker)
        self.lookups = look_up(filters.index, filters.engine, query, with_phrase=ranker.rewards_phrase)
        #: The terms that add to a score.
        self.scored = [term for term in dict.fromkeys([*query.wanted(), query.phrase]) if term and term in self.lookups]
        magnitude = math.hypot(*(self.lookups[term].idf for term in self.scored if self.lookups[term].sought))
        filters.values.update(query_magnitude=magnitude or 1)
        #: The only results that get hits; None for all.
        self.candidates: Candidates | None = None
        #: With no scores, a wanted term gets hits in only about so many passages.
        self.most: int | None = None
        self._is_scored = ranker.gain != RANKERS["binary"].gain or filters.options.explain
        self._uses_the_site = ranker.uses_the_site
        # The columns of an own text that give its result and its weight.
        self._own, self._prior = (
            "lead" if filters.result == "lead" else "document",
            "prior" if ranker.uses_the_site else "1",
        )

    def unscored(self) -> "Hits":
        """The same hits with no phrase and with scores that cost nothing, for counting them."""
        ranker = replace(RANKERS["binary"], uses_the_site=self._uses_the_site)
        return Hits(self._filters, self._query, ranker)

    def idf(self, term: Term) -> float:
        return self.lookups[term].idf if self.formula.ranker.uses_idf else 1.0

    def tables(self, *, with_all: bool = False) -> str:
        """A WITH clause that ends in the table `hits`. `with_all` gives every result a dummy hit, which has no term."""
        found = [(number, term) for number, term in enumerate(self.lookups) if self.lookups[term].sought]
        type, result = self._filters.options.type, self._filters.result
        counted = "SELECT CAST(key AS INTEGER) AS id, value AS counts FROM json_each(:counts{})"
        self._filters.values.update({f"counts{number}": json.dumps(self._counts(term)) for number, term in found})
        tables = [f"c{number} AS MATERIALIZED ({counted.format(number)})" for number, _ in found]
        tables += (f"d{n} AS ({self._scored(f'SELECT * FROM c{n} WHERE NOT id & 1', term)})" for n, term in found)
        unwanted = self._query.unwanted()
        describing = (_DESCRIBING,) if type == Type.PAGE else (_DESCRIBING, _INHERITED)
        parts = [f"SELECT id, -1, 0, 0.0, 0, 0, 0, 0, '' FROM documents WHERE {int(with_all)} AND id = {result}"]
        parts += (each.format(number=number, result=result) for number, _ in found for each in describing)
        # A page is not excluded for what another page calls it.
        linked = [
            number for number, term in found if self._uses_the_site and term in self.scored and term not in unwanted
        ]
        parts += (_LINKING.format(number=number, result=result) for number in linked)
        for number, term in found:
            tables.append(f"t{number} AS ({self._scored(f'SELECT * FROM c{number} WHERE id & 1', term)})")
            parts += self._from_texts(number, term)
        hits = " UNION ALL ".join(parts)
        if self.candidates:
            tables.append(f"every ({_COLUMNS}) AS ({hits} LIMIT -1 OFFSET 0)")
            chosen = self._filters.bind(json.dumps(list(self.candidates.results)))
            hits = f"SELECT * FROM every WHERE result IN (SELECT value FROM json_each({chosen}))"
        return f"WITH {', '.join([*tables, f'hits ({_COLUMNS}) AS ({hits})'])}"

    def _from_texts(self, number: int, term: Term) -> Iterator[str]:
        # A result need not have a stop word of its language itself, but may score for it through a page.
        is_needed = not self.lookups[term].stop_in and term not in self._query.unwanted()
        only_own = is_needed and self.candidates and self.candidates.has_more_whole
        type, common = self._filters.options.type, {"number": number, "result": self._filters.result}
        if type not in MEDIA:
            yield _TEXT.format(**common, own=self._own, prior=self._prior)
        if not (only_own or type == Type.PAGE or term.in_title or term not in self._query.terms()):
            yield _THROUGH_PAGE.format(**common, source=1, weight=_DETAIL, found=f"t{number}", route=_AS_DETAIL)
            counts = f"counts & {HEADLINE}"
            headlines = self._scored(f"SELECT id, {counts} AS counts FROM t{number} WHERE {counts}", term)
            yield _THROUGH_PAGE.format(**common, source=2, weight=_SHOWN, found=f"({headlines})", route=_AS_SHOWING)

    def _scored(self, counted: str, term: Term) -> str:
        return f"""
            SELECT id, counts, document, place, language, lead, prior,
                {self.idf(term)} * {self.formula.score()} AS score
            FROM ({counted}) CROSS JOIN passages USING (id)"""

    def _counts(self, term: Term) -> Counts:
        engine, sought = self._filters.engine, self.lookups[term].sought
        among = self.candidates.passages if self.candidates else None
        assert sought
        # What is excluded must be found in every passage of a result, however many those are.
        if term in self._query.unwanted():
            return engine.present(sought) | (self._counted(term, among) if term in self.scored else {})
        return self._counted(term, among) if self._is_scored or among is not None else engine.present(sought, self.most)

    def _counted(self, term: Term, among: set[int] | None) -> Counts:
        engine, sought = self._filters.engine, self.lookups[term].sought
        assert sought
        if sought.is_stemmed:
            return engine.counts(sought, among)
        # An engine would have to count each of the words that a wildcard stands for, so the texts are read.
        pattern, found = wildcard_phrase(term.tokens), Counts()
        for id in engine.present(sought) if among is None else among:
            fields = list(zip(FIELDS, passages.read(self._filters.index, id)[1:], strict=True))
            counts = (
                packed(name, len(pattern.findall(f" {passages.words_in(text)}")))
                for name, text in fields[: 1 if term.in_title else None]
                if text
            )
            found |= {id: total} if (total := sum(counts)) else {}
        return found
