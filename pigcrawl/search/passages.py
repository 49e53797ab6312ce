"""The unit of text that is indexed, and its tokens."""

import sqlite3
import zlib
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from pigcrawl.search.engine.interface import Tokens
from pigcrawl.search.query.fold import fold, keep_signs, without_signs, words
from pigcrawl.search.query.languages import language

# A translation table that lower-cases ASCII, and puts spaces for its punctuation.
_ASCII = bytes(byte if byte > 127 or bytes([byte]).isalnum() else 32 for byte in range(256)).lower()
_REMEMBERED, _LONGEST_REMEMBERED = 100_000, 64
# An archive may be a stranger's, so a field is unpacked to no more than this many bytes.
_SHORTEST_PACKED, _LONGEST_FIELD = 1000, 64 * 2**20

#: A folded word, its language, and a stem that it has only when it is written with accents.
Spelling = tuple[str, str, str]


class Passage(NamedTuple):
    """Four fields of text in one language."""

    language: str
    title: str = ""
    summary: str = ""
    body: str = ""
    boilerplate: str = ""


class Analysed(NamedTuple):
    """A passage's tokens, with each field's stems as a list too."""

    tokens: Tokens
    stems: list[list[bytes]]
    spellings: set[Spelling]


class _Stems(dict[bytes, bytes]):
    """A cache of the tokens for each run of letters, in one language. A token is the language's code and a stem."""

    def __init__(self, code: str) -> None:
        self._language = language(code)
        #: For each run with words whose stem depends on their accents: the folded word, the language and that stem.
        self.spellings: dict[bytes, list[Spelling]] = {}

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


def read(connection: sqlite3.Connection, passage: int) -> Passage:
    words = "SELECT language, title, summary, body, boilerplate FROM passages JOIN originals USING (id) WHERE id = ?"
    return Passage(*map(_unpacked, connection.execute(words, (passage,)).fetchone()))


def stored(text: Passage) -> tuple[str | bytes, ...]:
    """The values for `originals`. A long body is packed, with zlib because an archive's viewer has nothing better."""
    long = (zlib.compress(each.encode(), 1) if len(each) >= _SHORTEST_PACKED else each for each in text[3:])
    return text.title, text.summary, *long


def analysed(text: Passage) -> Analysed:
    """It works on bytes and whole lists, which is several times faster than word by word."""
    known, stems, folded, spellings = _stems(text.language), list[list[bytes]](), list[str](), set[Spelling]()
    if len(known) + len(known.spellings) > _REMEMBERED:
        known.clear()
        known.spellings.clear()
    for field in map(_plain, text[1:]):
        runs = (spaced := field.encode().translate(_ASCII)).split()
        tokens = list(map(known.__getitem__, runs))
        if not field.isascii():
            odd = set(filterfalse(bytes.isascii, runs))
            spellings.update(each for run in odd for each in known.spellings.get(run, ()))
            # Such a run may be several tokens, or none.
            has_several = any(b" " in known[run] for run in odd)
            tokens = b" ".join(tokens).split() if has_several else list(filter(None, tokens))
        stems.append(tokens)
        folded.append(spaced.decode() if field.isascii() else words_in(field))
    return Analysed(Tokens([b" ".join(field).decode() for field in stems], folded), stems, spellings)


def words_in(field: str) -> str:
    """A field's folded words, with one or more spaces between them."""
    return fold(field).encode().translate(_ASCII).decode()


def _unpacked(value: str | bytes) -> str:
    if isinstance(value, str):
        return value
    try:
        return zlib.decompressobj().decompress(value, _LONGEST_FIELD).decode(errors="replace")
    except zlib.error as error:
        raise sqlite3.DataError(f"a text in it is damaged: {error}") from error


def _plain(field: str) -> str:
    """The field without non-ASCII punctuation. Its tokens are the same, and plain ASCII is far quicker to split."""
    return field and without_signs(keep_signs(field))


@cache
def _stems(code: str) -> _Stems:
    return _Stems(code)
