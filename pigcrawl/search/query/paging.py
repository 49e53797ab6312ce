"""Paging that stays correct while crawls write to the index.

Every new page changes each word's IDF, and so the order. Neither an offset nor the last score marks a position. So a
token lists short hashes of the URLs that have been shown, and the next page is the best of the rest.
"""

import base64
import hashlib
from collections.abc import Iterable

_MARK = 5
# Base64 may start with a hyphen, which a command would take for an option.
_START = "p"


def mark(url: str) -> bytes:
    return hashlib.blake2b(url.encode(), digest_size=_MARK).digest()


def pack(marks: Iterable[bytes]) -> str:
    return _START + base64.urlsafe_b64encode(b"".join(sorted(marks))).decode().rstrip("=")


def unpack(token: str) -> frozenset[bytes]:
    """The hashes in a token. Raises ValueError if it is malformed."""
    packed = base64.b64decode(token[1:] + "=" * (-len(token[1:]) % 4), b"-_", validate=True)
    if not token.startswith(_START) or not packed or len(packed) % _MARK:
        raise ValueError
    return frozenset(packed[start : start + _MARK] for start in range(0, len(packed), _MARK))
