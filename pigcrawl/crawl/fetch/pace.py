"""Giving up on a response that has gone silent, or that drips without end."""

import asyncio
from typing import Any

from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch.receiver import Receiver
from pigcrawl.items import Outcome

#: A body has to bring so many bytes a second, on average over twice the timeout, or over ten seconds if that is more.
_LEAST_SPEED, _LEAST_PERIOD = 200, 10
#: The time for a whole page, in timeouts.
_FOR_A_PAGE = 20
_CHECKS_PER_TIMEOUT = 10


class Pace:
    """A watchdog for one response, as a context manager. It ends `sending` with a Refusal.

    `limit` is the time for the whole response, in timeouts.
    """

    def __init__(self, receiver: Receiver, sending: asyncio.Future[Any], timeout: float, limit: int | None) -> None:
        self._receiver, self._sending, self._timeout, self._limit = receiver, sending, timeout, limit
        self._loop = sending.get_loop()
        self._start = self._last_heard = self._period_start = self._loop.time()
        self._size = self._size_before_period = 0

    def __enter__(self) -> None:
        self._alarm = self._loop.call_later(self._timeout / _CHECKS_PER_TIMEOUT, self._check)

    def __exit__(self, *exception: object) -> None:
        self._alarm.cancel()

    def _check(self) -> None:
        if not (reason := self._reason_to_give_up()):
            self.__enter__()
        elif not self._sending.done():
            self._sending.set_exception(Refusal(Outcome.FAILED, reason))

    def _reason_to_give_up(self) -> str | None:
        now, size = self._loop.time(), self._receiver.size
        if not self._size:
            self._period_start = now
        if size > self._size:
            self._size, self._last_heard = size, now
        is_late = self._limit and now - self._start > self._limit * self._timeout
        if is_late or now - self._last_heard >= self._timeout:
            return "timeout"
        if (period := now - self._period_start) >= max(2 * self._timeout, _LEAST_PERIOD):
            if size - self._size_before_period < _LEAST_SPEED * period:
                return "too_slow"
            self._period_start, self._size_before_period = now, size
        return "too_slow" if self._receiver.may_be_a_page and now - self._start > _FOR_A_PAGE * self._timeout else None
