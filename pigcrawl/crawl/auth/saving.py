"""Writes a browser's cookies as a cookies.txt in the Netscape format, which `cookiefile.py` and curl read."""

import math
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pigcrawl.errors import PigcrawlError
from pigcrawl.extract.urls.domains import domain


def is_for_site(cookie: Mapping[str, Any], host: str) -> bool:
    """Whether a cookie is sent to `host`, or to another host of its registered domain."""
    name = cookie["domain"].strip(".[]")
    return f".{host}".endswith(f".{name}") or domain(name) == domain(host)


def check_place(path: Path) -> None:
    """Raises PigcrawlError unless `save` can write there."""
    with _beside(path):
        if path.exists() and not path.is_file():
            raise PigcrawlError(f"cannot write {path}: it is not a file")


def save(cookies: Iterable[Mapping[str, Any]], path: Path) -> None:
    """Replace `path` in one step with a file that only its owner can read. `cookies` are as Playwright gives them."""
    lines = ["# Netscape HTTP Cookie File", *map(_line, cookies)]
    with _beside(path) as made:
        with made.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(f"{line}\n" for line in lines)
            file.flush()
            os.fsync(file.fileno())
        made.replace(path.resolve())


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """A new file with mode 0600 in the folder of `path`. It is removed afterwards."""
    try:
        descriptor, name = tempfile.mkstemp(prefix=".cookies-", dir=path.resolve().parent)
        os.close(descriptor)
        try:
            yield Path(name)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise PigcrawlError(f"cannot write {path}: {error.strerror}") from None


def _line(cookie: Mapping[str, Any]) -> str:
    domain = cookie["domain"]
    is_wide, is_secure = (str(bool(flag)).upper() for flag in (domain.startswith("."), cookie["secure"]))
    # A session cookie expires at -1 for Playwright, and at 0 in the file.
    expires = str(max(0, math.ceil(cookie["expires"])))
    fields = (domain, is_wide, cookie["path"], is_secure, expires, cookie["name"], cookie["value"])
    return "#HttpOnly_" * bool(cookie["httpOnly"]) + "\t".join(fields)
