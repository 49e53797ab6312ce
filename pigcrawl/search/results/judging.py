"""Testing one page against a query without an index. Words, stems and wildcards match as they do in a search."""

from dataclasses import dataclass, field
from functools import cached_property

from pigcrawl.extract import urls
from pigcrawl.items import Type
from pigcrawl.search.passages import Passage
from pigcrawl.search.query import languages
from pigcrawl.search.query.filters import site_name
from pigcrawl.search.query.fold import with_signs, words
from pigcrawl.search.query.parser import Filter, Node, Operation, Query, Term, parse
from pigcrawl.search.query.terms import stop_words, wildcard_phrase
from pigcrawl.search.results.snippet import Snippets

_MATCHES_KEPT = 20


@dataclass
class Verdict:
    """Whether one page matches a query, and how well."""

    is_match: bool
    #: From 0 to 1: how many of the wanted terms the page has, and how prominently.
    strength: float
    #: The terms as the page writes them, which of `title` and `text` have them, and an excerpt that shows them.
    matched: list[str] = field(default_factory=list)
    matched_in: list[str] = field(default_factory=list)
    snippet: str = ""


class _Words:
    def __init__(self, text: str, code: str) -> None:
        self._language = languages.language(code)
        self._words = words(text)

    @cached_property
    def _stems(self) -> list[set[str]]:
        stems = {each: set(map(self._language.stem, each)) for each in set(self._words)}
        return [stems[each] for each in self._words]

    @cached_property
    def _folded(self) -> str:
        return "".join(" " + folded.replace(" ", "") for _, folded in self._words)

    def find(self, term: Term) -> list[str]:
        """Each occurrence of the term, as it is written there."""
        spans = self._fitting(term) if term.has_wildcard else self._stemmed(term)
        return [_joined(self._words[start:end]) for start, end in spans]

    def _stemmed(self, term: Term) -> list[tuple[int, int]]:
        wanted = [set(map(self._language.stem, each)) for each in zip(term.written, term.tokens, strict=True)]
        starts = range(len(self._stems) - len(wanted) + 1)
        for offset, stems in enumerate(wanted):
            starts = [start for start in starts if not stems.isdisjoint(self._stems[start + offset])]  # type: ignore[assignment]
        return [(start, start + len(wanted)) for start in starts]

    def _fitting(self, term: Term) -> list[tuple[int, int]]:
        spans, position, start = [], 0, 0
        for match in wildcard_phrase(term.tokens).finditer(self._folded):
            position, start = match.start(), start + self._folded.count(" ", position, match.start())
            spans.append((start, start + len(match[0].split())))
        return spans


class QueryMatcher:
    """A query that pages and link texts can be tested against."""

    def __init__(self, query: str) -> None:
        self.query: Query = parse(query)

    def page(self, url: str, title: str, text: str, code: str) -> Verdict:
        """Test a page in the language `code`. Nothing is ranked, so every plain word but stop words must be there."""
        query = self.query
        fields = {"title": _Words(title, code), "text": _Words(text, code)}
        found = {
            term: {name: some.find(term) for name, some in fields.items() if name == "title" or not term.in_title}
            for term in query.terms()
        }
        present = {term for term, places in found.items() if any(places.values())}
        wanted = self._wanted(code)
        strength = sum(_prominence(found[term]) for term in wanted) / max(1, len(wanted))
        has_plain = present.issuperset(term for term in query.plain if term in wanted)
        if not (has_plain and (query.required is None or _holds(query.required, present, url))):
            return Verdict(False, strength)
        shown = [term for term in wanted if term in present]
        matched = list(dict.fromkeys(each for term in shown for some in found[term].values() for each in some))
        matched_in = [name for name in fields if any(found[term].get(name) for term in shown)]
        snippet = Snippets(dict.fromkeys(shown, ())).of(Passage(code, title, body=text))
        return Verdict(True, strength, matched[:_MATCHES_KEPT], matched_in, snippet)

    def share(self, text: str, code: str) -> float:
        """The share of the wanted terms that a short `text` has, from 0 to 1."""
        some, wanted = _Words(text, code), self._wanted(code)
        return sum(bool(some.find(term)) for term in wanted) / max(1, len(wanted))

    def _wanted(self, code: str) -> list[Term]:
        ignored = stop_words(self.query, code)
        return [term for term in self.query.wanted() if term not in ignored]


def _holds(node: Node, present: set[Term], url: str) -> bool:
    if isinstance(node, Operation):
        results = (_holds(operand, present, url) for operand in node.operands)
        return all(results) if node.operator == "AND" else any(results) == (node.operator == "OR")
    if isinstance(node, Filter) and node.name == "site":
        return any(f".{name}".endswith(f".{site_name(node.value)}") for name in (urls.host(url), urls.site(url)))
    return node.value == Type.PAGE if isinstance(node, Filter) else node in present


def _prominence(places: dict[str, list[str]]) -> float:
    count = len(places.get("text", ())) + 3 * len(places["title"])
    return count / (count + 2)


def _joined(some: list[tuple[str, str]]) -> str:
    is_unspaced = all(len(written) == 1 and not written.isascii() for written, _ in some)
    return ("" if is_unspaced else " ").join(with_signs(written) for written, _ in some)
