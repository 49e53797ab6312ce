"""What in an address names a thing, and what only names the visitor: session ids and tracking parameters."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import unquote

from pigcrawl.extract import urls

T = TypeVar("T")

_TRACKING = re.compile(
    r"(?:utm|mtm|pk|hsa)_[a-z_]+|(?:fb|g|d|y|tw|tt|ms)cl[ki]?id|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|mkt_tok"
    r"|_ga|_gl|_hsenc|_hsmi|_openstat|vero_id|oly_(?:enc|anon)_id",
    re.I,
)
_SESSION = re.compile(r"(?:php|j)sess(?:ion)?id|aspsessionid\w*|oscsid|xtcsid|zenid|cfid|cftoken|ci_session", re.I)
# Sites give these names to stories, conference sessions and searches too, so the value and the page have to tell.
_PERHAPS_SESSION = re.compile(
    r"(?:sid|sess(?:ion)?(?:[_-]?(?:id|key|token))?)=(?=.*\d)[\w.,!%-]{16,}|s=[\da-f]{32}", re.I
)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*|/\((?:[A-Z]\([\w-]{20,}\))+\)(?=/)", re.I)
_HINT = re.compile(r"[?&;](?:s|sid|sess[\w-]{0,9})=[\w.,!%-]{16}", re.I)
_LEAST_SECRET = 16


class Cleaned(NamedTuple):
    url: str
    #: What to ask the server for, if that has a session id. It is never stored.
    written: str | None = None


def key(url: str) -> str:
    """The same string for all spellings of one address. For spotting duplicates, never for a request."""
    url = urls.spelling_key(url)
    if "&" not in url:
        return url
    path, mark, query = url.partition("?")
    parts = query.split("&")
    # Without names, the order may be all that tells the values apart.
    if not all("=" in part for part in parts):
        return url
    return path + mark + "&".join(sorted(parts, key=lambda part: part.partition("=")[0]))


def without_tracking(url: str) -> str:
    if "?" not in url:
        return url
    return _without(url, {part for part in _parts(url) if _TRACKING.fullmatch(part.partition("=")[0])})


def clean(url: str, source: str = "", secrets: Collection[str] = ()) -> Cleaned:
    """An address on its own, such as a seed or where `source` redirects to."""
    url = without_tracking(url)
    return without_sessions([url], source, secrets).get(url, Cleaned(url))


def without_session(url: str) -> str:
    """An address on its own, with any tracking left as it is."""
    return without_sessions([url], "").get(url, Cleaned(url)).url


def without_sessions(found: Collection[str], source: str, secrets: Collection[str] = ()) -> dict[str, Cleaned]:
    """Those of the addresses `found` on the page at `source` that have a session id, or one of the `secrets`."""
    sure: dict[str, str] = {}
    bare: dict[str, str] = {}
    values: dict[str, set[frozenset[str]]] = defaultdict(set)
    for url in found:
        if "?" in url or ";" in url or "/(" in url or secrets:
            sure[url] = _without_known_sessions(url, secrets)
            doubtful = doubtful_parts(url)
            if doubtful or sure[url] != url:
                bare[url] = _without(sure[url], doubtful)
                values[bare[url]].add(doubtful)
    # A site that keeps the session in addresses puts it in most of them, whatever else they say.
    says_more = any("?" in url for url in values)
    is_site_wide = (2 * len(bare) >= len(found) and (says_more or len(values) > 1)) or (says_more and len(values) > 2)
    cleaned = {}
    for url, plain in bare.items():
        # Two values for one address on one page name two things.
        is_session = (is_site_wide or plain == source) and len(values[plain] - {frozenset()}) == 1
        if (result := plain if is_session else sure[url]) != url:
            cleaned[url] = Cleaned(result, url)
    return cleaned


def doubtful_parts(url: str) -> frozenset[str]:
    """The parameters, as `name=value`, that look like session ids and may be none."""
    return frozenset(filter(_PERHAPS_SESSION.fullmatch, _parts(url)))


def may_have_session(html: str) -> bool:
    return bool(_HINT.search(html))


def _without_known_sessions(url: str, secrets: Collection[str]) -> str:
    origin = urls.origin(url)
    path, mark, query = url.removeprefix(origin).partition("?")
    unwanted = {
        part
        for part in _parts(url)
        if _SESSION.fullmatch(part.partition("=")[0]) or unquote(part.partition("=")[2]) in secrets
    }
    return without_secrets(_without(origin + _SESSION_IN_PATH.sub("", path) + mark + query, unwanted), secrets)


def without_secrets(written: str, secrets: Collection[str]) -> str:
    """Wherever they stand in an address or a text. A short one is left, since it may be the user's name."""
    for secret in secrets:
        if len(secret) >= _LEAST_SECRET and secret in written:
            written = written.replace(secret, "-")
    return written


def without_secrets_within(value: T, secrets: Collection[str]) -> T:
    """Likewise, for every string in lists and dictionaries."""
    if not secrets:
        return value
    found: Any = without_secrets(value, secrets) if isinstance(value, str) else value
    if isinstance(value, dict):
        found = dict(without_secrets_within([list(pair) for pair in value.items()], secrets))
    elif isinstance(value, list):
        found = [without_secrets_within(each, secrets) for each in value]
    return cast(T, found)


def _parts(url: str) -> list[str]:
    """Old forum software separates parameters with semicolons."""
    return re.split("[&;]", url.partition("?")[2]) if "?" in url else []


def _without(url: str, unwanted: Collection[str]) -> str:
    if not unwanted:
        return url
    path, _, query = url.partition("?")
    kept = "".join(part for part in re.split("(?=[&;])", f"&{query}") if part[1:] and part[1:] not in unwanted)
    return f"{path}?{kept[1:]}" if kept else path
