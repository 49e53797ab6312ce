"""Finding what a site makes up for any URL, by asking for two URLs that cannot exist."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from pigcrawl.crawl.decoration.asking import Asker
from pigcrawl.crawl.decoration.lines import lines_of
from pigcrawl.crawl.frontier.records import LARGE, MOST_FINDINGS, Record, Records
from pigcrawl.crawl.item import CrawledItem
from pigcrawl.extract.content.decoration import Line, counters, without_decoration
from pigcrawl.extract.content.statements import has_digit, statement
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Role
from pigcrawl.extract.urls.chains import far_urls, impossible_url, next_number
from pigcrawl.extract.urls.patterns import patterns

# A table of more made-up numbers than this may be real all the same, so its chain is followed for so many pages.
_FEW_NUMBERS, _LONG_CHAIN = 20, 1000
# Two pages that differ in fewer words may be a "not found" with its suggestions, or dates in another language.
_MANY_WORDS = 20
# How many kinds of page are asked for among those that a chain's far pages list.
_KINDS_OF_ENTRY = 2


class _Sample(NamedTuple):
    """The response to a URL that cannot exist, without its decoration."""

    url: str
    lines: list[Line]
    links: list[str]
    #: Its words that are not in a link.
    prose: set[str]


class MadeUp:
    """The part that adds `counters` and `generated` places to records. `is_known` tells the URLs of the job."""

    def __init__(self, records: Records, asker: Asker, is_known: Callable[[str], bool]) -> None:
        self._records, self._asker, self._is_known = records, asker, is_known

    async def look(self, item: CrawledItem, page: Page, record: Record) -> None:
        """Probe the pattern of `record`, which the page belongs to. Raises Interrupted."""
        url = item.address.url
        if record.name == patterns(url).exact and (far := far_urls(url, _links(page))):
            await self._along_a_chain(item, record, far)
        elif record.leads >= LARGE[1]:
            await self._by_made_up_names(item, record)

    async def _along_a_chain(self, item: CrawledItem, record: Record, far: list[str]) -> None:
        """If a chain still goes on where no real page can be, what differs there is made up. So are its entries."""
        pair = await self._pair(item, record, far, lambda sample: next_number(sample.url, sample.links) is not None)
        if not pair:
            return
        is_long = record.leads >= _LONG_CHAIN
        self._add_counters(record.name, pair, is_long=is_long)
        if is_long:
            await self._add_places(item, record, record.name, pair)
        first, second = ({patterns(link).exact: link for link in _own_links(*sides)} for sides in (pair, pair[::-1]))
        for name in [name for name in first if name in second and name != record.name][:_KINDS_OF_ENTRY]:
            if entries := await self._pair(item, self._records.get(name), [first[name], second[name]], bool):
                self._add_counters(name, entries, is_long=is_long)

    async def _by_made_up_names(self, item: CrawledItem, record: Record) -> None:
        """A tarpit answers any name with words of its own, and with links to names that no other page has."""
        url = item.address.url
        pair = await self._pair(item, record, (impossible_url(url) for _ in range(2)), self._could_be_a_tarpit)
        links = [*_own_links(*pair), *_own_links(*pair[::-1])] if pair else []
        if pair and links and not any(map(self._is_known, links)):
            shared = (name for name in patterns(url) if all(name in patterns(link) for link in links))
            if name := next(shared, None):
                await self._add_places(item, record, name, pair)

    def _could_be_a_tarpit(self, sample: _Sample) -> bool:
        return len(sample.prose) >= _MANY_WORDS and not all(map(self._is_known, sample.links))

    def _add_counters(self, name: str, pair: tuple[_Sample, _Sample], *, is_long: bool) -> None:
        first, second = pair[0].lines, pair[1].lines
        forms = counters((first, second))
        made_up = (line for line in set(first) - set(second) if line.form in forms and not line.place.endswith(" a"))
        if forms and (is_long or sum(has_digit(word) for line in made_up for word in line.words) <= _FEW_NUMBERS):
            record = self._records.change(name)
            record.counters = sorted(forms.union(record.counters))[:MOST_FINDINGS]

    async def _add_places(self, item: CrawledItem, record: Record, name: str, pair: tuple[_Sample, _Sample]) -> None:
        first, second = pair
        if len(first.prose ^ second.prose) < _MANY_WORDS:
            return
        # A "not found" may show a random article.
        if (again := await self._sample(item, record, first.url)) and again.prose == first.prose:
            places, record = {line.place for line in set(first.lines) ^ set(second.lines)}, self._records.change(name)
            record.generated = sorted(places.union(record.generated))[:MOST_FINDINGS]

    async def _pair(
        self, item: CrawledItem, record: Record, some: Iterable[str], fits: Callable[[_Sample], bool]
    ) -> tuple[_Sample, _Sample] | None:
        """The samples of two URLs, if both fit. The second is asked for only if the first does."""
        samples = []
        for url in some:
            if not ((sample := await self._sample(item, record, url)) and fits(sample)):
                return None
            samples.append(sample)
        return samples[0], samples[1]

    async def _sample(self, item: CrawledItem, record: Record, url: str) -> _Sample | None:
        address = replace(item.address, url=url, written=None)
        if not (page := await self._asker.ask_for_page(address, renders=bool(item.content.rendered))):
            return None
        lines = lines_of(page, url)
        left = zip(lines, without_decoration(lines, record.rules), strict=True)
        lines = [Line(line.place, words) for line, words in left]
        prose = {word for line in lines for word in line.wording} & set(statement(" ".join(page.prose), frozenset()))
        return _Sample(url, lines, _links(page), prose)


def _links(page: Page) -> list[str]:
    return [url for url, role in page.references if role == Role.LINK]


def _own_links(sample: _Sample, other: _Sample) -> list[str]:
    """The links within the site that only `sample` has."""
    site, theirs = patterns(sample.url).site, {*other.links, sample.url}
    return [link for link in sample.links if link not in theirs and patterns(link).site == site]
