"""The hybrid ranker: BM25's order and the order by meaning, fused by rank."""

import heapq

from pigcrawl.errors import NotFoundError
from pigcrawl.search.engine.explaining import RankPart
from pigcrawl.search.engine.hits import Hits
from pigcrawl.search.engine.matching import Match, complete_matches, ranked
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.options import HYBRID_THRESHOLD
from pigcrawl.search.query.parser import EVERYTHING, Query
from pigcrawl.search.semantic import encoder, vectors

#: A rank adds 1 ÷ (K + rank): the reciprocal rank fusion of Cormack, Clarke and Büttcher.
K = 60
#: This many of each list are fused, however few are asked for. Otherwise the order would depend on the page.
DEPTH = 1000

_AT_ONCE = 500
_MEMBERS = "documents CROSS JOIN embeddings USING (key)"


def fused(filters: Filters, query: Query, hits: Hits, limit: int) -> list[Match]:
    lexical = ranked(filters, query, hits, max(limit, DEPTH))
    nearest = _nearest(filters, query)
    by_meaning = {result: _part("semantic", rank, score) for rank, (result, score) in enumerate(nearest, 1)}
    matches = []
    for rank, match in enumerate(lexical, 1):
        parts = [_part("bm25", rank, match.score)]
        if match.result in by_meaning:
            parts = [*(parts if rank <= DEPTH else []), by_meaning.pop(match.result)]
        elif rank <= DEPTH and not _is_embedded(filters, match.result):
            # BM25 counts twice, or else everything crawled since the last embedding would sink below the rest.
            parts.append(_part("bm25, for want of an embedding", rank, match.score))
        score = sum(part.contribution for part in parts)
        matches.append(Match(match.result, score, match.is_icon, match.passage, [*parts]))
    matches += (Match(result, part.contribution, False, None, [part]) for result, part in by_meaning.items())
    return sorted(matches, key=lambda match: (match.is_icon, -match.score, match.result))[:limit]


def not_embedded(filters: Filters) -> int:
    missing = f"key NOT IN (SELECT key FROM embeddings) AND {vectors.EMBEDDABLE}"
    return int(filters.run(f"SELECT count(*) FROM documents WHERE {missing}").fetchone()[0])


def _part(ranker: str, rank: int, score: float) -> RankPart:
    return RankPart(ranker, rank, score, 1 / (K + rank))


def _is_embedded(filters: Filters, result: int) -> bool:
    return bool(filters.run(f"SELECT 1 FROM {_MEMBERS} WHERE {filters.result} = :id", id=result).fetchone())


def _nearest(filters: Filters, query: Query) -> list[tuple[int, float]]:
    """The results nearest in meaning, with their similarity. Vectors are read in blocks, and only the best are kept."""
    known = vectors.model(filters.index)
    if not known or (model := encoder.find(known.name, may_download=False)).digest != known.digest:
        raise NotFoundError("the embeddings are not of the model that is there now: run `pigcrawl reindex --semantic`")
    others = [term for term in query.wanted() if term not in query.plain]
    terms = [query.phrase, *others] if query.phrase else query.wanted()
    if not (words := [word.strip("*?") for term in terms for word in term.written or term.tokens]):
        return []
    wanted = model.vector(" ".join(words))
    threshold = HYBRID_THRESHOLD if filters.options.threshold is None else filters.options.threshold
    # The plain words are matched by meaning, so only the rest of the query restricts the results.
    allowed = complete_matches(filters, Query(query.required or EVERYTHING))
    rows = filters.run(f"SELECT result, vectors FROM ({allowed}) CROSS JOIN {_MEMBERS} WHERE {filters.result} = result")
    best: dict[int, float] = {}
    while block := rows.fetchmany(_AT_ONCE):
        results, packed = zip(*block, strict=True)
        for result, similarity in zip(results, encoder.best_similarities([*packed], wanted), strict=True):
            if similarity >= best.get(result, threshold):
                best[result] = similarity
        if len(best) > 2 * DEPTH:
            best = dict(_top(best))
    return _top(best)


def _top(similarities: dict[int, float]) -> list[tuple[int, float]]:
    return heapq.nsmallest(DEPTH, similarities.items(), key=lambda pair: (-pair[1], pair[0]))
