"""The web interface, as a person uses it."""

import hashlib
import socket
import threading

import pytest
from playwright.sync_api import expect
from support.crawls import PATIENCE, wait_for
from support.media import recording, saved, scene
from support.server import Answer, Site, moved
from support.web import enter_stored, tab

HERON, EGRET = saved(scene("heron")), saved(scene("egret"), "JPEG")
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">{}<circle r="9"/></svg>'
BIRDS = {
    "/": "<title>Marsh</title><link rel=stylesheet href=old.css><link rel=icon href=gone.ico>"
    "<script>document.title = 'ran'</script><body onload=go()><h1>Marsh birds</h1>"
    "<svg><use href=icons.svg#dot /></svg>"
    '<img src=heron.png alt="A grey heron"><img src=gone.png><a href="egret#nest">Egrets</a> <a href=gone>Ibis</a>',
    "/old.css": moved("/styles/main.css"),
    "/styles/main.css": Answer(
        '@import "more.css"; @import "gone.css"; h1 { background: url(../heron.png) }', "text/css"
    ),
    "/styles/more.css": Answer("h1 { color: rgb(1, 2, 3) } p { background: url(gone.png) }", "text/css"),
    "/heron.png": HERON,
    "/icons.svg": Answer(SVG.format('<circle id="dot" r="7"/>'), "image/svg+xml"),
    "/egret": '<title>Egrets</title><img data-src=egret.jpg alt="A little egret" src="data:,">'
    '<p style="height: 3000px">They wade.<h2 id=nest>Nests</h2><a href=/>Home</a>',
    "/egret.jpg": EGRET,
}
DROP = """(bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped"));
    document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


def loaded(picture, width):
    expect(picture).to_have_js_property("naturalWidth", width)


def test_crawl_watch_search_and_browse_with_the_site_gone(serve, browser, tmp_path):
    server, gate = serve(), threading.Event()
    page = tab(browser, server)
    with Site() as site:
        site.update({**BIRDS, "/egret.jpg": lambda _: gate.wait(PATIENCE) and EGRET})
        page.goto(server())
        expect(page.get_by_role("heading")).to_have_text("The collection is empty")
        page.get_by_role("link", name="more options").click()
        page.get_by_label("Addresses to start from").fill(site())
        page.get_by_text("Options").click()
        page.locator("[name=other_sites]").select_option("false")
        page.locator("[name=screenshots]").select_option("false")
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".jobs")).to_contain_text("2 pages, 2 pictures")

        live = tab(browser, server)
        live.goto(server("/live"))
        expect(live.locator("#arrivals li")).to_have_count(2)
        gate.set()
        expect(live.locator("#arrivals .label").first).to_have_text("A little egret")
        loaded(live.locator("#arrivals img").first, 480)
        expect(page.locator(".summary")).to_contain_text("Job 1 finished")

    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("herons OR egrets\n")
    page.get_by_role("link", name="Pictures", exact=True).click()
    page.wait_for_url("**type=image")
    expect(page.locator(".grid mark")).to_have_count(2)
    page.locator(".grid a").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".grid a").nth(1)).to_be_focused()
    page.get_by_role("link", name="A grey heron").click()
    loaded(page.locator(".viewer img"), 480)
    page.get_by_role("link", name="Marsh", exact=True).click()

    expect(page).to_have_title("ran")
    page.get_by_role("link", name="Without scripts").click()
    page.wait_for_url("**view=page")
    # Replay has tested the browser, and has run a page that lacks some files.
    page.faults.clear()
    stored = enter_stored(page)
    expect(stored.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    loaded(stored.get_by_alt_text("A grey heron"), 480)
    assert stored.locator("use").bounding_box()["width"] == 14
    stored.get_by_text("Egrets").click()
    expect(page).to_have_title("Egrets · pigcrawl")
    # Whether the browser's own scroll to it holds depends on when the frame and the picture get their sizes.
    expect(stored.locator(":target")).to_have_text("Nests")
    page.wait_for_load_state()
    expect(page.locator("iframe")).to_be_focused()
    page.keyboard.press("Home")
    expect(stored.get_by_alt_text("A little egret")).to_be_in_viewport()
    loaded(stored.get_by_alt_text("A little egret"), 480)
    # A key can be lost while the page is still gliding to its top.
    nests = stored.get_by_text("Nests")
    wait_for(
        lambda: page.keyboard.press("End") or nests.evaluate("h => h.getBoundingClientRect().top < innerHeight"), 0.3
    )
    page.get_by_role("link", name="Text").click()
    expect(page.locator(".reader h2")).to_have_text("Nests")

    (tmp_path / "small.jpg").write_bytes(saved(scene("heron"), "JPEG", 0.5))
    page.get_by_role("link", name="Search by picture").click()
    page.wait_for_url("**/like")
    page.get_by_label("A picture").set_input_files(tmp_path / "small.jpg")
    expect(page.locator(".grid .label")).to_have_text(["A grey heron"])
    page.wait_for_load_state()
    page.evaluate(DROP, list(EGRET))
    expect(page.locator(".grid .label")).to_have_text(["A little egret"])
    page.goto(server("/docs"))
    expect(page.get_by_text("/api/stats")).to_be_visible()
    assert page.faults + live.faults == []


@pytest.mark.usefixtures("lean")
def test_on_a_dark_phone_with_no_javascript_and_a_token(site, crawls, serve, browser):
    site.update(BIRDS)
    crawls.run("site", site(), screenshots="false", keywords="an_unbroken_keyword" * 5)
    server = serve("--name", "archive.test")
    phone = {"viewport": {"width": 340, "height": 700}, "color_scheme": "dark", "java_script_enabled": False}
    page = tab(browser, server, **phone)
    page.goto(server(token=server.token))
    assert page.url == server()
    page.get_by_role("searchbox").fill("wade")
    page.get_by_role("searchbox").press("Enter")
    page.get_by_role("link", name="Why this result?").first.click()
    expect(page.locator(".why").first).to_contain_text("its body")
    page.get_by_role("link", name="Egrets").click()
    enter_stored(page).get_by_text("Home").click()
    expect(page.frame_locator("iframe[src]").locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    loaded(page.frame_locator("iframe[src]").get_by_alt_text("A grey heron"), 480)

    page.goto(server())
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Crawl", exact=True).click()
    expect(page.locator(".jobs .badge").last).to_contain_text("an_unbroken_keyword")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    expect(page.locator("body")).to_have_css("background-color", "rgb(25, 21, 23)")
    assert page.faults == []


@pytest.mark.usefixtures("lean")
def test_video_plays_from_the_collection_even_when_it_was_streamed(site, crawls, serve, browser, tmp_path):
    master = "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nlow.m3u8\n#EXT-X-STREAM-INF:BANDWIDTH=2\n{}\n"
    parts = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
    site.update(
        {"/": "<video src=a.webm></video><video src=b.m3u8></video>", "/b.m3u8": master.format(site("/c.m3u8"))}
    )
    site.update({"/a.webm": recording(tmp_path / "a.webm", video=True), "/c.m3u8": parts.format(site("/0.ts"))})
    site["/0.ts"] = recording(tmp_path / "0.ts", "-vf", "loop=9:5", "-c:v", "h264", "-pix_fmt", "yuv420p", video=True)
    crawls.run("media", site())
    page, asked = tab(browser, server := serve()), len(site.visits)
    for name in ("/a.webm", "/b.m3u8"):
        page.goto(server("/page", url=site(name)))
        expect(page.locator("video")).to_have_js_property("videoWidth", 128)
    assert (page.faults, len(site.visits)) == ([], asked)


@pytest.mark.usefixtures("lean")
def test_neither_a_stored_page_nor_another_site_can_reach_anything(site, elsewhere, crawls, serve, browser):
    server = serve()
    with socket.create_server(("127.0.0.1", 0)) as live_web:
        out, purge = f"http://127.0.0.1:{live_web.getsockname()[1]}/", server("/crawl/1/purge")
        purging = f"fetch('{purge}', {{method: 'POST', body: new URLSearchParams('delete=all')}})"
        script = f"<script>fetch('{out}'); {purging}</script>"
        drawing = SVG.format(
            f'{script}<image href="{out}"/><link xmlns="http://www.w3.org/1999/xhtml" rel="preconnect" href="{out}"/>'
        )
        site["/a.svg"] = Answer(drawing, "image/svg+xml")
        site["/"] = markup = (
            f"<title>&lt;img src={out} onerror=alert(1)></title><link rel=preconnect href={out}>{script}"
            f"<link rel=stylesheet href={out}><link rel=prefetch href={out}><style>@import '{out}';</style>"
            f"<body style='background: url({out})' onload=\"location = '{out}'\">"
            f"<p>Quince &lt;script>alert(1)&lt;/script><img src={server('/api/stats')}>"
            f"<img src=a.svg alt='\"><img src={out}>'><img src={out} srcset='{out} 2x'><iframe src={out}></iframe>"
            f"<iframe srcdoc='<img src={out}>'></iframe><object data={out}></object><video src={out} poster={out}>"
            f"</video><div><template shadowrootmode=open><img src={out}><b>Shadow</b></template></div>"
            f"<svg><use href={out}#a /></svg><meta http-equiv=refresh content='9999; url={out}'>"
        )
        crawls.run("site", site(), other_sites="false", render="never")
        digests = [hashlib.sha256(each.encode()).hexdigest() for each in (markup, drawing)]

        page = tab(browser, server)
        page.on("dialog", lambda dialog: page.faults.append("a script ran") or dialog.dismiss())
        for path in ("/", "/?q=quince", "/live", "/sites", *(f"/view/{digest}" for digest in digests)):
            page.goto(server(path))
        for view in ("text", "plain", "history", "page"):
            page.goto(server("/page", url=site(), view=view))
        expect(enter_stored(page).get_by_text("Shadow")).to_be_visible()
        assert page.faults == []
        for digest in digests:
            assert page.goto(server(f"/media/{digest}")).headers["content-security-policy"].startswith("sandbox;")
            assert page.evaluate("origin") == "null"

        elsewhere["/"] = (
            f"<img src={server(f'/media/{digests[1]}')}>"
            f"<form method=post action={purge}><button name=delete value=all>Win</button></form>"
        )
        page.goto(elsewhere())
        expect(page.locator("img")).to_have_js_property("naturalWidth", 0)
        page.get_by_text("Win").click()
        expect(page.get_by_role("alert")).to_contain_text("another site's page")

        assert len(crawls.collection.jobs()) == 1
        live_web.setblocking(False)
        with pytest.raises(BlockingIOError):
            live_web.accept()
