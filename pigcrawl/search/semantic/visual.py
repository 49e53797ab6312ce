"""Finding pictures by what they show: from words, or from a stored picture."""

from collections.abc import Sequence

from pigcrawl.errors import NotFoundError
from pigcrawl.search.matching.explaining import RankPart
from pigcrawl.search.matching.ordering import Match
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.options import SIMILAR_THRESHOLD, THRESHOLD
from pigcrawl.search.query.parser import Query
from pigcrawl.search.semantic import cells, nearest, picture_encoder, vectors
from pigcrawl.search.semantic.vectors import VISUAL


def described(filters: Filters, query: Query, limit: int, likely: Sequence[int] = ()) -> nearest.Nearest:
    """The pictures that show what the query's words say."""
    if not (known := vectors.model(filters.index, VISUAL)) or not (words := nearest.words_of(query)):
        return []
    model = picture_encoder.find(known.name, may_download=False)
    nearest.check_model(VISUAL, known, model.digest)
    wanted, least = model.query(words), filters.options.least(THRESHOLD)
    return nearest.nearest(
        filters, query, VISUAL, wanted, model.similarity, threshold=least, limit=limit, likely=likely
    )


def ranked(filters: Filters, query: Query, limit: int) -> list[Match]:
    return [
        Match(result, score, False, None, [RankPart(VISUAL.name, rank, score, score)])
        for rank, (result, score) in enumerate(described(filters, query, limit), 1)
    ]


def similar(filters: Filters, query: Query, sha256: str, limit: int) -> list[Match]:
    """The other pictures that show what this one does. It takes only the stored vectors, and no model."""
    own = f"SELECT {filters.result}, vectors FROM documents JOIN {VISUAL.table} USING (key) WHERE key = :key"
    if not (row := filters.run(f"{own} AND length(vectors)", key=sha256).fetchone()):
        raise NotFoundError(f"no embedded picture has the SHA-256 {sha256}: for a new one, run `{VISUAL.command}`")
    wanted, least = cells.unpack(row[1]), filters.options.least(SIMILAR_THRESHOLD)
    found = nearest.nearest(filters, query, VISUAL, wanted, lambda cosines: cosines, threshold=least, limit=limit + 1)
    return [Match(result, score, False) for result, score in found if result != row[0]][:limit]
