"""A folder that works from `file://`."""

import re
import unicodedata
from contextlib import closing
from pathlib import PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.exports import SITE, contents, fill, manifest, target, values
from support.media import picture
from support.server import Answer, anchors, moved

from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import Plan, PlanRow
from pigcrawl.extract import urls

pytestmark = pytest.mark.usefixtures("lean")


def named(folder, paths, **facts):
    with closing(Plan(folder / f"{len(list(folder.iterdir()))}.db")) as plan:
        plan.add(PlanRow(SITE + path, **{"type": "page", **facts}) for path in paths)
        names.assign(plan)
        return {item.url.removeprefix(SITE): item.name.removeprefix("a.test/") for item in plan.each()}


def test_names_follow_addresses(tmp_path):
    expected = {
        "/": "index.html",
        "/blog": "blog.html",
        "/blog/index.html": "blog/index.html",
        "/about.php": "about.php.html",
        "/list?p=2": "list@p=2.html",
        "/Help:Start": "Help_Start.html",
        "/aux": "aux_.html",
        "/.git/a%2Fb": "_git/a_b.html",
        "/caf%C3%A9.htm": "café.html",
        "/caf%E9": "caf%E9.html",
        "/Docs/a": "Docs/a.html",
        "/docs/b": "Docs/b.html",
        "/Map.html": "Map.html",
    }
    found = named(tmp_path, [*expected, "/blog/", "/map.html"])
    assert re.fullmatch(r"blog/index-\w{8}\.html map-\w{8}\.html", f"{found.pop('/blog/')} {found.pop('/map.html')}")
    assert found == expected


def test_a_file_is_named_for_what_it_is_and_a_twin_shares_its_name(tmp_path):
    assert set(named(tmp_path, ["/", "/index.html"], path="same.html").values()) == {"index.html"}
    facts = {"type": "image", "mime": "image/png", "path": "digest.png"}
    found = named(tmp_path, ["/a.html", "/b.JPG", "/c?id=7", "/d.svg"], **facts)
    assert list(found.values()) == ["a.html.png", "b.JPG", "c@id=7.png", "d.svg.png"]


PARTS = [
    "a",
    "A",
    "a.html",
    "a.md",
    "index",
    "",
    "é",
    "e\u0301",
    "ı",
    "I",
    "con",
    "NUL.x",
    "a.",
    "a ",
    "%00",
    "x" * 300,
    "?q",
]


@settings(max_examples=40, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PARTS) | st.text(max_size=4), max_size=5), max_size=12))
def test_any_names_are_legal_distinct_and_the_same_in_any_order(tmp_path_factory, parts):
    folder = tmp_path_factory.mktemp("names")
    paths = list({urls.resolve(SITE, f"{SITE}/{'/'.join(each)}").removeprefix(SITE) for each in parts})
    found = named(folder, paths)
    assert found == named(folder, paths[::-1])
    folded = [unicodedata.normalize("NFD", name.upper()) for name in found.values()]
    assert len(set(folded)) == len(paths)
    assert not any(other.startswith(f"{name}/") for name in folded for other in folded)
    for name in found.values():
        assert len(name.encode()) < 200 and not re.search(r'[<>:"\\|?*\x00-\x1f]|[. ]/|(^|/)\.', name)
        assert not any(PureWindowsPath(part).is_reserved() for part in name.split("/"))


def test_chromium_shows_it_whole_with_the_site_gone(site, elsewhere, crawls, browser):
    site.update({f"/{name}.png": picture(name) for name in ("small", "lazy", "alone")})
    site["/"] = Answer(
        f"""<meta charset=iso-8859-1><link rel=stylesheet href="{elsewhere("/s.php?v=1")}"
        integrity=sha384-AAAA crossorigin>
        <script src=/gone.js></script><h1>Café</h1><img srcset="small.png 1x, gone.png 2x">
        <img src=gone.gif data-src=lazy.png><noscript><img src=alone.png></noscript><img src=lost.png alt=Lost>
        <a id=moved href=/old#part>Moved</a> <a id=missing href=/missing?PHPSESSID=1>Missing</a>""".encode("latin-1"),
        "text/html; charset=iso-8859-1",
    )
    site.update(
        {"/old": moved("/in/new"), "/in/new": "<p id=part>Here</p><iframe src=../frame></iframe>", "/frame": "Framed"}
    )
    elsewhere["/s.php?v=1"] = Answer('@charset "iso-8859-1"; @import "more";'.encode("latin-1"), "text/plain")
    elsewhere["/more"] = Answer('h1 { background: url(bg) } h1::after { content: "é" }', "text/css")
    elsewhere["/bg"] = picture("bg")
    crawls.run("site", site(), render="never")
    assert crawls.output("export", "mirror", "-o", "copy").endswith("copy: 3 pages, 6 other files.\n")

    tab, asked, faults = browser.new_page(), [], []
    tab.on("request", lambda request: asked.append(request.url))
    tab.on("requestfailed", lambda request: faults.append(request.url))
    tab.on("console", lambda message: faults.append(message.text))
    tab.goto((crawls.folder / "copy" / "index.html").as_uri())
    tab.click("text=Open the front page")
    tab.wait_for_load_state()
    assert tab.inner_text("h1") == "Café"
    assert tab.evaluate("getComputedStyle(document.querySelector('h1'), '::after').content") == '"é"'
    assert tab.evaluate("[...document.images].map(each => each.naturalWidth)") == [24, 24, 24, 0]
    assert tab.get_attribute("img[alt=Lost] + a", "href") == site("/lost.png")
    assert tab.get_attribute("#missing", "href") == site("/missing")
    tab.click("#moved")
    assert tab.frame_locator("iframe").locator("body").inner_text() == "Framed"
    assert tab.url.endswith("/in/new.html#part") and any(url.endswith("/bg.png") for url in asked)
    assert faults == [] and all(url.startswith(("file:", "data:")) for url in asked)


def test_an_old_page_keeps_its_layout_and_its_frames(crawls):
    doctype = '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">'
    pages = {"/": "<frameset><frame src=menu><frame name=main></frameset>", "/a": "A"}
    fill(crawls, pages | {"/menu": f"{doctype}<base target=main><a href='https://www.a.test/a?utm_source=x'>A</a>"})
    menu = crawls.collection.export("mirror", crawls.folder / "copy").path / "a.test" / "menu.html"
    assert menu.read_text().startswith(doctype)
    assert (values(menu, "a", "href"), values(menu, "a", "target")) == (["a.html"], ["main"])


def test_the_manifest_lists_a_damaged_page_as_failed_and_links_to_it_stay_live(site, crawls):
    site.update({"/": anchors("b", "a"), "/a": "A" + anchors("c"), "/b": "B", "/c": "C"})
    crawls.run("site", site())
    (path := crawls.stored_file(site("/b"))).chmod(0o644)
    path.write_text("X")
    done = crawls.command("export", "mirror", "-o", "copy")
    assert (done.returncode, done.stderr.decode()) == (0, f"pigcrawl: could not write {site('/b')}: damaged\n")
    rows = manifest(folder := crawls.folder / "copy", site.origin)
    facts = [(path, row["status"], row["depth"], row["discoveredOrder"]) for path, row in rows.items()]
    assert facts == [("/", "ok", 0, 0), ("/b", "failed", 1, 1), ("/a", "ok", 1, 2), ("/c", "ok", 2, 3)]
    assert b'"counts": {"total": 4, "ok": 3, "failed": 1}' in contents(folder)["mirror-manifest.json"]
    live, local = values(home := folder / rows["/"]["localHtmlPath"], "a", "href")
    assert (live, target(home, local)) == (site("/b"), folder / rows["/a"]["localHtmlPath"])


def test_a_drawing_runs_nothing_and_https_has_the_plain_names(crawls):
    start, plain = '<svg xmlns="http://www.w3.org/2000/svg"', "<text>Label</text></svg>"
    drawings = {"/plain.svg": f"{start}>{plain}", "/d.svg": f'{start} onload="go()"><script>go()</script>{plain}'}
    drawings["/e.svg"] = f'{start}><image href="http://far.test/"/><style>@import "http://far.test/";</style>{plain}'
    fill(crawls, {"/": "<title>Old</title>"})
    fill(crawls, {"/": "<title>New</title>"} | {path: svg.encode() for path, svg in drawings.items()}, "https://a.test")
    files = contents(crawls.collection.export("mirror", crawls.folder / "copy").path)
    assert files["a.test/plain.svg"].decode() == drawings["/plain.svg"]
    for drawing in (files["a.test/d.svg"], files["a.test/e.svg"]):
        assert b"Label" in drawing and b"go()" not in drawing and b"far.test" not in drawing
    assert b"New" in files["a.test/index.html"] and b"<h1>New" in files["index.html"]


def test_a_forums_session_id_neither_breaks_a_link_nor_reaches_a_mirror_or_a_book(site, crawls, tmp_path):
    sid = "sid=0123456789abcdef0123456789abcdef"
    links = anchors(f"./index.php?{sid}", f"topic.php?t=1&amp;{sid}", f"topic.php?{sid}&amp;t=2", f"gone.php?{sid}")
    site.otherwise = lambda visit: Answer("", status=404) if "gone" in visit.path else f"<p>On {visit.path[:6]}{links}"
    crawls.run("site", site("/index.php"))
    crawls.collection.export("mirror", tmp_path / "mirror")
    crawls.collection.export("markdown", tmp_path / "book.md")
    [page] = (tmp_path / "mirror").rglob("topic.php@t=1.html")
    found = [link.removeprefix(site.origin) for link in re.findall(r'href="(.*?)"', page.read_text())]
    assert found == ["index.php.html", "topic.php@t=1.html", "topic.php@t=2.html", "/gone.php"]
    assert sid not in (tmp_path / "book.md").read_text()


def test_a_stylesheet_of_the_wrong_type_is_followed_even_with_an_apostrophe_in_its_url(site, crawls, tmp_path):
    site["/"] = """<link rel=stylesheet href="/o'clock.php"><p>Home"""
    site["/o'clock.php"], site["/a.png"] = Answer("p { background: url(/a.png) }", "text/plain"), picture()
    crawls.run("site", site())
    crawls.collection.export("mirror", tmp_path / "mirror")
    [sheet] = (tmp_path / "mirror").rglob("o'clock*.css")
    assert re.search(r"""url\(["']?a\.png""", sheet.read_text())
