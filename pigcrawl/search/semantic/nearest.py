"""Comparing a vector with the stored ones."""

import heapq
from collections.abc import Callable

import numpy as np

from pigcrawl.errors import NotFoundError
from pigcrawl.search.matching.ordering import complete_matches
from pigcrawl.search.models.runtime import Array
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.parser import EVERYTHING, Query
from pigcrawl.search.semantic.vectors import Kind, Model

#: Results with their similarity, the nearest first.
Nearest = list[tuple[int, float]]

_AT_ONCE = 500


def pack(vectors: Array) -> bytes:
    return vectors.astype("<f2").tobytes()


def unpack(packed: bytes) -> Array:
    return np.frombuffer(packed, "<f2").astype(np.float32)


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
) -> Nearest:
    """The results nearest to `wanted`. Vectors are read in blocks, and only the best are kept."""
    # The plain words are matched by their vector, so only the rest of the query restricts the results.
    allowed = complete_matches(filters, Query(query.required or EVERYTHING))
    rows = filters.run(
        f"SELECT result, vectors FROM ({allowed}) CROSS JOIN documents CROSS JOIN {kind.table} USING (key)"
        f" WHERE documents.{filters.result} = result AND length(vectors)"
    )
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
    rows = unpack(b"".join(packed)).reshape(-1, len(wanted))
    starts = np.cumsum([0, *map(len, packed[:-1])]) // (2 * len(wanted))
    return np.maximum.reduceat(rows @ wanted, starts)


def _top(similarities: dict[int, float], limit: int) -> Nearest:
    return heapq.nsmallest(limit, similarities.items(), key=lambda pair: (-pair[1], pair[0]))
