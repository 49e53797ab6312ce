"""From a query's hits to ranked results, in one SQL statement."""

from collections.abc import Collection
from dataclasses import dataclass, field

from pigcrawl.search.matching import candidates
from pigcrawl.search.matching.explaining import RankPart, TermPart
from pigcrawl.search.matching.hits import LINK, Hits
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.parser import Filter, Node, Operation, Query, Term
from pigcrawl.search.ranking.rankers import RANKERS

# Added to the score of a hit in a result's own words, so that one max() prefers those hits to all others.
_OWN = 2**16
# Up to so many matches are all scored. A wildcard's count for more, because their texts are read.
_MOST_SCORED, _WILDCARD_WORK = 2000, 8
_CANDIDATES_FOR_EACH, _LEAST_DEPTH = 2, 128
_IS_ICON = "EXISTS (SELECT 1 FROM documents INDEXED BY documents_icons WHERE id = result AND is_icon)"


@dataclass
class Match:
    """One ranked result, before its row is built. `result` is the id of its lead document."""

    result: int
    score: float
    is_icon: bool
    #: The best matching passage that is not the result's own text.
    passage: int | None = None
    explanation: list[TermPart | RankPart] = field(default_factory=list)


def ranked(filters: Filters, query: Query, hits: Hits, limit: int, threshold: float = 0) -> list[Match]:
    """The best results. The order has no ties, so it is the same each time."""
    if query.condition is None:
        return []
    statement, wanted = _Statement(filters, hits), query.wanted()
    has_all = " AND ".join(statement.has(term) for term in query.plain) or "true"
    own = " + ".join(statement.has(term, own=True) for term in wanted) or "0"
    has_own = " OR ".join(f"coalesce({statement.best(term)} >= {_OWN}, 0)" for term in wanted) or "0"
    total = " + ".join(map(statement.score, hits.scored)) or "0.0"
    # The passage's id is packed into the low bits of its score, so that max() gives both.
    passage = f"max(CAST((score + {_OWN} * (source = 0)) * 1024 AS INTEGER) << 32 | passage) FILTER (WHERE NOT is_text)"
    ranking = f"""
        SELECT result, {total} AS total, iif({passage} IS NULL, 0, {_IS_ICON}) AS is_icon, {passage} & {2**32 - 1},
            iif({has_all}, 2 + {own}, {has_own}) AS tier
        FROM hits GROUP BY result
        HAVING {statement.test(query.condition)} AND {filters.passed()} AND total >= {threshold}
        ORDER BY is_icon, tier DESC, total DESC, result LIMIT {limit}"""
    with_all = _may_hold_without(query.condition, query.terms())
    if with_all or _work(hits) <= max(_MOST_SCORED, _CANDIDATES_FOR_EACH * limit):
        return [Match(*row[:-1]) for row in filters.run(f"{hits.tables(with_all=with_all)} {ranking}")]
    for found in candidates.rounds(filters, query, hits.lookups, _depth(limit)):
        hits.candidates = found
        rows = filters.run(f"{hits.tables()} {ranking}").fetchall()
        # Results with every term in their own words come first, and then the others that have any in their own.
        least = 2 + len(wanted) if found.has_more_whole else 1
        is_full = len(rows) == limit and all(not is_icon and tier >= least for _, _, is_icon, _, tier in rows)
        if is_full or not _may_hold_without(query.condition, found.exhausted):
            break
    return [Match(*row[:-1]) for row in rows]


def _work(hits: Hits) -> int:
    return sum(
        lookup.matches * (_WILDCARD_WORK if term.has_wildcard else 1)
        for term, lookup in hits.lookups.items()
        if lookup.sought and term in hits.scored
    )


def _depth(limit: int) -> int:
    """It is the same for the first few pages of results, and so is their order."""
    return max(_LEAST_DEPTH, 2 ** (_CANDIDATES_FOR_EACH * limit).bit_length())


def complete_matches(filters: Filters, query: Query) -> str:
    """SQL for every `result` that passes the filters, meets the query and has all of its plain words."""
    assert query.condition
    hits = Hits(filters, query, RANKERS["binary"])
    statement = _Statement(filters, hits)
    tables = hits.tables(with_all=_may_hold_without(query.condition, query.terms()))
    tests = [statement.test(query.condition), *map(statement.has, query.plain), filters.passed()]
    return f"{tables} SELECT result FROM hits GROUP BY result HAVING {' AND '.join(tests)}"


def count(filters: Filters, query: Query, hits: Hits, threshold: float = 0) -> tuple[int, bool]:
    """How many results `ranked` would give with no limit, and whether `count_up_to` has cut the count short."""
    if query.condition is None:
        return 0, False
    hits = Hits(filters, query, hits.formula.ranker) if threshold else hits.unscored()
    most, with_all = filters.options.count_up_to, _may_hold_without(query.condition, query.terms())
    if most and not threshold and any(hits.lookups[term].matches > most for term in query.wanted()):
        hits.most = most
    statement, tables = _Statement(filters, hits), hits.tables(with_all=with_all)
    tests = [statement.test(query.condition), filters.passed()]
    tests += [f"{' + '.join(map(statement.score, hits.scored)) or 0} >= {threshold}"] if threshold else []
    found = f"SELECT 1 FROM hits GROUP BY result HAVING {' AND '.join(tests)}"
    return int(filters.run(f"{tables} SELECT count(*) FROM ({found})").fetchone()[0]), bool(hits.most)


class _Statement:
    """A builder of SQL aggregate expressions over the hits of one result."""

    def __init__(self, filters: Filters, hits: Hits) -> None:
        self._filters, self._lookups = filters, hits.lookups
        self._numbers = {term: number for number, term in enumerate(hits.lookups)}

    def best(self, term: Term) -> str:
        if not self._lookups[term].sought:
            return "NULL"
        return f"max(score + {_OWN} * (source = 0)) FILTER (WHERE term = {self._numbers[term]})"

    def score(self, term: Term) -> str:
        """A term's score in the result's best passage, and in the links to it."""
        if not self._lookups[term].sought:
            return "0.0"
        is_term = f"term = {self._numbers[term]}"
        best = f"max(score + {_OWN} * (source = 0)) FILTER (WHERE {is_term} AND source != {LINK})"
        linked = f"max(score) FILTER (WHERE {is_term} AND source = {LINK})"
        return f"coalesce({best} - {_OWN} * ({best} >= {_OWN}), 0) + coalesce({linked}, 0)"

    def has(self, term: Term, *, own: bool = False) -> str:
        """SQL for whether the result has `term`. It counts as having any word that is a stop word in its language."""
        found = f"coalesce({self.best(term)} >= {_OWN * own}, 0)"
        codes = ", ".join(f"'{code}'" for code in sorted(self._lookups[term].stop_in))
        return f"({found} OR max(language IN ({codes}){' AND source = 0' * own}))" if codes else found

    def test(self, node: Node) -> str:
        match node:
            case Term():
                return f"{self.best(node)} IS NOT NULL"
            case Filter(name, value):
                return self._filters.passed_alone(name, value)
            case Operation("NOT", operands):
                return f"NOT ({self.test(operands[0])})"
        return "({})".format(f" {node.operator} ".join(map(self.test, node.operands)) or "true")


def _may_hold_without(node: Node, absent: Collection[Term]) -> bool:
    """Whether a result that has none of these terms could meet the condition."""
    if not isinstance(node, Operation):
        return isinstance(node, Filter) or node not in absent
    if node.operator == "NOT":
        return True
    return (all if node.operator == "AND" else any)(_may_hold_without(each, absent) for each in node.operands)
