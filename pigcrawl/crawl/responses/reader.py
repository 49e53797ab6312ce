"""From a body to an item. Whatever looks inside crawled bytes runs in a worker process."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

from pigcrawl.browser.stored_responses import BrowserResponse, as_page
from pigcrawl.crawl.entry import Entry, first_contexts
from pigcrawl.crawl.feeds import feed_items
from pigcrawl.crawl.fetch.previous import PreviousCapture
from pigcrawl.crawl.fetch.transfer import Transfer
from pigcrawl.crawl.policy import Refusal, expected_type
from pigcrawl.crawl.responses.rendering import Renderer
from pigcrawl.crawl.run import Run
from pigcrawl.extract import urls
from pigcrawl.extract.css import read_stylesheet
from pigcrawl.extract.feeds.syndication import TOO_LARGE, read_feed
from pigcrawl.extract.formats import PAGE_LIMIT, PLAYLIST, RENDERED, Format
from pigcrawl.extract.html import inline, text
from pigcrawl.extract.html.account import SignInState
from pigcrawl.extract.html.embeds import refresh_target
from pigcrawl.extract.html.page import Page, read_page
from pigcrawl.extract.html.visitor import remove_visitor
from pigcrawl.extract.http.headers import Stored
from pigcrawl.extract.images import metadata
from pigcrawl.extract.playlists import read_playlist
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls.identity import without_secrets
from pigcrawl.extract.walls import soft_404
from pigcrawl.extract.walls.gists import Gist, known_wall
from pigcrawl.items import SOFT_404, Item, Outcome, Type, Wall, announced
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.content import captures
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.vault.body import Body
from pigcrawl.workers.processes import WorkerError

logger = logging.getLogger(__name__)

T = TypeVar("T")

#: Seconds of processor time to parse anything, and how many more for each megabyte of a page.
PARSE_SECONDS, SECONDS_PER_MB = 3, 0.5
LISTING_SECONDS = 60
# A page with less text than this is only there for its refresh, which then counts as a redirect.
_SIGNPOST = 500
_REPLAYED_AT_ONCE = 200


class Reader:
    def __init__(self, run: Run, renderer: Renderer) -> None:
        self._run, self._renderer = run, renderer

    async def read(self, transfer: Transfer, stored: Stored) -> tuple[Entry, Item]:
        """Raises Refusal if the body is not wanted, cannot be parsed, or is an error in disguise."""
        address = transfer.address
        entry = Entry(address, transfer.finish(), transfer.body, stored, self._run.is_signed_in(address))
        if transfer.is_only_listed:
            transfer.body.discard()
            entry.body = None
        item = await self.describe(entry, transfer.copy)
        if transfer.copy and transfer.copy.size and not transfer.body.size:
            raise Refusal(Outcome.FAILED, "empty")
        if entry.page:
            self._check_page(address, entry.page, transfer.copy)
        elif secrets := self._run.cookies.secrets:
            plain = {url: without_secrets(url, secrets) for url, _ in entry.references}
            entry.references = [Reference(plain[url], role) for url, role in entry.references]
            entry.written = {new: old for old, new in plain.items() if new != old}
        return entry, item

    async def describe(self, entry: Entry, copy: PreviousCapture | None = None) -> Item:
        """The entry's item, from its body. Raises Refusal."""
        item = self._item(entry)
        if entry.body and entry.format.type == Type.PAGE:
            await self._read_page(entry, entry.body, item, copy)
        elif entry.body:
            await self._read_file(entry, entry.body, item, copy)
        return item

    async def page(self, body: bytes, url: str, content_type: str) -> Page:
        """Raises Refusal."""
        return await self._parse(read_page, body, url, content_type)

    async def look(self, body: bytes, url: str, content_type: str) -> SignInState:
        """How a page looks to a visitor who is signed in. Raises Refusal."""
        return (await self._parse(read_page, body, url, content_type, True)).look

    async def derived_items(self, source: Entry) -> list[Item]:
        """The items that need no request: what is written into a page or a feed, and media that is only listed."""
        run, items = self._run, []
        written, role = (source.page.inline, Role.IMAGE) if source.page else (source.made_pages, Role.FRAME)
        for url, content in ((url, content) for url, content in written.items() if url not in source.old_news):
            if address := run.frontier.claim(source.address, Reference(url, role), source.contexts.get(url)):
                run.frontier.announce(address, source.announced.get(url, []))
                transfer = Transfer(address, run.rules, run.spool)
                try:
                    transfer.write(content)
                    entry, item = await self.read(transfer, [])
                except Refusal as refusal:
                    run.outcomes.refuse(address, refusal)
                    continue
                entry.signed_in = source.signed_in
                run.recorder.expect(entry)
                items.append(item)
        for reference in () if run.rules.arguments.download else source.references:
            type = expected_type(*reference)
            context = source.contexts.get(reference.url)
            if run.rules.only_lists(type) and (address := run.frontier.claim(source.address, reference, context)):
                entry = Entry(address, Format(type, "", ""), signed_in=source.signed_in)
                run.recorder.expect(entry)
                items.append(self._item(entry))
        return items

    async def earlier_items(self) -> AsyncIterator[Item]:
        run = self._run
        for numbers in models.chunks(run.frontier.kept_before, _REPLAYED_AT_ONCE):
            with run.catalog.reading() as connection:
                items = captures.kept_items(connection, run.job.id, numbers)
            places = await asyncio.to_thread(run.vault.places, [item["sha256"] for item in items if "sha256" in item])
            for item in items:
                if run.job.keywords:
                    item["keywords"] = run.job.keywords
                if place := places.get(item.get("sha256", "")):
                    item["vault_path"] = str(place)
                yield item

    def _item(self, entry: Entry) -> Item:
        address = entry.address
        item = Item(url=address.url, type=str(entry.format.type))
        if address.status:
            item["status"] = address.status
        if entry.body:
            item["mime"], item["size"] = entry.format.mime, entry.body.size
        if address.referrer and not entry.source:
            item["referrer"] = address.referrer
        if address.context and entry.format.type != Type.PAGE:
            item["context"] = address.context
        if self._run.job.keywords:
            item["keywords"] = self._run.job.keywords
        return cast(Item, item | announced(address.facts))

    async def _read_page(self, entry: Entry, body: Body, item: Item, copy: PreviousCapture | None) -> None:
        url, content_type = entry.address.url, dict(entry.headers).get("Content-Type", "")
        page = await self._parse(read_page, body.read(), url, content_type, entry.signed_in)
        if header := refresh_target(dict(entry.headers).get("Refresh", "")):
            page.refresh = urls.resolve(url, header)
            page.references += [Reference(page.refresh, Role.LINK)] if page.refresh else []
        if self._renderer.wants(entry.address, page) and not _is_wall(page, url, body):
            try:
                page = await self._render(entry, page, as_page(url, body.read(), content_type), copy)
                item["rendered"] = True
            except Refusal as refusal:
                # An empty shell must not take the place of a rendered copy.
                if copy and copy.is_rendered:
                    raise
                self._run.frontier.add_mark(entry.address, Mark.INCOMPLETE)
                if refusal.reason != "no_browser":
                    self._run.recorder.note(f"Could not render {url}, which is kept as the server sent it.")
        entry.page, entry.written = page, remove_visitor(page, url, self._run.cookies.secrets)
        item["title"], item["description"], item["language"] = page.title, page.description, page.language
        item["text"], item["sightings"] = page.text, page.sightings
        entry.references, entry.refresh = page.references, page.refresh if len(page.text) < _SIGNPOST else None
        entry.contexts = first_contexts(page.sightings)

    async def _render(
        self, entry: Entry, original: Page, served: BrowserResponse, copy: PreviousCapture | None
    ) -> Page:
        visit = await self._renderer.render(entry.address, served)
        if visit.has_missed_data:
            if copy and copy.is_rendered:
                raise Refusal(Outcome.FAILED, "render_failed")
            self._run.frontier.add_mark(entry.address, Mark.INCOMPLETE)
        html = visit.html.encode(errors="replace")
        if len(html) > PAGE_LIMIT:
            raise Refusal(Outcome.SKIPPED, "too_large")
        page = await self._parse(read_page, html, served.url, RENDERED, entry.signed_in)
        page.refresh = visit.destination or original.refresh
        going = [Reference(page.refresh, Role.LINK)] if page.refresh else []
        page.references = list(dict.fromkeys([*page.references, *original.references, *visit.references, *going]))
        entry.rendered = Body(self._run.spool, len(html))
        entry.rendered.write(html)
        return page

    async def _read_file(self, entry: Entry, body: Body, item: Item, copy: PreviousCapture | None) -> None:
        url, (type, mime, _) = entry.address.url, entry.format
        content_type = dict(entry.headers).get("Content-Type", "")
        if type == Type.IMAGE:
            await self._read_picture(entry, body, item, is_new=not (copy and copy.sha256 == body.sha256))
        elif type == Type.FEED:
            await self._read_listing(entry, body, item, content_type)
        elif body.size > PAGE_LIMIT:
            return
        elif entry.address.roles & Role.STYLE or mime == "text/css":
            with suppress(Refusal):
                entry.references = await self._parse(read_stylesheet, body.read(), url, content_type)
        elif mime == PLAYLIST.mime:
            with suppress(Refusal):
                entry.references = await self._parse(read_playlist, body.read(), url)
        elif type in (Type.FILE, Type.CODE) and mime.startswith("text/"):
            item["text"] = text.decode(body.read(), content_type, url)[1]

    async def _read_picture(self, entry: Entry, body: Body, item: Item, *, is_new: bool) -> None:
        """A damaged one is kept all the same."""
        source, mime, size = body.source(), entry.format.mime, None
        if is_new:
            entry.fingerprint = b""
            with suppress(Refusal):
                size, entry.fingerprint = await self.call(metadata.SECONDS, metadata.read_picture, source, mime)
        # The size is known even of one that cannot be decoded.
        if not entry.fingerprint:
            with suppress(Refusal):
                size = await self._parse(metadata.read_size, source, mime)
        if size:
            item["width"], item["height"] = size

    async def _read_listing(self, entry: Entry, body: Body, item: Item, content_type: str) -> None:
        listing = await self.call(LISTING_SECONDS, read_feed, body.read(), entry.address.url, content_type)
        if listing is None:
            raise Refusal(Outcome.FAILED, "wrong_type")
        feed_items.take_in(listing, entry, item, self._run.rules, self._run.catalog)

    def _check_page(self, address: Address, page: Page, copy: PreviousCapture | None) -> None:
        if address.roles & Role.SEED or inline.is_inline(address.url):
            return
        is_wanted = self._run.rules.arguments.keep_placeholders
        if not is_wanted and soft_404.is_missing(page, address.url, is_sent=bool(address.hops)):
            raise Refusal(Outcome.FAILED, SOFT_404)
        if address.roles & Role.DOWNLOAD and page.look != SignInState.WALL:
            # A page that is named like a file is part of a site, and has links. A bare message is an error.
            is_bare = address.roles == Role.DOWNLOAD and not page.references
            if is_bare or (copy and copy.type != Type.PAGE):
                raise Refusal(Outcome.FAILED, "wrong_type")
        frontier = self._run.frontier
        if address.roles == Role.DOWNLOAD:
            if not frontier.has_room:
                raise Refusal(Outcome.SKIPPED, "max_pages")
            frontier.in_flight[address] = True

    async def _parse(self, function: Callable[..., T], source: bytes | Path, *arguments: object) -> T:
        seconds = PARSE_SECONDS + (len(source) / 1e6 * SECONDS_PER_MB if isinstance(source, bytes) else 0)
        return await self.call(seconds, function, source, *arguments)

    async def call(self, seconds: float, function: Callable[..., T], *arguments: object) -> T:
        """Run `function` in a worker. Raises Refusal."""
        try:
            return await self._run.parsers.call(function, *arguments, seconds=seconds)
        except WorkerError as error:
            if str(error) == TOO_LARGE:
                raise Refusal(Outcome.SKIPPED, "too_large") from None
            logger.debug("%s failed: %s", function.__name__, str(error) or error.reason)
            raise Refusal(Outcome.FAILED, error.reason) from None


def _is_wall(page: Page, url: str, body: Body) -> bool:
    """A browser would work at a bot check. The words of a cookie banner may be all that an app has before it runs."""
    return known_wall(Gist(page, url), body.read(), is_named=True) not in (None, Wall.CONSENT)
