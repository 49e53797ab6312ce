"""One response as libcurl hands it over: its header lines, and then the chunks of its body."""

from scrapy import Request
from scrapy.http import Headers

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import headers
from pigcrawl.crawl.fetch.requests import READ_AT_MOST
from pigcrawl.crawl.fetch.transfer import TRANSFER, Transfer
from pigcrawl.extract.formats import PAGE_LIMIT
from pigcrawl.extract.http import unpacking
from pigcrawl.extract.http.headers import SUCCESS
from pigcrawl.items import Outcome, Type

#: Bytes to read of an error page or a redirect. They can show a bot check, and reading them keeps the connection.
OF_AN_ERROR = 2**16
# Given to libcurl in place of the number of bytes taken, it ends the request.
_ENOUGH = -1


class Receiver:
    """The reader of one response. A kept body goes to the request's Transfer, and any other into memory."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._transfer: Transfer | None = request.meta.get(TRANSFER)
        #: 0 until all headers have come.
        self.status = 0
        #: The bytes so far, as they were sent.
        self.size = 0
        self._lines: list[bytes] = []
        self._headers = headers.Received()
        self._unpacker: unpacking.Unpacker | None = None
        self._body, self._limit = bytearray(), request.meta.get(READ_AT_MOST, PAGE_LIMIT)
        self._keeping: Transfer | None = None
        self._has_begun = self._has_enough = False
        self._error: Exception | None = None

    @property
    def ends_by_closing(self) -> bool:
        """Whether only the end of its connection marks the end of the body."""
        is_framed = b"Content-Length" in self._headers or headers.is_chunked(self._headers)
        return bool(self.status) and not is_framed and self._lines[0][5:6] == b"1"

    @property
    def may_be_a_page(self) -> bool:
        return not (self._keeping and self._keeping.format) or self._keeping.format.type == Type.PAGE

    def take_header(self, line: bytes) -> None:
        self.size += len(line)
        # A proxy's reply and an interim response come before the one that counts. Trailers come after its body.
        if self.status:
            if self._has_begun or not line.upper().startswith(b"HTTP/"):
                return
            self.status, self._lines = 0, []
        if line.strip():
            self._lines.append(line)
        elif self._lines:
            pairs = (line.partition(b":") for line in self._lines[1:])
            self.status = int(self._lines[0].split()[1][:3])
            self._headers = headers.Received(raw=((name.strip(), value.strip()) for name, _, value in pairs))

    def take_chunk(self, chunk: bytes) -> int | None:
        self.size += len(chunk)
        try:
            self._begin()
            for piece in self._unpacker.feed(chunk) if self._unpacker else [chunk]:
                self._take(piece)
                if self._has_enough:
                    return _ENOUGH
        except Exception as error:
            # No exception can pass through libcurl.
            self._error = error
            return _ENOUGH
        return None

    def broke_off(self, refusal: Refusal) -> None:
        if not self._has_enough:
            self._error = self._error or refusal

    async def outcome(self) -> tuple[int, Headers, bytes]:
        """The status, the headers and the body if it is in memory. Parts, or a 304, come out as one whole response."""
        status, received, transfer = self.status, self._headers, self._transfer
        try:
            self._end()
        except Refusal:
            if not transfer or status < 200 or status in (*SUCCESS, 206):
                raise
        if transfer and status == 304:
            await transfer.reuse(received)
        elif transfer and status == 416 and "Range" in self._request.headers:
            raise transfer.spoilt()
        elif not (transfer and self._keeping):
            return status, received, bytes(self._body[: self._limit])
        whole = transfer.headers or received
        if whole is not received:
            whole.setlist("Set-Cookie", received.getlist("Set-Cookie"))
        return status if status in SUCCESS else 200, whole, transfer.body.read() if transfer.body.is_in_memory else b""

    def _begin(self) -> None:
        if self._has_begun:
            return
        self._has_begun = True
        said = b",".join(self._headers.getlist("Content-Encoding")).decode("latin-1")
        if encoding := unpacking.packing(said, self._request.url):
            self._unpacker = unpacking.Unpacker(encoding)
        if self._transfer and self.status in (*SUCCESS, 206):
            self._keeping = self._transfer
            self._keeping.start(self.status, self._headers, is_verbatim=not encoding)
        elif self._transfer:
            self._limit = OF_AN_ERROR

    def _take(self, piece: bytes) -> None:
        if self._keeping:
            self._keeping.write(piece)
            self._has_enough = self._keeping.is_only_listed
        else:
            self._body += piece
            self._has_enough = len(self._body) >= self._limit

    def _end(self) -> None:
        try:
            if self._error:
                raise self._error
            if self.status < 200:
                raise Refusal(Outcome.FAILED, "cut_off")
            self._begin()
            if self._unpacker and not self._has_enough:
                self._unpacker.end()
        except unpacking.UnpackingError as error:
            raise Refusal(Outcome.FAILED, str(error)) from None
        if self._keeping:
            self._keeping.end(is_framed=bool(self._unpacker) or not self.ends_by_closing)
