"""The response headers that are stored with a capture."""

import re
from collections.abc import Collection, Iterable

from pigcrawl.extract import urls
from pigcrawl.extract.urls import identity

#: The statuses of a response that has the whole file, and those of a redirect.
SUCCESS, REDIRECTS = (200, 203), (301, 302, 303, 307, 308)
#: The statuses of a page that is kept if it was rendered. A static host sends an app's routes with 404.
RENDERABLE = (*SUCCESS, 404)

_PASSWORD = re.compile(r"(?<=://)[^/\s<>\"]*@")

#: Stored headers. Names are in title case, and values are decoded as Latin-1.
Stored = list[tuple[str, str]]


def stored(headers: Iterable[tuple[str, str]], url: str, secrets: Collection[str] = ()) -> Stored:
    """The headers to store: without cookies, passwords and session ids."""
    found = []
    for name, written in headers:
        if name in ("Location", "Content-Location") and (target := urls.resolve(url, written)):
            cleaned = identity.without_sessions([target], url, secrets)
            written = cleaned[target].url if cleaned else written
        # A web archive may have kept `Set-Cookie` under a prefixed name.
        if "Set-Cookie" not in name and not any(secret in written for secret in secrets):
            found.append((name, _PASSWORD.sub("", written) if "@" in written else written))
    return found


def for_scripts(headers: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """The headers that a script may need, such as for paging."""
    return tuple((name, value) for name, value in headers if name.startswith(("X-", "Link", "Hx-")))
