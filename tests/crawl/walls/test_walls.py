"""Something else in a page's place: it fails, replaces no copy, and stops a crawl that it shuts out."""

import hashlib
import secrets

import pytest
from support.media import picture
from support.server import Answer, Raw, anchors, moved, word
from support.stores import BOTH

from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.walls.gists import Gist, known_wall

pytestmark = pytest.mark.usefixtures("lean", "no_screenshots")

KNOWN = {
    "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>": "challenge",
    "<title>Hm</title><script id=anubis_challenge>{}</script><p>Calculating a proof of work": "challenge",
    "<title>Request Rejected</title>Please consult with your administrator. <a href=#>[Go Back]</a>": "challenge",
    "<h1>Einen Augenblick</h1><p>Bitte bestätigen Sie, dass Sie ein Mensch sind.": "challenge",
    "<title>Gazette</title><h2>We value your privacy</h2><button>Accept</button><a href=/privacy>More</a>": "consent",
    "<h1>Välitämme sinusta</h1><p>Käytämme <b>evästeitä</b>.<p>Voit muuttaa valintaasi.<form method=post action=/ok>"
    "<input type=hidden name=r value=/page><button>Hyväksy</button></form><a href=/tietosuoja>Lisää</a>": "consent",
    "<img src=logo.png><div id=gdpr-gate><h1>Faragha</h1><p>Tunaomba ruhusa yako.<button>Kubali</button></div>"
    "<footer>Gazeti la Leo</footer>": "consent",
    "<main><h2>Mielőtt folytatná</h2><p>Sütiket használunk.</p><input type=button id=agree value=Jó></main>": "consent",
    "<title>owls.example</title><p>owls.example is for sale! Make an offer today.": "parked",
    "<h1>Related searches</h1><p>This domain has expired.</p>" + anchors("r0", "r1", "r2"): "parked",
    '<script>window.onload=function(){window.location.href="/lander"}</script>': "parked",
    "<h1>We’ll be back soon!</h1><p>Sorry, we’re performing some maintenance at the moment.<p>The Team": "placeholder",
    "<title>502 Bad Gateway</title><h1>502 Bad Gateway</h1><hr>nginx": "placeholder",
    "<h1>Error establishing a database connection</h1>": "placeholder",
}
SHORT_AND_REAL = [
    "<title>Maintenance</title><p>The boiler has its maintenance on Tuesdays.",
    "<title>Just a moment</title><p>Just a moment of sun on the wall, and then the rain again.",
    "<title>Access Denied</title><p>A novel in which a young locksmith falls for the mayor's daughter.",
    '<h1>Note</h1><p>If you see "checking your browser", wait a second.',
    "<h1>Under construction</h1><p>Come back soon!",
    "<h1>Bakery</h1><p>Rye bread, baked daily from six in the morning at Mill Lane.<p>Accept all cookies",
    f"<div>{'We value your privacy and use cookies. ' * 12}</div><p>Shut until May",
    "<title>Dunes</title><img src=dunes.jpg><p>We use cookies. <button>Accept all cookies</button>",
    "<h1>Contact</h1><form>Verify that you are human</form>" + anchors("a", "b", "c"),
    "<h1>Suljettu toukokuuhun</h1><div class=cookie-bar>Käytämme evästeitä. <button>OK</button></div>",
    "<div class=cookie-bar>Käytämme evästeitä. <button>OK</button></div><a href=/fi>Sisään</a>",
    "<p>Leipää joka päivä.<p>Käytämme evästeitä.</p><button id=accept>OK</button>",
    "<p>Käytämme evästeitä.</p><button id=accept>OK</button><p>Leipää joka päivä.",
    "<h1>Oat cookies</h1><p>Bake the cookies for ten minutes.</p><button onclick=print()>Print</button>",
    "<h1>Terms</h1><p>Members pay in January.<form method=post><button name=agree>I agree</button></form>",
    "<p>Look for <code>_cf_chl_opt</code> in the source.",
]


def themed(text, *more):
    menu = '<link rel=stylesheet href=/site.css><nav><a href=/>Home</a> <a href="/p1">News</a></nav>'
    return f"<title>{text[:12]}</title>{menu}<p>{text}</p>{anchors(*more)}<footer>The Harbour Trust</footer>"


def article(name):
    return f"{word(name)} reports " + " ".join(word((name, number)) for number in range(40))


def unknown(visit):
    """A bot check in words that no list has."""
    return f"<title>Hetkinen</title><p>Odota, kun tutkimme yhteyttäsi.<p>{secrets.token_hex(8)}7"


def grow(site, count, wall, *, dress=themed, children=2):
    """A tree of pages. It gives the `wall` to all once it has had ten requests, until the result is cleared."""
    is_up = [True]

    def page(visit):
        number = int(visit.path[2:] or 0)
        if is_up and len(site.asked) > 10:
            return wall(visit) if callable(wall) else wall
        onward = range(children * number + 1, min(children * (number + 1) + 1, count))
        return dress(f"Leaf {article(number)}", *(f"/p{child}" for child in onward))

    site.update({f"/p{number}": page for number in range(1, count)})
    site.update({"/": page, "/site.css": Answer("p {}", "text/css")})
    return is_up


def verdict(html, url="http://a.test/page"):
    body = html.encode()
    return known_wall(Gist(read_page(body, url, "text/html; charset=utf-8"), url), body, is_named=True)


def test_known_signs():
    assert {html: verdict(html) for html in KNOWN} == KNOWN
    assert [html for html in SHORT_AND_REAL if verdict(html)] == []
    assert verdict("<title>502 Bad Gateway</title>The server got a bad response.", "http://a.test/codes/502") is None


def test_a_first_crawl_keeps_short_real_pages_and_no_wall(site, crawls, no_screenshots):
    walls = {f"/w{number}": html for number, html in enumerate(KNOWN)}
    real = {f"/r{number}": html for number, html in enumerate(SHORT_AND_REAL)}
    real |= {f"/{name}": "<p>No events on this day." for name in "abc"}
    real |= {f"/part-{name}": f"<h1>Bolt</h1><p>Serial number {number}0000007" for number, name in enumerate("xyz", 1)}
    real["/examples/error.json"] = Answer('{"error": "No such user"}', "application/json")
    errors = {
        "/json": Answer('{"error": "slow down"}', "application/json"),
        "/plain": Answer("Too Many Requests", "text/plain"),
        "/status": Answer("<script>window._cf_chl_opt={}</script>", status=403),
        "/header": Answer(status=202, headers={"x-amzn-waf-action": "challenge"}),
    }
    site.update({"/": anchors(*walls, *real, *errors), **walls, **real, **errors})
    log = crawls.run("site", site(), render="never")
    outcomes = crawls.outcomes(site)
    assert [outcomes[path] for path in walls] == [f"failed {reason}" for reason in KNOWN.values()]
    assert [outcomes[path] for path in errors] == ["failed placeholder"] * 2 + ["failed challenge"] * 2
    assert ([real[path] for path in real if outcomes[path] != "stored"], crawls.status) == ([], "finished")
    assert f"In the place of {len(walls) + len(errors)} pages came" in log
    crawls.collection.retry(1, keep_placeholders=True, settings=crawls.settings)
    assert {crawls.outcomes(site)[path] for path in (*walls, "/json")} == {"stored"}


def test_links_that_two_pages_share_are_no_template(site, crawls):
    days = ["/a", "/b", "/c"]
    site.add_pages("/x", "/y", "/z")
    site.update({"/": anchors("/news", "/contact", *days), "/contact": "Write to us" + anchors(*days)})
    site.update({"/news": "No news" + anchors("/x", "/y", "/z"), **dict.fromkeys(days, "<p>No events on this day.")})
    crawls.run("text", site(), connections=1, delay=0.3)
    assert set(crawls.outcomes(site).values()) == {"stored"}


@BOTH
def test_alike_responses_in_unknown_words_are_withdrawn(site, crawls):
    site.update({"/": anchors(*"abcd"), **dict.fromkeys(["/a", "/b", "/c", "/d"], unknown)})
    crawls.run("text", site(), connections=1, delay=0.3)
    assert list(crawls.outcomes(site).values()) == ["stored", *["failed challenge"] * 4]
    assert (crawls.found(site, "odota"), crawls.collection.jobs()[0].counts["page"]) == ([], 1)
    assert b"no copy" in crawls.command("show", site("/a")).stderr
    assert not any(finding.is_damage for finding in crawls.collection.verify())


def test_walls_that_are_withdrawn_at_once_are_no_damage_and_go_with_a_purge(site, crawls):
    site.update({"/": anchors(*"abcd"), **dict.fromkeys(["/a", "/b", "/c", "/d"], unknown)})
    crawls.run("images", site())
    assert not any(finding.is_damage for finding in crawls.collection.verify())
    crawls.collection.purge(1)
    assert list(crawls.collection.vault) == []


def test_nothing_replaces_a_good_copy_or_lends_it_a_validator(site, crawls):
    def tagged(body, type="text/html"):
        return lambda visit: Answer(body, type, 304 if visit.headers["If-None-Match"] else 200, {"ETag": '"junk"'})

    junk = {
        "/foreign": tagged("<title>Hetkinen</title><p>Odota hetki."),
        "/themed": tagged(themed("This site is down for maintenance.")),
        "/busy": tagged(themed("Too many!") + "<p>You read quickly. Try again after tea."),
        "/hollow": tagged(themed("")),
        "/adverts": tagged("<title>Odota</title><p>Tämä domain on offline." + anchors("/p1?1", "/p1?2", "/p1?3")),
        "/json": tagged('{"msg": "Odota"}', "application/json"),
        "/plain": tagged("Odota", "text/plain"),
        "/blank": tagged("<html><script>work()</script></html>"),
        "/data.json": tagged('{"error": "Odota"}', "application/json"),
        "/get?id=1": tagged("<p>Odota, tiedosto tulee."),
    }
    real = {path: themed(article(path)) for path in [*junk, "/edited", "/closed"]}
    real |= {"/data.json": Answer(f'["{article("/data.json")}"]', "application/json"), "/get?id=1": picture()}
    site.update({"/": themed("Welcome", *real), **real, "/site.css": Answer("p {}", "text/css"), "/p1": themed("News")})
    crawls.run("site", site())
    before = {path: crawls.collection.path(site(path)) for path in junk}
    site.update(
        {**junk, "/edited": themed("The regatta is on Sunday."), "/closed": themed("Pool shut for maintenance.")}
    )
    for _ in range(2):
        crawls.run("site", site(), render="never")
    assert {path for path, outcome in crawls.outcomes(site).items() if outcome.startswith("failed")} == set(junk)
    assert {path: crawls.collection.path(site(path)) for path in junk} == before
    assert (crawls.found(site, "odota"), sorted(crawls.found(site, "regatta OR pool"))) == ([], ["/closed", "/edited"])
    assert not any(visit.headers["If-None-Match"] for visit in site.visits)


def test_a_wall_that_was_kept_gives_way_to_the_page(site, crawls):
    site["/"] = Answer("<p>Checking your browser.", headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"})
    crawls.run("text", site(), keep_placeholders="true")
    site["/"] = lambda visit: Answer(status=304) if visit.headers["If-Modified-Since"] else "<p>Quince"
    crawls.run("text", site())
    assert crawls.found(site, "quince") == ["/"]


def test_a_bot_check_is_not_given_a_browser(site, crawls, chromium):
    site["/"] = "<script src=/work.js></script><script>window._cf_chl_opt={}</script>"
    log = crawls.run("site", site(), render="always")
    assert (site.asked, crawls.status) == (["/"], "failed")
    assert "a bot check or a firewall's notice came in its place" in log


@pytest.mark.parametrize(
    ("wall", "shape"),
    [
        ("<p>Checking your browser.", {}),
        ("<p>Checking your browser.", {"children": 1}),
        (unknown, {}),
        (unknown, {"children": 1}),
        ("<p>Odota hetki.", {"dress": lambda text, *more: text + anchors(*more)}),
        (Answer(status=403), {}),
        (Answer(status=429), {"children": 1}),
        (moved("/odota"), {}),
        (lambda visit: moved(f"/verify?next={visit.path}"), {"children": 1}),
        (moved("http://consent.elsewhere.test/?continue=1"), {}),
    ],
)
def test_a_crawl_that_is_shut_out_stops_and_resumes(site, crawls, wall, shape):
    is_up = grow(site, 40, wall, **shape)
    site.update({"/odota": "<p>Hetkinen.", **{f"/verify?next=/p{n}": "Verify you are human" for n in range(40)}})
    for _ in range(2 if wall == Answer(status=403) else 1):
        assert "it has shut the crawl out" in crawls.run("images", site(), connections=2, other_sites="false")
        assert (crawls.status, crawls.found(site, "odota OR checking OR verify")) == ("stopped", [])
    is_up.clear()
    crawls.run("images", site(), other_sites="false")
    assert (crawls.status, len(crawls.found(site, "leaf", limit=99))) == ("finished", 40)
    assert len(crawls.collection.jobs()) == 1


def test_bot_checks_that_spare_the_cached_pages_are_a_lockout_too(site, crawls):
    def page(visit):
        return themed(article(visit.path)) if int(visit.path[2:]) < 9 else "<p>Checking your browser."

    site["/"], site.otherwise = themed("Welcome", *(f"/p{number}" for number in range(60))), page
    crawls.run("text", site(), connections=1)
    assert crawls.status == "stopped" and "pending" in crawls.outcomes(site).values()
    crawls.run("text", site())
    assert crawls.status == "finished"


def test_a_site_that_opens_again_within_the_wait_is_crawled_whole(site, crawls):
    def wall(visit):
        if len(refused) > 7:
            is_up.clear()
        refused.append(visit)
        return "<p>Checking your browser."

    is_up, refused = grow(site, 40, wall), []
    crawls.run("text", site(), connections=1, settings={"PIGCRAWL_RETRY_DELAYS": "0,0,0,0,0"})
    assert (crawls.status, set(crawls.outcomes(site).values())) == ("finished", {"stored", "skipped type_not_kept"})
    assert len(crawls.found(site, "leaf", limit=99)) == 40


def test_pages_that_are_forbidden_to_all_do_not_stop_a_crawl(site, crawls):
    site["/"], site.otherwise = anchors(*range(40)), Answer(status=403)
    crawls.run("text", site())
    assert (crawls.status, list(crawls.outcomes(site).values()).count("failed http_403")) == ("finished", 40)
    assert len(site.asked) < 55


def test_a_page_that_is_cut_short_is_no_copy(site, crawls):
    def unframed(body):
        return Raw(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{body}")

    whole = {path: f"<html><body><p>{article(path)}<p>Postscript {path}</p></body></html>" for path in "abcd"}
    tries = iter([unframed(whole["d"][:200]), unframed(whole["d"])])
    site.update({"/": anchors(*"abcdef"), "/e": unframed("<html><body>Sloppy"), "/f": unframed("<html><p>A <a hre")})
    site.update({f"/{path}": whole[path] for path in "abc"} | {"/d": lambda _: next(tries, whole["d"])})
    crawls.run("text", site())
    assert list(crawls.outcomes(site).values()) == [*["stored"] * 6, "failed cut_off"]
    site.update({"/a": unframed(whole["a"][:300]), "/b": whole["b"][:300], "/c": whole["c"].partition("</p>")[0]})
    crawls.run("text", site())
    assert [crawls.outcomes(site)[path] for path in ("/a", "/b", "/c")] == ["failed cut_off"] * 2 + ["stored"]
    assert sorted(crawls.found(site, "postscript")) == ["/a", "/b", "/c", "/d"]


def notice(text):
    """In the site's own template, and with a link to one of the pages that it replaces."""
    return themed(text, "/p2", "/p3")


IN_UNKNOWN_WORDS = {
    "themed": notice("Odota hetki, palaamme pian."),
    "long": "<title>Tervetuloa</title>" + "".join(f"<p>Odota {article(number)}" for number in range(12)),
    "blank": "<html><body></body></html>",
    "text": Answer("Odota hetki", "text/plain"),
}


@pytest.mark.parametrize("shape", IN_UNKNOWN_WORDS)
def test_whatever_comes_for_every_page_is_a_lockout(site, crawls, shape):
    is_up = grow(site, 40, IN_UNKNOWN_WORDS[shape])
    crawls.run("site", site(), connections=2, render="never")
    assert (crawls.status, crawls.found(site, "odota")) == ("stopped", [])
    is_up.clear()
    crawls.run("site", site(), render="never")
    assert (crawls.status, len(crawls.found(site, "leaf", limit=99))) == ("finished", 40)


@pytest.mark.parametrize(
    "wall",
    [
        IN_UNKNOWN_WORDS["themed"],
        IN_UNKNOWN_WORDS["long"],
        Answer("java.lang.NullPointerException\n" + "\tat Odota.hetki(Odota.java:1)\n" * 150, "text/plain"),
        lambda visit: IN_UNKNOWN_WORDS["themed"] if visit.path == "/tauko" else moved("/tauko"),
        lambda visit: Answer(status=503) if visit.path == "/tauko" else moved("/tauko"),
    ],
)
def test_a_site_that_is_closed_for_a_day_has_not_gone_or_moved(site, crawls, wall):
    grow(site, 9, None).clear()
    crawls.run("site", site(), render="never")
    site.routes.clear()
    site.otherwise = wall
    crawls.run("site", site(), render="never")
    assert (crawls.status == "finished", crawls.rows("diff"), crawls.found(site, "odota")) == (False, [], [])
    assert [result.gone for result in crawls.collection.search("leaf")] == [None] * 9


def test_a_run_of_guarded_urls_is_no_lockout(site, crawls):
    def page(visit):
        return "<p>Checking your browser." if 9 < int(visit.path[2:]) < 50 else themed(article(visit.path))

    site["/"], site.otherwise = themed("Welcome", *(f"/p{number}" for number in range(60))), page
    site["/site.css"] = Answer("p {}", "text/css")
    crawls.run("text", site(), connections=1)
    assert (crawls.status, len(crawls.found(site, "reports", limit=99))) == ("finished", 20)


def test_honest_edits_and_data_are_kept(site, crawls):
    data = ['{"slope": 2, "error": 0.03}', '{"code": "415", "city": "Oakland"}', '{"id": 1, "success": false}']
    files = {f"/{number}.json": Answer(each, "application/json") for number, each in enumerate(data)}
    pages = {f"/p{number}": themed(article(number), "/") for number in range(1, 5)}
    front = ["/recipe", *files, *pages, "/last"]
    site.update({"/": anchors(*front), "/recipe": "<h1>Leek soup</h1>Simmer with potato.", **files, **pages})
    site.update({"/last": themed(article("last")), "/site.css": Answer("p {}", "text/css")})
    crawls.run("site", site())
    site.update({path: article(int(path[2:])) + anchors(f"/p{int(path[2:]) % 4 + 1}") for path in pages})
    site.update({"/recipe": "<h1>Ginger cookies</h1>Bake until firm.", "/last": "<h1>Fair</h1>Called off."})
    crawls.run("site", site(), connections=1, delay=0.1)
    assert set(crawls.outcomes(site).values()) <= {"stored", "unchanged"}
    assert sorted(crawls.found(site, "ginger OR fair")) == ["/last", "/recipe"]


def test_no_notice_replaces_a_file(site, crawls):
    pictures = {f"/{number}.png": picture(number) for number in range(7)}
    files = {"/a.zip": Answer(b"PK\x03\x04" + bytes(999), "application/zip"), "/get?id=1": picture("plan")}
    html = "".join(f"<img src={path} alt=Quince>" for path in [*pictures, "/own.png"])
    site.update({"/": html + anchors(*files), "/own.png": picture("old"), **pictures, **files})
    crawls.run("site", site())
    site.update({**dict.fromkeys(pictures, picture("no hotlinking")), "/own.png": picture("new")})
    site.update({"/a.zip": Answer("Odota", "application/octet-stream"), "/get?id=1": notice("Error 7")})
    crawls.run("site", site())
    failed = {path for path, outcome in crawls.outcomes(site).items() if outcome == "failed placeholder"}
    assert (failed, [row["url"] for row in crawls.rows("diff")]) == ({*pictures, *files}, [site("/own.png")])
    current = {result.sha256 for result in crawls.collection.search("quince", limit=99) if not result.gone}
    assert current == {hashlib.sha256(picture(name)).hexdigest() for name in [*range(7), "new"]}
    assert not any(finding.is_damage for finding in crawls.collection.verify())
