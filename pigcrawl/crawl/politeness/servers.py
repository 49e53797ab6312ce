"""Politeness to a server that many hosts share, which is known by its IP address."""

import asyncio
import itertools
import math
import resource
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from pigcrawl.crawl.fetch.resolver import Resolver

#: Look-ups that are under way at once. Each takes a thread.
LOOK_UPS = 64


@dataclass(eq=False)
class Server:
    delay: float
    connections: int
    hosts: int = 0
    active: int = 0
    last_request: float = -math.inf
    #: A heap of the hosts that wait only for this server.
    waiting: list[Any] = field(default_factory=list)

    def ready_at(self) -> float:
        return math.inf if self.active >= self.connections else self.last_request + self.delay


class Locator:
    """Looks names up ahead of their first request, the most promising first."""

    def __init__(self, timeout: float) -> None:
        self.resolver = Resolver(timeout)
        self._order = itertools.count()
        self._wanted: asyncio.PriorityQueue[tuple[float, int, str, Callable[[str], None]]] = asyncio.PriorityQueue()
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks) or not self._wanted.empty()

    def want(self, name: str, priority: float, found: Callable[[str], None]) -> None:
        """`found` is given the lowest of the name's IP addresses, or else the name."""
        self._wanted.put_nowait((-priority, next(self._order), name, found))

    def work(self, wake: Callable[[], None]) -> None:
        """Start on what is wanted. `wake` is called after each answer."""
        for _ in range(min(LOOK_UPS - len(self._tasks), self._wanted.qsize())):
            self._tasks.add(task := asyncio.ensure_future(self._look_up(wake)))
            task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _look_up(self, wake: Callable[[], None]) -> None:
        while not self._wanted.empty():
            _, _, name, found = self._wanted.get_nowait()
            # A name server gives the addresses in turns. The request itself finds out if there is none.
            found(min(await self.resolver.addresses(name), key=lambda each: (":" in each, each), default=name))
            wake()


def make_room(requests: int) -> None:
    """For so many at once. Each may take a thread to look a name up, and leaves its connection open for a while."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(requests + LOOK_UPS))
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS refuses more, whatever its hard limit says.
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
