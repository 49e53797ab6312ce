"""Reads the record or the product of a page that is in the vault. These functions run in a worker process."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pigcrawl.extract import packed
from pigcrawl.extract.records.page_records import read_record
from pigcrawl.extract.shop.shop_page import read_shop_page


class StoredHtml(NamedTuple):
    """A stored page: its file in the vault, and its content type."""

    path: Path
    content_type: str

    def read(self) -> bytes:
        """The file's bytes. Raises ValueError if they do not match the digest in its name."""
        with suppress(packed.DamagedError):
            if self.path.name.startswith(hashlib.sha256(body := packed.read(self.path)).hexdigest()):
                return body
        raise ValueError("damaged")


def record(html: StoredHtml | None, known: dict[str, Any], extractor: Path | None) -> dict[str, Any]:
    return read_record(html.read() if html else b"", html.content_type if html else "", known, extractor)


def shop_page(html: StoredHtml, url: str) -> dict[str, Any]:
    return read_shop_page(html.read(), url, html.content_type)
