"""One search, within the caller's transaction: ranking, paging and rows."""

import sqlite3

from pigcrawl.search.engine.interface import Engine
from pigcrawl.search.matching.explaining import explain
from pigcrawl.search.matching.hits import Hits
from pigcrawl.search.matching.ordering import Match, complete_matches, count, ranked
from pigcrawl.search.query import paging, spelling
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.options import HYBRID, Options
from pigcrawl.search.query.parser import EVERYTHING, Query, parse
from pigcrawl.search.ranking.rankers import RANKERS
from pigcrawl.search.results.rows import Results, RowBuilder
from pigcrawl.search.results.snippet import Snippets
from pigcrawl.search.semantic import vectors


def search(index: sqlite3.Connection, engine: Engine, text: str, options: Options) -> Results:
    query = parse(text)
    if not text.strip() and any(getattr(options, name) is not None for name in options.FILTERS):
        query = Query(EVERYTHING)
    filters = Filters(index, engine, options, query.sites())
    hits = Hits(filters, query, RANKERS["bm25" if options.needs_embeddings else options.ranker])
    rows, results = RowBuilder(filters, Snippets({term: hits.lookups[term].stop_in for term in hits.scored})), Results()
    # One extra match shows whether another page follows.
    matches = _matches(filters, query, hits, most := len(options.after) + options.offset + options.limit + 1, results)
    if len(matches) < most:
        results.total = len(matches)
    elif options.total and options.like is None and not options.needs_embeddings:
        total, results.is_total_cut = count(filters, query, hits, options.threshold or 0)
        results.total = max(_rounded_down(total), most) if results.is_total_cut else total
    results.suggestion = spelling.suggestion(engine, text, query, hits.lookups)
    if options.after:
        matches = [each for each in matches if options.after.isdisjoint(map(paging.mark, rows.urls_of(each)))]
    skipped, page = matches[: options.offset], matches[options.offset : options.offset + options.limit]
    if options.explain and not options.needs_embeddings:
        parts = explain(filters, hits, [match.result for match in page])
        for match in page:
            match.explanation += parts[match.result]
    results += map(rows.of, page)
    if len(matches) > len(skipped) + len(page):
        passed = [*(rows.urls_of(match)[0] for match in skipped), *(result.url for result in results)]
        results.next = paging.pack(options.after.union(map(paging.mark, passed)))
    return results


def matching_urls(index: sqlite3.Connection, engine: Engine, text: str) -> set[str]:
    """The URLs of everything that matches. Nothing is ranked, so every plain word must be there."""
    query = parse(text)
    if query.condition is None:
        return set()
    filters = Filters(index, engine, Options(unfolded=True), query.sites())
    places = f"SELECT url FROM places AS own WHERE document IN ({complete_matches(filters, query)})"
    return {url for (url,) in filters.run(f"{places} AND {filters.passed_by_place()}")}


def _rounded_down(number: int) -> int:
    """The number's first digit, and zeros."""
    return number - number % int(10 ** (len(str(number)) - 1))


def _matches(filters: Filters, query: Query, hits: Hits, limit: int, results: Results) -> list[Match]:
    options = filters.options
    # Imported late: a search by image needs Pillow, and a search of embeddings needs an extra.
    if options.like is not None:
        from pigcrawl.search.images.lookalikes import lookalikes

        return lookalikes(filters, options.like, limit)
    if not options.needs_embeddings:
        return ranked(filters, query, hits, limit, options.threshold or 0)
    wanted = vectors.KINDS if options.ranker == HYBRID else (vectors.VISUAL,)
    if not (kinds := [kind for kind in vectors.kinds_in(filters.index) if kind in wanted]):
        raise wanted[0].nothing_yet()
    results.not_embedded = vectors.count_missing(filters.index, *kinds)
    with kinds[0].extra():
        if options.ranker == HYBRID:
            from pigcrawl.search.semantic import hybrid

            return hybrid.fused(filters, query, hits, limit)
        from pigcrawl.search.semantic import visual

        if options.similar:
            return visual.similar(filters, query, options.similar, limit)
        # With nothing but filters there is nothing to compare, and the query lists what passes them.
        return visual.ranked(filters, query, limit) if query.wanted() else ranked(filters, query, hits, limit)
