"""Holding back new pages while too many wait in their callbacks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class WaitingPages:
    """A count of pages. While it is `limit` or more, it is among the frontier's `page_waits`."""

    limit: int
    page_waits: set[object]
    wake: Callable[[], None]
    count: int = 0

    @contextmanager
    def entry(self) -> Iterator[None]:
        self.count += 1
        if self.count >= self.limit:
            self.page_waits.add(self)
        try:
            yield
        finally:
            self.count -= 1
            if self.count < self.limit and self in self.page_waits:
                self.page_waits.remove(self)
                self.wake()
