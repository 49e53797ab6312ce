"""DASH streams: what is kept of them, and their copy in a mirror."""

import re
import subprocess
from xml.etree import ElementTree

import pytest
from support.exports import target, values
from support.media import program
from support.server import Answer

from pigcrawl.extract.dash.local_copy import rewrite_manifest
from pigcrawl.extract.dash.manifests import MOST_OF_A_TRACK, MOST_SEGMENTS, read_manifest
from pigcrawl.extract.formats import sniff

URL = "http://a.test/v/all.mpd"
ON_DEMAND = "-single_file 1 -global_sidx 1"
# With AAC, ffmpeg would name the first segment by a time below 0, unlike its manifest.
BY_TIME = "-c:a flac -strict -2 -media_seg_name chunk-stream$RepresentationID$-$Time%06d$.m4s"
NUMBERED = '<SegmentTemplate media="$Number$" duration="2"/>'


def period(inside, attributes="", kind="video"):
    track = f'<Representation id="r" bandwidth="9">{inside}</Representation>'
    return f'<Period {attributes}><AdaptationSet mimeType="{kind}/mp4">{track}</AdaptationSet></Period>'


def timeline(runs, media="$Time$"):
    return f'<SegmentTemplate media="{media}"><SegmentTimeline>{runs}</SegmentTimeline></SegmentTemplate>'


def mpd(inside, attributes='mediaPresentationDuration="PT5S"'):
    return f'<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011" {attributes}>{inside}</MPD>'.encode()


def parts(body):
    return [url.removeprefix("http://a.test/v/") for url, _ in read_manifest(body, URL)]


def test_a_manifest_is_known_by_its_bytes():
    assert sniff(mpd(period("")), "text/html") == ("video", "application/dash+xml", "mpd")
    assert sniff(mpd(period("", kind="audio"))).type == "audio"


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (period(NUMBERED), ["1", "2", "3"]),
        (
            period(
                '<SegmentTemplate initialization="$RepresentationID$$$" media="$Bandwidth$-$Number%03d$"'
                ' startNumber="0" endNumber="1" timescale="10" duration="15"/>'
            ),
            ["r$", "9-000", "9-001"],
        ),
        (period(timeline('<S t="10" d="2" r="1"/><S d="1"/><S t="20" d="1"/>')), ["10", "12", "14", "20"]),
        (period(timeline('<S d="1" r="-1"/><S t="2" d="2" r="-1"/>')), ["0", "1", "2", "4"]),
        (period('<SegmentList><Initialization sourceURL="i"/><SegmentURL media="a"/></SegmentList>'), ["i", "a"]),
        (period('<BaseURL>a.mp4</BaseURL><SegmentBase indexRange="1-2"/>'), ["a.mp4"]),
        (
            "<BaseURL>http://b.test/x/</BaseURL><BaseURL>/spare/</BaseURL>" + period("<BaseURL>../y/a</BaseURL>"),
            ["http://b.test/y/a"],
        ),
        (
            period(f"<BaseURL>a/</BaseURL>{NUMBERED}", 'duration="PT4S"') + period(f"<BaseURL>b/</BaseURL>{NUMBERED}"),
            ["a/1", "a/2", "b/1"],
        ),
        (
            """<Period><SegmentTemplate duration="9"/>
            <AdaptationSet contentType="video"><SegmentTemplate media="$RepresentationID$"/>
              <Representation id="low" height="1" bandwidth="9"/><Representation id="high" height="2"/></AdaptationSet>
            <AdaptationSet contentType="video"><Representation><BaseURL>other</BaseURL></Representation></AdaptationSet>
            <AdaptationSet contentType="image"><Representation><BaseURL>tile</BaseURL></Representation></AdaptationSet>
            <AdaptationSet mimeType="text/vtt"><Representation><BaseURL>en.vtt</BaseURL><SegmentBase/></Representation>
            </AdaptationSet></Period>""",
            ["high", "en.vtt"],
        ),
        (period(""), []),
        (period(f"<BaseURL>file:///a/</BaseURL>{NUMBERED}"), []),
        (period(timeline('<S d="0" r="-1"/>')), []),
    ],
)
def test_the_segments_of_a_manifest(inside, expected):
    assert parts(mpd(inside)) == expected


def test_a_live_stream_gives_what_it_had_when_it_was_published():
    live = 'type="dynamic" availabilityStartTime="2020-01-01T00:00:00Z"'
    assert parts(mpd(period(NUMBERED), live)) == []
    assert parts(mpd(period(timeline('<S t="8" d="2" r="1"/>')), live)) == ["8", "10"]
    live += ' publishTime="2020-01-01T01:00:00Z"'
    assert parts(mpd(period(NUMBERED), live)) == [str(number) for number in range(1771, 1801)]
    copy = rewrite_manifest(mpd(period(NUMBERED), f'{live} timeShiftBufferDepth="PT4S"'), URL, lambda url, _: url)
    assert parts(copy.encode()) == ["1799", "1800"]
    assert all(words in copy for words in ('"static"', 'Duration="PT4.000S"', 'presentationTimeOffset="3596"'))


def test_a_manifest_without_end_meets_the_limits():
    assert len(parts(mpd(period(NUMBERED), 'mediaPresentationDuration="P99999999Y"'))) == MOST_OF_A_TRACK
    endless = (period(timeline('<S d="1" r="99999999999999"/>', f"{number}-$Time$")) for number in range(500))
    assert MOST_OF_A_TRACK < len(parts(mpd("".join(endless)))) <= MOST_SEGMENTS


def test_a_copy_names_only_what_is_there():
    body = mpd(f'<Location>http://a.test/</Location><UTCTiming value="http://a.test/"/>{period(NUMBERED)}')
    copy = rewrite_manifest(body, URL, lambda url, _: None if url.endswith("2") else f"copy{url[-1]}")
    assert parts(copy.encode()) == ["copy1", "copy3"]
    assert "a.test" not in copy and '<S t="4" d="2"/>' in copy


def frames(path, stream):
    """A checksum of each packet that a player reads."""
    command = [program("ffmpeg"), "-v", "error", "-i", path, "-map", stream, "-c", "copy", "-f", "framecrc", "-"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout.splitlines()
    return [line.split(",")[5] for line in lines if not line.startswith("#")]


def joined_ranges(manifest):
    """Yield the bytes of each track of a manifest that lists ranges, which ffmpeg cannot play from files."""
    for track in ElementTree.parse(manifest).iterfind(".//{*}SegmentList"):
        content = b""
        for part in (each for each in track if each.keys()):
            start, end = map(int, (part.get("range") or part.get("mediaRange")).split("-"))
            content += target(manifest, part.get("sourceURL") or part.get("media")).read_bytes()[start : end + 1]
        yield content


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-use_timeline 0",
        "-use_template 0",
        BY_TIME,
        "-single_file 1",
        ON_DEMAND,
    ],
)
def test_the_best_representation_is_kept_and_plays_in_a_mirror(site, crawls, tmp_path, options):
    (served := tmp_path / "served").mkdir()
    making = (
        "-v error -f lavfi -i testsrc=d=3:s=128x96:r=5 -f lavfi -i sine=d=2.9 -map 0:v -map 0:v -map 1:a -g 5"
        f" -b:v:0 20k -b:v:1 90k -seg_duration 1 {options}"
    )
    sets = ["-adaptation_sets", "id=0,streams=v id=1,streams=a"]
    subprocess.run([program("ffmpeg"), *making.split(), *sets, "all.mpd"], cwd=served, check=True)
    if options == ON_DEMAND:
        # ffmpeg writes such files, but no manifest that relies on their own index.
        listed = (served / "all.mpd").read_text()
        (served / "all.mpd").write_text(re.sub(r"(?s)<SegmentList.*?</SegmentList>", "<SegmentBase/>", listed))
    site.update({f"/v/{path.name}": Answer(path.read_bytes(), None) for path in served.iterdir()})
    site["/"] = "<video src=v/all.mpd title=Otters></video>"
    crawls.run("media", site(), types="video")
    wanted = [f"/v/{path.name}" for path in served.iterdir() if "stream0" not in path.name]
    assert crawls.outcomes(site) == dict.fromkeys(["/", *wanted], "stored")
    assert crawls.found(site, "otters", type="video") == ["/v/all.mpd"]

    [page] = crawls.collection.export("mirror", tmp_path / "copy").path.glob("127*/index.html")
    copy = target(page, *values(page, "video", "src"))
    # A track's files, put together in order, are a whole MP4.
    originals = [
        sorted(served.glob(f"*stream{number}*"), key=lambda path: ("chunk" in path.name, path)) for number in (1, 2)
    ]
    tracks = [b"".join(path.read_bytes() for path in paths) for paths in originals]
    if options == "-single_file 1":
        assert list(joined_ranges(copy)) == tracks
        return
    for stream, track in zip(("0:v", "0:a"), tracks, strict=True):
        (whole := tmp_path / "whole.mp4").write_bytes(track)
        assert frames(copy, stream) == frames(whole, stream) != []
