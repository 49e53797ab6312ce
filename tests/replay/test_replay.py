"""A stored site with its scripts, as a reader uses it."""

import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support import released
from support.exports import SITE, contents, fill
from support.media import picture
from support.server import Answer, Site, moved
from support.warcs import response
from support.web import Server

pytestmark = pytest.mark.xdist_group("replay")

BARE = (sys.executable, "-I", "-S")
APP = """
import {word} from "OTHER/modules/word.js";
const say = words => log.append(`${words}; `), other = ["http:", "", OTHER_HOST].join("/");
const get = async (...request) => (await fetch(...request)).json();
say(word);
say(await get(`${"SITE"}/times?b=2&a=1&stamp=${Date.now()}`));
say(await get("/times", {method: "POST", body: JSON.stringify({day: 7, nonce: Math.random()})}));
const callback = `call${Math.round(1e9 * Math.random())}`;
self[callback] = say;
document.head.append(Object.assign(document.createElement("script"), {src: `${other}/padded?callback=${callback}`}));
new Worker("/worker.js").onmessage = ({data}) => say(data);
shown.innerHTML = `<img src="${other}/map.png" alt="Map"><p id=styled style="background: url(${other}/map.png)">`;
document.cookie = "seen=yes; path=/";
localStorage.visits = Number(localStorage.visits ?? 0) + 1;
say(`visit ${localStorage.visits}`);
if (self === top) say(document.cookie);
fetch("/gone.json");
route.onclick = () => (history.pushState(null, "", "SITE/fares"), say("routed"));
jump.onclick = () => location.href = "SITE/old";
"""
HOME = """<!doctype html><title>Ferry</title><link rel=stylesheet href=OTHER/a.css><h1>Ferry</h1>
<a href="SITE/fares" target=_blank>Fares</a> <a href=/map.pdf>Chart</a> <a href=/old></a> <a href="OTHER/">Pier</a>
<button id=route>Route</button><button id=jump>Jump</button><form action=fares><input name=q></form>
<p id=log></p><div id=shown></div><script type=module src=/app.js></script>"""
FARES = "<title>Fares</title><p>It is {} pounds.<a href=/>Home</a><script>document.write(location.search)</script>"
SAID = ("module", "hourly", "at noon", "padded", "worker", "seen=yes")


def script(code):
    return Answer(code, "text/javascript")


@pytest.fixture(scope="module")
def ferry(shared):
    """Two crawls of a site, between which its fares and its style changed. The site and its neighbour are gone."""
    crawls, _ = shared
    with Site() as site, Site() as other:

        def answer(visit):
            path, _, query = visit.path.partition("?")
            return {"/times": Answer('"hourly"', "application/json"), "/padded": script(f'{query[9:]}("padded")')}.get(
                path, Answer(status=404)
            )

        site.otherwise = other.otherwise = answer
        app = (
            APP.replace("OTHER_HOST", f'"{other.origin[7:]}"')
            .replace("OTHER", other.origin)
            .replace("SITE", site.origin)
        )
        site["/"] = HOME.replace("OTHER", other.origin).replace("SITE", site.origin)
        site.update(
            {"/app.js": script(app), "POST /times": Answer('"at noon"', "application/json"), "/old": moved("/fares")}
        )
        site["/worker.js"] = script(f'fetch("{other("/w.json")}").then(each => each.json()).then(postMessage)')
        site["/map.pdf"] = Answer(b"%PDF-1.4", "application/pdf")
        other.update({"/modules/word.js": script('export {word} from "/inner.js"'), "/map.png": picture("map")})
        other.update(
            {"/inner.js": script('export const word = "module"'), "/w.json": Answer('"worker"', "application/json")}
        )
        other["/"] = "<title>Pier</title>The pier"
        for fare, colour in (("two", "1, 2, 3"), ("three", "4, 5, 6")):
            site["/fares"] = FARES.format(fare)
            other["/a.css"] = Answer(f"h1 {{ color: rgb({colour}); background: url(/map.png) }}", "text/css")
            crawls.run("site", f"{site()} {other()}", screenshots="false")
    crawls.collection.export("archive", crawls.folder / "ferry.run", job=2)
    return crawls, site


def reading(browser, url):
    (page := browser.new_page()).goto(url)
    return page, page.frame_locator("body > iframe:visible")


@pytest.mark.parametrize("source", ["collection", "archive"])
def test_an_app_works_with_its_servers_gone(ferry, browser, source):
    crawls, site = ferry
    how = {"command": (*BARE, crawls.folder / "ferry.run")} if source == "archive" else {}
    with closing(Server(crawls, **how)) as server:
        page, frame = reading(browser, server("/replay", url=site()))
        for words in SAID:
            expect(frame.locator("#log")).to_contain_text(words)
        expect(frame.get_by_alt_text("Map")).not_to_have_js_property("naturalWidth", 0)
        expect(frame.locator("h1")).to_have_css("color", "rgb(4, 5, 6)")
        expect(page.locator("#missing summary")).to_have_text("1 not stored")
        expect(page.locator("#missing li")).to_have_text(site("/gone.json"))
        expect(page.locator("#facts")).to_contain_text(f"{site.origin[7:]}/stored ")
        expect(page).to_have_title("Ferry")

        for press in (frame.get_by_text("Fares"), frame.get_by_text("Jump")):
            press.click()
            expect(frame.get_by_text("three pounds")).to_be_visible()
            expect(page.locator("#address")).to_contain_text("/fares")
            page.evaluate("history.back()")
            expect(frame.locator("#log")).to_contain_text("seen=yes")
        frame.locator("[name=q]").fill("dog")
        frame.locator("[name=q]").press("Enter")
        expect(frame.get_by_text("?q=dog")).to_be_visible()
        expect(page.locator("#facts")).to_contain_text("without this query")

        frame.get_by_text("Home").click()
        expect(frame.locator("#log")).to_contain_text("seen=yes")
        expect(frame.locator("#log")).not_to_contain_text("visit 1;")
        frame.get_by_text("Pier").click()
        expect(frame.get_by_text("The pier")).to_be_visible()
        expect(page.locator("#address")).not_to_contain_text(site.origin[7:])
        page.evaluate("history.back()")
        # Playwright may lose track of a frame that the history restores. Its script gives the bar this title.
        expect(page).to_have_title("Ferry")
        expect(page.locator("#address")).to_have_text(site()[7:])
        page, frame = reading(browser, server("/replay", url=site()))
        with page.expect_response(
            lambda each: each.status == 200 and each.url.startswith(server()) and "/replay" not in each.url
        ):
            frame.get_by_text("Chart").click()


def test_links_routes_and_reload_stay_within_an_older_job(ferry, browser):
    crawls, site = ferry
    with closing(Server(crawls)) as server:
        older = crawls.collection.capture(site("/fares"), job=1).id
        page, frame = reading(browser, server("/page", url=site("/fares"), capture=older))
        frame.get_by_text("Home").click()
        expect(frame.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        expect(frame.locator("#log")).to_contain_text("seen=yes")
        frame.get_by_text("Route").click()
        page.wait_for_url(server("/replay", url=site("/fares"), job=1))
        page.reload()
        expect(frame.get_by_text("two pounds")).to_be_visible()
        page.evaluate("history.back()")
        expect(frame.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        frame.get_by_text("Fares").click()
        expect(page.locator("#address")).to_contain_text("/fares")
        expect(page.get_by_role("link", name="The latest copy")).to_be_visible()

        page.get_by_role("link", name="Without scripts").click()
        expect(page.locator("[aria-current]")).to_have_text("Without scripts")
        expect(page.frame_locator("iframe").get_by_text("two pounds")).to_be_visible()
        page.get_by_role("link", name="With scripts").click()
        expect(frame.get_by_text("two pounds")).to_be_visible()
        page.get_by_role("link", name="The latest copy").click()
        expect(frame.get_by_text("three pounds")).to_be_visible()


def test_an_archive_shows_replay_by_default_and_stores_no_bytes_twice(ferry, browser, tmp_path):
    crawls, _ = ferry
    crawls.finish(crawls.spawn([*BARE, crawls.folder / "ferry.run", "--unpack", tmp_path / "out"]))
    bodies = [
        body for name, body in contents(tmp_path / "out").items() if name.startswith(("html/", "media/", "originals/"))
    ]
    assert len(bodies) == len(set(bodies)) > 10
    with closing(Server(crawls, tmp_path / "out")) as server:
        page, frame = reading(browser, server())
        page.get_by_role("link", name="Ferry").first.click()
        expect(frame.locator("#log")).to_contain_text("seen=yes")
        page.get_by_role("link", name="Without scripts").click()
        page.get_by_text("Fares").evaluate("link => link.target = ''")
        page.get_by_text("Fares").click()
        expect(page.get_by_text("three pounds")).to_be_visible()


def test_links_reach_other_frames_and_files(crawls, serve, browser):
    menu = "<a href=two target=main onclick=event.stopPropagation()>Two</a> <a href=a.png target=_top>Map</a>"
    frames = "<frameset cols=*,*><frame name=menu src=menu><frame name=main src=one></frameset>"
    pages = {"/": frames, "/menu": f"{menu}<form action=one target=main><button name=q>Find</button></form>"}
    pages |= {"/one": "<p>Heron", "/two": "<a href=a.csv target=_top>Table</a>", "/a.png": picture("a")}
    fill(crawls, pages | {"/a.csv": response(f"{SITE}/a.csv", "a,b", {"Content-Type": "text/csv"})})
    page, frame = reading(browser, serve()("/replay", url=f"{SITE}/"))
    menu, main = (frame.frame_locator(f"[name={name}]") for name in ("menu", "main"))
    for press, words in (("Two", "Table"), ("Find", "Heron"), ("Two", "Table")):
        menu.get_by_text(press).click()
        expect(main.get_by_text(words)).to_be_visible()
    menu.get_by_text("Map").click()
    expect(page.locator("#address")).to_have_text("a.test/a.png")
    page.evaluate("history.back()")
    menu.get_by_text("Two").click()
    main.get_by_text("Table").click()
    page.wait_for_url("**/view/*")


def test_an_archive_of_the_released_format_says_that_it_has_no_scripts(crawls, serve):
    released.unpack(crawls.folder / "old")
    server = serve(crawls.folder / "old" / "birds.run")
    assert "only without their scripts" in server.get("/replay", url=f"{released.ORIGIN}/").text
    first = server.get("/").all("a[href^=html]", "href")[0]
    assert server.get(f"/{first}", {"Sec-Fetch-Dest": "document"}).status == 200


def test_off_loopback_replay_needs_a_wildcard_name_and_the_token(crawls, serve, browser):
    fill(crawls, {"/": "<p>Heron<script>document.write(' ran')</script>"})
    host = {"Host": "archive.test"}
    plain = serve("--name", "archive.test")
    assert plain.get("/replay", host, url=f"{SITE}/").status == 401
    signed = host | {"Authorization": f"Bearer {plain.token}"}
    assert plain.get("/replay", signed, url=f"{SITE}/").headers["Location"].endswith("view=page")
    assert plain.get("/page", signed, url=f"{SITE}/").all("iframe", "src")[0].startswith("/stored/")

    named = serve("--name", "archive.test", "--replay-name", "*.copies.test")
    [frame] = named.get("/page", host | {"Authorization": f"Bearer {named.token}"}, url=f"{SITE}/").all(
        "body", "data-frame"
    )
    origin = urlsplit(frame).netloc
    assert origin.endswith(".copies.test") and "document.write" in named.get("/", {"Host": origin}).text
    assert named.get("/api/stats", {"Host": origin}).status == 404
    assert named.get("/", {"Host": f"a-test-{'0' * 24}.copies.test"}).status == 404
    assert (
        named.get("/", {"Host": origin, "Sec-Fetch-Dest": "document"})
        .headers["Location"]
        .startswith("//archive.test/replay")
    )
    page, frame = reading(browser, f"http://archive.test:{named.port}/replay?url={SITE}/&token={named.token}")
    expect(page.get_by_text("only over https")).to_be_visible()
    expect(frame.locator("p")).to_have_text("Heron")
    assert b"wrong replay-name" in crawls.command("serve", "--replay-name", "copies.test").stderr


def test_a_later_job_and_a_page_without_its_scripts(crawls, serve):
    fill(crawls, {"/": "<script src=a.js></script>Heron"})
    fill(crawls, {"/a.js": response(f"{SITE}/a.js", "later()", {"Content-Type": "text/javascript"}), "/b": "Egret"})
    server = serve()
    assert server.get("/replay", url=f"{SITE}/b", job=1).status == 404
    assert "no job 9" in server.get("/replay", url=f"{SITE}/", job=9).text
    assert server.get("/replay", url=f"{SITE}/nothing").status == 307
    assert not server.get("/page", url=f"{SITE}/b").all("body[data-frame]")
    hosts = [
        urlsplit(server.get("/replay", url=f"{SITE}/", job=job).all("body", "data-frame")[0]).netloc for job in (1, 2)
    ]
    assert [server.get("/a.js", {"Host": host}).status for host in hosts] == [404, 200]
    assert server.get("/a.js", {"Host": hosts[1], "Service-Worker": "script"}).status == 404
