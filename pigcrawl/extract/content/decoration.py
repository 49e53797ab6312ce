"""Learning where a site's decoration is: what differs between two responses to the same URL.

A rule has only checksums of a page's words, so it can be saved without any of its text.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple
from zlib import crc32

from pigcrawl.extract.content.statements import has_digit

# In a rule, in the place of a word: the start or the end of the line, and "just one word away".
_EDGE, _ONE = 0, -1
# A rule may cost one steady word for so many that differed. A random choice may be the same twice.
_DIFFERING_PER_STEADY = 4
# The runs of differing words on one page that may suggest a rule. A run counts for more in a long line or list.
_MOST_RUNS, _WORDS_PER_RUN = 40, 200
_LABELS = re.compile(r"\.[^> ]*")


class Line(NamedTuple):
    """A block of a page, as words."""

    place: str
    words: tuple[str, ...]
    #: Where other lines at its place differ, it is no loss if a rule covers this one too.
    is_minor: bool = False

    @property
    def wording(self) -> tuple[str, ...]:
        """Its words that have no digit."""
        return tuple(word for word in self.words if not has_digit(word))

    @property
    def form(self) -> int:
        """A checksum that is equal for the lines at one place that differ only in numbers."""
        return _checksum(" ".join([self.place, *self.wording]))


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
        matching = [rule for spot in spots for rule in by_spot.get(spot, ())]
        sums = list(map(_checksum, line.words)) if matching else []
        gone = {position for rule in matching for position in _span(sums, rule)}
        stripped.append(tuple(word for position, word in enumerate(line.words) if position not in gone))
    return stripped


def learn(pairs: Sequence[Pair], least: int) -> list[Rule]:
    """The narrowest rules that cover what differs in the `pairs`. Each must hold in at least `least` of them."""
    evidence = _Evidence()
    for number, (first, second) in enumerate(pairs):
        evidence.add((number, 0), first, second)
        evidence.add((number, 1), second, first)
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


def counters(pair: Pair) -> set[int]:
    """The `form` of each line that both sides have, with different numbers."""
    sides: tuple[dict[int, set[Line]], ...] = (defaultdict(set), defaultdict(set))
    for side, lines in zip(sides, pair, strict=True):
        for line in lines:
            side[line.form].add(line)
    return {form for form, own in sides[0].items() if form in sides[1] and own != sides[1][form]}


class _Evidence:
    """The words of some pairs of responses, and the rules that they suggest."""

    def __init__(self) -> None:
        self.differing: set[_Word] = set()
        #: The words of minor lines; and in a line that differs anyway, separators and what the page has elsewhere.
        self.spare: set[_Word] = set()
        #: Each with the position of its spot in `_spots`.
        self.candidates: dict[Rule, int] = {}
        #: The lines at each spot, as the checksums of their words.
        self._at_spot: dict[int, list[tuple[tuple[int, int, int], list[int]]]] = defaultdict(list)

    def add(self, side: tuple[int, int], lines: Sequence[Line], others: Sequence[Line]) -> None:
        spots, counts = _spots(lines), Counter(word for line in lines for word in set(line.words))
        sizes = Counter[str]()
        for index, line in enumerate(lines):
            sums = list(map(_checksum, line.words))
            sizes[line.place] += len(sums)
            for spot in spots[index]:
                self._at_spot[spot].append(((*side, index), sums))
            self.spare.update((*side, index, position) for position in range(len(sums) * line.is_minor))
        runs = 0.0
        for index, span in _differences(lines, others):
            self.differing.update((*side, index, position) for position in span)
            if runs < _MOST_RUNS:
                words = lines[index].words
                runs += 1 + sizes[lines[index].place] / _WORDS_PER_RUN
                for position, word in enumerate(words):
                    if counts[word] > 1 or not any(map(str.isalnum, word)):
                        self.spare.add((*side, index, position))
                for width, spot in enumerate(spots[index]):
                    self.candidates |= {Rule(spot, *ends): width for ends in _ends(words, span)}

    def covered_by(self, rule: Rule) -> set[_Word]:
        return {(*where, position) for where, sums in self._at_spot[rule.spot] for position in _span(sums, rule)}


def _differences(lines: Sequence[Line], others: Sequence[Line]) -> Iterator[tuple[int, range]]:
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


def _span(sums: list[int], rule: Rule) -> range:
    """The positions that a rule covers in a line, given the checksums of its words."""
    try:
        start = 0 if rule.before in (_EDGE, _ONE) else sums.index(rule.before) + 1
        stop = len(sums) if rule.after in (_EDGE, _ONE) else sums.index(rule.after, start)
    except ValueError:
        return range(0)
    span = range(start, stop)
    return span[-1:] if rule.before == _ONE else span[:1] if rule.after == _ONE else span


def _spots(lines: Sequence[Line]) -> list[tuple[int, ...]]:
    """For each line: its place with its position from the end, with that from the start, and alone.

    Then come its positions among the lines with the same tags, for an element whose class is generated.
    """
    tags = {place: "tags " + _LABELS.sub("", place) for place in {line.place for line in lines}}
    totals = Counter(name for line in lines for name in (line.place, tags[line.place]))
    met, spots = Counter[str](), []
    for place, *_ in lines:
        own, bare = ((f"{name} {met[name] - totals[name]}", f"{name} {met[name]}") for name in (place, tags[place]))
        spots.append(tuple(map(_checksum, (*own, place, *bare))))
        met.update((place, tags[place]))
    return spots


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace")) + 1
