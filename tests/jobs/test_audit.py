"""Auditing a job's replay, and mending what it lacks."""

from collections import Counter
from types import SimpleNamespace

import pytest
from support.exports import contents
from support.server import Answer, anchors

from pigcrawl.jobs.audit import sampling

pytestmark = pytest.mark.usefixtures("chromium")

PROSE = "<p>" + "The ferry leaves the pier on the hour, and comes back with the tide. " * 8
SHOW = ".then(each => each.text()).then(text => document.body.append(text))"
STYLE = "body { background: #123; color: #fed; font-size: 30px }"


def script(code):
    return Answer(code, "text/javascript")


def by_path(crawls, site, *words):
    return {row["url"].removeprefix(site.origin): row for row in crawls.rows("audit", *words)}


def test_the_figures_fall_without_a_script_or_a_stylesheet(crawls, site, serve):
    site["/"] = (
        f"<link rel=stylesheet href=a.css>{PROSE}<noscript>Turn on scripts</noscript><img src=gone.png>"
        + anchors("app")
    )
    site.update(
        {
            "/app": "<title>App</title><div id=root></div><script src=app.js></script>",
            "/a.css": Answer(STYLE, "text/css"),
        }
    )
    site["/app.js"] = script(f"root.innerHTML = '{PROSE}'")
    crawls.run("site", site())
    site.visits.clear()
    rows = by_path(crawls, site)
    assert {
        path: (row["missing"], row["text_match"], row["screenshot_match"], row["is_whole"])
        for path, row in rows.items()
    } == {
        "/": ([site("/gone.png")], 1, 1, True),
        "/app": ([], 1, 1, True),
    }

    for path in ("/a.css", "/app.js"):
        crawls.stored_file(site(path)).unlink()
    said = crawls.output("audit")
    assert "0% replay whole (0 among its 2 pages)" in said and f"{site('/app')}: text 0.00, screenshot 0." in said
    assert f"{site()}: screenshot 0.0" in said and f"lacks {site('/a.css')}" in said and not site.visits

    server = serve()
    [link, _] = server.get("/crawl/1", show="audit").all(".listing a", "href")
    images = [server.get(src) for src in server.get(link).all(".compared img", "src")]
    assert [image.headers["Content-Type"] for image in images] == ["image/png", "image/webp"]
    crawls.collection.purge(1)
    assert b"gone.png" not in crawls.stored_bytes()


def lazy_site(site, elsewhere):
    """No markup names the first script, which asks for another host's data."""
    adding = "document.head.append(Object.assign(document.createElement('script'), {src: 'a' + '.js'}))"
    site["/"] = f"{PROSE}<script>{adding}</script>"
    site["/a.js"] = script(f"fetch('{elsewhere.origin}' + '/data'){SHOW}")
    elsewhere["/data"] = Answer("Sailings", "text/plain")


def test_retry_fetches_what_an_audit_found_missing(crawls, site, elsewhere):
    lazy_site(site, elsewhere)
    crawls.run("site", site(), render="never", screenshots="false", allow_private="true")
    assert "To fetch 1 missing file: pigcrawl retry 1" in crawls.output("audit")
    crawls.output("retry", "1")
    assert by_path(crawls, site)["/"]["missing"] == [elsewhere("/data")]
    crawls.output("retry", "1")
    [audit] = crawls.collection.audit()
    assert (audit.missing, audit.screenshot_match, site.asked.count("/")) == ([], None, 1)


def test_archive_audits_and_repairs_before_it_packs(crawls, site, elsewhere):
    lazy_site(site, elsewhere)
    # The second job borrows these files from the first in `serve`, but its archive needs them too.
    crawls.run("site", site(), screenshots="false")
    said = crawls.output("archive", site(), "--render", "never", "--no-screenshots", "-o", "a.tar.gz")
    assert "100% replay whole" in said
    assert b"Sailings" in contents(crawls.folder / "a.tar.gz").values()


def test_retry_visits_a_page_again_for_a_post(crawls, site):
    asks = f"<script>fetch('/fares', {{method: 'POST', body: 'page=1'}}){SHOW}</script>"
    site.update({"/": PROSE + asks, "POST /fares": Answer(status=404)})
    crawls.run("site", site(), screenshots="false")
    assert by_path(crawls, site)["/"]["missing"] == [site("/fares")]
    kept, site.otherwise = site.routes.pop("/"), "<title>Soon</title>Our new site is coming"
    crawls.output("retry", "1")
    assert crawls.found(site, "ferry") == ["/"]
    site["/"] = kept
    site["POST /fares"] = Answer("Tickets cost two pounds each", "text/plain")
    crawls.output("retry", "1")
    assert by_path(crawls, site)["/"]["missing"] == [] and crawls.found(site, "tickets") == ["/"]


def test_workers_xhtml_and_xslt_replay_whole(crawls, site):
    starts = "<script>new Worker('w.js').onmessage = ({data}) => document.body.append(data)</script>"
    site["/"] = PROSE + anchors("a.xhtml", "a.xml") + starts
    site.update({"/w.js": script(f"importScripts('{site('/lib.js')}')"), "/lib.js": script("postMessage('Sailings')")})
    xhtml = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title>X</title></head><body>Tides{}</body></html>'
    site["/a.xhtml"] = Answer(xhtml.format("<script>document.body.append(' turn')</script>"), "application/xhtml+xml")
    site["/a.xml"] = Answer(
        '<?xml version="1.0"?><?xml-stylesheet type="text/xsl" href="a.xsl"?><a>Piers</a>', "text/xml"
    )
    sheet = '<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">'
    sheet += '<template match="/">{}</template></stylesheet>'
    site["/a.xsl"] = Answer(sheet.format(xhtml.format("")), "text/xml")
    crawls.run("site", site(), screenshots="false")
    assert {
        path: (row["missing"], row["problem"], row["text_match"]) for path, row in by_path(crawls, site).items()
    } == dict.fromkeys(("/", "/a.xhtml", "/a.xml"), ([], None, 1))
    assert crawls.found(site, "turn") == ["/a.xhtml"]


def test_a_page_that_hangs_is_named_and_the_rest_go_on(crawls, site):
    site.update({"/": PROSE + anchors("stuck"), "/stuck": f"{PROSE}Stuck<script>while (true);</script>"})
    crawls.run("site", site(), render="never", screenshots="false", timeout=2)
    assert {path: row["problem"] for path, row in by_path(crawls, site).items()} == {"/stuck": "timeout", "/": None}
    crawls.hide_programs()
    assert b"chromium is not installed" in crawls.command("audit").stderr


def test_a_sample_has_every_template():
    def pages(folder, count, *scripts):
        return [(f"http://a.test/{folder}/{number}", frozenset(scripts)) for number in range(count)]

    found = [*pages("news", 5000, "a.js"), *pages("shop", 900, "a.js"), *pages("news", 1, "a.js", "search.js")]
    chosen = sampling.sample(
        (SimpleNamespace(id=id, url=url, role=None, rendered=None), scripts)
        for id, (url, scripts) in enumerate(found, 1)
    )
    assert Counter((id > 5000) + (id > 5900) for id in set(chosen)) == {0: 50, 1: 49, 2: 1}
    assert 1 in chosen and max(id for id in chosen if id <= 5000) > 2500
