"""XML that a stylesheet shows as a page."""

import socket

import pytest

from pigcrawl.extract.formats import sniff
from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.references import Role
from pigcrawl.extract.xslt import transform

SITE = "http://site.test"
URL, SHEET = f"{SITE}/shop/list.xml", f"{SITE}/shop/view.xsl"
XSLT = '<?xml-stylesheet type="text/xsl" href="view.xsl"?>'
XML = f"{XSLT}<shop><shelf>bottes d'été</shelf></shop>".encode()


def sheet(template="", top="", doctype=""):
    return f"""{doctype}<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" id="own"
        xmlns:exsl="http://exslt.org/common" extension-element-prefixes="exsl">{top}
        <xsl:template match="/">{template}</xsl:template></xsl:stylesheet>""".encode()


@pytest.mark.parametrize(
    ("head", "content_type", "expected"),
    [
        (f"{XSLT}<shop/>", "text/xml; charset=utf-8", ("page", "text/xml", "xml")),
        (f'<?xml version="1.0"?>\n<!-- a -->{XSLT}<article>', "", ("page", "application/xml", "xml")),
        ("<?xml-stylesheet href='a.css'?><shop/>", "application/tei+xml", ("page", "application/tei+xml", "xml")),
        (f"{XSLT}<rss>", "text/xml", ("feed", "application/xml", "xml")),
        (f"{XSLT}<urlset>", "text/xml", ("feed", "application/xml", "xml")),
        (f"{XSLT}<svg>", "text/xml", ("image", "image/svg+xml", "svg")),
        (f"{XSLT}<html>", "application/xhtml+xml", ("page", "application/xhtml+xml", "html")),
        (f"{XSLT}<shop/>", "text/plain", ("file", "text/plain", "txt")),
        (f"<!-- {XSLT} --><shop>{XSLT}</shop>", "text/xml", ("file", "text/xml", "xml")),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_xml_with_a_stylesheet_is_a_page(head, content_type, expected, encoding):
    assert sniff(head.encode(encoding), content_type) == expected


def test_the_page_has_its_stylesheets_and_its_own_text():
    body = f"""<?xml version="1.0" encoding="iso-8859-1"?>{XSLT}<?xml-stylesheet type="text/css" href="/a?b&amp;c"?>
        <book xmlns:x="http://www.w3.org/1999/xlink"><title>Été</title><script>one</script><style>two</style>
        <para>Sea<em>weed</em> <![CDATA[<b>]]><!-- no --> <see x:href="next">on</see></para></book>"""
    page = read_page(body.encode("latin-1"), URL, "text/xml")
    assert (page.stylesheet, page.title, page.text) == (SHEET, "Été", "Été\none\ntwo\nSeaweed <b> on")
    assert page.references == [(f"{SITE}/shop/next", Role.LINK), (SHEET, Role.ASSET), (f"{SITE}/a?b&c", Role.STYLE)]


def test_each_needed_file_is_asked_for_in_turn():
    served = {
        SHEET: sheet(
            """<html><xsl:call-template name="top"/><xsl:value-of select="concat(., document('gone.xml'))"/></html>""",
            '<xsl:import href="../lib/top.xsl"/>',
        ),
        f"{SITE}/lib/top.xsl": sheet(
            top="""<xsl:template name="top"><h1><xsl:value-of select="document('name.xml')"/></h1></xsl:template>"""
        ),
        f"{SITE}/lib/name.xml": b"<name>Chandlery</name>",
    }
    files = {}
    while isinstance(made := transform(XML, URL, files), str):
        assert made not in files
        files[made] = served.get(made)
    assert list(files) == [*served, f"{SITE}/shop/gone.xml"]
    assert read_page(made, URL).text == "Chandlery\nbottes d'été"


@pytest.mark.parametrize("output", ['method="html" encoding="iso-8859-1"', 'method="xml"', 'method="text"'])
def test_every_kind_of_output_is_html_in_utf8(output):
    template = '<html><head><script src="a.js"/></head><body><xsl:value-of select="."/>&nbsp;!</body></html>'
    made = transform(
        XML, URL, {SHEET: sheet(template, f"<xsl:output {output}/>", '<!DOCTYPE a [<!ENTITY nbsp "&#160;">]>')}
    )
    assert b"8859" not in made
    assert read_page(made, URL, "text/html; charset=utf-8").text.split() == ["bottes", "d'été", "!"]


def test_a_stylesheet_within_the_page():
    own = sheet('<p><xsl:value-of select="shop/shelf"/></p>')
    body = b'<?xml-stylesheet type="text/xsl" href="#own"?><shop><shelf>boots</shelf>' + own + b"</shop>"
    page = read_page(body, URL)
    assert (page.stylesheet, page.references, page.text) == (URL, [], "boots")
    assert transform(body, URL, {}) == b"<p>boots</p>"


@pytest.mark.parametrize(
    ("body", "stylesheet"),
    [
        (b"<shop/>", sheet("<p/>")),
        (XML[:-3], sheet("<p/>")),
        (XML, None),
        (XML, b"<html>Not found"),
        (XML, sheet("<p/>", '<xsl:include href="view.xsl"/>')),
        (XML, sheet('<xsl:apply-templates select="/"/>')),
    ],
)
def test_what_cannot_be_transformed(body, stylesheet):
    assert transform(body, URL, {SHEET: stylesheet}) is None


def test_nothing_is_read_or_written(tmp_path):
    (tmp_path / "data.xml").write_text("<a>private</a>")
    (tmp_path / "data.dtd").write_text('<!ENTITY e "private">')
    (tmp_path / "data.xsl").write_bytes(sheet(top='<xsl:template match="/" priority="9">private</xsl:template>'))
    copy = '<p><xsl:value-of select="."/></p>'
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for place in (str(tmp_path), tmp_path.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}"):
            doctypes = [
                f'<!DOCTYPE a [<!ENTITY e SYSTEM "{place}/data.xml">]>',
                f'<!DOCTYPE a SYSTEM "{place}/data.dtd">',
                f'<!DOCTYPE a [<!ENTITY % p SYSTEM "{place}/data.dtd">%p;]>',
            ]
            cases = [
                (XML, sheet(f"""<p><xsl:copy-of select="document('{place}/data.xml')"/></p>"""), None),
                (XML, sheet(f"""<p xml:base="{place}/"><xsl:copy-of select="document('data.xml')"/></p>"""), None),
                (XML, sheet("<p/>", f'<xsl:include href="{place}/data.xsl"/>'), None),
                (XML, sheet(f'<exsl:document href="{place}/out.txt">a</exsl:document>'), None),
                (XML.replace(b"view.xsl", f"{place}/data.xsl".encode()), None, None),
            ]
            for doctype in doctypes:
                loaded = f"{doctype}<a>&e;</a>".encode()
                cases += [
                    (XSLT.encode() + loaded, sheet(copy), None),
                    (XML, sheet("<p>&e;</p>", doctype=doctype), None),
                    (XML, sheet("""<p><xsl:copy-of select="document('more.xml')"/></p>"""), loaded),
                    (XML, sheet("", '<xsl:import href="more.xml"/>'), sheet("<p>&e;</p>", doctype=doctype)),
                ]
            for body, stylesheet, more in cases:
                files = {SHEET: stylesheet, f"{SITE}/shop/more.xml": more}
                while isinstance(made := transform(body, URL, files), str):
                    assert made.startswith("http://")
                    files[made] = None
                assert b"private" not in (made or b"")
                assert "private" not in read_page(body, URL).text
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not (tmp_path / "out.txt").exists()
