"""Learning where a site's decoration is: what differs between two responses to the same URL.

A rule has only checksums of a page's words, so it can be saved without any of its text.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple
from zlib import crc32

# In a rule, in the place of a word: the start or the end of the line, and "just one word away".
_EDGE, _ONE = 0, -1
# A rule may cost one steady word for so many that differed. A random choice may be the same twice.
_DIFFERING_PER_STEADY = 4
# The runs of differing words on one page that may suggest a rule.
_MOST_RUNS = 40


class Line(NamedTuple):
    """A block of a page, as words."""

    place: str
    words: tuple[str, ...]
    #: Where other lines at its place differ, it is no loss if a rule covers this one too.
    is_minor: bool = False


class Rule(NamedTuple):
    """Decoration is at this `spot` of a page, between the words `before` and `after`."""

    #: A place, with or without a line's position among the others there.
    spot: int
    before: int
    after: int


#: Two responses that should say the same.
Pair = tuple[Sequence[Line], Sequence[Line]]
#: A word, by the number of its pair, its side, its line and its position.
_Word = tuple[int, int, int, int]


def without_decoration(lines: Sequence[Line], rules: Collection[Rule]) -> list[tuple[str, ...]]:
    """The words of each line that no rule covers."""
    by_spot = defaultdict(list)
    for rule in rules:
        by_spot[rule.spot].append(rule)
    stripped = []
    for line, spots in zip(lines, _spots(lines), strict=True):
        gone = {position for spot in spots for rule in by_spot.get(spot, ()) for position in _span(line.words, rule)}
        stripped.append(tuple(word for position, word in enumerate(line.words) if position not in gone))
    return stripped


def learn(pairs: Sequence[Pair], least: int, *, order_counts: bool = False) -> list[Rule]:
    """The narrowest rules that cover what differs in the `pairs`. Each must hold in at least `least` of them.

    With `order_counts`, lines that only come in another order differ too.
    """
    evidence = _Evidence()
    for number, (first, second) in enumerate(pairs):
        evidence.add((number, 0), first, second, order_counts)
        evidence.add((number, 1), second, first, order_counts)
    scored = []
    for rule, width in evidence.candidates.items():
        covered = evidence.covered_by(rule)
        hits = covered & evidence.differing
        cost = len(covered - hits - evidence.spare)
        if len({hit[0] for hit in hits}) >= least and cost * _DIFFERING_PER_STEADY <= len(hits):
            scored.append(((cost, -len(hits), len(covered), width, _breadth(rule)), rule, hits))
    rules = []
    for _, rule, hits in sorted(scored, key=lambda each: each[:2]):
        if not evidence.differing.isdisjoint(hits):
            evidence.differing -= hits
            rules.append(rule)
    return rules


class _Evidence:
    """The words of some pairs of responses, and the rules that they suggest."""

    def __init__(self) -> None:
        self.differing: set[_Word] = set()
        #: The words of minor lines; and in a line that differs anyway, separators and what the page has elsewhere.
        self.spare: set[_Word] = set()
        #: Each with the position of its spot in `_spots`.
        self.candidates: dict[Rule, int] = {}
        self._at_spot: dict[int, list[tuple[tuple[int, int, int], Line]]] = defaultdict(list)

    def add(self, side: tuple[int, int], lines: Sequence[Line], others: Sequence[Line], order_counts: bool) -> None:
        spots, counts = _spots(lines), Counter(word for line in lines for word in set(line.words))
        for index, line in enumerate(lines):
            for spot in spots[index]:
                self._at_spot[spot].append(((*side, index), line))
            self.spare.update((*side, index, position) for position in range(len(line.words) * line.is_minor))
        for count, (index, span) in enumerate(_differences(lines, others, order_counts)):
            self.differing.update((*side, index, position) for position in span)
            if count < _MOST_RUNS:
                words = lines[index].words
                for position, word in enumerate(words):
                    if counts[word] > 1 or not any(map(str.isalnum, word)):
                        self.spare.add((*side, index, position))
                for width, spot in enumerate(spots[index]):
                    self.candidates |= {Rule(spot, *ends): width for ends in _ends(words, span)}

    def covered_by(self, rule: Rule) -> set[_Word]:
        return {(*where, position) for where, line in self._at_spot[rule.spot] for position in _span(line.words, rule)}


def _differences(lines: Sequence[Line], others: Sequence[Line], order_counts: bool) -> Iterator[tuple[int, range]]:
    """Yield each run of words that the other response lacks, with the index of its line."""
    own, theirs = defaultdict(list), defaultdict(list)
    for index, line in enumerate(lines):
        own[line.place].append(index)
    for line in others:
        theirs[line.place].append(line.words)
    for place, indexes in own.items():
        spare, lacking = Counter(theirs[place]), []
        for index in indexes:
            spare[lines[index].words] -= 1
            lacking += [index] * (spare[lines[index].words] < 0)
        if order_counts and not any(spare.values()):
            moved = (index for index, words in zip(indexes, theirs[place], strict=True) if lines[index].words != words)
            yield from ((index, range(len(lines[index].words))) for index in moved)
        for index, other in zip(lacking, [*spare.elements(), *[()] * len(lacking)], strict=False):
            yield from ((index, span) for span in _runs(lines[index].words, other) if span)


def _runs(words: tuple[str, ...], other: tuple[str, ...]) -> list[range]:
    differs = [one != two for one, two in zip_longest(words, other)]
    if len(words) == len(other) and 2 * sum(differs) <= len(words):
        runs = (list(run) for is_other, run in groupby(range(len(words)), differs.__getitem__) if is_other)
        return [range(run[0], run[-1] + 1) for run in runs]
    from_the_end = [one != two for one, two in zip_longest(words[::-1], other[::-1])]
    return [range(differs.index(True), len(words) - from_the_end.index(True))]


def _ends(words: tuple[str, ...], span: range) -> set[tuple[int, int]]:
    """The ways to say where a run of words starts and ends."""
    before = _checksum(words[span.start - 1]) if span.start else _EDGE
    after = _checksum(words[span.stop]) if span.stop < len(words) else _EDGE
    ends = {(one, other) for one in (before, _EDGE) for other in (after, _EDGE)}
    return ends | {(before, _ONE), (_ONE, after)} if len(span) == 1 else ends


def _breadth(rule: Rule) -> int:
    """Of two rules that fit the samples alike, the one with words at its ends costs other pages the least."""
    return sum(2 * (end == _EDGE) + (end == _ONE) for end in (rule.before, rule.after))


def _span(words: tuple[str, ...], rule: Rule) -> range:
    sums = list(map(_checksum, words))
    try:
        start = 0 if rule.before in (_EDGE, _ONE) else sums.index(rule.before) + 1
        stop = len(words) if rule.after in (_EDGE, _ONE) else sums.index(rule.after, start)
    except ValueError:
        return range(0)
    span = range(start, stop)
    return span[-1:] if rule.before == _ONE else span[:1] if rule.after == _ONE else span


def _spots(lines: Sequence[Line]) -> list[tuple[int, ...]]:
    """For each line: its place with its position from the end, with that from the start, and alone."""
    totals, met, spots = Counter(line.place for line in lines), Counter[str](), []
    for place, *_ in lines:
        names = (f"{place} {met[place] - totals[place]}", f"{place} {met[place]}", place)
        spots.append(tuple(map(_checksum, names)))
        met[place] += 1
    return spots


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace")) + 1
