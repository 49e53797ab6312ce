"""Parsing crawled bytes in worker processes, where a parse that hangs or crashes costs only its own URL."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.item import Content
from pigcrawl.extract import document
from pigcrawl.extract.document import Document, Source
from pigcrawl.extract.feeds.syndication import TOO_LARGE
from pigcrawl.extract.formats import Format
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.items import Outcome, Type
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.workers.processes import USUAL_COUNT, WorkerError, Workers

logger = logging.getLogger(__name__)
T = TypeVar("T")

HTML = Format(Type.PAGE, "text/html", "html")


class Parsers:
    """The worker processes of one spider. Its methods raise Refusal if a parse fails or takes too long."""

    def __init__(self) -> None:
        self._workers = Workers(document.__name__, most=USUAL_COUNT)

    async def read(
        self,
        address: Address,
        content: Content,
        secrets: Iterable[str] = (),
        *,
        is_new: bool = True,
        page_url: str | None = None,
    ) -> Document:
        """Read a body with the reader for its type. Only a page or a feed fails; another file only lacks its text.

        `page_url` is the page that embeds the file. A script's workers are named relative to that.
        """
        body, is_stylesheet = content.body, bool(address.roles & Role.STYLE)
        if not body or not (
            reader := document.reader_for(content.format, body.size, address.url, is_stylesheet=is_stylesheet)
        ):
            return Document()
        content_type, refresh = content.header("Content-Type"), content.header("Refresh")
        source = Source(
            address.url,
            body.source(),
            content_type,
            content.format,
            refresh,
            content.signed_in,
            tuple(secrets),
            is_new,
            page_url,
        )
        try:
            return await self.call(reader.time_limit(body.size), reader.read, source)
        except Refusal as refusal:
            if reader.is_required:
                raise
            if not (is_new and content.format.type == Type.IMAGE):
                return document.unread(source, refusal.reason or "")
        # The header of an image that cannot be decoded may still give its size.
        return Document(size=(await self.read(address, content, is_new=False)).size, fingerprint=b"")

    async def read_html(
        self, body: bytes, url: str, content_type: str, secrets: Iterable[str] = (), *, signed_in: bool = False
    ) -> Page:
        """Read HTML that is not the body of an item, such as a probe's response or a stored copy."""
        reader = document.READERS[Type.PAGE]
        source = Source(url, body, content_type, HTML, signed_in=signed_in, secrets=tuple(secrets))
        return (await self.call(reader.time_limit(len(body)), reader.read, source)).page or Page()

    async def read_blocks(self, body: bytes | Path, url: str, content_type: str, secrets: Iterable[str] = ()) -> Page:
        """Read a page with its `blocks`."""
        size = len(body) if isinstance(body, bytes) else body.stat().st_size
        source = Source(url, body, content_type, HTML, secrets=tuple(secrets))
        return await self.call(3 * document.READERS[Type.PAGE].time_limit(size), document.read_with_blocks, source)

    async def call(self, seconds: float, function: Callable[..., T], *arguments: object) -> T:
        """Run a module-level function in a worker, with so many `seconds` of processor time."""
        try:
            return await self._workers.call(function, *arguments, seconds=seconds)
        except WorkerError as error:
            if str(error) == TOO_LARGE:
                raise Refusal(Outcome.SKIPPED, "too_large") from None
            logger.debug("%s failed: %s", function.__name__, str(error) or error.reason)
            raise Refusal(Outcome.FAILED, error.reason) from None

    def close(self) -> None:
        self._workers.close()
