"""Screenshots, with a real Chromium."""

import io

import pytest
from PIL import Image
from support.crawls import wait_for
from support.server import Answer, anchors, moved

RED, GREEN, BLUE = (255, 0, 0), (0, 128, 0), (0, 0, 255)
STYLED = "<link rel=stylesheet href=/old.css><body style='margin: 0'>"

pytestmark = pytest.mark.usefixtures("chromium")


def plain(colour):
    file = io.BytesIO()
    Image.new("RGB", (200, 200), colour).save(file, "PNG")
    return file.getvalue()


def shot(crawls, url):
    return Image.open(crawls.collection.path(url, "screenshot")).convert("RGB")


@pytest.fixture
def styled(site):
    site.update({"/old.css": moved("/css/new.css"), "/css/green": plain(GREEN)})
    site["/css/new.css"] = Answer("body { background: url(green) }", "text/css")


def test_a_page_is_shot_whole_and_styled_and_its_files_are_fetched_once(site, elsewhere, crawls, styled):
    script = f"fetch('/ping'); new WebSocket('ws://127.0.0.1:{elsewhere.port}/'); location = '{elsewhere()}'"
    site["/"] = (
        f"{STYLED}<div style='height: 3000px'></div><img loading=lazy src=red>{anchors('tall')}"
        f"<link rel=preconnect href={elsewhere()}><script>onload = () => {{ {script} }}</script>"
    )
    site.update({"/red": plain(RED), "/tall": "<div style='height: 30000px; width: 5000px'>Tall</div>"})
    assert "Screenshots: 2 taken." in crawls.run(
        "text", site(), screenshots="true", viewport="800x600", other_sites="false"
    )
    whole = shot(crawls, site())
    assert (whole.width, whole.getpixel((700, 10)), whole.getpixel((100, 3100))) == (800, GREEN, RED)
    assert shot(crawls, site("/tall")).size == (800, 10000)
    assert (len(site.asked), len(set(site.asked)), elsewhere.visits) == (7, 7, [])
    assert crawls.command("show", site(), "--as", "screenshot").stdout.startswith(b"\x89PNG")

    site["/tall"] = "<body bgcolor=blue>Changed"
    kept = crawls.collection.path(site(), "screenshot")
    crawls.run("text", site(), screenshots="true", viewport="800x600", other_sites="false")
    assert crawls.collection.path(site(), "screenshot") == kept
    assert shot(crawls, site("/tall")).getpixel((400, 300)) == BLUE
    assert list(crawls.collection.verify()) == []
    crawls.collection.purge(1), crawls.collection.purge(2)
    assert list(crawls.collection.vault) == []


def test_screenshots_survive_a_kill_and_a_hung_page_costs_only_its_own(site, crawls, styled):
    pages = [f"/{n}" for n in range(6)]
    site.update({"/": anchors("hung", *pages), "/hung": "Busy <script>for (;;);</script>"})
    site.update({page: STYLED + page for page in pages})
    process = crawls.start("site", site(), screenshots="true", timeout=1000)
    wait_for(lambda: site.visits and " taken" in "".join(crawls.collection.summary()), 0.1)
    crawls.kill(process)
    assert "Screenshots: 7 taken, 1 failed." in crawls.run("site", site(), screenshots="true", timeout=6)
    assert len(crawls.collection.jobs()) == 1
    assert {shot(crawls, site(page)).getpixel((600, 600)) for page in pages} == {GREEN}


def test_with_no_browser_the_crawl_goes_on_and_screenshots_are_added_later(site, crawls, styled):
    site.update({"/": STYLED + anchors("app"), "/app": "<div id=root></div><script>root.append('Hi')</script>"})
    environment = dict(crawls.environment)
    crawls.hide_programs()
    log = crawls.run("site", site(), screenshots="true")
    assert (log.count("playwright install chromium"), crawls.status) == (1, "finished")
    assert "Screenshots: 2 owed. To take the rest: pigcrawl screenshot 1" in log
    assert b"chromium is not installed" in crawls.command("screenshot", 1).stderr
    crawls.environment, site.visits = environment, []
    assert crawls.output("screenshot", 1) == "Screenshots: 2 taken.\n"
    assert (shot(crawls, site()).size, shot(crawls, site()).getpixel((600, 600)), site.visits) == (
        (1280, 1024),
        GREEN,
        [],
    )
    assert crawls.rows("doctor")[0]["path"].endswith("chromium")


def test_a_screenshot_that_lacked_its_style_is_taken_again(site, crawls):
    site.update({"/": "<link rel=stylesheet href=s>Hi", "/s": Answer(status=500)})
    crawls.run("site", site(), screenshots="true")
    site["/s"] = Answer("body { background: blue }", "text/css")
    crawls.output("retry", 1)
    assert shot(crawls, site()).getpixel((600, 600)) == BLUE
    assert [finding.problem for finding in crawls.collection.verify()] == ["orphan"]


def test_a_browser_that_does_not_start_costs_only_the_screenshots(site, crawls):
    site["/"] = "Hi"
    log = crawls.run("site", site(), screenshots="true", settings={"PIGCRAWL_BROWSER": "false"})
    assert ("because chromium does not start" in log, crawls.status) == (True, "finished")
