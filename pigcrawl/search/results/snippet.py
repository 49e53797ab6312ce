"""The part of an original text that shows why it matched."""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from pigcrawl.items import PAGE_BREAK
from pigcrawl.search.passages import Passage
from pigcrawl.search.query.fold import LETTER, fold
from pigcrawl.search.query.languages import language
from pigcrawl.search.query.parser import Term
from pigcrawl.search.query.terms import wildcard_pattern

LENGTH = 220

_GAP = LETTER.replace("[^", "[") + "+"
_LETTER = re.compile(LETTER)
_LEAD = 60
_MATCHES_PER_TERM = 200


class TermPatterns(NamedTuple):
    """The regular expressions that find one term in folded text: in any inflection, and as the query spells it."""

    any_form: re.Pattern[str]
    exact: re.Pattern[str]

    def matches(self, folded: str) -> Iterator[re.Match[str]]:
        """Yield the matches of `any_form` that begin at the start of a word."""
        return (match for match in self.any_form.finditer(folded) if starts_word(folded, match.start()))


def starts_word(folded: str, position: int) -> bool:
    return not _LETTER.match(folded[position - 1 : position])


class Snippets:
    """A maker of snippets for a query. `terms` maps each term to the languages in which it is a stop word."""

    def __init__(self, terms: Mapping[Term, Collection[str]]) -> None:
        self._terms = terms

    def of(self, text: Passage) -> str:
        return self.paged(text, Passage(text.language))[0]

    def paged(self, text: Passage, around: Passage) -> tuple[str, int | None]:
        """A snippet from the first field that has a match: of the result's own `text`, then of the words `around` it.

        If no field has a match, it is the start of the first field that is not empty. Also returns the number of the
        page that has the match, if the field has pages.
        """
        fields = [(field, text.language) for field in (text.body, text.summary, text.boilerplate, text.title) if field]
        # The summary has a file's name twice, whole and in parts.
        fields += [(it, around.language) for it in (around.body, around.title, *around.summary.split("\n")) if it]
        for field, code in fields:
            if (position := self._best_match(field, code)) is not None:
                return _window(field, position), field.count(
                    PAGE_BREAK, 0, position
                ) + 1 if PAGE_BREAK in field else None
        return _window(fields[0][0] if fields else "", 0), None

    def of_code(self, code: Passage) -> str:
        """A snippet of source code. If only a part of an identifier matches, it shows where that identifier occurs."""
        if (position := self._best_match(code.body, code.language)) is not None:
            return _window(code.body, position)
        name = next(
            (line for line in code.summary.splitlines() if self._best_match(line, code.language) is not None), ""
        )
        identifier = name.replace(" ", "").lower()
        snippets = Snippets({Term((identifier,), written=(identifier,)): ()} if name else {})
        return snippets.of(Passage(code.language, body=code.body))

    def terms_in(self, code: str) -> list[Term]:
        """The terms that are not stop words in this language."""
        return [term for term, stop_in in self._terms.items() if code not in stop_in]

    def _best_match(self, text: str, code: str) -> int | None:
        folded = fold(text).lower()
        # For each match: where it starts, which term it is, and whether it is spelled as in the query.
        hits: list[tuple[int, int, bool]] = []
        for number, term in enumerate(self.terms_in(code)):
            sought = patterns(term.tokens, term.written, code)
            for match in islice(sought.matches(folded), _MATCHES_PER_TERM):
                hits.append((match.start(), number, bool(sought.exact.fullmatch(match[0]))))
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

        return _unfolded(text, folded, hits[max(range(len(hits)), key=worth)][0])


@lru_cache(256)
def patterns(tokens: tuple[str, ...], written: tuple[str, ...], code: str) -> TermPatterns:
    exact = [wildcard_pattern(token) for token in tokens]
    forms = [_forms(token, language(code).stem(word)) for token, word in zip(tokens, written, strict=False)] or exact
    return TermPatterns(re.compile(f"{_GAP.join(forms)}(?!{LETTER})"), re.compile(_GAP.join(exact)))


def _forms(token: str, stem: str) -> str:
    """An approximate pattern for the words that share the token's stem, good enough to find them in a text."""
    root = os.path.commonprefix([token, stem]) or token  # noqa: RUF071 (these are words, not paths)
    # "hope" is in "hoping" only without its e, and "city" in "cities" without its y.
    root = root[:-1] if len(root) > 3 and root[-1] in "eiy" else root
    return re.escape(root) + (f"{LETTER}*" if len(root) > 2 or root != token else "")


def _unfolded(text: str, folded: str, position: int) -> int:
    """Where `position` of the folded text lies in the original. Both have the same lines."""
    if text.isascii():
        return position
    lines, folded = text.replace(PAGE_BREAK, "\n").split("\n"), folded.replace(PAGE_BREAK, "\n")
    number = folded.count("\n", 0, position)
    column = position - folded.rfind("\n", 0, position) - 1
    pieces = [lines[number][start : start + 8] for start in range(0, len(lines[number]), 8)]
    piece = bisect_right(list(accumulate(len(fold(piece)) for piece in pieces)), column)
    return sum(map(len, lines[:number])) + number + 8 * piece


def _window(text: str, position: int) -> str:
    start = max(text.rfind(end, 0, position) for end in ("\n", PAGE_BREAK)) + 1
    lead = ""
    if position - start > _LEAD:
        space = text.find(" ", position - _LEAD, position)
        start, lead = space + 1 if space >= 0 else position - _LEAD // 2, "…"
    end, tail = start + LENGTH, ""
    if end < len(text):
        space = max(text.rfind(gap, end - 30, end) for gap in " \n")
        end, tail = space if space > position else end, "…"
    return lead + " ".join(text[start:end].split()) + tail
