"""The hybrid ranker: BM25's order, the order by meaning and the order by what pictures show, fused by rank."""

from collections import defaultdict

from pigcrawl.search.matching.explaining import RankPart
from pigcrawl.search.matching.hits import Hits
from pigcrawl.search.matching.ordering import Match, ranked
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.options import THRESHOLD
from pigcrawl.search.query.parser import Query
from pigcrawl.search.semantic import encoder, nearest, vectors
from pigcrawl.search.semantic.vectors import SEMANTIC, VISUAL, Kind

#: A rank adds 1 ÷ (K + rank): the reciprocal rank fusion of Cormack, Clarke and Büttcher.
K = 60
#: This many of each list are fused, however few are asked for. Otherwise the order would depend on the page.
DEPTH = 1000

# From this similarity on, a picture more likely shows the words than not.
_LIKELY = 0.5


def fused(filters: Filters, query: Query, hits: Hits, limit: int) -> list[Match]:
    kinds, embedded = vectors.kinds_in(filters.index), defaultdict(list)
    by_words = ranked(filters, query, hits, max(limit, DEPTH))
    # The best results are those that two lists have, so BM25's are compared in whichever cell they lie.
    likely = [match.result for match in by_words[:DEPTH]]
    for kind in kinds:
        for rank, (result, score) in enumerate(_nearest(filters, query, kind, likely), 1):
            embedded[result].append(_part(kind.name, rank, score))
    matches = []
    for rank, match in enumerate(by_words, 1):
        others = embedded.pop(match.result, [])
        parts = [_part("bm25", rank, match.score)] if rank <= DEPTH or not others else []
        if not others and rank <= DEPTH and not any(_is_embedded(filters, kind, match.result) for kind in kinds):
            # BM25 counts twice, or else everything crawled since the last embedding would sink below the rest.
            parts.append(_part("bm25, for want of an embedding", rank, match.score))
        matches.append(_match(match.result, [*parts, *others], match.is_icon, match.passage))
    for result, parts in embedded.items():
        if parts[-1].ranker == VISUAL.name and not parts[1:] and parts[0].score >= _LIKELY:
            # Or else a picture without words would come after every page that has one word of the query.
            parts.append(_part("visual, for want of words", parts[0].rank, parts[0].score))
        matches.append(_match(result, parts))
    return sorted(matches, key=lambda match: (match.is_icon, -match.score, match.result))[:limit]


def _match(result: int, parts: list[RankPart], is_icon: bool = False, passage: int | None = None) -> Match:
    # A page is in two lists at most, so a picture that is in all three counts its best two.
    if parts[2:]:
        parts.remove(min(parts, key=lambda part: (part.contribution, part.ranker != SEMANTIC.name)))
    return Match(result, sum(part.contribution for part in parts), is_icon, passage, [*parts])


def _part(ranker: str, rank: int, score: float) -> RankPart:
    return RankPart(ranker, rank, score, 1 / (K + rank))


def _is_embedded(filters: Filters, kind: Kind, result: int) -> bool:
    members = f"documents CROSS JOIN {kind.table} USING (key) WHERE {filters.result} = :id AND length(vectors)"
    return bool(filters.run(f"SELECT 1 FROM {members}", id=result).fetchone())


def _nearest(filters: Filters, query: Query, kind: Kind, likely: list[int]) -> nearest.Nearest:
    if kind == VISUAL:
        with kind.extra():
            from pigcrawl.search.semantic import visual

        return visual.described(filters, query, DEPTH, likely)
    if not (known := vectors.model(filters.index, SEMANTIC)) or not (words := nearest.words_of(query)):
        return []
    model = encoder.find(known.name, may_download=False)
    nearest.check_model(SEMANTIC, known, model.digest)
    wanted, least = model.query(words), filters.options.least(THRESHOLD)
    return nearest.nearest(
        filters, query, SEMANTIC, wanted, model.similarity, threshold=least, limit=DEPTH, likely=likely
    )
