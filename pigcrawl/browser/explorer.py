"""Giving the behaviours their turns on a page, within their limits."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable

from playwright.async_api import Error

from pigcrawl.browser.behaviours.base import Behaviour, Stage
from pigcrawl.browser.tab import Tab
from pigcrawl.extract.references import Role

logger = logging.getLogger(__name__)


class Explorer:
    """The runner of one visit's behaviours. `used` gives the seconds that the page has had, apart from its waits."""

    def __init__(
        self, tab: Tab, kinds: Iterable[type[Behaviour]], used: Callable[[], float], is_late: Callable[[], bool]
    ) -> None:
        self._tab, self._used, self._is_late = tab, used, is_late
        self._left = [kind() for kind in kinds]
        self._unfinished: dict[Behaviour, None] = {}
        self._steps, self._barren = Counter[Behaviour](), Counter[Behaviour]()
        self._seconds: dict[Behaviour, float] = {}
        #: The names of the behaviours that met a limit or failed, and so may have left something unseen.
        self.cut_short: list[str] = []

    async def explore(self, stage: Stage) -> None:
        """After each step, the first behaviour has the next turn: what one reveals may be work for another."""
        is_due = (lambda each: each.stage == stage) if stage == Stage.LINKS else (lambda each: each.stage <= stage)
        has_stepped = True
        while has_stepped:
            has_stepped = False
            for behaviour in filter(is_due, list(self._left)):
                if has_stepped := await self._turn(behaviour):
                    break
        while self._unfinished:
            await self._unfinished.popitem()[0].finish(self._tab)

    async def _turn(self, behaviour: Behaviour) -> bool:
        started, arrivals = self._used(), self._tab.requests.arrivals
        try:
            has_yielded = await self._step(behaviour)
        except Strayed:
            raise
        except Exception as error:
            if isinstance(error, Error) and (self._tab.page.is_closed() or self._tab.requests.arrivals > arrivals):
                raise
            logger.warning("The behaviour %s failed on %s: %r", behaviour.name, self._tab.page.url, error)
            self._end(behaviour, is_cut_short=True)
            return False
        if has_yielded is None:
            return False
        self._unfinished[behaviour] = None
        self._steps[behaviour] += 1
        self._barren[behaviour] = 0 if has_yielded else self._barren[behaviour] + 1
        seconds = self._seconds[behaviour] = self._seconds.get(behaviour, 0) + self._used() - started
        if self._barren[behaviour] >= behaviour.patience:
            self._end(behaviour, is_cut_short=False)
        elif self._steps[behaviour] >= behaviour.most_steps or seconds >= behaviour.most_seconds or self._is_late():
            self._end(behaviour, is_cut_short=True)
        return True

    async def _step(self, behaviour: Behaviour) -> bool | None:
        """Whether a step has yielded; None if the behaviour had nothing to do."""
        tab, requests = self._tab, self._tab.requests
        before = len(requests.media), requests.destination
        if not behaviour.prepares:
            await tab.call("prepare", {"keep": behaviour.keep})
        if not await behaviour.step(tab):
            return None
        await tab.settle()
        found = await tab.call("gather")
        if left_for := found.get("left"):
            await self._come_back(left_for, behaviour)
            return True
        if behaviour.stage == Stage.LINKS:
            await self.follow_named(with_links=True)
        has_yielded = bool(found["news"]) or before != (len(requests.media), requests.destination)
        await behaviour.stepped(tab, has_yielded)
        return has_yielded

    async def follow_named(self, *, with_links: bool = False) -> None:
        for url, role in await self._tab.call("named", with_links):
            self._tab.follow(url, Role[role])

    async def _come_back(self, url: str, behaviour: Behaviour) -> None:
        """The press was a link to another page of an app. The crawl gives that a visit of its own."""
        self._tab.follow(url)
        await self._tab.call("comeBack")
        await self._tab.settle()
        if not await self._tab.call("isBack"):
            raise Strayed(type(behaviour))

    def _end(self, behaviour: Behaviour, *, is_cut_short: bool) -> None:
        self._left.remove(behaviour)
        self.cut_short += [behaviour.name] * is_cut_short


class Strayed(Exception):
    """A behaviour has led to another page, and there is no way back but to load the page again."""
