"""Telling, at the end of a recrawl, which pages differ from their last copy only in markup and decoration."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pigcrawl.crawl.decoration.asking import Asker
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.job.storage import Storage
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.errors import NotFoundError
from pigcrawl.extract import urls
from pigcrawl.extract.content.decoration import Line, Pair, Rule, learn, without_decoration
from pigcrawl.extract.content.statements import has_digit, url_parts, without_the_present
from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.html.blocks import Block
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import LINKED, Hint
from pigcrawl.extract.urls.actions import is_action
from pigcrawl.store.catalog.catalog import now
from pigcrawl.store.catalog.content import job_pages
from pigcrawl.store.catalog.crawls.addresses import Address, Mark

_BATCH = 16
# A site's first pages that seem changed are asked for again, until so many in a row prove steady. After that, only
# the 8th, the 16th and so on are.
_FIRST_ASKED, _MOST_STEADY = 10, 3
# Decoration must be in the same place on so many pages before other pages are taken to have it there.
_AGREEING = 2


@dataclass
class _Site:
    """What asking twice has shown about one site."""

    pairs: list[Pair] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    #: How many of its pages seemed changed, and how many in a row gave the same when they were asked for again.
    doubted: int = 0
    steady_in_a_row: int = 0

    def takes_turn(self) -> bool:
        """Count a page that seems changed. Returns whether to ask for it again."""
        self.doubted += 1
        is_early = self.doubted <= _FIRST_ASKED and self.steady_in_a_row < _MOST_STEADY
        return is_early or (self.doubted > _MOST_STEADY + 1 and self.doubted.bit_count() == 1)


class _Copy:
    """One response of a page, as lines: its title, its description, and each block."""

    def __init__(self, page: Page, url: str, fetched: datetime) -> None:
        self.title, moment = page.title, fetched.replace(tzinfo=UTC).timestamp()
        self._blocks = [Block("title", page.title), Block("description", page.description)]
        # A link to machinery, or a beacon, often has a token or the time.
        machinery = {url for url, hints in page.hints.items() if hints & Hint.MACHINERY}
        self._blocks += (
            block for block in page.blocks if not (block.is_url and (block.text in machinery or is_action(block.text)))
        )
        # A trail of links may overlap with the one before. A real change there would show in the text too.
        self.lines = [
            Line(place, tuple(url_parts(text, url) if is_url else without_the_present(text, moment).split()), is_url)
            for place, text, is_url, _ in self._blocks
        ]

    def words(self) -> list[str]:
        """Its words that have no digit."""
        return [word for line in self.lines for word in line.words if not has_digit(word)]

    def split(self, rules: list[Rule]) -> tuple[list[tuple[str, ...]], list[str]]:
        """What is left without the decoration, and the URLs that are decoration."""
        left = without_decoration(self.lines, rules)
        pairs = zip(self._blocks, self.lines, left, strict=True)
        return list(filter(None, left)), [
            block.text for block, line, words in pairs if block.is_url and words != line.words
        ]


class _Versions(NamedTuple):
    """A page's new capture and its earlier one."""

    row: Any
    address: Address
    new: _Copy
    old: _Copy


class Changes:
    """The last check of a recrawl. If it `may_ask`, it asks twice for a few of the pages that seem changed."""

    def __init__(
        self,
        frontier: Frontier,
        hosts: Hosts,
        storage: Storage,
        recorder: Recorder,
        asker: Asker,
        job_id: int,
        may_ask: bool,
    ) -> None:
        self._frontier, self._hosts, self._storage, self._recorder = frontier, hosts, storage, recorder
        self._asker, self._job_id, self._may_ask = asker, job_id, may_ask
        self._sites: dict[str, _Site] = defaultdict(_Site)

    async def check(self) -> None:
        """Raises Interrupted."""
        # The number of the last page that taught its site a rule. The pages before it were judged without that.
        taught = -1
        async for versions in self._each(math.inf):
            site = self._sites[urls.site(versions.address.url)]
            if not self._settle(versions, site.rules) and self._can_ask(versions) and site.takes_turn():
                known = site.rules
                self._settle(versions, await self._ask_twice(versions, site))
                taught = taught if site.rules == known else versions.row.number
        async for versions in self._each(taught):
            self._settle(versions, self._sites[urls.site(versions.address.url)].rules)

    async def _each(self, before: float) -> AsyncIterator[_Versions]:
        after = -1
        while after < before:
            with self._storage.catalog.reading() as connection:
                if not (rows := job_pages.with_earlier_copies(connection, self._job_id, after, _BATCH)):
                    return
            after = rows[-1].number
            for versions in filter(None, await asyncio.gather(*map(self._read, rows))):
                yield versions
            self._frontier.known.trim()

    def _can_ask(self, versions: _Versions) -> bool:
        return self._may_ask and not versions.row.rendered and not self._hosts.of(versions.address.url).is_suspended

    async def _ask_twice(self, versions: _Versions, site: _Site) -> list[Rule]:
        """The rules for this page. It may add to those of the site."""
        url, own = versions.address.url, list[Rule]()
        # A clock on the page must have moved on.
        await asyncio.sleep(min(1, max(0, (versions.address.settled_at or 0) + 1 - time.time())))
        result = await self._asker.ask(versions.address)
        again = result and await self._asker.read(result.body, url, result.content_type)
        if again and again.title == versions.new.title:
            pair = versions.new.lines, _Copy(again, url, now()).lines
            if own := learn([pair], 1, order_counts=True):
                site.pairs.append(pair)
                site.rules = list(dict.fromkeys(site.rules + learn(site.pairs, _AGREEING, order_counts=True)))
        # A number that varies little, such as the time that a page took, is often the same twice.
        is_reworded = versions.new.words() != versions.old.words()
        site.steady_in_a_row = 0 if own else site.steady_in_a_row + is_reworded
        return site.rules + own

    def _settle(self, versions: _Versions, rules: list[Rule]) -> bool:
        """Whether the versions are alike without their decoration. If they are, that is recorded."""
        (new, new_urls), (old, old_urls) = versions.new.split(rules), versions.old.split(rules)
        for target in filter(None, map(self._frontier.find, new_urls + old_urls)):
            if not target.roles & LINKED:
                self._frontier.add_mark(target, Mark.DECORATION)
        if new == old:
            self._recorder.amend(versions.row.id, same_as=versions.row.old_same_as or versions.row.old_id)
        return new == old

    async def _read(self, row: Any) -> _Versions | None:
        new = await self._stored(row.url, row.rendered, row.sha256, row.headers, row.first_seen)
        old = new and await self._stored(row.url, row.old_rendered, row.old_sha256, row.old_headers, row.old_first_seen)
        address = self._frontier.find(row.url)
        return _Versions(row, address, new, old) if new and old and address else None

    async def _stored(
        self, url: str, rendered: str | None, sent: str | None, headers: Any, fetched: datetime
    ) -> _Copy | None:
        with suppress(NotFoundError, FileNotFoundError):
            if digest := rendered or sent:
                content_type = RENDERED if rendered else dict(headers).get("Content-Type", "")
                page = await self._asker.read(await self._storage.vault.apath(digest), url, content_type)
                return _Copy(page, url, fetched) if page else None
        return None
