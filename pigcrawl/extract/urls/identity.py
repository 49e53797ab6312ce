"""Canonical URLs: removes the parts that only identify the visitor, such as session ids and tracking parameters."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import unquote

from pigcrawl.extract import urls

T = TypeVar("T")

#: In a URL that `within` has made up.
MADE_UP = "#inline-"

_TRACKING = re.compile(
    r"(?:utm|mtm|pk|hsa)_[a-z_]+|(?:fb|g|d|y|tw|tt|ms)cl[ki]?id|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|mkt_tok"
    r"|_ga|_gl|_hsenc|_hsmi|_openstat|vero_id|oly_(?:enc|anon)_id",
    re.I,
)
_SESSION = re.compile(r"(?:php|j)sess(?:ion)?id|aspsessionid\w*|oscsid|xtcsid|zenid|cfid|cftoken|ci_session", re.I)
# Sites also use these names for stories, conference sessions and searches, so the value and the page decide.
_PERHAPS_SESSION = re.compile(
    r"(?:sid|sess(?:ion)?(?:[_-]?(?:id|key|token))?)=(?=.*\d)[\w.,!%-]{16,}|s=[\da-f]{32}", re.I
)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*|/\((?:[A-Z]\([\w-]{20,}\))+\)(?=/)", re.I)
_HINT = re.compile(r"[?&;](?:s|sid|sess[\w-]{0,9})=[\w.,!%-]{16}", re.I)
_LEAST_SECRET = 16


class Cleaned(NamedTuple):
    """A URL without its session id."""

    url: str
    #: The original URL, to be requested, if it had a session id. It is never stored.
    written: str | None = None


def key(url: str) -> str:
    """The same string for all spellings of one URL. For spotting duplicates, never for a request."""
    url = urls.spelling_key(url)
    if "&" not in url or "#" in url:
        return url
    path, mark, query = url.partition("?")
    parts = query.split("&")
    # If a parameter has no name, only the order tells the values apart.
    if not all("=" in part for part in parts):
        return url
    return path + mark + "&".join(sorted(parts, key=lambda part: part.partition("=")[0]))


def within(url: str, content: bytes) -> str:
    """A made-up URL for one of several things at `url`, told apart by their `content`."""
    return url + MADE_UP + hashlib.sha256(content).hexdigest()[:16]


def without_tracking(url: str) -> str:
    if "?" not in url:
        return url
    return _without(url, {part for part in _parts(url) if _TRACKING.fullmatch(part.partition("=")[0])})


def clean(url: str, source: str = "", secrets: Collection[str] = ()) -> Cleaned:
    """Remove tracking and session ids from a single URL, such as a seed or the target of a redirect from `source`."""
    url = without_tracking(url)
    return without_sessions([url], source, secrets).get(url, Cleaned(url))


def without_session(url: str) -> str:
    """Remove session ids from a single URL, and leave its tracking parameters."""
    return without_sessions([url], "").get(url, Cleaned(url)).url


def without_sessions(found: Collection[str], source: str, secrets: Collection[str] = ()) -> dict[str, Cleaned]:
    """Map each URL `found` on the page at `source` that has a session id or one of `secrets` to its clean form."""
    sure: dict[str, str] = {}
    bare: dict[str, str] = {}
    values: dict[str, set[frozenset[str]]] = defaultdict(set)
    for url in found:
        if "?" in url or ";" in url or "/(" in url or secrets:
            sure[url] = without_known_sessions(url, secrets)
            doubtful = doubtful_parts(url)
            if doubtful or sure[url] != url:
                bare[url] = _without(sure[url], doubtful)
                values[bare[url]].add(doubtful)
    # A site that keeps its session in URLs puts it in most of them, whatever other parameters they have.
    says_more = any("?" in url for url in values)
    is_site_wide = (2 * len(bare) >= len(found) and (says_more or len(values) > 1)) or (says_more and len(values) > 2)
    cleaned = {}
    for url, plain in bare.items():
        # If one page has the same URL with two values, they are not session ids.
        is_session = (is_site_wide or plain == source) and len(values[plain] - {frozenset()}) == 1
        if (result := plain if is_session else sure[url]) != url:
            cleaned[url] = Cleaned(result, url)
    return cleaned


def doubtful_parts(url: str) -> frozenset[str]:
    """The parameters, as `name=value`, that look like session ids but may not be."""
    return frozenset(filter(_PERHAPS_SESSION.fullmatch, _parts(url)))


def may_have_session(html: str) -> bool:
    return bool(_HINT.search(html))


def without_known_sessions(url: str, secrets: Collection[str]) -> str:
    origin = urls.origin(url)
    path, mark, query = url.removeprefix(origin).partition("?")
    unwanted = {
        part
        for part in _parts(url)
        if _SESSION.fullmatch(part.partition("=")[0]) or unquote(part.partition("=")[2]) in secrets
    }
    return without_secrets(_without(origin + _SESSION_IN_PATH.sub("", path) + mark + query, unwanted), secrets)


def without_secrets(written: str, secrets: Collection[str]) -> str:
    """Replace each secret in a URL or a text with `-`. A short one stays, since it may be the user's name."""
    for secret in secrets:
        if len(secret) >= _LEAST_SECRET and secret in written:
            written = written.replace(secret, "-")
    return written


def without_secrets_within(value: T, secrets: Collection[str]) -> T:
    """Apply `without_secrets` to every string in nested lists and dictionaries."""
    if not secrets:
        return value
    found: Any = without_secrets(value, secrets) if isinstance(value, str) else value
    if isinstance(value, dict):
        found = dict(without_secrets_within([list(pair) for pair in value.items()], secrets))
    elif isinstance(value, list):
        found = [without_secrets_within(each, secrets) for each in value]
    return cast(T, found)


def _parts(url: str) -> list[str]:
    """The query's parameters. Old forum software separates them with semicolons."""
    _, mark, query = url.partition("#")[0].partition("?")
    return re.split("[&;]", query) if mark else []


def _without(url: str, unwanted: Collection[str]) -> str:
    if not unwanted:
        return url
    url, hash_mark, route = url.partition("#")
    path, _, query = url.partition("?")
    kept = "".join(part for part in re.split("(?=[&;])", f"&{query}") if part[1:] and part[1:] not in unwanted)
    return (f"{path}?{kept[1:]}" if kept else path) + hash_mark + route
