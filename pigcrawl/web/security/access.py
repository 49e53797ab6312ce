"""Who may do what: the host names that the server accepts, the token, and public reading."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from pigcrawl.errors import ArgumentError
from pigcrawl.extract import urls


@dataclass(frozen=True)
class Access:
    """The access rules of one server."""

    #: None if only this machine can reach the server.
    token: str | None
    names: frozenset[str]
    is_public: bool = False
    #: Whether the public may read a collection that has what was captured while signed in.
    with_signed_in: bool = False
    #: The domain under which sites are replayed off loopback.
    replay_domain: str | None = None

    @classmethod
    def decide(
        cls, host: str, bound: str, *, names: Iterable[str], token: str | None, is_public: bool, with_signed_in: bool
    ) -> Self:
        """Make the rules. `host` is what the user asked to listen on, and `bound` its IP. Raises ArgumentError."""
        known = {_checked_name(name) for name in names}
        if token and not re.fullmatch(r"[\w.~-]{16,}", token, re.ASCII):
            raise ArgumentError("wrong PIGCRAWL_TOKEN: give 16 or more letters, digits and hyphens")
        if known or is_public or not ipaddress.ip_address(bound).is_loopback:
            token = token or secrets.token_urlsafe(24)
            known |= {(own := socket.gethostname().lower()), f"{own}.local"}
        return cls(token or None, frozenset({*known, host.lower(), "localhost"}), is_public, with_signed_in)

    def accepts_host(self, host_header: str) -> bool:
        """Whether the Host header names this server. Any other name may be a DNS rebinding attack."""
        if not (written := re.fullmatch(r"(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?", host_header.lower(), re.ASCII)):
            return False
        name = written[1] or written[2]
        try:
            return ipaddress.ip_address(name).is_loopback or bool(self.token)
        except ValueError:
            return name in self.names

    def admits(self, token: str | None) -> bool:
        return not self.token or secrets.compare_digest(self.token.encode(), (token or "").strip().encode())


def _checked_name(written: str) -> str:
    """The host name in `written`, which may be a whole URL: people paste those."""
    whole = written if "://" in written else f"http://{written}"
    if "*" in written or not (url := urls.resolve(whole, whole)):
        raise ArgumentError(f"wrong name {written!r}: give a host name, such as archive.example.org")
    return urls.host(url)
