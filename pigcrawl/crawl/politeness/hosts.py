"""A queue for each host, and the delays and connection limits that say when it may get its next request."""

import asyncio
import heapq
import itertools
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from pigcrawl.crawl.fetch.guard import Network, network_of_name
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.politeness.page_queue import PageQueue, QueuedPage
from pigcrawl.crawl.politeness.servers import Locator, Server
from pigcrawl.crawl.politeness.throttle import Throttle
from pigcrawl.crawl.recent import MOST_OPEN
from pigcrawl.extract import urls
from pigcrawl.extract.references import Role
from pigcrawl.store.catalog.crawls.addresses import Address

#: The block on a host that gets no more requests in this run.
SUSPENDED = "suspended"
_LOCATING, _RESERVED = "locating", "reserved"
# The least and the most seconds between requests to a host that has said that it is busy.
_BACKOFF = 0.25, 10
# Each URL that is moved back is loaded into memory, so only so many are moved at a time.
_MOST_DEMOTED = 200
# Seconds after its next turn at which a host with no work may be forgotten.
_IDLE = 5
# The rank of a page that goes before all others of its priority.
_FIRST = -1


def is_page_request(address: Address) -> bool:
    """Whether a URL is wanted as a page and is not embedded. Only such URLs wait for `depth` and `max_pages`."""
    return address.roles & ~Role.DOWNLOAD in (Role.SEED, Role.LINK, Role.SEED | Role.LINK)


@dataclass(eq=False, slots=True)
class Host:
    """One host's queues, and the state of our politeness to it. Times are by `time.monotonic`."""

    delay: float
    connections: int
    #: Two more delays between any requests: AutoThrottle's, and that of robots.txt.
    throttle: float = 0
    crawl_delay: float = 0
    pages: PageQueue = field(default_factory=PageQueue)
    others: deque[Address] = field(default_factory=deque)
    active: int = 0
    last_page: float = -math.inf
    last_request: float = -math.inf
    paused_until: float = -math.inf
    backoff: float = 0
    slowed_at: float = -math.inf
    #: Since its last good response: the seconds that it has asked us to wait, and the URLs that failed for good.
    waited: float = 0
    failures: int = 0
    #: The names of whatever holds back its queues.
    blocks: set[str] = field(default_factory=set)
    #: The time of its entry in the agenda, and the number of its entry among those that are ready.
    due: float = math.inf
    ticket: int | None = None
    #: The requests from outside its queues wait here, in order.
    reservations: asyncio.Lock = field(default_factory=asyncio.Lock)
    #: For a job of many sites: the server that it is on, whether it has had a request, and whether it gets no more.
    server: Server | None = None
    has_begun: bool = False
    is_given_up: bool = False

    @property
    def is_suspended(self) -> bool:
        return SUSPENDED in self.blocks

    @property
    def has_work(self) -> bool:
        return bool(self.pages or self.others or self.active or self.blocks or self.reservations.locked())

    def ready_at(self) -> float:
        if self.blocks or self.active >= self.connections or not (self.pages or self.others):
            return math.inf
        if self.is_given_up:
            return -math.inf
        return self.next_turn(is_page=not self.others)

    def upcoming(self) -> Iterator[str]:
        """The queued URLs, roughly in the order of their turns."""
        yield from (address.url for address in self.others)
        yield from (page.url for page in self.pages)

    def next_turn(self, *, is_page: bool) -> float:
        gap = max(self.delay / 4, self.throttle, self.crawl_delay, self.backoff)
        after_page = self.last_page + self.delay + self.backoff if is_page else -math.inf
        return max(self.paused_until, self.last_request + gap, after_page)

    def pause(self, seconds: float) -> None:
        now = time.monotonic()
        self.waited += max(0, now + seconds - max(now, self.paused_until))
        self.paused_until = max(self.paused_until, now + seconds)

    def slow_down(self) -> None:
        """Double the backoff. Responses to requests that were under way together count once."""
        if self.last_request > self.slowed_at:
            self.slowed_at = time.monotonic()
            self.backoff = min(max(2 * self.backoff, _BACKOFF[0]), _BACKOFF[1])

    def recover(self) -> None:
        self.waited = self.failures = 0
        self.backoff = 0.8 * self.backoff if self.backoff > 0.01 else 0


class Hosts:
    """The queues of all hosts. They hand out the URLs whose host is ready, highest priority first.

    What a page embeds goes before any page, so that kept pages are whole. `wake` makes the engine ask for a request.
    """

    def __init__(self, policy: Policy, locator: Locator, throttle: Throttle | None, wake: Callable[[], None]) -> None:
        self._policy, self._locator, self._throttle, self.wake = policy, locator, throttle, wake
        #: Orders the pages of one priority, lowest first. A URL's rank may have risen by the time of its turn.
        self.rank: Callable[[Address], int] = lambda address: 0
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
        # By a URL's number, whether it is in a queue.
        self._queued = bytearray()
        self._connected: set[Address] = set()

    def of(self, url: str) -> Host:
        if (key := self._policy.host_key(url)) not in self._hosts:
            is_local = network_of_name(urls.host(url).removeprefix("www.")) == Network.LOOPBACK
            delay, connections = (0.0, 16) if is_local else (1.0, 2)
            given = self._policy.arguments
            throttle = max(given.delay or 0, self._throttle.start_delay) if self._throttle else 0
            delay = delay if given.delay is None else given.delay
            self._hosts[key] = Host(delay, given.connections or connections, throttle)
        return self._hosts[key]

    def has_room_for(self, url: str) -> bool:
        """Whether a seed can be queued at once, because its host is known or the hosts are few."""
        return len(self._hosts) < MOST_OPEN or self._policy.host_key(url) in self._hosts

    def make_room(self) -> int:
        """Forget the hosts that have long had no work. Returns how many more hosts may be given some."""
        long_ago, busy = time.monotonic() - _IDLE, 0
        for key, host in list(self._hosts.items()):
            if host.has_work:
                busy += not host.is_suspended
            # A host's robots.txt may be remembered for longer, and is then not read again for its delay.
            elif host.next_turn(is_page=True) < long_ago and not (host.crawl_delay or host.is_given_up):
                del self._hosts[key]
                if host.server:
                    host.server.hosts -= 1
        self._servers = {address: server for address, server in self._servers.items() if server.hosts}
        return MOST_OPEN - busy

    def add(self, address: Address, *, first: bool = False) -> None:
        host = self.of(address.url)
        if is_page_request(address):
            rank, order = _FIRST if first else self.rank(address), next(self._order) * (-1 if first else 1)
            host.pages.push(QueuedPage(address.priority, rank, order, address.url))
        else:
            (host.others.appendleft if first else host.others.append)(address)
        self._queued += bytes(max(0, address.number + 1 - len(self._queued)))
        self._queued[address.number] = True
        if self._policy.shares_servers and not host.server and _LOCATING not in host.blocks:
            self._locate(host, address)
        if host.ticket and address.priority and host.pages and host.pages.first.url == address.url:
            self._line_up(host)
        self._plan(host, time.monotonic())

    def promote(self, address: Address) -> None:
        """Move a queued page forward, because it is embedded too or has a higher priority now."""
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
        self.wake()

    def give_up(self, url: str) -> None:
        """Hand out the host's URLs without delay, so that the scheduler can fail them."""
        host = self.of(url)
        host.is_given_up = True
        self._plan(host, time.monotonic())

    def throttle(self, url: str, latency: float, status: int) -> None:
        """Let AutoThrottle adjust the host's delay after a response."""
        if self._throttle:
            host = self.of(url)
            host.throttle = self._throttle.adjusted(host.throttle, self._policy.arguments.delay or 0, latency, status)
            self._plan(host, time.monotonic())

    @asynccontextmanager
    async def turn(self, url: str, *, is_page: bool = True) -> AsyncIterator[None]:
        """Wait for the host's next turn, ahead of its queues. Make one request within the block."""
        async with (host := self.of(url)).reservations:
            self.block(url, _RESERVED)
            try:
                while (wait := self._wait_for(host, is_page)) > 0:
                    await asyncio.sleep(wait)
                self._connect(host, is_page)
            finally:
                self.unblock(url, _RESERVED)
        try:
            yield
        finally:
            self._disconnect(host)
            self.wake()

    def take(self, find: Callable[[str], Address | None], *, pages_allowed: bool) -> Address | None:
        """The next URL that may be requested now, as `find` gives its row. Call `connect` if you do request it."""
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
            elif address := self._next_of(host, now, find, pages_allowed):
                return address
        return None

    def connect(self, address: Address) -> None:
        self._connected.add(address)
        self._connect(self.of(address.url), is_page_request(address))

    def disconnect(self, address: Address) -> None:
        if address in self._connected:
            self._connected.remove(address)
            self._disconnect(self.of(address.url))

    def is_crowded(self, url: str) -> bool:
        """Whether the host's server has so many hosts that they cannot all keep their connections open."""
        if not self._servers or not (server := (host := self.of(url)).server):
            return False
        return server.hosts > 1 and server.hosts * host.connections > server.connections

    def wait(self) -> float | None:
        """Seconds until `take` may have a URL; None if no queue is waiting for a time."""
        while self._agenda and self._agenda[0][2].blocks:
            heapq.heappop(self._agenda)[2].due = math.inf
        times = [heap[0][0] for heap in (self._agenda, self._postponed) if heap]
        soonest = min([*times, *(server.ready_at() for server in self._crowded)], default=math.inf)
        return max(0, soonest - time.monotonic()) if soonest < math.inf else None

    def _wait_for(self, host: Host, is_page: bool) -> float:
        ready = max(host.next_turn(is_page=is_page), host.server.ready_at() if host.server else -math.inf)
        return 0.01 if host.active >= host.connections or ready == math.inf else ready - time.monotonic()

    def _connect(self, host: Host, is_page: bool) -> None:
        host.active += 1
        host.last_request = time.monotonic()
        if is_page:
            host.last_page = host.last_request
        if host.server:
            host.server.occupy()

    def _disconnect(self, host: Host) -> None:
        host.active -= 1
        if host.server:
            host.server.vacate()
        self._plan(host, time.monotonic())

    def _plan(self, host: Host, now: float) -> None:
        # No host is due in the past, so those that are ready take turns.
        due = max(host.ready_at(), now)
        if due < host.due and not host.ticket:
            host.due = due
            heapq.heappush(self._agenda, (due, next(self._order), host))

    def _line_up(self, host: Host) -> None:
        host.ticket = next(self._order)
        rank = -host.pages.first.priority if host.pages else 0
        heapq.heappush(self._ready, (rank, bool(host.server) and not host.has_begun, host.ticket, host))

    def _let_in(self, now: float) -> bool:
        """Line up the first host of each crowded server that has room. Returns whether there was any."""
        for server in [server for server in self._crowded if server.ready_at() <= now]:
            heapq.heappush(self._ready, heapq.heappop(server.waiting))
            if not server.waiting:
                del self._crowded[server]
        return bool(self._ready)

    def _next_of(
        self, host: Host, now: float, find: Callable[[str], Address | None], pages_allowed: bool
    ) -> Address | None:
        host.ticket, address = None, None
        if not host.others and not pages_allowed:
            self._starved[host] = None
            return None
        if host.ready_at() <= now:
            address = host.others.popleft() if host.others else self._next_page(host, find)
            host.has_begun = True
        self._plan(host, now)
        # A promoted URL is in the queues twice.
        if not (address and self._queued[address.number]):
            return None
        self._queued[address.number] = False
        return address

    def _next_page(self, host: Host, find: Callable[[str], Address | None]) -> Address | None:
        for _ in range(_MOST_DEMOTED):
            address = find((page := host.pages.pop()).url)
            if not address or page.rank == _FIRST or (now := self.rank(address)) <= page.rank:
                return address
            host.pages.push(page._replace(rank=now))
        return None

    def _locate(self, host: Host, address: Address) -> None:
        def join(ip_address: str) -> None:
            if ip_address not in self._servers:
                (delay, connections), parts = (
                    self._policy.server_limits(host.delay, host.connections),
                    self._policy.parts,
                )
                # Each part of a job may have hosts on this server, so the parts share what it allows.
                self._servers[ip_address] = Server(delay * parts, max(1, connections // parts))
            host.server = self._servers[ip_address]
            host.server.hosts += 1
            self.unblock(address.url, _LOCATING)

        host.blocks.add(_LOCATING)
        name = urls.host(address.url)
        join(name) if network_of_name(name) else self._locator.want(name, address.priority, join)
