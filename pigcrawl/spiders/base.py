"""The spider that the page spiders are made of."""

import logging
from collections.abc import AsyncIterator, Callable, Mapping
from functools import partial
from typing import Any, ClassVar, Self, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response, TextResponse
from twisted.python.failure import Failure

from pigcrawl.crawl import failures
from pigcrawl.crawl.auth.session import Sessions
from pigcrawl.crawl.entry import Entry
from pigcrawl.crawl.fetch import headers, requests
from pigcrawl.crawl.fetch.transfer import TRANSFER, Transfer
from pigcrawl.crawl.job.setup import Setup, refusing
from pigcrawl.crawl.job.starting import check
from pigcrawl.crawl.job.tickets import arguments_for
from pigcrawl.crawl.policy import Policy, Refusal
from pigcrawl.crawl.recrawl.corrections import Corrections
from pigcrawl.crawl.responses.hooks import Hooks
from pigcrawl.crawl.responses.reader import Reader
from pigcrawl.crawl.responses.rendering import Renderer
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.walls import truncation
from pigcrawl.crawl.walls.lockouts import Lockouts
from pigcrawl.crawl.walls.probes import Probes
from pigcrawl.errors import PigcrawlError, StorageError
from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.html.account import SignInState, is_sign_in
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.http.headers import SUCCESS, Stored
from pigcrawl.extract.http.headers import stored as stored_headers
from pigcrawl.extract.urls import identity
from pigcrawl.items import WALLS, Item, Outcome, Type
from pigcrawl.params import MODES, Arguments
from pigcrawl.seeds.seeds import WEB_FORM, GivenSeeds, web_seed
from pigcrawl.store.catalog.crawls.addresses import Address, Mark
from pigcrawl.store.catalog.writing.writer import Capture

logger = logging.getLogger(__name__)

_ADDON = "pigcrawl.addon.Addon"


class SiteWalker(Spider):
    """Follows links from the seeds, and yields an item for each thing of a type in `keeps`."""

    keeps: frozenset[Type] = frozenset({Type.PAGE})
    #: Whether its pages are those that feeds and sitemaps list, and not those that other pages link to.
    only_entries: ClassVar[bool] = False
    argument_model: ClassVar[type[Arguments]] = Arguments
    rules_class: ClassVar[Callable[..., Policy]] = Policy
    #: What `read_seed` takes, for the message about what it does not.
    seed_form: ClassVar[str] = WEB_FORM
    read_seed = staticmethod(web_seed)
    run: Run
    sessions: Sessions
    lockouts: Lockouts
    corrections: Corrections
    reader: Reader
    hooks: Hooks

    def __init__(self, **given: Any) -> None:
        super().__init__()
        self.arguments = self.argument_model.parse(given)
        check(self.arguments)
        # The transfers that wait for another try, with what they have got so far.
        self._broken: dict[Address, Transfer] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """Exits with one line if the job cannot start."""
        with refusing():
            if not any(_ADDON in str(addon) for addon in crawler.settings.getdict("ADDONS")):
                raise PigcrawlError(f'nothing would be kept: add ADDONS = {{"{_ADDON}": 100}} to the settings')
            # scrapyd adds `_job`, and `_version` if the project has versions.
            of_scrapyd: dict[str, Any] = {name: kwargs.pop(name) for name in ("_job", "_version") if name in kwargs}
            setup = Setup.read(crawler.settings, of_scrapyd.get("_job"))
            given = arguments_for(setup.wish.ticket, setup.home) if setup.wish.ticket else kwargs
            spider = super().from_crawler(crawler, *args, **given)
            vars(spider).update(of_scrapyd)
            spider.run = Run(crawler, spider, setup)
        spider.hooks = Hooks(spider.follows, spider.fields, spider.run.recorder.note)
        spider.run.rules.follows = spider.hooks.follows
        renderer = Renderer(crawler, spider.run)
        # The screenshots that follow have a browser of their own.
        spider.run.last_steps.append(renderer.close)
        crawler.signals.connect(renderer.close, signals.spider_closed)
        spider.reader = Reader(spider.run, renderer)
        spider.sessions = Sessions(spider.run.frontier, spider.run.outcomes, spider._look_again)
        probes = Probes(crawler, spider.run, spider.reader)
        spider.lockouts = Lockouts(spider.run, spider.reader, probes)
        spider.corrections = Corrections(spider.run, probes, spider.lockouts.walls)
        crawler.signals.connect(spider._spider_error, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[Item]:
        """The scheduler makes the requests. A resumed job yields its earlier items, so that an export is whole."""
        with self.run.stopping_at_errors():
            async for item in self.reader.earlier_items():
                yield item

    def command(self, given: GivenSeeds) -> dict[str, Any]:
        """What tells its job from others, for `Claim`. A subclass's job has the mode of the spider that it extends."""
        ours = (vars(each).get("name") for each in type(self).__mro__ if each.__module__.startswith("pigcrawl."))
        mode = next(filter(None, ours), self.name)
        spider = self.name if self.name != mode or mode not in MODES else None
        seeds = [seed.name for seed in given.seeds]
        return {"mode": mode, "seeds": seeds, "arguments": self.arguments.defining(), "spider": spider}

    def follows(self, url: str) -> bool:
        """For a subclass: whether to follow a link to this page, which is within the scope."""
        return True

    def fields(self, response: TextResponse) -> Mapping[str, Any]:
        """For a subclass: more fields for a page, which the job keeps."""
        return {}

    def request_for(self, address: Address) -> Request:
        run, transfer = self.run, self._broken.pop(address, None)
        if transfer is None:
            copy = run.copies.of(
                address.url, run.frontier.hosts.of(address.url).upcoming(), signed_in=run.is_signed_in(address)
            )
            transfer = Transfer(address, run.rules, run.spool, copy, run.cookies.secrets)
            if begun := run.partials.pop(address.url, None):
                transfer.take_up(begun)
        request = self._request(address, **{TRANSFER: transfer})
        request.headers.update(run.script_headers.get(address, {}))
        request.headers.update(transfer.request_headers())
        return request

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Item]:
        transfer: Transfer = response.meta[TRANSFER]
        address = transfer.address
        address.status = response.status
        stored = stored_headers(headers.pairs(response.headers), address.url, self.run.cookies.secrets)
        if response.status < 400:
            self.run.frontier.hosts.of(address.url).recover()
        if requests.is_redirect(response):
            transfer.body.discard()
            self._redirected(address, stored, *self._location(address, response))
            return
        try:
            if response.status not in SUCCESS:
                raise failures.of_status(response)
            if transfer.headers is None:
                # A middleware answered in the download handler's place.
                transfer.start(response.status, response.headers, is_verbatim=False)
                transfer.write(response.body)
            entry, item = await self.reader.read(transfer, stored)
            if entry.page:
                if await self._holds(transfer, entry.page):
                    return
                await truncation.check(transfer)
                if await self.lockouts.walls.check_page(transfer, entry.page) and entry.refresh:
                    # A signpost must not take the place of the page that has moved.
                    entry.discard()
                    self._redirected(address, stored, entry.refresh, entry.written.get(entry.refresh))
                    return
                self.lockouts.opened(address)
                if entry.rendered:
                    response = response.replace(body=entry.rendered.read(), headers={"Content-Type": RENDERED})
                await self.examine(entry, item, response)
                if entry.unwanted:
                    self.run.recorder.expect(entry)
                    self.run.recorder.settle(entry, (Outcome.SKIPPED, entry.unwanted))
                    return
                if type(self).fields is not SiteWalker.fields:
                    entry.findings["fields"] = self.hooks.fields(response, content_type(response))
                entry.findings = identity.without_secrets_within(entry.findings, self.run.cookies.secrets)
                item.update(cast(Item, entry.findings))
                item.update(item.pop("fields", {}))  # type: ignore[typeddict-item]
                await self.enrich(item, response)
            else:
                await self.lockouts.walls.check_file(transfer)
            self.run.cookies.hide_in(item)
            # These go first: were the page saved without them, nothing would ever bring them back.
            derived = await self.reader.derived_items(entry)
        except (Refusal, StorageError, failures.Interrupted) as error:
            self._give_up(transfer, error)
            return
        self.run.recorder.expect(entry)
        for each in (*derived, item):
            yield each

    async def examine(self, entry: Entry, item: Item, response: Response) -> None:
        """Give a page's entry its `findings` and `leads`, or say why it is `unwanted`. May raise Refusal."""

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

    async def _holds(self, transfer: Transfer, page: Page) -> bool:
        """Whether the page has to wait, since it may be what a stranger gets. Raises Refusal."""
        address, copy = transfer.address, transfer.copy
        if self._is_watched(address) and not is_sign_in(address.url):
            if page.look == SignInState.WALL or (page.refresh and is_sign_in(page.refresh)):
                raise Refusal(Outcome.FAILED, "sign_in_required")
            has_changed = page.look == SignInState.SIGNED_OUT or (copy and 2 * transfer.body.size < copy.size)
            is_odd = page.look != SignInState.SIGNED_IN and has_changed
            if is_odd and copy and copy.type == Type.PAGE and (path := await copy.path()):
                kind = dict(copy.headers).get("Content-Type", "")
                before = await self.reader.look(path.read_bytes(), address.url, kind)
                if before == SignInState.SIGNED_IN:
                    self.sessions.expect_greeting(address)
            return self.sessions.holds_page(address, page)
        return False

    def _request(self, address: Address, **meta: Any) -> Request:
        meta[requests.WRITTEN] = address.written
        return requests.build(address.url, address, self.run.seeds[address.seed], self.parse, self._failed, **meta)

    def _redirected(self, address: Address, stored: Stored, target: str | None, written: str | None) -> None:
        def follow() -> None:
            outcomes.redirected(address, capture, written)
            self.lockouts.redirected(address)

        outcomes, capture = self.run.outcomes, Capture(address.url, None, address.status, stored, location=target)
        capture.signed_in = self.run.is_signed_in(address)
        if not target or not self._is_watched(address):
            follow()
        elif is_sign_in(target) and not is_sign_in(address.url):
            self.sessions.hold(address, partial(outcomes.refuse, address, Refusal(Outcome.FAILED, "sign_in_required")))
        elif not self.sessions.holds_redirect(address, target, follow):
            follow()

    def _location(self, address: Address, response: Response) -> tuple[str | None, str | None]:
        """Where it redirects, and how it wrote that. A server may insist on its own spelling."""
        written = requests.location(response)
        return written and identity.clean(written, address.url, self.run.cookies.secrets).url, written

    def _give_up(self, transfer: Transfer, error: BaseException | None) -> None:
        address, refusal = transfer.address, self.lockouts.walls.reconsider(transfer, failures.as_refusal(error))
        if self.run.is_signed_in(address):
            self.run.frontier.add_mark(address, Mark.AS_A_MEMBER)
        if isinstance(error, StorageError):
            self.run.stop(error)
        elif isinstance(error, failures.Interrupted):
            transfer.put_away()
            return
        elif transfer.is_outdated:
            self.run.frontier.retry(address, 0)
        elif transfer.is_reused and transfer.copy and transfer.copy.vault and refusal.reason in WALLS:
            # The stored copy is a wall itself, so its validators say nothing about the page.
            transfer.copy.vault, self._broken[address] = None, transfer
            self.run.frontier.retry(address, 0)
            return
        elif self._is_watched(address) and self.sessions.doubts(address, refusal):
            self.sessions.hold(address, partial(self.run.outcomes.refuse, address, refusal))
        else:
            if refusal.reason == "error":
                logger.warning("Could not read %s: %r", address.url, error)
            if self.run.outcomes.failed(address, refusal, has_advanced=transfer.has_advanced):
                self._broken[address] = transfer
                return
            self.lockouts.failed(address)
        transfer.body.discard()

    def _is_watched(self, address: Address) -> bool:
        """Whether its answer may show that the user's session has ended."""
        return self.run.cookies.covers(address.url) and self.run.rules.scope.is_own_site(address.url)

    async def _look_again(self, address: Address) -> SignInState | None:
        try:
            response = await self.crawler.engine.download_async(self._request(address))
            if requests.is_redirect(response):
                target = self._location(address, response)[0]
                return None if target and identity.key(target) == identity.key(address.url) else SignInState.WALL
            if response.status in SUCCESS:
                return await self.reader.look(response.body, address.url, content_type(response))
        except (Refusal, failures.Interrupted, IgnoreRequest):
            return None
        return SignInState.WALL if failures.of_status(response).reason in failures.DENIED else None


def content_type(response: Response) -> str:
    return headers.value(response.headers, "Content-Type")
