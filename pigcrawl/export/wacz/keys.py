"""The keys of a CDXJ index. Each replay tool makes its own from a URL, and finds nothing under another's."""

import re
import string
from urllib.parse import quote, unquote_to_bytes

from pigcrawl.extract import urls


def for_replayweb(url: str) -> str:
    """The URL in lower case, with its host reversed and its parameters sorted. Escapes and slashes are unchanged."""
    query = "&".join(sorted(url.partition("?")[2].lower().split("&")))
    return f"{_host(url)}){urls.path(url).lower()}{f'?{query}' * bool(query)}"


def for_pywb(url: str) -> str:
    """As `for_replayweb`, but without needless escapes, repeated or final slashes, or an IPv6 host's brackets."""
    host = _host(url).replace("[", "").replace("]", "")
    path = "/" + "/".join(filter(None, _unescaped(urls.path(url)).split("/")))
    query = "&".join(sorted(_unescaped(url.partition("?")[2]).split("&"), key=lambda part: part.split("=", 1)))
    return f"{host}){path}{f'?{query}' * bool(query)}"


def _host(url: str) -> str:
    """`www.example.org:8000` becomes `org,example:8000`. An IPv6 address has no dots, and stays as it is."""
    name, colon, port = re.sub(r"^www\d*\.", "", urls.origin(url).partition("://")[2]).partition(":")
    return ",".join(reversed(name.split("."))) + colon + port


def _unescaped(written: str) -> str:
    plain = written.encode()
    while (plainer := unquote_to_bytes(plain)) != plain:
        plain = plainer
    return quote(plain, safe=string.punctuation.replace("%", "").replace("#", "")).lower()
