"""libcurl's handles and the connections that they share: TLS, and the guard against private addresses."""

import asyncio
import os
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pycurl

from pigcrawl.crawl.fetch.guard import Network, network_of_name

_OPTIONS: dict[int, object] = {
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    pycurl.NOSIGNAL: True,
    pycurl.PATH_AS_IS: True,
    # Scrapy's middleware has read the environment, and has chosen the proxy.
    pycurl.NOPROXY: "",
    # `Pace` keeps the time.
    pycurl.CONNECTTIMEOUT: 10**6,
    pycurl.BUFFERSIZE: 2**16,
    pycurl.SSLVERSION: pycurl.SSLVERSION_TLSv1_2,
    # Browsers still offer RSA key exchange and CBC. They offer no DHE, whose keys are often weak, so that comes last.
    pycurl.SSL_CIPHER_LIST: "DEFAULT:+DHE:@SECLEVEL=1",
}
# A handle that has had one of these would not go back to plain GET requests.
_OF_OTHER_METHODS = frozenset({pycurl.NOBODY, pycurl.POSTFIELDS})


def _trust() -> dict[int, object]:
    """The system's certificates, unless OpenSSL's usual variables name others. On Linux, pycurl finds their file."""
    options: dict[int, object] = {}
    if sys.platform == "darwin":
        options |= dict.fromkeys([pycurl.SSL_OPTIONS, pycurl.PROXY_SSL_OPTIONS], pycurl.SSLOPT_NATIVE_CA)
    if file := os.environ.get("SSL_CERT_FILE"):
        options |= dict.fromkeys([pycurl.CAINFO, pycurl.PROXY_CAINFO], os.fsencode(file))
    # With a folder, libcurl reads the file anew for each connection. A folder that holds the file adds nothing to it.
    if (folder := os.environ.get("SSL_CERT_DIR")) and Path(folder) != Path(file or "").parent:
        options |= dict.fromkeys([pycurl.CAPATH, pycurl.PROXY_CAPATH], os.fsencode(folder))
    return options


class Handle:
    """A libcurl handle that connects only to IP addresses within `reach`. It makes one request at a time."""

    def __init__(self, reach: Network) -> None:
        self.curl, self._reach = pycurl.Curl(), reach
        self._options: dict[int, object] = {}
        #: Whether each IP address that this request has tried was within reach.
        self.tried: list[bool] = []
        self.set(_OPTIONS | _trust() | {pycurl.OPENSOCKETFUNCTION: self._open_socket})

    @property
    def is_barred(self) -> bool:
        return bool(self.tried) and not any(self.tried)

    @property
    def is_reusable(self) -> bool:
        return _OF_OTHER_METHODS.isdisjoint(self._options)

    def set(self, options: Mapping[int, object]) -> None:
        for option, value in options.items():
            # libcurl uses up its list of names with each request.
            if self._options.get(option) != value or (value and option == pycurl.RESOLVE):
                self._options[option] = value
                self.curl.unsetopt(option) if value == [] else self.curl.setopt(option, value)

    def _open_socket(self, _: int, address: Any) -> socket.socket | int:
        """The guard itself: libcurl calls this with the very IP address that it is about to connect to."""
        self.tried.append((network_of_name(address.addr[0]) or Network.PRIVATE) in self._reach)
        try:
            return socket.socket(*address[:3]) if self.tried[-1] else pycurl.SOCKET_BAD
        except OSError:
            # As for IPv6 on a machine without it. libcurl goes on to the next IP address.
            return pycurl.SOCKET_BAD


class ConnectionPool:
    """A pool of connections within one `reach`. It keeps up to `idle` unused ones open."""

    def __init__(self, reach: Network, idle: int) -> None:
        self._reach, self._multi = reach, pycurl.AsyncCurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, idle)
        self._free: list[Handle] = []

    @contextmanager
    def handle(self) -> Iterator[Handle]:
        handle = self._free.pop() if self._free else Handle(self._reach)
        handle.tried.clear()
        yield handle
        # After an exception, libcurl may not have let go of it yet.
        if handle.is_reusable:
            self._free.append(handle)

    def perform(self, handle: Handle) -> asyncio.Future[pycurl.Curl]:
        return self._multi.add_handle(handle.curl)

    async def close(self) -> None:
        await self._multi.aclose()
