"""Finding what is new on a page, once its decoration is left out."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from pigcrawl.crawl.decoration.asking import Asker
from pigcrawl.crawl.frontier.records import Record, Records
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.traps.novelty import Novelty
from pigcrawl.crawl.walls.probes import ProbeResult
from pigcrawl.extract.content.decoration import Line, Pair, learn, without_decoration
from pigcrawl.extract.content.statements import echo_of, has_digit, statement, url_parts
from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.html.text import squeeze
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls.far import far_urls, next_number
from pigcrawl.extract.urls.patterns import parameters, patterns
from pigcrawl.items import PageRole

# How many pages are asked for twice in a round, and in how many of them decoration must be in the same place.
_ASKED, _AGREEING = 3, 2
_MOST_RULES = 200
# The tier of a page that says itself that it is a variant. Below that, a tier is a number of parameters.
_VARIANT_TIER = 3
# Made-up text of more words than this may be real all the same, so its chain is followed for so many pages.
_COUNTER_WORDS, _LONG_CHAIN = 20, 1000


class Examiner:
    """The part that fills in a page's `news`.

    A small pattern's pages are taken at their word. When a pattern has become large, and each time that it has doubled,
    a few of its pages are asked for twice.
    """

    def __init__(self, records: Records, novelty: Novelty, asker: Asker) -> None:
        self._records, self._novelty, self._asker = records, novelty, asker
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        #: By pattern, what the pages of the current round have given.
        self._pairs: dict[str, list[Pair | None]] = defaultdict(list)

    async def examine(self, item: CrawledItem, page: Page) -> None:
        """Raises Interrupted."""
        url, news = item.address.url, item.news
        record = self._records.large_one(url)
        if record and record.is_due and not item.content.rendered:
            await self._ask_if_due(item, page, record)
        is_variant = page.is_noindex or page.canonical or page.role == PageRole.REVISION
        news.tier = _VARIANT_TIER if is_variant else min(parameters(url), _VARIANT_TIER - 1)
        news.is_copy = not self._new_among(item, [f"page {page.text}"])
        fresh, echo = self._new_among(item, [page.title, *page.text.splitlines()]), echo_of(url)
        if not (record and record.rules):
            # Only a line's place in the markup shows whether its numbers are just those of its links to other pages.
            plain = (line for line in fresh if not (record and has_digit(line)))
            news.has_text = any(self._says_something_new(item, statement(line, echo)) for line in plain)
        if record and not news.has_text and (read := await self._blocks_of(item)):
            self._examine_blocks(item, read, record, set(map(squeeze, fresh)))

    def _examine_blocks(self, item: CrawledItem, page: Page, record: Record, fresh: set[str]) -> None:
        url, lines = item.address.url, _lines(page, item.address.url)
        said = [statement(page.title, echo_of(url))] * (page.title in fresh)
        for block, line, words in zip(page.blocks, lines, without_decoration(lines, record.rules), strict=True):
            if block.is_url and words != line.words:
                item.news.plain_urls[block.text] = "/".join(words)
            elif not block.is_url and block.text in fresh:
                said.append(list(words))
        item.news.has_text = sum(self._says_something_new(item, words) for words in said) > 0

    def _says_something_new(self, item: CrawledItem, words: list[str]) -> bool:
        return bool(words and self._new_among(item, ["says " + " ".join(words)]))

    def _new_among(self, item: CrawledItem, things: list[str]) -> list[str]:
        return self._novelty.new_among(things, item.news.tier, item.news.bits)

    async def _ask_if_due(self, item: CrawledItem, page: Page, record: Record) -> None:
        """Go on with the pattern's round. Its other pages wait meanwhile, so that they are judged by what it finds."""
        name, url = record.name, item.address.url
        async with self._turns[name]:
            if not record.is_due or not item.content.body:
                return
            again = await self._asker.ask(item.address)
            is_steady = bool(again and again.body == item.content.body.read())
            (pairs := self._pairs[name]).append(await self._pair(item, again) if again and not is_steady else None)
            # If the first response has the very same bytes, that is enough for this round.
            if len(pairs) < _ASKED and not (is_steady and len(pairs) == 1):
                return
            del self._pairs[name]
            self._add_rules(record, list(filter(None, pairs)), _AGREEING)
            # New rules may yet show that the pattern is barren.
            if name == patterns(url).exact and not (record.barren or (record.rules and not record.asked_at)):
                await self._ask_far_ahead(item, page, record)
            self._records.change(name).asked_at = record.leads

    async def _pair(self, item: CrawledItem, again: ProbeResult) -> Pair | None:
        url = item.address.url
        first, second = await self._blocks_of(item), await self._asker.read(again.body, url, again.content_type)
        # A page with another title has come in this one's place.
        return (_lines(first, url), _lines(second, url)) if first and second and first.title == second.title else None

    async def _ask_far_ahead(self, item: CrawledItem, page: Page, record: Record) -> None:
        """If the chain still goes on where no real page can be, what differs between two such pages is made up."""
        pages = []
        for url in far_urls(item.address.url, _links(page)):
            result = await self._asker.ask(replace(item.address, url=url, written=None))
            far = result and await self._asker.read(result.body, url, result.content_type)
            if not far or next_number(url, _links(far)) is None:
                return
            pages.append(_lines(far, url))
        if pages:
            made_up = {line for line in set(pages[0]) - set(pages[1]) if not line.place.endswith(" a")}
            if sum(len(line.words) for line in made_up) <= _COUNTER_WORDS or record.leads >= _LONG_CHAIN:
                self._add_rules(record, [(pages[0], pages[1])], 1)

    def _add_rules(self, record: Record, pairs: list[Pair], least: int) -> None:
        self._records.change(record.name).rules = list(dict.fromkeys(record.rules + learn(pairs, least)))[:_MOST_RULES]

    async def _blocks_of(self, item: CrawledItem) -> Page | None:
        content = item.content
        body, kind = (
            (content.rendered, RENDERED) if content.rendered else (content.body, content.header("Content-Type"))
        )
        return await self._asker.read(body.source(), item.address.url, kind) if body else None


def _links(page: Page) -> list[str]:
    return [url for url, role in page.references if role == Role.LINK]


def _lines(page: Page, url: str) -> list[Line]:
    """What each block says for itself."""
    echo = echo_of(url)
    return [
        Line(place, tuple(url_parts(text, url) if is_url else statement(text if plain is None else plain, echo)))
        for place, text, is_url, plain in page.blocks
    ]
