"""Worker processes for what is slow or may hang.

A `multiprocessing` pool cannot give up on one call, and its workers would import Scrapy again with `__main__`.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from pigcrawl.workers.inside import LENGTH, frame

T = TypeVar("T")

#: The default number of processes in a pool.
USUAL_COUNT = min(4, os.cpu_count() or 1)
# How many times a call is tried if its process is killed. The call itself may be what uses up the machine's memory.
_TRIES = 5

# sys.path is passed on, because the package may have been found in a way that a new Python would not repeat.
_START = "import sys; sys.path[:] = sys.argv[2:]; import pigcrawl.workers.inside as inside; inside.serve(sys.argv[1])"
# glibc would give each of tantivy's short-lived threads a heap of its own, and keep them all.
_ENVIRONMENT = {"MALLOC_ARENA_MAX": "1"}


class WorkerError(Exception):
    """A call failed: the function raised an exception, or its process died."""

    #: The reason that a report shows.
    reason = "unreadable"


class TooSlowError(WorkerError):
    """A call used up its processor time."""

    reason = "too_slow_to_parse"


class _Worker(asyncio.Protocol):
    """One process. If it dies, a new one takes its calls, except a call that ran too long or keeps killing it."""

    def __init__(self, preload: str) -> None:
        self.calls: deque[tuple[bytes, asyncio.Future[Any]]] = deque()
        self._preload = preload
        self._deaths: WeakKeyDictionary[asyncio.Future[Any], int] = WeakKeyDictionary()
        self._is_closed = False
        self._start()

    def _start(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            # In its own process group, the worker does not get the terminal's Ctrl-C.
            self._process = subprocess.Popen(
                [sys.executable, "-W", "ignore", "-c", _START, self._preload, *map(str, sys.path)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                process_group=0,
                env=_ENVIRONMENT | os.environ,
            )
        self._transport: asyncio.WriteTransport | None = None
        self._connecting: asyncio.Future[Any] | None = None
        self._received = bytearray()
        self._unsent: list[bytes] = []

    def submit(self, call: bytes) -> asyncio.Future[Any]:
        result = asyncio.get_running_loop().create_future()
        self.calls.append((call, result))
        if not self._transport:
            self._connect()
            return result
        # Each write wakes the worker, so the calls of one turn of the loop go together.
        if not self._unsent:
            result.get_loop().call_soon(self._send, self._transport, self._unsent)
        self._unsent.append(call)
        return result

    @staticmethod
    def _send(transport: asyncio.WriteTransport, calls: list[bytes]) -> None:
        if not transport.is_closing():
            transport.write(b"".join(calls))
        calls.clear()

    def _connect(self) -> None:
        if not self._connecting:
            loop = asyncio.get_running_loop()
            self._connecting = loop.create_task(loop.create_connection(lambda: self, sock=self._socket))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.WriteTransport, transport)
        self._transport.write(b"".join(call for call, _ in self.calls))

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= LENGTH.size and len(received) >= (end := LENGTH.size + LENGTH.unpack_from(received)[0]):
            succeeded, value = pickle.loads(received[LENGTH.size : end])
            del received[:end]
            self._resolve(value if succeeded else WorkerError(value))

    def connection_lost(self, error: Exception | None) -> None:
        if self._is_closed:
            return
        code = self._process.wait()
        if self.calls:
            deaths = self._deaths[self.calls[0][1]] = self._deaths.get(self.calls[0][1], 0) + 1
            if code == -signal.SIGPROF:
                self._resolve(TooSlowError())
            elif code >= 0 or deaths >= _TRIES:
                self._resolve(WorkerError(f"a worker ended with code {code}"))
            else:
                # Move the call to the back, so that it is not blamed again if the next process is killed too.
                self.calls.rotate(-1)
        self._start()
        self._connect()

    def _resolve(self, value: object) -> None:
        _, result = self.calls.popleft()
        if not result.done():
            result.set_exception(value) if isinstance(value, WorkerError) else result.set_result(value)

    def close(self) -> None:
        self._is_closed = True
        self._process.kill()
        self._process.wait()
        (self._transport or self._socket).close()


class Workers:
    """An async pool of up to `most` processes. The first starts at once, and imports the module `preload`.

    Another starts when each process has `backlog` calls waiting.
    """

    def __init__(self, preload: str, most: int = 1, *, backlog: int = 8) -> None:
        self._preload, self._most, self._backlog = preload, most, backlog
        self._workers = [_Worker(preload)]

    async def call(self, function: Callable[..., T], *arguments: object, seconds: float = 0) -> T:
        """Run a module-level function, with `seconds` of processor time if given. Raises WorkerError."""
        worker = min(self._workers, key=lambda worker: len(worker.calls))
        if len(worker.calls) >= self._backlog and len(self._workers) < self._most:
            self._workers.append(worker := _Worker(self._preload))
        return cast(T, await worker.submit(frame((function, arguments, seconds))))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
