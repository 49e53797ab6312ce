"""The whole job in a browser: from an empty collection to a downloaded archive or table."""

import hashlib
import io
import re
import tarfile

import pytest
from openpyxl import Workbook, load_workbook
from playwright.sync_api import expect
from support import documents, warcs
from support.crawls import wait_for
from support.exports import SITE, fill
from support.firefox import firefox
from support.media import saved, scene
from support.server import Answer, anchors
from support.web import barriers, tab

HERON = saved(scene("heron"))
MARSH = {
    "/": "<title>Marsh</title><h1>Marsh birds</h1><img src=heron.png alt='A grey heron'>" + anchors("egret", "gone"),
    "/egret": "<title>Egrets</title><p>They wade, like the heron. Kade 2, 1011 AB Amsterdam",
    "/gone": Answer(status=404),
    "/heron.png": HERON,
}
TERMINAL = re.compile(r"pigcrawl (?:crawl|retry|audit|export|screenshot|doctor|diff)|\s--[a-z]|same command")


@pytest.fixture
def firms(site, tmp_path):
    site.update(MARSH)
    workbook = Workbook()
    for row in (["id", "Firm", "Website"], ["007", "=1+1 & Sons", site()], ["8", "Nameless", "n/a"]):
        workbook.active.append(row)
    workbook.active["B2"].data_type = "s"
    workbook.save(tmp_path / "firms.xlsx")
    return tmp_path / "firms.xlsx"


def archived(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return b"".join(archive.extractfile(each).read() for each in archive if each.name.endswith(".html"))


def postcodes(content):
    header, *rows = load_workbook(io.BytesIO(content)).active.values
    return [(row[header.index("identifier")], row[header.index("address_postcode")]) for row in rows]


def test_in_chromium_and_no_page_on_the_way_has_a_barrier(site, firms, serve, browser):
    server = serve("--name", "archive.test")
    page, seen = tab(browser, server), []

    def press(name, role="button"):
        seen.append(page.url)
        page.get_by_role(role, name=name).first.click()

    def download():
        with page.expect_download() as downloading:
            press("Download", "link")
        return downloading.value.path().read_bytes()

    page.goto(server("/crawl", mode="topic"))
    assert barriers(page) == []
    page.get_by_label("The token").fill(server.token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("[name=query]")).to_be_visible()
    page.faults.clear()
    page.get_by_role("link", name="pigcrawl").click()
    expect(page.get_by_role("heading")).to_have_text("The collection is empty")
    assert barriers(page) == []
    page.get_by_label("A site's address").fill(site())
    page.get_by_role("button", name="Start a crawl").dblclick()
    expect(page.locator(".summary")).to_contain_text("Job 1 finished")
    press("Sites", "link")
    press("Marsh", "link")
    site["/heron.png"] = saved(scene("another heron"))
    press("Crawl it again")
    expect(page.locator(".summary")).to_contain_text("Job 2 finished")
    press("Audit it")
    expect(page.locator(".summary")).to_contain_text("100% replay whole")
    press("Export…", "link")
    page.wait_for_url("**/export?*")
    press(re.compile("^Export$"))
    assert b"They wade" in archived(download())

    press("Projects", "link")
    press("New project", "link")
    page.get_by_label("Name", exact=True).fill("Firms")
    page.locator("[value=sweep]").check()
    page.get_by_label("A list of addresses").set_input_files(firms)
    page.get_by_text("Options").click()
    page.locator("[name=allow_private]").select_option("true")
    press("Save")
    expect(page.locator(".listing").last).to_contain_text("bad address")
    press("Run it now")
    expect(page.locator(".data")).to_contain_text("=1+1 & Sons")
    press("Export for Excel")
    assert postcodes(download()) == [("007", "1011 AB"), ("8", None)]

    name, digest = site.origin.removeprefix("http://"), hashlib.sha256(HERON).hexdigest()
    paths = ["/", "/?q=heron&explain=true", "/?type=image", "/like", f"/view/{digest}", "/live", "/about", "/exports"]
    paths += [f"/page?url={site()}&view={each}" for each in ("page", "text", "screenshot", "history", "audit")]
    paths += ["/crawl/1?show=changes", "/crawl/1/purge", f"/crawl/1/linking?url={site('/gone')}", "/crawl/3/table"]
    paths += ["/crawl", f"/site/purge?name={name}", "/project/delete?name=Firms", "/docs"]
    assert page.faults == []
    for number, url in enumerate(dict.fromkeys([*seen, *map(server, paths), server("/page", url=site("/gone"))])):
        page.emulate_media(color_scheme=("light", "dark")[number % 2])
        page.set_viewport_size({"width": 1200, "height": 700})
        page.goto(url)
        if url.endswith("/docs"):
            expect(page.get_by_text("/api/stats")).to_be_visible()
        assert barriers(page) == [], url
        if not url.endswith("/docs"):
            assert not TERMINAL.search(page.locator("main").inner_text()), url
            page.set_viewport_size({"width": 340, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") == 340, url
            assert page.locator("header.top").bounding_box()["height"] < 60, url
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading")).to_have_text("A token is needed")


def test_in_firefox(site, firms, crawls, serve):
    server = serve()

    def download(pattern):
        window.wait_for("Download")
        window.click("Download")
        folder = crawls.folder / "downloads"
        wait_for(lambda: any(file.stat().st_size for file in folder.glob(pattern)) and not any(folder.glob("*.part")))
        return next(folder.glob(pattern)).read_bytes()

    with firefox(crawls) as window:
        window.goto(server("/crawl", url=site(), mode="images"))
        window.click("Start")
        window.wait_for("Job 1 finished")
        window.goto(server(q="wade"))
        window.click("Export…")
        window.wait_for("A copy of the pages")
        window.run("document.querySelector('.order .primary').click()")
        assert b"They wade" in (content := archived(download("*.tar.gz"))) and b"Marsh birds" not in content

        window.goto(server("/crawl", mode="sweep", allow_private="true"))
        window.type("urls_file", firms)
        window.click("Start")
        window.wait_for("Nameless")
        window.click("Export for Excel")
        assert postcodes(download("*.xlsx")) == [("007", "1011 AB"), ("8", None)]


def test_each_kind_of_link_leads_somewhere(crawls, serve, browser):
    links = "<a href=a.png>Picture</a> <a href=a.pdf>Paper</a> <a href=b target=_blank>Aside</a>"
    links += "<a href=b target=_top>Top</a> <a href=frames>Frames</a> <a href=http://live.test/>Live</a>"
    pages = {"/": f"<title>Front</title>{links}<img src=a.tiff alt=Scan>", "/b": "<title>Bittern</title>It booms"}
    pages["/frames"] = "<frameset cols=50%,*><frame src=menu name=menu><frame src=/ name=main></frameset>"
    pages |= {"/menu": "<a href=b target=main>Choose</a>", "/a.png": HERON, "/a.tiff": saved(scene("scan"), "TIFF")}
    pages["/a.pdf"] = warcs.response(f"{SITE}/a.pdf", documents.pdf("A paper"), {"Content-Type": "application/pdf"})
    fill(crawls, pages)
    page = tab(browser, server := serve())
    for name, shown in (("Picture", ".viewer img"), ("Paper", ".viewer iframe")):
        page.goto(server("/page", url=f"{SITE}/"))
        page.frame_locator("iframe").get_by_text(name).click()
        expect(page.locator(shown)).to_be_visible()

    fill(crawls, {"/wide": "<table width=900><tr><td align=right>The far side"}, site="http://b.test")
    phone = tab(browser, server, viewport={"width": 360, "height": 700}, is_mobile=True)
    phone.goto(server("/page", url="http://b.test/wide"))
    expect(phone.frame_locator("iframe").get_by_text("The far side")).to_be_in_viewport(ratio=1)

    viewer = serve(crawls.collection.export("archive", crawls.folder / "a.tar.gz", site="a.test").path)
    page = tab(browser, viewer)
    page.goto(viewer(type="image"))
    assert barriers(page) == []
    expect(page.get_by_alt_text("Scan")).to_have_js_property("naturalWidth", 360)
    page.goto(viewer(q="title:front"))
    assert barriers(page) == []
    page.get_by_role("link", name="Front").first.click()
    with page.context.expect_page() as opened:
        page.get_by_text("Aside").click()
    expect(opened.value.get_by_text("It booms")).to_be_visible()
    for name, words in (("Top", "It booms"), ("Live", "This is not in the archive")):
        page.get_by_text(name).click()
        expect(page.get_by_text(words)).to_be_visible()
        page.go_back()
    page.get_by_text("Frames").click()
    page.frame_locator("[name=menu]").get_by_text("Choose").click()
    expect(page.frame_locator("[name=main]").get_by_text("It booms")).to_be_visible()
