"""The seeds of a long list that wait for room among the hosts. A host's queue takes far more memory than a URL."""

from collections.abc import Iterator
from itertools import islice

from pigcrawl.crawl.politeness.hosts import Hosts

# Looking for room reads every host, so it is done only after so many requests, or when none is under way.
_BETWEEN_LOOKS = 100


class Backlog:
    """The URLs of the seeds that are pending and not queued, in the order of the list."""

    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._waiting: dict[str, None] = {}
        self._ended = 1

    def holds(self, url: str) -> bool:
        """Whether a seed has to wait. If so, it is kept."""
        if not (has_room := self._hosts.has_room_for(url)):
            self._waiting[url] = None
        return not has_room

    def let_go(self, url: str) -> bool:
        """Stop holding a URL. Returns whether it was held."""
        return self._waiting.pop(url, False) is None

    def count_request(self) -> None:
        self._ended += 1

    def due(self, *, is_quiet: bool) -> Iterator[str]:
        """Yield as many URLs as there is room for."""
        if self._waiting and self._ended >= (1 if is_quiet else _BETWEEN_LOOKS):
            self._ended = 0
            yield from filter(self.let_go, list(islice(self._waiting, max(0, self._hosts.make_room()))))
