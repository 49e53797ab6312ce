"""A page's visible text."""

import pytest

from pigcrawl.extract.html.page import read_page

URL = "http://site.test/d/page"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>T</title><h1>One</h1>two<p>th<b>r</b>ee<br>four", "One\ntwo\nthree\nfour"),
        ("<table><tr><td>red<td>fox<tr><th>den</table>", "red fox\nden"),
        ("<a href=a>Home</a><a href=b>About</a><button>Go</button>", "Home About Go"),
        ("<span class=tag>a</span><span class=tag>b</span> <span>c</span><span>d</span>", "a b cd"),
        ("<script>a</script><style>b</style><template>c</template><!-- d --><iframe>e</iframe>f", "f"),
        ("heron<sup>2</sup> on the 19<sup>th</sup>", "heron 2 on the 19th"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup></math> and <script type=math/tex>a+b</script>", "10^6 and a+b"),
        ("<p><ruby>東<rt>とう</rt>京<rp>(</rp><rt>きょう</rt></ruby>へ</p>", "東京へ とう きょう"),
        ("<pre>if a:\n    b</pre>a \n b", "if a:\n    b\na b"),
        ("<select><option>One<option>Two</select><input type=submit value=Send>", "One\nTwo\nSend"),
        ("<input type=password value=a><input type=hidden value=b><details>c</details>", "c"),
        ("<frameset><frame src=a><noframes><p>No frames</p></noframes></frameset>", "No frames"),
    ],
)
def test_visible_text(html, expected):
    assert read_page(html.encode(), URL).text == expected


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("<p>Привет".encode("utf-16"), "text/html"),
        ("<p>Привет".encode("utf-8-sig"), "text/html; charset=koi8-r"),
        ("<meta charset=utf-8><p>Привет".encode("koi8-r"), "text/html; charset=koi8-r"),
        ("<meta charset=windows-1251><p>Привет".encode("cp1251"), "text/html; charset=nonsense"),
        ("<p>Привет".encode(), ""),
    ],
)
def test_encodings(body, content_type):
    assert read_page(body, URL, content_type).text == "Привет"


def test_xhtml_may_close_any_element_at_once():
    assert read_page(b'<head><script src="a"/></head><p>Seen</p>', URL, "application/xhtml+xml").text == "Seen"


def test_title_description_and_language():
    page = read_page(b"<html lang=cy><svg><title>Icon</title></svg><meta name=Description content=' A  b'><h1>Hi", URL)
    assert (page.title, page.description, page.language) == ("Hi", "A b", "cy")
