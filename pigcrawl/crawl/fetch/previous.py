"""What the collection already has for a URL, so that a recrawl need not download it again."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from cachetools import LRUCache

from pigcrawl.crawl.fetch import headers
from pigcrawl.crawl.recent import REMEMBERED
from pigcrawl.errors import NotFoundError
from pigcrawl.extract import packed, urls
from pigcrawl.extract.http.headers import Stored
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import history, previous
from pigcrawl.store.catalog.writing import screenshots
from pigcrawl.store.vault.body import StoredBody
from pigcrawl.store.vault.vault import Vault

_AT_ONCE, _KEPT_AHEAD = 50, 2000
_VALIDATORS = ("etag", "last-modified", "date")


@dataclass
class PreviousCapture:
    """The last good capture of a URL."""

    id: int
    type: str
    mime: str
    headers: Stored
    sha256: str
    md5: str
    size: int
    is_rendered: bool
    #: None if its body cannot be reused after a 304.
    vault: Vault | None = None

    async def read(self) -> bytes | None:
        """Its bytes, which are downloaded now if the vault is a bucket. None if its file is lost."""
        with suppress(NotFoundError, packed.DamagedError):
            return await self.vault.aread(self.sha256) if self.vault else None
        return None

    async def as_body(self) -> StoredBody | None:
        """Its file as a body that is not read again, for a large one."""
        is_read = self.type in (Type.IMAGE, Type.FEED)
        with suppress(NotFoundError):
            if self.vault:
                return await asyncio.to_thread(self.vault.body, self.sha256, self.md5, is_read=is_read)
        return None

    def conditions(self) -> dict[str, str]:
        """The headers that ask for the body only if it has changed."""
        stored = headers.restored([pair for pair in self.headers if pair[0].lower() in _VALIDATORS])
        asked = {"If-None-Match": headers.value(stored, "ETag"), "If-Modified-Since": headers.modified(stored)}
        return {name: value for name, value in asked.items() if value and value.isascii() and self.vault}


class PreviousCaptures:
    """A cache of previous captures. A look-up costs as much as a request, so it also covers the URLs that come soon."""

    def __init__(self, catalog: Catalog, vault: Vault) -> None:
        self._catalog, self._vault = catalog, vault
        # Whether each origin has any capture, so that a first crawl pays for no further look-up.
        self._has_any = LRUCache[str, bool](REMEMBERED)
        self._ahead: LRUCache[str, Any] = LRUCache(_KEPT_AHEAD)

    def of(self, url: str, soon: Iterable[str], *, signed_in: bool) -> PreviousCapture | None:
        origin = urls.origin(url)
        if not self._has_any.get(origin, True):
            return None
        if url not in self._ahead:
            # Many sites must not push each other's rows out of the cache.
            count = min(_AT_ONCE, _KEPT_AHEAD // (1 + 2 * len(self._has_any)))
            wanted = [*islice((other for other in soon if other not in self._ahead), count), url]
            with self._catalog.reading() as connection:
                if origin not in self._has_any:
                    self._has_any[origin] = previous.has_captures(connection, origin)
                self._ahead.update(dict.fromkeys(wanted) | history.last_copies(connection, wanted))
        row = self._ahead.pop(url)
        if row is None:
            return None
        copy = PreviousCapture(
            row.id, row.type, row.mime, row.headers, row.sha256, row.md5, row.size, bool(row.rendered)
        )
        # A site may give members another page with the same date.
        if row.in_vault and row.signed_in == signed_in:
            copy.vault = self._vault if not self._vault.is_local or self._vault.place(row.sha256) else None
        return copy

    def has_screenshot(self, copy: PreviousCapture, viewport: str) -> bool:
        with self._catalog.reading() as connection:
            return screenshots.is_taken(connection, copy.id, viewport)

    def words(self, copy: PreviousCapture) -> tuple[str, str]:
        """The title and the text of a previous capture."""
        with self._catalog.reading() as connection:
            return previous.title_and_text(connection, copy.id)
