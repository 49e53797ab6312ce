"""The addresses of a stored page and its parts.

A sandboxed page belongs to no origin, so its requests come without the token's cookie, and look like those of a
stranger's page. Each address is therefore signed: it opens that one capture, until the server ends.
"""

import hmac
import secrets
from dataclasses import dataclass, field
from typing import Literal

PREFIX = "/stored/"

Form = Literal["page", "style", "playlist", "file"]


@dataclass(frozen=True)
class Signer:
    _key: bytes = field(default_factory=secrets.token_bytes, repr=False)

    def url(self, form: Form, capture: int, before: int) -> str:
        """`before` is as for `Parts`."""
        rest = f"{capture}/{before}/{form}"
        return f"{PREFIX}{hmac.digest(self._key, rest.encode(), 'sha256')[:16].hex()}/{rest}"

    def has_signed(self, path: str, form: Form, capture: int, before: int) -> bool:
        return hmac.compare_digest(path.encode(), self.url(form, capture, before).encode())
