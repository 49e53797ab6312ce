"""Seeds from a SearXNG search engine, by its JSON API."""

import re
import time
from typing import Any

from pigcrawl import __version__
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract import urls
from pigcrawl.extract.urls import identity

_MOST_PAGES = 100
#: Seconds between pages of results.
_PAUSE = 0.2
_HINTS = {
    401: "; put its user name and password in ~/.netrc",
    403: "; its settings.yml must list json under search.formats",
    429: "; its limiter takes pigcrawl for a bot",
}


def plain(query: str) -> str:
    """Convert a pigcrawl query to the plain form that search engines take."""
    # A word with a wildcard before its end is dropped, since what would be left is not a word.
    text = re.sub(r"\bAND\b|\b(?i:title:|type:\w+)|\w*[*?]+\w[\w*?]*|[*?]", "", re.sub(r"\bNOT\s+", "-", query))
    return " ".join(text.split())


def search(engine_url: str, words: str, most: int, timeout: float) -> tuple[list[str], str | None]:
    """The URLs of the first results, and a note if the search broke off. Raises PigcrawlError if it fails at once."""
    import requests

    if not re.search(r"\w", words):
        raise ArgumentError("give search: the words to ask the search engine for")
    endpoint, found = re.sub(r"(?:/search)?/?(?:\?.*)?$", "", engine_url, count=1) + "/search", dict[str, None]()
    headers = {"User-Agent": f"pigcrawl/{__version__}"}
    problem = None
    for page in range(1, _MOST_PAGES + 1):
        before = len(found)
        try:
            params = {"q": words, "format": "json", "pageno": str(page)}
            response = requests.get(endpoint, params=params, headers=headers, timeout=timeout)
            if response.ok:
                problem = _take(response.json(), found)
            else:
                problem = f"it answered {response.status_code}{_HINTS.get(response.status_code, '')}"
        except (requests.JSONDecodeError, LookupError, TypeError, AttributeError, RecursionError):
            problem = "its answer is not SearXNG's JSON"
        except requests.RequestException as error:
            problem = "its certificate is not valid" if isinstance(error, requests.exceptions.SSLError) else None
            problem = problem or "nothing answered"
        if problem or len(found) == before or len(found) >= most:
            break
        time.sleep(_PAUSE)
    if problem and not found:
        raise PigcrawlError(f"cannot search {engine_url}: {problem}")
    return list(found)[:most], problem and f"The search ended after {len(found):,} results: {problem}."


def _take(response: Any, found: dict[str, None]) -> str | None:
    """Add a page's results. Returns why it has none, if the engines behind SearXNG have failed."""
    for result in response["results"]:
        if isinstance(written := result.get("url"), str) and (url := urls.resolve(written, written)):
            found[identity.clean(url).url] = None
    failed = ", ".join(": ".join(map(str, each)) for each in response.get("unresponsive_engines") or ())
    return f"its engines failed ({failed:.200})" if failed and not response["results"] else None
