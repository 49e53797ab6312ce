"""Works out which of an archive's cookies do not imply a sign-in."""

import hashlib
import json
import re
import secrets
from datetime import datetime
from pathlib import Path

from pigcrawl.extract import urls
from pigcrawl.extract.html import account
from pigcrawl.ingest.records import WarcRecord
from pigcrawl.store import sqlite_files

#: A set of cookies, each as a keyed hash of `name=value`. The key is only in memory, so a file may have them.
Cookies = frozenset[int]

_KEY = secrets.token_bytes(32)
_SCHEMA = "CREATE TABLE set_cookies (seen TEXT, sent TEXT, given TEXT)"

# Cookies for analytics, consent and preferences. Scripts set them for any visitor, so no response shows their origin.
_HARMLESS = re.compile(
    r"(?:_ga(?:_\w+)?|_gid|_gat\w*|_gcl_\w+|__utm\w|__g(?:ads|pi)|_fb[pc]|_pk_\w+[.\w]*|_hj\w+|_cl[cs]k|_uet[sv]id|_ym_\w+"
    r"|__hs\w+|hubspotutk|__cf_bm|_cfuvid|cf_clearance|optanon\w+|[\w-]*consent[\w-]*|cookie(?:lawinfo|_notice)[\w-]*"
    r"|lang(?:uage)?|locale|theme|timezone|tz)=",
    re.I,
)
# A browser's tools join several `Set-Cookie` headers with commas, and a date in one has a comma too.
_NEXT_COOKIE = re.compile(r",\s*(?=[^\s=;,]+=)")
# A link from an e-mail or from another site's sign-in form signs its visitor in with a GET.
_TOKEN_IN_QUERY = re.compile(r"[?&](?:[\w-]*(?:token|ticket|auth|pass|secret|saml)[\w-]*|code|key|sig|otp|jwt)=", re.I)
_SIGNING_IN = re.compile(r"log[-_]?[io]n|sign[-_]?[io]n|auth(?!or)|callback|magic|token|verify|invit|session|sso", re.I)
_PASSWORD_FIELD = re.compile(rb"pass(?:w|phrase|code|\b)|pwd|credential|token", re.I)


def sent_with(request: WarcRecord) -> Cookies:
    """The request's cookies that could belong to a signed-in user."""
    pairs = (pair.strip() for value in _values(request, "cookie") for pair in value.split(";"))
    return frozenset(_hashed(pair) for pair in pairs if pair and not _HARMLESS.match(pair))


def unknown_at(url: str) -> Cookies:
    """A stand-in for the cookies of every request to this site that is not in the archive. It is negative."""
    return frozenset({~_hashed(urls.site(url))})


def are_unknown(cookies: Cookies) -> bool:
    return any(cookie < 0 for cookie in cookies)


def has_password(request: WarcRecord) -> bool:
    return bool(_values(request, "authorization") or re.match("[^/]*//[^/]*@", request.target))


class CookieOrigins:
    """A record of how each cookie in an archive was set, in a new scratch file at `path`. Raises StorageError."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with sqlite_files.errors(path):
            self._file = sqlite_files.scratch(path, _SCHEMA)
        #: Cookies that were sent or set at a sign-in. A site may keep a visitor's cookie when they sign in.
        self._at_a_sign_in: set[int] = set()

    def note(self, url: str, seen: datetime, request: WarcRecord, response: WarcRecord | None) -> None:
        """Record the cookies of one exchange. Every exchange counts, even a POST or an error."""
        lines = (line for value in _values(response, "set-cookie") for line in _NEXT_COOKIE.split(value))
        sent, given = sent_with(request), frozenset(_hashed(line.partition(";")[0].strip()) for line in lines)
        if (sent or given) and _may_sign_in(url, request, response):
            self._at_a_sign_in |= sent | given
        elif given - sent:
            row = seen.isoformat(), json.dumps(list(sent)), json.dumps(list(given - sent))
            with sqlite_files.errors(self._path):
                self._file.execute("INSERT INTO set_cookies VALUES (?, ?, ?)", row)

    def anonymous(self) -> set[int]:
        """The cookies that were set for a visitor who had only anonymous cookies, and who never signed in."""
        found: set[int] = set()
        with sqlite_files.errors(self._path):
            for sent, given in self._file.execute("SELECT sent, given FROM set_cookies ORDER BY seen, rowid"):
                if found.issuperset(json.loads(sent)):
                    found |= set(json.loads(given)) - self._at_a_sign_in
        return found

    def close(self) -> None:
        self._file.close()


def _hashed(pair: str) -> int:
    return int.from_bytes(hashlib.blake2b(pair.encode(errors="surrogatepass"), digest_size=8, key=_KEY).digest())


def _may_sign_in(url: str, request: WarcRecord, response: WarcRecord | None) -> bool:
    if has_password(request) or _TOKEN_IN_QUERY.search(url):
        return True
    is_redirected = bool(_values(response, "location"))
    is_named_so = bool(_SIGNING_IN.search(urls.path(url))) or account.is_sign_in(url)
    if request.http.protocol.upper() == "GET":
        return is_redirected and is_named_so and bool(_values(response, "set-cookie"))
    return is_redirected or is_named_so or bool(_PASSWORD_FIELD.search(request.body.head))


def _values(record: WarcRecord | None, name: str) -> list[str]:
    return [value for each, value in record.http.headers if each.lower() == name] if record and record.http else []
