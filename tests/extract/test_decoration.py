"""What a line says for itself, and where two responses show decoration."""

import calendar
import time

import pytest
from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract import css
from pigcrawl.extract.content.decoration import Line, learn, without_decoration
from pigcrawl.extract.content.statements import echo_of, statement, without_the_present
from pigcrawl.extract.html import inline
from pigcrawl.extract.html.page import read_blocks
from pigcrawl.extract.urls.chains import far_urls


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("Nothing on Thursday, March 5th, 2026 at 10:30", "nothing on"),
        ("Rien le 5 février 2026", "rien le"),
        ("2026-03-05T10:00:00Z 05.03.2026 3/2026 20260305 Thu 05 Mar; 2026年3月5日", "日"),
        ("Showing red for month 7", "showing for"),
        (f"John Smith 1873, met in {time.gmtime().tm_year}", "john smith 1873 met in"),
        ("Rain 0.1523 mm, wind 12, part 4711-22", "rain 0.1523 mm wind 12 part 4711 22"),
    ],
)
def test_a_statement_has_no_dates_and_no_echo_of_the_url(line, says):
    assert " ".join(statement(line, echo_of("http://a.test/shop?colour=Red&month=07"))) == says


@pytest.mark.parametrize(
    ("line", "is_the_present"),
    [
        ("Generated at 2026-03-05 10:31:07 +0000", True),
        ("Es ist der 6. März 2026, 00:01", True),
        ("Today is Thursday, 5 March 2026", True),
        ("Doors open on 2026-03-09 at 19:45", False),
        ("Posted 2025-11-20 10:31", False),
    ],
)
def test_only_the_time_of_the_request_is_left_out_of_a_comparison(line, is_the_present):
    moment = calendar.timegm(time.strptime("2026-03-05 10:31", "%Y-%m-%d %H:%M"))
    assert (without_the_present(line, moment) != line) == is_the_present


def lines(*texts):
    return [Line("p", tuple(text.split())) for text in texts]


@pytest.mark.parametrize(
    ("page", "left"),
    [
        (lambda own, random: [own, f"Tags: {random} {random}x"], ["a new post", "Tags:"]),
        (lambda own, random: [f"{own} {random}"], ["a new post"]),
        (lambda own, random: [f"id {random} {own} in {random}x seconds flat"], ["id a new post in seconds flat"]),
        (lambda own, random: [own, *(f"{random}{n} b{random} c{random} d{random}" for n in range(6))], ["a new post"]),
    ],
)
def test_a_rule_takes_the_decoration_and_leaves_the_content_beside_it(page, left):
    posts = ("one two three", "four five six", "seven eight nine")
    rules = learn([(lines(*page(own, f"k{n}")), lines(*page(own, f"m{n}"))) for n, own in enumerate(posts)], 2)
    assert [" ".join(words) for words in without_decoration(lines(*page("a new post", "z")), rules) if words] == left


def test_a_real_edit_between_two_requests_makes_no_rule():
    steady = lines("first post", "second post")
    assert learn([(steady, steady), (steady, [*steady, *lines("third post")]), (steady, steady)], 2) == []


def test_blocks_know_their_place_and_the_numbers_that_only_lead_on():
    html = (
        '<main><div class="post post-17"><p>Rain <b>12</b> mm <a href="?page=8">Page 8</a></p></div>'
        '<ul id=f3a9><li><a href="?page=7&red=1">Red</a> (12)<li><a href="#p4711">4711</a></ul><img src=a.png></main>'
    )
    blocks = read_blocks(html.encode(), "http://a.test/list?page=7", "text/html").blocks
    assert ("main img", "http://a.test/a.png", True, None) in [block[:4] for block in blocks]
    assert [(place, text, plain) for place, text, is_url, plain, *_ in blocks if not is_url] == [
        ("main>div.post>p", "Rain 12 mm Page 8", "Rain 12 mm Page"),
        ("main>ul>li", "Red (12)", "Red ( )"),
        ("main>ul>li", "4711", None),
    ]


@pytest.mark.parametrize(
    ("path", "link", "far"),
    [
        ("/t?id=7&start=40", "/t?id=7&start=60", "/t?id=7&start=1000000000"),
        ("/cal/2026/02/28", "/cal/2026/03/01", "/cal/8004/02/28"),
        ("/cal?m=5&y=2026", "/cal?m=6&y=2026", "/cal?m=5&y=8004"),
        ("/?after=1700000000", "/?after=1700000500", "/?after=1700000000000"),
        ("/topic/2001", "/topic/2002", "/topic/999999750"),
        ("/topic/9", "/topic/8", None),
    ],
)
def test_a_far_url_is_where_no_real_page_can_be(path, link, far):
    assert far_urls(f"http://a.test{path}", [f"http://a.test{link}"])[:1] == [f"http://a.test{far}"] * bool(far)


def test_an_inline_svg_is_the_same_whatever_its_generated_ids():
    def file(name):
        svg = (
            f'<svg id="chart{name}" aria-labelledby="t{name}"><title id="t{name}">Map</title>'
            f'<style>#chart{name} path {{fill: #fff}}</style><clipPath id="{name}"/>'
            f'<path id="France" clip-path="url(#{name})" d="M0 0h9"/><use href="#{name}"/></svg>'
        )
        return inline.svg_file(LexborHTMLParser(svg).css_first("svg"))

    assert file("k4x") == file("9f3a")
    assert b'id="France" clip-path="url(#svg-id-2)"' in file("k4x") and b"#svg-id-0 path {fill: #fff}" in file("k4x")


def test_a_background_that_an_inline_image_replaces_is_not_requested():
    rules = (
        b"a{background:url(old.png);background:url(data:image/png;base64,AA);cursor:url(c.png)}b{background:url(b.png)}"
    )
    assert [url for url, _ in css.read_stylesheet(rules, "http://a.test/")] == [
        "http://a.test/c.png",
        "http://a.test/b.png",
    ]
