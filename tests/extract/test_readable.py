"""A page's content, as main text and as Markdown."""

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser
from support.media import missing
from support.round_trip import MANUALS, compared, share_kept

from pigcrawl.extract.boilerplate.repetition import Sample
from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.readable import reading

URL = "http://site.test/d/page"
MENU = "<nav><a href=/>Home</a> <a href=/all>Everything</a></nav>"
FOOTER = "<footer>All rights reserved</footer>"
PROSE = "The tide leaves the creek twice a day, and the waders follow it out across the mud. " * 6
ARTICLE = f"<h1>Creek</h1><p>{PROSE}</p><p>Twice. {PROSE}</p>"
LINKS = "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Home", "About", "Download", "Junk"))


def read(html, repeated=frozenset()):
    return reading.read(html.encode(), URL, "text/html; charset=utf-8", repeated)


def rendered(html):
    return LexborHTMLParser(MarkdownIt().enable(["table", "strikethrough"]).render(read(html).markdown))


def rows(html):
    return [[cell.text() for cell in row.iter()] for row in rendered(html).css("tr")]


def test_main_text_has_no_menu_or_footer():
    text = read(f"{MENU}<article><p>{PROSE}</p></article>{FOOTER}").main_text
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
    text = read(f"{MENU}<div>{''.join(map(post.format, posts))}</div>{FOOTER}").main_text
    assert [words for words in posts if words not in text] == []
    assert "Everything" not in text


def test_markdown_has_absolute_links_and_no_markup_from_the_text():
    html = f"""{MENU}<h1>Tides</h1><p><a href="../a(1)#top">Chart</a> <a href="javascript:x()">no</a>
        <img src="data:," data-src="i.png" alt="Creek"> &lt;script&gt;</p>{FOOTER}"""
    markdown = read(html).markdown
    assert markdown.split() == [
        "#",
        "Tides",
        "[Chart](http://site.test/a%281%29#top)",
        "no",
        "![Creek](http://site.test/d/i.png)",
        r"\<script\>",
    ]


@pytest.mark.parametrize(
    "page",
    [
        f"<div class=bar><ul>{LINKS}</ul></div>{ARTICLE}",
        f"<table><tr><td><ul>{LINKS}</ul><td>{ARTICLE}</table>",
        f"<div class='page has-sidebar'><div>{ARTICLE}</div><div class=sidebar><p>Junk. {PROSE}</div></div>",
        f"<div class=sidebar-layout><div>{ARTICLE}</div><div class=sidebar>Junk</div></div>",
        f"<form>{ARTICLE}<form-field class=newsletter>Junk</form-field></form>",
        f"<div hidden>{ARTICLE}<nav>Junk</nav></div>",
        f"<article>{ARTICLE}</article><div id=comments><p>Junk. {PROSE * 9}</div>",
        f"<main>{ARTICLE}</main><div class=footer><p>Junk. {PROSE * 30}</div>",
        f"{ARTICLE}<p style='display: none'>Junk<p hidden>Junk<p>a<span class=sr-only>Junk</span>",
        f"<style>.a, #b {{display: none}}</style>{ARTICLE}<p class=a>Junk<p>a <span id=b>Junk</span>",
        f"<style>@media screen {{main .a {{visibility: hidden}}}} .a {{top: 0}}</style><main>{ARTICLE}<p class=a>Junk",
        f"{ARTICLE}<form><p>Junk comes to your inbox on each morning of the week.</p><input type=email></form>",
        f"{ARTICLE}<form><p><label>Junk: the name by which you would like us to address you</label><input></form>",
        f"{ARTICLE}<p><a href=a>Junk</a> | <a href=b>About</a> | <a href=c>Contact</a>",
        f"<div id=app></div><noscript><div>{ARTICLE}</div></noscript><noscript>Junk: enable scripts</noscript>",
    ],
)
def test_text_and_markdown_have_the_article_and_no_boilerplate(page):
    for written in read(page):
        assert "Creek" in written and written.count("The tide leaves") == 12 and "Junk" not in written


@pytest.mark.parametrize(
    "part",
    [
        "<div class=accordion><div><div hidden>Kept</div></div></div>",
        "<button aria-controls=a>Show</button><div id=a style='display:none'>Kept</div>",
        "<style>.a {display: none} .a.on {display: block} @media print {.b {display: none}}</style><p class='a b'>Kept",
        "<style>.a {display: none} @media (min-width: 9em) {.b {display: flex}}</style><p class='a b'>Kept",
        "<style>.a {display: none}</style><p class=a>Kept</p><script>$('.a').show()</script>",
        "<style>.a {display: none}</style><p class=a style='display: block'>Kept",
        "<form><p>Kept for applicants who live in the parish, and who send two references.</p><input></form>",
        "<form><table><tr><th>Boat<th>Fare<tr><td>Kept<td>3 <input type=radio></table></form>",
        "<h3><button aria-expanded=false>When?</button></h3><div hidden>Kept</div>",
        "<h2><button class=accordion-button>Kept</button></h2>",
        "<details><summary>More</summary><div style='display:none'>Kept</div></details>",
        "<div class=recipe-meta>Kept</div>",
        "<div role=tabpanel hidden>Kept</div>",
        "<table><tr><th>Book<th>By<tr><td>Tides<td class=author>Kept</table>",
        "<pre><div class=comment>Kept</div></pre>",
        "<section id=comments><h2>Comments</h2>Kept</section>",
        "<h2>See also</h2><ul><li><a href=a>Kept</a><li><a href=b>Other</a></ul>",
        "<div class=menu><h2>Soups</h2>Kept, with bread</div>",
    ],
)
def test_what_only_looks_like_boilerplate_is_kept(part):
    assert all("Kept" in written for written in read(ARTICLE + part))


def test_an_articles_headline_is_its_title_and_no_part_of_its_running_text():
    content = read(f"<meta property=og:type content=article><title>Creek | Marsh</title>{ARTICLE}")
    assert content.main_text.startswith("The tide") and content.markdown.startswith("# Creek")


def test_a_caption_goes_with_its_picture_unless_it_is_what_the_page_says():
    figure = "<figure><img src=a.png><figcaption>A heron</figcaption></figure>"
    assert ["heron" in written for written in read(ARTICLE + figure)] == [False, True]
    assert read(figure).main_text == "A heron"


def test_what_a_sites_other_pages_repeat_is_boilerplate_but_not_its_headings_or_labels():
    blurb = "Our society has looked after these marshes since the flood, with the help of many members. " * 5

    def page(name):
        own = (
            f"<h2>{name}</h2><p>{name}. {PROSE}<h3>Facts</h3><table><tr><th>Call<td>Loud<tr><th>Name<td>{name}</table>"
        )
        return f"<h1>Marsh society</h1><div><p>{blurb}</div><div>{own}<p>Please give generously.</div>"

    repeated = Sample(read_page(page(name).encode(), URL).text for name in ("Heron", "Egret", "Ibis")).repeated
    assert "flood" in read(page("Rail")).main_text
    assert read(page("Rail"), repeated).main_text == f"Rail\nRail. {PROSE.strip()}\nFacts\nCall\tLoud\nName\tRail"


def test_pages_that_differ_only_in_a_heading_keep_their_text():
    pages = [f"<h1>{name}</h1><div><p>{PROSE}</div>" for name in ("One", "Two", "Three")]
    assert "waders" in read(pages[0], Sample(read_page(page.encode(), URL).text for page in pages).repeated).main_text


@pytest.mark.parametrize(
    ("html", "text", "markdown"),
    [
        ("10<sup>6</sup> m<sup>-2</sup>", "10^6 m^-2", "10<sup>6</sup> m<sup>-2</sup>"),
        ("2<sup>n + 1</sup>, 19<sup>th</sup>", "2^(n + 1), 19th", r"2<sup>n \+ 1</sup>, 19<sup>th</sup>"),
        ("1999<sup><a href=#n>1</a></sup>", "1999[1]", f"1999[<sup>1</sup>]({URL}#n)"),
        ("H<sub>2</sub>O 101<sub>2</sub>", "H2O 101_2", "H<sub>2</sub>O 101<sub>2</sub>"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mn>3</mn></mfrac></math>", "2 1/3", "`2 1/3`"),
        ("<math><mfrac><mn>1</mn><mrow><mn>2</mn><mi>a</mi></mrow></mfrac></math>", "1/(2a)", "`1/(2a)`"),
        ("<span class=MathJax>ab</span><script type=math/tex>a_b</script>", "a_b", "`a_b`"),
        (
            "<span class=katex-mathml><math><mi>x</mi><annotation encoding=application/x-tex>\\pi</annotation></math>"
            "</span><span class=katex-html>π</span>",
            "\\pi",
            "`\\pi`",
        ),
        ("1<span><span class=sr-only>+</span><span>1</span>⁄2</span>", "1 1⁄2", "1 1⁄2"),
        ("1<sup>1</sup>⁄<sub>2</sub> $19<sup>99</sup>", "1 1⁄2 $19.99", "1<sup>1</sup>⁄<sub>2</sub> $19<sup>99</sup>"),
        ("2003<a href=#n>3</a>", "2003[3]", f"2003[<sup>3</sup>]({URL}#n)"),
        ("<span class=dish>Soup</span><span class=price>4.50</span>", "Soup 4.50", "Soup 4.50"),
        ("<s>$40</s><b>$30</b>", "$30", "~~$40~~ **$30**"),
        ("<ruby>漢<rt>かん</rt></ruby>字 Do&shy;nau", "漢字 Donau", "漢<sup>かん</sup>字 Do\xadnau"),
        ("<img class=latex src=f.png alt=x^2>", "x^2", "![x^2](http://site.test/d/f.png)"),
        ("<video src=a.mp4></video>", "", r"[\[Video\]](http://site.test/d/a.mp4)"),
    ],
)
def test_numbers_and_formulas_say_what_they_said(html, text, markdown):
    assert read(f"<p>It is {html} now") == (" ".join(f"It is {text} now".split()), f"It is {markdown} now")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("<tr><td rowspan=2>a<td>b<tr><td>c", [["a", "b"], ["", "c"]]),
        ("<tr><td rowspan=0>a<td>b<tr><td>c<tbody><tr><td>d<td>e", [["a", "b"], ["", "c"], ["d", "e"]]),
        ("<tr><td rowspan=2>a<td rowspan=2>b<tr><tr><td>c<td>d", [["a", "b"], ["c", "d"]]),
        ("<tr><td rowspan=120>a<td>b" + "<tr><td>b" * 119, [["a", "b"], *[["", "b"]] * 119]),
        ("<tfoot><tr><td colspan=999>z<tbody><tr><td>a<td>b", [["a", "b"], ["z", ""]]),
        ("<tr><td>a || b<td><code>c \\| d || e</code>", [["a || b", "c \\| d || e"]]),
        ("<tr><td><table><tr><td>a<td>b<tr><td>c<td>d</table><td>e", [["a bc d", "e"]]),
    ],
)
def test_each_cell_is_in_its_column(table, expected):
    assert rows(f"<table><thead><tr><th>One<th>Two</thead>{table}</table>") == [["One", "Two"], *expected]


def test_icons_and_roles_make_cells_too():
    icons = "<td><i aria-label=No></i><td><svg><title>Yes</title></svg>"
    icons += "<td><b aria-hidden=true>✓</b><td><img src=a alt=Some>"
    assert read(f"<table><tr><th>a<th>b<th>c<th>d<tr>{icons}</table>").main_text == "a\tb\tc\td\nNo\tYes\t✓\tSome"
    row = "<div role=row><span role=cell>2020</span><span role=cell>15</span></div>"
    assert rows(f"<div role=table>{row * 2}</div>") == [["2020", "15"]] * 2


@pytest.mark.parametrize(
    ("start", "text", "markdown"),
    [
        ("<ol><li>", "x\ny", "1. x\n2. y"),
        ("<ol start=4><li>", "4. x\n5. y", "4. x\n5. y"),
        ("<ol reversed><li>", "2. x\n1. y", "- 2\\. x\n- 1\\. y"),
        ("<ol type=I><li value=8>", "VIII. x\nIX. y", "- VIII\\. x\n- IX\\. y"),
        ("<ol type=a start=26><li>", "z. x\naa. y", "- z\\. x\n- aa\\. y"),
    ],
)
def test_an_item_keeps_its_number(start, text, markdown):
    assert read(f"{start}x<li>y</ol>") == (text, markdown)


def test_line_numbers_are_no_code():
    assert read("<pre><span class=ln>1</span>50\n<span style='user-select:none'>2</span>60</pre>").main_text == "50\n60"


@pytest.mark.parametrize("head", ["", "<meta property=og:type content=article>"])
@pytest.mark.parametrize(
    "page",
    [
        "<main><h1>Soup</h1><div class=entry-content>{}</div><div><h2>Take</h2><ul><li>Kept<li>Stock</ul></div></main>",
        "<header><h1>Soup</h1><div>Kept warm for the winter</div></header><main>{}</main>",
        "<title>Tales: Kept</title><div><h3>Kept</h3><div class=post-body>{}</div></div>",
        "<main><div><h1>Kettle</h1><table><tr><th>Price<td>Kept</table></div><div>{}</div></main>",
    ],
)
def test_short_parts_beside_long_prose_are_kept(head, page):
    assert "Kept" in read(head + page.format(f"<p>{PROSE}" * 5)).markdown


def test_a_definitions_later_paragraphs_are_paragraphs():
    tree = rendered("<dl><dt>Term<dd><p>One<p>Two<dl><dt>Inner<dd><p>Three<p>Four</dl><pre>a\n\n b</pre></dl>")
    assert [node.text() for node in tree.css("li p")] == ["Term", "One", "Two", "Inner", "Three", "Four"]
    assert [node.text() for node in tree.css("li > pre")] == ["a\n\n b\n"]


@pytest.mark.parametrize(
    "text", ["1. a", "- a", "# a", "a *b* _c_ `d` [e](f) <i> &amp; ~~g~~ \\", "> a", "+ a", "---", "===", "1986) a"]
)
def test_text_stays_text(text):
    written = text.replace("&", "&amp;").replace("<", "&lt;")
    tree = rendered(f"<p>{written}<br>{written}<p><b>{written}</b><i>{written}</i>x")
    assert [node.text() for node in tree.css("p")] == [f"{text}\n{text}", f"{text}{text}x"]


@pytest.mark.parametrize("name", MANUALS)
def test_a_manuals_markdown_renders_as_the_manual(name):
    if not (manual := MANUALS[name]).pages():
        missing(f"the manual is not installed: sudo apt-get install {manual.package}")
    totals, lost = compared(manual, step=17)
    kept = {kind: share_kept(totals, lost, kind) for kind in totals}
    assert totals["words"] > 10_000 and kept["words"] >= 0.995 and kept["cells"] == 1, kept
    assert kept["links"] >= 0.97 and kept["pictures"] >= 0.98, kept
