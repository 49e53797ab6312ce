"""One answer's body as it arrives: typed from its first bytes, and refused as early as it can be."""

from pathlib import Path

from pigcrawl.crawl.rules import Refusal, Rules
from pigcrawl.errors import StorageError
from pigcrawl.extract import formats
from pigcrawl.extract.references import Role
from pigcrawl.items import Outcome, Type
from pigcrawl.store.addresses import Address
from pigcrawl.store.body import Body

#: The most that is parsed, as a page, a stylesheet or a text file.
PAGE_LIMIT = 20 * 2**20
#: The key of a request's Transfer in its `meta`.
TRANSFER = "pigcrawl_transfer"

_ENDLESS = ("multipart/x-mixed-replace", "text/event-stream")


class Transfer:
    """`write` and `finish` raise Refusal. With `download=false`, media is complete once its type is known."""

    def __init__(self, address: Address, rules: Rules, folder: Path) -> None:
        self.address = address
        self.body = Body(folder)
        self.format: formats.Format | None = None
        self.is_started = False
        #: The roles that the address had when the request was made.
        self.roles = address.roles
        self._rules, self._folder = rules, folder
        self._content_type = ""
        self._promised = 0
        self._limit = int(rules.arguments.max_size)

    @property
    def is_only_listed(self) -> bool:
        return self.format is not None and self._rules.only_lists(self.format.type)

    def start(self, content_type: str, length: int | None, *, is_radio: bool = False) -> None:
        self.is_started, self._content_type, self._promised = True, content_type, length or 0
        if length is None and (is_radio or content_type.lower().startswith(_ENDLESS)):
            raise Refusal(Outcome.SKIPPED, "live_stream")

    def write(self, chunk: bytes) -> None:
        try:
            self.body.write(chunk)
        except OSError as error:
            raise StorageError(f"cannot write to {self._folder}: {error.strerror}") from error
        if self.format is None and self.body.size >= formats.HEAD:
            self._identify()
        self._check_size()

    def finish(self) -> formats.Format:
        found = self.format or self._identify()
        self._check_size()
        return found

    def _identify(self) -> formats.Format:
        found = formats.sniff(self.body.head, self._content_type)
        self.format = found._replace(type=self._rules.accept(self.address, found.type))
        if self.format.type == Type.PAGE or self.address.roles & Role.STYLE:
            self._limit = self.body.memory = min(self._limit, PAGE_LIMIT)
        return self.format

    def _check_size(self) -> None:
        if self.format and not self.is_only_listed and max(self.body.size, self._promised) > self._limit:
            raise Refusal(Outcome.SKIPPED, "too_large")
