"""What to look up in the index for each term of a query."""

import math
import re
import sqlite3
from dataclasses import dataclass
from itertools import groupby, islice, product

from pigcrawl.search.query.fold import LETTER
from pigcrawl.search.query.languages import language
from pigcrawl.search.query.parser import Query, Term, terms
from pigcrawl.search.schema import FIRST_LINK, STEMS, WORDS

#: A wildcard that is not a plain prefix stands for at most this many words, the most common ones.
MAX_EXPANSION = 500

#: How many characters `*` may stand for within Chinese, Japanese, Korean or Thai.
STAR = 8


@dataclass(frozen=True)
class Lookup:
    """The FTS5 phrases that find one term, and the term's statistics."""

    table: str
    #: The phrases in FTS5's syntax, by language. For a wildcard, the language is "". Empty if nothing has the term.
    by_language: dict[str, list[str]]
    #: Whether one passage can have several of the phrases, and whether FTS5 can count each.
    may_overlap: bool
    is_countable: bool
    #: How many passages have the term.
    matches: int
    idf: float
    #: The collection's languages in which the term is a stop word, and so is not searched for.
    stop_in: frozenset[str]

    @property
    def phrases(self) -> list[str]:
        return [phrase for some in self.by_language.values() for phrase in some]


def look_up(index: sqlite3.Connection, query: Query, *, with_phrase: bool) -> dict[Term, Lookup]:
    counts = "SELECT language, sum(passages) FROM totals WHERE field = 'all' AND passages GROUP BY language"
    sizes = dict(index.execute(counts))
    stops = {code: stop_words(query, code) for code in sizes}
    extra = [query.phrase] if with_phrase and query.phrase else []
    found = {}
    for term in (*query.terms(), *extra):
        stop_in = frozenset(code for code in sizes if term in stops[code])
        if term.has_wildcard:
            table, spellings = WORDS, {"": _wildcard_phrases(index, term)}
        else:
            table, spellings = STEMS, {code: _stem_phrases(index, term, code) for code in sizes}
        if term.in_title:
            spellings = {code: [f"title: ({each})" for each in some] for code, some in spellings.items()}
        wanted = {code: some for code, some in spellings.items() if some and code not in stop_in}
        # Matches are counted in every language, or "the" would be a rare word on an English site's few Spanish pages.
        anywhere = " OR ".join(each for some in spellings.values() for each in some)
        matches, texts = _matches(index, table, anywhere) if wanted else (0, 0)
        # Lucene's form. The classic one gives nothing to a word that half the passages have, such as a site's subject.
        idf = math.log(1 + (sum(sizes.values()) - texts + 0.5) / (texts + 0.5))
        may_overlap = any(len(some) > 1 for some in spellings.values())
        is_countable = not any(map(is_gap, term.tokens))
        found[term] = Lookup(table, wanted if matches else {}, may_overlap, is_countable, matches, idf, stop_in)
    return found


def with_all_terms(lookups: list[Lookup]) -> str:
    """An FTS5 expression for the rows of `stems` that have all these terms, stop words aside. Empty if impossible."""
    if any(each.table != STEMS for each in lookups):
        return ""
    alternatives = []
    for code in sorted({code for each in lookups for code in each.by_language}):
        needed = [each.by_language.get(code) for each in lookups if code not in each.stop_in]
        if all(needed):
            alternatives.append(" AND ".join(f"({' OR '.join(some or ())})" for some in needed))
    return " OR ".join(alternatives)


def wildcard_pattern(token: str) -> str:
    """A regular expression for the words that a folded token stands for."""
    # One repeat for each `?` would backtrack without end.
    return "".join(
        f"{LETTER}*" if "*" in part else f"{LETTER}{{0,{len(part)}}}" if "?" in part else re.escape(part)
        for part in re.split(r"([*?]+)", token)
    )


def _matches(index: sqlite3.Connection, table: str, expression: str) -> tuple[int, int]:
    """How many passages match, and how many of them are not of links."""
    counts = f"SELECT count(*), total(rowid < {FIRST_LINK}) FROM {table} WHERE {table} MATCH ?"
    matches, texts = index.execute(counts, (expression,)).fetchone()
    return matches, int(texts)


def stop_words(query: Query, code: str) -> set[Term]:
    """The plain words that are ignored on pages in this language. None are ignored if the query has no others."""
    listed = language(code).stop_words
    found = {term for term in query.plain if term.written and listed.issuperset(term.written)}
    found.difference_update(terms(query.required))
    return set() if found.issuperset(query.wanted()) else found


def _stem_phrases(index: sqlite3.Connection, term: Term, code: str) -> list[str]:
    """The FTS5 phrases for a term's stems. Stems hold only letters and digits, so quoting them is safe."""
    stem, choices = language(code).stem, []
    for written, folded in zip(term.written, term.tokens, strict=True):
        accented = index.execute("SELECT stem FROM spellings WHERE word = ? AND language = ?", (folded, code))
        choices.append([f'"{code}{each}"' for each in sorted({stem(written), stem(folded), *(s for (s,) in accented)})])
    return [" + ".join(stems) for stems in islice(product(*choices), MAX_EXPANSION)]


def _wildcard_phrases(index: sqlite3.Connection, term: Term) -> list[str]:
    parts = [list(tokens) for gap, tokens in groupby(term.tokens, is_gap) if not gap]
    choices = [
        [" + ".join(words) for words in islice(product(*(_expansions(index, each) for each in part)), MAX_EXPANSION)]
        for part in parts
    ]
    if len(parts) == 1:
        return choices[0]
    # Where every character is a token, a wildcard stands for a few tokens between the parts.
    gaps = "".join(filter(is_gap, term.tokens))
    distance = len(gaps) + STAR * gaps.count("*") + sum(map(len, parts[1:-1]))
    return [f"NEAR({' '.join(phrases)}, {distance})" for phrases in islice(product(*choices), MAX_EXPANSION)]


def _expansions(index: sqlite3.Connection, token: str) -> list[str]:
    start = re.split(r"[*?]", token)[0]
    if token in (start, f"{start}*"):
        return [f'"{start}"{token[len(start) :]}']
    # GLOB narrows the list, but its `?` means exactly one letter. Ours may mean none, so a regular expression decides.
    words = index.execute(
        "SELECT term FROM vocabulary WHERE term >= ? AND term < ? AND term GLOB ? ORDER BY doc DESC",
        (start, f"{start}\U0010ffff", token.replace("?", "*")),
    )
    fits = re.compile(wildcard_pattern(token)).fullmatch
    return list(islice((f'"{word}"' for (word,) in words if fits(word)), MAX_EXPANSION))


def is_gap(token: str) -> bool:
    return not token.strip("*?")
