"""Whether a page says anything that the crawl has not seen. Whatever a trap can vary without end does not count."""

import itertools
import re
from collections.abc import Hashable, Iterable
from typing import TypeVar
from urllib.parse import unquote

from pigcrawl.crawl.traps.patterns import masked
from pigcrawl.extract import formats

T = TypeVar("T", bound=Hashable)

_BITS = 2**27
_DATE_WORDS = frozenset(
    word[:length]
    for word in (
        *("january", "february", "march", "april", "may", "june", "july", "august", "september", "october"),
        *("november", "december", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
    )
    for length in (2, 3, 4, None)
)
# A month in any language, by the year that follows it; and anything with a digit in it.
_NUMBERS = re.compile(r"\b[^\W\d]{3,12}\.?(?: de)?,? (?:19|20)\d\d\b|\b[a-z]*\d[a-z\d]*|\d+")
_WORD = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"(?<![\w+/=-])(?=[\w+/=-]*?(?:\d|[a-z][A-Z]|[A-Z]{2}[a-z]))[A-Za-z\d_+/=-]{12,}")
_SEPARATOR = re.compile(r"[,;|·]")
# A long value with a digit, unless it is a day on which a strip may have come out.
_CACHE_BUSTER = re.compile(r"=(?!(?:199|20[0-2])\d-?[01]\d-?[0-3]\d(?:&|$))(?=[^&]*\d)[^&]{7,}")
_RANDOM_FOLDER = re.compile(r"/(?=[^/]*\d)[\da-f-]{8,}(?=/)")
_NO_NAME = re.compile(r"/|%2F|&.*&", re.I)
_MADE_FOR_EACH_PAGE = re.compile(r"(?<![a-z])(?:captcha|qr[-_]?code|(?:hit)?counter)(?![a-z])", re.I)


class Novelty:
    """A Bloom filter of all that the crawl has seen, in 16 MiB. Now and then it takes a new thing for an old one."""

    def __init__(self) -> None:
        self._bits = bytearray(_BITS // 8)

    def is_new(self, thing: Hashable) -> bool:
        """True only the first time."""
        return self.any_new([thing])

    def any_new(self, things: Iterable[Hashable]) -> bool:
        """Whether any is new. All of them are remembered."""
        return bool(self._new_among(things))

    def _new_among(self, things: Iterable[T]) -> list[T]:
        bits, new = self._bits, []
        for thing in things:
            position = hash(thing) % _BITS
            if not bits[position >> 3] & (bit := 1 << (position & 7)):
                bits[position >> 3] |= bit
                new.append(thing)
        return new

    def has_new_text(self, lines: Iterable[str], url: str) -> bool:
        """Whether a page has a new pair of words. Labels combine into new lines without end, but into few pairs."""
        fresh = self._new_among(lines)
        echoed = set(_words(unquote(url)))
        for line in fresh:
            pairs: list[Hashable] = []
            for words in map(_words, _SEPARATOR.split(_TOKEN.sub(" ", line))):
                said = [word for word in words if word not in echoed]
                pairs += [*echoed.intersection(words), *itertools.pairwise(["", *said])]
            if self.any_new(pairs):
                return True
        return False

    def is_new_file(self, url: str, sha256: str) -> bool:
        return self.is_new(sha256) and not _MADE_FOR_EACH_PAGE.search(url)

    def has_new_names(self, files: Iterable[str]) -> bool:
        """Whether any of these media URLs, which are not fetched, names a new file."""
        names = (
            url.partition("?")[0] if formats.type_by_name(url) else _CACHE_BUSTER.sub("", url)
            for url in files
            if not _MADE_FOR_EACH_PAGE.search(url)
        )
        return self.any_new(("file", _RANDOM_FOLDER.sub("", name)) for name in names)

    def has_new_links(self, links: Iterable[str]) -> bool:
        """Whether any link to another site is new. A long query, or one with a URL, only shares or tracks the page."""
        parts = (link.partition("?") for link in links)
        return self.any_new((masked(path), "" if _NO_NAME.search(query) else masked(query)) for path, _, query in parts)


def _words(line: str) -> list[str]:
    return [word for word in _WORD.findall(_NUMBERS.sub(" ", line.lower())) if word not in _DATE_WORDS]
