"""Addresses, read as a browser reads them."""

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
    """The address that a browser would request for `reference`, less its fragment and any password.

    None if it is unreadable, or not http or https. `encoding` is the page's: a query is sent in it.
    """
    reference, hash_mark, _ = reference.partition("#")
    if not reference.isascii() and not encoding.startswith("utf"):
        path, mark, query = reference.partition("?")
        reference = path + mark + quote(query, string.printable, encoding, "xmlcharrefreplace")
    try:
        # The mark stays on while parsing, or spaces before it would be taken for trailing ones.
        url: str = join_url(base, reference + hash_mark).removesuffix("#")
    except ValueError:
        return None
    if not url.startswith(_WEB):
        return None
    return _CREDENTIALS.sub(r"\1", url) if "@" in url else url


def is_data(reference: str) -> bool:
    return reference.lstrip()[:5].lower() == "data:"


def spelling_key(url: str) -> str:
    """The same string, however its characters are escaped."""
    return _ESCAPE.sub(_normal_escape, url) if "%" in url else url


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()


# The functions below take what `resolve` returns, which always has a path.


def origin(url: str) -> str:
    return url[: url.index("/", 8)]


def path(url: str) -> str:
    return url[url.index("/", 8) :].partition("?")[0].partition("#")[0]


def page_path(url: str) -> str:
    """The same for `/a`, `/a/` and `/a/index.html`, and empty for a front page."""
    return re.sub(r"/(?:index|default)\.\w+$", "", path(url)).rstrip("/")


def site(url: str) -> str:
    """The host and port, less `www.`: equal for addresses on the same site, whatever their scheme."""
    return origin(url).partition("://")[2].removeprefix("www.")


def on_http(url: str) -> str:
    """Where a bare domain is tried when https does not answer."""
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
