"""Keeping a crawled page from sending pigcrawl into a private network."""

import asyncio
import ipaddress
import socket
from collections.abc import Callable
from enum import Flag, auto
from functools import lru_cache
from typing import Any

from pigcrawl.crawl.seeds import Seed
from pigcrawl.extract import urls

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Network(Flag):
    PUBLIC = auto()
    PRIVATE = auto()
    LOOPBACK = auto()
    #: Apart from the rest, because cloud machines are given their credentials there.
    LINK_LOCAL = auto()


#: Where a crawl may go from a seed in each network.
_REACH = {
    Network.PUBLIC: Network.PUBLIC,
    Network.PRIVATE: Network.PUBLIC | Network.PRIVATE,
    Network.LOOPBACK: Network.PUBLIC | Network.PRIVATE | Network.LOOPBACK,
    Network.LINK_LOCAL: Network.PUBLIC | Network.LINK_LOCAL,
}


class PrivateAddressError(OSError):
    def __init__(self) -> None:
        super().__init__("a private address")


@lru_cache(4096)
def network_of_name(name: str) -> Network | None:
    """The network of a literal address or `localhost`; None for a name that only DNS can tell."""
    if name == "localhost":
        return Network.LOOPBACK
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_loopback or address.is_unspecified:
        return Network.LOOPBACK
    if address.is_link_local:
        return Network.LINK_LOCAL
    return Network.PUBLIC if address.is_global and not address.is_multicast else Network.PRIVATE


async def reach_of(seed: Seed, *, allow_private: bool) -> Network:
    """The networks that may be reached from `seed`."""
    name = seed.repository.host if seed.repository else urls.host(seed.url)
    if literal := network_of_name(name):
        return _REACH[literal]
    if seed.is_listed and not allow_private:
        return Network.PUBLIC
    try:
        answers = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return Network.PUBLIC
    # A public site gains nothing by listing a private address beside its own.
    networks = {network_of_name(str(answer[4][0])) for answer in answers}
    return _REACH[next((network for network in Network if network in networks), Network.PUBLIC)]


def socket_factory(reach: Network) -> Callable[[Any], socket.socket]:
    """Makes sockets for addresses within `reach`. It sees the very address that is about to be connected to."""

    def make(address_info: Any) -> socket.socket:
        family, type, protocol, _, address = address_info
        if (network_of_name(address[0]) or Network.PRIVATE) not in reach:
            raise PrivateAddressError
        return socket.socket(family, type, protocol)

    return make
