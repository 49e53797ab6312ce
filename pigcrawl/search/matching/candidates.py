"""Choosing the results that are worth scoring, when a query's words are in too many passages to score them all.

The engine names the best passages by its own ranking. Their results are the candidates, and each is then scored in
full, from all of its passages.
"""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pigcrawl.items import MEDIA, Type
from pigcrawl.search.engine.interface import Kind
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.parser import Query, Term
from pigcrawl.search.query.terms import Lookup

# Each further round takes so many times as many passages.
_GROWTH = 8
# An image is scored by at most so many of its sightings, besides those that the engine has named. A logo has many.
_SIGHTINGS = 30

_NAMED = "json_each(:passages) CROSS JOIN passages ON passages.id = value"
_AT_ITS_PLACE = f"{_NAMED} CROSS JOIN places ON places.id = passages.place"
# The documents that a passage speaks for: its own, the one at its place, and a thumbnail's full-size file.
_DIRECT = f"""
    SELECT value, document FROM {_NAMED} UNION ALL SELECT value, places.document FROM {_AT_ITS_PLACE}
    UNION ALL SELECT value, places.document FROM {_NAMED}
    CROSS JOIN links ON links.place = passages.place AND links.passage = value AND links.detail
    CROSS JOIN places ON places.id = links.detail
    CROSS JOIN documents ON documents.id = places.document AND documents.type != 'page'"""
# The files that its page shows, or is the detail page of.
_THROUGH_PAGE = f"""
    UNION ALL SELECT value, shown.document FROM {_NAMED} CROSS JOIN places ON places.document = passages.document
    CROSS JOIN links ON links.page = places.id CROSS JOIN places AS shown ON shown.id = links.place
    UNION ALL SELECT value, shown.document FROM {_NAMED} CROSS JOIN details ON details.document = passages.document
    CROSS JOIN places AS shown ON shown.id = details.place"""
_MEMBERS = "json_each(:results) CROSS JOIN documents AS member ON member.{result} = value"
_OWN_PASSAGES = f"""
    SELECT member.passage FROM {_MEMBERS} UNION ALL SELECT analyses.passage FROM {_MEMBERS}
    CROSS JOIN analyses ON analyses.document = member.id
    UNION ALL SELECT passages.id FROM {_MEMBERS} CROSS JOIN places ON places.document = member.id
    CROSS JOIN passages ON passages.id IN (SELECT id FROM passages WHERE place = places.id LIMIT {_SIGHTINGS})
    UNION ALL SELECT passages.id FROM {_MEMBERS} CROSS JOIN places ON places.document = member.id
        AND member.type != 'page'
    CROSS JOIN passages ON passages.id IN (SELECT passage FROM links WHERE detail = places.id LIMIT {_SIGHTINGS})"""
_OF_THEIR_PAGES = f"""
    UNION ALL SELECT page.passage FROM {_MEMBERS} CROSS JOIN places AS own ON own.document = member.id
    CROSS JOIN places ON places.id IN (
        SELECT * FROM (SELECT page FROM links WHERE place = own.id LIMIT {_SIGHTINGS})
        UNION ALL SELECT * FROM (SELECT detail FROM links WHERE place = own.id LIMIT {_SIGHTINGS}))
    CROSS JOIN documents AS page ON page.id = places.document"""


class Candidates(NamedTuple):
    """Some results that pass the filters, and the passages that their scores come from."""

    results: set[int]
    passages: set[int]
    #: The terms that no other result has.
    exhausted: set[Term]
    #: Whether other results have every wanted term too. If so, only such results were looked for.
    has_more_whole: bool


def rounds(filters: Filters, query: Query, lookups: Mapping[Term, Lookup], depth: int) -> Iterator[Candidates]:
    """Yield ever more candidates. In the last round, every term is exhausted."""
    while True:
        yield _candidates(filters, query, lookups, depth)
        depth *= _GROWTH


def _candidates(filters: Filters, query: Query, lookups: Mapping[Term, Lookup], depth: int) -> Candidates:
    engine, type = filters.engine, filters.options.type
    sought = {term: each for term in query.wanted() if (each := lookups[term].sought)}
    # A word that is a stop word in some language is not needed in all.
    needed = [each for term, each in sought.items() if not lookups[term].stop_in]
    optional = [each for each in sought.values() if each not in needed]
    phrase = lookups[query.phrase].sought if query.phrase in lookups and query.phrase else None
    kinds = [Kind.DESCRIPTION] if type in MEDIA else list(Kind)
    # The other kinds weigh less than a text, so fewer of theirs come near the top.
    depths = {kind: depth if kind == kinds[0] else 1 + depth // 3 for kind in Kind}
    passages, has_more_whole = set[int](), False
    if all(lookups[term].sought or lookups[term].stop_in for term in query.wanted()):
        for kind in kinds:
            passages.update(found := engine.best(needed, optional, kind, depths[kind]))
            if len(found) >= depths[kind]:
                has_more_whole |= kind != Kind.LINK
                passages.update(engine.best([*needed, phrase], optional, kind, depths[kind]) if phrase else ())
    exhausted = set[Term]()
    if not has_more_whole:
        exhausted = {term for term in query.wanted() if lookups[term].matches <= depth}
        for term in exhausted & sought.keys():
            passages.update(engine.present(sought[term]))
        for kind in Kind if sought.keys() - exhausted else ():
            passages.update(engine.best([], list(sought.values()), kind, depths[kind]))
    # A result that has every term in its own words comes before any file that only its page speaks for.
    with_pages = not has_more_whole and type != Type.PAGE
    pairs = filters.run(
        f"""WITH reached (passage, document) AS ({_DIRECT} {_THROUGH_PAGE * with_pages})
        SELECT * FROM (SELECT reached.passage, {filters.result} AS result FROM reached
        CROSS JOIN documents ON id = document) WHERE {filters.passed()}""",
        passages=json.dumps(list(passages)),
    ).fetchall()
    results = {result for _, result in pairs}
    others = (_OWN_PASSAGES + _OF_THEIR_PAGES * (with_pages or bool(optional))).format(result=filters.result)
    passages = {passage for passage, *_ in (*pairs, *filters.run(others, results=json.dumps(list(results)))) if passage}
    return Candidates(results, passages, exhausted, has_more_whole)
