"""Politeness to a server that many hosts share, which is known by its IP address."""

import asyncio
import itertools
import math
import resource
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from pigcrawl.crawl.fetch.resolver import Resolver

#: Look-ups that are under way at once. Each takes a thread.
LOOK_UPS = 64


@dataclass(eq=False)
class Server:
    """The limits that all hosts on one IP address share."""

    delay: float
    connections: int
    hosts: int = 0
    active: int = 0
    last_request: float = -math.inf
    #: A heap of the hosts that wait only for this server.
    waiting: list[Any] = field(default_factory=list)

    def ready_at(self) -> float:
        return math.inf if self.active >= self.connections else self.last_request + self.delay

    def occupy(self, connections: int = 1) -> None:
        """Count a request. One that comes before its time makes the next wait longer."""
        self.active += connections
        self.last_request = max(time.monotonic(), self.last_request + self.delay)

    def vacate(self) -> None:
        self.active = max(0, self.active - 1)


class Locator:
    """A queue of DNS look-ups, highest priority first, which find each host's server before its first request."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._order = itertools.count()
        self._wanted: asyncio.PriorityQueue[tuple[float, int, str, Callable[[str], None]]] = asyncio.PriorityQueue()
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks) or not self._wanted.empty()

    def want(self, name: str, priority: float, found: Callable[[str], None]) -> None:
        """Queue a look-up. `found` is called with the lowest of the name's IP addresses, or else with the name."""
        self._wanted.put_nowait((-priority, next(self._order), name, found))

    def work(self) -> None:
        """Start the queued look-ups."""
        for _ in range(min(LOOK_UPS - len(self._tasks), self._wanted.qsize())):
            self._tasks.add(task := asyncio.ensure_future(self._look_up()))
            task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _look_up(self) -> None:
        while not self._wanted.empty():
            _, _, name, found = self._wanted.get_nowait()
            # A name server rotates the IP addresses, hence the lowest. If there is none, the request will fail.
            found(min(await self._resolver.addresses(name), key=lambda each: (":" in each, each), default=name))


def make_room(requests: int) -> None:
    """Allow enough threads and open files for so many requests at once, each with a look-up and a connection."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(requests + LOOK_UPS))
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS refuses more, whatever its hard limit says.
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
