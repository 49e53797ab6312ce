"""Making a request with aiohttp, and receiving its answer."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import cast

import aiohttp
import yarl
from aiohttp.connector import Connection
from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from pigcrawl.crawl import guard
from pigcrawl.crawl.headers import Received
from pigcrawl.crawl.requests import READ_AT_MOST, SEED, WRITTEN
from pigcrawl.crawl.rules import Refusal
from pigcrawl.crawl.run import Run
from pigcrawl.crawl.transfer import TRANSFER, Transfer
from pigcrawl.extract import unpacking, urls
from pigcrawl.extract.formats import PAGE_LIMIT
from pigcrawl.extract.headers import SUCCESS
from pigcrawl.items import Outcome

_HEADER_LIMIT = 2**16


class Client:
    """Streams a kept body into its request's Transfer. Every failure is a Refusal with its reason."""

    def __init__(self, run: Run, *, checks_certificates: bool) -> None:
        self._run, self._checks_certificates = run, checks_certificates
        self._arguments = self._run.rules.arguments
        # One pool of connections for each reach, so that none is reused by a seed that could not have made it.
        self._sessions: dict[guard.Network, aiohttp.ClientSession] = {}
        self._reach: dict[int, asyncio.Task[guard.Network]] = {}

    async def download(self, request: Request) -> Response:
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
        transfer, url = request.meta.get(TRANSFER), request.url
        if not (transfer and transfer.address.url == url):
            url = urls.resolve(url, url) or url
        url = request.meta.get(WRITTEN) or url
        host = urls.host(url)
        headers = request.headers.to_tuple_list()
        proxy = request.meta.get("proxy")
        proxy_login = {name: value for name, value in headers if name == "Proxy-Authorization"}
        if proxy:
            # The proxy looks names up itself, so only a literal address can be checked.
            if (guard.network_of_name(host) or guard.Network.PUBLIC) not in reach:
                raise guard.PrivateAddressError
            reach = ~guard.Network(0)
        headers = [header for header in headers if header[0] not in proxy_login]
        if "Accept-Encoding" not in request.headers:
            headers.append(("Accept-Encoding", "identity" if unpacking.is_archive(url) else unpacking.ACCEPTED))
        if self._run.rules.is_wide and self._run.frontier.hosts.is_crowded(url):
            headers.append(("Connection", "close"))
        started = time.monotonic()
        async with self._session(reach).request(
            request.method,
            _verbatim(url),
            data=request.body or None,
            headers=headers,
            allow_redirects=False,
            ssl=self._checks_certificates and host not in self._run.rules.insecure_hosts,
            proxy=proxy,
            proxy_headers=proxy_login or None,
        ) as answer:
            request.meta["download_latency"] = time.monotonic() - started
            encoding = unpacking.packing(answer.headers.get("Content-Encoding", ""), request.url)
            status, received, body = await _receive(request, answer, encoding)
        kind = responsetypes.from_args(headers=received, body=body) if body else Response
        response = kind(request.url, status=status, body=body, request=request)
        response.headers = received
        return response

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
            # Among many sites there is one that sends a byte now and then, for ever.
            total = 4 * timeout if self._run.rules.is_wide else None
            self._sessions[reach] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, socket_factory=guard.socket_factory(reach)),
                timeout=aiohttp.ClientTimeout(total, connect=timeout, sock_read=timeout),
                auto_decompress=False,
                response_class=_Answer,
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


async def _receive(
    request: Request, answer: aiohttp.ClientResponse, encoding: str | None
) -> tuple[int, Headers, bytes]:
    """The status, the headers and the body if it is in memory. Parts, or a 304, come out as one whole answer."""
    status, received = answer.status, Received(raw=answer.raw_headers)
    transfer: Transfer | None = request.meta.get(TRANSFER)
    is_framed = answer.content_length is not None or "Transfer-Encoding" in answer.headers
    chunks: AsyncIterator[bytes] = answer.content.iter_any() if is_framed else cast(_Answer, answer).until_closed()
    chunks = _unpacked(chunks, encoding) if encoding else chunks
    if transfer is None:
        return status, received, await _read(chunks, request.meta.get(READ_AT_MOST, PAGE_LIMIT))
    if status == 304:
        await transfer.reuse(received)
    elif status in (*SUCCESS, 206):
        transfer.start(status, received, is_verbatim=not encoding)
        async for chunk in chunks:
            transfer.write(chunk)
            if transfer.is_only_listed:
                break
        transfer.end(is_framed=is_framed or bool(encoding))
    elif status == 416 and "Range" in request.headers:
        raise transfer.spoilt()
    else:
        # Only the status counts, but a short body is read so that its connection can be used again.
        with suppress(Refusal, aiohttp.ClientPayloadError):
            return status, received, await _read(chunks, _HEADER_LIMIT)
        return status, received, b""
    whole = transfer.headers or received
    if whole is not received:
        whole.setlist("Set-Cookie", received.getlist("Set-Cookie"))
    return status if status in SUCCESS else 200, whole, transfer.body.read() if transfer.body.is_in_memory else b""


class _Answer(aiohttp.ClientResponse):
    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        self._hung_up = None if connection.protocol is None else connection.protocol.closed
        if self._hung_up:
            # Most answers never ask for its exception, and asyncio would log that. Connections are used again.
            self._hung_up.remove_done_callback(_error_of)
            self._hung_up.add_done_callback(_error_of)
        return await super().start(connection)

    async def until_closed(self) -> AsyncIterator[bytes]:
        """The chunks of a body that has no length. aiohttp would take a reset connection for its end."""
        async for chunk in self.content.iter_any():
            yield chunk
        if self._hung_up and self._hung_up.done() and isinstance(_error_of(self._hung_up), ConnectionError):
            raise Refusal(Outcome.FAILED, "cut_off")


def _error_of(closed: asyncio.Future[None]) -> BaseException | None:
    error = None if closed.cancelled() else closed.exception()
    return error and error.__cause__


async def _read(chunks: AsyncIterator[bytes], limit: int) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) >= limit:
            break
    return bytes(body[:limit])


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


async def _unpacked(chunks: AsyncIterator[bytes], encoding: str) -> AsyncIterator[bytes]:
    unpacker = unpacking.Unpacker(encoding)
    try:
        async for chunk in chunks:
            for piece in unpacker.feed(chunk):
                yield piece
        unpacker.end()
    except unpacking.UnpackingError as error:
        raise Refusal(Outcome.FAILED, str(error)) from None
