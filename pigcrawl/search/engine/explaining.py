"""Why a result has its score. The contributions of its parts add up to it."""

import json
from collections import defaultdict
from dataclasses import dataclass

from pigcrawl.search.engine.hits import SOURCES, Hits
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.ranking.counting import COUNTS, FIELDS


@dataclass(frozen=True)
class Part:
    """What a term adds by being in one field."""

    term: str
    field: str
    #: `own`, or for a picture its `detail page` or a `showing page`.
    source: str
    frequency: int
    idf: float
    #: What length divides by. Above 1 it lowers the score.
    length_norm: float
    boost: int
    #: What the source is worth: 1 for a page's own words.
    weight: float
    contribution: float


@dataclass(frozen=True)
class RankPart:
    """What a result's rank in one list adds to its hybrid score."""

    ranker: str
    rank: int
    #: Its score in that list.
    score: float
    contribution: float


def explain(filters: Filters, hits: Hits, results: list[int]) -> dict[int, list[Part]]:
    """A term scores once, over all fields, so each field gets its share of the term's frequency."""
    formula, terms = hits.formula, list(hits.lookups)
    columns = [f"{COUNTS[name]}, {formula.frequency(name)}, {formula.field_norm(name)}" for name in FIELDS]
    rows = filters.run(
        f"""{hits.tables()}
        SELECT result, term, source, weight, score, {formula.norm()}, {", ".join(columns)}
        FROM (
            SELECT result, term, source, weight, score, counts, passage AS id,
                row_number() OVER (PARTITION BY result, term ORDER BY source = 0 DESC, score DESC) AS place_in_line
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
                found[result].append(Part(str(term), name, SOURCES[source], count, *factors, contribution))
    return found
