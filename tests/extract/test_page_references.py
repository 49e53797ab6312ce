"""What a page points to."""

import base64
from xml.etree import ElementTree

import pytest
from support.media import picture

from pigcrawl.extract import urls
from pigcrawl.extract.css import read_stylesheet
from pigcrawl.extract.html import srcset
from pigcrawl.extract.html.page import read_page

SITE = "http://site.test"
PIXEL = "data:image/gif;base64,R0lGODlhAQABAAAAACw="


def described(references):
    return sorted(f"{role.name.lower()} {url.removeprefix(SITE)}" for url, role in references)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<img src=a.png srcset="b.png 2x, c,d.png 3x">', ["image /d/a.png", "image /d/b.png", "image /d/c,d.png"]),
        ("<picture><source srcset=a.avif><img src=b.jpg></picture>", ["image /d/a.avif", "image /d/b.jpg"]),
        (f'<img src="{PIXEL}" data-original="/get?id=1">', ["image /get?id=1"]),
        ('<img data-zoom-image="/big.jpg" data-file-name="x.jpg" data-id="7">', ["image /big.jpg"]),
        ('<div data-bg="url(a.jpg)"></div><div data-background="dark"></div>', ["image /d/a.jpg"]),
        ('<p data-bg-multi="url(a), url(b)"><p data-image-src=c.png>', ["image /d/a", "image /d/b", "image /d/c.png"]),
        ('<p data-bgset="a.png [(max-width: 7px)] | b.png">', ["image /d/a.png", "image /d/b.png"]),
        ('<img data-interchange="[a.png, small], [b.png, large]">', ["image /d/a.png", "image /d/b.png"]),
        ("<img data-url=/a><img data-original=b/c data-permalink=/page>", ["image /a", "image /d/b/c"]),
        ('<img data-src="a_{width}x.png" data-widths="[180,1080]">', ["image /d/a_1080x.png"]),
        ("<style><!--\n@import url(a.css);\n--></style>", ["style /d/a.css"]),
        ("<a href=w?title=File:A.jpg>x</a>", ["link /d/w?title=File:A.jpg"]),
        ("<head><noscript><img src=a.png></noscript></head>", ["image /d/a.png"]),
        ('<img src=""><img src="#"><img><p style="fill:url(#shade)">', []),
        ("<video src=v poster=p><track src=t.vtt></video>", ["asset /d/t.vtt", "image /d/p", "video /d/v"]),
        ("<audio><source src=a></audio><video><source data-src=v></video>", ["audio /d/a", "video /d/v"]),
        ("<embed src=a.mp3><object data=b.svg></object>", ["audio /d/a.mp3", "image /d/b.svg"]),
        ("<body background=a.gif><input type=image src=b.gif>", ["image /d/a.gif", "image /d/b.gif"]),
        (
            "<svg><image xlink:href=a.png /><use href=s.svg#x /><use href=#y /></svg>",
            ["image /d/a.png", "image /d/s.svg"],
        ),
        ('<style>@import "a.css"; p{background:image-set("b.png" 1x)}</style>', ["image /d/b.png", "style /d/a.css"]),
        (
            "<style>a{top:0}b{top:0}i{mask:url(a.png)}/*}u{top:0*/q{mask:url(b.png)}</style>",
            ["image /d/a.png", "image /d/b.png"],
        ),
        (
            '<a href="?p=2"></a><a href="http:?p=3"></a><a href="./"></a>',
            ["link /d/", "link /d/page?p=2", "link /d/page?p=3"],
        ),
        ('<p style="background:URL(a.png)">', ["image /d/a.png"]),
        ('<meta property=og:image content=/a><meta property=og:image:type content="image/png">', ["image /a"]),
        ('<meta property=og:video content="/a.mp4">', ["download /a.mp4"]),
        ('<link rel="Shortcut Icon" href=/i><link rel=preconnect href=//x.test>', ["image /i"]),
        ("<link rel=next href=2><link rel=preload as=font href=f>", ["asset /d/f", "link /d/2"]),
        ("<a href=a.PDF>x</a><a href=/wiki/File:A.jpg>y</a>", ["download /d/a.PDF", "link /wiki/File:A.jpg"]),
        ("<a href='javascript:x()'>x</a><a href=mailto:a@b>y</a><a href='http://[x]/'>z</a>", []),
        ("<base href=/b/><base href=/c/><a href=x>x</a>", ["link /b/x"]),
        ("<meta http-equiv=REFRESH content='5; url=\"x y\"'>", ["link /d/x%20y"]),
        ("<meta http-equiv=refresh content=30>", []),
        ("<frameset><frame src=a><noframes><a href=b>x</a></noframes></frameset>", ["frame /d/a", "link /d/b"]),
        ("<iframe srcdoc='<img src=a>'></iframe><iframe data-src=b></iframe>", ["frame /d/b", "image /d/a"]),
        ("<div><template shadowrootmode=open><img src=a></template></div>", ["image /d/a"]),
        ("<!-- <img src=a> --><script>'<img src=b>'</script><textarea><img src=c></textarea>", []),
    ],
)
def test_references(html, expected):
    assert described(read_page(html.encode(), f"{SITE}/d/page").references) == expected


def test_a_stylesheet_names_imports_pictures_and_fonts():
    css = b"""@import url(a.css) print; @font-face{src:url(f?v=1) format("woff")}
        @media print{p{background:url("p (1).png");content:"url(no.png)"; &:hover{cursor:url(h.png)}}}"""
    expected = ["asset /s/f?v=1", "image /s/h.png", "image /s/p%20(1).png", "style /s/a.css"]
    assert described(read_stylesheet(css, f"{SITE}/s/main.css")) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("a.png", ["a.png"]),
        (" a.png 1x,b.png 2.5x , c.png", ["a.png", "b.png", "c.png"]),
        ("w_1,h_2/a.png 10w,,, b.png,", ["w_1,h_2/a.png", "b.png"]),
        ("a.png 0w, b.png 1x 2x, c.png 5h, d.png 5w 5h, e.png (1, 2), f.png -1x", ["d.png"]),
    ],
)
def test_srcset(written, expected):
    assert list(srcset.candidates(written)) == expected


@pytest.mark.parametrize(
    ("written", "encoding", "expected"),
    [
        (" ..\\a\n b #x", "utf-8", f"{SITE}/a%20b%20"),
        ("?a=[1]|2&b", "utf-8", f"{SITE}/d/p?a=[1]|2&b"),
        ("é?q=é", "cp1252", f"{SITE}/d/%C3%A9?q=%E9"),
        ("HTTP://user:secret@Bücher.test:80", "utf-8", "http://xn--bcher-kva.test/"),
        ("/@name?a@b", "utf-8", f"{SITE}/@name?a@b"),
        ("file:///etc/hostname", "utf-8", None),
    ],
)
def test_addresses_are_read_as_a_browser_does(written, encoding, expected):
    assert urls.resolve(f"{SITE}/d/p", written, encoding) == expected


def test_an_inline_svg_becomes_a_file_of_its_own():
    html = """<svg viewBox="0 0 4 2"><title>Tide&nbsp;chart</title><path d="M0 0h4"/><use xlink:href="#a"/></svg>
        <svg><symbol id=a><path d="M1 1"/></symbol></svg><svg><use href="#a"/></svg>"""
    page = read_page(html.encode(), f"{SITE}/")
    [(url, content)] = page.inline.items()
    assert ElementTree.fromstring(content).tag == "{http://www.w3.org/2000/svg}svg"
    assert page.sightings == [{"url": url, "context": {"alt": "Tide chart"}}]


def test_a_data_picture_is_kept_unless_it_is_a_placeholder():
    data = f"data:image/png;base64,{base64.b64encode(picture('a')).decode()}"
    blurred = f"data:image/png;base64,{base64.b64encode(picture('b')).decode()}"
    html = f'<img src="{data}"><img src="{PIXEL}"><img src="{blurred}" data-src="real.png">'
    assert list(read_page(html.encode(), f"{SITE}/").inline.values()) == [picture("a")]
