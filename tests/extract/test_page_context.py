"""The words that a picture gets from its page."""

import pytest

from pigcrawl.extract.html.page import read_page

SITE = "http://site.test/"


def contexts(html, field):
    sightings = read_page(html.encode(), SITE).sightings
    return {sighting["url"].removeprefix(SITE): sighting["context"].get(field) for sighting in sightings}


def test_every_field():
    html = """<h2>Waders</h2><figure><a href=/item title="More"><img src=Grey%20heron.png alt=Alt title=Title> Open</a>
        <figcaption>At <b>dusk</b></figcaption></figure>"""
    [sighting] = read_page(html.encode(), SITE).sightings
    assert sighting["context"] == {
        "alt": "Alt",
        "title": "Title",
        "link_text": "Open",
        "link_title": "More",
        "caption": "At dusk",
        "heading": "Waders",
        "nearby": "Open",
        "file_name": "Grey heron.png",
        "detail_url": f"{SITE}item",
    }


@pytest.mark.parametrize(
    ("field", "html"),
    [
        ("caption", "<figure><figcaption>One</figcaption><img src=a></figure><figure><img src=b><figcaption>Two"),
        ("caption", "<div><img src=a><p class=wp-caption-text>One</div><div><img src=b><p class=Caption>Two</div>"),
        ("caption", "<table><tr><td><img src=a><td><img src=b><tr><td>One<td>Two</table>"),
        ("caption", "<center><img src=a><br>One<hr><a href=x><img src=b></a><br>Two</center>"),
        ("caption", "<a data-caption='<b>One</b>'><img src=a></a><img src=b data-title=Two>"),
        ("heading", "<h1>All</h1><div><img src=a><h3>One</h3></div><div><img src=b><h3>Two</h3></div>"),
        ("heading", "<h2>One</h2><p><img src=a><h2>Two</h2><p><img src=b><h2>Three</h2>"),
        ("nearby", "<ul><li><span><img src=a></span><p>One</p><li><p>Two</p><img src=b></ul>"),
        ("nearby", "<div style='background:url(a)'>One</div><div style='background:url(b)'>Two</div>"),
        ("alt", "<picture><source srcset=a><img alt=One></picture><div aria-label=Two style='background:url(b)'>"),
        ("alt", "<img alt=One data-src=a><noscript><img alt=Two src=b></noscript>"),
        ("link_text", "<a href=a.mp3>One</a><a href=get?file=b.pdf>Two</a>"),
    ],
)
def test_each_picture_gets_its_own_words(field, html):
    assert list(contexts(html, field).values()) == ["One", "Two"]


def test_a_full_size_file_inherits_its_thumbnails_words():
    html = "<figure><a href=big.jpg><img src=small.jpg alt=Heron></a><figcaption>At dusk</figcaption></figure>"
    assert contexts(html, "alt") == {"small.jpg": "Heron", "big.jpg": "Heron"}
    assert contexts(html, "caption") == {"small.jpg": "At dusk", "big.jpg": "At dusk"}


def test_nearby_text_is_the_closest_whole_words():
    before, after = " ".join(f"b{n}" for n in range(900)), " ".join(f"a{n}" for n in range(900))
    words = contexts(f"<p>{before}</p><img src=x><p>{after}</p>", "nearby")["x"].split()
    assert {"b899", "a0"} <= set(words) <= {*before.split()[-100:], *after.split()[:100]}


def test_a_picture_shown_twice_keeps_both_contexts():
    page = read_page(b"<p><img src=a alt=One><p><img src=a alt=Two>", SITE)
    assert [sighting["context"]["alt"] for sighting in page.sightings] == ["One", "Two"]
