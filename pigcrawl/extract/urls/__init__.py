"""Resolves and splits URLs as a browser does."""

import re
import string
from functools import lru_cache
from urllib.parse import quote, unquote

from ada_url import join_url

_WEB = ("http://", "https://")
_CREDENTIALS = re.compile(r"^(https?://)[^/]*@")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")


def resolve(base: str, reference: str, encoding: str = "utf-8") -> str | None:
    """The URL that a browser would request for `reference`, without its fragment and any password.

    None if it is invalid, or not http or https. `encoding` is the page's encoding, in which the query is sent.
    """
    reference, hash_mark, _ = reference.partition("#")
    if not reference.isascii() and not encoding.startswith("utf"):
        path, mark, query = reference.partition("?")
        reference = path + mark + quote(query, string.printable, encoding, "xmlcharrefreplace")
    try:
        # The `#` stays on while parsing, or spaces before it would be stripped as trailing ones.
        url: str = join_url(base, reference + hash_mark).removesuffix("#")
    except ValueError:
        return None
    if not url.startswith(_WEB):
        return None
    return _CREDENTIALS.sub(r"\1", url) if "@" in url else url


def is_data(reference: str) -> bool:
    return reference.lstrip()[:5].lower() == "data:"


def spelling_key(url: str) -> str:
    """The URL with normalised percent escapes, so that different spellings give the same string."""
    return _ESCAPE.sub(_normal_escape, url) if "%" in url else url


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()


# The functions below take what `resolve` returns, which always has a path.


def origin(url: str) -> str:
    return url[: url.index("/", 8)]


def path(url: str) -> str:
    return url[url.index("/", 8) :].partition("?")[0].partition("#")[0]


def local(url: str) -> str:
    """The path and the query, with their escapes decoded."""
    return unquote(url[url.index("/", 8) :])


def page_path(url: str) -> str:
    """The path, made equal for `/a`, `/a/` and `/a/index.html`. Empty for a front page."""
    return re.sub(r"/(?:index|default)\.\w+$", "", path(url)).rstrip("/")


def site(url: str) -> str:
    """The host and port without `www.`. It is equal for URLs on the same site, whatever their scheme."""
    return origin(url).partition("://")[2].removeprefix("www.")


def on_http(url: str) -> str:
    """The URL with http in place of https. A bare domain is tried there when https fails."""
    return url.replace("https:", "http:", 1)


def origins_of(site: str) -> list[str]:
    return [f"{scheme}://{www}{site}" for scheme in ("http", "https") for www in ("", "www.")]


def host(url: str) -> str:
    return _host_of(origin(url))


@lru_cache(1024)
def _host_of(origin: str) -> str:
    authority = origin.partition("://")[2]
    return authority[1:].partition("]")[0] if authority[0] == "[" else authority.partition(":")[0]


def file_name(url: str) -> str:
    return unquote(path(url).rpartition("/")[2])


def extension(url: str) -> str:
    _, dot, suffix = path(url).rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""
