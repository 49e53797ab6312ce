"""Chains of pages, such as a thread or a calendar: the links that continue one, and URLs that cannot exist."""

import re
import secrets
from collections.abc import Iterable

from pigcrawl.extract import urls
from pigcrawl.extract.urls.patterns import masked, patterns

_DIGITS = re.compile(r"(?<![%\d])(?<!%[\da-fA-F])\d+")
_YEAR = re.compile(r"(?<![%\d])(?:19|20)\d\d(?=(?:(?:0[1-9]|1[0-2])(?:[0-3]\d)?)?(?!\d))")
# Leap years, so that any day is valid, which begin on different days of the week.
_FAR_YEARS = ("8004", "9012")
# A page with no more links than this to its own pattern has only "first", "previous", "next" and "last".
_PAGER = 4


def far_urls(url: str, links: Iterable[str]) -> list[str]:
    """Two URLs where no real page can be. Empty unless one of the page's `links` goes on to a higher number."""
    if (index := next_number(url, links)) is None:
        return []
    origin = urls.origin(url)
    rest = url.removeprefix(origin)
    # A lone number of four digits is more likely an id.
    if (year := _YEAR.search(rest)) and len("".join(_DIGITS.findall(rest))) > len(year[0]):
        spot, values = year, _FAR_YEARS
    else:
        spot = list(_DIGITS.finditer(rest))[index]
        # A multiple of the number keeps a step, as of `start=20`, and is far beyond any id or timestamp like it.
        step = max(1, int(spot[0][:30]))
        first = step * max(1000, 10**9 // step)
        values = str(first), str(2 * first)
    return [origin + rest[: spot.start()] + value + rest[spot.end() :] for value in values]


def impossible_url(url: str) -> str:
    """A URL like this one that cannot exist. Each call gives another."""

    def other(old: re.Match[str]) -> str:
        return str(9 * 10**8 + secrets.randbelow(10**8)) if old[0].isdigit() else f"no-such-page-{secrets.token_hex(4)}"

    origin, (path, mark, query) = urls.origin(url), url.removeprefix(urls.origin(url)).partition("?")
    if mark:
        return origin + path + mark + re.sub(r"(?<==)[^&]+", other, query)
    # A site may find a page by a number anywhere in its path, whatever name follows.
    path = re.sub(r"(?<=/)\d+(?=/.)", other, path)
    return origin + re.sub(r"(?<=/)[^/.]+(?=(?:\.\w+)?/?$)", other, path)


def next_number(url: str, links: Iterable[str]) -> int | None:
    """The index of the URL's number that is higher in a link which differs only in numbers; None if none is."""
    own = _numbers(url)
    return next((varied[0] for link in links if (varied := _varied(url, link)) and _numbers(link) > own), None)


def continuations(url: str, referrer: str | None, links: Iterable[str]) -> set[str]:
    """The links that go on with the chain in which `referrer` led to `url`. A filter's links lead in all directions."""
    exact = patterns(url).exact
    alike = {link for link in links if link != url and patterns(link).exact == exact}
    if len(alike) <= _PAGER:
        return alike
    came = _varied(url, referrer) if referrer else None
    return {link for link in alike if came and _varied(url, link) == came}


def _varied(url: str, other: str) -> list[int] | None:
    """The indexes of the numbers in which two URLs differ; None if they differ in more than numbers."""
    own, theirs = _numbers(url), _numbers(other)
    if masked(url) != masked(other) or len(own) != len(theirs):
        return None
    return [index for index, number in enumerate(own) if number != theirs[index]]


def _numbers(url: str) -> list[int]:
    return [int(digits[:30]) for digits in _DIGITS.findall(url.removeprefix(urls.origin(url)))]
