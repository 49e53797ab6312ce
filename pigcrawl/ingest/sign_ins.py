"""Decides which of an archive's captures were made while signed in. When in doubt, a capture counts as signed in.

Every response to a request that had cookies, or may have had them, is stored as signed in, and the mark is removed when
the import ends. So an import that is cut short errs on the safe side.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pigcrawl.extract.html import account
from pigcrawl.extract.html.account import SignInState
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.http.headers import Stored
from pigcrawl.ingest.cookies import CookieOrigins, are_unknown
from pigcrawl.ingest.responses import ArchivedResponse
from pigcrawl.store import sqlite_files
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

# A row for each response. `parts` are the URLs of the files and frames that it embeds or leads to. A revisit record is
# as private as the URL that it is a `copy_of`.
_SCHEMA = """
    CREATE TABLE responses (url TEXT, parts TEXT, cookies TEXT, copy_of TEXT, is_private INTEGER);
    CREATE TABLE private_parts (url TEXT PRIMARY KEY) WITHOUT ROWID;
"""
# The files that some responses use, directly or through the responses that are not private.
_REACHED = """
    WITH RECURSIVE reached (url) AS (
        SELECT value FROM responses, json_each(parts) WHERE {}
        UNION SELECT value FROM reached CROSS JOIN responses USING (url), json_each(parts)
        WHERE NOT is_private AND NOT is_page(reached.url)
    )
    SELECT url FROM reached WHERE NOT is_page(url)
"""
# A private photo may come from a host that gets no cookie. The logo stays public, as public pages use it too.
_CLASSIFY = f"""
    CREATE INDEX by_url ON responses (url);
    UPDATE responses SET is_private = true WHERE has_a_secret(cookies);
    UPDATE responses SET is_private = true WHERE url IN (
        SELECT url FROM responses WHERE copy_of IN (SELECT url FROM responses WHERE is_private)
    );
    INSERT INTO private_parts {_REACHED.format("is_private")};
    DELETE FROM private_parts WHERE url IN ({_REACHED.format("NOT is_private AND url NOT IN private_parts")});
"""
_NEVER_PRIVATE = "SELECT url FROM responses GROUP BY url HAVING NOT max(is_private)"
_WAS_MARKED = "max(cookies != '[]' OR copy_of IS NOT NULL)"


class SignInTracker:
    """The evidence, gathered during one import, on which captures were made while signed in. Raises StorageError."""

    def __init__(self, scratch: Path) -> None:
        self._path, self._has_doubts = scratch / "responses.db", False
        with sqlite_files.errors(self._path):
            self._file = sqlite_files.scratch(self._path, _SCHEMA)
        self.origins = CookieOrigins(scratch / "cookies.db")
        #: The cookies whose page offered to sign out, and the cookies whose response was marked as private.
        self._signed_in_cookies: set[int] = set()
        self._private_cookies: set[int] = set()
        #: The stand-ins for unknown cookies whose page offered to sign in.
        self._signed_out_cookies: set[int] = set()

    def note(self, response: ArchivedResponse, url: str, parts: Iterable[str], page: Page | None = None) -> None:
        row = url, json.dumps(list(parts)), json.dumps(list(response.cookies)), response.copy_of, response.signed_in
        with sqlite_files.errors(self._path):
            self._file.execute("INSERT INTO responses VALUES (?, ?, ?, ?, ?)", row)
        self._has_doubts |= bool(response.signed_in or response.cookies or response.copy_of)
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
        # Many sites mark everything as private, even for an anonymous visitor who has just been given a cookie.
        secret = self._signed_in_cookies | (self._private_cookies - self._signed_out_cookies - self.origins.anonymous())
        with sqlite_files.errors(self._path):
            self._file.create_function("has_a_secret", 1, lambda cookies: not secret.isdisjoint(json.loads(cookies)))
            self._file.create_function("is_page", 1, is_page)
            self._file.executescript(_CLASSIFY)
        private = self._urls("SELECT url FROM private_parts")
        public = self._urls(f"{_NEVER_PRIVATE} AND {_WAS_MARKED}") if is_complete else ()
        # An earlier job may have got these while signed in. Now an anonymous visitor has got them too.
        unmarked = f"{_NEVER_PRIVATE} AND NOT {_WAS_MARKED} AND url NOT IN private_parts"
        anonymous = self._urls(unmarked) if is_complete else ()
        return imports.mark_signed_in(catalog, job_id, public=public, anonymous=anonymous, private=private)

    def close(self) -> None:
        self._file.close()
        self.origins.close()

    def _urls(self, query: str) -> Iterator[str]:
        with sqlite_files.errors(self._path):
            yield from (url for (url,) in self._file.execute(query))


def _is_private(headers: Stored) -> bool:
    return any(name in _IS_PRIVATE and _IS_PRIVATE[name].search(value) for name, value in headers)
