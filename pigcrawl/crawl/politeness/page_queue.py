"""One host's queue of pages. Most of a large site may wait here, so each entry is a single string of bytes."""

import heapq
import struct
from collections.abc import Iterator
from typing import NamedTuple

_KEY = struct.Struct("!QHQ")
_FLOAT, _BITS = struct.Struct("!d"), struct.Struct("!Q")
_SIGN = 2**63


class QueuedPage(NamedTuple):
    """An entry. The highest priority goes first, then the lowest rank, and then the lowest order."""

    priority: float
    #: From -1 up.
    rank: int
    order: int
    url: str


class PageQueue:
    """A heap of `QueuedPage` entries."""

    __slots__ = ("_heap",)

    def __init__(self) -> None:
        self._heap: list[bytes] = []

    def __len__(self) -> int:
        return len(self._heap)

    def __iter__(self) -> Iterator[QueuedPage]:
        """Yield the first entry, and then the others roughly in order."""
        return map(_unpacked, self._heap)

    def push(self, page: QueuedPage) -> None:
        # Adding zero turns -0.0 into 0.0.
        [bits] = _BITS.unpack(_FLOAT.pack(page.priority + 0.0))
        heapq.heappush(self._heap, _KEY.pack(_descending(bits), page.rank + 1, page.order + _SIGN) + page.url.encode())

    def pop(self) -> QueuedPage:
        return _unpacked(heapq.heappop(self._heap))

    @property
    def first(self) -> QueuedPage:
        return _unpacked(self._heap[0])


def _unpacked(entry: bytes) -> QueuedPage:
    bits, rank, order = _KEY.unpack_from(entry)
    [priority] = _FLOAT.unpack(_BITS.pack(_descending(bits)))
    return QueuedPage(priority, rank - 1, order - _SIGN, entry[_KEY.size :].decode())


def _descending(bits: int) -> int:
    """Turn a float's bits into a number that is lower for a higher float, and back."""
    return bits if bits & _SIGN else bits ^ (_SIGN - 1)
