"""Searching one crawled site."""

import random

import pytest
from support.media import picture
from support.server import Answer, anchors, moved

FILLER = "Nothing much happens in this line of the page. " * 40
PAGES = {
    "/orchard": "<title>Orchards</title><p>Pesticides such as DDT harm wild bees. The organization knows.</p>",
    "/meadow": "<title>Meadows</title><p>Bees in the wild avoid pesticide and orchards. An organ plays.</p>",
    "/hive": f"<title>Hives</title><p>Honey honey honey.</p><p>{FILLER}Crème from the Städtchen is “hoping”. {FILLER}",
    "/latin": "<p>Tromsø Łódź Straße ﬁnal hy&shy;phen Đà Nẵng İzmir Œuvre Java™ don’t Ｗｉｄｅ</p>",
    "/other": "<p>ΘΆΛΑΣΣΑΣ Ёлка שָׁלוֹם مَكْتَبَة किताब ٤٢ 🦆</p>",
    "/unspaced": "<p>我们明天去北京看熊猫</p><p>東京でPythonを学ぶ ｶﾞｲﾄﾞ</p><p>서울에서</p><p>ฉันรักภาษาไทยมาก</p>",
    "/code": '<p>Use c++, node.js or std::map on a 12" disc. So what?</p>',
    "/notes.txt": Answer(
        "Plain words about samphire, and pneumonoultramicroscopicsilicovolcanoconiosis.", "text/plain"
    ),
}
GALLERY = """<title>Estuary heron walk</title><meta name=description content="A morning on the saltmarsh">
    <p><img src=/1.png alt="Grey heron"></p>
    <figure><a href=/big?id=2><img src=/2.png></a><figcaption>Curlew feeding</figcaption></figure>
    <p><a href=/detail><img src=/3.png></a></p>
    <p><img src=/old.png alt=Lapwing></p><p><img src=/BarnOwl01.png></p>"""


@pytest.fixture(scope="module")
def crawled(shared):
    crawls, site = shared
    site.update({"/": anchors(*PAGES, "/gallery", "/again"), **PAGES, "/gallery": GALLERY})
    site.update({path: picture(path) for path in ("/1.png", "/2.png", "/3.png", "/big?id=2", "/BarnOwl01.png")})
    site.update({"/old.png": moved("/4.png"), "/4.png": picture("4"), "/copy.png": picture("/1.png")})
    site["/detail"] = "<title>Avocet</title><p>Hatched by the sluice, far from any curlew.</p>"
    site["/again"] = "<img src=/copy.png alt='Fishing at dawn'>"
    crawls.run("site", site(), keywords="coast, spring survey")
    return shared


@pytest.fixture
def found(crawled):
    crawls, site = crawled
    return lambda query, **options: crawls.found(site, query, **options)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("bee AND harming", ["/orchard"]),
        ("bees NOT ddt", ["/meadow"]),
        ("bees AND NOT (ddt OR wasps)", ["/meadow"]),
        ('"wild bees"', ["/orchard"]),
        ("“wild bees” honey", ["/orchard"]),
        ("title:orchards", ["/orchard"]),
        ('title:(meadow OR "no such")', ["/meadow"]),
        ("(wasps OR mead*) bees", ["/meadow"]),
        ("organiza*", ["/orchard"]),
        ("*ization", ["/orchard"]),
        ("org?n", ["/meadow"]),
        ("organ? AND bees", ["/meadow"]),
        ("zz?zz", []),
        ("who was harmed?", ["/orchard"]),
        ("honey site:127.0.0.1", ["/hive"]),
        ("honey site:http://127.0.0.1/", ["/hive"]),
        ("honey site:other.test", []),
        ("type:file", ["/notes.txt"]),
        ("samphire", ["/notes.txt"]),
        ("honey type:image", []),
        ("survey AND samphire", ["/notes.txt"]),
    ],
)
def test_the_query_language(found, query, expected):
    assert found(query) == expected


def test_plain_words_rank_all_before_some(found):
    assert found("honey wild ddt bees")[0] != "/hive"
    assert found("orchards ddt") == ["/orchard", "/meadow"]
    assert found("orchards organ plays") == ["/meadow", "/orchard"]
    assert found("orchards (and their ddt)") == ["/orchard", "/meadow"]


@pytest.mark.parametrize(
    ("path", "queries"),
    [
        ("/latin", "tromso lodz ŁÓDŹ strasse final hyphen nang da izmir oeuvre java don't wide"),
        ("/other", "θαλασσας елка שלום مكتبة किताब 42 🦆"),
        ("/unspaced", "猫 北京 東京 python ガイド 서울 ภาษา ไทย 明*北京 明天?北京 ภา*ไทย"),
        ("/code", 'c++ node.js std::map 12" what? (disc'),
    ],
)
def test_any_visible_word_is_found_however_it_is_typed(found, path, queries):
    assert {query: found(query) for query in queries.split()} == {query: [path] for query in queries.split()}


@pytest.mark.parametrize("query", ["京北", "カイト", "कताब", "울서"])
def test_folding_does_not_join_different_words(found, query):
    assert found(query) == []


def test_no_query_raises(found):
    parts = [*'()"*?:-+^{}\\\0 ', "AND", "OR", "NOT", "NEAR", "title:", "site:", "type:", "bees", "北", "\udcff", "a*b"]
    generator = random.Random(1)
    queries = [generator.choice(["", " "]).join(generator.choices(parts, k=n % 9)) for n in range(600)]
    queries += ["(" * 2000, "NOT " * 2000 + "a", "(NOT " * 6 + "a" + ")" * 6, "(a OR (b AND " * 6 + "c" + "))" * 6]
    queries += [" ".join(f"w{n}" for n in range(5000)), " OR ".join(f"site:s{n}" for n in range(64)), "a-" * 5000]
    queries.append("?" * 40 + "s")
    assert all(isinstance(found(query), list) for query in queries)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("creme hope", "Crème from the Städtchen is “hoping”."),
        ("stadt*", "Städtchen"),
        ("北京", "明天去北京看"),
        ('"from the stadtchen"', "Crème"),
    ],
)
def test_a_snippet_is_original_text_around_the_match(crawled, query, expected):
    snippet = crawled[0].collection.search(query)[0].snippet
    assert expected in snippet
    assert len(snippet) < 250


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("grey", ["/1.png"]),
        ("sluice", ["/3.png"]),
        ("avocet", ["/3.png"]),
        ("lapwing", ["/4.png"]),
        ("owl", ["/BarnOwl01.png"]),
        ("grey AND dawn AND estuary", ["/1.png"]),
    ],
)
def test_a_picture_is_found_by_any_text_near_it(found, query, expected):
    assert found(query, type="image") == expected


def test_a_pictures_own_words_outrank_its_pages(found):
    assert found("heron", type="image")[0] == "/1.png"
    assert len(found("heron", type="image")) == len(found("saltmarsh", type="image")) == 5
    *own, by_detail_page = found("curlew", type="image")
    assert (sorted(own), by_detail_page) == (["/2.png", "/big?id=2"], "/3.png")


def test_a_result_says_where_the_picture_was_seen(crawled):
    crawls, site = crawled
    [result] = crawls.collection.search("dawn", type="image")
    assert (result.url, result.title, result.page_url) == (site("/copy.png"), "Fishing at dawn", site("/again"))


def test_keywords_find_all_that_the_job_keeps(crawled, found):
    digests = {row["sha256"] for row in crawled[0].collection.report() if row["outcome"] == "stored"}
    assert len(found('"spring survey"', limit=100)) == len(digests)
