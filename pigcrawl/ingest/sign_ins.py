"""Decides which of an archive's captures were made while signed in. When in doubt, a capture counts as signed in.

Every response to a request that had cookies, or may have had them, is stored as signed in, and the mark is removed when
the import ends. So an import that is cut short errs on the safe side.
"""

import pickle
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pigcrawl.extract.html import account
from pigcrawl.extract.html.account import SignInState
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.http.headers import Stored
from pigcrawl.ingest.cookies import CookieOrigins, Cookies, are_unknown
from pigcrawl.ingest.responses import ArchivedResponse
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import media
from pigcrawl.store.catalog.writing import imports

# `private="Set-Cookie"` is about that header alone.
_IS_PRIVATE = {
    "Cache-Control": re.compile(r"\b(?:private(?!\s*=)|no-store)\b", re.I),
    "Vary": re.compile(r"(?<![\w-])cookie\b", re.I),
}
# Hosts of fonts, scripts and images mark them as private for every visitor.
_EMBEDDED = re.compile(r"image/|font/|text/css|[^;]*(?:font|script)", re.I)

#: A response's URL, and the URLs of the files and frames that it embeds or leads to.
_Use = tuple[str, tuple[str, ...]]


class SignInTracker:
    """The evidence, gathered during one import, on which captures were made while signed in."""

    def __init__(self, scratch: Path) -> None:
        # Most archives were made with no cookie, so what each response uses is read back only if need be.
        self._uses = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self._has_doubts = False
        #: Numbers stand for the sets of cookies in that file.
        self._numbers: dict[Cookies, int] = {}
        self.origins = CookieOrigins()
        self._by_cookies: dict[Cookies, list[_Use]] = defaultdict(list)
        self._signed_in: list[_Use] = []
        #: The cookies whose page offered to sign out, and the cookies whose response was marked as private.
        self._signed_in_cookies: set[str] = set()
        self._private_cookies: set[str] = set()
        #: The stand-ins for unknown cookies whose page offered to sign in.
        self._signed_out_cookies: set[str] = set()
        #: Maps a URL to the URLs of its revisit records, which are as private as it is.
        self._copies: dict[str, list[str]] = defaultdict(list)

    def note(self, response: ArchivedResponse, url: str, parts: Iterable[str], page: Page | None = None) -> None:
        number = None if response.signed_in else self._numbers.setdefault(response.cookies, len(self._numbers))
        pickle.dump((number, url, tuple(parts)), self._uses)
        self._has_doubts |= bool(response.signed_in or response.cookies or response.copy_of)
        if response.copy_of:
            self._copies[response.copy_of].append(url)
        state, is_unknown = page.sign_in_state if page else SignInState.PLAIN, are_unknown(response.cookies)
        if state == SignInState.SIGNED_IN:
            self._signed_in_cookies |= response.cookies
        elif is_unknown and state == SignInState.SIGNED_OUT and not account.is_sign_in(url):
            self._signed_out_cookies |= response.cookies
        elif _is_private(response.headers) and not (is_unknown and _EMBEDDED.match(response.content_type)):
            self._private_cookies |= response.cookies

    def settle(self, catalog: Catalog, job_id: int, is_page: Callable[[str], bool], *, is_complete: bool) -> int:
        """Mark the job's captures, and return how many of its URLs are signed in. A page never inherits the mark."""
        with catalog.reading() as connection:
            if not (self._has_doubts or media.has_signed_in(connection, 0)):
                return 0
        self._read_uses()
        private, marked, parts = self._classify(is_page)
        public, anonymous = set[str](), set[str]()
        if is_complete:
            public = marked - private
            # An earlier job may have got these while signed in. Now an anonymous visitor has got them too.
            anonymous = {url for url, _ in self._by_cookies[frozenset()]} - marked - private - parts
        return imports.mark_signed_in(catalog, job_id, public=public, anonymous=anonymous, private=parts)

    def close(self) -> None:
        self._uses.close()

    def _read_uses(self) -> None:
        end, cookies = self._uses.tell(), list(self._numbers)
        self._uses.seek(0)
        while self._uses.tell() < end:
            number, url, parts = pickle.load(self._uses)
            some = self._signed_in if number is None else self._by_cookies[cookies[number]]
            some.append((sys.intern(url), tuple(map(sys.intern, parts))))

    def _classify(self, is_page: Callable[[str], bool]) -> tuple[set[str], set[str], set[str]]:
        """Three sets of URLs: with a private response; marked provisionally; and used only by private responses."""
        # Many sites mark everything as private, even for an anonymous visitor who has just been given a cookie.
        secret = self._signed_in_cookies | (self._private_cookies - self._signed_out_cookies - self.origins.anonymous())
        closed, others = list(self._signed_in), list[_Use]()
        for cookies, some in self._by_cookies.items():
            (others if cookies.isdisjoint(secret) else closed).extend(some)
        private = {url for url, _ in closed}
        copies = {copy for url in private for copy in self._copies.get(url, ())}
        marked = {url for cookies, some in self._by_cookies.items() if cookies for url, _ in some}
        marked |= {copy for some in self._copies.values() for copy in some}
        if not closed:
            return set(), marked, set()
        # A private photo may come from a host that gets no cookie. The logo stays public, as public pages use it too.
        uses: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for url, parts in others:
            if url in copies:
                closed.append((url, parts))
            else:
                uses[url] += parts
        used = set(_reached((part for _, parts in closed for part in parts), uses, is_page))
        used -= set(_reached((part for url in uses.keys() - used for part in uses[url]), uses, is_page))
        return private | copies, marked, used


def _reached(first: Iterable[str], uses: dict[str, tuple[str, ...]], is_page: Callable[[str], bool]) -> Iterator[str]:
    waiting, seen = list(set(first)), set[str]()
    while waiting:
        if (url := waiting.pop()) not in seen and not is_page(url):
            seen.add(url)
            waiting += uses.get(url, ())
            yield url


def _is_private(headers: Stored) -> bool:
    return any(name in _IS_PRIVATE and _IS_PRIVATE[name].search(value) for name, value in headers)
