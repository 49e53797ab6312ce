"""A run of another project's own spider, whose items go through our pipelines."""

import html
import logging
import secrets
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from pigcrawl.crawl.entry import Entry
from pigcrawl.crawl.job.commits import Commits
from pigcrawl.crawl.job.keeper import Keeper
from pigcrawl.crawl.job.setup import Setup
from pigcrawl.extract import formats, urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.html.text import storable
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.ingest import reading
from pigcrawl.items import OF_THE_PIPELINES, Outcome, Type
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.catalog.writing.writer import Batch, Writer
from pigcrawl.store.vault.body import Body
from pigcrawl.workers.processes import WorkerError

logger = logging.getLogger(__name__)

_SECONDS = 30
_UTF8 = "; charset=utf-8"


class Intake(Keeper):
    """Each run is a new job: what to fetch, and whether to resume, is the spider's own affair."""

    def __init__(self, crawler: Crawler) -> None:
        spider = crawler.spider
        assert spider
        setup = Setup.read(crawler.settings, getattr(spider, "_job", None))
        seeds = list(filter(None, map(_address, spider.start_urls))) or [spider.name]
        command = {"mode": jobs.ITEMS, "seeds": seeds, "arguments": {}, "spider": spider.name}
        super().__init__(crawler, setup, **command, key=secrets.token_hex(32))
        row = {"options": {}, "typed_seeds": len(seeds), "keywords": [], "scrapyd_id": setup.wish.scrapyd_id}
        self.job = self._claim.start(row, None)
        #: Those of our pipelines that are on, in order.
        self.stages: list[Callable[[ItemAdapter, Entry], Awaitable[None]]] = []
        self.commits = Commits(Writer(self.catalog, self.vault, self.job.id), self.holds, self.unstored)
        self._batch, self._counts = Batch(), Counter[str]()
        #: The digest of what each address has had.
        self._digests: dict[str, str] = {}
        self._passed = self._passed_before = 0

    async def take(self, item: Any) -> None:
        """Keep it, and give it the pipelines' fields where it has room for them. May raise StorageError or OSError."""
        theirs = ItemAdapter(item)
        if not (url := _address(theirs.get("url"))) or not (found := _content(theirs)):
            if not self._passed:
                logger.warning("Items without an http or https `url`, and a `body` or a `text`, are not kept.")
            self._passed += 1
            return
        content, content_type = found
        (body := Body(self.spool, len(content))).write(content)
        # A page of quotations may give an item for each.
        url = url if self._digests.get(url, body.sha256) == body.sha256 else inline.within(url, content)
        is_new, address = url not in self._digests, Address(len(self._digests), url, Role.SEED, 0)
        self._digests[url] = body.sha256
        headers = [("Content-Type", content_type)] if content_type else []
        entry = Entry(address, formats.sniff(body.head, content_type), body, headers)
        ours = ItemAdapter(await self._describe(entry, content, content_type) | _words(theirs))
        try:
            for stage in self.stages:
                await stage(ours, entry)
        finally:
            entry.discard()
        self._batch.files += filter(None, [entry.file])
        if is_new:
            self._settle(entry, body)
        for name in (name for name in OF_THE_PIPELINES if name in ours and theirs.get(name) is None):
            # Its class may not have the field, or be frozen.
            with suppress(KeyError, AttributeError, ValueError):
                theirs[name] = ours[name]

    async def _describe(self, entry: Entry, content: bytes, content_type: str) -> dict[str, Any]:
        """What cannot be read is kept all the same."""
        type, mime, _ = entry.format
        has_text = len(content) <= formats.PAGE_LIMIT and (type == Type.PAGE or mime.startswith("text/"))
        read = reading.Reading()
        if has_text or type == Type.IMAGE:
            with suppress(WorkerError):
                task = reading.Task(entry.address.url, content, content_type, entry.format)
                read = await self.parsers.call(reading.read, task, seconds=_SECONDS)
        entry.fingerprint = read.fingerprint
        return read.text | dict(zip(("width", "height"), read.size or (), strict=False)) | {"sightings": read.sightings}

    def _settle(self, entry: Entry, body: Body) -> None:
        address = entry.address
        address.outcome = Outcome.STORED if entry.file and entry.file.path else Outcome.LISTED
        address.type, address.sha256, address.settled_at = entry.format.type, body.sha256, int(time.time())
        self._counts.update([address.outcome, address.type])
        self._batch.addresses.append(address.row())
        if entry.capture:
            # Exports take a capture for an answer, which must have a status.
            entry.capture.status = 200
            self._batch.captures[address.number] = entry.capture

    async def _commit(self) -> bool:
        if (unchanged := await self.commits.save(self._take_batch)) is not None:
            self._counts.update({Outcome.STORED: -len(unchanged), Outcome.UNCHANGED: len(unchanged)})
        return unchanged is not None

    def _take_batch(self) -> Batch | None:
        batch, self._batch = self._batch, Batch()
        if not (batch.addresses or batch.files or self._passed > self._passed_before):
            return None
        self._passed_before = self._passed
        notes = [f"Not kept, for lack of a url and a body or a text: {self._passed:,} of the items."]
        batch.job = {"counts": self._counts.copy(), "notes": notes * bool(self._passed)}
        return batch

    def _conclude(self, reason: str) -> tuple[str, list[str]]:
        has_ended = reason == "finished" or reason.startswith("closespider_")
        return "finished" if has_ended and not self.error else "stopped", []


def _address(written: object) -> str | None:
    url = urls.resolve("about:blank", str(written or ""))
    return identity.clean(url).url if url else None


def _text(value: object) -> str:
    """An item loader leaves its values in lists."""
    parts = value if isinstance(value, list | tuple) else [value]
    return storable("\n".join(str(part) for part in parts if part is not None))


def _words(item: ItemAdapter) -> dict[str, str]:
    """They outrank those of its body."""
    return {name: text for name in ("title", "description", "language", "text") if (text := _text(item.get(name)))}


def _content(item: ItemAdapter) -> tuple[bytes, str] | None:
    """Its bytes and their type. Text alone becomes a plain page."""
    body, declared = item.get("body"), item.get("content_type") or ""
    body = body[0] if isinstance(body, list | tuple) and len(body) == 1 else body
    declared = declared.decode("latin-1") if isinstance(declared, bytes) else _text(declared)
    if isinstance(body, bytes | bytearray | memoryview) and len(body):
        return bytes(body), declared
    if body and (content := _text(body).encode()):
        return content, formats.sniff(content[: formats.HEAD], declared).mime + _UTF8
    if "text" not in (words := _words(item)):
        return None
    paragraphs = "".join(f"<p>{html.escape(line)}</p>\n" for line in words["text"].splitlines() if line.strip())
    title = html.escape(words.get("title", ""))
    return (
        f'<!doctype html>\n<meta charset="utf-8">\n<title>{title}</title>\n{paragraphs}'.encode(),
        f"text/html{_UTF8}",
    )
