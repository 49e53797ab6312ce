"""Content goes first, machinery is left alone, and each page gets its role, on software that we do not know."""

import pytest
from support.media import picture
from support.server import Answer, anchors, word

pytestmark = pytest.mark.usefixtures("lean", "no_screenshots")

MENU = "<div>" + "".join(f"<p>{word(n)} menu entry</p>" for n in range(40)) + "</div>"


def article(name, head="", more=""):
    text = "".join(f"<p>{' '.join(word((name, line, n)) for n in range(12))}</p>" for line in range(4))
    return f"<title>{name}</title>{head}{MENU}<h1>{name}</h1>{text}{more}"


def roles(crawls, site):
    rows = (row for row in crawls.collection.report() if row["role"])
    return {
        row["url"].removeprefix(site.origin): (row["duplicate_of"] or row["role"]).removeprefix(site.origin)
        for row in rows
    }


def test_a_crawl_that_stops_early_has_the_current_pages(site, crawls):
    chain, listed = [f"/story/{n}" for n in range(10)], ["/view?id=1&part=2", "/unlinked"]
    variants = [f"/story/0?sort={n}&view=list" for n in range(30)]
    hidden = "".join(f'<a rel=nofollow href="/aside/{n}">aside</a>' for n in range(30))
    site.add_pages(*listed, *variants, *(f"/aside/{n}" for n in range(30)))
    site.update({path: word(path) + anchors(*chain[n + 1 : n + 2]) for n, path in enumerate(chain)})
    site["/"] = hidden + anchors(*variants, chain[0])
    entries = "".join(f"<url><loc>{site(path).replace('&', '&amp;')}</loc></url>" for path in listed)
    site["/sitemap.xml"] = Answer(
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>', "text/xml"
    )
    crawls.run("text", site(), connections=1, delay=0.05, max_pages=20)
    kept = {path for path, outcome in crawls.outcomes(site).items() if outcome == "stored"}
    assert kept >= {*chain, *listed}
    assert not any(path.startswith("/aside") for path in kept)


def test_a_pattern_whose_pages_say_noindex_goes_last(site, crawls):
    views, stories = [f"/view/{n}" for n in range(30)], [f"/story/{n}" for n in range(30)]
    site.update({path: f"<meta name=robots content=noindex>{word(path)}" for path in views})
    site.add_pages(*stories)
    site["/"] = anchors(*views, *stories)
    crawls.run("text", site(), connections=1, delay=0.02)
    assert site.asked.index(stories[-1]) < 45
    assert sorted(site.asked[1:]) == sorted(views + stories)


def test_twins_that_come_first_do_not_use_up_the_originals_chance(site, crawls):
    twins, originals = [f"/file/{n}?id=7" for n in range(150)], [f"/file/{n}" for n in range(150)]
    for paths, last in ((twins, originals[0]), (originals, "/")):
        site.update({path: f"<p>{word(n)}</p>" + anchors([*paths, last][n + 1]) for n, path in enumerate(paths)})
    site["/"] = anchors(twins[0])
    crawls.run("text", site())
    assert {crawls.outcomes(site)[path] for path in originals} == {"stored"}


def test_each_page_has_its_role(site, crawls):
    canonical = '<link rel=canonical href="/pear">'
    pages = {
        **{f"/{name}": article(name) for name in ("pear", "plum", "sloe", "fig")},
        "/print-pear": article("pear", canonical).replace("<title>", "<title>Print: ").replace(MENU, ""),
        "/plum?from=menu": article("plum", more="<p>Back</p>"),
        # A canonical URL that the text does not bear out, as on a site that names its front page everywhere.
        "/pear?page=2": article("more about pear", canonical),
        "/pear?rev=3": article("old pear", canonical),
        "/slide?n=1": f"<title>Slide</title>{MENU}<img src=1.png>",
        "/slide?n=2": f"<title>Slide</title>{MENU}<img src=2.png>",
        "/login": "<h1>Sign in</h1><input type=password>",
    }
    site.update(pages | {"/": anchors(*pages), "/1.png": picture(1), "/2.png": picture(2)})
    log = crawls.run("site", site())
    assert roles(crawls, site) == dict.fromkeys(pages, "content") | {
        "/": "index",
        "/print-pear": "/pear",
        "/plum?from=menu": "/plum",
        "/pear?rev=3": "revision",
        "/login": "machinery",
    }
    assert "Its pages: content 7, duplicate 2," in log
    crawls.run("site", site(), history="false")
    assert crawls.outcomes(site)["/pear?rev=3"] == "skipped history"


def test_pages_that_combine_common_lines_differently_are_no_duplicates(site, crawls):
    draws = {f"/draw/{n}": f"<title>Draw</title>{MENU}<p>{n % 6}<p>{n // 6 + 10}" for n in range(36)}
    site.update(draws | {"/": anchors(*draws)})
    crawls.run("text", site())
    assert {roles(crawls, site)[path] for path in draws} == {"content"}


def test_machinery_is_skipped_by_general_signs_and_can_be_let_through(site, crawls):
    machinery = ["/api/1.json", "/comments.xml", "/hit?page=1", "/login?next=/", "/topic/7/reply"]
    real = ["/data.json", "/docs/login", "/topics/3d/print/"]
    site.add_pages(*real, *machinery)
    site["/"] = (
        "<link rel=alternate type=application/json href=/api/1.json>"
        "<link rel=alternate type=application/json href=/data.json>"
        '<link rel=alternate type=application/rss+xml title="Comments Feed" href=/comments.xml>'
        '<img width=1 height=1 src="/hit?page=1"><a rel=nofollow href=/topic/7/reply>Reply</a>'
    ) + anchors("/login?next=/", *real)
    log = crawls.run("site", site())
    assert sorted(site.asked) == ["/", *real]
    assert "5 allow_traps=machinery" in log and "Cut as traps" not in log
    assert not any(row["gap"] for row in crawls.collection.report())
    crawls.run("site", site(), allow_traps="machinery")
    assert (set(site.asked) >= set(machinery), len(crawls.collection.jobs())) == (True, 1)


def test_one_plain_link_is_enough_to_fetch_what_another_page_calls_machinery(site, crawls):
    site.add_pages("/topic/7/print")
    site.update(
        {"/": "<a rel=nofollow href=/topic/7/print>Print</a>" + anchors("/more"), "/more": anchors("/topic/7/print")}
    )
    crawls.run("text", site())
    assert crawls.outcomes(site)["/topic/7/print"] == "stored"


def test_the_summary_tells_what_is_missing_from_what_the_site_lacks(site, crawls):
    site["/docs/start"] = anchors("dead")
    log = crawls.run("text", site("/docs/start"))
    assert f"Its scope: pages under 127.0.0.1:{site.port}/docs/." in log
    assert "nothing is missing" in log and "pigcrawl retry" not in log
    site.update({"/docs/start": anchors("dead", "busy"), "/docs/busy": Answer(status=500)})
    log = crawls.run("text", site("/docs/start"))
    assert "Missing: 1 URL that could not be fetched. The site itself lacks the other 1" in log
    assert "pigcrawl retry 2" in log
