"""What each spider keeps and yields."""

import csv
import gzip
import hashlib
import subprocess
from xml.etree import ElementTree

import pytest
from support.crawls import PROJECT, wait_for
from support.media import picture, program
from support.server import Answer, anchors, moved

VIDEO = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + b"v" * 100
SOUND = b"ID3\x03\0\0\0\0\0\0" + b"s" * 100
EVERYTHING = {
    "/": """<title>All</title><link rel=stylesheet href=s.css><script src=s.js></script><p>Welcome in.</p>
        <img src=a.png alt=Heron><video src=v.mp4></video><a href=a.mp3>Song</a><a href=a.pdf>Map</a>""",
    "/s.css": Answer("p{background:url(b.png)} @font-face{src:url(f.woff2)}", "text/css"),
    "/s.js": Answer("let a", "text/plain"),
    "/f.woff2": Answer(b"wOF2\0\1\0\0", None),
    "/a.png": picture("a"),
    "/b.png": picture("b"),
    "/v.mp4": Answer(VIDEO, None),
    "/a.mp3": Answer(SOUND, None),
    "/a.pdf": Answer(b"%PDF-1.4\n", None),
}
PICTURES = {"/s.css": "asset", "/a.png": "image", "/b.png": "image"}
RECORDINGS = {"/v.mp4": "video", "/a.mp3": "audio"}


@pytest.mark.parametrize(
    ("spider", "arguments", "kept"),
    [
        ("text", {}, {}),
        ("images", {}, PICTURES),
        ("media", {}, PICTURES | RECORDINGS),
        ("media", {"types": "video,audio"}, RECORDINGS),
        (
            "site",
            {"screenshots": "false", "render": "never"},
            PICTURES | RECORDINGS | {"/s.js": "asset", "/f.woff2": "asset", "/a.pdf": "file"},
        ),
    ],
)
def test_a_spider_requests_and_keeps_only_its_types(site, crawls, spider, arguments, kept):
    site.update(EVERYTHING)
    items = crawls.items(spider, site(), **arguments)
    assert {url.removeprefix(site.origin): item["type"] for url, item in items.items()} == {"/": "page", **kept}
    # The page's visit needs its style and its script.
    assert sorted(site.asked) == sorted({"/", "/s.css", "/s.js", *kept})
    assert set(crawls.outcomes(site).values()) <= {"stored", "skipped type_not_kept"}


def test_items_say_what_was_kept_and_hold_no_bytes(site, crawls):
    site.update(EVERYTHING)
    item = crawls.items("images", site(), keywords="birds")[site("/a.png")]
    digest = hashlib.sha256(picture("a")).hexdigest()
    assert item == {
        "url": site("/a.png"),
        "type": "image",
        "status": 200,
        "mime": "image/png",
        "size": len(picture("a")),
        "width": 24,
        "height": 16,
        "referrer": site(),
        "keywords": ["birds"],
        "context": {"alt": "Heron", "file_name": "a.png", "nearby": "Welcome in."},
        "sha256": digest,
        "md5": hashlib.md5(picture("a")).hexdigest(),
        "duplicate": False,
        "vault_path": str(crawls.collection.vault.path(digest)),
    }
    file = crawls.collection.file(item["md5"])
    assert (file.width, file.height, file.urls, file.sightings[0]["page_title"]) == (24, 16, [site("/a.png")], "All")


def test_text_items_carry_main_text_and_markdown(site, crawls):
    site["/"] = "<title>Tides</title><nav>Menu</nav><p>High water is at <a href=/noon>noon</a>.</p>"
    item = crawls.items("text", site(), depth=0)[site()]
    assert (item["title"], item["text"]) == ("Tides", "Menu\nHigh water is at noon.")
    assert (item["main_text"], item["markdown"]) == (
        "High water is at noon.",
        f"High water is at [noon]({site()}noon).",
    )
    assert "markdown" not in crawls.items("text", site(), depth=0, markdown="false")[site()]


def test_identical_pictures_are_stored_once_with_both_sightings(site, crawls):
    site.update({"/": "<img src=a alt=One><img src=b alt=Two>", "/a": picture(), "/b": picture()})
    items = crawls.items("images", site())
    assert sorted(items[site(path)]["duplicate"] for path in ("/a", "/b")) == [False, True]
    assert len(list(crawls.collection.vault)) == 2
    assert len(crawls.collection.file(items[site("/a")]["sha256"]).sightings) == 2


def test_without_download_media_is_listed_and_can_be_found(site, crawls):
    site.update(EVERYTHING | {"/": EVERYTHING["/"] + anchors("/get"), "/get": picture("get")})
    items = crawls.items("media", site(), download="false")
    assert sorted(site.asked) == ["/", "/get", "/s.css", "/s.js"]
    listed = {path for path, outcome in crawls.outcomes(site).items() if outcome == "listed"}
    assert listed == {"/a.png", "/b.png", "/v.mp4", "/a.mp3", "/get"}
    assert items[site("/a.png")]["context"]["alt"] == "Heron"
    [result] = crawls.collection.search("heron")
    assert (result.url, result.sha256) == (site("/a.png"), None)
    assert len(list(crawls.collection.vault)) == 2


def test_an_inline_picture_is_stored_once_and_never_requested(site, crawls):
    svg = '<svg viewBox="0 0 4 2"><title>Tide chart</title><path d="M0 0h4"/></svg>'
    site.update({"/": svg + anchors("b"), "/b": svg})
    crawls.run("images", site())
    [result] = crawls.collection.search("chart")
    assert site.asked == ["/", "/b"]
    assert b"<path" in crawls.collection.path(result.url).read_bytes()
    assert len(crawls.collection.file(result.sha256).sightings) == 2


def test_a_large_file_goes_to_disk_as_it_arrives(site, crawls):
    chunk = VIDEO.ljust(2**20, b"v")

    def on_disk():
        return sum(path.stat().st_size for path in crawls.home.glob("vault/.incoming/*/*") if not path.suffix)

    def slowly():
        yield from [chunk] * 4
        wait_for(lambda: on_disk() == 4 * len(chunk))
        yield chunk

    site.update({"/": "<video src=v></video>", "/v": lambda _: Answer(slowly(), None)})
    crawls.run("media", site())
    assert crawls.collection.path(site("/v")).read_bytes() == chunk * 5
    assert on_disk() == 0


def test_files_are_kept_byte_for_byte(site, crawls):
    page, packed = anchors("a.tar.gz").encode() + b"\xe9", gzip.compress(b"payload")
    site["/"] = Answer(gzip.compress(page), "text/html", headers={"Content-Encoding": "gzip"})
    site["/a.tar.gz"] = Answer(packed, "application/x-tar", headers={"Content-Encoding": "gzip"})
    crawls.run("site", site())
    assert [crawls.collection.path(site(path)).read_bytes() for path in ("/", "/a.tar.gz")] == [page, packed]


def test_one_bad_thing_never_stops_a_crawl(site, crawls):
    bad = {
        "/gone": Answer(status=404),
        "/nowhere": moved("file:///etc/hostname"),
        "/loop": moved("/loop"),
        "/cut": Answer(b"<p>a", headers={"Content-Length": 99, "Connection": "close"}),
        "/garbled": Answer(b"not gzip", headers={"Content-Encoding": "gzip"}),
        "/large": "a" * 3000,
        "/radio": Answer([SOUND], "audio/mpeg", headers={"icy-name": "Radio"}),
        "/html.png": "<html>Try later</html>",
        "/damaged.png": picture()[:30],
    }
    site.update({"/": "<img src=html.png><img src=damaged.png>" + anchors("http://[", *list(bad)[:-2], "ok"), **bad})
    site.add_pages("/ok")
    crawls.run("site", site(), max_size=2000)
    assert crawls.outcomes(site) == {
        "/": "stored",
        "/gone": "failed http_404",
        "/nowhere": "failed bad_redirect",
        "/loop": "failed redirect_loop",
        "/cut": "failed cut_off",
        "/garbled": "failed bad_response",
        "/large": "skipped too_large",
        "/radio": "skipped live_stream",
        "/html.png": "failed wrong_type",
        "/damaged.png": "stored",
        "/ok": "stored",
    }


def test_a_page_that_hangs_the_parser_costs_only_itself(site, crawls):
    site.update({"/": anchors("deep", "a", "b"), "/deep": "<div>" * 400_000})
    site.add_pages("/a", "/b")
    crawls.run("text", site())
    assert crawls.outcomes(site) == {"/": "stored", "/deep": "failed too_slow_to_parse", "/a": "stored", "/b": "stored"}


def test_crawled_text_stays_text_in_a_spreadsheet(site, crawls, tmp_path):
    site.update({"/": "<title>=1+1</title><img src=a>", "/a": picture()})
    crawls.run("images", site(), "-O", tmp_path / "items.csv")
    with (tmp_path / "items.csv").open() as file:
        page, image = csv.DictReader(file)
    assert (page["title"], image["width"]) == ("'=1+1", "24")


def test_an_xml_export_is_well_formed(site, crawls, tmp_path):
    site["/"] = "<title>A&#8;B</title><img src=a alt='C\x1bD'>"
    crawls.run("text", site(), "-O", tmp_path / "items.xml")
    items = ElementTree.parse(tmp_path / "items.xml")
    assert (items.findtext(".//title"), items.findtext(".//alt")) == ("AB", "CD")


def test_site_keeps_all_that_wget_gets(site, crawls, tmp_path):
    root = PROJECT / "examples" / "sample_site"
    types = {".html": "text/html", ".css": "text/css"}
    for path in root.rglob("*.*"):
        site[f"/{path.relative_to(root)}"] = Answer(path.read_bytes(), types.get(path.suffix))
    subprocess.run([program("wget"), "-q", "-r", "-p", "-P", tmp_path / "wget", site("/index.html")], check=True)
    theirs = set(site.asked)
    crawls.run("site", site("/index.html"))
    assert len(theirs) > 5
    assert theirs <= {path for path, outcome in crawls.outcomes(site).items() if outcome == "stored"}
