"""Politeness: a queue for each host, and when it may next be asked."""

import heapq
import itertools
import math
import time
from collections import deque
from dataclasses import dataclass, field

from pigcrawl.crawl.guard import Network, network_of_name
from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.params import Arguments
from pigcrawl.store.addresses import Address

#: The block of a host that a run has given up on.
SUSPENDED = "suspended"
# The least and the most seconds between requests to a host that has said that it is busy.
_BACKOFF = 0.25, 10


def is_page_request(address: Address) -> bool:
    """Whether it is wanted as a page of the site and not embedded, and so waits for `depth` and `max_pages`."""
    return address.roles & ~Role.DOWNLOAD in (Role.SEED, Role.LINK, Role.SEED | Role.LINK)


@dataclass(eq=False)
class Host:
    delay: float
    connections: int
    crawl_delay: float = 0
    pages: deque[Address] = field(default_factory=deque)
    others: deque[Address] = field(default_factory=deque)
    active: int = 0
    last_page: float = -math.inf
    last_request: float = -math.inf
    paused_until: float = -math.inf
    backoff: float = 0
    slowed_at: float = -math.inf
    #: Since its last good answer: the seconds that it has asked us to wait, and the addresses that failed for good.
    waited: float = 0
    failures: int = 0
    #: What keeps it from being asked at all.
    blocks: set[str] = field(default_factory=set)
    #: The time of its entry in the agenda.
    due: float = math.inf

    @property
    def is_suspended(self) -> bool:
        return SUSPENDED in self.blocks

    def ready_at(self) -> float:
        if self.blocks or self.active >= self.connections or not (self.pages or self.others):
            return math.inf
        earliest = self.next_turn()
        return earliest if self.others else max(earliest, self.last_page + self.delay + self.backoff)

    def next_turn(self) -> float:
        return max(self.paused_until, self.last_request + max(self.delay / 4, self.crawl_delay, self.backoff))

    def pause(self, seconds: float) -> None:
        now = time.monotonic()
        self.waited += max(0, now + seconds - max(now, self.paused_until))
        self.paused_until = max(self.paused_until, now + seconds)

    def slow_down(self) -> None:
        """Answers to requests that were under way together count once."""
        if self.last_request > self.slowed_at:
            self.slowed_at = time.monotonic()
            self.backoff = min(max(2 * self.backoff, _BACKOFF[0]), _BACKOFF[1])

    def recover(self) -> None:
        self.waited = self.failures = 0
        self.backoff = 0.8 * self.backoff if self.backoff > 0.01 else 0


class Hosts:
    """Hands out addresses whose host is ready. What a page embeds goes first, so that kept pages are whole."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        self._hosts: dict[str, Host] = {}
        self._order = itertools.count()
        self._agenda: list[tuple[float, int, Host]] = []
        self._postponed: list[tuple[float, int, Address]] = []
        # Hosts that have only pages left, while the page limit allows none.
        self._starved: dict[Host, None] = {}
        self._queued: set[Address] = set()
        self._connected: set[Address] = set()

    def of(self, url: str) -> Host:
        name = urls.host(url).removeprefix("www.")
        if name not in self._hosts:
            delay, connections = (0.0, 16) if network_of_name(name) == Network.LOOPBACK else (1.0, 2)
            given = self._arguments
            self._hosts[name] = Host(delay if given.delay is None else given.delay, given.connections or connections)
        return self._hosts[name]

    def add(self, address: Address, *, first: bool = False) -> None:
        host = self.of(address.url)
        queue = host.pages if is_page_request(address) else host.others
        (queue.appendleft if first else queue.append)(address)
        self._queued.add(address)
        self._plan(host, time.monotonic())

    def promote(self, address: Address) -> None:
        """A waiting page has turned out to be embedded too."""
        if address in self._queued:
            self.add(address)

    def postpone(self, address: Address, seconds: float) -> None:
        heapq.heappush(self._postponed, (time.monotonic() + seconds, next(self._order), address))

    def block(self, url: str, cause: str) -> None:
        self.of(url).blocks.add(cause)

    def unblock(self, url: str, cause: str) -> None:
        host = self.of(url)
        host.blocks.discard(cause)
        self._plan(host, time.monotonic())

    def gap(self, url: str) -> float:
        """Seconds to wait before a page that is asked for outside the queues."""
        host = self.of(url)
        return max(host.delay + host.backoff, host.crawl_delay, host.paused_until - time.monotonic())

    def reserve(self, url: str) -> float:
        """Take the host's next turn for a file that is asked for outside the queues. Returns the seconds until then."""
        host, now = self.of(url), time.monotonic()
        host.last_request = max(now, host.next_turn())
        return host.last_request - now

    def take(self, *, pages_allowed: bool) -> Address | None:
        """An address that may be requested now. Call `connect` if it is."""
        while self._postponed and self._postponed[0][0] <= time.monotonic():
            self.add(heapq.heappop(self._postponed)[2], first=True)
        now = time.monotonic()
        while pages_allowed and self._starved:
            self._plan(self._starved.popitem()[0], now)
        while self._agenda and self._agenda[0][0] <= now:
            due, _, host = heapq.heappop(self._agenda)
            if due != host.due:
                continue
            host.due = math.inf
            if not host.others and not pages_allowed:
                self._starved[host] = None
                continue
            address = (host.others or host.pages).popleft() if host.ready_at() <= now else None
            self._plan(host, now)
            # A promoted address stands in both queues.
            if address in self._queued:
                self._queued.remove(address)
                return address
        return None

    def connect(self, address: Address) -> None:
        host = self.of(address.url)
        self._connected.add(address)
        host.active += 1
        host.last_request = time.monotonic()
        if is_page_request(address):
            host.last_page = host.last_request

    def disconnect(self, address: Address) -> None:
        if address in self._connected:
            self._connected.remove(address)
            host = self.of(address.url)
            host.active -= 1
            self._plan(host, time.monotonic())

    def wait(self) -> float | None:
        """Seconds until `take` may have something by time alone; None if it never will."""
        while self._agenda and self._agenda[0][2].blocks:
            heapq.heappop(self._agenda)[2].due = math.inf
        times = [heap[0][0] for heap in (self._agenda, self._postponed) if heap]
        return max(0, min(times) - time.monotonic()) if times else None

    def _plan(self, host: Host, now: float) -> None:
        # No host is due in the past, so those that are ready take turns.
        due = max(host.ready_at(), now)
        if due < host.due:
            host.due = due
            heapq.heappush(self._agenda, (due, next(self._order), host))
