"""Learning a large pattern's decoration, in a round of a few extra requests each time that the pattern has doubled."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from pigcrawl.crawl.decoration.asking import Asker, is_same_page
from pigcrawl.crawl.decoration.lines import lines_of
from pigcrawl.crawl.decoration.made_up import MadeUp
from pigcrawl.crawl.frontier.records import MOST_FINDINGS, Record, Records
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.traps.novelty import Novelty
from pigcrawl.crawl.walls.probes import ProbeResult
from pigcrawl.extract.content.decoration import Pair
from pigcrawl.extract.html.page import Page
from pigcrawl.store.catalog.crawls.addresses import Address

# How many pages are asked for twice in a round, and in how many of them decoration must be in the same place.
_ASKED, _AGREEING = 3, 2


class Rounds:
    """The part that adds rules to the records of large patterns. `is_known` tells the URLs of the job."""

    def __init__(self, records: Records, novelty: Novelty, asker: Asker, is_known: Callable[[str], bool]) -> None:
        self._records, self._novelty, self._asker, self._is_known = records, novelty, asker, is_known
        self._made_up = MadeUp(records, asker, is_known)
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        #: By pattern, what the pages of the current round have given.
        self._pairs: dict[str, list[Pair | None]] = defaultdict(list)
        #: By pattern: the first page of its last round and whether it was rendered; and how such pages have changed.
        self._witnesses: dict[str, tuple[Address, Page, bool]] = {}
        self._slow_pairs: dict[str, list[Pair]] = defaultdict(list)

    async def go_on(self, item: CrawledItem, page: Page, record: Record) -> None:
        """Ask for a page again if a round is due. The pattern's other pages wait, to be judged by what that finds."""
        name, content = record.name, item.content
        async with self._turns[name]:
            if not record.is_due or not content.body:
                return
            if name not in self._pairs:
                await self._ask_the_witness(item, record)
            # What a program makes may change only by the second, and a host on loopback has no delay.
            if record.asked_at and not (content.header("Etag") or content.header("Last-Modified")):
                await asyncio.sleep(1)
            again = await self._asker.ask(item.address, renders=bool(content.rendered))
            is_steady = bool(again and again.body == (content.rendered or content.body).read())
            (pairs := self._pairs[name]).append(await self._pair(item, again) if again and not is_steady else None)
            # If the first response has the very same bytes, that is enough for this round.
            if len(pairs) < _ASKED and not (is_steady and len(pairs) == 1):
                return
            del self._pairs[name]
            await self._learn(record, list(filter(None, pairs)))
            await self._made_up.look(item, page, record)
            self._records.change(name).asked_at = max(1, record.leads)

    async def _learn(self, record: Record, pairs: list[Pair]) -> None:
        rules = await self._asker.learn(pairs, _AGREEING)
        self._records.change(record.name).rules = list(dict.fromkeys(record.rules + rules))[:MOST_FINDINGS]

    async def _pair(self, item: CrawledItem, again: ProbeResult) -> Pair | None:
        url = item.address.url
        first, second = await self._asker.read_item(item), await self._asker.read(again.body, url, again.content_type)
        return (
            (lines_of(first, url), lines_of(second, url)) if first and second and is_same_page(first, second) else None
        )

    async def _ask_the_witness(self, item: CrawledItem, record: Record) -> None:
        """Ask for a page of the last round, since a ticker or a cached advertisement stays the same for a while."""
        witness, current = self._witnesses.pop(record.name, None), await self._asker.read_item(item)
        if not current:
            return
        self._witnesses[record.name] = item.address, current, bool(item.content.rendered)
        if not witness:
            return
        address, then, renders = witness
        now = await self._asker.ask_for_page(address, renders=renders)
        if not (now and is_same_page(then, now) and (gained := set(now.blocks) - set(then.blocks))):
            return
        # What has come from another page is an entry of a list that has moved up.
        only_here = gained - set(current.blocks)
        moved = {each.place for each in only_here if (self._is_known if each.is_url else self._novelty.has)(each.text)}
        before, after = lines_of(then, address.url), lines_of(now, address.url)
        self._slow_pairs[record.name].append(
            ([line for line in before if line.place not in moved], [line for line in after if line.place not in moved])
        )
        await self._learn(record, self._slow_pairs[record.name][-_ASKED:])
