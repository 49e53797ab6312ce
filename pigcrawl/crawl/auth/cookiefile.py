"""A browser's cookies.txt. No message shows any of its contents.

The standard library's reader needs a certain first line, drops session cookies, and quotes a line that it refuses.
"""

import re
import time
from http.cookiejar import Cookie
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, unquote_to_bytes

from pigcrawl.errors import ArgumentError
from pigcrawl.extract import urls
from pigcrawl.extract.html import text
from pigcrawl.extract.urls.identity import without_secrets

MAX_BYTES = 10 * 2**20
#: Browsers refuse a cookie that has one of these.
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")

# An editor or a form may have turned the tabs into spaces.
_LINE = re.compile(
    r"(\S+)\s+(TRUE|FALSE)\s+(/\S*)\s+(TRUE|FALSE)(?:\t|\s+)(-?\d*)(?:\.\d+)?(?:\t|\s+)([^\t]*(?=\t)|\S*)\s*(.*)",
    re.I,
)
# A value that could not stand in a URL or a header by chance: not a URL, and not a slug.
SECRET = re.compile(r"(?!/|https?:|[a-z\d]*[a-z]{3}[-_][a-z]{3,}[-_])(?=.*\d)(?=.*[A-Za-z]).{6,}|[A-Za-z\d]{16,}")
# Some sites set a new value with every response.
_MOST_SECRETS = 200


class CookieFile:
    """The user's cookies, read from a file. Without a `path` there are none at first. Raises ArgumentError."""

    def __init__(self, path: Path | None, seeds: list[str]) -> None:
        self._path = path
        #: The numbers of the lines that are no cookies, and were left out.
        self.odd_lines: list[int] = []
        everything = self._read(path) if path else []
        self.cookies = [cookie for cookie in everything if not cookie.is_expired(int(time.time()))]
        self._domains = {cookie.domain for cookie in self.cookies}
        names = (urls.host(seed).removeprefix("www.") for seed in (seeds if everything else ()))
        hosts = {domain for name in names for domain in _domains(name, "www.")}
        own = [cookie for cookie in everything if cookie.domain in hosts]
        #: Whether any cookie is for a seed's site.
        self.fits = bool(own)
        if own and self._domains.isdisjoint(hosts):
            raise self._wrong("its cookies for this site have expired; sign in and save it again")
        #: The values that must not be stored, should the site repeat them.
        self.secrets: dict[str, None] = {}
        self._from_file = 0
        for cookie in own:
            self.learn(cookie.value or "")
            self._from_file = len(self.secrets)

    def learn(self, value: str) -> None:
        """Add a cookie's value to the secrets, if it looks like one."""
        if SECRET.fullmatch(value):
            self.secrets |= dict.fromkeys([value, unquote(value), quote(unquote_to_bytes(_bytes(value)), safe="")])
        for old in list(self.secrets)[self._from_file : -_MOST_SECRETS]:
            del self.secrets[old]

    def adopt(self, cookies: list[Cookie], *, only_if_secret: bool) -> bool:
        """Count the cookies that a sign-in has left as the user's own. Returns whether that adds a site."""
        if only_if_secret and not any(SECRET.fullmatch(cookie.value or "") for cookie in cookies):
            return False
        for cookie in cookies:
            self.learn(cookie.value or "")
        added = {cookie.domain for cookie in cookies} - self._domains
        self._domains |= added
        return bool(added)

    def covers(self, url: str) -> bool:
        """Whether the user has a cookie for the host of `url`."""
        return bool(self._domains) and not self._domains.isdisjoint(_domains(urls.host(url)))

    def hide_in(self, item: dict[str, Any]) -> None:
        """Take the secrets out of an item's text, should the page repeat them."""
        for fields in (item, *(sighting["context"] for sighting in item.get("sightings", ()))) if self.secrets else ():
            texts = {name: value for name, value in fields.items() if isinstance(value, str) and name != "url"}
            fields.update({k: without_secrets(v, self.secrets) for k, v in texts.items()})

    def _read(self, path: Path) -> list[Cookie]:
        try:
            with path.expanduser().open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            # It may be the cookies themselves that were given.
            shown = "" if "=" in str(path) else f" {str(path)!r}"
            raise ArgumentError(f"wrong cookies{shown}: {error.strerror}; give the path of a cookies.txt") from None
        if len(content) > MAX_BYTES:
            raise self._wrong(f"it is over {MAX_BYTES // 2**20} MiB")
        encoding, written = text.decode(content)
        if written.lstrip().startswith(("[", "{", "SQLite format")):
            raise self._wrong("it is JSON or a database; save the cookies in the Netscape format, as cookies.txt")
        if not encoding.startswith("utf"):
            # A cookie goes back to its site byte for byte.
            written = content.decode(errors="surrogateescape")
        cookies = []
        for number, line in enumerate(re.split(r"\r\n?|\n", written), 1):
            line = line.strip().removeprefix("#HttpOnly_")
            if fields := None if line.startswith("#") or CONTROL.search(line) else _LINE.fullmatch(line):
                cookies.append(_cookie(*fields.groups()))
            elif line and not line.startswith("#"):
                self.odd_lines.append(number)
        if self.odd_lines and not cookies:
            raise self._wrong(f"line {self.odd_lines[0]} is not a cookie in the Netscape format, with seven columns")
        if not cookies:
            raise self._wrong("it holds no cookie")
        return cookies

    def _wrong(self, why: str) -> ArgumentError:
        return ArgumentError(f"wrong cookies {str(self._path)!r}: {why}")


def _cookie(domain: str, subdomains: str, path: str, secure: str, expires: str, name: str, value: str) -> Cookie:
    is_wide = subdomains.upper() == "TRUE"
    # Some tools write the port, which cookies know nothing of.
    domain = "." * is_wide + _effective(re.sub(r":\d+$", "", domain).lstrip(".").lower())
    seconds = 0 if expires.startswith("-") else int(expires or 0)
    return Cookie(
        version=0,
        name=name,
        value=value,
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=is_wide,
        domain_initial_dot=is_wide,
        path=path,
        path_specified=True,
        secure=secure.upper() == "TRUE",
        expires=seconds or None,
        discard=False,
        comment=None,
        comment_url=None,
        rest={},
    )


def _bytes(value: str) -> bytes:
    return value.encode(errors="surrogateescape")


def _effective(host: str) -> str:
    """As `http.cookiejar` names a host."""
    return host if "." in host else f"{host}.local"


def _domains(host: str, *prefixes: str) -> list[str]:
    """The cookie domains that reach `host`, or it with one of the `prefixes`."""
    labels = _effective(host).split(".")
    exact = [dot + prefix + _effective(host) for prefix in ("", *prefixes) for dot in ("", ".")]
    return exact + ["." + ".".join(labels[start:]) for start in range(1, len(labels) - 1)]
