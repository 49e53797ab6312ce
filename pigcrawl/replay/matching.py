"""Finding the stored response to a request, which a script may not have made in quite the same way twice."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote_plus

from pigcrawl.extract import urls
from pigcrawl.extract.urls import identity
from pigcrawl.replay.source import Source, Stored

#: A request's parameters, from its query and its body. A repeated name is numbered.
_Parameters = dict[tuple[str, int], str]

# The names of parameters that never choose the content.
_NOISE = re.compile(
    r"_+|_dc|_?(?:cb|rnd|rand|random|nonce|no_?cache|cache_?bust\w*|bust(?:er)?|request_?id|wpnonce)"
    r"|_token|authenticity_token|\w*(?:[cx]srf|callback|jsonp)\w*",
    re.I,
)
# These may also choose a topic or a video, so their values and the kind of response decide.
_PERHAPS_NOISE = re.compile(r"_?(?:[crtvz]|ts|ver|version|time|timestamp|stamp|now|cache|)", re.I)
# A random token has a name and letters that an id seldom has.
_RANDOM_NAME, _TOKEN = re.compile(r"_?(?:[rz]|cache|)", re.I), re.compile(r"(?=.*\d)(?=.*[a-z])[\w.-]{8,}")
_RANDOM_FRACTION = re.compile(r"0\.\d{13,}")
_EPOCH = re.compile(r"([12]\d{9})(?:\d{3})?(?:\.\d+)?")
_STATIC = ("js", "mjs", "css", "wasm", "woff", "woff2", "ttf", "otf", "json", "md", "txt", "csv", "svg")
_WITHIN = "\0"
# Seconds by which a script's clock may differ from the time of the capture.
_SLACK, _DAY = 900, 86400


def find(source: Source, url: str, posted: bytes | None = None, clock: datetime | None = None) -> Stored | None:
    """The response to a GET of `url`, or to a POST of `posted`. `clock` is when the page that asks was captured."""
    forms = [form if posted is None else identity.within(form, posted) for form in _spellings(url)]
    if found := source.get(forms):
        return min(found, key=lambda each: forms.index(each.url))
    asked = _parameters(url := identity.clean(url).url, posted)
    variants = source.variants(_on_each_origin(url.partition("?")[0]), _steady_word(url))
    alike = [each for each in variants if (each.posted is None) == (posted is None) and _is_alike(asked, each, clock)]
    # If several values gave several responses, the parameter does choose.
    if len({each.file for each in alike}) > 1:
        alike = [each for each in alike if _is_alike(asked, each, clock, is_strict=True)]
    return max(alike, key=lambda each: each.seen, default=None)


def find_page(source: Source, url: str) -> Stored | None:
    """Like `find`. A query that is not known to matter to the server is left to the scripts, as on a search page."""
    base, _, query = url.partition("?")
    if (found := find(source, url)) or not query:
        return found
    if not (bare := find(source, base)) or not bare.is_page:
        return None
    variants = source.variants(_on_each_origin(base), query.partition("&")[0].partition("=")[0] + "=")
    return bare if all(each.file == bare.file for each in variants) else None


def _on_each_origin(url: str) -> list[str]:
    """The URL, and then the same with the other scheme and with or without `www.`."""
    rest = url.removeprefix(urls.origin(url))
    return list(dict.fromkeys([url, *(origin + rest for origin in urls.origins_of(urls.site(url)))]))


def _spellings(url: str) -> list[str]:
    plain = urls.spelling_key(identity.clean(url).url)
    forms = [url, identity.clean(url).url, plain, re.sub("%..", lambda escape: escape[0].lower(), plain)]
    return list(dict.fromkeys(each for form in zip(*map(_on_each_origin, forms), strict=True) for each in form))


def _steady_word(url: str) -> str:
    """The longest word that any match has in its URL. One path may have a million queries."""
    steady = (value for (name, _), value in _parameters(url, None).items() if not _may_be_noise(name, value))
    return max((word for value in steady for word in re.findall("[A-Za-z0-9]+", value)), key=len, default="")


def _may_be_noise(name: str, value: str) -> bool:
    return bool(
        _NOISE.fullmatch(name) or _PERHAPS_NOISE.fullmatch(name) or _RANDOM_FRACTION.fullmatch(value) or _time(value)
    )


def _is_alike(asked: _Parameters, stored: Stored, clock: datetime | None, *, is_strict: bool = False) -> bool:
    known, is_static = _parameters(stored.url, stored.posted), urls.extension(stored.url) in _STATIC
    for key in asked.keys() | known.keys():
        name, new, old = key[0].rpartition(_WITHIN)[2], asked.get(key), known.get(key)
        if new == old or _NOISE.fullmatch(name):
            continue
        if new and old and (all(map(_RANDOM_FRACTION.fullmatch, (new, old))) or _is_clock(new, old, stored, clock)):
            continue
        values = (new or "", old or "")
        is_token = all(map(_time, values)) or (_RANDOM_NAME.fullmatch(name) and all(map(_TOKEN.fullmatch, values)))
        if is_strict or stored.is_page or not ((is_static or is_token) and _PERHAPS_NOISE.fullmatch(name)):
            return False
    return True


def _is_clock(new: str, old: str, stored: Stored, clock: datetime | None) -> bool:
    """Whether a value was "now", or so many days from now. A time that pages through a list is seldom that."""
    if not ((asked := _time(new)) and (known := _time(old))):
        return False
    nows = (moment.replace(tzinfo=UTC).timestamp() for moment in (stored.seen, clock) if moment)
    return asked > known - 2 * _SLACK and any((known - now + _SLACK) % _DAY < 2 * _SLACK for now in nows)


def _time(value: str) -> float | None:
    if epoch := _EPOCH.fullmatch(value):
        return float(epoch[1])
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(value).timestamp() if value[10:11] == "T" else None
    return None


def _parameters(url: str, posted: bytes | None) -> _Parameters:
    counts, numbered = Counter[str](), _Parameters()
    for name, value in (*_pairs(url.partition("#")[0].partition("?")[2]), *_fields(posted or b"")):
        counts[name] += 1
        numbered[name, counts[name]] = value
    return numbered


def _pairs(query: str) -> Iterator[tuple[str, str]]:
    for name, mark, value in (part.partition("=") for part in query.split("&") if part):
        yield unquote_plus(name * bool(mark), "latin-1"), unquote_plus(value if mark else name, "latin-1")


def _fields(posted: bytes) -> list[tuple[str, str]]:
    body = posted.decode("latin-1")
    if body.startswith("--") and "\r\n" in body:
        # The parts of a form, between lines that are random.
        parts = (part.partition("\r\n\r\n") for part in body.split(body.partition("\r\n")[0]))
        return [(head.partition('name="')[2].partition('"')[0], value.removesuffix("\r\n")) for head, _, value in parts]
    with suppress(ValueError, RecursionError):
        return list(_flattened(json.loads(posted), "body"))
    return list(_pairs(body)) if "=" in body else [("body", body)]


def _flattened(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """Each plain value, under the path of names that leads to it."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else ((f"[{n}]", it) for n, it in enumerate(value)):
            yield from _flattened(inner, f"{name[-200:]}{_WITHIN}{key}")
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)
