"""A blocking interface to worker processes, for code that has no event loop or, as in a notebook, must not use it."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, Self, TypeVar, cast

from pigcrawl.workers.processes import USUAL_COUNT, WorkerError, Workers

S = TypeVar("S")
T = TypeVar("T")


class WorkerPool:
    """A pool of worker processes. The first starts at once and imports the module `preload`; others start on demand."""

    def __init__(self, preload: str, *, backlog: int = 4, most: int | None = None) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        most = most or USUAL_COUNT
        self._workers, self._ahead = Workers(preload, most, backlog=backlog), 2 * most * backlog

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._submit(self._close()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def each(
        self, function: Callable[..., T], some: Iterable[S], *arguments: object, seconds: float
    ) -> Iterator[tuple[S, T | WorkerError]]:
        """Yield each item of `some` in order, with the result of `function(item, *arguments)` or its WorkerError."""
        found = self.where_needed(function, some, lambda one: (one, *arguments), seconds=seconds)
        return cast(Iterator[tuple[S, T | WorkerError]], found)

    def where_needed(
        self,
        function: Callable[..., T],
        some: Iterable[S],
        arguments_for: Callable[[S], tuple[Any, ...] | None],
        *,
        seconds: float | Callable[[S], float],
    ) -> Iterator[tuple[S, T | WorkerError | None]]:
        """Like `each`, but calls `function(*arguments_for(item))`. An item without arguments comes with None."""
        waiting: deque[tuple[S, Future[T] | None]] = deque()
        for one in some:
            arguments, limit = arguments_for(one), seconds(one) if callable(seconds) else seconds
            call = self._submit(self._workers.call(function, *arguments, seconds=limit)) if arguments else None
            waiting.append((one, call))
            if len(waiting) >= self._ahead:
                yield _outcome(*waiting.popleft())
        while waiting:
            yield _outcome(*waiting.popleft())

    def _submit(self, call: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(call, self._loop)

    async def _close(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        self._workers.close()


def _outcome(one: S, call: Future[T] | None) -> tuple[S, T | WorkerError | None]:
    try:
        return one, call.result() if call else None
    except WorkerError as error:
        return one, error
