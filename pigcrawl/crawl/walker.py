"""The spider that the page spiders are made of."""

import logging
from collections.abc import AsyncIterator
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from pigcrawl.crawl import failures, requests
from pigcrawl.crawl.reading import Reader
from pigcrawl.crawl.rules import Refusal
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.transfer import TRANSFER, Transfer
from pigcrawl.errors import PigcrawlError, StorageError
from pigcrawl.items import Item, Outcome, Type
from pigcrawl.params import Arguments
from pigcrawl.store.addresses import Address
from pigcrawl.store.writer import Capture

logger = logging.getLogger(__name__)

_ADDON = "pigcrawl.addon.Addon"


class SiteWalker(Spider):
    """Follows links from the seeds, and yields an item for each thing of a type in `keeps`."""

    keeps: frozenset[Type] = frozenset({Type.PAGE})
    argument_model: ClassVar[type[Arguments]] = Arguments
    run: Run
    _reader: Reader

    def __init__(self, **given: Any) -> None:
        # scrapyd adds `_job`, and `_version` if the project has versions.
        super().__init__(**{name: given.pop(name) for name in ("_job", "_version") if name in given})
        self.arguments = self.argument_model.parse(given)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """Exits with one line if the job cannot start."""
        try:
            spider = super().from_crawler(crawler, *args, **kwargs)
            if not any(_ADDON in str(addon) for addon in crawler.settings.getdict("ADDONS")):
                raise PigcrawlError(f'nothing would be kept: add ADDONS = {{"{_ADDON}": 100}} to the settings')
            spider.run = Run(crawler, spider.name, spider.arguments, spider.keeps)
        except PigcrawlError as error:
            raise SystemExit(f"pigcrawl: {error}") from None
        spider._reader = Reader(spider.run)
        crawler.signals.connect(spider._spider_error, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[Item]:
        """The scheduler makes the requests. A resumed job yields its earlier items, so that an export is whole."""
        for item in self._reader.earlier_items():
            yield item

    def request_for(self, address: Address) -> Request:
        transfer = Transfer(address, self.run.rules, self.run.spool)
        seed = self.run.seeds[address.seed]
        return requests.build(address.url, address, seed, self.parse, self._failed, **{TRANSFER: transfer})

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Item]:
        transfer: Transfer = response.meta[TRANSFER]
        address = transfer.address
        address.status = response.status
        if requests.is_redirect(response):
            capture = Capture(address.url, None, response.status, _headers(response))
            capture.location = requests.location(response)
            self.run.outcomes.redirected(address, capture)
            return
        try:
            if response.status not in requests.SUCCESS:
                raise Refusal(Outcome.FAILED, f"http_{response.status}")
            if not transfer.is_started:
                # A middleware answered in the download handler's place.
                transfer.start(content_type(response), len(response.body))
                transfer.write(response.body)
            entry, item = await self._reader.read(transfer, _headers(response), content_type(response))
            if item["type"] == Type.PAGE:
                await self.enrich(item, response)
            # These go first: were the page saved without them, nothing would ever bring them back.
            derived = await self._reader.derived_items(entry)
        except (Refusal, StorageError) as error:
            self._give_up(transfer, error)
            return
        self.run.recorder.expect(entry)
        for each in (*derived, item):
            yield each

    async def enrich(self, item: Item, response: Response) -> None:
        """Add fields to a page's item."""

    def _failed(self, failure: Failure) -> None:
        self._give_up(failure.request.meta[TRANSFER], failure.value)  # type: ignore[attr-defined]

    def _spider_error(self, failure: Failure, response: Response | Failure | None) -> None:
        if isinstance(response, Response) and (transfer := response.meta.get(TRANSFER)):
            if entry := self.run.recorder.entry({"url": transfer.address.url}):
                self.run.recorder.settle(entry, (Outcome.FAILED, "error"))
            elif transfer.address in self.run.frontier.in_flight:
                self._give_up(transfer, failure.value)

    def _give_up(self, transfer: Transfer, error: BaseException | None) -> None:
        transfer.body.discard()
        if isinstance(error, StorageError):
            self.run.stop(error)
        elif isinstance(error, failures.Interrupted):
            return
        elif transfer.roles != transfer.address.roles:
            # What was refused as a picture may since have been asked for as a page.
            self.run.frontier.retry(transfer.address, 0)
        else:
            refusal = failures.as_refusal(error)
            if refusal.reason == "error":
                logger.warning("Could not read %s: %r", transfer.address.url, error)
            self.run.outcomes.failed(transfer.address, refusal)


def content_type(response: Response) -> str:
    return (response.headers.get(b"Content-Type") or b"").decode("latin-1")


def _headers(response: Response) -> list[tuple[str, str]]:
    """As they are stored: without the cookies."""
    return [
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, values in response.headers.items()
        if not name.startswith(b"Set-Cookie")
        for value in values
    ]
