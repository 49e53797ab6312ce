"""The query language. Any string is a query: what does not parse is read as plain words."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from pigcrawl.items import Type
from pigcrawl.search.query.fold import LETTER, fold, with_signs, words

#: The most words or phrases that count in one query, and the deepest nesting of parentheses.
MAX_TERMS, MAX_NESTING = 64, 12

_LEXEME = re.compile(r'(?i:title):(?=["(])|"[^"]*"|[()"]|[^\s()"]+')
# A phrase, or else a minus before a word or a phrase.
_EXCLUDED = re.compile(r'("[^"]*")|(?<![^\s(])-(?=[^\W\d_]|")')
_TOKEN = re.compile(f"(?:{LETTER}|[*?])+")
_QUOTES = str.maketrans("“”„", '"""')


@dataclass(frozen=True)
class Term:
    """A word or a phrase, as folded tokens that must follow each other. A token may hold `*` and `?`."""

    tokens: tuple[str, ...]
    in_title: bool = False
    #: The tokens with their accents; empty if there is a wildcard.
    written: tuple[str, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        text = with_signs(" ".join(self.written or self.tokens))
        return "title:" * self.in_title + (f'"{text}"' if self.tokens[1:] else text)

    @property
    def has_wildcard(self) -> bool:
        return any("*" in token or "?" in token for token in self.tokens)


@dataclass(frozen=True)
class Filter:
    """A condition in a query, whose `name` is `site` or `type`."""

    name: str
    value: str


@dataclass(frozen=True)
class Operation:
    """A Boolean operation, whose `operator` is `AND`, `OR`, or `NOT` with one operand."""

    operator: str
    operands: tuple["Node", ...]


Node = Term | Filter | Operation
#: A condition that every result meets.
EVERYTHING = Operation("AND", ())


@dataclass(frozen=True)
class Query:
    """A parsed query. Every result meets `condition`, and results with all the `plain` words come first."""

    #: Everything in the query except the plain words.
    required: Node | None
    plain: tuple[Term, ...] = ()
    #: The plain words as one phrase, which raises a score but is not required.
    phrase: Term | None = None

    @cached_property
    def condition(self) -> Node | None:
        """`required`, and one of the plain words if no other word is required. None matches nothing."""
        any_word = None if any(terms(self.required, skip="NOT")) else _join("OR", list(self.plain))
        return _join("AND", [self.required, any_word])

    def terms(self) -> list[Term]:
        return list(dict.fromkeys([*self.plain, *terms(self.condition)]))

    def wanted(self) -> list[Term]:
        """The terms that are not under a NOT."""
        return list(dict.fromkeys([*self.plain, *terms(self.condition, skip="NOT")]))

    def unwanted(self) -> set[Term]:
        """The terms that are under a NOT."""
        return set(Counter(terms(self.condition)) - Counter(terms(self.condition, skip="NOT")))

    def sites(self) -> list[str]:
        """The sites that every result is on."""
        is_all = isinstance(self.required, Operation) and self.required.operator == "AND"
        parts = self.required.operands if isinstance(self.required, Operation) and is_all else [self.required]
        return [part.value for part in parts if isinstance(part, Filter) and part.name == "site"]


def terms(node: Node | None, skip: str = "") -> Iterator[Term]:
    if isinstance(node, Term):
        yield node
    elif isinstance(node, Operation) and node.operator != skip:
        for operand in node.operands:
            yield from terms(operand, skip)


def parse(text: str) -> Query:
    # The question mark at the end of a question is not a wildcard.
    text = re.sub(r"(\s\S+\s+\w+)\?\s*$", r"\1", text) if text.rstrip().endswith("?") else text
    try:
        return _Parser(_lexemes(text)).query()
    except _UnparsableError:
        return _loose_query(list(filter(None, map(_term, text.split()))), [])


def is_misread(text: str) -> bool:
    """Whether `text` does not parse."""
    try:
        _Parser(_lexemes(text)).query()
    except _UnparsableError:
        return True
    return False


def _lexemes(text: str) -> list[str]:
    """`-word` is `NOT word`, unless nothing else is asked for: then it is an option, as in `-O2`."""
    text = text.translate(_QUOTES)
    is_asking = re.search(r"\w", re.sub(r'(?<!\S)-(?:"[^"]*"|\S*)', "", text))
    return _LEXEME.findall(_EXCLUDED.sub(lambda found: found[1] or "NOT ", text) if is_asking else text)


def _loose_query(typed: list[Term], required: list[Node | None]) -> Query:
    phrase = None
    if 1 < len(typed) <= MAX_TERMS and not any(term.has_wildcard for term in typed):
        phrase = _term(" ".join(word for term in typed for word in term.written))
    return Query(_join("AND", required), tuple(dict.fromkeys(typed))[:MAX_TERMS], phrase)


def _term(text: str) -> Term | None:
    tokens = (re.sub(r"[*?]*\*[*?]*", "*", token) for token in _TOKEN.findall(fold(text).lower()))
    kept = " ".join(tokens)
    # A wildcard on its own is a gap between two tokens, and means nothing at either end.
    kept = re.sub(r"^(?:[*?]+(?: |$))+|(?: [*?]+)+$", "", kept)
    if "*" in kept or "?" in kept:
        return Term(tuple(kept.split(" ")))
    found = words(text)
    return Term(tuple(token for _, token in found), written=tuple(word for word, _ in found)) if found else None


def _join(operator: str, nodes: list[Node | None]) -> Node | None:
    operands = tuple(node for node in nodes if node)
    return Operation(operator, operands) if len(operands) > 1 else next(iter(operands), None)


def _in_title(node: Node | None) -> Node | None:
    if isinstance(node, Operation):
        return replace(node, operands=tuple(filter(None, map(_in_title, node.operands))))
    return replace(node, in_title=True) if isinstance(node, Term) else node


class _UnparsableError(Exception):
    pass


class _Parser:
    """A recursive descent parser. NOT binds tightest, then AND, which may be left out, then OR."""

    def __init__(self, lexemes: list[str]) -> None:
        self._lexemes = lexemes[::-1]
        self._has_operators = "AND" in lexemes or "OR" in lexemes
        self._operands = 0

    def query(self) -> Query:
        query = Query(self._any(0)) if self._has_operators else self._loose()
        if self._lexemes:
            raise _UnparsableError
        return query

    def _loose(self) -> Query:
        """Parse a query without AND or OR. A bare word is preferred, and everything else is required."""
        plain: list[Term] = []
        required: list[Node | None] = []
        while self._lexemes:
            # Without operators there is nothing to group, so parentheses are just punctuation.
            if self._take("(") or self._take(")"):
                continue
            is_bare = self._lexemes[-1][0] != '"'
            node = self._operand(0)
            if is_bare and isinstance(node, Term) and not node.in_title:
                plain.append(node)
            else:
                required.append(node)
        return _loose_query(plain, required)

    def _any(self, nesting: int) -> Node | None:
        nodes = [self._all(nesting)]
        while self._take("OR"):
            nodes.append(self._all(nesting))
        return _join("OR", nodes)

    def _all(self, nesting: int) -> Node | None:
        nodes = [self._operand(nesting)]
        while self._take("AND") or (self._lexemes and self._lexemes[-1] not in ("OR", ")")):
            nodes.append(self._operand(nesting))
        return _join("AND", nodes)

    def _operand(self, nesting: int) -> Node | None:
        if not self._lexemes or nesting > MAX_NESTING:
            raise _UnparsableError
        lexeme = self._lexemes.pop()
        if lexeme == "NOT":
            operand = self._operand(nesting + 1)
            return operand and Operation("NOT", (operand,))
        if lexeme == "(":
            inside = self._any(nesting + 1)
            if not self._take(")"):
                raise _UnparsableError
            return inside
        if lexeme.lower() == "title:":
            return _in_title(self._operand(nesting + 1))
        self._operands += 1
        if lexeme in ("AND", "OR", ")", '"') or self._operands > MAX_TERMS:
            raise _UnparsableError
        name, _, value = lexeme.lower().partition(":")
        if value and value.isprintable() and (name == "site" or (name == "type" and value in list(Type))):
            return Filter(name, value)
        return _in_title(_term(value)) if value and name == "title" else _term(lexeme)

    def _take(self, lexeme: str) -> bool:
        return self._lexemes[-1:] == [lexeme] and bool(self._lexemes.pop())
