"""Bodies that break off, are compressed, or come in segments."""

import gzip
import re
import subprocess
import time
import zlib

import brotli
import pytest
from support.media import picture, program
from support.server import RESET, Answer, anchors

from pigcrawl.extract.http.unpacking import zstd
from pigcrawl.extract.playlists import read_playlist

pytestmark = pytest.mark.usefixtures("lean")

LARGE, OTHER = picture("large", (800, 800)), picture("other", (800, 800))
PAGE = "".join(f"<p>Line {n}" for n in range(40000)).encode()
PACKED = {
    "gzip": gzip.compress(PAGE[:999]) + gzip.compress(PAGE[999:]),
    "deflate": zlib.compress(PAGE),
    "Deflate": zlib.compress(PAGE)[2:-4],
    "br": brotli.compress(PAGE, quality=3),
    "zstd": zstd.compress(PAGE),
}


def breaking(visit, content, piece, **headers):
    """Honours `Range`, and hangs up after `piece` bytes."""
    asked = re.fullmatch(r"bytes=(\d+)-", visit.headers["Range"] or "")
    start = int(asked[1]) if asked and visit.headers["If-Range"] in (None, *headers.values()) else 0
    headers |= {"Content-Length": len(content) - start, "Connection": "close"}
    if start:
        headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
    return Answer(content[start : start + piece], "image/png", 206 if start else 200, headers)


@pytest.mark.parametrize("headers", [{"ETag": '"1"'}, {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}, {}])
def test_a_download_that_keeps_breaking_is_continued(site, crawls, headers):
    site["/a"] = lambda visit: breaking(visit, LARGE, 200_000, **headers)
    crawls.run("images", site("/a"))
    assert crawls.collection.path(site("/a")).read_bytes() == LARGE
    assert (len(site.asked), next(crawls.collection.report())["status"]) == (10, 200)


@pytest.mark.parametrize("tags", [['"1"', '"2"'], [None, None]])
def test_a_file_that_changes_between_tries_is_not_spliced(site, crawls, tags):
    site["/a"] = lambda visit: (
        breaking(visit, OTHER, len(OTHER), ETag=tags[1])
        if site.asked[1:]
        else breaking(visit, LARGE, 200_000, ETag=tags[0])
    )
    crawls.run("images", site("/a"))
    assert crawls.collection.path(site("/a")).read_bytes() == OTHER


def test_a_server_that_sends_parts_unasked_or_refuses_them(site, crawls):
    def capped(visit):
        start = int((visit.headers["Range"] or "bytes=0-")[6:-1])
        part = LARGE[start : start + 500_000]
        return Answer(part, None, 206, {"Content-Range": f"bytes {start}-{start + len(part) - 1}/{len(LARGE)}"})

    answers = iter([lambda visit: breaking(visit, OTHER, 9999), lambda _: Answer(status=416), lambda _: OTHER])
    site.update({"/": "<img src=a><img src=b>", "/a": capped, "/b": lambda visit: next(answers)(visit)})
    crawls.run("images", site())
    assert [crawls.collection.path(site(path)).read_bytes() for path in ("/a", "/b")] == [LARGE, OTHER]


def test_each_compression_is_undone_and_never_stored_short(site, crawls, no_screenshots):
    for name, packed in PACKED.items():
        site[f"/{name}"] = Answer([packed[:1], packed[1:]], headers={"Content-Encoding": name})
        site[f"/{name}-cut"] = Answer([packed[:-40]], headers={"Content-Encoding": name})
    site["/"] = anchors(*list(site.routes)[1:])
    crawls.run("site", site())
    assert {crawls.collection.path(site(f"/{name}")).read_bytes() for name in PACKED} == {PAGE}
    assert {crawls.outcomes(site)[f"/{name}-cut"] for name in PACKED} == {"failed cut_off"}


def test_a_body_with_no_length_is_not_stored_short(site, crawls):
    def reset():
        yield b"<p>The first half"
        time.sleep(0.3)
        yield RESET

    site.update({"/reset": lambda _: Answer(reset()), "/a": Answer([LARGE[:9000]]), "/b": Answer([LARGE])})
    site["/chunks"] = Answer([b"5\r\nHello\r\n"], headers={"Transfer-Encoding": "chunked"})
    site["/"] = anchors("reset", "chunks", "a", "b")
    crawls.run("site", site())
    assert list(crawls.outcomes(site).values()) == ["stored", *["failed cut_off"] * 3, "stored"]


@pytest.mark.parametrize(("name", "pack"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstd.compress)])
@pytest.mark.usefixtures("no_screenshots")
def test_a_page_that_is_too_large_once_unpacked_is_refused(site, crawls, name, pack):
    site.update({"/": anchors("bomb", "a"), "/a": "A"})
    site["/bomb"] = Answer(pack(b"<p>" + b" " * 22 * 2**20), headers={"Content-Encoding": name})
    crawls.run("site", site())
    assert crawls.outcomes(site) == {"/": "stored", "/bomb": "skipped too_large", "/a": "stored"}


@pytest.mark.parametrize("kind", ["mpegts", "fmp4"])
def test_the_best_rendition_of_an_hls_video_is_kept_and_plays(site, crawls, tmp_path, kind):
    served, kept = tmp_path / "served", tmp_path / "kept"
    served.mkdir(), kept.mkdir()
    making = (
        "-v error -f lavfi -i testsrc=d=3:s=128x96:r=5 -f lavfi -i sine=d=3 -map 0:v -map 0:v -map 1:a -g 5"
        f" -b:v:0 20k -b:v:1 90k -hls_time 1 -hls_list_size 0 -hls_segment_type {kind} -master_pl_name all.m3u8"
    )
    streams = "v:0,agroup:a,name:low v:1,agroup:a,name:high a:0,agroup:a,name:sound"
    subprocess.run([program("ffmpeg"), *making.split(), "-var_stream_map", streams, "%v.m3u8"], cwd=served, check=True)
    site.update({f"/{path.name}": Answer(path.read_bytes(), None) for path in served.iterdir()})
    site["/"] = "<video src=all.m3u8 title=Otters></video>"
    crawls.run("media", site(), types="video")
    assert set(crawls.outcomes(site).values()) == {"stored"}
    assert "/high2" in "".join(site.asked) and "/low" not in "".join(site.asked)
    assert crawls.found(site, "otters", type="video") == ["/all.m3u8"]
    for path in site.asked[1:]:
        (kept / path[1:]).write_bytes(crawls.collection.path(site(path)).read_bytes())
    for name in ("high", "sound"):
        played = subprocess.run(f"ffmpeg -v warning -i {name}.m3u8 -f null -".split(), cwd=kept, capture_output=True)
        assert (played.returncode, played.stderr) == (0, b"")


def test_an_untidy_playlist_gives_all_its_parts():
    def parts(written):
        return [reference.url[14:] for reference in read_playlist(written.encode("utf-8-sig"), "http://a.test/")]

    variants = "#EXT-X-STREAM-INF:RESOLUTION=1920x1080\nhigh\n\n#EXT-X-STREAM-INF:RESOLUTION=640x360\nlow"
    segments = '#EXT-X-TARGETDURATION:9.5\r\n#EXT-X-KEY:METHOD=AES-128,URI="k,1"\r\n#EXTINF:9 One\r\n a.ts \r\n'
    assert (parts(f"#EXTM3U\n{variants}"), parts(f"#EXTM3U\r\n{segments}")) == (["high"], ["k,1", "a.ts"])
