"""URLs far along a numbered chain of pages, such as a calendar, where no real page can be."""

import re
from collections.abc import Iterable

from pigcrawl.extract import urls
from pigcrawl.extract.urls.patterns import masked

_DIGITS = re.compile(r"(?<![%\d])(?<!%[\da-fA-F])\d+")
_YEAR_OF_A_DATE = re.compile(
    r"(?:(?<=[?&;]y=)|(?<=year=))(?:19|20)\d\d(?!\d)"
    r"|(?<!\d)(?:19|20)\d\d(?=[-/_](?:0?[1-9]|1[0-2])(?!\d)|(?:0[1-9]|1[0-2])(?:[0-3]\d)?(?!\d))"
)
# Leap years, so that any day is valid.
_FAR_YEARS = ("8004", "9008")


def far_urls(url: str, links: Iterable[str]) -> list[str]:
    """Two URLs far beyond this one. None if none of the page's `links` goes on to a higher number."""
    if (index := next_number(url, links)) is None:
        return []
    origin = urls.origin(url)
    rest = url.removeprefix(origin)
    if year := _YEAR_OF_A_DATE.search(rest):
        spot, values = year, _FAR_YEARS
    else:
        spot = list(_DIGITS.finditer(rest))[index]
        # A multiple of the number keeps a step, as of `start=20`, and is far beyond any id or timestamp like it.
        step = max(1, int(spot[0][:30]))
        first = step * max(1000, 10**9 // step)
        values = str(first), str(2 * first)
    return [origin + rest[: spot.start()] + value + rest[spot.end() :] for value in values]


def next_number(url: str, links: Iterable[str]) -> int | None:
    """The index of the URL's number that is higher in a link which differs only in numbers; None if none is."""
    own = _numbers(url)
    for link in links:
        if masked(link) == masked(url) and len(theirs := _numbers(link)) == len(own) and theirs > own:
            return next(index for index, (one, other) in enumerate(zip(own, theirs, strict=True)) if one != other)
    return None


def _numbers(url: str) -> list[int]:
    return [int(digits[:30]) for digits in _DIGITS.findall(url.removeprefix(urls.origin(url)))]
