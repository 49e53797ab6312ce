"""Chooses what to keep of a manifest: in each period the best video, and the best of each audio and subtitle track."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, zip_longest
from typing import NamedTuple

from lxml import etree

from pigcrawl.extract import safe_xml, urls
from pigcrawl.extract.dash.segments import Addressing, Segment, Span
from pigcrawl.extract.dash.values import children, integer, moment, seconds
from pigcrawl.extract.references import Reference, Role

#: The most segments of one track in one period, and of a whole manifest.
MOST_OF_A_TRACK, MOST_SEGMENTS = 10_000, 30_000
#: How much of a live stream is kept, if its manifest only gives a rule for the segments' numbers.
LIVE_SECONDS = 60
_MOST_TRACKS = 50


class Track(NamedTuple):
    """A representation that is kept."""

    representation: etree._Element
    addressing: Addressing
    initialization: Segment | None
    segments: list[Segment]


class Period(NamedTuple):
    """A stretch of the presentation, with tracks of its own."""

    element: etree._Element
    span: Span
    tracks: list[Track]


def read_manifest(body: bytes, url: str) -> list[Reference]:
    """The URLs needed to play the tracks that are kept."""
    tracks = (track for period in read_periods(body, url) for track in period.tracks)
    found = (each.url for track in tracks for each in (track.initialization, *track.segments) if each)
    return [Reference(target, Role.SEGMENT) for target in dict.fromkeys(found)]


def read_periods(body: bytes, url: str) -> list[Period]:
    """Empty if `body` is no manifest."""
    root = safe_xml.parse(body)
    if root is None or safe_xml.name(root) != "MPD":
        return []
    periods, room, own_base = [], MOST_SEGMENTS, _base(root, None, url)
    for element, span in _spans(root):
        tracks = []
        for representation in _chosen(element):
            levels, base = [element, representation.getparent(), representation], own_base
            for level in levels:
                base = _base(level, base, url)
            addressing = Addressing(levels, base, url)
            segments = list(islice(addressing.media(span), max(0, min(room, MOST_OF_A_TRACK))))
            if usable := list(filter(None, segments)):
                tracks.append(Track(representation, addressing, addressing.initialization(), usable))
            room -= len(segments) + 1
        periods.append(Period(element, span, tracks))
    return periods


def _base(element: etree._Element, outer: str | None, url: str) -> str | None:
    """Any further `BaseURL` elements are mirrors of the first."""
    written = (element.findtext("{*}BaseURL") or "").strip()
    # One that is not on the web stays as it is, so that nothing can be resolved against it.
    return (urls.resolve(outer or url, written) or "about:") if written else outer


def _spans(root: etree._Element) -> Iterator[tuple[etree._Element, Span]]:
    periods, start = children(root, "Period"), Fraction(0)
    total = seconds(root.get("mediaPresentationDuration"))
    for period, following in zip_longest(periods, periods[1:]):
        start = own if (own := seconds(period.get("start"))) is not None else start
        end = total if following is None else seconds(following.get("start"))
        length = seconds(period.get("duration")) or (end - start if end else None)
        yield period, _live_span(root, start, length) if root.get("type") == "dynamic" else Span(Fraction(0), length)
        start += length or 0


def _live_span(root: etree._Element, start: Fraction, length: Fraction | None) -> Span:
    """What a period had last when the manifest was published. No clock is read, so a stored one reads the same."""
    began, published = moment(root.get("availabilityStartTime")), moment(root.get("publishTime"))
    if began is None or published is None:
        return Span(Fraction(0), None)
    now = published - began - start
    depth = min(seconds(root.get("timeShiftBufferDepth")) or LIVE_SECONDS, LIVE_SECONDS)
    return Span(max(Fraction(0), now - depth), now if length is None else min(now, length))


def _chosen(period: etree._Element) -> list[etree._Element]:
    videos, others = [], []
    for group in children(period, "AdaptationSet"):
        # Such a set has thumbnails, or frames for winding on.
        is_aid = any("trickmode" in each.get("schemeIdUri", "") for each in children(group, "EssentialProperty"))
        if is_aid or not (representations := children(group, "Representation")):
            continue
        best = max(representations, key=_quality)
        kind = group.get("contentType") or _inherited(best, "mimeType") or ""
        if kind.startswith("video") or (not kind and _inherited(best, "width")):
            videos.append(best)
        elif not kind.startswith("image"):
            others.append(best)
    return [*([max(videos, key=_quality)] if videos else []), *others][:_MOST_TRACKS]


def _quality(representation: etree._Element) -> tuple[int, int]:
    width, height, bandwidth = (integer(_inherited(representation, name)) for name in ("width", "height", "bandwidth"))
    return max(1, width) * height, bandwidth


def _inherited(representation: etree._Element, name: str) -> str | None:
    value: str | None = representation.get(name) or representation.getparent().get(name)
    return value
