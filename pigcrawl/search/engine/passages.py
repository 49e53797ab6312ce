"""Putting a passage's words into the index, and taking them out."""

import math
import sqlite3
from collections import Counter
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from pigcrawl.search.query.fold import fold, keep_signs, without_signs, words
from pigcrawl.search.query.languages import language
from pigcrawl.search.ranking import counting
from pigcrawl.search.ranking.rankers import BOOSTS, damped
from pigcrawl.search.schema import FIRST_LINK, STEMS, WORDS

# A translation table that splits and lower-cases ASCII as FTS5's `ascii` tokenizer does.
_ASCII = bytes(byte if byte > 127 or bytes([byte]).isalnum() else 32 for byte in range(256)).lower()
_REMEMBERED, _LONGEST_REMEMBERED = 100_000, 64


class Passage(NamedTuple):
    """The unit of text that is indexed: four fields in one language."""

    language: str
    title: str = ""
    summary: str = ""
    body: str = ""
    boilerplate: str = ""


class _Stems(dict[bytes, bytes]):
    """A cache of the tokens for each run of letters, in one language. A token is the language's code and a stem."""

    def __init__(self, code: str) -> None:
        self._language = language(code)
        #: For each run with words whose stem depends on their accents: the folded word, the language and that stem.
        self.spellings: dict[bytes, list[tuple[str, str, str]]] = {}

    def __missing__(self, run: bytes) -> bytes:
        code, stem = self._language.code, self._language.stem
        if run.isascii():
            tokens = (code + stem(run.decode())).encode()
        else:
            found = [(written, folded, stem(written)) for written, folded in words(run.decode())]
            tokens = " ".join(code + own for _, _, own in found).encode()
            if odd := [(plain, code, own) for written, plain, own in found if written != plain and stem(plain) != own]:
                self.spellings[run] = odd
        if len(run) <= _LONGEST_REMEMBERED:
            self[run] = tokens
        return tokens


class Passages:
    """A writer of passages. It works within the caller's transaction, which must end with `finish`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._run = connection, connection.execute
        self._spellings: set[tuple[str, str, str]] = set()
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
    ) -> int:
        """Index a passage and return its id. `is_text` means the document's own text, as opposed to a description."""
        plain = _plain(text)
        stems = self._stemmed(plain)
        lengths = list(map(len, stems))
        last = self._run("SELECT max(id) FROM passages WHERE id < ?", (FIRST_LINK * (1 + is_link),)).fetchone()[0]
        passage = max(1 + int(last or 0), FIRST_LINK * is_link)
        passage += passage % 2 != is_text
        row = (passage, document, place, digest, text.language, *lengths, _magnitude(stems))
        self._run("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?2, 1)", row)
        self._run("INSERT INTO originals VALUES (?, ?, ?, ?, ?)", (passage, *text[1:]))
        self._write(passage, plain, stems, sign=1)
        return passage

    def drop(self, passage: int) -> None:
        # To delete a row, a contentless FTS5 table must be given the row's words again.
        stems = self._stemmed(text := _plain(read(self._connection, passage)))
        self._write(passage, text, stems, sign=-1)
        self._run("DELETE FROM originals WHERE id = ?", (passage,))
        self._run("DELETE FROM passages WHERE id = ?", (passage,))

    def finish(self) -> None:
        self._connection.executemany("INSERT OR IGNORE INTO spellings VALUES (?, ?, ?)", self._spellings)
        self._connection.executemany(
            "INSERT INTO totals VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET passages = passages + excluded.passages, words = words + excluded.words",
            ((*key, count, self._words[key]) for key, count in self._passages.items()),
        )

    def _stemmed(self, text: Passage) -> list[list[bytes]]:
        """Each field's tokens. It works on bytes and whole lists, which is several times faster than word by word."""
        known, fields = _stems(text.language), []
        if len(known) + len(known.spellings) > _REMEMBERED:
            known.clear()
            known.spellings.clear()
        for field in text[1:]:
            runs = field.encode().translate(_ASCII).split()
            tokens = list(map(known.__getitem__, runs))
            if not field.isascii():
                odd = set(filterfalse(bytes.isascii, runs))
                self._spellings.update(each for run in odd for each in known.spellings.get(run, ()))
                # Such a run may be several tokens, or none.
                has_several = any(b" " in known[run] for run in odd)
                tokens = b" ".join(tokens).split() if has_several else list(filter(None, tokens))
            fields.append(tokens)
        return fields

    def _write(self, id: int, text: Passage, stems: list[list[bytes]], sign: int) -> None:
        lengths, joined = list(map(len, stems)), [b" ".join(field).decode() for field in stems]
        command, padding = "delete" if sign < 0 else None, counting.padding(sum(lengths))
        for table, (title, summary, body, boilerplate) in ((STEMS, joined), (WORDS, map(fold, text[1:]))):
            self._run(
                f"INSERT INTO {table} ({table}, rowid, title, summary, body, boilerplate) VALUES (?, ?, ?, ?, ?, ?)",
                (command, id, title, summary, body + padding, boilerplate),
            )
        for field, length in (*zip(counting.FIELDS, lengths, strict=True), ("all", sum(lengths))):
            if length and id < FIRST_LINK:
                self._passages[text.language, id % 2, field] += sign
                self._words[text.language, id % 2, field] += sign * length


def read(connection: sqlite3.Connection, passage: int) -> Passage:
    words = "SELECT language, title, summary, body, boilerplate FROM passages JOIN originals USING (id) WHERE id = ?"
    return Passage(*connection.execute(words, (passage,)).fetchone())


def _plain(text: Passage) -> Passage:
    """The passage without non-ASCII punctuation. Its tokens are the same, and plain ASCII is far quicker to split."""
    return Passage(text.language, *(without_signs(keep_signs(field)) for field in text[1:]))


@cache
def _stems(code: str) -> _Stems:
    return _Stems(code)


def _magnitude(tokens: list[list[bytes]]) -> float:
    """The length of the passage's vector, for the cosine ranker."""
    counts = Counter[bytes]()
    for field, boost in zip(tokens, BOOSTS.values(), strict=True):
        if boost >= 1:
            counts.update(field * int(boost) if boost > 1 else field)
        else:
            counts.update({token: boost * count for token, count in Counter(field).items()})
    return math.sqrt(sum(times * damped(count) ** 2 for count, times in Counter(counts.values()).items()))
