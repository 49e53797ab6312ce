"""The part of an original text that shows why it matched."""

import os
import re
import sqlite3
from bisect import bisect_right
from collections import defaultdict
from contextlib import closing
from itertools import accumulate, islice

from pigcrawl.search.fold import LETTER, fold
from pigcrawl.search.matching import wildcard_pattern
from pigcrawl.search.query import Term
from pigcrawl.search.schema import STEMS, TOKENIZERS

LENGTH = 220

_GAP = f"[^{LETTER[1:]}+"
_LEAD = 60
_MATCHES_PER_TERM = 200


class Snippets:
    """Makes snippets for one query."""

    def __init__(self, terms: list[Term]) -> None:
        roots = _roots({token for term in terms if not term.has_wildcard for token in term.tokens})
        # For each term: any form of it, and its spelling in the query.
        self._patterns: list[tuple[re.Pattern[str], re.Pattern[str]]] = []
        for term in terms:
            exact = [wildcard_pattern(token) for token in term.tokens]
            forms = exact if term.has_wildcard else [roots.get(token, token) for token in term.tokens]
            self._patterns.append((re.compile(f"{_GAP.join(forms)}(?!{LETTER})"), re.compile(_GAP.join(exact))))

    def of(self, *texts: str) -> str:
        """From the first of `texts` that has a match, or else the start of the first that has any words."""
        found = next(filter(None, map(self._around_match, texts)), None)
        return found or _window(next(filter(None, texts), ""), 0)

    def matches(self, text: str) -> bool:
        return self._around_match(text) is not None

    def _around_match(self, text: str) -> str | None:
        folded = fold(text).lower()
        # For each match: where it starts, which term it is, and whether it is spelled as in the query.
        hits: list[tuple[int, int, bool]] = []
        for number, (pattern, exact) in enumerate(self._patterns):
            starts = (m for m in pattern.finditer(folded) if not re.match(LETTER, folded[m.start() - 1 : m.start()]))
            for match in islice(starts, _MATCHES_PER_TERM):
                hits.append((match.start(), number, bool(exact.fullmatch(match[0]))))
        if not hits:
            return None
        hits.sort()

        def worth(first: int) -> tuple[float, bool]:
            start = hits[first][0]
            terms: dict[int, float] = defaultdict(float)
            for _, number, is_exact in hits[first : bisect_right(hits, (start + LENGTH - _LEAD,))]:
                terms[number] = max(terms[number], 1 if is_exact else 0.8)
            # A sentence tells more than a heading or a menu's entry.
            line_end = folded.find("\n", start)
            line = (len(folded) if line_end < 0 else line_end) - folded.rfind("\n", 0, start)
            return sum(terms.values()), line > _LEAD

        return _window(text, _unfolded(text, folded, hits[max(range(len(hits)), key=worth)][0]))


def _roots(tokens: set[str]) -> dict[str, str]:
    """For each token, a pattern for the words that share its stem, near enough to find them in a text."""
    ordered = sorted(tokens)
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(f"CREATE VIRTUAL TABLE words USING fts5(word, tokenize='{TOKENIZERS[STEMS]}')")
        scratch.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        scratch.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(ordered))
        stems = {ordered[number]: stem for stem, number in scratch.execute("SELECT term, doc FROM stems")}
    roots = {}
    for token, stem in stems.items():
        root = os.path.commonprefix([token, stem])  # noqa: RUF071 (these are words, not paths)
        # "hope" is in "hoping" only without its e, and "city" in "cities" without its y.
        root = root[:-1] if len(root) > 3 and root[-1] in "eiy" else root
        roots[token] = re.escape(root) + ("[a-z]*" if len(root) > 2 or root != token else "")
    return roots


def _unfolded(text: str, folded: str, position: int) -> int:
    """Where `position` of the folded text lies in the original. Both have the same lines."""
    if text.isascii():
        return position
    lines = text.split("\n")
    number = folded.count("\n", 0, position)
    column = position - folded.rfind("\n", 0, position) - 1
    pieces = [lines[number][start : start + 8] for start in range(0, len(lines[number]), 8)]
    piece = bisect_right(list(accumulate(len(fold(piece)) for piece in pieces)), column)
    return sum(map(len, lines[:number])) + number + 8 * piece


def _window(text: str, position: int) -> str:
    start = text.rfind("\n", 0, position) + 1
    lead = ""
    if position - start > _LEAD:
        space = text.find(" ", position - _LEAD, position)
        start, lead = space + 1 if space >= 0 else position - _LEAD // 2, "…"
    end, tail = start + LENGTH, ""
    if end < len(text):
        space = max(text.rfind(gap, end - 30, end) for gap in " \n")
        end, tail = space if space > position else end, "…"
    return lead + " ".join(text[start:end].split()) + tail
