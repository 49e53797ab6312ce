"""EPUB, PDF and Markdown."""

import re
import subprocess
import sys

import pytest
import yaml
from lxml import etree
from markdown_it import MarkdownIt
from PIL import Image
from pypdf import PdfReader
from selectolax.lexbor import LexborHTMLParser
from support.exports import contents, fill, table, target
from support.media import picture, program
from support.server import Answer, anchors, moved, word
from support.stores import BOTH

from pigcrawl import Collection, PigcrawlError
from pigcrawl.store.catalog.content import linked_texts

DRAWING = b"""<?xml version="1.0"?><!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd">
<svg xmlns="http://www.w3.org/2000/svg" xmlns:e="urn:editor" width="90" height="90" e:x="1" onload="go()">
<script>go()</script><e:view/><image href="file:///etc/hostname"/>
<a href="/"><rect id="1a" width="9" height="9"/></a></svg>"""
MOVING = picture(save_all=True, append_images=[Image.new("RGB", (24, 16))])
MENU = "<nav><a href=/>Home</a> Menu words</nav>"
ONE = f"""<html lang=en><title>One &amp; only | Marsh</title>{MENU}<main><h2>One &amp; only</h2>
    <p>A&nbsp;B<o:p></o:p> \x01 *stars* &lt;b&gt; <b>bold<div @click=x id="1 2">block</div></b>
    <img src=a.png alt="Grey [heron]"><img src=blank.gif data-src=b.webp alt=Lazy><img src=missing.png alt=Missing>
    <object data=c.svg></object> <a href="two#deep">Deep</a> <a href="two#gone">Gone</a> <a href="#1%202">Here</a>
    <a href="http://far.test/a|b(c)%">Far</a> <a href=mailto:>Mail</a> <a href=javascript:go()>Script</a>
    <h5>Tides</h5><table><tr><th>Day<th>Height<tr><td>Mon<td><code>a|b</code><tr><td colspan=2>All</table>
    <ul>Stray<li>Item</li><ul><li>Inner</ul></ul><dl><dd>Lone<dt>Term</dl>
    <pre class=language-py>if a &lt; b:\n    ```<span id=code>x</span></pre></main><footer>Footer words</footer>"""
TWO = f"<title>Two | Marsh</title>{MENU}<ol reversed><li value=7><li>Two</ol><center><font>Start</center>"
TWO += "<p>The ferry leaves at dawn.</p>" * 80
TWO += "<p id=deep>Bittern <a href=/#code>Code</a>"


@pytest.fixture(scope="module")
def shelf(shared):
    crawls, _ = shared
    pictures = {
        "/a.png": MOVING,
        "/b.webp": picture("b", format="WEBP"),
        "/blank.gif": picture("c"),
        "/c.svg": DRAWING,
    }
    fill(crawls, {"/": ONE, "/two": TWO, "/index.html": ONE, **pictures})
    return crawls


def book_of(folder, pages, **options):
    """As Markdown, from a folder of these files."""
    for name, body in pages.items():
        (path := folder / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(body)
    return (
        Collection(folder / "none")
        .export("markdown", folder / "a.md", from_mirror=folder / "site", **options)
        .path.read_text()
    )


def rendered(markdown):
    return LexborHTMLParser(MarkdownIt().enable("table").render(markdown))


def texts(tree, selector):
    return [node.text().strip() for node in tree.css(selector)]


def test_an_epub_is_valid_whatever_the_markup(shelf):
    path = shelf.collection.export("epub", shelf.folder / "a.epub").path
    checked = subprocess.run(
        ["java", "-XX:TieredStopAtLevel=1", "-jar", program("epubcheck"), path], capture_output=True, text=True
    )
    assert "No errors or warnings" in checked.stdout, checked.stderr
    files = contents(path)
    one, nav = (LexborHTMLParser(files[f"book/{name}.xhtml"]) for name in ("c1", "nav"))
    assert texts(nav, "a") == ["One & only", "Tides", "Two"] and texts(one, "h1, h2") == ["One & only", "Tides"]
    assert [node.attrs["href"] for node in one.css("a")] == [
        *("c2.xhtml#c2_deep", "c2.xhtml", "c1.xhtml#c1_1-2", "http://far.test/a%7Cb%28c%29%25")
    ]
    shown = [files[f"book/{node.attrs['src']}"] for node in one.css("img")]
    assert shown[0] == MOVING and shown[1].startswith(b"\xff\xd8")
    assert [etree.QName(each).localname for each in etree.fromstring(shown[2]).iter()] == ["svg", "g", "rect"]
    assert "[Missing]" in one.text() and "words" not in one.text()


def test_a_pdf_has_its_contents_its_numbers_and_links_that_land(shelf):
    pdf = PdfReader(shelf.collection.export("pdf", shelf.folder / "a.pdf", title="Marsh").path)
    pages = [page.extract_text() for page in pdf.pages]
    assert pdf.metadata.title == "Marsh" and pdf.page_labels[:4] == ["i", "ii", "1", "2"]
    assert re.search(r"Two[. ]+2", pages[1]) and "if a < b:" in pages[2] and pages[3].startswith("2")
    assert [(each.title, pdf.get_destination_page_number(each)) for each in pdf.outline[::2]] == [
        ("One & only", 2),
        ("Two", 3),
    ]
    deep, gone, here, far = (each.get_object() for each in pdf.pages[2].annotations)
    landing = [pdf.get_page_number(link["/Dest"][0].get_object()) for link in (deep, gone, here)]
    assert "Bittern" in pages[landing[0]] and landing[0] > 3 and landing[1:] == [3, 2]
    assert far["/A"]["/URI"].startswith("http://far.test/") and len(pdf.pages[2].images) == 2


def test_a_pdf_without_its_extra_says_how_to_get_it(shelf):
    without = "import sys; sys.modules['weasyprint'] = None; from pigcrawl.cli import main; sys.exit(main())"
    said = shelf.finish(shelf.spawn([sys.executable, "-c", without, "export", "pdf", "-o", shelf.folder / "b.pdf"]), 1)
    assert said.count("\n") == 1 and 'pip install ".[pdf]"' in said


@pytest.mark.parametrize("name", ["my book.md", "pages"])
def test_markdown_renders_as_the_page_did_and_its_links_resolve(shelf, name):
    path = shelf.collection.export("markdown", shelf.folder / name).path
    trees = {file: rendered(file.read_text()) for file in (path.glob("*.md") if path.is_dir() else [path])}
    links = [
        (file, node.attrs.get("href") or node.attrs["src"])
        for file in trees
        for node in trees[file].css("[href], [src]")
    ]
    for file, link in (each for each in links if not each[1].startswith("http")):
        found, fragment = target(file, link) if link[0] != "#" else file, link.partition("#")[2]
        assert found.is_file() and (not fragment or trees[found].css(f"[id='{fragment}']")), link
    [one] = (tree for tree in trees.values() if tree.css("table"))
    assert (
        len(links) == (11 if path.is_dir() else 12)
        and "*stars* <b>" in one.text()
        and one.css("img")[0].attrs["alt"] == "Grey [heron]"
    )
    assert texts(one, "th, td")[:4] == ["Day", "Height", "Mon", "a|b"] and "Inner" in texts(one, "li li")
    assert texts(one, "pre .language-py") == ["if a < b:\n    ```x"]


def test_a_mirror_gives_the_same_book_with_no_collection(shelf, crawls):
    mirror = shelf.collection.export("mirror", shelf.folder / "mirror").path
    crawls.output("export", "markdown", "--from-mirror", mirror, "-o", "one/a.md")
    direct = shelf.collection.export("markdown", crawls.folder / "two" / "a.md").path
    assert contents(crawls.folder / "one") == contents(direct.parent) and not crawls.home.exists()


def test_a_mirrors_manifest_names_nothing_outside_it(tmp_path):
    (tmp_path / "secret.html").write_text("Secret")
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "link.html").symlink_to(tmp_path / "secret.html")
    names = ["a.html", "../secret.html", str(tmp_path / "secret.html"), "link.html"]
    rows = ", ".join(f'{{"url": "http://a.test/{n}", "localHtmlPath": "{name}"}}' for n, name in enumerate(names))
    book = book_of(tmp_path, {"a.html": "Open", "mirror-manifest.json": f'\ufeff{{"pages": [{rows}]}}'})
    assert "Open" in book and "Secret" not in book
    with pytest.raises(PigcrawlError, match="is no manifest"):
        book_of(tmp_path, {"mirror-manifest.json": "[]"}, force=True)


def listed(*names):
    return "".join(f"<li><a href={name}.html>{name}</a>" for name in names)


def going(**links):
    return "".join(f"<link rel={rel} href={name}.html>" for rel, name in links.items())


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ({"index": "", "a": "", "b": ""}, "index a b"),
        ({"index": listed("c", "a"), "a": "", "b": "", "c": ""}, "index c a b"),
        (
            {
                "index": listed("a", "b", "c"),
                "a": "",
                "b": "<p><a href=a.html>Next chapter »</a>",
                "c": going(next="b"),
            },
            "index c b a",
        ),
        (
            {"index": listed("a", "toc"), "toc": f"<ul>{listed('c')}<ul>{listed('b')}</ul>{listed('a')}</ul>"}
            | {"a": "", "b": going(next="d"), "c": "", "d": going(next="a")},
            "index toc c >b >d a",
        ),
        (
            {"index": going(next="b"), "b": going(next="a"), "a": going(next="c", up="b"), "c": going(next="b")},
            "index b >a c",
        ),
        ({"index": listed("b", "a"), "a": "<a href=b.html>Следующая глава</a>", "b": ""}, "index a b"),
        (
            {"index": f"{listed('c', 'b')}<nav><ul>{listed('a')}<ul>{listed('b')}</ul>{listed('c')}</ul></nav>"}
            | {"a": "", "b": "", "c": ""},
            "index a >b c",
        ),
        (
            {"index": listed("x/index", "a"), "a": "", "x/index": listed("c", "b"), "x/b": "", "x/c": ""},
            "index x/index >x/c >x/b a",
        ),
    ],
)
def test_reading_order(tmp_path, pages, expected):
    book = book_of(
        tmp_path, {f"{name}.html": f"<h1>{name}</h1><p>{word(name)}</p>{body}" for name, body in pages.items()}
    )
    entries = re.findall(r"(?m)^( *)- \[(.*)\]", book.partition("\n## index")[0])
    assert " ".join(">" * (len(indent) // 2) + name for indent, name in entries) == expected


def test_an_old_sites_template_is_left_out(tmp_path):
    menu = f"<h1>Marsh site</h1>{anchors('a.html', 'b.html')}"
    template = "<table><tr><td>{}<td><h3>{}</h3>{}<br><br>Same last words</table><hr>© Marsh society"
    book = book_of(tmp_path, {f"{name}.html": template.format(menu, name, word(name)) for name in "abc"})
    assert re.sub("<.*?>", "", book.partition("(#c3)\n")[2]) == "".join(
        f"\n## {name}\n\n{word(name)}\n\nSame last words\n" for name in "abc"
    )


PROSE = "<p>The ferry leaves the north quay at dawn, and the crossing takes most of the morning.</p>" * 4


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<ul><li><a href=b.html><code>next()</code></a></ul>", "next()"),
        ("<p><a href=b.html>Previous chapter</a> | <a href=b.html>Next »</a>", ""),
        ("<footer class=f><ol class=footnotes><li>A note</ol></footer><footer>Imprint</footer>", "A note"),
        (
            "<div><header><h2>Post</h2><time>May</time></header><p>Said</p><aside>Aside</aside></div>",
            "Post May Said Aside",
        ),
        (
            "<div class=post-header><a href=b.html>Author</a></div><div class=share><a href=b.html>Share</a></div>",
            "Author",
        ),
        ("<p><button>Why?</button> <button>Copy</button>", "Why?"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>+</mo><msup><mi>x</mi><mn>2</mn></msup></math>", "1/2 + x^2"),
        ("<p><script type=math/tex>x_1</script>", "x_1"),
        ("<p>Wow!<a href=b.html>link</a> <b>Note:</b>text", "Wow!link Note:text"),
        ("<ul><li><input type=checkbox checked>Done</ul>", "☑ Done"),
        ("<div class=pf><span class=t>tag</span></div>", "tag"),
    ],
)
def test_what_is_content(tmp_path, markup, expected):
    book = book_of(tmp_path, {"a.html": f"<h1>A</h1>{PROSE}{markup}", "b.html": "<h1>Last</h1>"})
    assert " ".join(rendered(book).text().rpartition("morning.")[2].split()).removesuffix("Last").strip() == expected


def test_cells_stay_in_their_columns_and_verse_in_its_lines(tmp_path):
    table = "<table><tr><th>Group<th>Name<tr><td rowspan=2>Waders<td>Heron<tr><td>Egret<td>Extra</table>"
    tree = rendered(
        book_of(tmp_path, {"a.html": f"{table}<p style='white-space: pre-wrap'>One\nTwo</p><pre>a:\n\tb</pre>"})
    )
    assert texts(tree, "td") == ["Waders", "Heron", "", "", "Egret", "Extra"]
    assert tree.css("p br") and texts(tree, "pre") == ["a:\n\tb"]


def test_a_chapter_is_not_named_for_its_site_or_its_first_entry(tmp_path):
    pages = {f"{n}.html": f"<title>Part {n} | Tales</title><h1>Tales</h1><p>{word(n)}" for n in (1, 2, 3)}
    pages["4.html"] = "<title>News | Tales</title><h2>Post 2</h2>Two<h2>Post 1</h2>One"
    assert re.findall(r"(?m)^- \[(.*)\]", book_of(tmp_path, pages)) == ["Part 1", "Part 2", "Part 3", "News"]


def test_pictures_are_the_largest_come_once_and_include_diagrams(crawls):
    page = "<img src=s srcset='l 900w, s 60w'><img data-src=m><noscript><img src=m></noscript>"
    page += "<svg viewBox='0 0 9 9'><text><title>Tip</title>Label</text></svg>"
    page += "<svg viewBox='0 0 512 512'><path d=M0,0 /></svg>"
    fill(crawls, {"/": page} | {f"/{name}": picture(name) for name in "slm"})
    path = crawls.collection.export("markdown", crawls.folder / "a.md").path
    large, lazy, diagram = (
        target(path, node.attrs["src"]).read_bytes() for node in rendered(path.read_text()).css("img")
    )
    assert (large, lazy) == (picture("l"), picture("m")) and b">Label<" in diagram


def test_each_chapter_has_its_own_language_and_direction(crawls):
    fill(crawls, {"/": "<html lang=ar>مالك الحزين", "/a": "<html lang=he>אנפה", "/b": "<html lang=zh_hans>Heron"})
    files = contents(crawls.collection.export("epub", crawls.folder / "a.epub").path)
    sections = [LexborHTMLParser(files[f"book/c{n}.xhtml"]).css("section")[0].attrs for n in (1, 2, 3)]
    assert [(each["lang"], each["dir"]) for each in sections] == [("ar", "rtl"), ("he", "rtl"), ("zh-Hans", "ltr")]
    assert b'page-progression-direction="rtl"' in files["book/package.opf"]


def test_a_book_from_what_wget_saved(site, tmp_path):
    site.update({"/": "<h1>Home</h1>" + anchors("/view.php?id=2", "about"), "/i.png?v=3": picture()})
    site.update({"/view.php?id=2": "<h1>Two</h1><img src=/i.png?v=3>", "/about": f"<h1>About</h1>{anchors(site())}"})
    subprocess.run([program("wget"), "--no-proxy", "-q", "-r", "-P", tmp_path / "site", site()], check=False)
    tree = rendered(book_of(tmp_path, {}))
    assert texts(tree, "h1, h2") == ["site", "Contents", "Home", "Two", "About"] and len(tree.css("img")) == 1
    assert [node.attrs["href"] for node in tree.css("a[href]")][3:] == ["#c2", "#c3", "#c1"]


def chapters(path):
    return re.findall(r"(?m)^ *- \[(.*)\]", path.read_text())


def test_a_blogs_book_has_each_post_once_and_in_date_order(crawls):
    dates = {"Thaw": "2021-03-01", "Frost": "2020-12-01", "Flood": "2021-02-01"}
    form = "<div id=respond><h2>Leave a comment</h2><form><textarea></textarea></form></div>"

    def post(name, words=""):
        said = f"<time datetime={dates[name]}></time><p>{word(name + words)}</p>{PROSE}<p style='display:none'>Unseen"
        return f"<title>{name}</title><main><h1>{name}</h1>{said}</main>{form}"

    def teasers(*names):
        return "".join(f"<article><h2><a href=/{name}/>{name}</a></h2>{PROSE}</article>" for name in names)

    pages = {
        "/": teasers(*dates),
        "/tag/ice/": f"<h1>Ice</h1>{teasers('Frost')}",
        "/about": f"<h1>About</h1>Us.{PROSE}",
    }
    pages |= {f"/{name}/": post(name) for name in dates} | {"/Frost/2/": post("Frost", "more")}
    fill(crawls, pages | {"/Thaw/?rev=1": f"<meta name=robots content=noindex>{post('Thaw', 'old')}"})
    said = crawls.output("export", "markdown", "-o", path := crawls.folder / "a.md")
    assert chapters(path) == ["About", "Frost", "Frost (2)", "Flood", "Thaw"]
    assert "5 pages" in said and "1 old revision, 2 index pages" in said
    assert "2020-12-01" in path.read_text() and not re.search("Unseen|comment", path.read_text())
    assert crawls.collection.export("markdown", path, force=True, every_page=True).pages == 8


def test_a_manuals_dates_do_not_change_its_order(tmp_path):
    def page(name, day, **links):
        return f"{going(**links)}<main><h1>{name}</h1><time datetime=2020-01-0{day}>{word(name)}</time></main>"

    pages = {"2020/a.html": page("a", 2, next="b"), "2020/b.html": page("b", 3, next="c")}
    book_of(tmp_path, pages | {"2020/c.html": page("c", 1, next="d"), "2020/d.html": page("d", 4)})
    assert chapters(tmp_path / "a.md") == ["a", "b", "c", "d"]


def test_a_folders_files_have_front_matter_and_do_not_depend_on_other_pages(crawls):
    fill(crawls, {"/b": '<h1>Say: "no"</h1><h2>Why</h2>Bittern', "/B": "<h1>Other</h1>Bunting"})
    before = contents(crawls.collection.export("markdown", crawls.folder / "one").path)
    fill(crawls, {"/": f"<h1>Home</h1>{anchors('/a', '/B')}", "/a": "<h1>A</h1>Avocet"})
    after = contents(crawls.collection.export("markdown", crawls.folder / "two").path)
    own = {name: content for name, content in before.items() if name.startswith("b-")}
    assert len(own) == 2 and own.items() <= after.items()
    [text] = (content.decode() for content in own.values() if b"Bittern" in content)
    capture = crawls.collection.capture("http://a.test/b")
    assert yaml.safe_load(text.split("---\n")[1]) == {
        "url": "http://a.test/b",
        "title": 'Say: "no"',
        "date": f"{capture.first_seen:%Y-%m-%d}",
        "digest": f"sha256:{capture.sha256}",
    }


def test_a_chapter_that_is_too_long_for_one_part_of_a_pdf_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("pigcrawl.export.books.pdf._LONGEST_PART", 400)
    monkeypatch.setattr("pigcrawl.export.books.pdf._PART", 200)
    table = "<table><tr><th>Key<th>Value" + "".join(f"<tr><td>row{n}<td>{word(n)}" for n in range(20))
    items, code = "".join(f"<li>item{n}" for n in range(40)), "".join(f"line{n}\n" for n in range(80))
    book_of(
        tmp_path,
        {"a.html": f"<h1>A</h1><a href=#end>On</a>{table}</table><ol>{items}</ol><pre>{code}</pre><p id=end>End"},
    )
    path = Collection(tmp_path / "none").export("pdf", tmp_path / "a.pdf", from_mirror=tmp_path / "site").path
    pdf = PdfReader(path, strict=True)
    text = "\n".join(page.extract_text() for page in pdf.pages)
    wanted = [f"{name}{n}" for name, count in (("row", 20), ("item", 40), ("line", 80)) for n in range(count)]
    assert re.findall(r"(?:row|item|line)\d+", text) == wanted and text.count("Key") > 1 and "40." in text
    assert pdf.get_page_number(pdf.pages[2].annotations[0].get_object()["/Dest"][0].get_object()) == len(pdf.pages) - 1


def test_pdf2htmlex_pages_are_reflowed(tmp_path):
    def page(number, *lines):
        boxes = "".join(f'<div class="t m0 x{x} y{y:x} fs{size}">{words}</div>' for x, y, size, words in lines)
        running = f'<div class="t m0 x0 y0 fs0">A Book of Tides</div>{boxes}<div class="t m0 x0 yf fs0">{number}</div>'
        return f'<div id=pf{number} class=pf><div class="pc">{running}</div></div>'

    styles = ".m0{transform:matrix(0.25,0,0,0.25,0,0);}.fs0{font-size:48px;}.fs1{font-size:80px;}"
    styles += ".x0{left:50px;}.x1{left:70px;}"
    styles += "".join(f".y{y:x}{{bottom:{800 - 15 * y}px;}}@media print{{.y{y:x}{{bottom:1pt;}}}}" for y in range(16))
    first = page(
        1,
        (0, 2, 1, "The Crossing"),
        (0, 4, 0, 'The ferry leaves the n<span class="_ _0"></span>orth quay at dawn, and the cross-'),
        (0, 5, 0, "ing takes most of a well-fed morning in ﬁne weather."),
        (1, 6, 0, "On the way it passes three islands and one well-"),
    )
    second = page(
        2,
        (0, 2, 0, "fed heron, which stands on the last of the beacons."),
        (0, 3, 0, "It has never once been seen to move from its place."),
        (0, 5, 0, "The return is at dusk."),
    )
    pages = {"a.html": f"<link rel=stylesheet href=a.css><div id=page-container>{first}{second}</div>", "a.css": styles}
    assert texts(rendered(book_of(tmp_path, pages).partition("(#c1)")[2]), "h2, p") == [
        "The Crossing",
        "The ferry leaves the north quay at dawn, and the crossing takes most of a well-fed morning in fine weather.",
        "On the way it passes three islands and one well-fed heron, which stands on the last of the beacons."
        " It has never once been seen to move from its place.",
        "The return is at dusk.",
    ]


def test_content_has_nothing_that_a_linked_stylesheet_hides_and_a_moved_page_has_its_new_url(site, crawls, lean):
    page = "<link rel=stylesheet href=/s.css><script src=/s.js></script><h1>Weir</h1><p>Eels climb the weir."
    page += "<p class=seo>Junk<p class=more>Kept"
    site["/s.css"] = Answer(".seo, .more {display: none}", "text/css")
    site["/s.js"] = Answer("document.onclick = () => $('.more').show()", "text/javascript")
    site.update({"/": f"<p>Welcome to the river.{anchors('/a')}", "/a": page})
    crawls.run("site", site(), render="never")
    site.update({"/a": moved("/b", 301), "/b": page})
    crawls.run("site", site(), render="never")
    files = contents(crawls.collection.export("markdown", crawls.folder / "book").path)
    [chapter] = [text.decode() for text in files.values() if b"Eels" in text]
    [row] = [row for row in table(crawls, "pages", columns="main_text") if row["url"] == site("/b")]
    [passage] = crawls.collection.passages(site("/b"))
    for said in (chapter, row["main_text"], passage.text, crawls.collection.text(site("/b"), "markdown")):
        assert "Kept" in said and "Junk" not in said
    assert site("/b") in chapter


@BOTH
def test_a_text_job_hides_what_a_linked_stylesheet_hides_and_keeps_only_pages(site, crawls):
    head = "<link rel=stylesheet href=/s.css?v=1><link rel=stylesheet href=/gone.css><script src=/s.js></script>"
    imports = '/* @import "old.css"; */ @import url("css/a.css?w=1;2@3"); @import "paper.css" print; p {color: red}'
    site.update(
        {"/s.css?v=1": Answer(imports, "text/css"), "/css/a.css?w=1;2@3": Answer("@import 'b.css';", "text/css")}
    )
    site["/css/b.css"] = Answer("@import 'a.css?w=1;2@3'; @media screen {.seo, .more {display: none}}", "text/css")
    site["/s.js"] = Answer("document.onclick = () => $('.more').show()", "text/javascript")
    for path, said in (("/", "Eels climb the weir."), ("/a", "Otters wait below.")):
        site[path] = f"{head}<p>{said}<p class=seo>Junk {path}<p class=more>Kept {path}{anchors('/a')}"
    items = crawls.items("text", site(), render="never")
    assert sorted(site.asked) == ["/", "/a", "/css/a.css?w=1;2@3", "/css/b.css", "/gone.css", "/s.css?v=1", "/s.js"]
    assert sorted(items) == [site(), site("/a")]
    files = contents(crawls.collection.export("markdown", crawls.folder / "book").path)
    [chapter] = [text.decode() for text in files.values() if b"Otters" in text]
    [passage] = crawls.collection.passages(site("/a"))
    for said in (chapter, passage.text, *(item[name] for item in items.values() for name in ("main_text", "markdown"))):
        assert "Kept" in said and "Junk" not in said
    crawls.collection.purge(1)
    with crawls.collection.catalog.reading() as connection:
        assert not linked_texts.has_any(connection)


@pytest.mark.parametrize(
    ("spider", "arguments", "assets"),
    [("images", {}, 2), ("feed", {}, 2), ("products", {}, 0), ("topic", {"query": "eels"}, 0), ("sweep", {}, 0)],
)
def test_other_jobs_hide_the_same_text_and_request_each_linked_file_once(site, crawls, spider, arguments, assets):
    paths = [f"/eels/{number}" for number in range(3)]
    head = "<link rel=stylesheet href=/s.css><script src=/s.js></script><link rel=icon href=data:,>"
    for path in paths:
        site[path] = f"{head}<p>Eels climb weir {path}.<p class=seo>Junk {path}<p class=more>Kept {path}"
    site["/"] = f"<link rel=alternate type=application/rss+xml href=/rss><p>Welcome.{anchors(*paths)}"
    entries = "".join(f"<item><link>{site(path)}</link></item>" for path in paths)
    site["/rss"] = Answer(f"<rss version='2.0'><channel>{entries}</channel></rss>", "application/rss+xml")
    site["/s.css"] = Answer("@import 'b.css';", "text/css")
    site["/b.css"] = Answer(".seo, .more {display: none}", "text/css")
    site["/s.js"] = Answer("document.onclick = () => $('.more').show()", "text/javascript")
    crawls.run(spider, site(), render="never", **arguments)
    assert sorted(path for path in site.asked if path.endswith((".css", ".js"))) == ["/b.css", "/s.css", "/s.js"]
    assert crawls.collection.jobs()[0].counts.get("asset", 0) == assets
    files = contents(crawls.collection.export("markdown", crawls.folder / "book").path)
    [chapter] = [text.decode() for text in files.values() if b"weir /eels/0" in text]
    for said in (chapter, *(crawls.collection.text(site(path), "main") for path in paths)):
        assert "Kept" in said and "Junk" not in said
