"""Turning an item that is not ours into one that is, so that it takes the same path through the pipelines."""

import html
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from itemadapter import ItemAdapter

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.frontier.table import UrlTable
from pigcrawl.crawl.item import Content, CrawledItem
from pigcrawl.crawl.notes import Notes
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.extract import formats, urls
from pigcrawl.extract.html.text import storable
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.vault.body import Body

logger = logging.getLogger(__name__)

_UTF8 = "; charset=utf-8"


class Intake:
    """The converter for the items of another project's own spider. docs/reuse.md lists the fields that it reads."""

    def __init__(self, table: UrlTable, parsers: Parsers, spool: Path, notes: Notes) -> None:
        self._table, self._parsers, self._spool, self._notes = table, parsers, spool, notes
        self._secrets: Collection[str] = ()
        self._unusable = 0

    async def convert(self, theirs: ItemAdapter) -> CrawledItem | None:
        """None if the item has no URL or no content. May raise StorageError or OSError."""
        if not (url := clean_url(theirs.get("url"), self._secrets)) or not (found := _content(theirs)):
            if not self._unusable:
                logger.warning("Items without an http or https `url`, and a `body` or a `text`, are not kept.")
            self._unusable += 1
            self._notes.update(
                "Not kept, for lack of a url and a body or a text: ", f"{self._unusable:,} of the items."
            )
            return None
        data, content_type = found
        (body := Body(self._spool, len(data))).write(data)
        known = self._table.find(url)
        if known and (known.roles or known.sha256) and known.sha256 != body.sha256:
            # A page of quotations may give an item for each.
            known = self._table.find(url := identity.within(url, data))
        address = known or self._table.add(self._new_address(url))
        # Exports take a capture for a response, which must have a status.
        address.sha256, address.status = body.sha256, 200
        headers = [("Content-Type", content_type)] if content_type else []
        item = CrawledItem(address, Content(formats.sniff(body.head, content_type), body, headers))
        # What cannot be read is kept all the same.
        with suppress(Refusal):
            item.fill(await self._parsers.read(address, item.content, self._secrets))
        item.update(identity.without_secrets_within(item | _words(theirs), self._secrets))
        return item

    def _new_address(self, url: str) -> Address:
        return Address(0, url, Role.SEED, 0)


class SubclassIntake(Intake):
    """The converter for the items that a subclass of our spiders makes itself. It keeps only those with a `body`."""

    def __init__(
        self,
        table: UrlTable,
        parsers: Parsers,
        spool: Path,
        notes: Notes,
        is_signed_in: Callable[[Address], bool],
        secrets: Collection[str],
    ) -> None:
        super().__init__(table, parsers, spool, notes)
        self._is_signed_in, self._secrets = is_signed_in, secrets

    async def convert(self, theirs: ItemAdapter) -> CrawledItem | None:
        # A resumed job's earlier items have these two, and `fields` may have given them a `body` as well.
        is_stored = "type" in theirs and "sha256" in theirs
        item = await super().convert(theirs) if "body" in theirs and "url" in theirs and not is_stored else None
        if item is not None:
            item.content.signed_in = self._is_signed_in(item.address)
            item.links.references, item.links.refresh = [], None
        return item

    def _new_address(self, url: str) -> Address:
        return Address(0, url, 0, 0, marks=Mark.CUSTOM)


def clean_url(written: object, secrets: Collection[str] = ()) -> str | None:
    url = urls.resolve("about:blank", str(written or ""))
    return identity.clean(url, secrets=secrets).url if url else None


def as_text(value: object) -> str:
    """Any field's value as text that can be stored. An item loader leaves its values in lists."""
    parts = value if isinstance(value, list | tuple) else [value]
    return storable("\n".join(str(part) for part in parts if part is not None))


def _words(item: ItemAdapter) -> dict[str, str]:
    """The item's own text fields, which take the place of those that are read from its body."""
    return {name: text for name in ("title", "description", "language", "text") if (text := as_text(item.get(name)))}


def _content(item: ItemAdapter) -> tuple[bytes, str] | None:
    """The item's bytes and their content type. Text alone becomes a plain page."""
    body, declared = item.get("body"), item.get("content_type") or ""
    body = body[0] if isinstance(body, list | tuple) and len(body) == 1 else body
    declared = declared.decode("latin-1") if isinstance(declared, bytes) else as_text(declared)
    if isinstance(body, bytes | bytearray | memoryview) and len(body):
        return bytes(body), declared
    if body and (content := as_text(body).encode()):
        return content, formats.sniff(content[: formats.HEAD], declared).mime + _UTF8
    if "text" not in (words := _words(item)):
        return None
    paragraphs = "".join(f"<p>{html.escape(line)}</p>\n" for line in words["text"].splitlines() if line.strip())
    page = (
        f'<!doctype html>\n<meta charset="utf-8">\n<title>{html.escape(words.get("title", ""))}</title>\n{paragraphs}'
    )
    return page.encode(), f"text/html{_UTF8}"
