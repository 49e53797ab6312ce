"""The origin on which a site is replayed, and how URLs map to it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from pigcrawl.errors import ArgumentError
from pigcrawl.extract import urls

#: Our own paths begin with this. Another host's file is at `PREFIX`, its scheme, a slash, its host and its path.
PREFIX = "/__replay__/"

_FOREIGN = re.compile(PREFIX + r"(https?)/([^/?]+)/?(.*)", re.S)
_START = re.compile(r"\s*+(?:(https?):)?//(?:[^/?#@\s]*+@)?([^/?#\s\\]++)", re.I)
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")


@dataclass(frozen=True)
class Origin:
    """A site's own paths are on `host`. The site's URLs begin with `original`, or with another spelling of it."""

    host: str
    original: str

    def is_own(self, url: str) -> bool:
        return urls.site(url) == urls.site(f"{self.original}/")

    def local(self, written: str) -> str:
        """Map a URL that names a host. The result has no scheme, since a proxy may add TLS."""
        if not (start := _START.match(written)):
            return written
        scheme, host, rest = (start[1] or self.original.partition(":")[0]).lower(), start[2], written[start.end() :]
        prefix = "" if self.is_own(f"{scheme}://{_plain(scheme, host)}/") else f"{PREFIX}{scheme}/{host}"
        return f"//{self.host}{prefix}{'/' * (not rest.startswith('/'))}{rest}"

    def url_of(self, target: str) -> str:
        """The original URL of a request's path and query."""
        if foreign := _FOREIGN.match(target):
            return f"{foreign[1]}://{_plain(foreign[1], foreign[2])}/{foreign[3]}"
        return self.original + target


def is_loopback(host: str) -> bool:
    """Whether a Host header names this machine in a way that no stranger's DNS can."""
    return bool(_LOOPBACK.fullmatch(split_port(host.lower())[0]))


def split_port(host: str) -> tuple[str, str]:
    """A Host header's name, and its port with the colon."""
    name = re.sub(r":\d+$", "", host)
    return name, host.removeprefix(name)


def wildcard(written: str | None) -> str | None:
    """The domain in a name such as `*.copies.example`. Raises ArgumentError."""
    if written and not re.fullmatch(r"\*(?:\.[a-z\d-]+)+", written.lower()):
        raise ArgumentError(f"wrong replay-name {written!r}: give a wildcard name, such as '*.copies.example'")
    return written.lower()[2:] if written else None


def _plain(scheme: str, host: str) -> str:
    """A host as a browser spells it."""
    with suppress(UnicodeError):
        host = unquote(host).encode("idna").decode()
    return host.lower().removesuffix(":443" if scheme == "https" else ":80")
