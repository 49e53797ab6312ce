"""Reading an SVG file's words, and the files that it shows or links to."""

from pigcrawl.extract import css, formats, safe_xml, urls
from pigcrawl.extract.documents.contents import Contents, lines
from pigcrawl.extract.references import Reference, Role

_WITH_WORDS = ("title", "desc", "text", "flowPara", "foreignObject")
_XLINK = "{http://www.w3.org/1999/xlink}href"


def read(body: bytes, url: str) -> tuple[Contents, list[Reference]]:
    root, found, said, references = safe_xml.parse(body), Contents(), list[str](), list[Reference]()
    for element in () if root is None else root.iter("*"):
        name, written = safe_xml.name(element), element.get("href") or element.get(_XLINK) or ""
        if name in _WITH_WORDS:
            # A `tspan` that has a position of its own begins a line.
            for span in element.iterfind(".//{*}tspan[@x]"):
                span.text = f" {span.text or ''}"
            said.append("".join(map(str, element.itertext())))
            found.title = found.title or said[-1] * (name == "title" and element.getparent() is root)
        elif name == "style":
            references += css.references(element.text or "", url)
        elif written.partition("#")[0] and (target := urls.resolve(url, written)):
            role = formats.role_of_link(target) if name == "a" else Role.ASSET if name == "script" else Role.IMAGE
            references.append(Reference(target, role))
    found.text = lines(dict.fromkeys(said))
    return found, list(dict.fromkeys(references))
