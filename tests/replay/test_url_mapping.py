"""What replay changes in a stored file, and what it leaves."""

import pytest

from pigcrawl.replay import rewriting
from pigcrawl.replay.origins import Origin

ORIGIN, CDN = Origin("r", "https://a.test"), "//r/__replay__/https/cdn.test"


def rewritten(html):
    return rewriting.page(html.encode(), ORIGIN, {}).decode().partition('page.js"></script>')[2]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<IMG SRC = 'HTTP://www.A.test:80/é.png' alt=\"a > b\">", "<IMG SRC = '//r/é.png' alt=\"a > b\">"),
        ("<img src=//cdn.test?a&amp;b>", f"<img src={CDN}/?a&amp;b>"),
        ('<img srcset="//cdn.test/a,b 1x,//a.test/c 2x">', f'<img srcset="{CDN}/a,b 1x,//r/c 2x">'),
        ('<img src="https&#x3A;&#x2F;&#x2F;cdn.test&#x2F;a">', f'<img src="{CDN}/a">'),
        ('<p style="background: url(&quot;//cdn.test/a&quot;)">', f'<p style="background: url(&quot;{CDN}/a&quot;)">'),
        ("<style>@import '//cdn.test/a';</style>", f"<style>@import '{CDN}/a';</style>"),
        ('<link href="/a.css" integrity="sha256-x">', '<link href="/a.css" >'),
        ('<meta http-equiv="Content-Security-Policy" content="x"><meta name=referrer content=never>', ""),
        (
            '<script type="importmap">{"a": "//cdn.test/a"}</script>',
            f'<script type="importmap">{{"a": "{CDN}/a"}}</script>',
        ),
        (
            "<script>self !== top; window.top == window</script>",
            "<script>self !== __replayTop; window.__replayTop == window</script>",
        ),
    ],
)
def test_what_changes(html, expected):
    assert rewritten(html) == expected


@pytest.mark.parametrize(
    "html",
    [
        "<p>See https://a.test/ and url(https://a.test/a.png)",
        '<a href="https://b.test/">',
        '<script>show("self !== top")</script><script type="text/plain">self !== top</script>',
        '<input value="https://a.test/"><!-- <img src="//cdn.test/a"> -->',
        '<textarea><img src="//cdn.test/a"></textarea>',
        """<script>const a = '<img src="//cdn.test/a">', b = box.top == self, c = stop === window</script>""",
    ],
)
def test_what_stays(html):
    assert rewritten(html) == html


def test_our_script_comes_after_the_doctype_in_any_encoding():
    for encoding in ("shift_jis", "utf-16"):
        page = rewriting.page(
            "<!-- 鷺 --><!DOCTYPE html><html lang=ja>\n<head><title>鷺</title>".encode(encoding), ORIGIN, {}
        )
        text = page.decode(encoding.replace("16", "8-sig"))
        assert text.startswith("<!-- 鷺 --><!DOCTYPE html><html lang=ja>\n<head><script") and text.endswith(
            "鷺</title>"
        )


@pytest.mark.parametrize(
    "unit", ["<a ", '<a b="', "<!--", "<script>", "<a =", "<style>url( ", '<script type=importmap>"', "<img srcset=', "]
)
def test_markup_that_never_closes_is_read_to_its_end(unit):
    assert len(rewriting.page(unit.encode() * 200_000, ORIGIN, {})) >= 200_000 * len(unit)


def test_a_playlist_names_only_the_stored_rendition():
    variants = (
        "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nlow.m3u8\n#EXT-X-STREAM-INF:BANDWIDTH=9\nhttps://cdn.test/high.m3u8\n"
    )
    made = rewriting.playlist(variants.encode(), ORIGIN, lambda url: "high" in url).decode()
    assert made.split() == ["#EXTM3U", "#EXT-X-STREAM-INF:BANDWIDTH=9", f"{CDN}/high.m3u8"]
