"""One URL's download: typed from its first bytes, refused early, and continued if it breaks off."""

import re
from collections.abc import Collection
from pathlib import Path

from scrapy.http import Headers

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import headers, partials
from pigcrawl.crawl.fetch.previous import PreviousCapture
from pigcrawl.crawl.policy import Policy
from pigcrawl.errors import StorageError
from pigcrawl.extract import formats
from pigcrawl.extract.feeds import syndication
from pigcrawl.extract.formats import PAGE_LIMIT
from pigcrawl.extract.http.headers import stored
from pigcrawl.extract.references import Role
from pigcrawl.items import Outcome, Type
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.vault.body import Body

#: The key of a request's Transfer in its `meta`.
TRANSFER = "pigcrawl_transfer"

_ENDLESS = ("multipart/x-mixed-replace", "text/event-stream")
_RANGE = re.compile(r"bytes[ =](\d{1,18})-\d+/(\d{1,18}|\*)")
_TAIL = 4096
# Without a validator, this many bytes are fetched twice, to see that the file is still the same.
_OVERLAP = 512
# Bytes between two entries in the log of a large download.
_STEP = 2**20


class Transfer:
    """The download of one URL, over as many requests as it takes. Its methods raise Refusal.

    With `download=false`, media is complete once its type is known. The `secrets` are never written to a disk.
    """

    def __init__(
        self,
        address: Address,
        policy: Policy,
        folder: Path,
        previous: PreviousCapture | None = None,
        secrets: Collection[str] = (),
    ) -> None:
        self.address, self.previous, self._secrets = address, previous, secrets
        self.body = Body(folder)
        self.format: formats.Format | None = None
        #: The headers of the response that the body began with; None until there is one.
        self.headers: Headers | None = None
        #: Whether a length or chunks marked the end of the body, and its last bytes if it seemed cut short before.
        self.is_framed, self.doubted = True, b""
        #: Whether the body is the stored copy's, after a 304.
        self.is_reused = False
        #: The URL's roles and its seed when the request was made.
        self._claim = address.roles, address.seed
        self._policy, self._folder = policy, folder
        self._limit = int(policy.arguments.max_size)
        self._length: int | None = None
        self._is_verbatim = False
        self._tail = self._overlap = b""
        self._continued_at: int | None = None
        self._noted_at = 0

    @property
    def is_only_listed(self) -> bool:
        return self.format is not None and self._policy.only_lists(self.format.type)

    @property
    def content_type(self) -> str:
        return headers.value(self.headers, "Content-Type") if self.headers else ""

    @property
    def is_outdated(self) -> bool:
        """Whether the URL has gained a role or another seed since the request, so that a refusal may not hold."""
        return self._claim != (self.address.roles, self.address.seed)

    @property
    def can_continue(self) -> bool:
        return self._is_verbatim and _OVERLAP < self.body.size < (self._length or self._limit)

    @property
    def has_advanced(self) -> bool:
        """Whether the last request went on where the one before had stopped, and got further."""
        return self._continued_at is not None and self.body.size > self._continued_at

    def take_up(self, partial: partials.Partial) -> None:
        """Continue the download that an earlier run had begun."""
        self.body, self.headers, self._length = partial.body, headers.restored(partial.headers), partial.length
        self._is_verbatim, self._noted_at = True, self.body.size
        assert self.body.path
        with self.body.path.open("rb") as file:
            file.seek(max(0, self.body.size - _TAIL))
            self._tail = file.read()

    def put_away(self) -> None:
        """Drop the body because the run is stopping, unless it is large enough for the next run to continue."""
        if not self._noted_at:
            self.body.discard()

    def request_headers(self) -> dict[str, str]:
        self._continued_at = None
        if not self.can_continue:
            self._restart()
            return self.previous.conditions() if self.previous else {}
        validator = self._validator(self.headers)
        self._overlap = b"" if validator else self._tail[-_OVERLAP:]
        asked = {"Range": f"bytes={self.body.size - len(self._overlap)}-", "Accept-Encoding": "identity"}
        return asked | ({"If-Range": validator} if validator else {})

    def start(self, status: int, received: Headers, *, is_verbatim: bool = True) -> None:
        """Take the headers of a response with the body or a range of it. `is_verbatim` if that is not compressed."""
        part = _RANGE.fullmatch(headers.value(received, "Content-Range")) if status == 206 else None
        has_length = is_verbatim and not headers.is_chunked(received)
        length = part[2] if part else headers.value(received, "Content-Length") if has_length else ""
        size = int(length) if length.isdecimal() else None
        if status == 206 and not (part and int(part[1]) == 0):
            is_same = self._validator(received) in ("", self._validator(self.headers)) and self._length in (None, size)
            if not (part and is_verbatim and is_same and int(part[1]) == self.body.size - len(self._overlap)):
                raise self.spoilt()
            self._continued_at, self._length = self.body.size, size
            return
        self._restart()
        self.headers, self._length, self._is_verbatim = received, size, is_verbatim
        if part:
            del received["Content-Range"]
            received.pop("Content-Length", None)
        is_radio = any(name.startswith(b"Icy-") for name in received)
        if size is None and (is_radio or headers.value(received, "Content-Type").lower().startswith(_ENDLESS)):
            raise Refusal(Outcome.SKIPPED, "live_stream")

    async def reuse(self, renewal: Headers) -> None:
        """Take the stored body in place of a download, after a 304."""
        previous = self.previous
        if not previous or not previous.vault:
            raise Refusal(Outcome.FAILED, "http_304")
        self.headers, self.is_reused = headers.restored(previous.headers, renewal), True
        try:
            if previous.size > PAGE_LIMIT:
                self.body = await previous.as_body() or self.body
            elif content := await previous.read():
                self.write(content)
        except OSError:
            self._restart()
        if (self.body.sha256, self.body.size) != (previous.sha256, previous.size):
            previous.vault = None
            raise Refusal(Outcome.FAILED, "damaged")

    def write(self, chunk: bytes) -> None:
        if self._overlap:
            again, chunk = chunk[: len(self._overlap)], chunk[len(self._overlap) :]
            if not self._overlap.startswith(again):
                raise self.spoilt()
            self._overlap = self._overlap[len(again) :]
        try:
            self.body.write(chunk)
            if self.body.size >= self._noted_at + _STEP and self.can_continue and not self.body.is_in_memory:
                self._note()
        except OSError as error:
            raise StorageError(f"cannot write to {self._folder}: {error.strerror}") from error
        self._tail = (self._tail + chunk[-_TAIL:])[-_TAIL:]
        if self.format is None and self.body.size >= formats.HEAD:
            self._identify()
        self._check_size()

    def end(self, *, is_framed: bool) -> None:
        """The response is over. Unless it `is_framed`, by a length or by chunks, only a closed connection says so."""
        if not self.is_only_listed and self.body.size < (self._length or 0):
            raise Refusal(Outcome.FAILED, "cut_off")
        self.is_framed = is_framed
        found = self.finish()
        partials.forget(self.body)
        if not is_framed and not self.is_only_listed and formats.lacks_its_end(found.mime, self._tail):
            raise Refusal(Outcome.FAILED, "cut_off")

    def finish(self) -> formats.Format:
        found = self.format or self._identify()
        self._check_size()
        return found

    def spoilt(self) -> Refusal:
        """Throw away what has arrived, because it cannot be continued. Returns the failure to raise."""
        self._restart()
        return Refusal(Outcome.FAILED, "cut_off")

    def _note(self) -> None:
        url, self._noted_at = self.address.url, self.body.size
        said = stored(headers.pairs(self.headers), url, self._secrets) if self.headers else []
        partials.note(url, partials.Partial(said, self._length, self.body))

    def _restart(self) -> None:
        self._noted_at, self.is_reused, self.is_framed = 0, False, True
        if self.headers is not None:
            self.body.discard()
            self.body, self._limit = Body(self._folder), int(self._policy.arguments.max_size)
        self.format = self.headers = self._length = None
        self._tail, self._overlap, self._is_verbatim = b"", b"", False

    @staticmethod
    def _validator(received: Headers | None) -> str:
        """A strong ETag or a safe `Last-Modified`, as `If-Range` needs it; or else nothing."""
        tag = headers.value(received, "ETag") if received else ""
        return (
            tag if tag.isascii() and tag.startswith('"') else headers.modified(received) if received and not tag else ""
        )

    def _identify(self) -> formats.Format:
        found = formats.sniff(self.body.head, self.content_type)
        self.format = found._replace(type=self._policy.accept(self.address, found))
        if self.format.type == Type.PAGE or self.address.roles & Role.STYLE:
            self._limit = self.body.memory = min(self._limit, PAGE_LIMIT)
        elif self.format.type == Type.FEED:
            self._limit = min(self._limit, syndication.MAX_BYTES)
        return self.format

    def _check_size(self) -> None:
        if self.format and not self.is_only_listed and max(self.body.size, self._length or 0) > self._limit:
            raise Refusal(Outcome.SKIPPED, "too_large")
