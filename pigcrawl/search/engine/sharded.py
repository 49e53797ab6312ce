"""The engine of a collection, which searches its tantivy shards."""

import heapq
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice, product
from pathlib import Path
from typing import Self

from tantivy import DocAddress, Occur, Query, Searcher

from pigcrawl.search.engine import shards
from pigcrawl.search.engine.interface import FIELDS, Counts, Kind, Phrase, Size, Sought, packed
from pigcrawl.search.engine.shards import ANYWHERE, field_name, schema

# For candidates, where a term cannot be looked up in `ANYWHERE`: the fields' weights, and how many of a prefix's
# words are scored.
_BOOSTS, _SCORED_WORDS = dict(zip(FIELDS, (1.5, 1, 1, 0.1), strict=True)), 16
_OF_PREFIX = {"title": 0.15, "body": 1}
# The share of its other words that adds to the score of a passage's best word.
_TIE = 0.03
_MOST_GAPPED = 500
_WORD_FIELDS = [field_name(field, is_stemmed=False) for field in FIELDS]


class Sharded:
    """The `Engine` for a collection."""

    def __init__(self, root: Path, readers: dict[tuple[Kind, int], "_Reader"]) -> None:
        self._root, self._readers = root, readers

    @classmethod
    def open(cls, index: sqlite3.Connection, root: Path) -> Self | None:
        """The shards as the caller's transaction has them; None if one has moved on since, or is lost."""
        found = {shard[:2]: shards.searcher(root, shard) for shard in shards.listed(index)}
        readers = {key: _Reader(searcher) for key, searcher in found.items() if searcher}
        return cls(root, readers) if len(readers) == len(found) else None

    def size(self, sought: Sought) -> Size:
        with shards.errors(self._root):
            sizes = [(kind, reader.size(sought)) for (kind, _), reader in self._readers.items()]
        return Size(sum(size for _, size in sizes), sum(size for kind, size in sizes if kind != Kind.LINK))

    def present(self, sought: Sought, most: int | None = None) -> Counts:
        found, kinds = defaultdict[int, int](int), Counter(kind for kind, _ in self._readers)
        with shards.errors(self._root):
            for (kind, _), reader in self._readers.items():
                for field, query in reader.queries(sought):
                    once = packed(field, 1)
                    for passage in reader.matches(query, most and 1 + most // kinds[kind]):
                        found[passage] |= once
        return found

    def counts(self, sought: Sought, among: Collection[int] | None) -> Counts:
        by_shard, found = defaultdict(list), Counter[int]()
        for passage in among or ():
            by_shard[shards.key_of(passage)].append(passage)
        with shards.errors(self._root):
            for key, reader in self._readers.items():
                if among is None or key in by_shard:
                    for passage, field, count in reader.counts(sought, by_shard.get(key)):
                        found[passage] += packed(field, count)
        return found

    def best(self, needed: Sequence[Sought], optional: Sequence[Sought], kind: Kind, depth: int) -> list[int]:
        with shards.errors(self._root):
            readers = [reader for key, reader in self._readers.items() if key[0] == kind]
            hits = [(*hit, each) for each in readers for hit in each.best(needed, optional, depth, kind == Kind.TEXT)]
            hits = heapq.nlargest(depth, hits, key=lambda hit: hit[0])
            return [id for each in readers for id in each.remember([hit[1] for hit in hits if hit[2] is each])]

    def words(self, prefix: str) -> list[str]:
        found = Counter[str]()
        with shards.errors(self._root):
            for reader, field in product(self._readers.values(), _WORD_FIELDS):
                found.update(dict(reader.searcher.terms_with_prefix(field, prefix)))
        return sorted(found, key=lambda word: (-found[word], word))

    def commonest(self, words: Iterable[str]) -> list[str]:
        places = list(product((reader.searcher for reader in self._readers.values()), _WORD_FIELDS))
        with shards.errors(self._root):
            found = {word: sum(searcher.doc_freq(field, word) for searcher, field in places) for word in words}
        # Those frequencies count the passages that have been dropped, too.
        known = (word for word in found if found[word] and self.size(Sought(((word,),), is_stemmed=False)).matches)
        return sorted(known, key=lambda word: (-found[word], word))


class _Reader:
    """One shard, with what has been found in it during one search."""

    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher
        self._queries: dict[Sought, list[tuple[str, Query]]] = {}
        self._matches: dict[Query, dict[int, DocAddress]] = {}
        self._addresses: dict[int, DocAddress] = {}

    def size(self, sought: Sought) -> int:
        if _has_phrase(sought):
            # A phrase takes long to find, so its matches are kept.
            return len({passage for _, query in self.queries(sought) for passage in self.matches(query)})
        return self._count(self._anywhere(sought) or _any([query for _, query in self.queries(sought)]))

    def queries(self, sought: Sought) -> list[tuple[str, Query]]:
        """For each field, a query for each phrase whose tokens the field has."""
        if sought not in self._queries:
            self._queries[sought] = [
                (field, query)
                for field, phrase in product(FIELDS[:1] if sought.in_title else FIELDS, sought.phrases)
                for query in self._spelled(field_name(field, is_stemmed=sought.is_stemmed), phrase)
            ]
        return self._queries[sought]

    def matches(self, query: Query, most: int | None = None) -> dict[int, DocAddress]:
        if query in self._matches:
            return self._matches[query]
        hits = self.searcher.search(query, most or self.searcher.num_docs or 1, count=False).hits
        addresses = [address for _, address in hits]
        found = dict(zip(self._ids(addresses), addresses, strict=True))
        self._matches |= {} if most else {query: found}
        return found

    def counts(self, sought: Sought, among: list[int] | None) -> Iterator[tuple[int, str, int]]:
        """Yield a passage, a field and a count."""
        if among is not None and not _has_phrase(sought):
            yield from self._counts_among(sought, among)
            return
        for field, query in self.queries(sought):
            found = self.matches(query)
            for passage in found if among is None else found.keys() & among:
                yield passage, field, self._frequency(query, found[passage])

    def best(
        self, needed: Sequence[Sought], optional: Sequence[Sought], depth: int, has_priors: bool
    ) -> list[tuple[float, DocAddress]]:
        if not all(map(self.queries, needed)):
            return []
        clauses = [(Occur.Must, self._scored(each)) for each in needed]
        query = Query.boolean_query(clauses + [(Occur.Should, self._scored(each)) for each in optional])
        limit, weight = max(1, min(depth, self.searcher.num_docs)), "weight" if has_priors else None
        return self.searcher.search(query, limit, count=False, weight_by_field=weight).hits

    def remember(self, addresses: list[DocAddress]) -> list[int]:
        """Returns their passages."""
        self._addresses.update(zip(ids := self._ids(addresses), addresses, strict=True))
        return ids

    def _counts_among(self, sought: Sought, among: list[int]) -> Iterator[tuple[int, str, int]]:
        """`ANYWHERE` has a token's weighted sum, so a passage's fields are asked only until they add up to that."""
        for passage in set(among) - self._addresses.keys():
            self._addresses |= self.matches(shards.id_query(passage), 1)
        known = [(passage, self._addresses[passage]) for passage in among if passage in self._addresses]
        names = ("title",) if sought.in_title else ("body", "title", "summary", "boilerplate")
        for phrase in sought.phrases:
            fields = [(name, query) for name in names for query in self._spelled(name, phrase)]
            for (passage, address), anywhere in product(known, self._spelled(ANYWHERE, phrase)):
                left = self._frequency(anywhere, address)
                for name, query in fields:
                    if left > 0 and (count := self._frequency(query, address)):
                        left -= count * shards.REPEATS[name]
                        yield passage, name, count

    def _frequency(self, query: Query, address: DocAddress) -> int:
        """tantivy tells a frequency only in the explanation of a score, and has none for a passage without the term."""
        try:
            explanation = query.explain(self.searcher, address).to_json()
        except ValueError:
            return 0
        return int(float(explanation.partition('"freq, ')[0].rpartition('"value":')[2].partition(",")[0]))

    def _anywhere(self, sought: Sought) -> Query | None:
        """The cheap query for a term of single stems that may be in any field."""
        if not sought.is_stemmed or sought.in_title or _has_phrase(sought):
            return None
        return _any([query for phrase in sought.phrases for query in self._spelled(ANYWHERE, phrase)])

    def _scored(self, sought: Sought) -> Query:
        if query := self._anywhere(sought):
            return query
        anywhere = _any([Query.boost_query(query, _BOOSTS[field]) for field, query in self.queries(sought)])
        prefixes = [str(phrase[0])[:-1] for phrase in sought.phrases if not phrase[1:] and str(phrase[0]).endswith("*")]
        if not prefixes:
            return anywhere
        # tantivy gives every match of a prefix the same score, so its commonest words are scored, without their IDF.
        parts = [Query.const_score_query(anywhere, 0.01)]
        for prefix, field in product(prefixes, FIELDS[:1] if sought.in_title else ("title", "body")):
            name, size = field_name(field, is_stemmed=False), self.searcher.num_docs
            common = self.searcher.terms_with_prefix(name, prefix, limit=_SCORED_WORDS)
            words = [Query.boost_query(_term(name, word), 1 / math.log(2 + size / count)) for word, count in common]
            parts += [Query.boost_query(Query.disjunction_max_query(words, _TIE), _OF_PREFIX[field])] if words else []
        return _any(parts)

    def _spelled(self, field: str, phrase: Phrase) -> Iterator[Query]:
        """Yield the queries for a phrase: one for each length of its gaps, and none if the field lacks a token."""
        tokens = [each for each in phrase if isinstance(each, str)]
        if not all(each.endswith("*") or self.searcher.doc_freq(field, each) for each in tokens):
            return
        has_prefix, written = any(each.endswith("*") for each in tokens), [each.replace("*", ".*") for each in tokens]
        if not tokens[1:]:
            yield _matching(field, written[0]) if has_prefix else _term(field, tokens[0])
            return
        steps = ([1] if isinstance(each, str) else range(each + 1) for each in phrase)
        for lengths in islice(product(*steps), _MOST_GAPPED):
            places = [end - 1 for end, each in zip(accumulate(lengths), phrase, strict=True) if isinstance(each, str)]
            make = Query.regex_phrase_query if has_prefix else Query.phrase_query
            yield make(schema(), field, list(zip(places, written, strict=True)))

    def _count(self, query: Query) -> int:
        return int(self.searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def _ids(self, addresses: list[DocAddress]) -> list[int]:
        return self.searcher.fast_field_values("id", addresses)  # type: ignore[return-value]


def _has_phrase(sought: Sought) -> bool:
    return any(phrase[1:] for phrase in sought.phrases)


@lru_cache(64)
def _matching(field: str, pattern: str) -> Query:
    """Compiling the pattern takes longer than many a search, and each shard needs it."""
    return Query.regex_query(schema(), field, pattern)


def _term(field: str, token: str) -> Query:
    return Query.term_query(schema(), field, token, "freq")


def _any(queries: list[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Should, each) for each in queries])
