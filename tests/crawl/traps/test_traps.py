"""A crawl ends by itself, and real content is never taken for a trap."""

import datetime
import re
import secrets
from urllib.parse import parse_qsl, urlencode

import pytest
from sqlalchemy import update
from support.media import picture
from support.server import Answer, anchors, moved, word

from pigcrawl.store.catalog import models

pytestmark = pytest.mark.usefixtures("lean", "no_screenshots")

MONTHS = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre".split()  # noqa: SIM905


def number(visit):
    return int(re.findall(r"-?\d+", visit.path)[-1])


def all_stored(crawls, site, paths):
    outcomes = crawls.outcomes(site)
    return {outcomes.get(path) for path in paths} == {"stored"}


def traps(crawls):
    return {row["trap"] for row in crawls.collection.report()} - {None}


def day(visit):
    return datetime.date(2026, 1, 1) + datetime.timedelta(number(visit))


@pytest.mark.parametrize(
    "says",
    [
        lambda visit: f"<h1>{day(visit):%A, %B %d}</h1>Nothing on {day(visit):%a %d %b}. Request {secrets.token_hex()}",
        lambda visit: f"Nothing. ID: {secrets.token_urlsafe(16)} <a href=/{day(visit)}.ics>Export</a>",
        lambda visit: f"<h1>{day(visit).day} {MONTHS[day(visit).month - 1]} {day(visit).year}</h1>Rien.",
        lambda visit: (
            f'<img src="/logo.png?t={secrets.token_hex()}"><a href="http://a.test/share?u={visit.path}">x</a>'
        ),
    ],
)
@pytest.mark.parametrize("spider", ["text", "site"])
def test_a_calendar_is_cut_whatever_it_varies(site, crawls, says, spider):
    site["/"] = anchors("/day/0")
    site.otherwise = lambda visit: (
        says(visit) + anchors(f"/day/{number(visit) + 1}")
        if visit.path.startswith("/day")
        else Answer(f"BEGIN:VCALENDAR {visit.path}", "text/calendar")
    )
    crawls.run(spider, site(), other_sites="false")
    assert 100 < sum(path.startswith("/day") for path in site.asked) < 200
    assert f"127.0.0.1:{site.port}/day/#" in traps(crawls)


def test_a_job_that_was_stopped_after_its_last_page_does_not_go_back_into_a_trap(site, crawls):
    site["/"] = anchors("/day/0")
    site.otherwise = lambda visit: f"<p>Nothing on day {number(visit)}</p>" + anchors(f"/day/{number(visit) + 1}")
    crawls.run("site", site(), depth=1000)
    with crawls.collection.catalog.writing() as connection:
        connection.execute(update(models.jobs).values(status="stopped"))
    site.visits = []
    assert "Job 1 finished" in crawls.run("site", site(), depth=1000)
    assert site.visits == []


def test_the_summary_says_how_to_let_a_pattern_through(site, crawls):
    site["/"] = anchors("/reading?n=0")
    site.otherwise = lambda visit: "No reading" + anchors(f"/reading?n={min(number(visit) + 1, 249)}")
    [argument] = re.findall(r"allow_traps='(.*)'", crawls.run("text", site()))
    assert argument == f"127.0.0.1:{site.port}/reading?n"
    crawls.run("text", site(), allow_traps=argument)
    assert all_stored(crawls, site, (f"/reading?n={n}" for n in range(250)))
    assert (len(crawls.collection.jobs()), traps(crawls)) == (1, set())


@pytest.mark.parametrize("spider", ["images", "text"])
def test_a_long_comic_is_never_cut(site, crawls, spider):
    site.update({f"/{n}": f"Comic <img src=/strip{n}.png>" + anchors(min(n + 1, 259)) for n in range(260)})
    site.update({f"/strip{n}.png": picture(n) for n in range(260)})
    crawls.run(spider, site("/0"))
    assert all_stored(crawls, site, (f"/{n}" for n in range(260)))


@pytest.mark.parametrize(
    "post",
    [
        lambda n: f"<img src='/strip.php?date={datetime.date(2004, 1, 1) + datetime.timedelta(n)}'>",
        lambda n: "<img src=strip.png>",
        lambda n: f"<img src=/random-encounter-{n}.png>",
        lambda n: f"<a href='http://video.test/watch?v={word(n)}'>Watch</a>",
    ],
)
def test_pages_that_differ_only_in_what_is_not_fetched_are_never_cut(site, crawls, post):
    site.update({f"/{n}/": post(n) + anchors(f"/{min(n + 1, 149)}/", "/") for n in range(150)})
    site["/"] = anchors("/0/")
    crawls.run("text", site())
    assert all_stored(crawls, site, (f"/{n}/" for n in range(150)))


def test_a_long_thread_is_never_cut(site, crawls):
    pages = [f"/topic?start={n}" for n in range(260)]
    site.update({page: f"<p>Agreed, {word(n)}" + anchors(*pages[n : n + 2]) for n, page in enumerate(pages)})
    crawls.run("text", site(pages[0]))
    assert all_stored(crawls, site, pages)


def test_a_list_is_never_cut_although_its_entries_are_known(site, crawls):
    entries, lists = [f"/entry/{n}" for n in range(250)], [f"/list?page={n}" for n in range(250)]
    site.add_pages(*entries)
    site.update({page: anchors(entries[n], *lists[n : n + 2]) for n, page in enumerate(lists)})
    site["/"] = anchors(*entries, lists[0])
    crawls.run("text", site())
    assert all_stored(crawls, site, lists)


def test_pages_that_differ_only_in_numbers_are_kept_if_a_real_page_lists_them(site, crawls):
    tables = [f"/station/{n}" for n in range(250)]
    site.update({"/": anchors(*tables), **{page: f"Rain {n * 3} mm" for n, page in enumerate(tables)}})
    crawls.run("text", site())
    assert all_stored(crawls, site, tables)


def test_real_pages_behind_many_deleted_ones_are_found(site, crawls):
    posts = [f"/post/{n}" for n in range(300)]
    site.update({"/": anchors(*posts), **dict.fromkeys(posts[:200], "This post was removed.")})
    site.add_pages(*posts[200:])
    crawls.run("text", site())
    assert all_stored(crawls, site, posts[200:])


def test_real_pages_under_many_bare_folders_are_found(site, crawls):
    folders = [f"/files/{word(n)}/" for n in range(260)]
    site.update({"/": anchors("files/"), "/files/": anchors(*folders)})
    for folder in folders:
        site.update({folder: anchors("inner/"), f"{folder}inner/": anchors("page")})
        site.add_pages(f"{folder}inner/page")
    crawls.run("text", site())
    assert all_stored(crawls, site, (f"{folder}inner/page" for folder in folders))


@pytest.mark.parametrize(
    ("address", "chosen"),
    [
        (lambda tags: "/shop?" + urlencode(dict.fromkeys(tags, 1)), lambda path: dict(parse_qsl(path[6:]))),
        (lambda tags: "/shop/" + "/".join(tags), lambda path: path.split("/")[2:]),
        (lambda tags: "/" + "-".join(["shop", *tags]), lambda path: path.split("-")[1:]),
    ],
)
def test_filters_that_combine_are_cut_beside_a_long_thread(site, crawls, address, chosen):
    tags = [word(n) for n in range(20)]
    items, thread = [f"/item/{tag}" for tag in tags], [f"/thread/{n}" for n in range(60)]
    site.add_pages(*items)
    site.update({page: word(page) + anchors(*thread[n : n + 2]) for n, page in enumerate(thread)})
    site["/"] = anchors(thread[0], *(address([tag]) for tag in tags))

    def listing(visit):
        now = set(chosen(visit.path))
        wider = (address(sorted({*now, tag})) for tag in tags)
        return f"Showing {', '.join(now)}" + anchors(*(f"/item/{tag}" for tag in now), *wider)

    site.otherwise = listing
    crawls.run("text", site())
    assert all_stored(crawls, site, [*items, *thread])
    # A million combinations exist. How many are under way when the pattern is cut depends on the machine's load.
    assert len(site.asked) < 2000


def test_a_section_that_yields_is_not_cut_with_the_rest_of_its_site(site, crawls):
    items, filters = [f"/item/{word(n)}" for n in range(6)], [f"/shop-{word(n)}" for n in range(900)]
    site.add_pages(*items)
    site.update({"/": anchors("/a"), "/a": anchors(*items[:5], *filters[:450], items[5], *filters[450:])})
    site.otherwise = lambda visit: "Nothing matches"
    crawls.run("text", site())
    assert all_stored(crawls, site, items)
    assert traps(crawls) == {f"127.0.0.1:{site.port}/*"}


@pytest.mark.parametrize(
    ("page", "most"),
    [
        (lambda _: "Welcome <img src=img/a.png>" + anchors("shop/", "about/", "help/faq.html"), 60),
        (lambda visit: f"Nothing at {visit.path}, at {visit.time}" + anchors("shop/", "about/"), 400),
        (lambda _: "Welcome" + anchors(*(f"/{secrets.token_hex(8)}" for _ in range(3))), 400),
        (lambda visit: anchors(f"/sign?back={visit.path[-4000:]}x"), 150),
    ],
)
def test_a_site_that_answers_anything_is_cut(site, crawls, page, most):
    site.otherwise = page
    crawls.run("text", site())
    assert (crawls.status, len(site.asked) < most) == ("finished", True), len(site.asked)


@pytest.mark.parametrize(("frames", "most"), [(1, 10), (3, 400)])
def test_frames_that_nest_without_end_are_cut(site, crawls, frames, most):
    site.otherwise = lambda _: "".join(f"<iframe src=/{secrets.token_hex(8)}></iframe>" for _ in range(frames))
    crawls.run("text", site())
    assert traps(crawls) and len(site.asked) < most


def test_session_ids_and_tracking_make_no_new_address(site, crawls):
    def forum(visit):
        sid = secrets.token_hex(16)
        if "sid=" not in visit.path:
            return moved(f"{visit.path}{'&' if '?' in visit.path else '?'}sid={sid}")
        issued.append(sid)
        topics = (f"/view?t={n}&amp;sid={sid}&amp;utm_source={n}" for n in range(3))
        return word(visit.path[:9]) + anchors(f"/?sid={sid}", *topics)

    issued, site.otherwise = [], forum
    log = crawls.run("text", site(), "-L", "DEBUG")
    assert crawls.outcomes(site) == dict.fromkeys(["/", "/view?t=0", "/view?t=1", "/view?t=2"], "stored")
    assert len(site.asked) == 5
    assert not any(sid.encode() in crawls.stored_bytes() + log.encode() for sid in issued)
    assert crawls.collection.text(site("/view?utm_medium=mail&t=1")).startswith(word("/view?t=1"))


def test_action_and_sign_out_links_are_named_and_never_asked_for(site, crawls):
    real = ["/print/7", "/docs/api/logout"]
    site["/"] = anchors("posting.php?mode=quote&p=1", "wiki?title=A&printable=yes", "account/logout", *real)
    site.add_pages(*real)
    log = crawls.run("text", site())
    assert sorted(site.asked) == sorted(["/", *real])
    assert "2 allow_traps=action-links" in log and "1 allow_traps=sign-out-links" in log
    crawls.run("text", site(), allow_traps="all")
    assert traps(crawls) == {"sign-out-links"}


def test_a_soft_404_is_a_broken_link_and_replaces_no_copy(site, crawls):
    about = f"<title>404 Not Found</title><p>{'This status means that a page is missing. ' * 20}"
    site.update({"/": anchors("a", "status", "b.pdf"), "/a": "Apple", "/status": about, "/b.pdf": b"%PDF-1.4 %%EOF"})
    crawls.run("site", site())
    site["/a"] = "<title>Page not found | Orchard</title>Sorry." + anchors("more/")
    site["/b.pdf"] = Answer("<html>Please try later" + anchors("/"))
    crawls.run("site", site())
    assert crawls.outcomes(site) == {
        "/": "unchanged",
        "/a": "failed soft_404",
        "/status": "unchanged",
        "/b.pdf": "failed wrong_type",
    }
    assert crawls.found(site, "apple") == ["/a"]
