"""What is stored of an answer's headers."""

import re
from collections.abc import Collection, Iterable

from pigcrawl.extract import urls
from pigcrawl.extract.urls import identity

#: The statuses of an answer that has the whole file, and of one that redirects.
SUCCESS, REDIRECTS = (200, 203), (301, 302, 303, 307, 308)

_PASSWORD = re.compile(r"(?<=://)[^/\s<>\"]*@")

#: Names are in title case, and each byte of a value is one character.
Stored = list[tuple[str, str]]


def stored(headers: Iterable[tuple[str, str]], url: str, secrets: Collection[str] = ()) -> Stored:
    """Without cookies, passwords and session ids."""
    found = []
    for name, written in headers:
        if name in ("Location", "Content-Location") and (target := urls.resolve(url, written)):
            cleaned = identity.without_sessions([target], url, secrets)
            written = cleaned[target].url if cleaned else written
        # An archive may have kept a cookie under a prefix.
        if "Set-Cookie" not in name and not any(secret in written for secret in secrets):
            found.append((name, _PASSWORD.sub("", written) if "@" in written else written))
    return found
