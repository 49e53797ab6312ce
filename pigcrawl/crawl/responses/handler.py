"""The callback and the errback of the crawl's requests: from a response to items, a redirect, a retry or a failure."""

import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure

from pigcrawl.crawl.auth.credentials import Credentials
from pigcrawl.crawl.auth.session import Sessions
from pigcrawl.crawl.decoration.examiner import Examiner
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import headers, requests, statuses
from pigcrawl.crawl.fetch.receiver import OF_AN_ERROR
from pigcrawl.crawl.fetch.transfer import TRANSFER, Transfer
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.job.outcomes import Outcomes
from pigcrawl.crawl.job.recorder import DROPPED, Recorder
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.crawl.responses.custom import CustomRequests
from pigcrawl.crawl.responses.derived import DerivedItems
from pigcrawl.crawl.responses.downloads import Downloads
from pigcrawl.crawl.responses.hooks import ITEM, Hooks, as_html
from pigcrawl.crawl.responses.linked import LinkedTexts
from pigcrawl.crawl.responses.reader import ItemReader
from pigcrawl.crawl.responses.visits.apps import Moved
from pigcrawl.crawl.responses.visits.renderer import Renderer
from pigcrawl.crawl.stopper import Interrupted, Stopper
from pigcrawl.crawl.walls import truncation
from pigcrawl.crawl.walls.judge import Walls
from pigcrawl.crawl.walls.lockouts import Lockouts
from pigcrawl.errors import StorageError
from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.http.headers import SUCCESS, Stored, stored
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import WALLS, Outcome, Type
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.writing.writer import Capture

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class ResponseHandler:
    """The part that takes each response through the checks and the reader, in order."""

    frontier: Frontier
    hosts: Hosts
    credentials: Credentials
    downloads: Downloads
    reader: ItemReader
    renderer: Renderer
    linked_texts: LinkedTexts
    derived: DerivedItems
    sessions: Sessions
    walls: Walls
    lockouts: Lockouts
    examiner: Examiner
    hooks: Hooks
    custom: CustomRequests
    recorder: Recorder
    outcomes: Outcomes
    stopper: Stopper

    def request_for(self, address: Address) -> Request:
        return self.downloads.request_for(address, callback=self.on_response, errback=self.on_failure)

    async def on_response(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        transfer: Transfer = response.meta[TRANSFER]
        try:
            if (item := await self._read(transfer, response)) is None:
                return
            if item.content.rendered:
                response = response.replace(body=item.content.rendered.read(), headers={"Content-Type": RENDERED})
            if item.page:
                await self.hooks.examine(item, response, self.credentials.secrets)
                await self.examiner.examine(item, item.page)
            elif item["type"] == Type.FILE:
                await self.hooks.examine_file(item, self.credentials.secrets)
            if item.skip_reason:
                self.recorder.settle(item, (Outcome.SKIPPED, item.skip_reason))
                return
            # An unchanged page has its texts from the job that stored it.
            if item.page and not transfer.is_reused:
                await self.linked_texts.save_for(item, response)
            self.credentials.cookies.hide_in(item)
            derived = await self.derived.of(item)
        except Exception as error:
            self._handle_failure(transfer, error)
            if not isinstance(error, Refusal | StorageError | Interrupted):
                raise
            return
        # The derived items go first. A resumed job does not read a saved page again, so they would else be lost.
        for each in derived:
            yield self.recorder.track(each)
        self.recorder.track(item)
        if not (item.page and "parse" in self.hooks.overridden):
            yield item
            return
        async for output in self._parse(item, response, kwargs):
            yield output

    def on_failure(self, failure: Failure) -> None:
        self._handle_failure(requests.of_failure(failure).meta[TRANSFER], failure.value)

    async def _read(self, transfer: Transfer, response: Response) -> CrawledItem | None:
        """The response's item; None if it is a redirect or has to wait. Raises Refusal."""
        address, secrets = transfer.address, self.credentials.secrets
        address.status, kept_headers = response.status, stored(headers.pairs(response.headers), address.url, secrets)
        if response.status < 400:
            self.hosts.of(address.url).recover()
        if requests.is_redirect(response):
            transfer.body.discard()
            written = requests.location(response)
            self._redirected(
                address, kept_headers, written and identity.clean(written, address.url, secrets).url, written
            )
            return None
        if response.status not in SUCCESS and not await self._may_be_a_route(address, response):
            raise statuses.refusal_for(response)
        if transfer.headers is None or (transfer.body.is_in_memory and response.body != transfer.body.read()):
            # A middleware has responded in the download handler's place, or has changed the body.
            transfer.start(response.status, response.headers, is_verbatim=False)
            transfer.write(response.body)
        # A visit makes requests to the same host, and needs the connection.
        self.hosts.disconnect(address)
        try:
            item = await self.reader.read(transfer, kept_headers)
        except Moved as moved:
            transfer.body.discard()
            self._redirected(address, kept_headers, moved.target, None)
            return None
        if not item.page:
            await self.walls.check_file(transfer)
            return item
        if await self.sessions.defers_page(transfer, item.page):
            return None
        await truncation.check(transfer)
        if await self.walls.check_page(transfer, item.page) and (target := item.links.refresh):
            # A page that only refreshes to another URL is recorded as a redirect, so that it replaces no stored page.
            item.content.discard()
            self._redirected(address, kept_headers, target, item.links.written.get(target))
            return None
        self.lockouts.opened(address)
        return item

    async def _may_be_a_route(self, address: Address, response: Response) -> bool:
        content_type = headers.value(response.headers, "Content-Type")
        is_whole_page = response.status == 404 and "html" in content_type and len(response.body) < OF_AN_ERROR
        return is_whole_page and await self.renderer.may_be_a_route(address, response.body, content_type)

    async def _parse(self, item: CrawledItem, response: Response, kwargs: dict[str, Any]) -> AsyncIterator[Any]:
        """Call a subclass's own `parse`. If it raises before it has yielded the page's item, that is kept anyway."""
        response.meta[ITEM], has_yielded, may_come_later = item, False, False
        self.hooks.has_parsed = True
        # A request that is given this `meta` must be handled as any other.
        for key in ("handle_httpstatus_all", "verbatim_url"):
            response.meta.pop(key, None)
        try:
            async for output in self.custom.outputs(item.address, self.hooks.parse, as_html(response), **kwargs):
                if not has_yielded and item.is_source_of(output):
                    has_yielded, output = True, item.with_fields(output) if type(output) is dict else output
                elif output is not None and not self.custom.is_page_request(output):
                    self.frontier.add_mark(item.address, Mark.HAS_CUSTOM_OUTPUT)
                    may_come_later |= isinstance(output, Request)
                yield output
        except Exception:
            if not has_yielded:
                yield item
            raise
        # Another callback may have been given the item. If none yields it, it is settled when the spider is idle.
        if not (has_yielded or may_come_later):
            self.recorder.settle(item, DROPPED)

    def _redirected(self, address: Address, kept_headers: Stored, target: str | None, written: str | None) -> None:
        def follow() -> None:
            self.outcomes.redirected(address, capture, written)
            self.lockouts.redirected(address)

        capture = Capture(address.url, None, address.status, kept_headers, location=target)
        capture.signed_in = self.credentials.is_signed_in(address)
        if not (target and self.sessions.defers_redirect(address, target, follow)):
            follow()

    def _handle_failure(self, transfer: Transfer, error: BaseException | None) -> None:
        address, previous = transfer.address, transfer.previous
        refusal = self.walls.reconsider(transfer, statuses.as_refusal(error))
        if self.credentials.is_signed_in(address):
            self.frontier.add_mark(address, Mark.AS_A_MEMBER)
        if isinstance(error, StorageError):
            self.stopper.stop(error)
        elif isinstance(error, Interrupted):
            transfer.put_away()
            return
        elif transfer.is_outdated:
            self.frontier.retry(address, 0)
        elif transfer.is_reused and previous and previous.vault and refusal.reason in WALLS:
            # The stored copy is a wall itself, so its ETag and its date say nothing about the page.
            previous.vault, self.downloads.interrupted[address] = None, transfer
            self.frontier.retry(address, 0)
            return
        elif not self.sessions.defers_failure(address, refusal):
            is_chosen = address.roles & Role.SEED or address.marks & Mark.CUSTOM
            if refusal.reason == "type_not_kept" and is_chosen and "parse" in self.hooks.overridden:
                self.hooks.note("parse() gets only HTML pages. For other responses, give the request another callback.")
            if refusal.reason == "error":
                logger.warning("Could not read %s: %r", address.url, error)
            is_in_doubt = bool(transfer.doubted) or refusal.reason == "damaged"
            if self.outcomes.retry_or_refuse(address, refusal, transfer.has_advanced, is_in_doubt):
                self.downloads.interrupted[address] = transfer
                return
            self.lockouts.failed(address)
        transfer.body.discard()
