"""Politeness: a queue for each host, and when it may next be asked."""

import heapq
import itertools
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from pigcrawl.crawl.fetch.guard import Network, network_of_name
from pigcrawl.crawl.politeness.servers import Locator, Server
from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.params import Arguments, WideArguments
from pigcrawl.store.catalog.crawls.addresses import Address

#: The block of a host that a run has given up on.
SUSPENDED = "suspended"
_LOCATING = "locating"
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
    #: A heap, by priority and then by turn. It has only their `url`, since most of a large site may wait here.
    pages: list[tuple[float, int, str]] = field(default_factory=list)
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
    #: The time of its entry in the agenda, and the number of its entry among those that are ready.
    due: float = math.inf
    ticket: int | None = None
    #: Only where a job has many sites: the server that it shares, whether it has had a turn, and if it gets no more.
    server: Server | None = None
    has_begun: bool = False
    is_given_up: bool = False

    @property
    def is_suspended(self) -> bool:
        return SUSPENDED in self.blocks

    def ready_at(self) -> float:
        if self.blocks or self.active >= self.connections or not (self.pages or self.others):
            return math.inf
        if self.is_given_up:
            return -math.inf
        earliest = self.next_turn()
        return earliest if self.others else max(earliest, self.last_page + self.delay + self.backoff)

    def upcoming(self) -> Iterator[str]:
        """The addresses that wait, roughly in the order of their turns."""
        yield from (address.url for address in self.others)
        yield from (url for _, _, url in self.pages)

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
    """Hands out addresses whose host is ready, the most promising first.

    What a page embeds goes before any page, so that kept pages are whole.
    """

    def __init__(self, arguments: Arguments, find: Callable[[str], Address | None], parts: int) -> None:
        """So many `parts` of a job may each have hosts on one server, and share what it allows."""
        self._arguments, self._find, self._parts = arguments, find, parts
        self._wide = arguments if isinstance(arguments, WideArguments) else None
        self.locator = Locator(arguments.timeout)
        self._hosts: dict[str, Host] = {}
        self._servers: dict[str, Server] = {}
        self._order = itertools.count(1)
        # A host waits in the agenda for its time, then among those that are ready, and perhaps for its server.
        self._agenda: list[tuple[float, int, Host]] = []
        self._ready: list[tuple[float, bool, int, Host]] = []
        self._crowded: dict[Server, None] = {}
        self._postponed: list[tuple[float, int, Address]] = []
        # Hosts that have only pages left, while the page limit allows none.
        self._starved: dict[Host, None] = {}
        # By an address's number, whether it is in a queue.
        self._queued = bytearray()
        self._connected: set[Address] = set()

    def of(self, url: str) -> Host:
        # Among many sites, one that fails must not count against those on other ports, and their server joins them.
        key = urls.site(url) if self._wide else urls.host(url).removeprefix("www.")
        if key not in self._hosts:
            is_local = network_of_name(urls.host(url).removeprefix("www.")) == Network.LOOPBACK
            delay, connections = (0.0, 16) if is_local else (1.0, 2)
            given = self._arguments
            self._hosts[key] = Host(delay if given.delay is None else given.delay, given.connections or connections)
        return self._hosts[key]

    def add(self, address: Address, *, first: bool = False) -> None:
        host = self.of(address.url)
        if is_page_request(address):
            heapq.heappush(host.pages, (-address.priority, next(self._order) * (-1 if first else 1), address.url))
        else:
            (host.others.appendleft if first else host.others.append)(address)
        self._queued += bytes(max(0, address.number + 1 - len(self._queued)))
        self._queued[address.number] = True
        if self._wide and not host.server and _LOCATING not in host.blocks:
            self._locate(host, address, self._wide)
        if host.ticket and host.pages and host.pages[0][2] == address.url and address.priority:
            self._line_up(host)
        self._plan(host, time.monotonic())

    def promote(self, address: Address) -> None:
        """A waiting page has turned out to be embedded too, or more promising."""
        if address.number < len(self._queued) and self._queued[address.number]:
            self.add(address)

    def postpone(self, address: Address, seconds: float) -> None:
        heapq.heappush(self._postponed, (time.monotonic() + seconds, next(self._order), address))

    def block(self, url: str, cause: str) -> None:
        self.of(url).blocks.add(cause)

    def unblock(self, url: str, cause: str) -> None:
        host = self.of(url)
        host.blocks.discard(cause)
        self._plan(host, time.monotonic())

    def give_up(self, url: str) -> None:
        """Hand out the host's addresses without delay, to be refused."""
        host = self.of(url)
        host.is_given_up = True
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
            if due == host.due:
                host.due = math.inf
                self._line_up(host)
        self._let_in(now)
        while self._ready or self._let_in(now):
            entry = heapq.heappop(self._ready)
            if entry[2] != (host := entry[3]).ticket:
                continue
            server = None if host.is_given_up else host.server
            if server and (server.ready_at() > now or (server.waiting and server.waiting[0] < entry)):
                heapq.heappush(server.waiting, entry)
                self._crowded[server] = None
            elif address := self._next_of(host, now, pages_allowed):
                return address
        return None

    def connect(self, address: Address) -> None:
        host = self.of(address.url)
        self._connected.add(address)
        host.active += 1
        host.last_request = time.monotonic()
        if is_page_request(address):
            host.last_page = host.last_request
        self.occupy(address.url)

    def disconnect(self, address: Address) -> None:
        if address in self._connected:
            self._connected.remove(address)
            host = self.of(address.url)
            host.active -= 1
            self.vacate(address.url)
            self._plan(host, time.monotonic())

    def occupy(self, url: str, connections: int = 1) -> None:
        """Count a request against the server that its host shares. One that comes early makes the next wait longer."""
        if self._wide and (server := self.of(url).server):
            server.active += connections
            server.last_request = max(time.monotonic(), server.last_request + server.delay)

    def vacate(self, url: str) -> None:
        if self._wide and (server := self.of(url).server):
            server.active = max(0, server.active - 1)

    def is_crowded(self, url: str) -> bool:
        """Whether its server has so many hosts that each cannot keep a connection open."""
        host = self.of(url)
        return bool(
            host.server and host.server.hosts > 1 and host.server.hosts * host.connections > host.server.connections
        )

    def wait(self) -> float | None:
        """Seconds until `take` may have something by time alone; None if it never will."""
        while self._agenda and self._agenda[0][2].blocks:
            heapq.heappop(self._agenda)[2].due = math.inf
        times = [heap[0][0] for heap in (self._agenda, self._postponed) if heap]
        soonest = min([*times, *(server.ready_at() for server in self._crowded)], default=math.inf)
        return max(0, soonest - time.monotonic()) if soonest < math.inf else None

    def _plan(self, host: Host, now: float) -> None:
        # No host is due in the past, so those that are ready take turns.
        due = max(host.ready_at(), now)
        if due < host.due and not host.ticket:
            host.due = due
            heapq.heappush(self._agenda, (due, next(self._order), host))

    def _line_up(self, host: Host) -> None:
        host.ticket = next(self._order)
        rank = host.pages[0][0] if host.pages else 0
        heapq.heappush(self._ready, (rank, bool(self._wide) and not host.has_begun, host.ticket, host))

    def _let_in(self, now: float) -> bool:
        """Line up the first host of each crowded server that has room. Returns whether there was any."""
        for server in [server for server in self._crowded if server.ready_at() <= now]:
            heapq.heappush(self._ready, heapq.heappop(server.waiting))
            if not server.waiting:
                del self._crowded[server]
        return bool(self._ready)

    def _next_of(self, host: Host, now: float, pages_allowed: bool) -> Address | None:
        host.ticket, address = None, None
        if not host.others and not pages_allowed:
            self._starved[host] = None
            return None
        if host.ready_at() <= now:
            address = host.others.popleft() if host.others else self._find(heapq.heappop(host.pages)[2])
            host.has_begun = True
        self._plan(host, now)
        # A promoted address stands in the queues twice.
        if not (address and self._queued[address.number]):
            return None
        self._queued[address.number] = False
        return address

    def _locate(self, host: Host, address: Address, given: WideArguments) -> None:
        def join(ip_address: str) -> None:
            if ip_address not in self._servers:
                delay = host.delay / 10 if given.server_delay is None else given.server_delay
                connections = given.server_connections or max(8, host.connections)
                self._servers[ip_address] = Server(delay * self._parts, max(1, connections // self._parts))
            host.server = self._servers[ip_address]
            host.server.hosts += 1
            self.unblock(address.url, _LOCATING)

        host.blocks.add(_LOCATING)
        name = urls.host(address.url)
        join(name) if network_of_name(name) else self.locator.want(name, address.priority, join)
