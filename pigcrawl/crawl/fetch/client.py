"""Making a request with libcurl, which speaks HTTP/2 and reads the sloppy responses that browsers read."""

import asyncio
from collections.abc import Callable
from urllib.parse import urlsplit

import pycurl
from scrapy import Request
from scrapy.http import Response
from scrapy.responsetypes import responsetypes
from scrapy.settings import BaseSettings

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import guard
from pigcrawl.crawl.fetch.connections import ConnectionPool, Handle
from pigcrawl.crawl.fetch.pace import Pace
from pigcrawl.crawl.fetch.receiver import Receiver
from pigcrawl.crawl.fetch.requests import ACCEPT, SEED, WRITTEN
from pigcrawl.crawl.fetch.resolver import Resolver
from pigcrawl.crawl.fetch.transfer import TRANSFER
from pigcrawl.crawl.policy import Policy
from pigcrawl.extract import urls
from pigcrawl.extract.http import unpacking
from pigcrawl.items import Outcome

_REASONS = {
    pycurl.E_URL_MALFORMAT: "bad_address",
    pycurl.E_COULDNT_RESOLVE_HOST: "dns",
    pycurl.E_OPERATION_TIMEDOUT: "timeout",
    pycurl.E_SSL_CONNECT_ERROR: "tls",
    pycurl.E_PEER_FAILED_VERIFICATION: "certificate",
    pycurl.E_SSL_CACERT_BADFILE: "certificate",
    pycurl.E_UNSUPPORTED_PROTOCOL: "bad_response",
    # libcurl uses it for HTTP too.
    pycurl.E_FTP_WEIRD_SERVER_REPLY: "bad_response",
    pycurl.E_BAD_CONTENT_ENCODING: "bad_response",
}
_FOR_THE_PROXY = b"Proxy-Authorization"
# libcurl would add these of its own accord.
_UNASKED = (b"User-Agent", b"Content-Type", b"Expect")


class Client:
    """The HTTP client of one run. It streams a kept body into its request's Transfer. Every failure is a Refusal."""

    def __init__(
        self, policy: Policy, resolver: Resolver, is_crowded: Callable[[str], bool], settings: BaseSettings
    ) -> None:
        """`is_crowded` tells whether a URL's connection should be closed after its response."""
        self._policy, self._arguments, self._resolver, self._is_crowded = policy, policy.arguments, resolver, is_crowded
        self._checks_certificates = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self._idle_connections = settings.getint("CONCURRENT_REQUESTS") * policy.idle_connections
        # One pool for each set of allowed networks, so that no seed reuses a connection that it could not make.
        self._pools: dict[guard.Network, ConnectionPool] = {}
        # By the seed's position.
        self._reach: list[asyncio.Task[guard.Network] | guard.Network | None] = []

    async def download(self, request: Request) -> Response:
        status, received, body = await (await self._download(request)).outcome()
        kind = responsetypes.from_args(headers=received, body=body) if body else Response
        response = kind(request.url, status=status, body=body, request=request)
        response.headers = received
        return response

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.close()

    async def _download(self, request: Request) -> Receiver:
        reach = await self._reach_of(request.meta[SEED] if SEED in request.meta else self._policy.seed_of(request.url))
        transfer, url = request.meta.get(TRANSFER), request.url
        if not (transfer and transfer.address.url == url):
            url = urls.resolve(url, url) or url
        url, proxy = (request.meta.get(WRITTEN) or url).partition("#")[0], request.meta.get("proxy")
        found = await self._look_up(url, reach, has_proxy=bool(proxy))
        # The connection is to the proxy, which is the user's own choice.
        pool, receiver = self._pool(guard.ANYWHERE if proxy else reach), Receiver(request)
        with pool.handle() as handle:
            handle.set(self._options(request, url, proxy, found))
            handle.curl.setopt(pycurl.HEADERFUNCTION, receiver.take_header)
            handle.curl.setopt(pycurl.WRITEFUNCTION, receiver.take_chunk)
            sending = pool.perform(handle)
            try:
                timeout = request.meta.get("download_timeout") or self._arguments.timeout
                with Pace(receiver, sending, timeout, self._policy.response_limit):
                    await sending
            except pycurl.error as error:
                code, message = int(error.args[0]), error.args[-1]
                if not handle.curl.getinfo(pycurl.RESPONSE_CODE):
                    if not proxy:
                        self._resolver.forget(urls.host(url))
                    raise _no_response(code, handle) from None
                # Many servers end such a body without the goodbye that TLS asks for, and browsers accept that.
                if not (code == pycurl.E_RECV_ERROR and "EOF" in str(message).upper() and receiver.ends_by_closing):
                    receiver.broke_off(Refusal(Outcome.FAILED, _REASONS.get(code, "cut_off")))
            request.meta["download_latency"] = handle.curl.getinfo(pycurl.STARTTRANSFER_TIME)
        return receiver

    async def _look_up(self, url: str, reach: guard.Network, *, has_proxy: bool) -> list[str]:
        """The IP addresses to connect to, if the URL has a name and there is no proxy."""
        host = urls.host(url)
        if has_proxy:
            if not await guard.is_within(host, reach, self._resolver):
                raise Refusal(Outcome.SKIPPED, "private_address")
            return []
        if guard.network_of_name(host):
            return []
        if found := await self._resolver.addresses(host):
            return found
        self._resolver.forget(host)
        raise Refusal(Outcome.FAILED, "dns")

    def _options(self, request: Request, url: str, proxy: str | None, found: list[str]) -> dict[int, object]:
        lines = [_line(name, value) for name, values in request.headers.items() for value in values]
        for_the_proxy = [line for line in lines if line.startswith(_FOR_THE_PROXY)] if proxy else []
        lines = [line for line in lines if not line.startswith(_FOR_THE_PROXY)]
        lines += [name + b":" for name in _UNASKED if name not in request.headers]
        if b"Accept" not in request.headers:
            lines.append(f"Accept: {request.meta.get(ACCEPT, '*/*')}".encode())
        if b"Accept-Encoding" not in request.headers:
            lines.append(f"Accept-Encoding: {'identity' if unpacking.is_archive(url) else unpacking.ACCEPTED}".encode())
        if is_last := self._is_crowded(url):
            lines.append(b"Connection: close")
        checks = self._checks_certificates and urls.host(url) not in self._policy.insecure_hosts
        options: dict[int, object] = {
            pycurl.URL: url,
            # libcurl would change the case of escapes. A proxy is given the whole URL, unless it only makes a tunnel.
            pycurl.REQUEST_TARGET: url if proxy and url.startswith("http:") else url.removeprefix(urls.origin(url)),
            pycurl.HTTPHEADER: lines,
            pycurl.PROXY: proxy or "",
            pycurl.PROXYHEADER: for_the_proxy,
            pycurl.RESOLVE: [_resolved(url, found)] if found else [],
            pycurl.SSL_VERIFYPEER: checks,
            pycurl.SSL_VERIFYHOST: 2 * checks,
            pycurl.FORBID_REUSE: is_last,
        }
        if request.method == "HEAD":
            options[pycurl.NOBODY] = True
        elif request.method != "GET":
            options |= {pycurl.CUSTOMREQUEST: request.method, pycurl.POSTFIELDS: request.body}
        return options

    async def _reach_of(self, seed: int | None) -> guard.Network:
        if seed is None:
            return guard.Network.PUBLIC
        # This is decided once, so that a seed's name that turns private later gains nothing.
        self._reach += [None] * (seed + 1 - len(self._reach))
        if (found := self._reach[seed]) is None:
            finding = guard.reach_of(
                self._policy.seeds[seed], self._resolver, allow_private=self._arguments.allow_private
            )
            found = self._reach[seed] = asyncio.create_task(finding)
        if isinstance(found, asyncio.Task):
            found = self._reach[seed] = await asyncio.shield(found)
        return found

    def _pool(self, reach: guard.Network) -> ConnectionPool:
        if reach not in self._pools:
            self._pools[reach] = ConnectionPool(reach, self._idle_connections)
        return self._pools[reach]


def _line(name: bytes, value: bytes) -> bytes:
    """libcurl sends a line as it is given, so a line break in it would start another header."""
    line = name + b": " + value if value else name + b";"
    return line.translate(None, b"\r\n\0")


def _resolved(url: str, found: list[str]) -> str:
    """An entry for libcurl's cache of names. The plus lets it expire."""
    port = urlsplit(url).port or (443 if url.startswith("https:") else 80)
    return f"+{urls.host(url)}:{port}:" + ",".join(f"[{each}]" if ":" in each else each for each in found)


def _no_response(code: int, handle: Handle) -> Refusal:
    if code == pycurl.E_COULDNT_CONNECT and handle.is_barred:
        return Refusal(Outcome.SKIPPED, "private_address")
    if 400 <= handle.curl.getinfo(pycurl.HTTP_CONNECTCODE) < 500:
        return Refusal(Outcome.FAILED, "proxy")
    return Refusal(Outcome.FAILED, _REASONS.get(code, "connection"))
