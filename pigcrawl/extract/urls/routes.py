"""Routes: the fragments that name a page of an app, such as `#/fees` and `#!fees`. Any other fragment is an anchor."""

import re

from ada_url import join_url

from pigcrawl.extract import urls

# `#/`, `#!` and `#!/` alone are the app's first page, which is the URL without them. A second `#` begins an anchor.
_ROUTE = re.compile(r"#(?:!/?+|/)[^#]+")


def route_of(written: str) -> str:
    """The route in a URL or a link, with its `#`; empty if it has none."""
    start = written.find("#")
    found = _ROUTE.match(written.rstrip(), start) if start >= 0 else None
    return found[0] if found else ""


def without_route(url: str) -> str:
    """The URL that the server is asked for."""
    return url.partition("#")[0] if route_of(url) else url


def carries(target: str, url: str) -> bool:
    """Whether `target` has the URL's path in its query or its route, as when a 404 page hands that to an app."""
    name = urls.path(url).rstrip("/").rpartition("/")[2]
    return bool(name) and urls.origin(target) == urls.origin(url) and name in re.sub("^[^?#]*", "", target)


def resolve(base: str, reference: str, encoding: str = "utf-8") -> str | None:
    """`urls.resolve` for a link to a page, which keeps its route."""
    url = urls.resolve(base, reference, encoding)
    return str(join_url(url, route)) if url and (route := route_of(reference)) else url
