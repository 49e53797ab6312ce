"""Writes a manifest for the local copies of the segments."""

import re
from fractions import Fraction

from lxml import etree

from pigcrawl.extract.dash.manifests import Period, Track, read_periods
from pigcrawl.extract.dash.segments import Segment
from pigcrawl.extract.references import Locate, Role

_NAMESPACE = "urn:mpeg:dash:schema:mpd:2011"
# The elements that describe a track. Any other might name a URL, and is left out.
_DESCRIBING = [f"{{*}}{name}" for name in ("AudioChannelConfiguration", "ContentProtection", "Accessibility", "Role")]


def rewrite_manifest(body: bytes, url: str, locate: Locate) -> str:
    """A static manifest with only the tracks and segments that have a copy. It names nothing else."""
    root = etree.Element(f"{{{_NAMESPACE}}}MPD", nsmap={None: _NAMESPACE})
    root.attrib.update({"profiles": "urn:mpeg:dash:profile:full:2011", "type": "static", "minBufferTime": "PT2S"})
    total = Fraction(0)
    for period in read_periods(body, url):
        start, length = _extent(period)
        written = _add(root, "Period", id=period.element.get("id"), duration=_duration(length) if length else None)
        for track in period.tracks:
            _add_track(written, track, start, locate)
        if len(written):
            total += length
        else:
            root.remove(written)
    root.set("mediaPresentationDuration", _duration(total))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{etree.tostring(root, encoding=str, pretty_print=True)}'


def _extent(period: Period) -> tuple[Fraction, Fraction]:
    """When the period's segments start, which in a live stream is not at 0, and how long they last."""
    times = [
        Fraction(time - track.addressing.offset, track.addressing.timescale)
        for track in period.tracks
        if (last := track.segments[-1]).duration
        for time in (track.segments[0].time, last.time + last.duration)
    ]
    start = max(Fraction(0), min(times, default=Fraction(0)))
    end = min(filter(None, [period.span.end, max(times, default=None)]), default=start)
    return start, max(Fraction(0), end - start)


def _add_track(period: etree._Element, track: Track, start: Fraction, locate: Locate) -> None:
    segments = [each._replace(url=place) for each in track.segments if (place := locate(each.url, Role.SEGMENT))]
    first = track.initialization
    place = first and locate(first.url, Role.SEGMENT)
    if not segments or (first and not place):
        return
    addressing, source = track.addressing, track.representation
    representation = _add_like(_add_like(period, source.getparent(), "AdaptationSet"), source, "Representation")
    timing = {
        "timescale": addressing.timescale,
        "presentationTimeOffset": addressing.offset + int(start * addressing.timescale),
    }
    if addressing.way == "SegmentBase":
        _add(representation, "BaseURL").text = segments[0].url
        if first or addressing.attributes:
            parent = _add(representation, "SegmentBase", indexRange=addressing.attributes.get("indexRange"), **timing)
            _add_initialization(parent, first, None if place == segments[0].url else place)
    elif not (first and first.bytes) and (template := _template(segments)):
        initialization = place and place.replace("$", "$$")
        _add_timeline(
            _add(representation, "SegmentTemplate", initialization=initialization, **timing, **template), segments
        )
    else:
        parent = _add(representation, "SegmentList", **timing)
        _add_initialization(parent, first, place)
        _add_timeline(parent, segments)
        for each in segments:
            _add(parent, "SegmentURL", media=each.url, mediaRange=each.bytes)


def _template(segments: list[Segment]) -> dict[str, object] | None:
    """The attributes of a template that gives all these names, if one does. ffmpeg 5.1 plays only two of a list."""
    if not segments[0].duration or any(each.bytes for each in segments):
        return None
    name, names = segments[0].url, [each.url for each in segments]
    for digits in re.finditer(r"(?<!\d)\d{1,20}(?!\d)", name):
        before, after, width, start = name[: digits.start()], name[digits.end() :], len(digits[0]), int(digits[0])
        series = {"Number": range(start, start + len(names)), "Time": [each.time for each in segments]}
        for identifier, values in series.items():
            if all(each == f"{before}{value:0{width}}{after}" for each, value in zip(names, values, strict=True)):
                media = f"{before.replace('$', '$$')}${identifier}%0{width}d${after.replace('$', '$$')}"
                return {"media": media, "startNumber": start if identifier == "Number" else None}
    return None


def _add_initialization(parent: etree._Element, segment: Segment | None, place: str | None) -> None:
    if segment:
        _add(parent, "Initialization", sourceURL=place, range=segment.bytes)


def _add_timeline(parent: etree._Element, segments: list[Segment]) -> None:
    if segments[0].duration:
        timeline = _add(parent, "SegmentTimeline")
        for each in segments:
            _add(timeline, "S", t=each.time, d=each.duration)


def _add_like(parent: etree._Element, source: etree._Element, name: str) -> etree._Element:
    added = _add(parent, name)
    added.attrib.update(_plain(source))
    for each in source.iterchildren(*_DESCRIBING):
        _add(added, etree.QName(each).localname).attrib.update(_plain(each))
    return added


def _plain(element: etree._Element) -> dict[str, str]:
    """The attributes without a namespace. An XLink would have the player load a part of the manifest."""
    return {name: value for name, value in element.items() if name.isalnum()}


def _add(parent: etree._Element, name: str, **attributes: object) -> etree._Element:
    given = {key: str(value) for key, value in attributes.items() if value is not None}
    return etree.SubElement(parent, f"{{{_NAMESPACE}}}{name}", given)


def _duration(seconds: Fraction) -> str:
    return f"PT{float(seconds):.3f}S"
