"""The signed URLs of a stored page and its resources.

A sandboxed page belongs to no origin, so its requests come without the token's cookie, and look like those of another
site. Each URL is therefore signed: it opens that one capture, until the server ends.
"""

import hmac
import secrets
from dataclasses import dataclass, field
from typing import Literal

PREFIX = "/stored/"

#: The links of a `plain` page lead to other copies without scripts, and those of a `page` to the default view.
Form = Literal["page", "plain", "style", "playlist", "file"]


@dataclass(frozen=True)
class Signer:
    """A random key that signs and checks these URLs."""

    _key: bytes = field(default_factory=secrets.token_bytes, repr=False)

    def url(self, form: Form, capture: int, before: int) -> str:
        """The signed URL of a capture. For `before`, see `ResourceFinder`."""
        rest = f"{capture}/{before}/{form}"
        return f"{PREFIX}{hmac.digest(self._key, rest.encode(), 'sha256')[:16].hex()}/{rest}"

    def has_signed(self, path: str, form: Form, capture: int, before: int) -> bool:
        return hmac.compare_digest(path.encode(), self.url(form, capture, before).encode())
