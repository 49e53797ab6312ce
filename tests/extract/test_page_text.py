"""A page's visible text, its main text and its Markdown."""

import pytest

from pigcrawl.extract.content import readable
from pigcrawl.extract.html.page import read_page

URL = "http://site.test/d/page"
MENU = "<nav><a href=/>Home</a> <a href=/all>Everything</a></nav>"
FOOTER = "<footer>All rights reserved</footer>"
PROSE = "The tide leaves the creek twice a day, and the waders follow it out across the mud. " * 6


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>T</title><h1>One</h1>two<p>th<b>r</b>ee<br>four", "One\ntwo\nthree\nfour"),
        ("<table><tr><td>red<td>fox<tr><th>den</table>", "red fox\nden"),
        ("<a href=a>Home</a><a href=b>About</a><button>Go</button>", "Home About Go"),
        ("<span class=tag>a</span><span class=tag>b</span> <span>c</span><span>d</span>", "a b cd"),
        ("<script>a</script><style>b</style><template>c</template><!-- d --><iframe>e</iframe>f", "f"),
        ("heron<sup>2</sup> on the 19<sup>th</sup>", "heron 2 on the 19th"),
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


def test_main_text_has_no_menu_or_footer():
    text = readable.main_text(f"{MENU}<article><p>{PROSE}</p></article>{FOOTER}".encode(), URL)
    assert text == PROSE.strip()


@pytest.mark.parametrize(
    "post",
    [
        '<div class="post"><div class="postbody"><div class="content">{}</div></div></div>',
        '<table><tr><td><div id="post_message_1">{}</div></table>',
        '<article class="message"><p>{}</p></article>',
        '<div class="post"><b>member</b><div>{}</div></div>',
        '<div class="comment"><p>{}</p></div>',
    ],
)
def test_main_text_keeps_every_post_of_a_thread(post):
    posts = [PROSE.strip(), "Which creek?", "The one behind the sluice.", "Thanks!"]
    text = readable.main_text(f"{MENU}<div>{''.join(map(post.format, posts))}</div>{FOOTER}".encode(), URL)
    assert [words for words in posts if words not in text] == []
    assert "Everything" not in text


def test_markdown_has_absolute_links_and_no_markup_from_the_text():
    html = f"""{MENU}<h1>Tides</h1><p><a href="../a(1)#top">Chart</a> <a href="javascript:x()">no</a>
        <img src="data:," data-src="i.png" alt="Creek"> &lt;script&gt;</p>{FOOTER}"""
    markdown = readable.markdown(html.encode(), URL)
    assert markdown.split() == [
        "#",
        "Tides",
        "[Chart](http://site.test/a%281%29#top)",
        "no",
        "![Creek](http://site.test/d/i.png)",
        r"\<script\>",
    ]
