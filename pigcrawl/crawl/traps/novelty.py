"""Whether the crawl has seen something before."""

from collections.abc import Iterable
from zlib import crc32

TIERS = 4

_BITS = 2**27


class Novelty:
    """A Bloom filter of all that a job has seen, in 16 MiB. Now and then it takes a new thing for an old one.

    A thing is seen at a *tier*, which is higher for a page that is more likely to be a twin of another. It is still new
    to a page of a lower tier, so a twin that comes first never makes its original look barren.
    """

    def __init__(self, saved: Iterable[int] = ()) -> None:
        self._bits = bytearray(_BITS // 8)
        for position in saved:
            self._bits[position >> 3] |= 1 << (position & 7)
        #: The positions that are to be saved with the next batch.
        self.unsaved: list[int] = []

    def new_among(self, things: Iterable[str], tier: int = 0, log: list[int] | None = None) -> list[str]:
        """The things that are new. All are remembered. With a `log`, their positions go there and not to `unsaved`."""
        bits, new, log = self._bits, [], self.unsaved if log is None else log
        for thing in things:
            position = _position(thing)
            # The thing's bit for each tier follows that of the tier below.
            if not (tier and self._has_any(range(position, position + tier))):
                position = (position + tier) % _BITS
                if not bits[position >> 3] & (bit := 1 << (position & 7)):
                    bits[position >> 3] |= bit
                    log.append(position)
                    new.append(thing)
        return new

    def has(self, thing: str) -> bool:
        """Whether the thing has been seen, at any tier."""
        position = _position(thing)
        return self._has_any(range(position, position + TIERS))

    def _has_any(self, positions: range) -> bool:
        return any(self._bits[position % _BITS >> 3] & 1 << (position & 7) for position in positions)


def _position(thing: str) -> int:
    return crc32(thing.encode("utf-8", "replace")) % _BITS
