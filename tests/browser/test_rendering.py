"""JavaScript sites, with a real Chromium."""

import json

import pytest
from PIL import Image
from support.media import picture
from support.server import Answer, anchors, moved

from pigcrawl.browser import launching
from pigcrawl.extract.html.page import read_page

SHELL = (
    "<title>App</title><noscript>Please enable JavaScript</noscript><div id=root></div><script src=/app.js></script>"
)
APP = """
document.head.appendChild(document.createElement("style")).sheet.insertRule("body { background: blue }");
fetch("/api" + location.pathname, {headers: {"X-Key": "1"}}).then(answer => answer.json()).then(page => {
    root.innerHTML = page.html + "<div style='height: 2500px'></div><p id=end>";
    new IntersectionObserver(([seen]) => {
        if (seen.isIntersecting) end.innerHTML = "<img src=/late.png alt=Dormouse>";
    }).observe(end);
});
"""

pytestmark = pytest.mark.usefixtures("chromium", "lean")


def data(html):
    return Answer(json.dumps({"html": html}), "application/json")


def shell(script):
    return f"<div id=root></div><script>{script}</script>"


@pytest.fixture
def app(site):
    site.update({"/": SHELL, "/b": SHELL, "/app.js": moved("/v2.js"), "/v2.js": Answer(APP, "text/javascript")})
    site["/api/"] = lambda visit: (
        data("<h1>Badgers</h1>" + anchors("/b")) if visit.headers["X-Key"] else Answer(status=400)
    )
    site.update({"/api/b": data("Voles"), "/late.png": picture()})


def test_text_links_and_media_come_from_the_rendered_page(site, crawls, app):
    items = crawls.items("site", site(), screenshots="true")
    assert sorted(site.asked) == ["/", "/api/", "/api/b", "/app.js", "/b", "/late.png", "/v2.js"]
    assert (items[site()]["text"], items[site("/b")]["rendered"]) == ("Badgers\nlink", True)
    assert [crawls.found(site, word)[0] for word in ("badgers", "voles", "dormouse")] == ["/", "/b", "/late.png"]
    assert crawls.output("show", site(), "--as", "raw") == SHELL
    assert "<h1>Badgers</h1>" in crawls.output("show", site(), "--as", "rendered")
    assert crawls.collection.text(site(), "markdown").startswith("# Badgers")
    assert json.loads(crawls.collection.path(site("/api/b")).read_bytes()) == {"html": "Voles"}
    assert Image.open(crawls.collection.path(site(), "screenshot")).convert("RGB").getpixel((600, 600)) == (0, 0, 255)
    assert list(crawls.collection.verify()) == []


def test_a_recrawl_sees_new_data_and_an_empty_shell_replaces_no_rendered_copy(site, crawls, app):
    assert crawls.items("text", site(), delay=0.2)[site("/b")]["markdown"].startswith("Voles")
    site["/api/b"] = data("Shrews")
    crawls.run("text", site())
    assert [(change.url, change.text_changed) for change in crawls.collection.diff() if change.type == "page"] == [
        (site("/b"), True)
    ]
    crawls.hide_programs()
    crawls.run("text", site())
    assert (crawls.outcomes(site), crawls.found(site, "badgers")) == (
        dict.fromkeys(["/", "/b"], "failed no_browser"),
        ["/"],
    )


def test_the_browsers_requests_obey_the_guards(site, elsewhere, crawls):
    site["/robots.txt"] = Answer("User-agent: *\nDisallow: /no", "text/plain")
    site.update({"/large": Answer("x" * 9000, "text/plain"), "POST /query": Answer("Posted", "text/plain")})
    site["/"] = shell(f"""
        new WebSocket("ws://127.0.0.1:{site.port}/socket");
        new Worker(URL.createObjectURL(new Blob(["fetch('{elsewhere("/worker")}')"])));
        open("{elsewhere("/popup")}");
        const post = {{method: "POST", body: "1"}};
        const asked = [["/no"], ["/large"], ["/logout"], ["{elsewhere("/x")}"], ["/no", post], ["/query", post]];
        Promise.all(asked.map(each => fetch(...each).then(answer => answer.text(), () => "Refused")))
            .then(answers => root.append(answers.join(" ")));
    """)
    items = crawls.items("text", site(), other_sites="false", max_size=5000)
    assert items[site()]["text"] == "Refused " * 5 + "Posted"
    assert (sorted(site.asked), elsewhere.visits) == (["/", "/large", "POST /query"], [])
    outcomes = crawls.outcomes(site)
    assert [outcomes[path] for path in ("/no", "/large")] == ["skipped robots", "skipped too_large"]


def test_a_page_cannot_read_what_the_users_cookies_open_elsewhere(site, crawls, tmp_path):
    (tmp_path / "cookies.txt").write_text("bank.test\tFALSE\t/\tFALSE\t0\tlogin\t1")
    bank = f"http://bank.test:{site.port}/balance"
    site.update({"/balance": Answer("Rich", "text/plain"), "/away": moved(bank)})
    site["/"] = shell(f"""
        Promise.all([fetch("{bank}"), fetch("/away"), fetch("{bank}", {{method: "POST"}})].map(
            asked => asked.then(answer => answer.text(), () => "Refused"))).then(answers => root.append(answers));
    """)
    items = crawls.items("text", site(), render="always", cookies=tmp_path / "cookies.txt", delay=0)
    assert (items[site()]["text"], site.visits_to("POST /balance")) == ("Refused,Refused,Refused", [])


def test_a_page_whose_data_fails_is_rendered_again_and_replaces_no_copy(site, crawls):
    site.update({"/me": Answer(status=401), "/data": Answer(status=503)})
    site["/"] = shell("""
        history.replaceState(null, "", "/docs/");
        Promise.all([fetch("/me"), fetch("/data")]).then(([me, data]) =>
            root.innerHTML = `<a href=child>${me.status} ${data.headers.get("X-Total")}</a>`);
    """)
    crawls.run("text", site())
    assert (crawls.collection.text(site()), "/docs/child" in site.asked) == ("401 null", True)
    site["/data"] = Answer("[]", "application/json", headers={"X-Total": 7})
    crawls.output("retry", 1)
    site["/data"] = Answer(status=503)
    crawls.run("text", site())
    assert (crawls.collection.text(site()), crawls.outcomes(site)["/"]) == ("401 7", "failed render_failed")


def test_a_hung_page_costs_only_itself_and_one_that_leaves_is_followed(site, crawls):
    site.update({"/": anchors("hung", "leaves", "a"), "/hung": shell("for (;;);"), "/there": "There"})
    site.update(
        {
            "/leaves": shell("location = '/th' + 'ere'"),
            "/a": shell("alert(1); setTimeout(() => root.append('Late'), 900)"),
        }
    )
    log = crawls.run("text", site(), timeout=8)
    assert crawls.outcomes(site) == dict.fromkeys(["/", "/hung", "/leaves", "/a", "/there"], "stored")
    assert (f"Could not render {site('/hung')}" in log, crawls.collection.text(site("/a"))) == (True, "Late")
    assert "May be incomplete: 1 page hung" in log


def test_always_renders_many_large_pages_without_stalling(site, crawls):
    pages = [f"/{n}" for n in range(9)]
    site.update({page: f"<!--{'x' * 2**20}--><p>Sent <script src={page}.js></script>" for page in pages})
    site.update({f"{page}.js": Answer("document.write('and added')", "text/javascript") for page in pages})
    site["/"] = anchors(*pages)
    items = crawls.items("text", site(), render="always")
    assert {items[site(page)]["text"] for page in pages} == {"Sent and added"}


@pytest.mark.parametrize(
    ("page", "render"), [("<p>Hello <script type=application/json>1</script>", "auto"), (SHELL, "never")]
)
def test_a_crawl_that_needs_no_browser_starts_no_node(site, crawls, tmp_path, page, render):
    node = tmp_path / "node"
    node.write_text(f"#!/bin/sh\ntouch {tmp_path / 'started'}\n")
    node.chmod(0o755)
    site["/"], crawls.environment["PLAYWRIGHT_NODEJS_PATH"] = page, str(node)
    crawls.run("site", site(), render=render, screenshots=False)
    assert (crawls.outcomes(site)["/"], (tmp_path / "started").exists()) == ("stored", False)


@pytest.mark.parametrize(
    ("html", "is_shell"),
    [
        (SHELL, True),
        ("<nav><a href=/>Home</a></nav><app-root>Loading…</app-root><script type=module src=a></script>", True),
        ("<div id=app><img src=logo>Wird geladen…</div><script src=a></script>", True),
        ("<a href=#main>Skip to content</a><div id=main></div><script src=a></script>", True),
        ("<body><script src=a></script>", True),
        ("<div id=root>Sent by the server</div><script src=a></script>", False),
        ("<img src=a><script src=a></script>", False),
        ("<div id=root></div><script type=application/ld+json>{}</script>", False),
    ],
)
def test_what_is_a_shell(html, is_shell):
    assert read_page(html.encode(), "http://a.test/").is_shell == is_shell


@pytest.mark.parametrize("user", [0, 1000])
def test_the_sandbox_is_on_unless_for_root(monkeypatch, user):
    monkeypatch.setattr("os.geteuid", lambda: user)
    assert launching.installed("chromium").launch_options()["chromium_sandbox"] == bool(user)
