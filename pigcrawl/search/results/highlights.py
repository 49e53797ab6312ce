"""Finding where a query's words are in a title or a snippet."""

from collections.abc import Iterable, Iterator

from pigcrawl.search.query.fold import fold, keep_signs, words
from pigcrawl.search.query.languages import language
from pigcrawl.search.query.parser import Term
from pigcrawl.search.results.snippet import patterns, starts_word


def spans(text: str, terms: Iterable[Term], code: str, *, in_names: bool = False) -> list[tuple[int, int]]:
    """The start and end of each stretch that matches, in order. `in_names` finds the parts of identifiers too."""
    pieces = [fold(character).lower() for character in keep_signs(text)]
    # For each folded character, where in the text it is from.
    origins = [position for position, piece in enumerate(pieces) for _ in piece] + [len(text)]
    folded, found = "".join(pieces), []
    for term in terms:
        for start, end in _matches(text, folded, origins, term, code, in_names):
            # An accent that is a character of its own folds to nothing, and belongs to the letter before it.
            stop = max(origins[end], origins[end - 1] + 1)
            found.append((origins[start], stop + (text[stop - 1 : stop + 1] == "++")))
    merged: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if merged and not text[merged[-1][1] : start].strip():
            start, last_end = merged.pop()
            end = max(end, last_end)
        merged.append((start, end))
    return merged


def _matches(
    text: str, folded: str, origins: list[int], term: Term, code: str, in_names: bool
) -> Iterator[tuple[int, int]]:
    sought = patterns(term.tokens, term.written, code)
    stem = language(code).stem
    wanted = [stem(word) for word in term.written]
    for match in sought.matches(folded):
        if match[0]:
            # The pattern accepts any ending, so the one for "cat" matches "category". The stems decide.
            written = text[origins[match.start()] : origins[match.end() - 1] + 1]
            if sought.exact.fullmatch(match[0]) or [stem(word) for word, _ in words(written)] == wanted:
                yield match.span()
    for match in sought.exact.finditer(folded) if in_names else ():
        if match[0] and (text[origins[match.start()]].isupper() or starts_word(folded, match.start())):
            yield match.span()
