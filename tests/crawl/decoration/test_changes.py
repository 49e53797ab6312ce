"""A recrawl reports real changes, and no decoration."""

import datetime
import random
import secrets

import pytest
from support.media import picture
from support.server import Answer, anchors, word

pytestmark = pytest.mark.usefixtures("lean", "no_screenshots")

PAGES = [f"/{word(n)}" for n in range(20)]


def changes(crawls, site, *options):
    return {(row["change"], row["url"].removeprefix(site.origin)) for row in crawls.rows("diff", *options)}


def wiki(site, decoration):
    """Returns the pages' texts, which the test may edit."""
    texts = {path: f"<p>{word(path)} opens on 5 March 2020.</p>" for path in ["/", *PAGES]}
    for path in texts:
        site[path] = lambda visit: f"<title>{visit.path}</title>{decoration(visit)}{texts[visit.path]}{anchors(*PAGES)}"
    site.otherwise = lambda visit: picture(visit.path) if ".png" in visit.path else Answer(status=404)
    return texts


def trace(site, visit):
    recent = [*PAGES, *(each.path for each in site.visits if each.path in PAGES)][-4:]
    return "<div class=trace>Trace: " + " » ".join(f'<a href="{path}">{path}</a>' for path in recent) + "</div>"


DECORATIONS = {
    "a hidden token": lambda *_: (
        f"<input type=hidden value={secrets.token_hex()}><script>t={secrets.randbits(40)}</script>"
    ),
    "a breadcrumb": trace,
    "a shuffled list": lambda *_: "<ol>" + "".join(f"<li>{each}" for each in random.sample(range(9), 9)) + "</ol>",
    "a quote": lambda *_: f"<p>{word(secrets.token_hex())} {word(secrets.token_hex())}</p>",
    "a banner": lambda *_: f"<div class=ad><img src=/{secrets.token_hex()}.png></div>",
    "a column": lambda *_: (
        "<table>"
        + "".join(f"<tr><td>{'Mill ' * n}<td>{secrets.token_hex(3)}<td>{n} Lane" for n in range(1, 6))
        + "</table>"
    ),
    "a clock": lambda *_: f"<footer>Generated at {datetime.datetime.now(datetime.UTC):%Y-%m-%d %H:%M:%S}</footer>",
    "an icon": lambda *_: '<svg><clipPath id="{0}"/><path clip-path="url(#{0})" d="M0 0h9v9z"/></svg>'.format(
        f":r{secrets.token_hex(3)}:"
    ),
}


@pytest.mark.parametrize("decoration", DECORATIONS)
def test_decoration_is_no_change_and_hides_none(site, crawls, decoration):
    texts = wiki(site, lambda visit: DECORATIONS[decoration](site, visit))
    crawls.run("site", site(), other_sites="false")
    site.visits.reverse()
    asked = len(site.visits)
    crawls.run("site", site(), other_sites="false")
    assert changes(crawls, site) == set()
    assert sum(each.path in texts for each in site.visits[asked:]) <= len(texts) + 12

    texts[PAGES[1]] = texts[PAGES[1]].replace("5 March", "6 March")
    texts[PAGES[-1]] += '<a href="http://elsewhere.test/"></a>'
    crawls.run("site", site(), other_sites="false")
    expected = {("changed", PAGES[1]), ("changed", PAGES[-1])}
    assert changes(crawls, site) == expected == changes(crawls, site, "3", "--against", "1")


def test_an_advertisement_at_any_position_among_paragraphs_is_no_change_and_hides_none(site, crawls):
    texts, chance = {path: [word((path, n)) for n in range(5)] for path in PAGES}, random.Random(1)

    def answer(visit):
        lines = list(texts[visit.path])
        if visit.path != PAGES[-1]:
            lines.insert(chance.randrange(6), f"Buy {word(secrets.token_hex())} {word(secrets.token_hex())}")
        return "".join(f"<p>{line}</p>" for line in lines)

    site.update({"/": anchors(*PAGES), **dict.fromkeys(PAGES, answer)})
    crawls.run("text", site())
    edited = PAGES[0], PAGES[12], PAGES[-1]
    for path in edited:
        texts[path][2] = "Closed"
    crawls.run("text", site())
    assert changes(crawls, site) == {("changed", path) for path in edited}


def test_a_price_where_other_pages_have_an_advertisement_is_a_change(site, crawls):
    prices = dict.fromkeys(PAGES[10:], 38)

    def answer(visit):
        last = f"Price: {prices[visit.path]} euros" if visit.path in prices else word(secrets.token_hex())
        return f"<p>{word(visit.path)}</p><p>{last}</p>"

    site.update({"/": anchors(*PAGES), **dict.fromkeys(PAGES, answer)})
    crawls.run("text", site())
    prices.update(dict.fromkeys(PAGES[15:], 42))
    crawls.run("text", site())
    assert changes(crawls, site) == {("changed", path) for path in PAGES[15:]}


def test_a_replaced_image_is_a_change_although_it_is_decoration_on_other_pages(site, crawls):
    images = [f"{path}.png" for path in PAGES]
    texts = wiki(site, lambda _: f"<aside><img src={random.choice(images)}></aside>")
    texts.update({path: f"<p><img src={path}.png></p>" for path in PAGES})
    for turn in range(2):
        site.update({path: picture(f"{path}{turn}") for path in images})
        crawls.run("site", site())
    assert changes(crawls, site) >= {("changed", path) for path in images}


def test_a_trap_hides_no_new_page_elsewhere(site, crawls):
    notices = ["/notice/2024-01-03"]
    site["/"] = lambda _: anchors("/day/0", *notices)
    site.otherwise = lambda visit: (
        anchors(f"/day/{int(visit.path[5:]) + 1}")
        if visit.path.startswith("/day")
        else f"Water off on {visit.path[8:]}"
    )
    crawls.run("text", site())
    notices.append("/notice/2024-01-04")
    crawls.run("text", site())
    assert changes(crawls, site) == {("changed", "/"), ("new", notices[1])}


def test_a_copy_that_differs_only_in_markup_is_stored_all_the_same(site, crawls):
    site["/"] = "<p>Quince</p><!-- first -->"
    crawls.run("site", site(), other_sites="false")
    site["/"] = "<p>Quince</p><!-- second -->"
    assert "1 differ from their last copy only in markup or decoration" in crawls.run(
        "site", site(), other_sites="false"
    )
    assert (changes(crawls, site), site.asked) == (set(), ["/", "/"])
    assert b"second" in crawls.command("show", site(), "--as", "raw").stdout


def test_a_site_that_has_changed_everywhere_is_asked_twice_for_only_a_few_pages(site, crawls):
    texts = wiki(site, lambda _: "")
    crawls.run("text", site())
    texts.update({path: f"{text}<p>Now with {word(path * 2)}</p>" for path, text in texts.items()})
    site.visits = []
    crawls.run("text", site())
    assert (len(changes(crawls, site)), len(site.asked)) == (len(texts), len(texts) + 5)
