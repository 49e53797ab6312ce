"""The summary and the reports say which pages may be incomplete, and then never say that nothing is missing."""

import os

import pytest
from support.server import Answer, anchors

pytestmark = pytest.mark.usefixtures("lean", "no_screenshots")

SHELL = "<div id=root></div><script>root.innerText = 'Dormouse'</script>"
BRIEF = """
from pigcrawl.browser.behaviours.base import Pressing

class Again(Pressing):
    name, selector, repeats, most_steps = "again", "button", True, 2
"""


def shortfalls(crawls, site):
    rows = crawls.rows("report")
    return {row["url"].removeprefix(site.origin): row["shortfalls"] for row in rows if row["shortfalls"]}


@pytest.mark.parametrize(("render", "remedy"), [("auto", "`pigcrawl retry 1` renders"), ("never", "had render=never")])
def test_pages_and_routes_that_had_no_browser_are_counted(site, crawls, render, remedy):
    site.update({"/": "Welcome" + anchors("/app", "/app#/fees"), "/app": SHELL})
    crawls.hide_programs()
    log = crawls.run("site", site(), render=render)
    assert shortfalls(crawls, site) == {"/app": ["no_browser"], "/app#/fees": ["no_browser"]}
    report = crawls.output("report")
    for said in (log, report):
        assert "May be incomplete: 2 pages needed a browser and had none." in said and remedy in said
    assert f"  {site('/app#/fees')}  (no_browser)" in report
    assert not any(words in report for words in ("is missing", "Broken links", "could not be fetched"))


def test_a_dead_link_is_no_reason_to_say_that_nothing_is_missing(site, crawls):
    site.update({"/": "Welcome" + anchors("/app", "/dead"), "/app": SHELL})
    log = crawls.run("site", site(), render="never")
    assert "The site itself lacks 1 URL that failed." in log and "nothing is missing" not in log


def test_the_web_report_lists_them(site, crawls, serve):
    site.update({"/": "Welcome" + anchors("/app"), "/app": SHELL})
    crawls.run("site", site(), render="never")
    server = serve()
    [href] = [href for href in server.get("/crawl/1").all(".chips a", "href") if "shortfalls" in href]
    [row] = server.get(href.partition("#")[0]).all(".listing li")
    assert "/app" in row and "It needed a browser and had none." in row
    assert server.get("/crawl/1", show="gaps").all(".listing li") == [
        "None was found, but some pages may be incomplete."
    ]


@pytest.mark.usefixtures("chromium")
def test_after_a_retry_that_gets_the_data_nothing_is_missing(site, crawls):
    script = "fetch('/words').then(answer => answer.text()).then(words => root.innerText = 'Says ' + words)"
    site.update({"/": f"<div id=root></div><script>{script}</script>", "/words": Answer(status=500)})
    log = crawls.run("site", site())
    assert "1 page asked for data that did not come. To render such pages again, use `pigcrawl retry 1`." in log
    site["/words"] = Answer("Dormouse", "text/plain")
    assert crawls.command("retry", "1").returncode == 0
    assert shortfalls(crawls, site) == {} and "no asset is missing" in crawls.output("report")


@pytest.mark.usefixtures("chromium")
def test_a_behaviour_that_met_its_limit_is_named(site, crawls):
    (crawls.folder / "brief.py").write_text(BRIEF)
    crawls.environment["PYTHONPATH"] += f"{os.pathsep}{crawls.folder}"
    crawls.forks = False
    button = "<button onclick='list.innerHTML += `<p>Bird ${++n}`'>Again</button>"
    site["/"] = f"<main id=list>Birds</main>{button}<script>n = 0</script>"
    log = crawls.run("site", site(), settings={"PIGCRAWL_BEHAVIOURS": {"brief.Again": 1}})
    assert "May be incomplete: 1 page met the limit of the behaviour `again`." in log
    assert shortfalls(crawls, site) == {"/": ["again"]} and "is missing" not in crawls.output("report")
