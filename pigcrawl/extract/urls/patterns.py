"""The patterns that a URL belongs to."""

import re
from functools import lru_cache
from typing import NamedTuple

from pigcrawl.extract import urls
from pigcrawl.extract.urls import routes

NUMBER = re.compile(r"(?<![\w%])(?=[a-f]*\d)[\da-f]{8,}(?:-[\da-f]{4,}){0,4}(?!\w)|(?<![%\d])(?<!%[\da-f])\d+", re.I)
_MONTH = re.compile(
    r"(?<=#[/_-])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?=$|/|[_-]#)",
    re.I,
)


class Patterns(NamedTuple):
    """A URL's patterns, from narrow to wide, by the names that the summary shows."""

    #: The site, the path with its numbers masked, and the query's names: `example.org/cal/#?day&view`.
    exact: str
    #: For filters that combine, in the query or the path: `example.org/shop*`.
    section: str
    site: str


@lru_cache(4096)
def patterns(url: str) -> Patterns:
    site, path = urls.site(url), urls.path(url)
    # A route counts as a folder named `!`, since `#` stands for a number here.
    route = routes.route_of(url).partition("?")[0].lstrip("#!/")
    path = masked(f"{path.rstrip('/')}/!/{route}" if route else path)
    path = _MONTH.sub("#", path) if "#" in path else path
    names = {masked(part.partition("=")[0]) for part in re.split("[&;]", url.partition("?")[2]) if part}
    query = f"?{'&'.join(sorted(names))}" if names else ""
    return Patterns(site + path + query, f"{site}/{path.split('/')[1] or '?'}*", f"{site}/*")


@lru_cache(1024)
def masked(text: str) -> str:
    return NUMBER.sub("#", text)


def parameters(url: str) -> int:
    """How many parameters the URL's query has."""
    return sum(map(bool, re.split("[&;]", url.partition("?")[2]))) if "?" in url else 0


def is_deeper(url: str, than: str) -> bool:
    return urls.path(url).count("/") > urls.path(than).count("/")


def repeats(url: str, page: str) -> bool:
    """Whether a link leads deeper into a folder that its page is already in, as from `/shop/` to `/shop/shop/`."""
    if not is_deeper(url, page) or urls.origin(url) != urls.origin(page):
        return False
    before, after = (urls.path(each).split("/")[1:-1] for each in (page, url))
    return any(after.count(folder) > before.count(folder) for folder in before if not folder.isdigit())
