"""What a job remembers about each site, in memory that does not grow with the number of sites."""

from collections.abc import Callable
from typing import TypeVar

from cachetools import LRUCache

T = TypeVar("T")

#: A long list's seeds wait while so many hosts have work. So the sites that are remembered include all of those.
MOST_OPEN = 2048
REMEMBERED = 2 * MOST_OPEN


class Recent(LRUCache[str, T]):
    """A `defaultdict` that forgets the sites that were used longest ago."""

    def __init__(self, make: Callable[[], T]) -> None:
        super().__init__(REMEMBERED)
        self._make = make

    def __missing__(self, key: str) -> T:
        self[key] = made = self._make()
        return made
