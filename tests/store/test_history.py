"""What is new, changed, gone, moved and back, and which words belong to which file."""

import csv
from datetime import UTC, datetime

import pytest
from support.media import picture, saved, scene
from support.server import Answer, anchors, moved, word
from support.stores import BOTH

pytestmark = pytest.mark.usefixtures("lean")

TODAY = {f"{datetime.now(UTC):%F}"}


def changes(crawls, site, *words):
    return {row["url"].removeprefix(site.origin): row["change"] for row in crawls.rows("diff", *words)}


def gone(crawls, site, query="quince"):
    results = crawls.collection.search(query, limit=99)
    return {result.url.removeprefix(site.origin): result.gone for result in results if result.gone}


def page(path):
    return f"<title>On {word(path)}</title><p>Quince {' '.join(word((path, number)) for number in range(20))}"


@BOTH
def test_pages_go_move_and_come_back(site, crawls):
    paths = ["/kept", "/removed", "/unlinked", "/soft", "/moved", "/to-nowhere", "/signpost", "/down"]
    site.update({"/": anchors(*paths) + "<img src=a.png alt=Quince>", "/a.png": picture()})
    site.update({path: page(path) for path in [*paths, "/new"]})
    crawls.run("images", site())
    site.update({"/": anchors("kept", "soft", "moved", "to-nowhere", "signpost"), "/soft": "<h1>Page not found</h1>"})
    site.update({"/moved": moved("/new", 301), "/to-nowhere": moved("/404.html"), "/down": Answer(status=500)})
    site["/signpost"] = '<meta http-equiv=refresh content="0; url=/new">'
    del site.routes["/removed"], site.routes["/a.png"]
    log = crawls.run("images", site())
    lost = ["/removed", "/soft", "/to-nowhere", "/a.png"]
    moves = {"/moved": "moved", "/signpost": "moved"}
    assert changes(crawls, site) == {"/": "changed", "/new": "new", **moves, **dict.fromkeys(lost, "gone")}
    assert f"moved    {site('/moved')}  to {site('/new')}\n" in crawls.output("diff")
    assert "the site has removed 2 along with the links" in log
    assert {row["url"] for row in crawls.collection.report() if row["gap"]} == {site("/soft"), site("/404.html")}
    since = gone(crawls, site)
    assert set(since) == set(lost) and "Quince" in crawls.collection.text(site("/signpost"))

    site["/down"] = page("another")
    crawls.run("images", site())
    assert (changes(crawls, site), gone(crawls, site)) == ({"/down": "changed"}, since)

    site.update({"/soft": page("/soft"), "/moved": page("/moved"), "/": anchors("soft", "moved", "removed")})
    site["/removed"] = page("anew")
    crawls.run("images", site())
    assert changes(crawls, site) == {"/": "changed", **dict.fromkeys(["/soft", "/moved", "/removed"], "back")}
    assert set(gone(crawls, site)) == {"/to-nowhere", "/a.png"}
    assert changes(crawls, site, "--against", 1)["/removed"] == "changed"
    assert list(crawls.collection.verify()) == []
    for job in (4, 3, 2):
        crawls.collection.purge(job)
    assert gone(crawls, site) == {}


@pytest.mark.parametrize("otherwise", ["<title>Hups</title><p>Sivua {} ei ole." + anchors("/a", "/b", "/c"), None])
def test_a_site_that_answers_every_url_shows_what_is_gone(site, crawls, otherwise):
    """With no page of its own for that, it gives its front page."""
    site.update({"/": "<title>Home</title>" + anchors(*"abcdef"), **{f"/{name}": page(name) for name in "abcdef"}})
    crawls.run("text", site())
    site.update({"/": "<title>Home</title>News" + anchors(*"abcde"), "/d": page("rewritten")})
    site.otherwise = (lambda visit: otherwise.format(visit.path)) if otherwise else site.routes["/"]
    del site.routes["/e"], site.routes["/f"]
    crawls.run("text", site())
    assert changes(crawls, site) == {"/": "changed", "/d": "changed", "/e": "gone", "/f": "gone"}
    assert set(gone(crawls, site)) == {"/e", "/f"}


def test_what_is_gone_is_marked_with_its_date_everywhere(site, crawls, serve, tmp_path):
    site.update({"/": anchors("a"), "/a": page("a") + "<img src=b alt=Quince>", "/b": picture(size=(99, 99))})
    crawls.run("site", site())
    site.routes = {"/": "Empty"}
    crawls.run("site", site())
    days = {since[:10] for since in gone(crawls, site).values()}
    assert len(gone(crawls, site)) == 2 and days <= TODAY | {f"{datetime.now(UTC):%F}"}
    assert f"gone since {min(days)}" in crawls.output("search", "quince")
    for table, path in (("pages", "/a"), ("media", "/b")):
        crawls.collection.export(table, tmp_path / f"{table}.csv")
        with (tmp_path / f"{table}.csv").open(encoding="utf-8-sig") as file:
            assert [row["url"] for row in csv.DictReader(file) if row["gone"] in days] == [site(path)]
    server, digest = serve(), crawls.collection.path(site("/b")).stem
    asked = [("/", {"q": "quince"}), ("/page", {"url": site("/a")}), (f"/view/{digest}", {})]
    for path, query in [*asked, ("/site", {"name": site.origin[7:]})]:
        assert "gone since" in server.get(path, **query).text, path
    assert "gone since" not in server.get("/page", url=site()).text


def test_a_job_is_compared_with_the_previous_run_of_its_command(site, crawls):
    site["/"] = "<p>Open on Mondays"
    crawls.run("images", site())
    site["/"] = "<p>Open on Fridays"
    crawls.run("text", site())
    crawls.run("images", site())
    assert [changes(crawls, site, job) for job in (1, 2, 3)] == [{"/": "new"}, {"/": "changed"}, {"/": "changed"}]
    assert changes(crawls, site, 3, "--against", 2) == {}
    assert crawls.output("diff", 3, site()).endswith("-Open on Mondays\n+Open on Fridays\n")
    assert crawls.output("diff", 3, site(), "--against", 2) == "The text is the same.\n"
    assert b"there is no job 9" in crawls.command("diff", "--against", 9).stderr


def test_a_project_is_compared_with_itself_although_its_seeds_change(site, elsewhere, crawls):
    site.update({"/": anchors("a"), "/a": page("a")})
    elsewhere["/"] = page("b")
    crawls.output("project", "create", "fruit", site(), elsewhere(), "--mode", "text")
    crawls.output("project", "start", "fruit")
    site.routes, elsewhere.visits = {"/": "Empty"}, []
    crawls.run("images", site(), depth=0)
    crawls.output("project", "set", "fruit", "--remove", elsewhere())
    crawls.output("project", "start", "fruit")
    assert (changes(crawls, site), elsewhere.visits) == ({"/": "changed", "/a": "gone"}, [])


def test_what_went_in_an_earlier_run_is_not_forgotten(site, crawls):
    site.update({f"/{name}": page(name) for name in "abc"})
    for names in ("abc", "ab", "a"):
        site.routes = {"/": anchors(*names), **{f"/{name}": page(name) for name in names}}
        crawls.run("text", site())
    assert changes(crawls, site, 3, "--against", 1) == {"/": "changed", "/b": "gone", "/c": "gone"}
    crawls.collection.purge(2)
    site.visits = []
    crawls.run("text", site())
    assert (site.asked, set(gone(crawls, site))) == (["/", "/a", "/c"], {"/b", "/c"})


def test_a_members_page_is_neither_asked_for_nor_gone_without_the_cookies(site, crawls, tmp_path):
    def for_members(answer, otherwise):
        return lambda visit: answer if visit.headers["Cookie"] else otherwise

    (jar := tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tme")
    site["/"] = for_members(anchors("merger", "minutes"), anchors("minutes"))
    site.update({path: for_members(page(path), Answer(status=404)) for path in ("/merger", "/minutes")})
    crawls.run("text", site(), cookies=jar)
    site.visits = []
    crawls.run("text", site())
    assert (site.asked, gone(crawls, site)) == (["/", "/minutes", "/"], {})
    site.routes = {"/": "Closed", "/minutes": page("/minutes")}
    crawls.run("text", site(), cookies=jar)
    assert set(gone(crawls, site)) == {"/merger"}


def test_a_picture_with_a_new_url_each_time_is_asked_for_again_only_once(site, crawls):
    site.otherwise = picture()
    for number in range(3):
        site["/"], site.visits = f"<img src=a.png?v={number}>", []
        crawls.run("images", site())
    assert site.asked == ["/", "/a.png?v=2", "/a.png?v=1", "/"]


@BOTH
def test_a_picture_that_is_replaced_keeps_its_own_words(site, crawls, serve):
    def found(query):
        return [(result.sha256, bool(result.gone)) for result in crawls.collection.search(query, type="image")]

    digests = {}
    for animal in ("puffin", "walrus"):
        site["/"] = f'<img src=month.png alt="A {animal}"><p><img src=latest alt="{animal}ry"><img src=logo alt=Crest>'
        site.update({"/month.png": saved(scene(animal)), "/logo": saved(scene(f"{animal} logo"))})
        site.update({"/latest": moved(f"/{len(digests)}.png"), f"/{len(digests)}.png": saved(scene(len(digests)))})
        crawls.run("images", site())
        digests[animal] = crawls.collection.path(site("/month.png")).stem
        found(animal)
    for _ in range(2):
        assert (found("puffin"), found("walrus")) == ([(digests["puffin"], True)], [(digests["walrus"], False)])
        assert [crawls.found(site, word, type="image") for word in ("puffin", "puffinry", "walrusry", "crest")] == [
            [path] for path in ("/month.png", "/0.png", "/1.png", "/logo")
        ]
        assert list(crawls.collection.verify()) == []
        crawls.collection.reindex()
    server = serve()
    for animal, digest in digests.items():
        assert [each["context"]["alt"] for each in crawls.collection.file(digest).sightings] == [f"A {animal}"]
        assert f"<title>A {animal}" in server.get(f"/view/{digest}").text
    crawls.collection.purge(1)
    assert (found("puffin"), len(found("month"))) == ([], 1)


def test_retry_notices_a_corrected_link(site, crawls):
    site.update({"/": anchors(*"abc"), "/a": anchors("tpyo"), "/b": "<img src=lsot.png>" + anchors("dead")})
    site.update({"/c": "Cherry" + anchors("dead"), "/typo": "Quince", "/lost.png": picture()})
    crawls.run("images", site())
    site.update({"/a": anchors("typo"), "/b": "<img src=lost.png>"})
    crawls.collection.retry(1)
    outcomes = crawls.outcomes(site)
    assert [outcomes[path] for path in ("/typo", "/lost.png", "/a", "/c")] == ["stored"] * 4
    assert [outcomes[path] for path in ("/tpyo", "/lsot.png")] == ["skipped unlinked"] * 2
    assert [(row["url"], row["pages"]) for row in crawls.collection.report() if row["gap"]] == [
        (site("/dead"), [site("/c")])
    ]


def test_retry_notices_a_corrected_redirect(site, crawls):
    site.update({"/": anchors("old"), "/old": moved("/nwe"), "/new": "Quince"})
    crawls.run("text", site())
    site["/old"] = moved("/new")
    crawls.collection.retry(1)
    assert (crawls.found(site, "quince"), [row for row in crawls.collection.report() if row["gap"]]) == (["/new"], [])


def test_every_way_of_saying_not_found_is_gone(site, crawls):
    said = {
        "/long": "<title>Page not found</title>" + "".join(f"<p>{word(number)} is popular" for number in range(99)),
        "/withdrawn": "<title>Market</title><h1>This listing is no longer available</h1>",
        "/sent": moved("/404.html"),
        "/a.png": "<title>Page not found</title>",
    }
    site.update({path: page(path) for path in said} | {"/a.png": picture(), "/404.html": "<h1>Page not found</h1>"})
    site["/"] = anchors("long", "withdrawn", "sent") + "<img src=a.png alt=Quince>"
    crawls.run("images", site())
    site.update(said)
    crawls.run("images", site())
    assert (changes(crawls, site), set(gone(crawls, site))) == (dict.fromkeys(said, "gone"), set(said))
