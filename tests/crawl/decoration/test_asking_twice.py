"""Content is kept however plain it is, and a trap ends however it is decorated."""

import datetime
import itertools
import random
import re
import secrets
import threading

import pytest
from support.crawls import wait_for
from support.media import picture
from support.server import Answer, anchors, word

pytestmark = pytest.mark.usefixtures("lean", "no_screenshots")

SIXTEEN = [word(n) for n in range(16)]
RESPONSES = itertools.count()


def number(visit):
    return int(re.findall(r"-?\d+", visit.path)[-1])


def stored(crawls, site):
    return {path for path, outcome in crawls.outcomes(site).items() if outcome in ("stored", "unchanged")}


def tags(count=8):
    return [word(n) for n in random.sample(range(300), count)]


def advertisement():
    return f"Buy {word(secrets.token_hex())} from {word(secrets.token_hex())}"


def calendar(site, decoration, events=lambda month: "<p>No events.</p>"):
    def answer(visit):
        if ".png" in visit.path:
            return picture(visit.path)
        if not visit.path.startswith("/cal") or len(site.visits) > 1500:
            return Answer(status=404)
        month = number(visit)
        onward = f'<a href="/cal?m={month + 1}">Month {month + 1} »</a>'
        return f"<title>Agenda</title><h1>Month {month}</h1>{events(month)}{decoration(month)}<p>{onward}"

    site["/"], site.otherwise = anchors("/cal?m=0"), answer


DECORATIONS = {
    "tags in a line": lambda _: f"<p>Tags: {' '.join(tags())}</p>",
    "tags in a list": lambda _: (
        "<ul>" + "".join(f"<li>{word(secrets.token_hex())}" for _ in tags(random.randint(3, 9))) + "</ul>"
    ),
    "an advertisement": lambda _: f"<div id=ad-{secrets.token_hex(4)}1>{advertisement()}</div>",
    "a banner": lambda _: (
        f"<a href=http://ads.test/{word(secrets.token_hex())}><img src=/{secrets.token_hex()}.png></a>"
    ),
    "a banner with a query": lambda _: f"<img src=/ad.png?r={secrets.token_hex(4)}>",
    "a request id": lambda _: (
        f"<footer>Served by web{random.randint(1, 9)} in {random.random():.4f} s, id {secrets.token_hex(3)}</footer>"
    ),
    "an icon": lambda _: (lambda id: f'<svg><linearGradient id="{id}"/><path fill="url(#{id})" d="M0 0h9v9z"/></svg>')(
        word(secrets.token_hex())
    ),
    "a generated class": lambda _: f"<div class={word(secrets.token_hex())}>{advertisement()}</div>",
    "a rare promotion": lambda _: f"<p>{advertisement()}</p>" * (next(RESPONSES) % 11 == 0),
    "a counter": lambda month: f"<p>Showing {month * 20 + 21} to {month * 20 + 40}</p>",
    "a code for each page": lambda month: f"<img src=/code.png?page={month}>",
}


@pytest.mark.parametrize("decoration", DECORATIONS)
def test_an_empty_calendar_ends(site, crawls, decoration):
    calendar(site, DECORATIONS[decoration])
    log = crawls.run("site", site(), other_sites="false")
    assert sum(path.startswith("/cal") for path in site.asked) < 260
    assert "there may be more beyond" in log and f"allow_traps='127.0.0.1:{site.port}/cal?m'" in log


def test_a_calendars_rare_events_are_kept_beside_its_decoration(site, crawls):
    def events(month):
        return f"<p>Fair at {word(month)}</p>" if month % 80 == 0 and month <= 400 else "<p>No events.</p>"

    calendar(site, lambda _: f"<p>{advertisement()}</p>", events)
    crawls.run("text", site())
    assert "/cal?m=400" in stored(crawls, site)
    assert len(site.asked) < 550


def posts(n):
    rng = random.Random(n)
    return "".join(f"<p>{' '.join(rng.choices(SIXTEEN, k=rng.randint(3, 9)))}</p>" for _ in range(3))


def readings(n):
    day, rng = datetime.date(2020, 1, 1) + datetime.timedelta(n % 10_000), random.Random(n)
    return (
        f"<h1>{day:%d %B %Y}</h1><table>"
        + "".join(f"<tr><td>{h}:00<td>{rng.uniform(-5, 30):.1f}" for h in range(6))
        + "</table>"
    )


def thumbnails():
    return "".join(f"<img src=/{n}.png>" for n in random.sample(range(280), 4))


CONTENTS = {
    "sixteen words": posts,
    "sixteen words and an advertisement": lambda n: f"{posts(n)}<p>{advertisement()}</p>",
    "readings": readings,
    "one reading and an id": lambda n: f"<p>Rain {n * 7.3:.1f} mm, request {secrets.token_hex(4)}</p>",
    "lottery draws": lambda n: "".join(f"<li>{each}" for each in random.Random(n).sample(range(1, 50), 6)),
    "readings that look like years": lambda n: f"<p>{1500 + n} kWh</p>",
    "photos beside random photos": lambda n: f"<img src=/{n}.png><aside>{thumbnails()}</aside>",
    "names in links": lambda n: "".join(f'<li><a href="/#{row}">{word((n, row))}</a>' for row in range(5)),
    "part numbers in links": lambda n: "".join(f'<li><a href="/#p">{n * 31 + row + 40_000}-B</a>' for row in range(5)),
    "strips with a cache-buster": lambda n: f"<img src=/strip{n}.png?t={secrets.token_hex(4)}>",
}


@pytest.mark.parametrize("content", CONTENTS)
def test_a_long_chain_of_plain_content_is_kept_whole(site, crawls, content):
    # The site answers any number, as real software does, but its last page has no link onward.
    def answer(visit):
        if ".png" in visit.path:
            return picture(visit.path.partition("?")[0])
        n = number(visit)
        return CONTENTS[content](n) + anchors(*[f"/list?page={n + 1}"] * (n < 279))

    site["/"], site["/sitemap.xml"], site.otherwise = anchors("/list?page=0"), Answer(status=404), answer
    log = crawls.run("site", site())
    assert stored(crawls, site) >= {f"/list?page={n}" for n in range(280)}
    assert "Cut as traps" not in log
    assert sum(path.startswith("/list") for path in site.asked) <= 280 + 20


def test_what_a_chain_shows_past_its_end_does_not_make_its_content_decoration(site, crawls):
    calendar(site, lambda _: "", lambda month: f"<p>{word(month) if month < 250 else random.choice(SIXTEEN)}</p>")
    crawls.run("text", site())
    assert stored(crawls, site) >= {f"/cal?m={month}" for month in range(250)}
    assert len(site.asked) < 500


def test_no_excluded_url_is_asked_for_far_ahead(site, crawls):
    calendar(site, lambda _: "")
    crawls.run("text", site(), exclude=r"m=\d{4}")
    assert [path for path in site.asked if re.search(r"\d{4}", path)] == []


def test_a_small_site_costs_no_extra_request(site, crawls):
    pages = [f"/page?n={n}" for n in range(45)]
    for n, page in enumerate(pages):
        site[page] = lambda _, n=n: f"<p>{word(n)}<p>{advertisement()}" + anchors(*pages[n + 1 : n + 2])
    crawls.run("text", site(pages[0]))
    assert sorted(site.asked) == sorted(pages)


def test_filters_with_counts_and_an_advertisement_end(site, crawls):
    colours = [word(n) for n in range(20)]

    def listing(visit):
        chosen = set(re.findall(r"(\w+)=1", visit.path))
        rng = random.Random(str(sorted(chosen)))
        wider = ((colour, "&".join(f"{each}=1" for each in sorted({*chosen, colour}))) for colour in colours)
        facets = "".join(
            f'<li><a href="/shop?{query}">{colour}</a> ({rng.randint(1, 9999)})' for colour, query in wider
        )
        return f"<ul>{facets}</ul><p>{advertisement()}</p>" if len(site.visits) < 4000 else ""

    site.otherwise = listing
    crawls.run("text", site("/shop"), scope="host")
    assert len(site.asked) < 3000


def test_filters_in_one_row_of_links_end(site, crawls):
    colours = [word(n) for n in range(20)]

    def listing(visit):
        chosen = set(visit.path.split("/")[2:]) - {""}
        wider = ((each, "/".join(sorted({*chosen, each}))) for each in colours if each not in chosen)
        row = " | ".join(f'<a href="/shop/{path}">{colour}</a>' for colour, path in wider)
        return f"<p>{row}</p>" + f'<a href="/shop/">{word(0)}</a> ' * len(chosen) if len(site.visits) < 3000 else ""

    site.otherwise = listing
    crawls.run("text", site("/shop/"))
    assert len(site.asked) < 2000


def test_an_event_that_repeats_for_ever_ends(site, crawls):
    calendar(site, lambda _: "", lambda month: f"<p><a href=/event/{9000 + month}>Choir, meeting {month + 7}</a></p>")
    months = site.otherwise
    site.otherwise = lambda visit: (
        f"<h1>Choir</h1><p>Meeting {number(visit) - 8993}, in the hall." if "/event" in visit.path else months(visit)
    )
    crawls.run("text", site())
    assert len(site.asked) < 500


def babble(path, folder):
    rng = random.Random(path)
    sentences = "".join(f"<p>{' '.join(word(rng.randrange(5000)) for _ in range(25))}</p>" for _ in range(2))
    onward = "".join(f"<li><a href={folder}{word(rng.random())}>{word(rng.random())}</a>" for _ in range(3))
    return f"<title>{word(path)}</title>{sentences}<ul>{onward}</ul>"


def test_a_tarpit_of_steady_words_ends_and_the_thread_beside_it_is_whole(site, crawls):
    thread = [f"/{word(n)}/" for n in range(500)]
    site.update({path: f"<p>{word(path)}</p>" + anchors(*thread[n + 1 : n + 2]) for n, path in enumerate(thread)})
    site["/"] = anchors("/maze/in", thread[0])
    site.otherwise = lambda visit: (
        babble(visit.path, "/maze/") if "/maze/" in visit.path and len(site.visits) < 3000 else Answer(status=404)
    )
    assert "/maze*" in crawls.run("text", site())
    assert stored(crawls, site) >= set(thread) and len(site.asked) < 1500


def test_a_not_found_page_with_a_random_article_makes_no_tarpit(site, crawls):
    pages = [f"/notes/{word(n)}" for n in range(450)]
    site.update({path: babble(path, "#") + anchors(*pages[n + 1 : n + 2]) for n, path in enumerate(pages)})
    site.otherwise = lambda _: babble(secrets.token_hex(), "/notes/")
    crawls.run("text", site(pages[0]))
    assert stored(crawls, site) >= set(pages)


@pytest.mark.parametrize("key", [lambda turn, _: turn, lambda turn, month: (turn, month)], ids=["ticker", "cache"])
def test_decoration_that_is_steady_for_a_while_ends(site, crawls, key):
    calendar(site, lambda month: f"<aside>Latest: {word(key(len(site.visits) // 23, month))}</aside>")
    crawls.run("text", site())
    assert len(site.asked) < 600


def test_a_list_that_moves_while_it_is_crawled_is_kept_whole(site, crawls):
    def answer(visit):
        first = 3 * (page := number(visit)) - len(site.visits) // 20
        names = "".join(f"<li>{word(n)}" for n in range(first, first + 3))
        return f"<ul>{names}</ul>" + anchors(*[f"/list?page={page + 1}"] * (page < 399))

    site.otherwise = answer
    crawls.run("text", site("/list?page=0"))
    assert "/list?page=399" in stored(crawls, site)


def test_a_killed_job_goes_no_further_into_a_trap_than_an_unbroken_one(site, crawls):
    calendar(site, lambda _: f"<p>{advertisement()}</p>")
    crawls.run("text", site())
    unbroken, answer, gate = len(stored(crawls, site)), site.otherwise, threading.Event()
    for month in (30, 80, 110, 140):
        site.otherwise = lambda visit, at=f"/cal?m={month}": (visit.path != at or gate.wait()) and answer(visit)
        process = crawls.start("text", site(), keywords="killed")
        wait_for(lambda: len(jobs := crawls.collection.jobs()) == 2 and jobs[1].counts.get("page", 0) > month)  # noqa: B023
        crawls.kill(process)
    gate.set()
    crawls.run("text", site(), keywords="killed")
    assert len(stored(crawls, site)) == unbroken
