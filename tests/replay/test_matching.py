"""Which stored response a request gets."""

import json
from datetime import UTC, datetime

import pytest

from pigcrawl.extract.urls import identity
from pigcrawl.replay import matching
from pigcrawl.replay.source import Stored

SEEN = datetime(2026, 5, 1, 12)
NOW, DAY = int(SEEN.replace(tzinfo=UTC).timestamp()), 86400
SITE = "https://a.test"


class Source(list):
    def get(self, urls):
        return [each for each in self if each.url in urls]

    def variants(self, bases, word):
        return [each for each in self if each.url.partition("#")[0].partition("?")[0] in bases and word in each.url]


def source(*paths, is_page=False):
    return Source(Stored(SITE + path, SEEN, file=path, is_page=is_page) for path in paths)


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("/d?a=1&b=2", "/d?b=2&a=1"),
        ("/d?_=1", "/d?_=2"),
        ("/d", "/d?nocache=x7"),
        (f"/d?when={NOW}123&page=2", f"/d?page=2&when={NOW + 400 * DAY}456"),
        (f"/d?since={NOW - 7 * DAY}", f"/d?since={NOW - 7 * DAY + 95}"),
        ("/d?at=2026-05-01T12:00:03.120Z", "/d?at=2026-05-01T12:04:00.000Z"),
        (f"/d?{NOW}000", f"/d?{NOW + 9}111"),
        ("/d?x=0.7238461092837465", "/d?x=0.11223344556677889"),
        ("/d?r=k3j2h1g0f", "/d?r=9zq8w7e6"),
        ("/d?jsoncallback=jQuery1_2", "/d?jsoncallback=jQuery3_4"),
        ("/app.js?v=1", "/app.js"),
        ("/d?q=a%20b", "/d?q=a+b"),
        ("/caf%c3%a9", "/caf%C3%A9"),
        ("/d?a=1", "/d?a=1&utm_source=mail&PHPSESSID=0123456789abcdef"),
        ("/#/fees", "/"),
    ],
)
def test_a_request_is_matched(stored, asked):
    assert matching.find(source(stored, "/d?other=1"), SITE + asked).url == SITE + stored


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("/d?page=1", "/d?page=2"),
        ("/d?page=1", "/d"),
        ("/d?page=1&_=5", "/d?page=2&_=5"),
        ("/d?id=a1b2c3d4e5", "/d?id=f6a7b8c9d0"),
        ("/d?t=10001", "/d?t=10002"),
        ("/d?v=dQw4w9WgX", "/d?v=9bZkp7q19"),
        (f"/d?before={NOW - 40000}", f"/d?before={NOW - 30000}"),
        (f"/d?before={NOW}", f"/d?before={NOW - 40000}"),
        ("/d?lng=0.127758", "/d?lng=0.131002"),
        ("/d?a=1&a=2", "/d?a=2&a=1"),
        ("/avatar.png?user=5", "/avatar.png?user=6"),
    ],
)
def test_another_request_is_not(stored, asked):
    assert matching.find(source(stored), SITE + asked) is None


def test_a_parameter_that_may_choose_the_content_is_not_noise():
    assert matching.find(source("/watch?v=dQw4w9WgX", is_page=True), f"{SITE}/watch?v=9bZkp7q19") is None
    assert matching.find(source("/a.js?v=1", "/a.js?v=2"), f"{SITE}/a.js?v=3") is None


def test_the_other_spellings_of_a_site_come_second():
    both = Source(Stored(f"{origin}/", SEEN) for origin in ("http://www.a.test", SITE))
    assert matching.find(both, f"{SITE}/").url == f"{SITE}/"
    assert matching.find(Source(both[:1]), f"{SITE}/").url == "http://www.a.test/"


def test_a_page_gets_a_query_that_is_not_known_to_matter():
    pages = source("/search.html", "/index.php", "/index.php?title=Heron", is_page=True)
    assert matching.find_page(pages, f"{SITE}/search.html?q=heron").url == f"{SITE}/search.html"
    assert matching.find_page(pages, f"{SITE}/index.php?title=Egret") is None


def form(boundary, day):
    return f'--{boundary}\r\nContent-Disposition: form-data; name="day"\r\n\r\n{day}\r\n--{boundary}--\r\n'


@pytest.mark.parametrize(
    ("stored", "same", "other"),
    [
        ("day=7&_=1", "_=2&day=7", "day=6&_=1"),
        (json.dumps({"day": 7, "at": NOW}), json.dumps({"at": NOW + 60, "day": 7}), json.dumps({"day": 6, "at": NOW})),
        (form("abc", 7), form("xyz", 7), form("abc", 6)),
        tuple(json.dumps({"sort": {name: {"order": "up"}}}) for name in ("price", "price", "date")),
        ("seven", "seven", "six"),
    ],
)
def test_a_post_is_matched_by_its_body(stored, same, other):
    posts = Source([Stored(identity.within(f"{SITE}/api", stored.encode()), SEEN, posted=stored.encode())])
    found = [matching.find(posts, f"{SITE}/api", body) for body in (same.encode(), other.encode(), None)]
    assert found == [posts[0], None, None]
