"""Where a crawl goes, and where it stops."""

import pytest
from support.crawls import wait_for
from support.media import picture
from support.server import Answer, anchors, moved

from pigcrawl.crawl.scope import ByFolder, Scope, folder_of

pytestmark = pytest.mark.usefixtures("lean")


@pytest.mark.parametrize(
    ("kind", "seed", "inside", "outside"),
    [
        ("prefix", "http://a.org/docs/", "https://www.a.org/docs", "http://a.org/docs-old/"),
        ("prefix", "http://a.org/docs/index.html", "http://a.org/d%6Fcs/b", "http://a.org/b"),
        ("host", "http://www.a.org/docs/", "https://a.org/b", "http://blog.a.org/"),
        ("domain", "http://www.a.co.uk/", "http://blog.a.co.uk/", "http://b.co.uk/"),
        ("domain", "http://a.github.io/", "http://x.a.github.io/", "http://b.github.io/"),
    ],
)
def test_scopes(kind, seed, inside, outside):
    scope = Scope(kind, [seed])
    assert (scope.covers(inside), scope.covers(outside)) == (True, False)


def test_the_urls_beneath_a_folder_are_taken_once():
    tree = ByFolder()
    for path in ("a", "a/", "a/b/c?d", "ab", "%61/x", "z/a/"):
        tree.add(f"http://a.org/{path}")
    assert sorted(url[13:] for url in tree.take("https://www.a.org/a/")) == ["%61/x", "a", "a/", "a/b/c?d"]
    assert sorted(url[13:] for url in tree.take("http://a.org/")) == ["ab", "z/a/"]


@pytest.mark.parametrize(
    ("seed", "landing", "link", "folder"),
    [
        ("/@ann.lee", "/@ann.lee", "/@ann.lee/1", "/@ann.lee/"),
        ("/wiki/Main_Page", "/wiki/Main_Page", "/wiki/Other", "/wiki/"),
        ("/docs/3.11", "/docs/3.11/", "/docs/2.7/", "/docs/3.11/"),
        ("/home", "/en/home", "/about", "/"),
        ("/d/index.php", "/d/index.php", "/d/index.php/a", "/d/"),
    ],
)
def test_a_last_segment_is_a_folder_if_it_leads_beneath_itself(seed, landing, link, folder):
    seed, landing, link, folder = (f"http://a.org{path}" for path in (seed, landing, link, folder))
    assert Scope("prefix", [seed], [folder_of(seed, landing, [link])]).describe() == f"pages under {folder[7:]}"


def test_a_seed_that_only_refreshes_is_followed_like_a_redirect(site, crawls):
    site["/old/"] = '<meta http-equiv=refresh content="0;url=/mid/">'
    site["/mid/"] = Answer("Moved", headers={"Refresh": "0; url=/new/"})
    site.update({"/new/": anchors("a"), "/new/a": "A"})
    crawls.run("text", site("/old/"), depth=1)
    assert crawls.outcomes(site) == dict.fromkeys(["/old/", "/mid/", "/new/", "/new/a"], "stored")


def test_attachments_are_kept_outside_the_folder(site, crawls):
    site["/d/"] = "<a href=/get?id=1>Plan.pdf</a><a href=/show?f=a.png><img alt=Otter></a>" + anchors("/a.md", "b.txt")
    site.update({"/get?id=1": Answer(b"%PDF-", None), "/show?f=a.png": picture(), "/d/b.txt": "<html>A page"})
    site["/a.md"] = Answer("Samphire", "text/markdown")
    crawls.run("site", site("/d/"))
    assert set(crawls.outcomes(site).values()) == {"stored"}
    assert [crawls.found(site, word)[0] for word in ("otter", "samphire")] == ["/show?f=a.png", "/a.md"]


def test_scope_limits_pages_but_not_what_they_show(site, elsewhere, crawls):
    site["/wiki/Main"] = f"""<img src="{elsewhere("/a.png")}"><iframe src=/frame></iframe>""" + anchors(
        "Other", "/blog", "/files/a.pdf", *map(elsewhere, ["/b.png", "/c.pdf", "/page"])
    )
    site.update({"/frame": anchors("/beyond"), "/wiki/Other": "Other", "/files/a.pdf": Answer(b"%PDF-", None)})
    elsewhere.update({"/a.png": picture("a"), "/b.png": picture("b")})
    log = crawls.run("site", site("/wiki/Main"))
    stored = ["/wiki/Main", "/wiki/Other", "/frame", "/files/a.pdf", elsewhere("/a.png"), elsewhere("/b.png")]
    skipped = ["/blog", "/beyond", elsewhere("/c.pdf"), elsewhere("/page")]
    assert crawls.outcomes(site) == dict.fromkeys(stored, "stored") | dict.fromkeys(skipped, "skipped out_of_scope")
    assert f"pages under 127.0.0.1:{site.port}/wiki/." in log


def test_without_other_sites_nothing_is_asked_of_them(site, elsewhere, crawls):
    site.update({"/": f'<img src="{elsewhere("/a")}"><img src=b>' + anchors(elsewhere()), "/b": moved(elsewhere("/b"))})
    site["/robots.txt"] = moved(elsewhere("/robots.txt"))
    crawls.run("site", site(), other_sites="false", scope="any")
    assert elsewhere.visits == []
    assert crawls.outcomes(site)[elsewhere("/b")] == "skipped other_site"


def test_a_redirect_widens_the_scope_and_never_narrows_it(site, elsewhere, crawls):
    site.update({"/": moved("/en/"), "/en/": anchors("/fr/"), "/fr/": "Bonjour"})
    elsewhere.update({"/old/": moved("/new/"), "/new/": anchors("a", "/b"), "/new/a": "A"})
    crawls.run("text", f"{site()} {elsewhere('/old/')}")
    assert (site.asked, elsewhere.asked) == (["/", "/en/", "/fr/"], ["/old/", "/new/", "/new/a"])


def test_a_seed_that_has_moved_away_keeps_the_landing_page_and_says_so(site, elsewhere, crawls):
    site["/"] = moved(elsewhere("/shop/"))
    elsewhere.update({"/shop/": "<img src=a>" + anchors("b"), "/shop/a": picture()})
    log = crawls.run("site", site())
    assert elsewhere.asked == ["/shop/", "/shop/a"]
    assert f"To crawl that, start from {elsewhere('/shop/')}" in log


def test_include_limits_pages_and_exclude_limits_everything(site, crawls):
    site.update(
        {"/": "<img src=a><img src=ad>" + anchors("post/1", "post/ad", "tag"), "/a": picture(), "/post/1": moved("/1")}
    )
    crawls.run("images", site(), include="/post/", exclude="/ad$")
    assert sorted(site.asked) == ["/", "/1", "/a", "/post/1"]
    outcomes = crawls.outcomes(site)
    assert [outcomes[path] for path in ("/ad", "/tag")] == ["skipped excluded", "skipped not_included"]


def test_depth_is_the_shortest_route_even_if_that_is_the_slowest(site, crawls):
    def slow(_):
        wait_for(lambda: ("/quick", "stored") in crawls.outcomes(site).items())
        return anchors("/goal")

    site.update({"/": anchors("slow", "quick"), "/slow": slow, "/quick": anchors("detour"), "/detour": anchors("goal")})
    site.update({"/goal": anchors("last"), "/last": "<img src=a>" + anchors("beyond"), "/a": picture()})
    crawls.run("images", site(), depth=3)
    outcomes = crawls.outcomes(site)
    assert [outcomes[path] for path in ("/last", "/a", "/beyond")] == ["stored", "stored", "skipped depth"]


def test_a_higher_page_limit_continues_the_job(site, crawls):
    site["/"] = anchors("gone", *range(6))
    site.update({f"/{n}": f"<img src=i{n}>" for n in range(6)} | {f"/i{n}": picture(str(n)) for n in range(6)})
    crawls.run("images", site(), max_pages=3)
    [job] = crawls.collection.jobs()
    assert (job.status, job.counts["page"], job.counts["image"]) == ("finished", 3, 2)
    assert list(crawls.outcomes(site).values()).count("skipped max_pages") == 4
    items = crawls.items("images", site(), max_pages=50)
    assert (len(crawls.collection.jobs()), len(items)) == (1, 13)
    assert len(site.asked) == len(set(site.asked))


def test_addresses_are_requested_as_written_and_only_once(site, crawls):
    paths = ["/a?", "/b?x=[1]|2", "/c?b=1&a", "/%7Ed", "/e//f", "/caf%C3%A9"]
    site["/"] = "<img src=/%7epic alt=One><img src=/~pic alt=Two>" + anchors(*paths, "/~d", "/caf%c3%a9#x", "/café")
    site["/%7epic"] = picture()
    site.add_pages(*paths)
    crawls.run("images", site())
    assert sorted(site.asked) == sorted(["/", "/%7epic", *paths])
    assert crawls.found(site, "one AND two") == ["/%7epic"]


def test_an_address_that_is_both_linked_and_embedded_is_kept(site, crawls):
    site.update({"/d/": "<img src=page>" + anchors("/pic", "next"), "/d/next": "<img src=/pic>" + anchors("last")})
    site.update({"/d/last": anchors("page"), "/d/page": "A page", "/pic": picture()})
    crawls.run("images", site("/d/"))
    assert set(crawls.outcomes(site).values()) == {"stored"}


def test_redirects_through_a_cookie_check_come_back(site, crawls):
    def gate(visit):
        return "Inside" if "ok=1" in visit.headers.get("Cookie", "") else moved("/check")

    site.update({"/": anchors("a", "x"), "/a": gate, "/check": moved("/a", **{"Set-Cookie": "ok=1"})})
    site.update({"/x": moved("/y"), "/y": moved("/x")})
    crawls.run("text", site())
    outcomes = crawls.outcomes(site)
    assert outcomes["/a"] == "stored"
    assert sorted([outcomes["/x"], outcomes["/y"]]) == ["failed redirect_loop", "redirected"]


def test_seeds_from_a_file(site, elsewhere, crawls, tmp_path):
    site["/"], elsewhere["/"] = "One", "Two"
    (tmp_path / "list.csv").write_text(f"name;url\na;{site()}\nb;n/a\nc;127.0.0.1:{elsewhere.port}\n")
    log = crawls.run("text", urls_file=tmp_path / "list.csv")
    assert crawls.outcomes(site) == {
        "/": "stored",
        f"https://127.0.0.1:{elsewhere.port}/": "skipped no_https",
        elsewhere(): "stored",
    }
    assert "Left out line 3 of list.csv" in log


def test_a_seed_that_redirects_to_a_sign_in_page_does_not_widen_the_scope(site, crawls):
    site.update({"/club/": moved("/login?next=club"), "/login?next=club": anchors("shop"), "/shop": "Shop"})
    crawls.run("text", site("/club/"))
    assert crawls.outcomes(site)["/shop"] == "skipped out_of_scope"


def test_pages_that_are_named_like_files_count_against_the_page_limit(site, crawls):
    site["/"], site.otherwise = anchors(*(f"{n}.jpg" for n in range(9))), lambda visit: visit.path + anchors("/")
    crawls.run("images", site(), max_pages=3)
    assert crawls.collection.jobs()[0].counts["page"] == 3
