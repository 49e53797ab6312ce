"""What to look up in the index for each term of a query."""

import math
import re
import sqlite3
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product

from pigcrawl.search.engine.interface import Engine, Phrase, Sought
from pigcrawl.search.query.fold import LETTER
from pigcrawl.search.query.languages import language
from pigcrawl.search.query.parser import Query, Term, terms

#: A wildcard that is not a plain prefix stands for at most this many words, the most common ones.
MAX_EXPANSION = 500
# So does a prefix within a phrase, if its tokens together could stand for more words than tantivy takes.
_MOST_IN_A_PHRASE = 16_000

# How many characters `*` may stand for within Chinese, Japanese, Korean or Thai.
_STAR = 8


@dataclass(frozen=True)
class Lookup:
    """What finds one term, and the term's statistics."""

    #: None if nothing has the term.
    sought: Sought | None
    #: How many passages have the term.
    matches: int
    idf: float
    #: The collection's languages in which the term is a stop word, and so is not searched for.
    stop_in: frozenset[str]


def look_up(index: sqlite3.Connection, engine: Engine, query: Query, *, with_phrase: bool) -> dict[Term, Lookup]:
    counts = "SELECT language, sum(passages) FROM totals WHERE field = 'all' AND passages GROUP BY language"
    sizes = dict(index.execute(counts))
    stops = {code: stop_words(query, code) for code in sizes}
    extra = [query.phrase] if with_phrase and query.phrase else []
    found = {}
    for term in (*query.terms(), *extra):
        stop_in = frozenset(code for code in sizes if term in stops[code])
        if term.has_wildcard:
            spellings = {"": _wildcard_phrases(engine, term)}
        else:
            spellings = {code: _stem_phrases(index, term, code) for code in sizes}
        wanted = tuple(each for code, some in spellings.items() if code not in stop_in for each in some)
        sought = Sought(wanted, not term.has_wildcard, term.in_title)
        # Matches are counted in every language, or "the" would be a rare word on an English site's few Spanish pages.
        anywhere = sought._replace(phrases=tuple(each for some in spellings.values() for each in some))
        matches, texts = engine.size(anywhere) if wanted else (0, 0)
        # Lucene's form. The classic one gives nothing to a word that half the passages have, such as a site's subject.
        idf = math.log(1 + (sum(sizes.values()) - texts + 0.5) / (texts + 0.5))
        found[term] = Lookup(sought if matches else None, matches, idf, stop_in)
    return found


def wildcard_pattern(token: str) -> str:
    """A regular expression for the words that a folded token stands for."""
    # One repeat for each `?` would backtrack without end.
    return "".join(
        f"{LETTER}*" if "*" in part else f"{LETTER}{{0,{len(part)}}}" if "?" in part else re.escape(part)
        for part in re.split(r"([*?]+)", token)
    )


@lru_cache(256)
def wildcard_phrase(tokens: tuple[str, ...]) -> re.Pattern[str]:
    """A regular expression for a term with a wildcard, in folded words that each have spaces before them."""
    parts = (
        f"(?: +{LETTER}+){{0,{_gap(each)}}}" if _is_gap(each) else f"  *{wildcard_pattern(each)}" for each in tokens
    )
    return re.compile(f"{''.join(parts)}(?![^ ])")


def stop_words(query: Query, code: str) -> set[Term]:
    """The plain words that are ignored on pages in this language. None are ignored if the query has no others."""
    listed = language(code).stop_words
    found = {term for term in query.plain if term.written and listed.issuperset(term.written)}
    found.difference_update(terms(query.required))
    return set() if found.issuperset(query.wanted()) else found


def _stem_phrases(index: sqlite3.Connection, term: Term, code: str) -> list[Phrase]:
    stem, choices = language(code).stem, []
    for written, folded in zip(term.written, term.tokens, strict=True):
        accented = index.execute("SELECT stem FROM spellings WHERE word = ? AND language = ?", (folded, code))
        choices.append([code + each for each in sorted({stem(written), stem(folded), *(s for (s,) in accented)})])
    return list(islice(product(*choices), MAX_EXPANSION))


def _wildcard_phrases(engine: Engine, term: Term) -> list[Phrase]:
    size = len(term.tokens)
    choices = ([_gap(token)] if _is_gap(token) else _expansions(engine, token, size) for token in term.tokens)
    return list(islice(product(*choices), MAX_EXPANSION))


def _expansions(engine: Engine, token: str, phrase_length: int) -> list[str]:
    start = re.split(r"[*?]", token)[0]
    if token == start or (token == f"{start}*" and phrase_length == 1):
        return [token]
    words = engine.words(start)
    if token == f"{start}*" and len(words) * phrase_length <= _MOST_IN_A_PHRASE:
        return [token]
    return list(islice(filter(re.compile(wildcard_pattern(token)).fullmatch, words), MAX_EXPANSION))


def _is_gap(token: str) -> bool:
    """Where every character is a token, a wildcard is a token too, and stands for a few tokens."""
    return not token.strip("*?")


def _gap(token: str) -> int:
    return len(token) + _STAR * token.count("*")
