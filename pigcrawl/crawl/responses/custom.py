"""The requests that a subclass of our spiders makes itself. docs/reuse.md says how they behave."""

import asyncio
import inspect
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError, HttpErrorMiddleware
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure

from pigcrawl.crawl import failures
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import requests, statuses
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.notes import UNREAD
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.hosts import Host
from pigcrawl.crawl.politeness.politeness import Politeness
from pigcrawl.crawl.responses.downloads import Downloads
from pigcrawl.crawl.responses.hooks import Hooks
from pigcrawl.crawl.stopper import Interrupted, Stopper
from pigcrawl.extract import formats, urls
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.crawls.addresses import Address, Mark

logger = logging.getLogger(__name__)

# Keys of a request's `meta`: the URL whose callback made it, and its `_Call`.
_PARENT, _CALL = "pigcrawl_parent", "pigcrawl_call"
# The body is held in memory, so it has Scrapy's own default limit even if `max_size` is more.
_MAX_BYTES = 2**30


@dataclass(eq=False)
class _Call:
    """The spider's original request, and its row for the report."""

    request: Request
    address: Address
    #: Whether it, or a request that redirected to it, sent data.
    sends_data: bool
    retries: int = 0
    is_over: asyncio.Event = field(default_factory=asyncio.Event)


class CustomRequests:
    """The gate for a subclass's own requests. It applies the crawl's guards and politeness, and reports each request.

    Scrapy's own middlewares decide on redirects and error statuses, so `meta` keys such as `dont_redirect` work.
    """

    def __init__(
        self,
        crawler: Crawler,
        policy: Policy,
        hooks: Hooks,
        frontier: Frontier,
        downloads: Downloads,
        politeness: Politeness,
        secrets: Collection[str],
        stopper: Stopper,
    ) -> None:
        self._crawler, self._policy, self._hooks, self._frontier = crawler, policy, hooks, frontier
        self._downloads, self._secrets, self._stopper = downloads, secrets, stopper
        self._hosts, self._robots, self._retries = politeness.hosts, politeness.robots, politeness.retries
        #: While true, the crawl waits for the requests from the subclass's `start`, such as a sign-in.
        self.is_starting = "start" in hooks.overridden
        #: Whether a request was not made because its host is suspended. The job is then unfinished.
        self.is_cut_short = False
        self._seen: set[bytes] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        #: The requests that the engine has, and for each host, the line in which the others wait.
        self._sent: set[_Call] = set()
        self._lines: dict[Host, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def is_busy(self) -> bool:
        """Whether a request waits while none is in the engine, which would then take the spider for idle."""
        return bool(self._tasks) and not self._sent

    def is_page_request(self, output: object) -> bool:
        """Whether a callback's output is a plain request for a page, which the frontier can save and make."""
        return isinstance(output, Request) and output.method == "GET" and output.callback in (None, self._hooks.parse)

    def add(self, request: Request) -> bool:
        """Take a request from the scheduler. Returns False if it is dropped, as a duplicate is."""
        if not (url := urls.resolve(request.url, request.url)):
            logger.warning("The spider's request for %.200s is not made: only http and https are.", request.url)
            return False
        plain, written = identity.clean(url, secrets=self._secrets)
        address = self._address_for(plain, request.meta.pop(_PARENT, None))
        if self.is_page_request(request):
            role = formats.role_of_link(url)
            address.depth, role = (0, Role.SEED) if self.is_starting else (address.depth, role)
            self._downloads.use_template(self._frontier.add_custom(address, role), request, written)
            return True
        fingerprint = self._crawler.request_fingerprinter.fingerprint(request)
        if fingerprint in self._seen and not request.dont_filter:
            return False
        self._seen.add(fingerprint)
        self._begin(_Call(request, address, request.method not in ("GET", "HEAD")))
        return True

    async def outputs(
        self, parent: Address, callback: Callable[..., Any], *given: Any, **named: Any
    ) -> AsyncIterator[Any]:
        """Call one of the spider's callbacks, and yield what it gives. Its requests will know their `parent`."""
        try:
            result = callback(*given, **named)
            result = await result if inspect.isawaitable(result) else result
            async for output in result if inspect.isasyncgen(result) else as_async_generator(arg_to_iter(result)):
                if isinstance(output, Request):
                    # A request may have been given the `meta` of a response.
                    for key in [key for key in output.meta if str(key).startswith(requests.OUR_KEYS)]:
                        del output.meta[key]
                    output.meta[_PARENT] = parent
                yield output
        except Exception as error:
            if not isinstance(error, CloseSpider):
                self._hooks.report(getattr(callback, "__name__", "callback"), parent.url, error, is_logged=True)
            raise

    def give_up(self) -> None:
        """End the requests that a middleware has dropped or replaced. Call it only when the spider is idle."""
        for call in list(self._sent):
            self._end(call)
            self._report(call.address, Outcome.SKIPPED, "dropped")

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _address_for(self, url: str, parent: Address | None) -> Address:
        if parent:
            return Address(0, url, 0, parent.seed, parent.depth + 1, referrer=parent.url, marks=Mark.CUSTOM)
        if self.is_starting and not self._policy.arguments.has_seeds:
            self._policy.add_seed(url)
        return Address(0, url, 0, self._policy.seed_of(url) or 0, marks=Mark.CUSTOM)

    def _begin(self, call: _Call, delay: float = 0) -> None:
        self._tasks.add(task := asyncio.ensure_future(self._send(call, delay)))
        task.add_done_callback(self._tasks.discard)

    async def _send(self, call: _Call, delay: float) -> None:
        request, address = call.request, call.address
        meta = {_CALL: call, requests.READ_AT_MOST: self._limit(request) + 1, requests.IS_CHOSEN: True}
        if call.sends_data or self.is_starting or request.cookies:
            meta[requests.MAY_SIGN_IN] = "post" if call.sends_data else "get"
        seed = self._policy.seeds[address.seed]
        sent = requests.build(request.url, address, seed, meta, request, callback=self._read, errback=self._failed)
        await asyncio.sleep(delay)
        host = self._hosts.of(address.url)
        async with AsyncExitStack() as turn:
            async with self._lines[host]:
                if not (refusal := self._check_limits(address) or await self._robots.check(address)):
                    await turn.enter_async_context(self._hosts.turn(address.url))
                    # The host may have been suspended during the wait.
                    refusal = await self._robots.check(address)
            if refusal:
                sent.meta[requests.REFUSAL], self.is_cut_short = refusal, self.is_cut_short or host.is_suspended
            self._sent.add(call)
            self._crawler.engine.crawl(sent)
            await call.is_over.wait()

    def _end(self, call: _Call) -> None:
        self._sent.discard(call)
        call.is_over.set()

    async def _read(self, response: Response, **_: Any) -> AsyncIterator[Any]:
        call: _Call = response.meta[_CALL]
        request, address = call.request, call.address
        self._end(call)
        address.status = response.status
        request.meta.update(depth=address.depth, download_latency=response.meta.get("download_latency"))
        response = response.replace(request=request)
        refusal = statuses.refusal_for(response) if response.status >= 400 else None
        if refusal and self._tries_again(call, refusal):
            return
        try:
            if len(response.body) > self._limit(request):
                raise (refusal := Refusal(Outcome.SKIPPED, "too_large"))
            if self._redirects and isinstance(result := self._redirects.process_response(request, response), Request):
                address.location = identity.clean(
                    urls.resolve(result.url, result.url) or address.url, secrets=self._secrets
                ).url
                self._report(address, Outcome.REDIRECTED)
                target = replace(address, url=address.location, status=None, location=None)
                result.meta[_PARENT] = address
                self.add(result) if self.is_page_request(result) else self._begin(
                    _Call(result, target, call.sends_data)
                )
                return
            self._errors.process_spider_input(response)
        except (Refusal, IgnoreRequest) as error:
            reason = f"http_{response.status}" if isinstance(error, HttpError) else "too_many_redirects"
            outputs = self._fail(call, error, refusal or Refusal(Outcome.FAILED, reason))
        else:
            self._report(address, *((refusal.outcome, refusal.reason) if refusal else (Outcome.LISTED, None)))
            outputs = self.outputs(address, request.callback or self._hooks.parse, response, **request.cb_kwargs)
        async for output in outputs:
            yield output

    async def _failed(self, failure: Failure) -> AsyncIterator[Any]:
        call: _Call = (sent := requests.of_failure(failure)).meta[_CALL]
        self._end(call)
        refusal = statuses.as_refusal(failure.value)
        is_refused = requests.REFUSAL in sent.meta
        if not isinstance(failure.value, Interrupted) and (is_refused or not self._tries_again(call, refusal)):
            async for output in self._fail(call, failure.value, refusal):
                yield output

    def _tries_again(self, call: _Call, refusal: Refusal) -> bool:
        key = self._crawler.request_fingerprinter.fingerprint(call.request).hex()
        most = 0 if call.request.meta.get("dont_retry") else call.request.meta.get("max_retry_times")
        is_spent = most is not None and call.retries >= most
        wait = None if is_spent else self._retries.delay(key, call.address, refusal, most or 0)
        if wait is not None:
            self._begin(_Call(call.request, call.address, call.sends_data, call.retries + 1), wait)
        return wait is not None

    def _fail(self, call: _Call, error: BaseException | None, refusal: Refusal) -> AsyncIterator[Any]:
        address = call.address
        self._report(address, refusal.outcome, refusal.reason)
        if self.is_starting and refusal.reason:
            self._hooks.note(f"{UNREAD} {address.url}: {failures.explain(refusal.reason, urls.host(address.url))}.")
        failure = cast(Any, Failure)(error)
        failure.request = call.request
        return self.outputs(address, call.request.errback or _ignore, failure)

    def _report(self, address: Address, outcome: Outcome, reason: str | None = None) -> None:
        with self._stopper.at_errors():
            self._frontier.report_custom(replace(address), outcome, reason)

    @cached_property
    def _redirects(self) -> Any:
        # Loading it slows the start of every crawl.
        from scrapy.downloadermiddlewares.redirect import RedirectMiddleware

        with suppress(NotConfigured):
            return RedirectMiddleware.from_crawler(self._crawler)
        return None

    @cached_property
    def _errors(self) -> HttpErrorMiddleware:
        return HttpErrorMiddleware.from_crawler(self._crawler)

    def _check_limits(self, address: Address) -> Refusal | None:
        reason = self._policy.reason_to_forbid(address.url) if self._hooks.is_allowed(address.url) else "not_included"
        # With `depth=0`, a sign-in must still be able to send the form that it has asked for.
        limit = self._policy.arguments.depth or int(self.is_starting)
        reason = reason or ("depth" if 0 <= limit < address.depth else None)
        return Refusal(Outcome.SKIPPED, reason) if reason else None

    def _limit(self, request: Request) -> int:
        return int(request.meta.get("download_maxsize") or min(self._policy.arguments.max_size, _MAX_BYTES))


def _ignore(failure: Failure) -> None:
    """The errback of a request that has none. The report has the reason."""
