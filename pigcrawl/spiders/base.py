"""The spider that all of ours extend."""

from collections.abc import AsyncIterator, Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse
from scrapy.settings import BaseSettings

from pigcrawl.crawl.feeds.feed_items import FeedItems
from pigcrawl.crawl.feeds.sources import Sources
from pigcrawl.crawl.fetch import headers
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.job.setup import Setup, argument_defaults, exit_if_refused
from pigcrawl.crawl.job.tickets import arguments_for
from pigcrawl.crawl.parsers import Parsers
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.responses import preview
from pigcrawl.crawl.responses.hooks import ITEM, Hooks
from pigcrawl.crawl.responses.linked import PAGE_SECONDS
from pigcrawl.crawl.run import Run, SpiderParts
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract.boilerplate.hiding import nothing_linked
from pigcrawl.items import Type
from pigcrawl.params import MODES, NO_SEEDS, Arguments

T = TypeVar("T")

_ADDON = "pigcrawl.addon.Addon"


class SiteWalker(Spider):
    """A spider that follows links from its seeds, and yields an item for each page or file of a type in `keeps`.

    It makes no requests itself: the scheduler builds them from the job's frontier.
    """

    keeps: frozenset[Type] = frozenset({Type.PAGE})
    argument_model: ClassVar[type[Arguments]] = Arguments
    #: How the mode crawls, how it finds feeds, and what it takes from their entries.
    policy_class: ClassVar[type[Policy]] = Policy
    sources_class: ClassVar[type[Sources]] = Sources
    feed_items_class: ClassVar[type[FeedItems]] = FeedItems

    setup: Setup
    #: The lifecycle extension sets this. It stays None under `scrapy parse`, `shell`, `fetch` and `check`.
    run: Run | None = None

    def __init__(self, **given: Any) -> None:
        super().__init__()
        self._given, self.arguments = given, self.argument_model.parse(given, needs_seeds=False)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """Make the spider. A wrong argument ends the process with one line."""
        with exit_if_refused():
            if not any(_ADDON in str(addon) for addon in crawler.settings.getdict("ADDONS")):
                raise PigcrawlError(f'nothing would be kept: add ADDONS = {{"{_ADDON}": 100}} to the settings')
            # scrapyd adds `_job`, and `_version` if the project has versions.
            of_scrapyd: dict[str, Any] = {name: kwargs.pop(name) for name in ("_job", "_version") if name in kwargs}
            setup = Setup.read(crawler.settings, of_scrapyd.get("_job"))
            given = arguments_for(setup.selector.ticket, setup.home) if setup.selector.ticket else kwargs
            spider = super().from_crawler(crawler, *args, **given)
        vars(spider).update(of_scrapyd)
        crawler.signals.connect(spider.parsers.close, signals.spider_closed)
        return spider

    def configure(self, settings: BaseSettings) -> None:
        """Take Scrapy's settings and `start_urls` as the arguments' defaults. The add-on calls this."""
        with exit_if_refused():
            self.setup, defaults = Setup.read(settings, getattr(self, "_job", None)), argument_defaults(settings)
            if self.setup.selector.ticket:
                # The job is already saved, and a default that chooses what to keep would make it another job.
                defaults = {name: value for name, value in defaults.items() if name in self.argument_model.incidental}
            if not self.arguments.has_seeds:
                defaults["url"] = self.start_urls
            given = {name: value for name, value in self._given.items() if value not in ("", None)}
            self.arguments = self.argument_model.parse(defaults | given, needs_seeds=False)
            self.policy.check()

    @cached_property
    def parsers(self) -> Parsers:
        return Parsers()

    @cached_property
    def hooks(self) -> Hooks:
        return Hooks(self)

    @cached_property
    def policy(self) -> Policy:
        return self.policy_class(self.arguments, self.keeps, self.hooks.follows)

    def parts(self) -> SpiderParts:
        """What a run is built from. A subclass's job has the mode of the spider that it extends."""
        ours = (vars(each).get("name") for each in type(self).__mro__ if each.__module__.startswith("pigcrawl."))
        mode = next(filter(None, ours), self.name)
        subclass = self.name if self.name != mode or mode not in MODES else None
        if not (self.arguments.has_seeds or ("start" in self.hooks.overridden and self.policy.can_start_empty)):
            raise ArgumentError(NO_SEEDS + (", or give the spider start_urls" if subclass else ""))
        feeds = self.sources_class, self.feed_items_class
        return SpiderParts(mode, subclass, self.setup, self.policy, self.hooks, self.parsers, *feeds)

    def note(self, line: str) -> None:
        """Add a line to the job's summary."""
        self.run.notes.add(line) if self.run else self.logger.warning("%s", line)

    async def read_with_linked_files(
        self, step: Callable[..., T], item: CrawledItem, response: Response, *more: object
    ) -> T:
        """For a mode: `LinkedTexts.read`. Outside a crawl, `step` gets no linked file."""
        if self.run:
            return await self.run.linked_texts.read(step, item, response, *more)
        page = response.body, item["url"], content_type(response)
        return await self.parsers.call(PAGE_SECONDS, step, *page, *more, nothing_linked)

    async def start(self) -> AsyncIterator[Any]:
        """Yield the items that a resumed job has already kept, so that its export is whole."""
        async for item in self.run.job.earlier_items(self.run.frontier.kept_before) if self.run else super().start():
            yield item

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        """Yield the page's item. For a response from outside the crawl, also yield a request for each link."""
        if response.request and ITEM in response.meta:
            self.hooks.has_called_super = True
            yield response.meta[ITEM]
        else:
            for output in await preview.parse(response, self.policy, self.parsers, self.hooks):
                yield output

    def follows(self, url: str) -> bool:
        """For a subclass: whether to follow a link to this page, which is within the scope."""
        return True

    def fields(self, response: TextResponse) -> Mapping[str, Any]:
        """For a subclass: more fields for a page, which the job keeps."""
        return {}

    async def examine_file(self, item: CrawledItem) -> None:
        """For a mode: as `examine`, for an item of the type `file`."""

    async def examine(self, item: CrawledItem, response: Response) -> None:
        """For a mode: add fields or `findings` to a page's item, score its links, or give it a `skip_reason`.

        May raise Refusal.
        """


def content_type(response: Response) -> str:
    return headers.value(response.headers, "Content-Type")
