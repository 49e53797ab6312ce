"""Recrawls, and the history that they leave."""

import hashlib

import pytest
from support.media import picture
from support.server import Answer, anchors, moved
from support.stores import BOTH, overwrite

pytestmark = pytest.mark.usefixtures("lean")

LONG_AGO = "Mon, 01 Jan 2024 00:00:00 GMT"


def tagged(body, type="text/html"):
    tag = f'W/"{hashlib.md5(body).hexdigest()}"'
    return lambda visit: (
        Answer(status=304, type=None)
        if visit.headers["If-None-Match"] == tag
        else Answer(body, type, headers={"ETag": tag})
    )


@BOTH
def test_what_is_unchanged_is_not_downloaded_and_still_leads_on(site, crawls):
    large = b"%PDF-" + bytes(21 * 2**20)
    site["/"] = tagged(
        f"<link rel=stylesheet href=s><p>Café {anchors('a', 'b.pdf')}".encode(), "text/html;charset=utf-8"
    )
    site["/s"] = lambda visit: (
        Answer(status=304)
        if visit.headers["If-Modified-Since"] == LONG_AGO
        else Answer("p { background: url(i) }", "text/css", headers={"Last-Modified": LONG_AGO})
    )
    site.update({"/i": tagged(picture()), "/b.pdf": tagged(large), "/a": "Apricot"})
    first = crawls.items("site", site())
    site["/a"], site.visits = "Almond", []
    second = crawls.items("site", site())
    assert crawls.outcomes(site) == {**dict.fromkeys(["/", "/s", "/i", "/b.pdf"], "unchanged"), "/a": "stored"}
    plain = [v.path for v in site.visits if not (v.headers["If-None-Match"] or v.headers["If-Modified-Since"])]
    assert plain == ["/robots.txt", "/a", "/sitemap.xml", "/a"]
    for url in map(site, ["/", "/i", "/b.pdf"]):
        assert second[url] == first[url] | {"duplicate": True}
    assert crawls.items("text", site())[site()]["markdown"].startswith("Café")
    assert list(crawls.collection.verify()) == []


@pytest.mark.parametrize("store", ["folder", "s3"])
@pytest.mark.parametrize("damage", [None, b"<p>Rot"])
@pytest.mark.usefixtures("no_screenshots")
def test_a_copy_that_is_damaged_is_fetched_whole(site, crawls, damage):
    site["/"] = tagged(b"<p>Fig")
    crawls.run("site", site())
    overwrite(crawls, crawls.collection.path(site()).stem, damage)
    crawls.run("site", site())
    assert crawls.collection.path(site()).read_bytes() == b"<p>Fig"


def test_a_failure_never_replaces_a_good_copy(site, crawls):
    site.update({"/": anchors(*"abcd"), **{f"/{name}": f"Quince {name}" for name in "abcd"}})
    crawls.run("text", site())
    site.update({"/a": Answer(status=500), "/b": Answer(status=404), "/c": "", "/d": moved("/")})
    crawls.run("text", site())
    assert sorted(crawls.found(site, "quince")) == ["/a", "/b", "/c", "/d"]
    assert crawls.outcomes(site)["/c"] == "failed empty"


@pytest.mark.parametrize(("page", "paths"), [("Back soon" + anchors("/"), "abc"), ("Database error", "a")])
def test_an_error_page_with_the_status_200_replaces_no_copy(site, crawls, page, paths):
    site.update({"/": anchors(*"abcd"), **{f"/{name}": f"Quince {name} " * 30 for name in "abcd"}})
    crawls.run("text", site())
    site.update({"/d": "Shorter now", **{f"/{name}": page for name in paths}})
    crawls.run("text", site())
    assert {crawls.outcomes(site)[f"/{name}"] for name in paths} == {"failed placeholder"}
    assert (sorted(crawls.found(site, "quince")), crawls.found(site, "shorter")) == (["/a", "/b", "/c"], ["/d"])


def test_diff_and_show_tell_the_history(site, crawls):
    def changes(*job):
        return {row["url"].removeprefix(site.origin): row["change"] for row in crawls.rows("diff", *job)}

    site.add_pages("/same", "/gone", "/unreached", "/down", "/new")
    site.update({"/": anchors("a", "same", "gone", "down", "unreached", "never"), "/a": "<p>One<p>Apricot<p>Three"})
    crawls.run("text", site())
    site.update({"/": anchors("a", "same", "gone", "down", "new", "never"), "/a": "<p>One<p>Almond<p>Three"})
    site.update({"/gone": Answer(status=410), "/down": Answer(status=500)})
    crawls.run("text", site())
    crawls.run("text", site())
    assert changes(2) == {"/": "changed", "/a": "changed", "/new": "new", "/gone": "gone"}
    assert (changes(), set(changes(1).values())) == ({}, {"new"})
    assert f"changed  {site()}  (not in its text)\nchanged  {site('/a')}\n" in crawls.output("diff", 2)
    assert crawls.output("diff", site("/a")).endswith(" One\n-Apricot\n+Almond\n Three\n")
    assert crawls.output("diff", 3, site("/a")) == "The text is the same.\n"
    old, new = crawls.rows("show", site("/a"), "--history")
    assert (old["job"], new["job"]) == (1, 2)
    assert "Almond" in crawls.output("show", site("/a"))
    assert "Apricot" in crawls.output("show", site("/a"), "--job", 1)
    assert crawls.output("show", site("/a"), "--capture", old["capture"], "--as", "raw") == "<p>One<p>Apricot<p>Three"
    assert b"job 1 has no copy" in crawls.command("show", site("/new"), "--job", 1).stderr
    assert b"is not a copy of" in crawls.command("show", site(), "--capture", old["capture"]).stderr


def test_retry_fetches_only_what_failed_with_the_jobs_own_arguments(site, crawls):
    site.update({"/": anchors("a", "b", "no"), "/a": "A", "/b": Answer(status=500), "/c": "C"})
    crawls.run("images", site().replace("//", "//me:sesame@"), exclude="no")
    crawls.run("text", site("/a"))
    site["/b"], site.visits = anchors("a", "c", "not"), []
    assert "Job 1 finished: 4 pages" in crawls.output("retry", 1, site().replace("//", "//me:sesame@"))
    assert site.asked == ["/b", "/c"]
    assert site.visits[-1].headers["Authorization"] == "Basic bWU6c2VzYW1l"


def test_the_report_names_every_page_that_holds_a_gap(site, crawls):
    site.update({"/": anchors("a", "b", "gone"), "/a": "<img src=x><img src=y><img src=lost>" + anchors("gone")})
    site.update({"/b": "<img src=lost><img src=/no/z>" + anchors("old"), "/old": moved("/gone")})
    site.update({"/x": picture(), "/y": picture(), "/robots.txt": Answer("User-agent: *\nDisallow: /no", "text/plain")})
    crawls.run("images", site())
    assert {row["url"]: (row["gap"], sorted(row["pages"])) for row in crawls.rows("report") if row["gap"]} == {
        site("/gone"): ("broken_link", [site(), site("/a"), site("/b")]),
        site("/lost"): ("missing_asset", [site("/a"), site("/b")]),
        site("/no/z"): ("missing_asset", [site("/b")]),
    }
    report = crawls.output("report")
    assert f"deduplication saved {len(picture()) / 1000:.1f} kB" in report
    assert "Broken links: 1" in report and "Missing assets: 2" in report


def test_retry_goes_past_the_page_limit_only_if_it_is_raised(site, crawls):
    site["/"] = anchors(*"abc")
    site.add_pages("/a", "/b", "/c")
    crawls.run("images", site(), max_pages=2)
    assert [crawls.collection.retry(1, **more).counts["page"] for more in ({}, {"max_pages": 3})] == [2, 3]
    assert (crawls.status, len(site.asked)) == ("finished", 3)
