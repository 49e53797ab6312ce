"""Learning a large pattern's decoration, in a round of a few extra requests each time that the pattern has doubled."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from pigcrawl.crawl.decoration.asking import Asker, is_same_page
from pigcrawl.crawl.frontier.records import Record, Records
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.walls.probes import ProbeResult
from pigcrawl.extract.content.decoration import Line, Pair, counters, without_decoration
from pigcrawl.extract.content.statements import echo_of, has_digit, statement, url_parts
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls.chains import far_urls, next_number
from pigcrawl.extract.urls.patterns import patterns

# How many pages are asked for twice in a round, and in how many of them decoration must be in the same place.
_ASKED, _AGREEING = 3, 2
_MOST_RULES = 200
# A table of more made-up numbers than this may be real all the same, so its chain is followed for so many pages.
_FEW_NUMBERS, _LONG_CHAIN = 20, 1000


def lines_of(page: Page, url: str) -> list[Line]:
    """What each of a page's blocks says for itself."""
    echo = echo_of(url)
    return [
        Line(place, tuple(url_parts(text, url) if is_url else statement(text if plain is None else plain, echo)))
        for place, text, is_url, plain in page.blocks
    ]


def content_of(lines: list[Line], record: Record) -> list[tuple[str, ...]]:
    """The words of each line that are neither decoration nor made-up numbers."""
    left, forms = without_decoration(lines, record.rules), set(record.counters)
    if not forms:
        return left
    plain = (Line(line.place, words) for line, words in zip(lines, left, strict=True))
    return [line.wording if line.form in forms else line.words for line in plain]


class Rounds:
    """The part that adds rules and counters to the records of large patterns."""

    def __init__(self, records: Records, asker: Asker) -> None:
        self._records, self._asker = records, asker
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        #: By pattern, what the pages of the current round have given.
        self._pairs: dict[str, list[Pair | None]] = defaultdict(list)

    async def go_on(self, item: CrawledItem, page: Page, record: Record) -> None:
        """Ask for a page again if a round is due. The pattern's other pages wait, to be judged by what that finds."""
        name, content = record.name, item.content
        async with self._turns[name]:
            if not record.is_due or not content.body:
                return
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
            rules = await self._asker.learn(list(filter(None, pairs)), _AGREEING)
            self._records.change(name).rules = list(dict.fromkeys(record.rules + rules))[:_MOST_RULES]
            if name == patterns(item.address.url).exact:
                await self._ask_far_ahead(item, page, record)
            self._records.change(name).asked_at = record.leads

    async def _pair(self, item: CrawledItem, again: ProbeResult) -> Pair | None:
        url = item.address.url
        first, second = await self._asker.read_item(item), await self._asker.read(again.body, url, again.content_type)
        return (
            (lines_of(first, url), lines_of(second, url)) if first and second and is_same_page(first, second) else None
        )

    async def _ask_far_ahead(self, item: CrawledItem, page: Page, record: Record) -> None:
        """If the chain still goes on where no real page can be, the numbers that differ there are made up."""
        sides = []
        for url in far_urls(item.address.url, _links(page)):
            result = await self._asker.ask(
                replace(item.address, url=url, written=None), renders=bool(item.content.rendered)
            )
            far = result and await self._asker.read(result.body, url, result.content_type)
            if not far or next_number(url, _links(far)) is None:
                return
            lines = lines_of(far, url)
            left = zip(lines, without_decoration(lines, record.rules), strict=True)
            sides.append([Line(line.place, words) for line, words in left])
        if sides:
            forms = counters((sides[0], sides[1]))
            made_up = (
                line for line in set(sides[0]) - set(sides[1]) if line.form in forms and not line.place.endswith(" a")
            )
            if (
                sum(has_digit(word) for line in made_up for word in line.words) <= _FEW_NUMBERS
                or record.leads >= _LONG_CHAIN
            ):
                self._records.change(record.name).counters = sorted(forms.union(record.counters))[:_MOST_RULES]


def _links(page: Page) -> list[str]:
    return [url for url, role in page.references if role == Role.LINK]
