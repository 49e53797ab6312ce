"""Telling, at the end of a recrawl, which pages differ from their last copy only in markup and decoration."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pigcrawl.crawl.decoration.asking import Asker, is_same_page
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.job.storage import Storage
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.crawl.recent import Recent
from pigcrawl.errors import NotFoundError
from pigcrawl.extract import urls
from pigcrawl.extract.content.comparing import Copy, Findings, Versions
from pigcrawl.extract.content.decoration import Pair
from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.packed import DamagedError
from pigcrawl.extract.references import LINKED
from pigcrawl.store.catalog.content import job_pages
from pigcrawl.store.catalog.crawls.addresses import Address, Mark

# How many pages are read at once, and how many may wait for their requests.
_BATCH, _MOST_WAITING = 16, 128
# A site's first pages that seem changed are asked for again, until so many in a row prove steady. After that, only
# the 8th, the 16th and so on are.
_FIRST_ASKED, _MOST_STEADY = 10, 3
# Decoration must be in the same place on so many pages before other pages are taken to have it there.
_AGREEING, _MOST_PAIRS = 2, 4


@dataclass
class _Site:
    """What asking twice has shown about one site."""

    #: The last few pairs of responses that differed.
    pairs: deque[Pair] = field(default_factory=lambda: deque(maxlen=_MOST_PAIRS))
    known: Findings = field(default_factory=Findings)
    #: How many of its pages seemed changed, and how many in a row gave the same when they were asked for again.
    doubted: int = 0
    steady_in_a_row: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def takes_turn(self) -> bool:
        """Count a page that seems changed. Returns whether to ask for it again."""
        self.doubted += 1
        is_early = self.doubted <= _FIRST_ASKED and self.steady_in_a_row < _MOST_STEADY
        return is_early or (self.doubted > _MOST_STEADY + 1 and self.doubted.bit_count() == 1)


class _Doubt(NamedTuple):
    """A page that has a new capture, with its row from `job_pages.with_earlier_copies`."""

    row: Any
    address: Address
    new: Copy
    versions: Versions


def _may_float(doubt: _Doubt, site: _Site) -> bool:
    """Whether only a second response can tell if a page was edited, or its advertisement came in the same position."""
    return bool(site.known.floating) and doubt.versions.compare(replace(site.known, is_floating_here=True))[0]


class Changes:
    """The last check of a recrawl. It asks again for a few of the pages that seem changed, up to `tries` times."""

    def __init__(
        self,
        frontier: Frontier,
        hosts: Hosts,
        storage: Storage,
        recorder: Recorder,
        asker: Asker,
        job_id: int,
        tries: int,
    ) -> None:
        self._frontier, self._hosts, self._storage, self._recorder = frontier, hosts, storage, recorder
        self._asker, self._job_id, self._tries = asker, job_id, tries
        self._sites = Recent(_Site)
        #: The number of the last page that showed decoration. Those before it were judged without knowing that.
        self._taught = -1

    async def check(self) -> None:
        """Raises Interrupted."""
        await self._for_each(math.inf, self._judge)
        await self._for_each(self._taught, self._judge_again)

    async def _judge(self, doubt: _Doubt, site: _Site) -> None:
        if self._settle(doubt, site.known) or not self._can_ask(doubt):
            return
        if _may_float(doubt, site) or site.takes_turn():
            if findings := await self._ask_again(doubt, site):
                self._settle(doubt, findings, is_own=True)
                self._taught = max(self._taught, doubt.row.number)
            # A number that varies little, such as the time that a page took, is often the same twice.
            site.steady_in_a_row = 0 if findings else site.steady_in_a_row + doubt.versions.is_reworded

    async def _judge_again(self, doubt: _Doubt, site: _Site) -> None:
        is_open = not self._settle(doubt, site.known) and self._can_ask(doubt) and _may_float(doubt, site)
        if is_open and (findings := await self._ask_again(doubt, site)):
            self._settle(doubt, findings, is_own=True)

    async def _for_each(self, before: float, judge: Callable[[_Doubt, _Site], Awaitable[None]]) -> None:
        """Judge each site's pages in order, and several sites side by side."""

        async def in_turn(doubt: _Doubt) -> None:
            async with (site := self._sites[urls.site(doubt.address.url)]).turn:
                await judge(doubt, site)

        waiting = deque[asyncio.Task[None]]()
        try:
            async for doubt in self._each(before):
                waiting.append(asyncio.create_task(in_turn(doubt)))
                while waiting and (waiting[0].done() or len(waiting) >= _MOST_WAITING):
                    await waiting.popleft()
            await asyncio.gather(*waiting)
        finally:
            for task in waiting:
                task.cancel()
            await asyncio.gather(*waiting, return_exceptions=True)

    async def _each(self, before: float) -> AsyncIterator[_Doubt]:
        after = -1
        while after < before:
            with self._storage.catalog.reading() as connection:
                if not (rows := job_pages.with_earlier_copies(connection, self._job_id, after, _BATCH)):
                    return
            after = rows[-1].number
            for doubt in filter(None, await asyncio.gather(*map(self._read, rows))):
                yield doubt
            self._frontier.known.trim()

    def _can_ask(self, doubt: _Doubt) -> bool:
        return bool(self._tries) and not self._hosts.of(doubt.address.url).is_suspended

    async def _ask_again(self, doubt: _Doubt, site: _Site) -> Findings | None:
        """What holds for this page; None if it gives the same again. It may add to what holds for the site."""
        address, known = doubt.address, site.known
        # A clock on the page must have moved on.
        await asyncio.sleep(min(1, max(0, (address.settled_at or 0) + 1 - time.time())))
        for _ in range(self._tries):
            again = await self._asker.ask_for_page(address, renders=bool(doubt.row.rendered))
            if not again or not is_same_page(again, doubt.new.page):
                return None
            if (pair := Versions(address.url, doubt.new, Copy(again, time.time())).pair)[0] != pair[1]:
                break
        else:
            return None
        site.pairs.append(pair)
        known.add_order_and_numbers(pair)
        known.rules = list(dict.fromkeys(known.rules + await self._asker.learn(list(site.pairs), _AGREEING)))
        floats = any(line.place in known.floating for line in set(pair[0]) ^ set(pair[1]))
        return replace(known, rules=known.rules + await self._asker.learn([pair], 1), is_floating_here=floats)

    def _settle(self, doubt: _Doubt, known: Findings, *, is_own: bool = False) -> bool:
        """Record and return whether the versions are alike without their decoration.

        If they are not, but the findings are the page's own, the lines that are decoration are recorded.
        """
        is_alike, decoration = doubt.versions.compare(known)
        for target in filter(None, map(self._frontier.find, decoration)):
            if not target.roles & LINKED:
                self._frontier.add_mark(target, Mark.DECORATION)
        if is_alike:
            self._recorder.amend(doubt.row.id, same_as=doubt.row.old_same_as or doubt.row.old_id)
        elif is_own:
            for id, lines in zip((doubt.row.id, doubt.row.old_id), doubt.versions.passing(known), strict=True):
                self._recorder.amend(id, decoration=lines)
        return is_alike

    async def _read(self, row: Any) -> _Doubt | None:
        new = await self._stored(row.url, row.rendered, row.sha256, row.headers, row.first_seen)
        old = new and await self._stored(row.url, row.old_rendered, row.old_sha256, row.old_headers, row.old_first_seen)
        address = self._frontier.find(row.url)
        return _Doubt(row, address, new, Versions(row.url, new, old)) if new and old and address else None

    async def _stored(
        self, url: str, rendered: str | None, sent: str | None, headers: Any, fetched: datetime
    ) -> Copy | None:
        with suppress(NotFoundError, FileNotFoundError, DamagedError):
            if digest := rendered or sent:
                content_type = RENDERED if rendered else dict(headers).get("Content-Type", "")
                page = await self._asker.read(await self._storage.vault.aread(digest), url, content_type)
                return Copy(page, fetched.replace(tzinfo=UTC).timestamp()) if page else None
        return None
