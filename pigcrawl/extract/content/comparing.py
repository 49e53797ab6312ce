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

_MOST_FLOATING = 3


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
    #: For a place where decoration comes at any position among steady lines: how many lines of it there are.
    floating: dict[str, int] = field(default_factory=dict)
    #: Whether the page in question is known to have its floating lines. If not, one that stays in position is an edit.
    is_floating_here: bool = False

    def add_order_and_numbers(self, pair: Pair) -> None:
        for place, (own, theirs) in _by_place(pair).items():
            if own != theirs and Counter(own) == Counter(theirs):
                self.shuffled.add(place)
            elif any(line.is_minor for line in own):
                continue
            elif (odd := _odd_lines(own, theirs)) and all(odd) and odd[0] != odd[1] and 2 * len(odd[0]) < len(own):
                self.floating[place] = max(*map(len, odd), self.floating.get(place, 0))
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
        if (floating := self._floating(known)) is None:
            return False, []
        for blocks, lines in zip(self._blocks, self.pair, strict=True):
            left = list(zip(blocks, lines, without_decoration(lines, known.rules), strict=True))
            left = [each for each in left if each[1].place not in floating]
            ordered = [words for _, line, words in left if words and line.place not in known.shuffled]
            contents.append(
                (ordered, sorted(words for _, line, words in left if words and line.place in known.shuffled))
            )
            dropped.append([line for block, line, words in left if not (words or block.is_url) and line.wording])
            decoration += [block.text for block, line, words in left if block.is_url and words != line.words]
        # Where other pages have an advertisement, this one may have a price.
        has_new_numbers = bool(counters((dropped[0], dropped[1])) - known.counters)
        return contents[0] == contents[1] and not has_new_numbers, decoration

    def passing(self, known: Findings) -> tuple[list[str], list[str]]:
        """For each side, the texts that differ from the other's only by decoration."""
        sides = [
            list(zip(blocks, lines, without_decoration(lines, known.rules), strict=True))
            for blocks, lines in zip(self._blocks, self.pair, strict=True)
        ]
        left = [{(), *(words for _, _, words in side)} for side in sides]
        first, second = (
            [block.text for block, line, words in side if not block.is_url and words != line.words and words in others]
            for side, others in zip(sides, reversed(left), strict=True)
        )
        return first, second

    def _floating(self, known: Findings) -> set[str] | None:
        """The places that differ only in their floating lines; None if one of them differs in more."""
        odd = {place: _odd_lines(*sides) for place, sides in _by_place(self.pair).items() if place in known.floating}
        if any(not each or max(map(len, each)) > known.floating[place] for place, each in odd.items()):
            return None
        changed = [each for each in odd.values() if each and any(each)]
        has_moved = any(own and theirs and own != theirs for own, theirs in changed)
        return set(odd) if known.is_floating_here or has_moved or not changed else None


def _by_place(pair: Pair) -> dict[str, tuple[list[Line], list[Line]]]:
    places: dict[str, tuple[list[Line], list[Line]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate(pair):
        for line in lines:
            places[line.place][side].append(line)
    return places


def _odd_lines(own: list[Line], theirs: list[Line]) -> tuple[list[int], list[int]] | None:
    """For each side, the positions of the lines that the other lacks. None if those are many."""
    odd = tuple(
        [position for position, line in enumerate(lines) if line not in others]
        for lines, others in ((own, set(theirs)), (theirs, set(own)))
    )
    return (odd[0], odd[1]) if max(map(len, odd)) <= _MOST_FLOATING else None


def _blocks(page: Page) -> list[Block]:
    # A link to machinery, or a beacon, often has a token or the time.
    machinery = {url for url, hints in page.hints.items() if hints & Hint.MACHINERY}
    blocks = [Block("title", page.title), Block("description", page.description)]
    for block in page.blocks:
        if not (block.is_url and (block.text in machinery or is_action(block.text))):
            # One column of a table may be decoration.
            blocks += [Block(f"{block.place}>{position}", text) for position, text in block.cells] or [block]
    return blocks
