"""Whether two responses of a page say the same, given what is known about its site's decoration."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from pigcrawl.extract.content.decoration import Line, Pair, Rule, counters, without_decoration
from pigcrawl.extract.content.statements import url_parts, without_the_present
from pigcrawl.extract.html.blocks import Block
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.references import Hint
from pigcrawl.extract.urls.actions import is_action


class Copy(NamedTuple):
    """One response of a page, with its blocks, and when it was fetched, in seconds since 1970."""

    page: Page
    moment: float


@dataclass
class Findings:
    """What asking twice has shown."""

    rules: list[Rule] = field(default_factory=list)
    #: The places whose lines come in any order.
    shuffled: set[str] = field(default_factory=set)
    #: The `Line.form` of the lines whose numbers have differed.
    counters: set[int] = field(default_factory=set)

    def add_order_and_numbers(self, pair: Pair) -> None:
        sides: tuple[dict[str, list[Line]], ...] = (defaultdict(list), defaultdict(list))
        for side, lines in zip(sides, pair, strict=True):
            for line in lines:
                side[line.place].append(line)
        both = ((place, own, sides[1].get(place, [])) for place, own in sides[0].items())
        self.shuffled |= {place for place, own, theirs in both if own != theirs and Counter(own) == Counter(theirs)}
        self.counters |= counters(pair)


class Versions:
    """Two responses of the page at `url`, as lines: the title, the description, and each block."""

    def __init__(self, url: str, first: Copy, second: Copy) -> None:
        self._blocks = _blocks(first.page), _blocks(second.page)
        # A line that both have is no clock, whatever date it gives.
        shared = {block.text for block in self._blocks[0]} & {block.text for block in self._blocks[1]}

        def line(block: Block, moment: float) -> Line:
            if block.is_url:
                # A trail of links may overlap with the one before. A real change there would show in the text too.
                return Line(block.place, tuple(url_parts(block.text, url)), is_minor=True)
            said = block.text if block.text in shared else without_the_present(block.text, moment)
            return Line(block.place, tuple(said.split()))

        self.pair: Pair = (
            [line(block, first.moment) for block in self._blocks[0]],
            [line(block, second.moment) for block in self._blocks[1]],
        )

    @property
    def is_reworded(self) -> bool:
        """Whether they differ in more than numbers."""
        first, second = ([word for line in lines for word in line.wording] for lines in self.pair)
        return first != second

    def compare(self, known: Findings) -> tuple[bool, list[str]]:
        """Whether they are alike without their decoration, and the URLs that are decoration."""
        contents, dropped, decoration = [], [], []
        for blocks, lines in zip(self._blocks, self.pair, strict=True):
            left = list(zip(blocks, lines, without_decoration(lines, known.rules), strict=True))
            ordered = [words for _, line, words in left if words and line.place not in known.shuffled]
            contents.append(
                (ordered, sorted(words for _, line, words in left if words and line.place in known.shuffled))
            )
            dropped.append([line for block, line, words in left if not (words or block.is_url) and line.wording])
            decoration += [block.text for block, line, words in left if block.is_url and words != line.words]
        # Where other pages have an advertisement, this one may have a price.
        has_new_numbers = bool(counters((dropped[0], dropped[1])) - known.counters)
        return contents[0] == contents[1] and not has_new_numbers, decoration


def _blocks(page: Page) -> list[Block]:
    # A link to machinery, or a beacon, often has a token or the time.
    machinery = {url for url, hints in page.hints.items() if hints & Hint.MACHINERY}
    kept = (each for each in page.blocks if not (each.is_url and (each.text in machinery or is_action(each.text))))
    return [Block("title", page.title), Block("description", page.description), *kept]
