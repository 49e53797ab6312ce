"""Suggesting another query, with one of the index's own words in the place of each that matches nothing."""

import difflib
import re
import string
from collections.abc import Mapping

from pigcrawl.search.engine.interface import Engine
from pigcrawl.search.query.parser import Query, Term
from pigcrawl.search.query.terms import Lookup

_SHORTEST, _LONGEST, _MOST_WORDS = 3, 30, 5
# For a word with two slips: the least likeness, and how many words with its first two letters are compared.
_LIKENESS, _MOST_COMPARED = 0.75, 20_000


def suggestion(engine: Engine, text: str, query: Query, lookups: Mapping[Term, Lookup]) -> str | None:
    unknown = [term for term in query.wanted() if not (lookups[term].matches or lookups[term].stop_in)]
    words = {pair: None for term in unknown for pair in zip(term.written, term.tokens, strict=False)}
    mended = text
    for written, word in list(words)[:_MOST_WORDS]:
        if word.isalpha() and _SHORTEST <= len(word) <= _LONGEST and (better := _nearest(engine, word)):
            mended = re.sub(rf"(?<![^\W_]){re.escape(written)}(?![^\W_])", better, mended, flags=re.I)
    return mended if mended != text else None


def _nearest(engine: Engine, word: str) -> str | None:
    """The commonest word that is one slip away, or else the likest. None if the word is there itself."""
    letters = {*string.ascii_lowercase, *word}
    halves = [(word[:cut], word[cut:]) for cut in range(len(word) + 1)]
    slips = {start + letter + rest[skip:] for start, rest in halves for letter in ("", *letters) for skip in (0, 1)}
    slips |= {start + rest[1::-1] + rest[2:] for start, rest in halves}
    if near := engine.commonest(slips - {""}):
        return None if word in near else near[0]
    others = [each for each in engine.words(word[:2])[:_MOST_COMPARED] if abs(len(each) - len(word)) <= 2]
    return next(
        (each for each in difflib.get_close_matches(word, others, 3, _LIKENESS) if engine.commonest([each])), None
    )
