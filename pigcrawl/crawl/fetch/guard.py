"""Keeping a crawled page from sending pigcrawl into a private network."""

import ipaddress
from enum import Flag, auto
from functools import lru_cache

from pigcrawl.crawl.fetch.resolver import Resolver
from pigcrawl.extract import urls
from pigcrawl.extract.urls.domains import has_public_suffix
from pigcrawl.seeds.seeds import Seed

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# These endings are reserved for examples, so no private network has them either.
_RESERVED = (".example", ".invalid", ".test")


class Network(Flag):
    """A kind of IP address. Several together are a *reach*: the networks that a seed may lead to."""

    PUBLIC = auto()
    PRIVATE = auto()
    LOOPBACK = auto()
    #: Apart from the rest, because cloud machines are given their credentials there.
    LINK_LOCAL = auto()


ANYWHERE = ~Network(0)
#: Where a crawl may go from a seed in each network.
_REACH = {
    Network.PUBLIC: Network.PUBLIC,
    Network.PRIVATE: Network.PUBLIC | Network.PRIVATE,
    Network.LOOPBACK: Network.PUBLIC | Network.PRIVATE | Network.LOOPBACK,
    Network.LINK_LOCAL: Network.PUBLIC | Network.LINK_LOCAL,
}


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


async def networks_of(name: str, resolver: Resolver) -> set[Network]:
    """The networks of a host. A name that only a proxy can look up is judged by its ending, as `wiki.corp` is."""
    if literal := network_of_name(name):
        return {literal}
    if found := await resolver.addresses(name):
        return {network_of_name(address) or Network.PRIVATE for address in found}
    if name.endswith(".localhost"):
        return {Network.LOOPBACK}
    return {Network.PUBLIC if has_public_suffix(name) or name.endswith(_RESERVED) else Network.PRIVATE}


async def is_within(name: str, reach: Network, resolver: Resolver) -> bool:
    """Whether all a host's IP addresses are within reach. A proxy or a tool may connect to any of them."""
    return all(network in reach for network in await networks_of(name, resolver))


async def reach_of(seed: Seed, resolver: Resolver, *, allow_private: bool) -> Network:
    """The networks that may be reached from `seed`."""
    name = seed.repository.host if seed.repository else urls.host(seed.url)
    if seed.is_listed and not allow_private and not network_of_name(name):
        return Network.PUBLIC
    # A public site gains nothing by listing a private address beside its own.
    networks = await networks_of(name, resolver)
    return _REACH[next(network for network in Network if network in networks)]
