"""Ranking by what a site says of its pages, and the help that a query gets."""

from contextlib import closing

import pytest
from support.exports import SITE, fill
from support.media import saved, scene
from support.server import anchors, word
from support.web import Server

FILLER = " ".join(map(word, range(60)))


def paths(crawls, query, **options):
    return [each.url.removeprefix(SITE) for each in crawls.collection.search(query, **options)]


@pytest.fixture(scope="module")
def manual(shared):
    crawls, _ = shared
    menu = "<nav><a href=/>Home</a> Harbour office</nav>"
    pages = {
        "/": "<ul>" + "<li><a href=/b>Tide tables</a>" * 3 + "<li><a href=/fees>Prices</a></ul>",
        "/a": f"<p>The tide tables are elsewhere. {FILLER[:200]} C and notepad.",
        "/b": f"<h2>Tide tables</h2><p>{FILLER} Written in C++17.",
        "/c": f"<p>{FILLER} The harbour office is shut. Written in C#. Try -Wall.",
        "/fees": "<p>Two pounds a night, for a grey boat.",
        "/d": "<p>A grey heron.",
    }
    fill(crawls, {path: menu + html for path, html in pages.items()})
    return crawls


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tide tables", ["/b", "/a", "/"]),
        ("prices", ["/", "/fees"]),
        ("fees", ["/fees"]),
        ("c++", ["/b"]),
        ("C#", ["/c"]),
        ("c", ["/a", "/c"]),
        ("grey -heron", ["/fees"]),
        ('grey -"grey boat"', ["/d"]),
        ("pounds -prices", ["/fees"]),
        ("-Wall", ["/c"]),
    ],
)
def test_order_and_signs(manual, query, expected):
    assert paths(manual, query) == expected


def test_boilerplate_counts_for_little_and_still_matches(manual):
    found = paths(manual, "harbour office")
    assert (found[0], len(found)) == ("/c", 6)


def test_the_parts_of_a_score_add_up_and_a_short_page_of_results_is_the_start_of_a_long_one(manual):
    for query in ("tide", "tide tables", "harbour"):
        results = manual.collection.search(query, explain=True)
        assert [sum(part.contribution for part in each.explanation) for each in results] == pytest.approx(
            [each.score for each in results]
        )
        assert [each.score for each in manual.collection.search(query, limit=1)] == pytest.approx([results[0].score])
    assert {part.source for part in manual.collection.search("tide", explain=True)[0].explanation} == {"own", "link"}
    [found] = manual.collection.search("c++", highlight=True)
    assert [found.snippet[start:end] for start, end in found.highlights["snippet"]] == ["C++"]


def test_a_count_and_a_suggestion(manual):
    search = manual.collection.search
    assert [search("harbour", limit=2, total=True).total, search("grey").total, search("harbour", limit=2).total] == [
        6,
        2,
        None,
    ]
    suggestions = [search(query).suggestion for query in ("Gery heron", "harbuor -boat", "elswere", "herons", "xyzzy")]
    assert suggestions == ["grey heron", "harbour -boat", "elsewhere", None, None]
    assert "Did you mean: heron" in manual.output("search", "herron")
    assert "Results 1 to 1 of 6." in manual.output("search", "harbour", "--limit", "1")
    assert [row["url"] for row in manual.rows("search", "grey", "-heron")] == [f"{SITE}/fees"]


def test_the_web_and_the_api_give_both(manual):
    with closing(Server(manual)) as server:
        assert server.get("/", q="herron").all(".suggestion a") == ["heron"]
        assert "6 results" in server.get("/", q="harbour").text
        said = server.get("/api/search", q="harbour herron", limit=1, total="true").json
        assert (said["total"], said["suggestion"]) == (6, "harbour heron")


def test_duplicates_fold_and_lesser_pages_follow(crawls, site):
    article = f"<title>Oilskin</title><h1>Oilskin</h1><p>{FILLER}"
    canonical = f'<link rel=canonical href="{site("/shop/coats/oilskin")}">'
    old = "/shop/coats/oilskin?revision=1"
    site.update(
        {
            "/shop/coats/oilskin": article,
            "/p": f"{canonical}{article}<p>Sale",
            old: "<meta name=robots content=noindex><title>Oilskin</title>Oilskin",
        }
    )
    site["/shop/coats/oilskin?PHPSESSID=c00c1e"] = article
    site["/"] = anchors("/p", old) + "<a href=/shop/coats/oilskin?PHPSESSID=c00c1e>Waxed</a>"
    crawls.run("text", site())
    assert crawls.found(site, "oilskin") == ["/shop/coats/oilskin", old]
    assert crawls.found(site, "sale") == ["/shop/coats/oilskin"]
    assert len(crawls.found(site, "oilskin", unfolded=True)) == 3
    assert crawls.found(site, "waxed") == ["/", "/shop/coats/oilskin"] and b"c00c1e" not in crawls.stored_bytes()
    before = [each.score for each in crawls.collection.search("oilskin")]
    crawls.collection.reindex()
    assert [each.score for each in crawls.collection.search("oilskin")] == pytest.approx(before)
    crawls.collection.purge(1)
    assert b"Waxed" not in crawls.stored_bytes()


def test_a_crop_comes_after_its_original(crawls):
    original = scene("heron")
    crop = original.crop((0, 0, original.width // 3, original.height // 3))
    page = '<a href="heron.png"><img src="a.png" alt="A grey bird"></a>'
    fill(crawls, {"/": page, "/a.png": saved(crop), "/heron.png": saved(original)})
    assert paths(crawls, "grey bird", type="image") == ["/heron.png", "/a.png"]
