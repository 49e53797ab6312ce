"""Finding what is new on a page, once its decoration is left out."""

from itertools import chain, starmap

from pigcrawl.crawl.decoration.asking import Asker, is_same_page
from pigcrawl.crawl.decoration.lines import content_of, lines_of
from pigcrawl.crawl.decoration.rounds import Rounds
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.frontier.records import Record, Records
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.crawl.traps.novelty import TIERS, Novelty
from pigcrawl.extract.content.statements import echo_of, has_digit, statement
from pigcrawl.extract.html.blocks import Block
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.html.text import squeeze
from pigcrawl.extract.urls.patterns import parameters
from pigcrawl.items import PageRole

# The tier of a page that says itself that it is a variant. Below that, a tier is a number of parameters.
_VARIANT_TIER = TIERS - 1
# News after so many barren pages in a row may be decoration that comes only now and then.
_SURPRISING = 5


class Examiner:
    """The part that fills in a page's `news`. A small pattern's pages are taken at their word."""

    def __init__(self, records: Records, novelty: Novelty, asker: Asker, frontier: Frontier) -> None:
        self._records, self._novelty, self._asker = records, novelty, asker
        self._rounds = Rounds(records, novelty, asker, lambda url: frontier.find(url) is not None)

    async def examine(self, item: CrawledItem, page: Page) -> None:
        """Raises Interrupted."""
        url, news = item.address.url, item.news
        record = self._records.large_one(url)
        if record and record.is_due:
            await self._rounds.go_on(item, page, record)
            record = self._records.large_one(url)
        is_variant = page.is_noindex or page.canonical or page.role == PageRole.REVISION
        news.tier = _VARIANT_TIER if is_variant else min(parameters(url), _VARIANT_TIER - 1)
        news.is_copy = not self._new_among(item, [f"page {page.text}"])
        fresh, echo = self._new_among(item, [page.title, *page.text.splitlines()]), echo_of(url)
        is_surprising = bool(record and record.barren - record.confirmed_at >= _SURPRISING)
        if not (record and (record.rules or record.generated or is_surprising)):
            # Only the markup shows whether a line is a row of links, or its numbers are those of a pager.
            prose = set(map(squeeze, page.prose)) if record else None
            plain = (line for line in fresh if prose is None or (line in prose and not has_digit(line)))
            news.has_text = any(self._is_new(item, tuple(statement(line, echo))) for line in plain)
        if record and not news.has_text and (read := await self._asker.read_item(item)):
            said = self._examine_blocks(item, read, record, set(map(squeeze, fresh)))
            news.has_text = bool(said) and not (is_surprising and await self._is_passing(item, read, record, said))
            if news.has_text and is_surprising:
                self._records.change(record.name).confirmed_at = record.barren

    def _examine_blocks(self, item: CrawledItem, page: Page, record: Record, fresh: set[str]) -> set[tuple[str, ...]]:
        """Returns what the page says that is new. `fresh` are its lines that no page has had word for word."""
        url, news, lines = item.address.url, item.news, lines_of(page, item.address.url)
        said, whole = [_title(page, url)] * (page.title in fresh and not record.generated), list[str]()
        for block, line, words in zip(page.blocks, lines, content_of(lines, record), strict=True):
            if not block.is_url:
                said += _statements(block, words) if block.text in fresh else []
                whole += words
            elif words != line.words:
                news.plain_urls[block.text] = "/".join(words)
        news.is_new_combination = self._is_new(item, ("in all:", *whole))
        return {words for words in said if self._is_new(item, words)}

    async def _is_passing(self, item: CrawledItem, page: Page, record: Record, said: set[tuple[str, ...]]) -> bool:
        """Whether nothing of what was `said` is on the page when it is asked for again."""
        url = item.address.url
        again = await self._asker.ask_for_page(item.address, renders=bool(item.content.rendered))
        if not again or not is_same_page(page, again):
            return False
        left = zip(again.blocks, content_of(lines_of(again, url), record), strict=True)
        is_passing = said.isdisjoint([_title(again, url), *chain.from_iterable(starmap(_statements, left))])
        item.news.is_new_combination &= not is_passing
        return is_passing

    def _is_new(self, item: CrawledItem, words: tuple[str, ...]) -> bool:
        return bool(words and self._new_among(item, ["says " + " ".join(words)]))

    def _new_among(self, item: CrawledItem, things: list[str]) -> list[str]:
        return self._novelty.new_among(things, item.news.tier, item.news.bits)


def _statements(block: Block, words: tuple[str, ...]) -> list[tuple[str, ...]]:
    """A line's `words` as one statement. In a row of links each speaks for itself, since filters come in any mix."""
    if not block.links:
        return [words]
    links, left = [statement(link, frozenset()) for link in block.links], set(words)
    linked = set(chain.from_iterable(links))
    between = tuple(word for word in words if word not in linked)
    return [between, *(tuple(word for word in link if word in left) for link in links)]


def _title(page: Page, url: str) -> tuple[str, ...]:
    return tuple(statement(page.title, echo_of(url)))
