"""The password of a node that `make scrapyd` runs. It is in a netrc file, which curl and scrapyd-deploy read too."""

import netrc
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HOST, USER = "127.0.0.1", "pigcrawl"


def path(port: int) -> Path:
    """A netrc file for one port. `~/.netrc` knows no ports, so the password would go to every local server."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "pigcrawl", f"scrapyd-{port}.netrc").expanduser()


@contextmanager
def issued(port: int) -> Iterator[str]:
    """Yield a new password, kept for the block in a file that only this user can read."""
    file, password = path(port), secrets.token_hex(24)
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    file.touch(0o600, exist_ok=False)
    try:
        file.write_text(f"machine {HOST} login {USER} password {password}\n")
        yield password
    finally:
        file.unlink(missing_ok=True)


def login(port: int) -> tuple[str, str] | None:
    """The user name and the password; None if this user runs no such node."""
    try:
        found = netrc.netrc(path(port)).authenticators(HOST)
    except (OSError, netrc.NetrcParseError):
        return None
    return (found[0], found[2]) if found else None
