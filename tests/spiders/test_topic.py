"""Following a topic."""

import threading

import pytest
from lxml import etree
from selectolax.lexbor import LexborHTMLParser
from support.crawls import wait_for
from support.exports import SITE, fill, table
from support.searxng import MATCH, engine
from support.server import Answer, anchors, moved

from pigcrawl.extract.boilerplate.hiding import nothing_linked
from pigcrawl.extract.boilerplate.running import without_boilerplate
from pigcrawl.search.index import Index
from pigcrawl.search.query.languages import detect
from pigcrawl.search.results.judging import QueryMatcher
from pigcrawl.seeds import searxng

pytestmark = pytest.mark.usefixtures("lean")


def test_it_keeps_matches_and_says_what_matched_and_who_linked(site, elsewhere, crawls):
    site["/"] = anchors("/farming", "/football", "/menu", "/titled")
    site["/farming"] = MATCH + anchors("/go", elsewhere("/gone")) + "<img src=http://cdn.test/a.png>"
    site["/titled"] = "<title>DDT, a pesticide</title><p>See below." + anchors(elsewhere("/study"))
    site["/football"], site["/go"] = "<p>No pesticide here." + anchors("/scores"), moved(elsewhere("/study"))
    site["/menu"] = "<div><a href=/x>DDT</a> | <a href=/y>Pesticides</a></div><p>Opening hours."
    elsewhere["/study"] = MATCH + anchors(site("/farming"))
    items = crawls.items("topic", site(), query="pesticide DDT")
    assert items.keys() == {site("/farming"), site("/titled"), elsewhere("/study")}
    farming = items[site("/farming")]
    assert (farming["matched"], farming["matched_in"], farming["referrer"]) == (["pesticides", "ddt"], ["text"], site())
    assert "DDT persist" in farming["snippet"] and items[site("/titled")]["matched_in"] == ["title"]
    assert {crawls.outcomes(site)[path] for path in ("/", "/football", "/menu")} == {"skipped not_relevant"}
    assert sorted(site.asked) == ["/", "/farming", "/football", "/go", "/menu", "/titled"]
    assert crawls.status == "finished" and len(list(crawls.collection.vault)) == 3

    rows = {row["url"]: row for row in table(crawls, "pages")}
    assert sorted(rows[elsewhere("/study")]["linked_from"]) == [site("/farming"), site("/titled")]
    here, there = (f"127.0.0.1:{each.port}" for each in (site, elsewhere))
    assert rows[site("/farming")]["cited_domains"] == [there]
    assert "2 sites, 2 links" in crawls.output("export", "graph", "-o", "sites.gexf")
    graph = etree.parse(crawls.folder / "sites.gexf")
    edges = {(edge.get("source"), edge.get("target")): edge.get("weight") for edge in graph.iterfind(".//{*}edge")}
    assert edges == {(here, there): "2", (there, here): "1"}
    nodes = {node.get("label"): [each.get("value") for each in node[0]] for node in graph.iterfind(".//{*}node")}
    assert nodes == {here: ["2", "true"], there: ["1", "false"]}


def test_what_a_linked_stylesheet_hides_neither_matches_nor_excludes(site, crawls):
    site["/"] = "<link rel=stylesheet href=/unneeded.css>" + anchors("/spam", "/hacked")
    site["/spam"] = "<link rel=stylesheet href=/s.css><p>Cheap loans.<p class=seo>Eels"
    site["/hacked"] = "<link rel=stylesheet href=/s.css><p>Eels climb the weir.<p class=seo>Casino"
    site["/s.css"] = Answer(".seo {display: none}", "text/css")
    assert crawls.items("topic", site(), query="eels -casino").keys() == {site("/hacked")}
    assert sorted(site.asked) == ["/", "/hacked", "/s.css", "/spam"]


def test_patience_counts_by_the_best_route_whichever_comes_first(site, crawls):
    def late(_):
        wait_for(lambda: any(row["url"] == site("/b") and row["reason"] for row in crawls.collection.report()))
        return MATCH + anchors("/b")

    site.update({"/": anchors("/a", "/late"), "/a": "<p>Rain" + anchors("/b"), "/late": late})
    site.update({"/b": "<p>Snow" + anchors("/c", "/d"), "/c": MATCH, "/d": "<p>Hail" + anchors("/e"), "/e": MATCH})
    assert crawls.items("topic", site(), query="ddt", patience=1).keys() == {site("/late"), site("/c")}
    assert "/e" not in site.asked


def test_the_most_promising_link_goes_first_and_the_limit_counts_results(site, crawls):
    paths = [f"/{number}" for number in range(5)]
    site.update(
        dict.fromkeys(paths, "<p>Football") | {"/ddt-ban": MATCH + anchors("/next"), "/x": MATCH, "/next": MATCH}
    )
    site["/"] = anchors(*paths, "/ddt-ban") + "<a href=/x>Pesticides and DDT</a>"
    crawls.run("topic", site(), query="pesticide DDT", max_pages=3, connections=1, delay=0.3)
    assert site.asked[:3] == ["/", "/x", "/ddt-ban"] and site.asked[-1] == "/next"
    assert crawls.outcomes(site)["/4"] == "skipped max_pages" and crawls.status == "finished"


def test_seeds_from_a_search_are_asked_for_once_in_a_job(site, elsewhere, crawls):
    release = threading.Event()
    site.update({"/1": MATCH, "/2": lambda _: release.wait(60) and MATCH})
    private = f"http://intranet.test:{site.port}/1"
    engine(elsewhere, pages := {1: [site("/1"), "ftp://a.test/"], 2: [site("/1"), site("/2"), private]})
    arguments = {"query": "pesticide? AND DDT", "searxng": elsewhere()}
    crawl = crawls.start("topic", **arguments)
    wait_for(lambda: "/2" in site.asked and crawls.collection.jobs()[0].counts.get("page"))
    crawls.kill(crawl)
    release.set()
    pages.clear()
    items = crawls.items("topic", None, **arguments)
    assert items.keys() == {site("/1"), site("/2")} and items[site("/1")]["matched"] == ["pesticides", "ddt"]
    assert crawls.outcomes(site)[private] == "skipped private_address"
    crawls.output("retry", 1)
    assert elsewhere.asked == [f"/search?q=pesticide+DDT&format=json&pageno={page}" for page in (1, 2, 3)]
    assert "finds nothing for 'pesticide DDT'" in crawls.finish(crawls.start("topic", **arguments), 1)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer(status=403), "must list json"),
        ("<p>A page", "not SearXNG's JSON"),
        ('{"results": [], "unresponsive_engines": [["mock", "timeout"]]}', r"engines failed \(mock: timeout\)"),
    ],
)
def test_a_search_that_fails_says_why(site, answer, message):
    site.otherwise = answer
    with pytest.raises(Exception, match=message):
        searxng.search(site("/search"), "ddt", 10, 30)


@pytest.mark.parametrize(("query", "message"), [("", "give query"), ("*", "no word to look for")])
def test_a_topic_needs_words(site, crawls, query, message):
    assert message in crawls.finish(crawls.start("topic", site(), query=query), 1)


def test_a_page_matches_as_it_does_in_a_search(crawls):
    pages = {
        "/a": ("Herons", "The grey heron was fishing in the organization's pond.", "en"),
        "/b": ("Egrets", "An egret fishes where the heron is grey, at the Café.", "en"),
        "/c": ("Vögel", "Die Häuser der Störche stehen auf dem Dach und sind nicht klein.", "de"),
        "/d": ("鳥", "東京の大きい公園", "ja"),
    }
    fill(
        crawls,
        {path: f"<html lang={code}><title>{title}</title><p>{text}" for path, (title, text, code) in pages.items()},
    )
    queries = [
        "heron fish",
        '"grey heron"',
        "the egret",
        "heron NOT egret",
        "egret OR pond",
        "organi?ation",
        "organiza*",
    ]
    queries += [
        "title:heron",
        "cafe",
        "haus",
        "storche",
        "東京",
        "東*園",
        "heron site:a.test",
        "heron site:b.test",
        "heron",
    ]
    queries += [
        "NOT heron",
        "(pond OR cafe) AND NOT title:egrets",
        "her",
        "heron type:image",
        "grey (heron",
        "gr?y h*n",
    ]
    searched = {query: Index(crawls.collection.catalog).matching_urls(query) for query in queries}
    assert searched["heron fish"] == {f"{SITE}/a", f"{SITE}/b"} and searched["東*園"] == {f"{SITE}/d"}
    assert searched == {
        query: {
            SITE + path
            for path, page in pages.items()
            if QueryMatcher(query).page(SITE + path, *page[:2], detect(*page[1:])).is_match
        }
        for query in queries
    }


@pytest.mark.parametrize("length", [1, 30])
@pytest.mark.parametrize(
    "menu",
    [
        "<nav>DDT</nav>",
        "<ul><li><a href=/a>DDT</a><li><a href=/b>Home</a></ul>",
        "<a href=/a>DDT</a> · <a href=/b><b>Home</b></a>",
        "<div class=menu><span>DDT</span> <a href=/b>Home</a></div>",
        "<aside><p>Read about DDT in our other articles.</aside>",
        "<div><footer>Funded by the DDT Council</footer></div>",
        "<div>You are here: <a href=/>Home</a> &gt; DDT</div>",
        "<div class=site-footer><p>Stop DDT, since 2020</div>",
        "<header><h1>Birds</h1><p>All about DDT</header>",
        "<table><tr><td><a href=/a>DDT</a> <a href=/b>Home</a><td>Welcome to our site</table>",
        "<a href=/a><h3>DDT</h3><p>A teaser</p></a>",
    ],
)
def test_a_word_in_a_menu_is_no_part_of_the_running_text(menu, length):
    story = "".join(f"<p>In year {n} the <a href=/h>heron</a> came back to the pond.</p>" for n in range(length))
    text = without_boilerplate(LexborHTMLParser(f"{menu}<div>{story}</div>"), nothing_linked)
    assert "the heron came back" in text and "DDT" not in text


@pytest.mark.parametrize(
    "html",
    [
        "<header><h1><a href=/>DDT</a></h1></header>",
        "<article><header><p>On DDT</header><p>Text</article>",
        "<figure><figcaption>Spraying DDT</figcaption></figure>",
        "<aside class=footnote>[1] DDT",
        "<h2><a href=#top>DDT</a></h2>",
        "<table><tr><td><a href=/d>DDT</a><td>banned</table>",
        "<p>It was <a href=/d>DDT</a>.",
        "<div class='container sidebar'><main>DDT</main></div>",
        "<div class=has-sidebar><p>DDT</div>",
        f"<nav><a href=/>Home</a><p>DDT {'stays in the soil ' * 20}",
        "<ul class=menu><li>Soup with no DDT, 4.50 <a href=/order>Order</a></ul>",
    ],
)
def test_all_else_is(html):
    assert "DDT" in without_boilerplate(LexborHTMLParser(html), nothing_linked)


def test_a_table_keeps_studies_apart_and_drops_what_no_longer_matches(site, elsewhere, crawls):
    site.update(
        {"/": anchors("/go", elsewhere("/b")), "/go": f"<meta http-equiv=refresh content=0;url={elsewhere('/a')}>"}
    )
    elsewhere.update({"/a": MATCH, "/b": MATCH})
    crawls.run("topic", site(), query="ddt")
    elsewhere["/b"] = "<p>Football"
    crawls.run("topic", site(), query="ddt")
    assert "Check the query" in crawls.output("crawl", site(), "--query", "(soil OR ddt")
    assert "Check the query" not in crawls.output("crawl", site(), "--query", "soil")
    assert [(row["url"], row["query"], row["linked_from"]) for row in table(crawls, "pages")] == [
        (elsewhere("/a"), query, [site()]) for query in ("soil", "(soil OR ddt", "ddt")
    ]
    graph = etree.parse(crawls.collection.export("graph", crawls.folder / "sites.gexf").path)
    assert [edge.get("source") for edge in graph.iterfind(".//{*}edge")] == [f"127.0.0.1:{site.port}"]
