"""Looking host names up. Requests, the guard and politeness to shared servers all go by the same results."""

import asyncio
import socket

from cachetools import TTLCache

# How many names are remembered, and for how many seconds.
_REMEMBERED, _LASTS = 10_000, 300


class Resolver:
    """The system's resolver, with a cache."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._answers: TTLCache[str, asyncio.Task[list[str]]] = TTLCache(_REMEMBERED, _LASTS)

    async def addresses(self, name: str) -> list[str]:
        """A name's IP addresses; none if it is not found in time."""
        if not (asking := self._answers.get(name)):
            asking = self._answers[name] = asyncio.create_task(self._ask(name))
        return asking.result() if asking.done() else await asyncio.shield(asking)

    def forget(self, name: str) -> None:
        """Drop a name from the cache after a failure, so that the next try looks it up again."""
        self._answers.pop(name, None)

    async def _ask(self, name: str) -> list[str]:
        try:
            asking = asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
            return list(dict.fromkeys(str(each[4][0]) for each in await asyncio.wait_for(asking, self._timeout)))
        except (OSError, UnicodeError):
            return []
