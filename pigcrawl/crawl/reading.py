"""From a body to an item. Whatever looks inside crawled bytes runs in a worker process."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from pigcrawl.crawl.recorder import Entry
from pigcrawl.crawl.rules import Refusal, expected_type
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.transfer import PAGE_LIMIT, Transfer
from pigcrawl.crawl.workers import TooSlowError, WorkerError
from pigcrawl.errors import NotFoundError
from pigcrawl.extract import text, urls
from pigcrawl.extract.css import read_stylesheet
from pigcrawl.extract.dimensions import dimensions
from pigcrawl.extract.embeds import refresh_target
from pigcrawl.extract.formats import Format
from pigcrawl.extract.page import read_page
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Item, Outcome, Type
from pigcrawl.store import captures
from pigcrawl.store.body import Body

logger = logging.getLogger(__name__)

T = TypeVar("T")

#: Seconds of processor time for one page, stylesheet or picture.
PARSE_SECONDS = 10
# A page with less text than this is only there for its refresh, which then counts as a redirect.
_SIGNPOST = 500
_REPLAYED_AT_ONCE = 200


class Reader:
    def __init__(self, run: Run) -> None:
        self._run = run

    async def read(self, transfer: Transfer, headers: list[tuple[str, str]], content_type: str) -> tuple[Entry, Item]:
        """Raises Refusal if the body is not wanted, or cannot be parsed."""
        entry = Entry(transfer.address, transfer.finish(), transfer.body, headers)
        if transfer.is_only_listed:
            transfer.body.discard()
            entry.body = None
        item = self._item(entry)
        if entry.body:
            await self._look_inside(entry, entry.body, item, content_type)
        return entry, item

    async def derived_items(self, source: Entry) -> list[Item]:
        """The items that need no request: pictures written into the page, and media that is only listed."""
        run, items = self._run, []
        for url, content in source.inline.items():
            if address := run.frontier.claim(source.address, Reference(url, Role.IMAGE), source.contexts.get(url)):
                transfer = Transfer(address, run.rules, run.spool)
                try:
                    transfer.write(content)
                    entry, item = await self.read(transfer, [], "")
                except Refusal as refusal:
                    run.outcomes.refuse(address, refusal)
                    continue
                run.recorder.expect(entry)
                items.append(item)
        for reference in () if run.rules.arguments.download else source.references:
            type = expected_type(*reference)
            context = source.contexts.get(reference.url)
            if run.rules.only_lists(type) and (address := run.frontier.claim(source.address, reference, context)):
                entry = Entry(address, Format(type, "", ""))
                run.recorder.expect(entry)
                items.append(self._item(entry))
        return items

    def earlier_items(self) -> Iterator[Item]:
        run = self._run
        for start in range(0, len(run.kept_before), _REPLAYED_AT_ONCE):
            with run.catalog.reading() as connection:
                items = captures.kept_items(connection, run.job.id, run.kept_before[start : start + _REPLAYED_AT_ONCE])
            for item in items:
                if run.job.keywords:
                    item["keywords"] = run.job.keywords
                if "sha256" in item:
                    with suppress(NotFoundError):
                        item["path"] = str(run.vault.path(item["sha256"]))
                yield item

    def _item(self, entry: Entry) -> Item:
        address = entry.address
        item = Item(url=address.url, type=str(entry.format.type))
        if address.status:
            item["status"] = address.status
        if entry.body:
            item["mime"], item["size"] = entry.format.mime, entry.body.size
        if address.referrer:
            item["referrer"] = address.referrer
        if address.context and entry.format.type != Type.PAGE:
            item["context"] = address.context
        if self._run.job.keywords:
            item["keywords"] = self._run.job.keywords
        return item

    async def _look_inside(self, entry: Entry, body: Body, item: Item, content_type: str) -> None:
        url, (type, mime, _) = entry.address.url, entry.format
        if type == Type.PAGE:
            page = await self._parse(read_page, body.read(), url, content_type)
            item.update(
                {
                    "title": page.title,
                    "description": page.description,
                    "language": page.language,
                    "text": page.text,
                    "sightings": page.sightings,
                }
            )
            if header := refresh_target(dict(entry.headers).get("Refresh", "")):
                page.refresh = urls.resolve(url, header)
                page.references += [Reference(page.refresh, Role.LINK)] if page.refresh else []
            entry.refresh = page.refresh if len(page.text) < _SIGNPOST else None
            entry.references, entry.inline = page.references, page.inline
            entry.contexts = {sighting["url"]: sighting["context"] for sighting in reversed(page.sightings)}
        elif type == Type.IMAGE:
            # A damaged picture is kept all the same.
            with suppress(Refusal):
                if size := await self._parse(dimensions, body.source(), mime):
                    item["width"], item["height"] = size
        elif body.size > PAGE_LIMIT:
            return
        elif entry.address.roles & Role.STYLE or mime == "text/css":
            with suppress(Refusal):
                entry.references = await self._parse(read_stylesheet, body.read(), url, content_type)
        elif type == Type.FILE and mime.startswith("text/"):
            item["text"] = text.decode(body.read(), content_type, url)[1]

    async def _parse(self, function: Callable[..., T], *arguments: object) -> T:
        try:
            return await self._run.parsers.call(function, *arguments, seconds=PARSE_SECONDS)
        except TooSlowError:
            raise Refusal(Outcome.FAILED, "too_slow_to_parse") from None
        except WorkerError as error:
            logger.debug("%s failed: %s", function.__name__, error)
            raise Refusal(Outcome.FAILED, "unreadable") from None
