"""From a query to ranked documents, in one SQL statement.

Each term is matched on its own and the conditions are tested per document, because a picture's words are spread over
several passages: its sightings, the titles of the pages that show it, and the pages that it links to.
"""

import math
import re
import sqlite3
from itertools import groupby, islice, product
from typing import NamedTuple

from pigcrawl.items import Type
from pigcrawl.search.fold import LETTER
from pigcrawl.search.query import Filter, Node, Operation, Query, Term
from pigcrawl.search.schema import STEMS, WORDS

#: A wildcard that is not a plain prefix stands for at most this many words, the most common ones.
MAX_EXPANSION = 500

# How many characters `*` may stand for within Chinese, Japanese, Korean or Thai.
_STAR = 8
# BM25 weights of title, summary and body.
_WEIGHTS = "3, 2, 1"
# BM25 levels off, so on a long page a word in the title would count for little. It adds this many times its rarity.
_IN_TITLE = 0.5
# The words around a picture are few, which BM25 rewards; without this a passing mention would beat a page on the topic.
_NOT_A_PAGE = 0.6
# What a match on a picture's detail page, and on the title or description of a page that shows it, is worth.
_DETAIL, _SHOWN = 0.3, 0.1

_OWN = """
    SELECT documents.id, {number}, 1, score * iif(documents.type = 'page', 1, {weight}), found.id
    FROM {matches} AS found CROSS JOIN passages ON passages.id = found.id LEFT JOIN places ON places.id = passages.place
    CROSS JOIN documents ON documents.id = coalesce(passages.document, places.document)"""
# A full-size file inherits its thumbnail's words, even if its address looked like a page's.
_INHERITED = """
    SELECT documents.id, {number}, 1, score * {weight}, found.id
    FROM {matches} AS found CROSS JOIN passages ON passages.id = found.id
    CROSS JOIN links ON links.place = passages.place AND links.passage = found.id
    CROSS JOIN places ON places.id = links.detail
    CROSS JOIN documents ON documents.id = places.document AND documents.type != 'page'"""
# A picture that many pages share, such as a logo or an arrow, says little about any of them.
_THROUGH_PAGE = """
    SELECT shown.document, {number}, 0, {weight} * max(score) / count(DISTINCT found.id), found.id
    FROM {matches} AS found CROSS JOIN passages ON passages.id = found.id
    CROSS JOIN places AS page ON page.document = passages.document
    CROSS JOIN links ON links.{side} = page.id CROSS JOIN places AS shown ON shown.id = links.place
    GROUP BY shown.document"""
_ON_SITE = """EXISTS (SELECT 1 FROM places AS own WHERE own.document = documents.id AND ({own} OR EXISTS (
    SELECT 1 FROM links JOIN places AS page ON page.id = links.page WHERE links.place = own.id AND {page})))"""


class Match(NamedTuple):
    document: int
    score: float
    #: The passage that matched best, if the query has words.
    passage: int | None


def ranked(index: sqlite3.Connection, query: Query, type: str | None, limit: int) -> list[Match]:
    if query.condition is None:
        return []
    statement = _Statement(index, query)
    return [Match(*row) for row in index.execute(statement.sql(query.condition, type, limit), statement.values)]


def wildcard_pattern(token: str) -> str:
    """A regular expression for the words that a folded token stands for."""
    return "".join({"*": f"{LETTER}*", "?": f"{LETTER}?"}.get(part) or re.escape(part) for part in token)


class _Statement:
    def __init__(self, index: sqlite3.Connection, query: Query) -> None:
        self._index, self._query = index, query
        self._numbers = {term: number for number, term in enumerate(query.terms())}
        (self._passages,) = index.execute("SELECT count(*) FROM passages").fetchone()
        self.values: dict[str, object] = {}

    def sql(self, condition: Node, type: str | None, limit: int) -> str:
        tables: list[str] = []
        hits = [f"SELECT id, -1, 0, 0.0, NULL FROM documents WHERE {int(_needs_no_word(condition))}"]
        for term, number in self._numbers.items():
            table, expression = WORDS if term.has_wildcard else STEMS, self._expression(term)
            tables.append(self._matches(f"t{number}", table, f"title: ({expression})" if term.in_title else expression))
            hits.append(_OWN.format(number=number, matches=f"t{number}", weight=_NOT_A_PAGE))
            if type != Type.PAGE:
                hits.append(_INHERITED.format(number=number, matches=f"t{number}", weight=_NOT_A_PAGE))
            if type != Type.PAGE and not term.in_title:
                tables.append(self._matches(f"h{number}", table, f"{{title summary}}: ({expression})"))
                hits.append(_THROUGH_PAGE.format(number=number, matches=f"t{number}", side="detail", weight=_DETAIL))
                hits.append(_THROUGH_PAGE.format(number=number, matches=f"h{number}", side="page", weight=_SHOWN))
        tables.append(f"hits (document, term, own, score, passage) AS ({' UNION ALL '.join(hits)})")
        has_all = " AND ".join(map(self._test, self._query.plain)) or "sum(1) > 0"
        # With one max() in a query, SQLite takes the other columns from the row that has it.
        return f"""
            WITH {", ".join(tables)},
            best AS (SELECT *, max(own * 1000 + score) FROM hits GROUP BY document, term)
            SELECT document, total, passage FROM (
                SELECT document, sum(score) AS total, best.passage, max(own * 1000 + score + (term >= 0)),
                    {has_all} AS has_all, sum(own) AS own
                FROM best JOIN documents ON documents.id = document
                WHERE {self._test(Filter("type", type)) if type else 1}
                GROUP BY document HAVING {self._test(condition)}
            )
            ORDER BY has_all DESC, has_all * own DESC, own > 0 DESC, total DESC, document
            LIMIT {self._bind(min(limit, 2**62))}"""

    def _bind(self, value: object) -> str:
        name = f"v{len(self.values)}"
        self.values[name] = value
        return f":{name}"

    def _matches(self, name: str, table: str, expression: str) -> str:
        found = f"FROM {table} WHERE {table} MATCH {self._bind(expression)}"
        (matches,) = self._index.execute(f"SELECT count(*) {found}", self.values).fetchone()
        odds = (self._passages - matches + 0.5) / (matches + 0.5)
        # FTS5 gives no weight to a word that half the passages have, which on one site is true of its very subject.
        # Its IDF is divided out for one that stays positive. It has one for each alternative of a wildcard, though.
        rarity = math.log(1 + odds)
        scale = 1 if " OR " in expression or "NEAR(" in expression else rarity / (math.log(odds) if odds > 1 else 1e-6)
        score = f"-bm25({table}, {_WEIGHTS}) * {scale} + (bm25({table}, 1, 0, 0) < 0) * {_IN_TITLE * rarity}"
        return f"{name} AS MATERIALIZED (SELECT rowid AS id, {score} AS score {found})"

    def _test(self, node: Node) -> str:
        match node:
            case Term():
                return f"sum(term = {self._numbers[node]}) > 0"
            case Filter("type", value):
                return f"documents.type = {self._bind(value)}"
            case Filter(_, value):
                site = self._bind("." + _site_name(value))
                test = "{1} IN (substr('.' || {0}.host, -length({1})), substr('.' || {0}.site, -length({1})))"
                return _ON_SITE.format(own=test.format("own", site), page=test.format("page", site))
            case Operation("NOT", operands):
                return f"NOT ({self._test(operands[0])})"
        return "({})".format(f" {node.operator} ".join(map(self._test, node.operands)))

    def _expression(self, term: Term) -> str:
        """`term` in FTS5's syntax. Tokens hold only letters and digits, so quoting them is safe."""
        parts = [list(tokens) for is_gap, tokens in groupby(term.tokens, _is_gap) if not is_gap]
        choices = [
            [" + ".join(words) for words in islice(product(*map(self._spellings, part)), MAX_EXPANSION)]
            for part in parts
        ]
        if len(parts) == 1:
            return " OR ".join(choices[0]) or '""'
        # Where every character is a token, a wildcard stands for a few tokens between the parts.
        gaps = "".join(filter(_is_gap, term.tokens))
        distance = len(gaps) + _STAR * gaps.count("*") + sum(map(len, parts[1:-1]))
        near = (f"NEAR({' '.join(phrases)}, {distance})" for phrases in islice(product(*choices), MAX_EXPANSION))
        return " OR ".join(near) or '""'

    def _spellings(self, token: str) -> list[str]:
        start = re.split(r"[*?]", token)[0]
        if token in (start, f"{start}*"):
            return [f'"{start}"{token[len(start) :]}']
        # GLOB narrows the list; the pattern is needed because its `?` means exactly one letter.
        words = self._index.execute(
            "SELECT term FROM vocabulary WHERE term >= ? AND term < ? AND term GLOB ? ORDER BY doc DESC",
            (start, f"{start}\U0010ffff", token.replace("?", "*")),
        )
        fits = re.compile(wildcard_pattern(token)).fullmatch
        return list(islice((f'"{word}"' for (word,) in words if fits(word)), MAX_EXPANSION))


def _is_gap(token: str) -> bool:
    return not token.strip("*?")


def _site_name(value: str) -> str:
    """What follows `site:`, as the index has it. People paste whole addresses."""
    name = value.rpartition("://")[2].partition("/")[0].removeprefix("www.")
    return ".".join(part if part.isascii() else f"xn--{part.encode('punycode').decode()}" for part in name.split("."))


def _needs_no_word(node: Node) -> bool:
    """Whether a document that has none of the words could meet the condition."""
    if not isinstance(node, Operation):
        return isinstance(node, Filter)
    if node.operator == "NOT":
        return True
    return (all if node.operator == "AND" else any)(map(_needs_no_word, node.operands))
