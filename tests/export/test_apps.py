"""An app's routes, its 404 pages and its POSTs, in everything that reads a collection."""

import io
import json
import re
import subprocess

import pytest
from support.crawls import BIN
from support.exports import contents, manifest, table, target, values
from support.media import peer, picture, program
from support.replaying import wabac
from support.server import Answer
from support.web import Server
from warcio import ArchiveIterator

from pigcrawl import Collection
from pigcrawl.errors import NotFoundError
from pigcrawl.store.catalog.reports import report

SHELL = "<!doctype html><title>Town</title><div id=app></div><script src=/app.js></script>"
SCRIPT = """
const menu = `<nav><a href="#/">Home</a> <a href="#/guide/fees">Fees</a> <a href="#!item?id=5">Item</a>
    <a href="#/guide/fees#late">Late</a> <a href="#/guide/fees?id=late">Also late</a> <a href="/deep">Deep</a></nav>`;
const ask = (query) => fetch("/api", {
    method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify({query}),
}).then((response) => response.json());
const views = {
    "/": async () => "<h1>Home</h1><p>Welcome, wombat.",
    "/guide/fees": async () => `<h1>Fees</h1><p>${await ask("fees")} <a href="#late">Below</a>
        <img src=/till.png alt=Till><h2 id=late>Late</h2><p>Twice as much.`,
    "item": async () => `<h1>Item</h1><p>${await ask("an item")}`,
    "/deep": async () => "<h1>Deep</h1><p>A dugong dives here, far below the harbour.",
};
let shown;
async function show() {
    const name = location.hash.replace(/^#!?/, "").split(/[?#]/)[0] || location.pathname;
    if (name == shown) return;
    const view = await (views[shown = name]?.() ?? "<h1>Not found</h1>");
    app.innerHTML = `${location.pathname == "/" ? menu : ""}<main>${view}</main>`;
}
onhashchange = show;
show();
"""
FEES, ITEM, ALIAS = "/#/guide/fees", "/#!item?id=5", "/#/guide/fees?id=late"
WORDS = {"/": "wombat", FEES: "florins", ITEM: "inkwell", "/deep": "dugong"}


def serve_app(site, fees="Ten florins."):
    def api(visit):
        is_for_fees = int(visit.headers["Content-Length"]) == len('{"query":"fees"}')
        return Answer(json.dumps(fees if is_for_fees else "An inkwell."), "application/json")

    site.update({"/": SHELL, "/app.js": Answer(SCRIPT, "text/javascript"), "/till.png": picture(), "POST /api": api})
    site["/deep"] = site.otherwise = Answer(SHELL, status=404)


@pytest.fixture(scope="module")
def crawled(shared):
    program("chromium")
    crawls, site = shared
    serve_app(site)
    crawls.run("site", site())
    return crawls, site


def export(crawls, kind, name, **options):
    done = crawls.collection.export(kind, crawls.folder / name, force=True, **options)
    assert done.failed == {}
    return done.path


def records(path):
    return [
        (each.rec_type, each.rec_headers["WARC-Target-URI"], each.http_headers, each.raw_stream.read())
        for each in ArchiveIterator(io.BytesIO(path.read_bytes()))
    ]


def test_each_route_is_found_and_shown_by_itself(crawled):
    crawls, site = crawled
    for path, word in WORDS.items():
        assert crawls.found(site, f"{word} site:{site.origin}", type="page") == [path]
        assert word in crawls.output("show", site(path))
    assert [row["location"] for row in crawls.collection.history(site(ALIAS))] == [site(FEES)]
    same = {site(f"{FEES}#late"): FEES, site(ALIAS): FEES, site("/#/"): "/", site("/#top"): "/"}
    assert {url: crawls.collection.capture(url).url for url in same} == {url: site(path) for url, path in same.items()}
    with pytest.raises(NotFoundError):
        crawls.collection.text(site("/#/absent"))
    assert crawls.collection.search("till", type="image")[0].page_url == site(FEES)
    with crawls.collection.catalog.reading() as connection:
        assert set(report.kept_page_urls(connection, 1)) == set(map(site, WORDS))


def test_a_mirror_has_a_file_for_each_route_and_links_lead_there(crawled):
    crawls, site = crawled
    folder = export(crawls, "mirror", "mirror")
    files = {path: folder / manifest(folder, site.origin)[path]["localHtmlPath"] for path in WORDS}
    assert all(word in files[path].read_text() for path, word in WORDS.items())
    fees = "index+guide_fees.html"
    links = ["index.html", fees, "#", f"{fees}#late", f"{fees}#late", "deep.html"]
    assert values(files[ITEM], "nav a", "href") == links
    assert values(files[FEES], "a", "href") == [
        "index.html",
        "#",
        "index+item@id=5.html",
        "#late",
        "#late",
        "deep.html",
        "#late",
    ]
    listed = {target(folder / "index.html", href) for href in values(folder / "index.html", "li a", "href")}
    assert listed == set(files.values())
    crawls.output("export", "markdown", "--from-mirror", folder, "-o", "mirror.md")
    assert all(word in (crawls.folder / "mirror.md").read_text() for word in WORDS.values())


def test_a_link_to_a_route_that_is_not_exported_leads_to_the_live_site(crawled):
    crawls, site = crawled
    folder = export(crawls, "mirror", "some", query="florins")
    [page] = folder.glob("*/*.html")
    assert values(page, "nav a", "href")[:5] == [site(), "#", site(ITEM), "#late", "#late"]


def test_books_tables_and_git_have_every_route(crawled):
    crawls, site = crawled
    for kind, name in (("epub", "a.epub"), ("markdown", "chapters"), ("git", "sites")):
        texts = [text for name, text in contents(export(crawls, kind, name)).items() if name.endswith(("html", "md"))]
        assert [sum(word.encode() in text for text in texts) for word in WORDS.values()] == [1] * 4, kind
    assert export(crawls, "pdf", "a.pdf").read_bytes().startswith(b"%PDF")
    book = export(crawls, "markdown", "a.md").read_text()
    [anchor] = re.findall(r"Below]\(#(.+?)\)", book)
    assert f'<a id="{anchor}">' in book
    rows = {row["url"]: row["text"] for row in table(crawls, "pages")}
    assert rows.keys() == set(map(site, WORDS)) and all(word in rows[site(path)] for path, word in WORDS.items())
    assert {row["status"] for row in table(crawls, "overview") if row["url"] in rows} == {"200"}
    assert b'for="pages" value="4"' in export(crawls, "graph", "a.gexf").read_bytes()


def test_an_archives_search_leads_to_each_routes_own_file(crawled, request):
    crawls, site = crawled
    request.addfinalizer((viewer := Server(crawls, export(crawls, "archive", "a.tar.gz"))).close)
    for path, word in WORDS.items():
        [row] = viewer.get("/api/search", q=word, type="page").json["results"]
        [href] = viewer.get("/", q=word, type="page").all("h2 a", "href")
        assert row["url"] == site(path) and word in viewer.get(href).text
    assert b'"An inkwell."' in contents(crawls.folder / "a.tar.gz").values()


def test_the_web_interface_leads_from_route_to_route(crawled, request):
    crawls, site = crawled
    request.addfinalizer((server := Server(crawls)).close)

    def copy(href):
        [frame] = server.get(f"{href}&view=page").all("iframe", "src")
        path, _, anchor = frame.partition("#")
        return server.get(path), anchor

    def shown(href):
        page, anchor = copy(href)
        return "#".join(filter(None, [*page.all("h1"), anchor]))

    listed = server.get("/site", name=site.origin.removeprefix("http://")).all(".listing a", "href")
    assert sorted(map(shown, listed)) == ["Deep", "Fees", "Home", "Item"]
    [found] = server.get("/", q="inkwell").all("h3 a, h2 a[href^='/page']", "href")
    links = [href for href in copy(found)[0].all("nav a", "href") if href != "#"]
    assert list(map(shown, links)) == ["Home", "Fees", "Fees#late", "Fees#late", "Deep"]
    text = server.get("/page", url=site(FEES), view="text")
    assert "florins" in text.text and text.all(".reader p:not(.meta) a[href]") == []
    assert server.get("/page", url=site("/#/absent")).all("a[rel=noreferrer]", "href") == [site("/#/absent")]


def test_a_warc_has_the_shell_once_and_each_post_with_its_request(crawled):
    crawls, site = crawled
    subprocess.run([BIN / "warcio", "check", path := export(crawls, "warc", "a.warc.gz")], check=True)
    written = records(path)[1:]
    assert [type for type, url, _, _ in written if url == site()] == ["response"]
    assert not [url for _, url, _, _ in written if url.startswith("http") and "#" in url]
    rendered = {url: body.decode() for type, url, _, body in written if type == "resource"}
    assert all(word in rendered[f"urn:rendered:{site(path)}"] for path, word in WORDS.items())
    assert [http.get_statuscode() for _, url, http, _ in written if url == site("/deep")] == ["404"]
    posts = [(http.protocol, body) for _, url, http, body in written if url == site("/api")]
    assert sorted(zip(posts[::2], posts[1::2], strict=True)) == [
        (("HTTP/1.1", b'"An inkwell."'), ("POST", b'{"query":"an item"}')),
        (("HTTP/1.1", b'"Ten florins."'), ("POST", b'{"query":"fees"}')),
    ]


def test_a_wacz_lists_each_route_and_the_app_runs_in_replay(crawled, browser):
    crawls, site = crawled
    subprocess.run([peer("wacz"), "validate", "-f", path := export(crawls, "wacz", "a.wacz")], check=True)
    pages = list(map(json.loads, contents(path)["pages/pages.jsonl"].splitlines()))[1:]
    assert sorted(page["url"] for page in pages) == sorted(map(site, WORDS))
    with wabac(browser, path) as replay:
        for route, word in WORDS.items():
            replay.visit(site(route))
            replay.frame.get_by_text(word).wait_for()


@pytest.mark.parametrize(("kind", "name"), [("warc", "a.warc.gz"), ("wacz", "a.wacz")])
@pytest.mark.parametrize("query", [None, "florins OR inkwell"])
def test_an_import_gives_back_the_routes_and_the_posts(crawled, tmp_path, kind, name, query):
    crawls, site = crawled
    posts = [row["url"] for row in crawls.collection.report() if row["url"].startswith(site("/api#"))]
    pages = [site(path) for path in ((FEES, ITEM) if query else WORDS)]

    def held(collection):
        facts = ("url", "type", "status", "sha256", "rendered", "request", "first_seen")
        rows = map(collection.capture, [*pages, site(ALIAS), *posts])
        return [[getattr(row, fact) for fact in facts] for row in rows]

    with Collection(tmp_path) as second:
        job = second.import_files(export(crawls, kind, name, query=query))
        assert (job.counts["page"], job.counts.get("failed", 0), job.notes, len(posts)) == (len(pages), 0, [], 2)
        assert held(second) == held(crawls.collection)
        assert [result.url for result in second.search("florins", type="page")] == [site(FEES)]


@pytest.mark.usefixtures("chromium", "lean", "no_screenshots")
def test_a_recrawl_tells_which_route_changed_and_a_warc_keeps_both_copies(site, crawls, tmp_path):
    for fees in ("Ten florins.", "Nine guineas."):
        serve_app(site, fees)
        crawls.run("site", site())
    assert [(each.change, each.url) for each in crawls.collection.diff() if each.type == "page"] == [
        ("changed", site(FEES))
    ]
    with Collection(tmp_path / "second") as second:
        second.import_files(export(crawls, "warc", "a.warc"))
        for collection in (crawls.collection, second):
            assert [len(collection.history(site(path))) for path in (FEES, ITEM)] == [2, 1]
            assert any(line.startswith("+Nine guineas") for line in collection.text_changes(site(FEES)))


@pytest.mark.usefixtures("chromium", "lean", "no_screenshots")
def test_what_a_script_loads_from_another_site_is_exported_although_it_adds_no_text(site, elsewhere, crawls):
    elsewhere["/extra.js"] = Answer("let extra", "text/javascript")
    source = json.dumps(elsewhere("/extra.js"))
    script = f"document.head.append(Object.assign(document.createElement('script'), {{src: {source}}}))"
    site["/"] = f"<p>All of the text is here already. <a href=/>Home</a><script>{script}</script>"
    crawls.run("site", site())
    assert not crawls.collection.capture(site()).rendered
    assert elsewhere("/extra.js") in [url for _, url, _, _ in records(export(crawls, "warc", "a.warc", site=site()))]


@pytest.mark.usefixtures("chromium", "lean", "no_screenshots")
@pytest.mark.parametrize("seed", ["/", FEES])
def test_an_app_that_opens_on_a_route_is_replayed_without_a_loop(site, crawls, browser, tmp_path, seed):
    serve_app(site)
    site["/"] = f"<script>location.hash.length > 2 || location.replace('{FEES}')</script>{SHELL}"
    crawls.run("site", site(seed))
    with wabac(browser, path := export(crawls, "wacz", "a.wacz")) as replay:
        replay.visit(site())
        replay.frame.get_by_text("florins").wait_for()
    with Collection(tmp_path / "second") as second:
        second.import_files(path)
        assert [second.text(site(each)) for each in (seed, ITEM)] == [
            crawls.collection.text(site(each)) for each in (seed, ITEM)
        ]
        assert "florins" in second.text(site(seed)) and list(second.verify()) == []
