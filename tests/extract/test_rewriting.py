"""Pointing a page, a stylesheet or a playlist to its copies."""

from html import unescape

import pytest

from pigcrawl.extract import css, playlists
from pigcrawl.extract.rewrite import rewriting

URL = "http://a.test/x/page"
SHOWN = 'style="opacity:1;visibility:visible;filter:none"'


def locate(url, role):
    return None if "gone" in url else url.replace("http://a.test", "/copy")


class Copies:
    locate = staticmethod(locate)

    def link(self, url, fragment):
        return {"href": f"{url}|{fragment}"}

    def stored(self, url):
        return None if "gone" in url else url.replace("#/alias?id=late", "#/fees").removesuffix("#/place")

    def drawing(self, url):
        return locate(url, None) and '<?xml version="1.0"?><svg style="display:none"><g id="d" fill="url(#e)"/></svg>'


def rewritten(body, **options):
    html = rewriting.rewrite(b"<body>" + body.encode(), URL, "text/html; charset=utf-8", Copies(), **options)
    return html.partition("<body>")[2].partition("</body>")[0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "<img src=a onerror=go() crossorigin><script>go()</script><template><a onclick=go()></a></template>",
            '<img src="/copy/x/a">',
        ),
        ("<base href=/b/><img src=a>", '<img src="/copy/b/a">'),
        ("<a href=#/fees#late>B</a>", '<a href="http://a.test/x/page#/fees|late">B</a>'),
        ("<a href=#/alias?id=late>B</a>", '<a href="http://a.test/x/page#/fees|late">B</a>'),
        ("<a href=#!gone>B</a><a href=#/>C</a>", '<a href="http://a.test/x/page#!gone|">B</a><a href="#">C</a>'),
        ("<a href=#/gone id=/gone>B</a>", '<a id="/gone" href="#/gone">B</a>'),
        ("<a href=b#/gone>B</a>", '<a href="http://a.test/x/b|/gone">B</a>'),
        ("<a href=b#/place>B</a>", '<a href="http://a.test/x/b|/place">B</a>'),
        ("<a href=b.pdf#!2>B</a>", '<a href="http://a.test/x/b.pdf|!2">B</a>'),
        ("<img src=gone alt=Heron>", '<img alt="Heron">'),
        ("<img src=gone srcset='gone 1x, b 2x, /c,d 3x'>", '<img srcset="/copy/x/b 2x, /copy/c,d 3x">'),
        ("<picture><source srcset=gone><img src=a></picture>", '<picture><img src="/copy/x/a"></picture>'),
        ("<img src=blank.gif data-src=a>", f'<img src="/copy/x/a" data-src="a" {SHOWN}>'),
        ("<img src=a data-zoom-src=b>", f'<img src="/copy/x/a" data-zoom-src="b" {SHOWN}>'),
        ("<img src=data:, data-src=gone>", f'<img src="data:," data-src="gone" {SHOWN}>'),
        ("<img data-srcset='a 9w'>", f'<img data-srcset="a 9w" srcset="/copy/x/a 9w" src="/copy/x/a" {SHOWN}>'),
        (
            "<p><img data-src=a><noscript><img src=a></noscript></p>",
            f'<p><img data-src="a" src="/copy/x/a" {SHOWN}></p>',
        ),
        ("<noscript><img src=a></noscript>", '<noscript><img src="/copy/x/a"></noscript>'),
        ("<p data-bg=a.png></p>", '<p data-bg="a.png" style="background-image:url(&quot;/copy/x/a.png&quot;)"></p>'),
        ("<amp-img src=a></amp-img>", '<img src="/copy/x/a">'),
        (
            "<object data=a.svg>Old</object><object data=b.swf>Kept</object>",
            '<img data="a.svg" src="/copy/x/a.svg">Kept',
        ),
        ("<video autoplay poster=a><source src=gone></video>", '<video poster="/copy/x/a" controls=""></video>'),
        ("<a href='../b?c=1#d' target=_blank ping=e>B</a>", '<a href="http://a.test/b?c=1|d">B</a>'),
        ("<a href=page#top>B</a><a href=#>C</a>", '<a href="#top">B</a><a href="#">C</a>'),
        ("<a href=' JavaScript:go()'>B</a><a href=mailto:b@a.test>C</a>", '<a>B</a><a href="mailto:b@a.test">C</a>'),
        ("<link rel=preconnect href=b><link rel=stylesheet href=gone>", '<link rel="stylesheet">'),
        (
            "<svg><image xlink:href=a /><use href=#b /></svg>",
            '<svg><image xlink:href="/copy/x/a"></image><use href="#b"></use></svg>',
        ),
        (
            "<svg><a xlink:href=b></a><use xlink:href=gone /></svg>",
            '<svg><a href="http://a.test/x/b|"></a><use></use></svg>',
        ),
        ("<style>a > b { background: url(a) }</style>", "<style>a > b { background: url(/copy/x/a) }</style>"),
        (r"<style>a { b: url(a) '\3c/style>' }</style>", r'<style>a { b: url(/copy/x/a) "<\/style>" }</style>'),
    ],
)
def test_a_page(body, expected):
    assert rewritten(body) == expected


def test_documents_within_a_page_are_rewritten_too():
    body = "<iframe srcdoc='<img src=a>'></iframe><p><template shadowrootmode=open><img src=b></template>"
    html = rewritten(body)
    assert "img src=&quot;/copy/x/a&quot;" in html
    assert '<p><template shadowrootmode="open"><img src="/copy/x/b"></template></p>' in html


def test_borrowed_shapes_are_copied_into_the_page_once():
    html = rewritten("<svg><use href=s.svg#d /><use xlink:href=s.svg#d /></svg>")
    assert html.count('href="#sprite0-d"') == 2
    assert html.count('<defs><svg><g id="sprite0-d" fill="url(#sprite0-e)">') == 1


@pytest.mark.parametrize(
    "body", ["<meta http-equiv=Refresh content='0; url=gone#b'>", "<iframe src=gone#b></iframe>", "<embed src=gone#b>"]
)
def test_what_would_load_by_itself_and_cannot_becomes_a_link(body):
    assert '<a href="http://a.test/x/gone|b">' in unescape(rewritten(body))


def test_a_rendered_page_does_not_ask_for_javascript():
    assert rewritten("<noscript>Turn it on</noscript>Here", is_rendered=True) == "Here"


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("@import 'a' print; b { content: 'c' }", "@import \"/copy/x/a\" print; b { content: 'c' }"),
        (
            "@media print { a { b: URL( 'c#d' ) url(gone) } }",
            '@media print { a { b: URL( "/copy/x/c#d" ) url(data:text/css,) } }',
        ),
        ("a { b: image-set('c' 1x type('image/avif')) }", 'a { b: image-set("/copy/x/c" 1x type("image/avif")) }'),
        (r"a { b: url(c\ \(1\).png) }", r"a { b: url(/copy/x/c%20\(1\).png) }"),
        ("@namespace url(http://a.test/); a { b: url(#c) url(data:,d) }", None),
    ],
)
def test_a_stylesheet(rules, expected):
    assert css.rewrite(rules, URL, locate) == (expected or rules)


def test_a_stylesheet_in_an_old_encoding():
    assert "é" in css.rewrite_stylesheet('@charset "latin1"; a { content: "é" }'.encode("latin1"), URL, "", locate)


def test_a_playlist_loses_the_renditions_that_were_not_kept():
    lines = ["#EXTM3U", '#EXT-X-MEDIA:TYPE=AUDIO,URI="{}"', "#EXT-X-STREAM-INF:BANDWIDTH=2", "{}", ""]
    written = "\n".join(lines).format("a", "b") + '#EXT-X-STREAM-INF:BANDWIDTH=1\ngone\n#EXT-X-MEDIA:URI="gone"'
    assert playlists.rewrite_playlist(written.encode(), URL, locate) == "\n".join(lines).format(
        "/copy/x/a", "/copy/x/b"
    )


@pytest.mark.parametrize(
    ("line", "is_kept"),
    [
        ('#EXT-X-KEY:METHOD=AES-128,URI="data:text/plain;base64,AAECAwQFBgcICQoLDA0ODw==",IV=0x01', True),
        ('#EXT-X-SESSION-KEY:METHOD=SAMPLE-AES,URI="skd://key/7",KEYFORMAT="com.apple.streamingkeydelivery"', True),
        ('#EXT-X-KEY:METHOD=SAMPLE-AES,URI="urn:uuid:7"', True),
        ('#EXT-X-MAP:URI="DATA:video/mp4;base64,AAAA"', True),
        ("#EXTINF:1,\ndata:text/vtt,WEBVTT", True),
        ('#EXT-X-KEY:METHOD=AES-128,URI="file:///key"', False),
        ('#EXT-X-KEY:METHOD=AES-128, URI="gone"', False),
        ("#EXTINF:1,\nftp://a.test/1.ts", False),
    ],
)
def test_a_playlist_keeps_what_needs_no_copy_and_nothing_that_a_player_would_fetch(line, is_kept):
    written = f"#EXTM3U\n{line}\n"
    assert playlists.rewrite_playlist(written.encode(), URL, locate) == (written if is_kept else "#EXTM3U\n")
