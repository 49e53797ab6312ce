"""Scrapy's AutoThrottle, applied to our own host queues. Its extension works on downloader slots, which we bypass."""

from typing import NamedTuple, Self

from scrapy.settings import BaseSettings


class Throttle(NamedTuple):
    """The `AUTOTHROTTLE_*` settings, and Scrapy's rule for the delay between any two requests to a host."""

    start_delay: float
    max_delay: float
    target_concurrency: float

    @classmethod
    def from_settings(cls, settings: BaseSettings) -> Self | None:
        """None if AutoThrottle is off. Raises ValueError."""
        throttle = cls(*(settings.getfloat(f"AUTOTHROTTLE_{name.upper()}") for name in cls._fields))
        return throttle if settings.getbool("AUTOTHROTTLE_ENABLED") and throttle.target_concurrency > 0 else None

    def adjusted(self, delay: float, least: float, latency: float, status: int) -> float:
        """The delay after a response. It rises to the target at once, and falls halfway to it."""
        target = latency / self.target_concurrency
        new = min(max(least, target, (delay + target) / 2), self.max_delay)
        # An error page is usually quick, and is no reason to speed up.
        return new if status == 200 else max(new, delay)
