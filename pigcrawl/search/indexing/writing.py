"""Putting a passage into the index, and taking it out."""

import math
import sqlite3
from collections import Counter
from collections.abc import Iterator

from pigcrawl.search.engine.interface import FIELDS, FIRST_LINK, Tokens, Writer
from pigcrawl.search.passages import Analysed, Passage, Spelling, analysed, read, stored
from pigcrawl.search.ranking.rankers import BOOSTS, damped


class Passages:
    """A writer of passages. It works within the caller's transaction, which must end with `finish`."""

    def __init__(self, connection: sqlite3.Connection, engine: Writer) -> None:
        self._connection, self._run, self._engine = connection, connection.execute, engine
        self._spellings: set[Spelling] = set()
        # By language, kind and field.
        self._passages, self._words = Counter[tuple[str, int, str]](), Counter[tuple[str, int, str]]()

    def add(
        self,
        text: Passage,
        *,
        is_text: bool = False,
        document: int | None = None,
        place: int | None = None,
        digest: bytes | None = None,
        is_link: bool = False,
        prior: float = 1,
    ) -> int:
        """Index a passage and return its id. `is_text` means the document's own text, as opposed to a description."""
        found = analysed(text)
        last = self._run("SELECT max(id) FROM passages WHERE id < ?", (FIRST_LINK * (1 + is_link),)).fetchone()[0]
        passage = max(1 + int(last or 0), FIRST_LINK * is_link)
        passage += passage % 2 != is_text
        row = (passage, document, place, digest, text.language, *map(len, found.stems), _magnitude(found.stems))
        self._run("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?2, 1)", row)
        self._run("INSERT INTO originals VALUES (?, ?, ?, ?, ?)", (passage, *stored(text)))
        self._engine.add(passage, found.tokens, prior)
        self._spellings |= found.spellings
        self._count(passage, text.language, found, sign=1)
        return passage

    def drop(self, passage: int) -> None:
        found = analysed(text := read(self._connection, passage))
        self._engine.drop(passage, found.tokens)
        self._count(passage, text.language, found, sign=-1)
        self._run("DELETE FROM originals WHERE id = ?", (passage,))
        self._run("DELETE FROM passages WHERE id = ?", (passage,))

    def finish(self) -> None:
        self._connection.executemany("INSERT OR IGNORE INTO spellings VALUES (?, ?, ?)", self._spellings)
        self._connection.executemany(
            "INSERT INTO totals VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET passages = passages + excluded.passages, words = words + excluded.words",
            ((*key, count, self._words[key]) for key, count in self._passages.items()),
        )

    def _count(self, id: int, language: str, found: Analysed, sign: int) -> None:
        lengths = list(map(len, found.stems))
        for field, length in (*zip(FIELDS, lengths, strict=True), ("all", sum(lengths))):
            if length and id < FIRST_LINK:
                self._passages[language, id % 2, field] += sign
                self._words[language, id % 2, field] += sign * length


def stored_between(index: sqlite3.Connection, first: int, last: int) -> Iterator[tuple[int, Tokens, float]]:
    """The `Source` from which a shard is made again."""
    for id, prior in index.execute("SELECT id, prior FROM passages WHERE id BETWEEN ? AND ?", (first, last)):
        yield id, analysed(read(index, id)).tokens, prior


def _magnitude(tokens: list[list[bytes]]) -> float:
    """The length of the passage's vector, for the cosine ranker."""
    counts = Counter[bytes]()
    for field, boost in zip(tokens, BOOSTS.values(), strict=True):
        if boost >= 1:
            counts.update(field * int(boost) if boost > 1 else field)
        else:
            counts.update({token: boost * count for token, count in Counter(field).items()})
    return math.sqrt(sum(times * damped(count) ** 2 for count, times in Counter(counts.values()).items()))
