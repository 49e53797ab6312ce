"""Lists the segments of one representation, whichever of the three ways of addressing them it uses."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, repeat, zip_longest
from typing import NamedTuple

from lxml import etree

from pigcrawl.extract import safe_xml, urls
from pigcrawl.extract.dash.values import children, integer

_WAYS = ("{*}SegmentTemplate", "{*}SegmentList", "{*}SegmentBase")
_IDENTIFIER = re.compile(r"\$(?:(RepresentationID|Number|Bandwidth|Time)(?:%0?(\d{1,2})?[diu])?)?\$")
_LONGEST_URL = 4096


class Span(NamedTuple):
    """The part of a period that has segments, in seconds from its start."""

    start: Fraction
    #: None if the manifest does not say.
    end: Fraction | None


class Segment(NamedTuple):
    """A file, or a range of bytes in one. Its times are in the representation's `timescale`."""

    url: str
    bytes: str | None = None
    time: int = 0
    duration: int = 0


class Addressing:
    """How one representation names its segments. Its period and its adaptation set give the defaults."""

    def __init__(self, levels: list[etree._Element], base: str | None, manifest_url: str) -> None:
        """`base` is what the `BaseURL` elements come to; None if there is none."""
        found = [each for level in levels for each in level.iterchildren(*_WAYS)]
        self.way = safe_xml.name(found[-1]) if found else "SegmentBase"
        self._elements = [each for each in found if safe_xml.name(each) == self.way]
        self.attributes = {name: value for each in self._elements for name, value in each.items()}
        self.timescale = max(1, integer(self.attributes.get("timescale")))
        self.offset = integer(self.attributes.get("presentationTimeOffset"))
        self._representation, self._file, self._base = levels[-1], base, base or manifest_url

    def initialization(self) -> Segment | None:
        if template := self.attributes.get("initialization"):
            return self._segment(self._filled(template, 0, 0))
        for element in self._nearest("Initialization"):
            return self._segment(element.get("sourceURL"), element.get("range"))
        return None

    def media(self, span: Span) -> Iterator[Segment | None]:
        """Yield the segments in order, and None for one without a usable URL. There may be no end to them."""
        if self.way == "SegmentBase":
            yield self._segment(None)
        elif self.way == "SegmentList":
            times = self._times(Span(Fraction(0), None), is_listed=True)
            for element, (_, time, duration) in zip(self._nearest("SegmentURL"), times, strict=False):
                yield self._segment(element.get("media"), element.get("mediaRange"), time, duration)
        elif template := self.attributes.get("media"):
            last = integer(self.attributes.get("endNumber"), -1)
            for number, time, duration in self._times(span, is_listed=False):
                if 0 <= last < number:
                    return
                yield self._segment(self._filled(template, number, time), None, time, duration)

    def _times(self, span: Span, *, is_listed: bool) -> Iterator[tuple[int, int, int]]:
        """Yield each segment's number, time and duration. With `is_listed`, the list says how many there are."""
        first, duration = integer(self.attributes.get("startNumber"), 1), integer(self.attributes.get("duration"))
        if timelines := self._nearest("SegmentTimeline"):
            yield from self._timeline(children(timelines[0], "S"), first, span, is_listed=is_listed)
        elif duration <= 0:
            yield from repeat((first, self.offset, 0)) if is_listed else [(first, self.offset, 0)]
        elif is_listed or span.end is not None or "endNumber" in self.attributes:
            start = math.floor(span.start * self.timescale / duration)
            for index in count(start) if span.end is None else range(start, self._count(span.end, duration)):
                yield first + index, self.offset + index * duration, duration

    def _timeline(
        self, runs: list[etree._Element], number: int, span: Span, *, is_listed: bool
    ) -> Iterator[tuple[int, int, int]]:
        time = 0
        for run, following in zip_longest(runs, runs[1:]):
            time, number = integer(run.get("t"), time), integer(run.get("n"), number)
            if (duration := integer(run.get("d"))) <= 0:
                return
            # A negative count of repeats means until the next run, or the end of the period.
            if (repeats := integer(run.get("r"))) < 0:
                if following is not None:
                    repeats = math.ceil(Fraction(integer(following.get("t")) - time, duration)) - 1
                elif span.end is not None:
                    repeats = self._count(span.end + Fraction(self.offset - time, self.timescale), duration) - 1
                else:
                    repeats = 2**32 if is_listed else 0
            for _ in range(max(0, repeats) + 1):
                yield number, time, duration
                number, time = number + 1, time + duration

    def _count(self, seconds: Fraction, duration: int) -> int:
        return math.ceil(seconds * self.timescale / duration)

    def _nearest(self, name: str) -> list[etree._Element]:
        return next(filter(None, (children(each, name) for each in reversed(self._elements))), [])

    def _filled(self, template: str, number: int, time: int) -> str:
        own = self._representation
        values = {"RepresentationID": own.get("id"), "Bandwidth": own.get("bandwidth"), "Number": number, "Time": time}
        return _IDENTIFIER.sub(
            lambda found: str(values[found[1]])[:_LONGEST_URL].zfill(int(found[2] or 0)) if found[1] else "$",
            template[: _LONGEST_URL + 1],
        )

    def _segment(self, written: str | None, bytes: str | None = None, time: int = 0, length: int = 0) -> Segment | None:
        url = urls.resolve(self._base, written) if written else self._file and urls.resolve(self._file, self._file)
        return Segment(url, bytes, time, length) if url and len(url) <= _LONGEST_URL else None
