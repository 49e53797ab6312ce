"""The socket that a server listens on."""

import ipaddress
import socket

from pigcrawl.errors import ArgumentError, PigcrawlError

HOST, PORT = "127.0.0.1", 31337
ABOUT_REPLAY_NAME = "A wildcard name of this machine. With it, stored scripts also run off loopback."


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket. Raises PigcrawlError."""
    if not 0 <= port < 2**16:
        raise ArgumentError(f"wrong port {port}: give 0 to 65535")
    try:
        # `localhost` may be both IPv4 and IPv6. Prefer IPv4, which every client can reach.
        family, *_, address = min(socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise ArgumentError(f"wrong host {host!r}: give an address or a name of this machine") from None
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise PigcrawlError(f"cannot listen on {host}:{port}: {cause}; give another --port or --host") from None
    # Connections inherit this. Without it, each response's body waits for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if ipaddress.ip_address(host).is_unspecified else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback
