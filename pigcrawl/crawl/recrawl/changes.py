"""Telling, at the end of a recrawl, which pages differ from their last copy only in markup and decoration."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pigcrawl.crawl.decoration.asking import Asker
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.job.recorder import Recorder
from pigcrawl.crawl.job.storage import Storage
from pigcrawl.crawl.politeness.hosts import Hosts
from pigcrawl.errors import NotFoundError
from pigcrawl.extract import urls
from pigcrawl.extract.content.decoration import Line, Pair, Rule, learn, without_decoration
from pigcrawl.extract.content.statements import url_parts, without_the_present
from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.html.blocks import Block
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import LINKED
from pigcrawl.store.catalog.content import job_pages
from pigcrawl.store.catalog.crawls.addresses import Address, Mark

_BATCH = 16
# A site is asked no more after so many pages in a row that had really changed, or so many in all.
_MOST_REAL, _MOST_ASKED = 3, 12
# Decoration must be in the same place on so many pages before other pages are taken to have it there.
_AGREEING = 2


@dataclass
class _Site:
    """What asking twice has shown about one site."""

    pairs: list[Pair] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    asked: int = 0
    real_in_a_row: int = 0


@dataclass
class _Versions:
    """A page's new capture and its earlier one."""

    row: Any
    address: Address
    new: Page
    new_lines: list[Line]
    old_lines: list[Line]

    def are_alike(self, rules: list[Rule]) -> bool:
        new, old = (list(filter(None, without_decoration(each, rules))) for each in (self.new_lines, self.old_lines))
        return new == old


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
        after = -1
        # The pages that were asked for twice, and still seem changed. Later ones may show their decoration.
        doubtful: list[_Versions] = []
        while rows := self._rows_after(after):
            after = rows[-1].number
            for versions in filter(None, await asyncio.gather(*map(self._read, rows))):
                site = self._sites[urls.site(versions.address.url)]
                if not self._settle(versions, site.rules) and self._can_ask(versions, site):
                    is_alike = self._settle(versions, await self._ask_twice(versions, site))
                    site.real_in_a_row = 0 if is_alike else site.real_in_a_row + 1
                    doubtful += [versions] * (not is_alike)
            self._frontier.known.trim()
        for versions in doubtful:
            self._settle(versions, self._sites[urls.site(versions.address.url)].rules)

    def _rows_after(self, number: int) -> list[Any]:
        with self._storage.catalog.reading() as connection:
            return list(job_pages.with_earlier_copies(connection, self._job_id, number, _BATCH))

    def _can_ask(self, versions: _Versions, site: _Site) -> bool:
        is_open = self._may_ask and not versions.row.rendered and not self._hosts.of(versions.address.url).is_suspended
        return is_open and site.real_in_a_row < _MOST_REAL and site.asked < _MOST_ASKED

    async def _ask_twice(self, versions: _Versions, site: _Site) -> list[Rule]:
        """The rules for this page. It may add to those of the site."""
        site.asked += 1
        address = versions.address
        result = await self._asker.ask(address)
        again = result and await self._asker.read(result.body, address.url, result.content_type)
        if not again or again.title != versions.new.title:
            return site.rules
        site.pairs.append(pair := (versions.new_lines, _lines(again, time.time())))
        site.rules = learn(site.pairs, _AGREEING, order_counts=True)
        return site.rules + learn([pair], 1, order_counts=True)

    def _settle(self, versions: _Versions, rules: list[Rule]) -> bool:
        """Whether the versions are alike without their decoration. If they are, that is recorded."""
        lines, row = versions.new_lines, versions.row
        for block, line, words in zip(
            versions.new.blocks, lines[2:], without_decoration(lines, rules)[2:], strict=True
        ):
            if (
                block.is_url
                and words != line.words
                and (target := self._frontier.find(block.text))
                and not target.roles & LINKED
            ):
                self._frontier.add_mark(target, Mark.DECORATION)
        if is_alike := versions.are_alike(rules):
            self._recorder.amend(row.id, same_as=row.old_same_as or row.old_id)
        return is_alike

    async def _read(self, row: Any) -> _Versions | None:
        new = await self._page(row.url, row.sha256, row.rendered, row.headers)
        old = new and await self._page(row.url, row.old_sha256, row.old_rendered, row.old_headers)
        if not (new and old and (address := self._frontier.find(row.url))):
            return None
        return _Versions(
            row, address, new, _lines(new, _seconds(row.first_seen)), _lines(old, _seconds(row.old_first_seen))
        )

    async def _page(self, url: str, digest: str | None, rendered: str | None, headers: Any) -> Page | None:
        with suppress(NotFoundError, FileNotFoundError):
            if digest := rendered or digest:
                content_type = RENDERED if rendered else dict(headers).get("Content-Type", "")
                return await self._asker.read(await self._storage.vault.apath(digest), url, content_type)
        return None


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=UTC).timestamp()


def _lines(page: Page, moment: float) -> list[Line]:
    """The title, the description, and then each block, of a page that was fetched at `moment`."""
    blocks = [Block("title", page.title), Block("description", page.description), *page.blocks]
    return [
        Line(place, tuple(url_parts(text) if is_url else without_the_present(text, moment).split()))
        for place, text, is_url, _ in blocks
    ]
