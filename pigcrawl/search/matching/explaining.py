"""Explaining a result's score, as parts whose contributions add up to it."""

import json
from collections import defaultdict
from dataclasses import dataclass

from pigcrawl.search.engine.interface import FIELDS
from pigcrawl.search.matching.hits import LINK, SOURCES, Hits
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.ranking.rankers import COUNTS


@dataclass(frozen=True)
class TermPart:
    """The part of a score that one term adds by being in one field."""

    term: str
    field: str
    #: `own`; for a page, a `link` to it; for an image, its `detail page` or a `showing page`.
    source: str
    frequency: int
    idf: float
    #: The divisor for the text's length. Above 1, it lowers the score.
    length_norm: float
    boost: float
    #: The weight of the source: 1 for a content page's own words.
    weight: float
    contribution: float


@dataclass(frozen=True)
class RankPart:
    """The part of a hybrid score that the result's rank in one list adds."""

    ranker: str
    rank: int
    #: The result's score in that list.
    score: float
    contribution: float


def explain(filters: Filters, hits: Hits, results: list[int]) -> dict[int, list[TermPart]]:
    """Each result's parts. A term is scored once over all fields, and its score is split among them by frequency."""
    formula, terms = hits.formula, list(hits.lookups)
    columns = [f"{COUNTS[name]}, {formula.frequency(name)}, {formula.field_norm(name)}" for name in FIELDS]
    rows = filters.run(
        f"""{hits.tables()}
        SELECT result, term, source, weight, score, {formula.norm()}, {", ".join(columns)}
        FROM (
            SELECT result, term, source, weight, score, counts, passage AS id,
                row_number() OVER (PARTITION BY result, term, source = {LINK} ORDER BY source = 0 DESC, score DESC)
                AS place_in_line
            FROM hits WHERE result IN (SELECT value FROM json_each(:results))
        ) CROSS JOIN passages USING (id) WHERE place_in_line = 1 ORDER BY term""",
        results=json.dumps(results),
    )
    found = defaultdict(list)
    for result, number, source, weight, score, norm, *numbers in rows:
        if (term := terms[number]) not in hits.scored:
            continue
        counts, shares, norms, idf = numbers[::3], numbers[1::3], numbers[2::3], hits.idf(term)
        for name, count, share, own_norm in zip(FIELDS, counts, shares, norms, strict=True):
            if count:
                factors = idf, float(norm * own_norm), formula.ranker.boosts[name], float(weight)
                contribution = score * share / sum(shares)
                found[result].append(TermPart(str(term), name, SOURCES[source], count, *factors, contribution))
    return found
