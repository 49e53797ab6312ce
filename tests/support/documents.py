"""Small documents of each format."""

import io
import zipfile

from openpyxl import Workbook

_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_CORE = """<cp:coreProperties xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties"
xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{}</dc:title><dc:creator>{}</dc:creator></cp:coreProperties>"""
_ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "meta")
)


def pdf(*pages, title="", author="", link=None):
    """Each page is its text, with a line for each line. None is a page with only an image."""
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", "", f"<< /Title ({title}) /Author ({author}) >>"]
    font = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    links = f"/Annots [<< /Subtype /Link /Rect [0 0 9 9] /A << /S /URI /URI ({link}) >> >>]" if link else ""
    for text in pages:
        drawn = "q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
        if text is not None:
            drawn = "BT /F 12 Tf 14 TL 50 700 Td " + "".join(f"({line}) ' " for line in text.split("\n")) + "ET"
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {len(objects)} 0 R {font} {links} >>"
        )
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects[1], body, table = f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>", "%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        table, body = f"{table}{len(body):010} 00000 n \n", f"{body}{number} 0 obj\n{each}\nendobj\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{table}"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 3 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + end).encode("latin-1")


def encrypted(content, password):
    from pypdf import PdfWriter

    writer = PdfWriter(clone_from=io.BytesIO(content))
    writer.encrypt(password, "owner")
    writer.write(made := io.BytesIO())
    return made.getvalue()


def zipped(files):
    with zipfile.ZipFile(made := io.BytesIO(), "w") as package:
        for name, content in files.items():
            package.writestr(name, content)
    return made.getvalue()


def _relations(kind, target, more=""):
    one = f'<Relationship Id="r" Type="{_RELATIONS}/{kind}" Target="{target}" {more}/>'
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{one}</Relationships>'


def _open_xml(main, kind, title, author, parts):
    override = (
        f'<Override PartName="/{main}" ContentType="application/vnd.openxmlformats-officedocument.{kind}.main+xml"/>'
    )
    types = f'<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">{override}</Types>'
    start = {"[Content_Types].xml": types, "_rels/.rels": _relations("officeDocument", main)}
    return zipped(start | parts | {"docProps/core.xml": _CORE.format(title, author)})


def docx(text, title, author, link="http://a.test/"):
    names = f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{_RELATIONS}"'
    body = f'<w:p><w:hyperlink r:id="r"><w:r><w:t>{text}</w:t></w:r></w:hyperlink></w:p>'
    parts = {"word/document.xml": f"<w:document {names}><w:body>{body}</w:body></w:document>"}
    parts["word/_rels/document.xml.rels"] = _relations("hyperlink", link, 'TargetMode="External"')
    return _open_xml("word/document.xml", "wordprocessingml.document", title, author, parts)


def pptx(text, title, author):
    names = f'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" xmlns:r="{_RELATIONS}"'
    words = f'<a:p xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><a:r><a:t>{text}</a:t></a:r></a:p>'
    shape = f"<p:cSld><p:spTree><p:sp><p:txBody>{words}</p:txBody></p:sp></p:spTree></p:cSld>"
    slides = '<p:sldIdLst><p:sldId id="256" r:id="r"/></p:sldIdLst>'
    parts = {"ppt/presentation.xml": f"<p:presentation {names}>{slides}</p:presentation>"}
    parts["ppt/_rels/presentation.xml.rels"] = _relations("slide", "slides/slide1.xml")
    parts["ppt/slides/slide1.xml"] = f"<p:sld {names}>{shape}</p:sld>"
    return _open_xml("ppt/presentation.xml", "presentationml.presentation", title, author, parts)


def xlsx(text, title, author):
    book = Workbook()
    book.active.append([text])
    book.properties.title, book.properties.creator = title, author
    book.save(made := io.BytesIO())
    return made.getvalue()


def odt(text, title, author):
    body = f"<office:body><office:text><text:p>{text}</text:p></office:text></office:body>"
    said = f'<title xmlns="http://purl.org/dc/elements/1.1/">{title}</title><meta:initial-creator>{author}</meta:initial-creator>'
    return zipped({
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": f"<office:document-content {_ODF}>{body}</office:document-content>",
        "meta.xml": f"<office:document-meta {_ODF}><office:meta>{said}</office:meta></office:document-meta>",
    })  # fmt: skip


def rtf(text, title, author):
    written = f"{{\\rtf1\\ansi\\ansicpg1252{{\\info{{\\title {title}}}{{\\author {author}}}}}{text}\\par}}"
    return "".join(each if each.isascii() else f"\\'{ord(each):x}" for each in written).encode()


def epub(text, title, author):
    said = f'<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{title}</dc:title><dc:creator>{author}</dc:creator></metadata>'
    items = '<manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
    root = '<rootfiles><rootfile full-path="a.opf" media-type="application/oebps-package+xml"/></rootfiles>'
    root = f'<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">{root}</container>'
    said += f'{items}<spine><itemref idref="a"/></spine>'
    return zipped({
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": root,
        "a.opf": f'<package xmlns="http://www.idpf.org/2007/opf">{said}</package>',
        "a.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body><p>{text}</p></body></html>',
    })  # fmt: skip
