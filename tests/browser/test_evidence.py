"""Which pages get a visit, and what is kept of it, with a real Chromium."""

import base64

import pytest
from support.media import picture
from support.pages import PROSE, data, page, script, seen_in_mirror
from support.server import Answer, anchors, moved, word

pytestmark = pytest.mark.usefixtures("chromium", "lean")

APP = "<title>App</title><div id=root></div><script src=/app.js></script>"
STORES = "localStorage.a = sessionStorage.a = document.cookie = 'a=1'"


def visits(log):
    """How many pages the browser was given, by Scrapy's statistics."""
    return int(log.partition("'playwright/request_count/navigation': ")[2].partition(",")[0] or 0)


def test_a_template_that_gains_nothing_is_only_sampled_and_another_is_visited_throughout(site, crawls):
    plain, filled = ([f"/{folder}/{n}" for n in range(count)] for folder, count in (("notes", 40), ("shop", 8)))
    site["/"] = anchors(*plain, *filled)
    site["/all.js"] = script("""document.body.append(new Date().getFullYear());
        document.body.insertAdjacentHTML("beforeend", "<button>Copy</button>");
        if (location.pathname.includes("shop"))
            fetch(location + ".json").then(answer => answer.json()).then(price => document.body.append(" " + price))""")
    site.update({path: f"<p>{word(path)}</p><script src=/all.js></script>" for path in plain + filled})
    site.update({f"{path}.json": data(word(f"{path} price")) for path in filled})
    # The shop comes last, so that the template has proved barren by then.
    log = crawls.run("text", site(), max_pages=41, settings={"LOG_LEVEL": "INFO"})
    assert 3 <= visits(log) <= 5 and "Some pages with scripts had no browser" in log
    items = crawls.items("text", site())
    assert [path for path in plain if "rendered" in items[site(path)]] == []
    assert [items[site(path)]["text"].split()[-1] for path in filled] == [word(f"{path} price") for path in filled]
    assert {item["type"] for item in items.values()} == {"page"}


def test_pages_that_were_passed_over_are_visited_once_a_sample_gains(site, crawls):
    paths = [f"/{n}" for n in range(20)]
    site["/all.js"] = script("const n = +location.pathname.slice(1); if (n > 4) document.body.append(` extra${n}`)")
    site.update({f"/{n}": f"<p>{word(n)}</p>{anchors(n + 1)}<script src=/all.js></script>" for n in range(20)})
    crawls.run("text", site("/0"))
    assert [n for n, path in enumerate(paths) if f"extra{n}" in crawls.collection.text(site(path))] == [*range(5, 20)]


def test_a_lone_page_is_visited_if_its_markup_gives_a_script_work(site, crawls):
    site["/all.js"] = script("document.querySelector('[data-feed], tide-table')?.append(' High water')")
    odd = {8: "<p data-feed=/tides>Tides</p>", 11: "<tide-table>Tides</tide-table>"}
    site.update({f"/{n}": f"{PROSE}{odd.get(n, '')}{anchors(n + 1)}<script src=/all.js></script>" for n in range(13)})
    crawls.run("text", site("/0"))
    assert [n for n in range(13) if "High water" in crawls.collection.text(site(f"/{n}"))] == [*odd]


def test_a_copy_has_no_preloader_and_nothing_that_is_faded_out(site, crawls):
    cover = "<div id=cover style='position: fixed; inset: 0; background: white'></div>"
    site["/covered"] = page(cover, "onload = () => setTimeout(() => cover.style.display = 'none', 400)")
    site["/faded"] = page(
        "<style>#low {opacity: 0; transition: 1s} #low.in {opacity: 1}</style><div style='height: 3000px'></div>"
        f"<div id=low>{PROSE.replace('birds', 'seals')}{PROSE.replace('birds', 'boats')}</div>",
        "new IntersectionObserver(([seen]) => low.classList.toggle('in', seen.isIntersecting)).observe(low)",
    )
    site["/"] = anchors("covered", "faded")
    crawls.run("site", site(), screenshots="false")
    assert [len(seen_in_mirror(crawls, site(path))) for path in ("/covered", "/faded")] == [1, 3]


def test_text_that_the_scripts_take_away_is_kept(site, crawls):
    more = "<p id=paid>Only those who pay may read that the curlews have come back to the eastern marsh.</p>"
    site["/"] = anchors("crashes", "paywall")
    site["/crashes"] = page("", "document.body.innerHTML = 'Application error'")
    site["/paywall"] = page(PROSE.replace("birds", "seals") + more, "paid.textContent = 'Become a member'")
    items = crawls.items("text", site())
    assert (items[site("/crashes")]["text"], "rendered" in items[site("/crashes")]) == (PROSE[3:-4], False)
    assert (crawls.found(site, "curlews"), crawls.found(site, "member")) == (["/paywall"], ["/paywall"])


def test_site_keeps_the_chunks_workers_and_posts_of_a_page_that_looks_the_same(site, crawls):
    site["/"] = page(
        "",
        """const at = name => `/${name}.js`;
        import(at("chunk")); new Worker(at("worker")); new SharedWorker(at("shared"));
        navigator.serviceWorker.register(at("service"));
        fetch("/api", {method: "POST", body: "ask=1"}).then(answer => answer.text());""",
    )
    site.update({f"/{name}.js": script("1") for name in ("chunk", "inner", "shared", "service")})
    site.update({"/worker.js": script("importScripts('/in' + 'ner.js')"), "POST /api": data("Answer")})
    items = crawls.items("site", site(), screenshots="false")
    [post] = (url for url in items if "/api#" in url)
    assert sorted(items.keys() - {post}) == [
        site(),
        *(site(f"/{x}.js") for x in ("chunk", "inner", "service", "shared", "worker")),
    ]
    assert (crawls.collection.path(post).read_text(), "rendered" in items[site()]) == ('"Answer"', False)
    assert base64.b64encode(b"ask=1") in crawls.stored_bytes()


@pytest.fixture
def routed(site):
    site["/"], site["/old"] = APP, moved("/")
    site["/app.js"] = (
        script("""const views = {"": "Home", "#/fees": "<h2 id=dues>Dues</h2><a href='#/fees?id=dues'>§</a>",
            "#!berths": "Berths <a href='#/fees?id=dues'>§</a>", "#/boat?id=1": "Otter", "#/boat?id=2": "Heron"};
        const targets = [...Object.keys(views), "#top", "#/", "#/moved", "#/lost", "#/same"];
        const links = targets.map(target => `<a href="${target}">x</a>`);
        (onhashchange = () => {
            if (location.hash == "#/moved") location.replace("#/fees");
            const route = location.hash.replace("?id=dues", "").replace("#/same", "");
            root.innerHTML = `<nav>${links.join(" ")}</nav><div>${views[route] ?? "<h1>Page not found</h1>"}</div>`;
        })();""")
    )


def test_routes_are_pages_and_anchors_are_not(site, crawls, routed):
    crawls.run("text", site())
    assert crawls.outcomes(site) == {
        **dict.fromkeys(["/", "/app.js", "/#/fees", "/#!berths", "/#/boat?id=1", "/#/boat?id=2"], "stored"),
        **dict.fromkeys(["/#/fees?id=dues", "/#/moved", "/#/same"], "redirected"),
        "/#/lost": "failed soft_404",
    }
    assert (crawls.found(site, "heron"), set(site.asked)) == (["/#/boat?id=2"], {"/", "/app.js"})


def test_a_route_is_a_seed_and_goes_along_with_a_redirect(site, crawls, routed):
    crawls.run("text", site("/old?utm_source=x#!berths"), depth=0)
    assert crawls.outcomes(site) == {"/old#!berths": "redirected", "/#!berths": "stored", "/app.js": "stored"} | {
        path: outcome for path, outcome in crawls.outcomes(site).items() if outcome == "skipped depth"
    }
    assert crawls.found(site, "berths") == ["/#!berths"]


def test_pages_that_needed_a_browser_are_counted_and_retried(site, crawls, routed):
    site["/list"] = page(
        "<div>Loading...</div><a href='/#/fees'>Fees</a>", "document.querySelector('div').innerText = 'Oars'"
    )
    environment = dict(crawls.environment)
    crawls.hide_programs()
    crawls.run("text", site("/list"))
    rows = {row["url"]: (row["reason"], row["shortfalls"]) for row in crawls.collection.report()}
    assert (rows[site("/list")], rows[site("/#/fees")]) == ((None, ["no_browser"]), ("no_browser", ["no_browser"]))
    crawls.environment = environment
    crawls.output("retry", 1)
    assert (crawls.found(site, "oars"), crawls.found(site, "dues")) == (["/list"], ["/#/fees"])
    assert not any(row["shortfalls"] for row in crawls.collection.report())


def test_an_app_that_stays_empty_is_reported_and_the_next_finds_nothing_of_it(site, crawls):
    site["/"] = f"<div id=root>Loading…</div><link rel=next href=/b><script>{STORES}; new WebSocket('/live')</script>"
    site["/b"] = (
        "<script>document.write(`Found ${localStorage.length} ${sessionStorage.length} ${document.cookie}`)</script>"
    )
    assert "1 page stayed empty in the browser" in crawls.run("text", site())
    assert crawls.collection.text(site("/b")) == "Found 0 0"


def test_an_image_that_a_script_adds_has_its_context_although_it_came_for_the_screenshot(site, crawls):
    site["/"], site["/a.png"] = page("", "document.body.innerHTML += `<img src=/${'a'}.png alt=Avocet>`"), picture()
    assert crawls.items("site", site())[site("/a.png")]["context"] == {"alt": "Avocet", "file_name": "a.png"}


def test_an_app_that_comes_with_a_404_is_kept_only_where_it_has_a_page(site, crawls):
    site["/"], site.otherwise = APP, Answer(APP, status=404)
    site["/app.js"] = (
        script("""const views = {"/": ["knots/bowline", "knots/none", "lost"].map(x => `<a href=/${x}>x</a>`),
            "/knots/bowline": "<h1>Bowline</h1>A loop", "/knots/none": "Sorry, no such knot"};
        root.innerHTML = views[location.pathname] ?? `<h1>Tätä sivua ei ole</h1><p>${location.pathname}`;""")
    )
    crawls.run("text", site(), connections=1)
    found = crawls.outcomes(site)
    assert [found[path] for path in ("/knots/bowline", "/knots/none", "/lost")] == ["stored", *["failed http_404"] * 2]


def test_xml_is_read_through_its_stylesheet_with_no_browser(site, crawls):
    xsl = '<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">{}</xsl:stylesheet>'.format
    site["/"] = Answer('<?xml-stylesheet type="text/xsl" href="a.xsl"?><shelf>boots</shelf>', "text/xml")
    site["/a.xsl"] = Answer(xsl('<xsl:include href="b.xsl"/>'), "text/xsl")
    site["/b.xsl"] = Answer(
        xsl('<xsl:template match="/"><html><a href="{shelf}">Wellingtons</a></html></xsl:template>'), "text/xsl"
    )
    site.add_pages("/boots")
    crawls.hide_programs()
    items = crawls.items("text", site())
    assert (items[site()]["text"], site("/boots") in items) == ("Wellingtons", True)


def test_a_calendar_ends_although_a_script_adds_a_new_advertisement_to_each_page(site, crawls):
    def answer(visit):
        if visit.path.startswith("/ad"):
            return picture(len(site.visits))
        if not visit.path.startswith("/cal/"):
            return Answer(status=404)
        day = int(visit.path[5:])
        later = anchors(day + 1, day + 2, day + 3)
        return f"<h1>Calendar</h1><p>No events</p>{later}<aside id=ad></aside><script src=/all.js></script>"

    site.otherwise = answer
    site["/all.js"] = script("""const name = () => Math.random().toString(36).replace(/[^a-z]/g, "") + "xyz";
        ad.innerHTML = `<p>Try ${name()} today</p><img src="/ad/${name()}.png">`;""")
    crawls.run("images", site("/cal/1"), max_pages=200)
    assert "skipped trap" in crawls.outcomes(site).values()


def test_a_recrawl_with_one_connection_serves_a_page_that_was_not_modified(site, crawls):
    site["/"] = lambda visit: Answer(
        APP, status=304 if visit.headers["If-None-Match"] else 200, headers={"ETag": '"1"'}
    )
    for words in ("Early", "Later"):
        site["/app.js"] = script(f"root.append('{words}')")
        crawls.run("site", site(), connections=1)
    assert crawls.collection.text(site()) == "Later"


def test_data_that_fails_is_counted_whether_or_not_the_spider_stores_it(site, elsewhere, crawls):
    site["/list"] = elsewhere["/list"] = Answer(status=503)
    other = f"http://localhost:{elsewhere.port}/list"
    site["/"] = anchors("page", "app", "tracked")
    site["/page"], site["/tracked"] = page("", "fetch('/list')"), page("<b></b>", f"window.fetch.call(0, '{other}')")
    site["/app"] = f"<div id=root></div><script>root.append('Menu'); fetch('{other}')</script>"
    crawls.run("text", site())
    found = {row["url"]: row["shortfalls"] for row in crawls.collection.report() if row["shortfalls"]}
    assert found == {site("/page"): ["data_failed"], site("/app"): ["data_failed"]}


def test_a_piece_of_html_is_no_page_unless_a_link_leads_to_it(site, crawls):
    source = "for (const n of 'ab') fetch('/' + n).then(r => r.text()).then(html => document.body.innerHTML += html)"
    site.update({"/": page("", source), "/a": "<p>Avocet <a href=/b>Bittern</a>", "/b": "<p>Bittern"})
    crawls.run("site", site(), screenshots="false")
    assert (crawls.found(site, "avocet"), sorted(crawls.found(site, "bittern"))) == (["/"], ["/", "/b"])


def test_an_image_whose_fallback_fails_too_does_not_hang_its_page(site, crawls):
    site["/"] = """<img src=/lost.png onerror="this.src = '/none.png'"><script>0</script>Text"""
    log = crawls.run("site", site())
    assert ("Screenshots: 1 taken." in log, "May be incomplete" in log) == (True, False)


def test_a_script_that_asks_a_pages_url_for_data_does_not_replace_the_page(site, crawls):
    source = "fetch('/b', {headers: {'X-Inertia': '1'}}).then(r => r.json()).then(x => document.body.innerHTML += x)"
    site["/"] = page("", source)
    site["/b"] = lambda visit: data("<a href=/b>Part</a>") if visit.headers["X-Inertia"] else "Whole"
    crawls.run("site", site(), screenshots="false")
    assert crawls.collection.text(site("/b")) == "Whole"
