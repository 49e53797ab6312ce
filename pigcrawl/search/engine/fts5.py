"""The engine of an archive, whose viewer has only the standard library: two FTS5 tables in the index's own file.

Without a C extension, FTS5 reveals counts only through `bm25()`, which is `c × f ÷ (f + K)` for the weighted count `f`.
With huge weights that is `c`, and with tiny ones `c × f ÷ K`. A contentless table with `columnsize=0` gives every row
the same `K`. So the ratio of the two is proportional to `f`, and weights that are powers of two pack the counts into
it. A row with one known word gives the unit.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import groupby

from pigcrawl.search.engine.interface import FIELDS, FIRST_LINK, PACKING, Counts, Kind, Phrase, Size, Sought, Tokens

_STEMS, _WORDS = "stems", "words"
# Folding never produces either of these words, so no query has them.
_KNOWN, _FILLER = "§", " ·"
# K would be zero if rows had nine tokens on average, so short rows are padded.
_FEWEST_TOKENS = 10
_TINY = 2.0**-200
_WEIGHTS = ", ".join(f":tiny * {2 ** PACKING[name][0]}" for name in FIELDS)
_RATIO = f"bm25({{0}}, {_WEIGHTS}) / bm25({{0}}, 1e99, 1e99, 1e99, 1e99)"
# With tiny weights, `bm25()` is a negative sum of weighted counts. The divisor stands for the passage's length.
_ROUGH_RANK = "bm25({0}, :tiny * 3, :tiny * 2, :tiny, :tiny / 10) * prior / (150 + body_length)"
_OF_KIND = {
    Kind.TEXT: "id & 1",
    Kind.DESCRIPTION: f"NOT id & 1 AND id < {FIRST_LINK}",
    Kind.LINK: f"id >= {FIRST_LINK}",
}


class Fts5:
    """The `Engine` and the `Writer` for the FTS5 tables of a connection."""

    def __init__(self, index: sqlite3.Connection) -> None:
        self._run, self._unit = index.execute, cache(self._read_unit)

    def create(self) -> None:
        for table in (_STEMS, _WORDS):
            options = "content='', columnsize=0, tokenize='ascii'"
            self._run(f"CREATE VIRTUAL TABLE {table} USING fts5({', '.join(FIELDS)}, {options})")
            self._run(f"INSERT INTO {table} (rowid, title) VALUES (0, ?)", (_KNOWN + _padding(1),))
        self._run(f"CREATE VIRTUAL TABLE vocabulary USING fts5vocab({_WORDS}, row)")

    def add(self, passage: int, tokens: Tokens, prior: float) -> None:
        self._write(None, passage, tokens)

    def drop(self, passage: int, tokens: Tokens) -> None:
        self._write("delete", passage, tokens)

    def size(self, sought: Sought) -> Size:
        table = _table(sought)
        counts = f"SELECT count(*), total(rowid < {FIRST_LINK}) FROM {table} WHERE {table} MATCH ?"
        return Size(*map(int, self._run(counts, (_expression(sought),)).fetchone()))

    def present(self, sought: Sought, most: int | None = None) -> Counts:
        return self._counts(sought, f"LIMIT {most or -1}")

    def counts(self, sought: Sought, among: Collection[int] | None) -> Counts:
        if among is None:
            return self.present(sought)
        return self._counts(sought, "AND +rowid IN (SELECT value FROM json_each(:ids))", ids=json.dumps(list(among)))

    def best(self, needed: Sequence[Sought], optional: Sequence[Sought], kind: Kind, depth: int) -> list[int]:
        by_table = {table: [each for each in needed or optional if _table(each) == table] for table in (_STEMS, _WORDS)}
        # An expression is of one table. With fewer needed terms, it still finds all that have every one.
        searches = [pair for pair in by_table.items() if pair[1]][: 1 if needed else 2]
        found: list[int] = []
        for table, some in searches:
            query = f"SELECT id FROM {table} CROSS JOIN passages ON id = {table}.rowid WHERE {table} MATCH :terms"
            query += f" AND {_OF_KIND[kind].replace('id', '+id')} ORDER BY {_ROUGH_RANK.format(table)} LIMIT {depth}"
            terms = (" AND " if needed else " OR ").join(f"({_expression(each)})" for each in some)
            found += (id for (id,) in self._run(query, {"terms": terms, "tiny": _TINY}))
        return found

    def words(self, prefix: str) -> list[str]:
        query = "SELECT term FROM vocabulary WHERE term >= ? AND term < ? ORDER BY doc DESC, term"
        return [word for (word,) in self._run(query, (prefix, f"{prefix}\U0010ffff")) if word not in _KNOWN + _FILLER]

    def commonest(self, words: Iterable[str]) -> list[str]:
        query = "SELECT term FROM json_each(?) CROSS JOIN vocabulary ON term = value ORDER BY doc DESC, term"
        return [word for (word,) in self._run(query, (json.dumps(sorted(words)),))]

    def _counts(self, sought: Sought, rest: str, **values: str) -> Counts:
        table, found = _table(sought), Counter[int]()
        count = f"CAST({_RATIO.format(table)} / :unit + 0.5 AS INTEGER)"
        for phrase in sought.phrases:
            bound = {"phrase": _written(phrase, sought.in_title), "tiny": _TINY, "unit": self._unit(table), **values}
            found.update(
                dict(self._run(f"SELECT rowid, {count} FROM {table} WHERE {table} MATCH :phrase {rest}", bound))
            )
        return found

    def _read_unit(self, table: str) -> float:
        probe = f"SELECT {_RATIO.format(table)} FROM {table} WHERE {table} MATCH '{_KNOWN}'"
        return float(self._run(probe, {"tiny": _TINY}).fetchone()[0])

    def _write(self, command: str | None, passage: int, tokens: Tokens) -> None:
        """To delete a row, a contentless table must be given the row's words again."""
        padding = _padding(sum(len(field.split(maxsplit=_FEWEST_TOKENS)) for field in tokens.stems))
        for table, (title, summary, body, boilerplate) in zip((_STEMS, _WORDS), tokens, strict=True):
            self._run(
                f"INSERT INTO {table} ({table}, rowid, {', '.join(FIELDS)}) VALUES (?, ?, ?, ?, ?, ?)",
                (command, passage, title, summary, body + padding, boilerplate),
            )


def _padding(tokens: int) -> str:
    return _FILLER * (_FEWEST_TOKENS - tokens)


def _table(sought: Sought) -> str:
    return _STEMS if sought.is_stemmed else _WORDS


def _expression(sought: Sought) -> str:
    return " OR ".join(_written(phrase, sought.in_title) for phrase in sought.phrases)


def _written(phrase: Phrase, in_title: bool) -> str:
    """A phrase in FTS5's syntax. Tokens hold only letters and digits, so quoting them is safe."""
    parts = [list(map(str, part)) for is_word, part in groupby(phrase, lambda each: isinstance(each, str)) if is_word]
    written = " ".join(
        " + ".join(f'"{each.rstrip("*")}"' + "*" * each.endswith("*") for each in part) for part in parts
    )
    if parts[1:]:
        distance = sum(each for each in phrase if isinstance(each, int)) + sum(map(len, parts[1:-1]))
        written = f"NEAR({written}, {distance})"
    return f"title: ({written})" if in_title else written
