"""Feeds and sitemaps: reading them, finding them, and remembering them."""

import gzip
import json

import pytest
from support.media import picture
from support.server import Answer, anchors, moved

from pigcrawl.extract.feeds.syndication import read_feed

pytestmark = pytest.mark.usefixtures("lean")

BASE = "http://a.test/blog/feed"
SOUND = b"ID3\3\0\0\0\0\0\0" + bytes(500)
LINK = '<link rel=alternate type="application/rss+xml" href="{}">'


def rss(*posts, title="News"):
    """Each post is its path, and perhaps more of its XML."""
    items = (f"<item><link>{path}</link>{more}</item>" for path, _, more in (post.partition(" ") for post in posts))
    return Answer(f'<rss version="2.0"><channel><title>{title}</title>{"".join(items)}</channel></rss>', "text/xml")


def sitemap(*pages, kind="url"):
    root = "urlset" if kind == "url" else "sitemapindex"
    parts = (f"<{kind}><loc>{path}</loc>{more}</{kind}>" for path, _, more in (page.partition(" ") for page in pages))
    return Answer(f"<{root}>{''.join(parts)}</{root}>", "application/xml")


def remembered(crawls, site):
    return {row["url"].removeprefix(site.origin): row["problem"] for row in crawls.collection.feeds()}


@pytest.mark.parametrize(
    "body",
    [
        rss("/é?a=1&copy=2 <title>R&D&nbsp;\x08&#8;</title>", "b").body.encode(),
        (
            "\n<br /><b>Warning</b>: x<?xml version='1.0' encoding='cp1252'?>" + rss("/é?a=1&amp;copy=2", "b").body
        ).encode("cp1252"),
        rss("<![CDATA[/é?a=1&copy=2&utm_source=rss]]>", "b").body.encode("utf-16"),
        rss("/é?a=1&copy=2 <description><p>Open<br></description>", "b", "c")
        .body.encode()
        .partition(b"<item><link>c")[0],
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/é?a=1&copy=2"/></entry>'
        '<entry xml:base="/blog/x"><link rel="replies" href="c"/><link href="b"/></entry></feed>'.encode(),
        json.dumps(
            {"version": "https://jsonfeed.org/version/1", "items": [{"url": "/é?a=1&copy=2"}, 7, {"url": "b"}]}
        ).encode(),
        b'{"items": [{"url": "/\\u00e9?a=1&copy=2"}, {"url": "b", "x": "jsonfeed.org"}, {"url": "c',
        f"{'Warning ' * 2000}<!-- <html> --><rss><item><link/><guid><![CDATA[http://a.test/é?a=1&copy=2]]></guid></item>"
        "<item><link>b</link><guid>7</guid></item></rss>".encode(),
        b"".join(
            gzip.compress(part.encode(), mtime=0)
            for part in sitemap("<!---->/é?a=1&copy=2", "b").body.partition("<url>")
        ),
        gzip.compress(sitemap("/é?a=1&copy=2", "b <image:image></image:image>").body.encode(), mtime=0),
        sitemap("/é?a=1&copy=2", "b", "c").body.encode().partition(b"<url><loc>c")[0],
        "http://a.test/é?a=1&copy=2\r\n\r\n http://a.test/blog/b \r\n".encode("utf-8-sig"),
    ],
)
def test_untidy_feeds_and_sitemaps_are_read(body):
    found = [entry.url for entry in read_feed(body, BASE).entries]
    assert found == ["http://a.test/%C3%A9?a=1&copy=2", "http://a.test/blog/b"]


@pytest.mark.parametrize(
    "body", [b"<html><p>Not found", b"", b"Sorry\nNo such feed", b'{"error": 1}', b"/etc/hostname"]
)
def test_what_is_no_feed(body):
    assert read_feed(body, BASE) is None


def test_a_feeds_entities_read_no_local_file(tmp_path):
    (tmp_path / "secret").write_text("quince")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    for document in (rss("/&e;"), sitemap("/&e;")):
        [entry] = read_feed((doctype + document.body).encode(), BASE).entries
        assert entry.url.startswith("http://a.test/&e")


def test_entries_come_with_their_date_author_media_and_enclosures(site, elsewhere, crawls):
    said = (
        "<title>Otter talk</title><author>desk@example.org</author><pubDate>Tue, 02 Jan 2024 10:00:00 +0100</pubDate>"
    )
    site["/"] = LINK.format("rss") + anchors("about")
    site["/rss"] = rss(
        f'/old {said}<enclosure url="/a.mp3" type="audio/mpeg"/><enclosure url="/a.pdf" type="application/pdf"/>',
        elsewhere("/guest"),
        " <title>Only here</title><description>&lt;img src=/b alt=Stoat&gt; Weasels</description>",
    )
    site.update({"/old": moved("/post"), "/post": "Post <img src=i>" + anchors("about"), "/i": picture()})
    site.update({"/a.mp3": Answer(SOUND, "audio/mpeg"), "/a.pdf": b"%PDF-1.4", "/b": picture("b")})
    elsewhere["/guest"] = "Guest"
    items = crawls.items("feed", site())
    [made] = crawls.found(site, "weasels", type="page")
    assert set(items) - {site(made)} == {
        *map(site, ["/", "/rss", "/post", "/i", "/a.mp3", "/a.pdf", "/b"]),
        elsewhere("/guest"),
    }
    for url in map(site, ["/post", "/a.mp3"]):
        assert (items[url]["author"], items[url]["published"]) == ("desk@example.org", "2024-01-02T09:00:00+00:00")
    assert crawls.found(site, "otter", type="audio") == ["/a.mp3"]
    assert crawls.found(site, "stoat", type="image") == ["/b"]
    assert f"2024-01-02  {site('/post')}  Otter talk  (desk@example.org)" in crawls.output("feeds", "--entries")
    site["/rss"] = rss(" <title>Vec&lt;T&gt; &amp;amp; more</title>")
    crawls.run("feed", site())
    assert [crawls.collection.search(query, type="page")[0].title for query in ("weasels", "vec")] == [
        "Only here",
        "Vec<T> & more",
    ]


def test_a_later_run_fetches_only_what_is_new_updated_or_failed(site, crawls):
    site.add_pages(*(f"/{name}" for name in "abcde"))
    site.update({"/": LINK.format("rss"), "/rss": rss("/a", "/b <title>One</title>", "/later")})
    site["/sitemap.xml"] = sitemap("/a", "/d <lastmod>2020-01-01</lastmod>", "/e <lastmod>2020-01-01</lastmod>")
    crawls.run("feed", site())
    site.update({"/": "No link now", "/rss": rss("/c", "/a", "/b <title>Two</title>", "/later"), "/later": "Now"})
    site["/sitemap.xml"] = sitemap("/a", "/d <lastmod>2020-01-01</lastmod>", "/e <lastmod>2020-02-01</lastmod>")
    site.visits = []
    crawls.run("feed", site())
    assert sorted(site.asked) == ["/", "/b", "/c", "/e", "/later", "/rss"]
    assert crawls.outcomes(site)["/a"] == "skipped already_seen"
    crawls.collection.purge(1)
    site.visits = []
    crawls.run("feed", site())
    assert sorted(site.asked) == ["/", "/a", "/d", "/rss"]
    crawls.collection.purge(2), crawls.collection.purge(3)
    assert (crawls.collection.feeds(), list(crawls.collection.entries())) == ([], [])


@pytest.mark.parametrize(("page", "path"), [("Home", "/blog/atom.xml"), (anchors("/news.rss", "/about"), "/news.rss")])
def test_a_feed_is_found_at_a_usual_path_or_by_a_plain_link(site, crawls, page, path):
    site.update({"/blog/": page, path: rss("/a"), "/a": "A", "/feed": moved("/blog/")})
    site.otherwise = "Every address has this page"
    crawls.run("feed", site("/blog/"))
    assert {name for name, outcome in crawls.outcomes(site).items() if outcome != "skipped absent"} == {
        "/blog/",
        path,
        "/a",
    }


def test_a_sitemaps_pictures_and_videos_are_kept_with_their_words(site, crawls):
    media = (
        "<image:image><image:loc>/i</image:loc><image:caption>Puffin</image:caption></image:image>"
        "<video:video><video:title>Gannets</video:title><video:content_loc>/v</video:content_loc></video:video>"
    )
    site.update({"/map.gz": Answer(gzip.compress(sitemap(f"/a {media}").body.encode()), None), "/a": "A"})
    site.update({"/i": picture(), "/v": Answer(b"\0\0\0\x18ftypmp42" + bytes(99), None)})
    crawls.run("feed", site("/map.gz"))
    assert (crawls.found(site, "puffin"), crawls.found(site, "gannets", type="video")) == (["/i"], ["/v"])


def test_page_spiders_reach_orphans_in_scope_unless_depth_is_limited(site, crawls):
    site["/robots.txt"] = Answer(f"Sitemap: {site('/index')}", "text/plain")
    site.update({"/index": sitemap("/part", "/index", kind="sitemap"), "/part": sitemap("/docs/orphan", "/shop/a")})
    site.update({"/docs/": LINK.format("/rss"), "/rss": rss("/docs/post", "/shop/b")})
    site.add_pages("/docs/orphan", "/docs/post")
    crawls.run("text", site("/docs/"), depth=3)
    assert (site.asked, remembered(crawls, site)) == (["/docs/"], {"/rss": None, "/index": None})
    site.update({"/docs/": "No link now", "/robots.txt": Answer(status=404)})
    crawls.run("images", site("/docs/"))
    assert set(crawls.outcomes(site)) == {"/docs/", "/rss", "/index", "/part", "/docs/orphan", "/docs/post"}


def test_a_huge_sites_sitemaps_are_not_all_read_for_one_folder(site, crawls):
    site.update({"/docs/": "Docs", "/sitemap.xml": sitemap(*(f"/map{n}" for n in range(300)), kind="sitemap")})
    site.otherwise = lambda visit: sitemap(f"{visit.path}/page")
    assert "allow_traps=fruitless-sitemaps" in crawls.run("text", site("/docs/"))
    assert len(site.asked) < 150


@pytest.mark.parametrize(("spider", "seed"), [("text", "/"), ("feed", "/"), ("feed", "/old")])
@pytest.mark.parametrize("old", [moved("/new", 301), Answer(status=404)])
def test_a_feed_that_has_moved_is_found_again(site, crawls, spider, seed, old):
    site.update({"/": LINK.format("old"), "/old": rss("/a"), "/a": "A", "/b": "B"})
    crawls.run("feed", site(seed))
    site.update({"/": LINK.format("new"), "/old": old, "/new": rss("/b", "/a")})
    assert f"The feed {site('/old')} has moved to {site('/new')}." in crawls.run(spider, site(seed))
    assert (remembered(crawls, site), crawls.outcomes(site)["/b"]) == ({"/new": None}, "stored")
    assert spider == "text" or crawls.outcomes(site)["/a"] == "skipped already_seen"


def test_a_temporary_redirect_and_a_failed_picture_are_asked_for_again(site, crawls):
    site.update(
        {
            "/news": moved("/copy?1"),
            "/copy?1": rss("/a", "/b"),
            "/a": "<img src=i>",
            "/b": "B",
            "/i": Answer(status=500),
        }
    )
    crawls.run("feed", site("/news"))
    site.update({"/i": picture()})
    crawls.run("feed", site("/news"))
    assert remembered(crawls, site) == {"/news": None}
    assert [crawls.outcomes(site)[path] for path in ("/i", "/b")] == ["stored", "skipped already_seen"]


def test_each_blog_of_a_host_has_its_feed_found(site, crawls):
    for name in "ab":
        site.update({f"/{name}/": "Blog", f"/{name}/feed": rss(f"/{name}/post"), f"/{name}/post": name})
        crawls.run("feed", site(f"/{name}/"))
    assert remembered(crawls, site) == {"/a/feed": None, "/b/feed": None}


@pytest.mark.usefixtures("no_screenshots")
def test_a_dead_feed_is_reported(site, crawls):
    site.update({"/": anchors("news", "comments"), "/news": rss(), "/comments": rss(title="Comments on: Home")})
    crawls.run("site", site())
    site.update({"/": "Home", "/news": "<html>Welcome to our new site"})
    assert f"The feed {site('/news')} is dead (wrong_type)." in crawls.run("images", site())
    assert crawls.output("feeds") == f"127.0.0.1:{site.port}  feed     {site('/news')}  (dead: wrong_type)\n"


def test_a_site_with_no_feed_says_so(site, crawls):
    site["/"] = "Home"
    assert "has no feed or sitemap" in crawls.run("feed", site())


def test_a_sitemap_that_is_too_large_once_unpacked_is_refused(site, crawls):
    site["/sitemap.gz"] = Answer(gzip.compress(b"<urlset>" + b" " * 51 * 2**20), None)
    crawls.run("feed", site("/sitemap.gz"))
    assert crawls.outcomes(site) == {"/sitemap.gz": "skipped too_large"}


@pytest.mark.parametrize("spider", ["feed", "text"])
def test_a_cookies_value_in_a_feeds_link_is_not_stored(site, crawls, spider):
    (cookies := crawls.folder / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tauth\tt0ps3cr3tva1ue")
    link = site("/post?k=t0ps3cr3tva1ue")
    site["/rss"] = Answer(f"<rss><channel><item><link>{link}</link></item></channel></rss>", "application/rss+xml")
    site["/post?k=t0ps3cr3tva1ue"] = "<p>Woodruff"
    crawls.run(spider, site("/rss"), cookies=cookies, scope="host")
    assert crawls.found(site, "woodruff") and b"t0ps3cr3tva1ue" not in crawls.stored_bytes()
