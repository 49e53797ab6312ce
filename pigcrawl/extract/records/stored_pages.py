"""Reads the record or the product of a page that is in the vault. These functions run in a worker process."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pigcrawl.extract import packed
from pigcrawl.extract.boilerplate.hiding import Linked
from pigcrawl.extract.readable import reading
from pigcrawl.extract.records.page_records import SHOWN_PARTS, read_record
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


def record(
    html: StoredHtml | None, known: dict[str, Any], extractor: Path | None, linked: Linked | None = None
) -> dict[str, Any]:
    """With `linked`, the record also has SHOWN_PARTS."""
    body, content_type = (html.read(), html.content_type) if html else (b"", "")
    fields = read_record(body, content_type, known, extractor)
    if linked and body:
        fields[SHOWN_PARTS] = reading.shown_parts(body, known["url"], content_type, known["text"], linked)
    return fields


def shop_page(html: StoredHtml, url: str) -> dict[str, Any]:
    return read_shop_page(html.read(), url, html.content_type)
