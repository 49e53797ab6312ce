"""Scrapy's download handler for http and https.

Scrapy's own handlers hold a body in memory, time the whole transfer, and cannot tell which seed led to a connection.
"""

import asyncio
import ssl
import time
from typing import TYPE_CHECKING, cast

import aiohttp
import yarl
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from pigcrawl.crawl import guard
from pigcrawl.crawl.requests import READ_AT_MOST, SEED, SUCCESS
from pigcrawl.crawl.rules import Refusal
from pigcrawl.crawl.transfer import PAGE_LIMIT, TRANSFER, Transfer
from pigcrawl.extract import urls
from pigcrawl.items import Outcome

if TYPE_CHECKING:
    from pigcrawl.crawl.walker import SiteWalker

_HEADER_LIMIT = 2**16
# Servers often label these as compressed for transport, and unpacking them would change the file.
_PACKED = ("gz", "tgz")


class DownloadHandler(BaseDownloadHandler):
    """Streams a kept body into its request's Transfer. Every failure is a Refusal with its reason."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._run = cast("SiteWalker", crawler.spider).run
        self._arguments = self._run.rules.arguments
        self._checks_certificates = crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        # One pool of connections for each reach, so that none is reused by a seed that could not have made it.
        self._sessions: dict[guard.Network, aiohttp.ClientSession] = {}
        self._reach: dict[int, asyncio.Task[guard.Network]] = {}

    async def download_request(self, request: Request) -> Response:
        try:
            async with self._run.interruptible():
                return await self._download(request)
        except (aiohttp.ClientError, OSError, UnicodeError) as error:
            raise _refusal(error) from error

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _download(self, request: Request) -> Response:
        reach = await self._reach_of(request.meta.get(SEED))
        url = urls.resolve(request.url, request.url) or request.url
        host = urls.host(url)
        headers = request.headers.to_tuple_list()
        proxy = request.meta.get("proxy")
        proxy_login = {name: value for name, value in headers if name == "Proxy-Authorization"}
        if proxy:
            # The proxy looks names up itself, so only a literal address can be checked.
            if (guard.network_of_name(host) or guard.Network.PUBLIC) not in reach:
                raise guard.PrivateAddressError
            reach = ~guard.Network(0)
        is_packed = urls.extension(url) in _PACKED
        headers = [header for header in headers if header[0] not in proxy_login]
        started = time.monotonic()
        async with self._session(reach).request(
            request.method,
            _verbatim(url),
            data=request.body or None,
            headers=[*headers, ("Accept-Encoding", "identity")] if is_packed else headers,
            auto_decompress=not is_packed,
            allow_redirects=False,
            ssl=self._checks_certificates and host not in self._arguments.insecure_hosts,
            proxy=proxy,
            proxy_headers=proxy_login or None,
        ) as answer:
            request.meta["download_latency"] = time.monotonic() - started
            transfer = request.meta.get(TRANSFER)
            if transfer and answer.status in SUCCESS:
                body = await _stream(answer, transfer)
            else:
                body = await _read(answer, request.meta.get(READ_AT_MOST, _HEADER_LIMIT if transfer else PAGE_LIMIT))
        received = Headers(answer.raw_headers)
        kind = responsetypes.from_args(headers=received, body=body[:_HEADER_LIMIT]) if body else Response
        return kind(request.url, status=answer.status, headers=received, body=body, request=request)

    async def _reach_of(self, seed: int | None) -> guard.Network:
        if seed is None:
            return guard.Network.PUBLIC
        # Asked once: a name that turns private later does not widen it.
        if seed not in self._reach:
            finding = guard.reach_of(self._run.seeds[seed], allow_private=self._arguments.allow_private)
            self._reach[seed] = asyncio.create_task(finding)
        task = self._reach[seed]
        return task.result() if task.done() else await asyncio.shield(task)

    def _session(self, reach: guard.Network) -> aiohttp.ClientSession:
        if reach not in self._sessions:
            timeout = self._arguments.timeout
            self._sessions[reach] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, socket_factory=guard.socket_factory(reach)),
                timeout=aiohttp.ClientTimeout(connect=timeout, sock_read=timeout),
                cookie_jar=aiohttp.DummyCookieJar(),
                max_line_size=_HEADER_LIMIT,
                max_field_size=_HEADER_LIMIT,
            )
        return self._sessions[reach]


def _verbatim(url: str) -> yarl.URL:
    parsed = yarl.URL(url, encoded=True)
    # yarl cannot hold an empty query.
    return (
        parsed.with_path(f"{parsed.raw_path}?", encoded=True)
        if url.endswith("?") and not parsed.query_string
        else parsed
    )


async def _stream(answer: aiohttp.ClientResponse, transfer: Transfer) -> bytes:
    """Returns the body if it is in memory."""
    is_radio = any(name.lower().startswith("icy-") for name in answer.headers)
    transfer.start(answer.headers.get("Content-Type", ""), answer.content_length, is_radio=is_radio)
    async for chunk in answer.content.iter_any():
        transfer.write(chunk)
        if transfer.is_only_listed:
            break
    transfer.finish()
    return transfer.body.read() if transfer.body.is_in_memory else b""


async def _read(answer: aiohttp.ClientResponse, limit: int) -> bytes:
    try:
        return await answer.content.readexactly(limit)
    except asyncio.IncompleteReadError as whole:
        return whole.partial


def _refusal(error: Exception) -> Refusal:
    match error:
        case aiohttp.ClientConnectorCertificateError() | ssl.SSLCertVerificationError():
            reason = "certificate"
        case guard.PrivateAddressError() | aiohttp.ClientConnectorError(os_error=guard.PrivateAddressError()):
            return Refusal(Outcome.SKIPPED, "private_address")
        case TimeoutError():
            reason = "timeout"
        case aiohttp.ClientSSLError() | ssl.SSLError():
            reason = "tls"
        case aiohttp.ClientConnectorDNSError():
            reason = "dns"
        case aiohttp.ClientPayloadError():
            reason = "cut_off"
        case aiohttp.InvalidURL() | UnicodeError():
            reason = "bad_address"
        case aiohttp.ClientResponseError():
            reason = "bad_response"
        case _:
            reason = "connection"
    return Refusal(Outcome.FAILED, reason)
