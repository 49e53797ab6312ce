"""Comparing a vector with the stored ones."""

import heapq
import sqlite3
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pigcrawl.errors import NotFoundError
from pigcrawl.search.matching.ordering import complete_matches
from pigcrawl.search.models.runtime import Array
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.parser import EVERYTHING, Query
from pigcrawl.search.semantic import cells
from pigcrawl.search.semantic.vectors import Kind, Model

#: Results with their similarity, the nearest first.
Nearest = list[tuple[int, float]]

_AT_ONCE, _ENOUGH = 500, 100


def words_of(query: Query) -> str:
    """The words of a query for a model to read, without its operators, its filters and what it excludes."""
    others = [term for term in query.wanted() if term not in query.plain]
    terms = [query.phrase, *others] if query.phrase else query.wanted()
    return " ".join(word.strip("*?") for term in terms for word in term.written or term.tokens)


def check_model(kind: Kind, known: Model, digest: str) -> None:
    if digest != known.digest:
        raise NotFoundError(f"the embeddings are not of the model that is there now: run `{kind.command}`")


def nearest(
    filters: Filters,
    query: Query,
    kind: Kind,
    wanted: Array,
    similarity: Callable[[Array], Array],
    *,
    threshold: float,
    limit: int,
    likely: Sequence[int] = (),
) -> Nearest:
    """The results nearest to `wanted`. A large collection compares only its nearest cells, and the `likely` results."""
    result = filters.result
    rank = partial(_ranked, wanted=wanted, similarity=similarity, threshold=threshold, limit=limit)
    # The plain words are matched by their vector, so only the rest of the query restricts the results.
    allowed = (
        complete_matches(filters, Query(query.required or EVERYTHING)) if query.required or filters.are_any else ""
    )
    if keys := cells.keys_near(filters.index, kind, wanted):
        keys += f" UNION SELECT key FROM documents WHERE {result} IN ({', '.join(map(str, likely))})"
        near = f"SELECT {result} AS result, key FROM ({keys}) CROSS JOIN documents USING (key)"
        test = f"result IN ({allowed})" if query.required else filters.passed()
        rows = (
            f"SELECT result, vectors FROM ({near}) CROSS JOIN {kind.table} USING (key) WHERE {test} AND length(vectors)"
        )
        found = rank(filters.run(rows))
        # The few results that pass a narrow filter may lie in any cell.
        if not allowed or len(found) >= min(limit, _ENOUGH):
            return found
    members = f"({allowed}) CROSS JOIN documents ON documents.{result} = result" if allowed else "documents"
    return rank(
        filters.run(
            f"SELECT {result}, vectors FROM {members} CROSS JOIN {kind.table} USING (key) WHERE length(vectors)"
        )
    )


def _ranked(
    rows: sqlite3.Cursor, *, wanted: Array, similarity: Callable[[Array], Array], threshold: float, limit: int
) -> Nearest:
    """Vectors are read in blocks, and only the best are kept."""
    best: dict[int, float] = {}
    while block := rows.fetchmany(_AT_ONCE):
        results, packed = zip(*block, strict=True)
        for result, score in zip(results, similarity(_best_cosines(packed, wanted)).tolist(), strict=True):
            if score >= best.get(result, threshold):
                best[result] = min(score, 1)
        if len(best) > 2 * limit:
            best = dict(_top(best, limit))
    return _top(best, limit)


def _best_cosines(packed: tuple[bytes, ...], wanted: Array) -> Array:
    """For each document, the cosine of its nearest part."""
    rows = cells.unpack(b"".join(packed)).reshape(-1, len(wanted))
    starts = np.cumsum([0, *map(len, packed[:-1])]) // (2 * len(wanted))
    return np.maximum.reduceat(rows @ wanted, starts)


def _top(similarities: dict[int, float], limit: int) -> Nearest:
    return heapq.nsmallest(limit, similarities.items(), key=lambda pair: (-pair[1], pair[0]))
