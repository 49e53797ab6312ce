"""Links and files that are read from scripts and menus, without a browser."""

import pytest
from support.media import picture
from support.server import Answer

from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.javascript.imports import loaded_by

SITE = "http://site.test"
TOPICS = '<option value="">Choose<option value=tides>Tides<option>Dünes<option value=x disabled>'


def found(html):
    return [
        url.removeprefix(SITE)
        for url, _ in read_page(html.encode(), f"{SITE}/d/p", "text/html;charset=utf-8").references
    ]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<button onclick=\"window.location='/a';\">Read on</button>", ["/a"]),
        ("<table><tr\nonClick='location.href = \"a/b\"'><td>We like seals<td><button>Delete</button>", ["/d/a/b"]),
        ("<p onmousedown=\"parent.frames['x'].location='a.html'\">", ["/d/a.html"]),
        ("<body onload=\"location.replace('/a#top')\">", ["/a"]),
        ("<a href=# onclick=\"window.open('a', 'name', 'width=3'); return false\">", ["/d/p", "/d/a"]),
        ("<a href=\"javascript:popup(%27a.html#b%27, 'b', 300)\">", ["/d/a.html"]),
        ("<a href=\"JavaScript:MM_goToURL('parent','../a.php?id=1')\">", ["/a.php?id=1"]),
        ("<b onclick=\"location.href='#/fees'\">", ["/d/p#/fees"]),
        (
            "<table><tr data-href=/a><td><tr data-url=b.html><td></table><p role=link data-url=/c>",
            ["/a", "/d/b.html", "/c"],
        ),
        ("<script><!--\nlocation.href = 'http:\\/\\/site.test\\/a?b\\u0026c'\n//--></script>", ["/a?b&c"]),
        ("<script>if (old) top.location.assign(`/a`)\nelse window.open('/b')</script>", ["/a", "/b"]),
        ("<select><option>Go to<option value=/a>A<option value='b.html'>B<option value=/logout>C", ["/a", "/d/b.html"]),
        ("<select onchange='location=this.value'><option value=0><option value=a/>", ["/d/a/"]),
        ("<form method=post><select onchange='MM_jumpMenu(this)'><option value=/a>", ["/a"]),
        (f"<form action=/r?x><select name=t onchange=this.form.submit()>{TOPICS}", ["/r?t=tides", "/r?t=D%C3%BCnes"]),
        (
            "<form action=r><input type=hidden name=a value=1><select name=t><option>b c</select>"
            "<input type=submit name=go value=Go></form>",
            ["/d/r?a=1&t=b+c&go=Go"],
        ),
    ],
)
def test_a_literal_url_is_followed(html, expected):
    assert found(html) == expected


@pytest.mark.parametrize(
    "html",
    [
        "<b onclick=\"location.href='/a/' + id\">",
        "<b onclick=\"location.href=base + '/a.html'\">",
        "<b onclick=\"location.href='/a/'\n+ id\">",
        "<b onclick=\"location.href='/a/X'.replace('X', id)\">",
        '<b onclick="location.href=`/a/${id}`">',
        "<b onclick=\"window.open('/a?id=' + id); popup(base + '/a.html'); popup('/a/'.concat(id))\">",
        "<b onclick=\"window.open('', 'a.html'.length); location.href='/a/{{id}}'\">",
        "<b onclick=\"ga('send', 'pageview', '/a.html'); trackLink('/b'); showImage('c.jpg'); show('menu')\">",
        "<b onclick=\"if (location.href == '/a') alert('location.href=&quot;/b&quot;')\">",
        "<script>var location = 'London'; shop.location = '/a'; xhr.open('GET', '/b')</script>",
        "<script>// location.href = '/a'\n/* window.open('/b') */ location.href.replace('/c', '/d')</script>",
        "<script type=text/template>location.href = '/a'</script>",
        "<div class=fb-like data-href=/a></div><div data-url=/api></div><button data-href=/b data-role=x>",
        "<select><option value=Europe/Paris><option value=1.5>",
        "<select onchange=\"location='/in/' + this.value\"><option value=a.html>",
    ],
)
def test_a_piece_or_a_guess_is_no_link(html):
    assert found(html) == []


@pytest.mark.parametrize(
    "html",
    [
        "<b onclick=\"if (confirm('Sure?')) location='/a'\">Go",
        "<b onmousedown='return confirm(1)' onclick=\"location='/a'\">Go",
        "<b data-confirm=Sure onclick=\"location='/a'\">Go",
        "<button onclick=\"location='/a'\">Buy now</button>",
        "<input type=button value=Löschen onclick=\"location='/a'\">",
        "<b onclick=\"location='/a'\"><img alt='Sign out'></b>",
        "<b class=btn-upvote onclick=\"location='/a'\">",
        "<b onclick=\"openDeleteWindow('/a')\">",
        "<b onclick=\"location='/a?do=unsubscribe'\">",
        "<table><tr data-href=/posts/1/like><td>",
        "<script>function deleteRow() { location.href = '/a' }</script>",
        "<script>function go() { if (window.confirm('Sure?')) location.href = '/a' }</script>",
        "<script>setTimeout(() => location.replace('/logout'), 9e5)</script>",
        "<form method=post><select><option value=/a>",
        "<select id=sorter><option value=/a?by=name>",
        f"<form action=/r method=POST><select name=t onchange=submit()>{TOPICS}",
        *(f"<form action=/r><select name={name}>{TOPICS}" for name in ("orderby", "currency", "filter_a", "lang")),
        *(f"<form action={action}><select name=t>{TOPICS}" for action in ("/search", "/cart/add", "/poll/vote")),
        *(
            f"<form action=/r><select name=t>{TOPICS}</select>{other}"
            for other in ("<input name=a>", "<select name=b></select>", "<button>Subscribe", "<button formmethod=post>")
        ),
    ],
)
def test_what_acts_or_multiplies_urls_is_left_alone(html):
    assert found(html) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('import a, {b as c} from "./a.js";import"../b.js";export*from\'/c.js\'', ["/js/a.js", "/c.js", "/b.js"]),
        ('import a /* b */ from\n"./a.json" with {type: "json"}; import b from "react"', ["/js/a.json"]),
        (
            'import("./a.js");import(`./b.js`);import("./c" + d);import(`./${e}.js`);x.import("./f.js")',
            ["/js/a.js", "/js/b.js"],
        ),
        ('new Worker("/w.js", {}); new Worker("page-relative.js")', ["/w.js"]),
        ('self.importScripts("a.js", b + "c.js", \'d.js\')', ["/js/a.js", "/js/d.js"]),
        ('new URL("a.wasm", import.meta.url); new URL("./", import.meta.url); new URL("b.js", c)', ["/js/a.wasm"]),
        ('// import "./a.js"\n/* import "./b.js" */ e = \'import "./c.js"\'; f = `\nimport "./d.js"`', []),
        ('a = /["`]/; if (b) /\'/.test(c); d = (e) / 2 + "/"; return /"/; g++ / 2; import("./a.js")', ["/js/a.js"]),
        ('a = `${{b: `${"}"}`}.b} import "./no.js" ${import("./a.js")}`; import "./b.js"', ["/js/a.js", "/js/b.js"]),
        ('import "./a.js"; `${ /* " /[', ["/js/a.js"]),
    ],
)
def test_what_a_script_loads(source, expected):
    assert [url.removeprefix(SITE) for url in loaded_by(source, f"{SITE}/js/main.js", None)] == expected


def test_a_worker_is_relative_to_the_page():
    assert loaded_by('new Worker("w.js")', f"{SITE}/js/main.js", f"{SITE}/d/p") == [f"{SITE}/d/w.js"]


def test_inline_modules_use_the_import_map():
    imports = '{"a": "/a.js", "lib/": "./v1/", "/old.js": "/new.js", "bad": 3}, "scopes": {"/x/": {"a": "/a2.js"}}'
    html = f"""<script type=importmap>[]</script><script type=importmap>{{"imports": {imports}}}</script>
        <script type=module>import "a"; import "lib/b/c.js"; import "/old.js"; import "other"
        import "./d.js"</script>"""
    assert found(html) == ["/a.js", "/new.js", "/a2.js", "/d/v1/b/c.js", "/d/d.js"]


def test_a_crawl_without_a_browser_keeps_them(site, crawls, no_screenshots):
    site.update(
        {
            "/": """<script type=module src=js/a.js></script><b onclick="location='next'">On</b>
                <a href="javascript:popup('full/heron.png')"><img src=small.png alt=Heron></a>""",
            "/js/a.js": Answer('import "./b.js"; new URL("icon.png", import.meta.url)', "text/javascript"),
            "/js/b.js": Answer('export * from "./a.js"', "application/x-javascript"),
            "/next": "Next",
            **{name: picture(name) for name in ("/js/icon.png", "/small.png", "/full/heron.png")},
        }
    )
    crawls.run("site", site(), render="never")
    paths = ("/", "/js/a.js", "/js/b.js", "/js/icon.png", "/next", "/small.png", "/full/heron.png")
    assert crawls.outcomes(site) == dict.fromkeys(paths, "stored")
    assert "/full/heron.png" in crawls.found(site, "heron", type="image")
