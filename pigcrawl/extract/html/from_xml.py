"""Writes an XML file's own content as HTML, so that it is read like any other page."""

from collections.abc import Iterator
from html import escape

from lxml import etree

from pigcrawl.extract import safe_xml

_XHTML = "{http://www.w3.org/1999/xhtml}"
_XLINK = "{http://www.w3.org/1999/xlink}href"
_XSLT = "{http://www.w3.org/1999/XSL/Transform}"


def as_html(body: bytes) -> str:
    """Each element is a line, unless it is within a sentence. XHTML elements and XLinks keep their meaning."""
    root = safe_xml.parse(body)
    if root is None:
        return ""
    title = next(("".join(each.itertext()) for each in root.iter("{*}title")), "")
    language = escape(root.get("{http://www.w3.org/XML/1998/namespace}lang", ""))
    content = "".join(_written(root, is_inline=False))
    return f'<!doctype html><html lang="{language}"><title>{escape(title)}</title><body>{content}'


def _written(element: etree._Element, *, is_inline: bool) -> Iterator[str]:
    if not isinstance(element.tag, str) or element.tag.startswith(_XSLT):
        return
    tag, attributes = "span" if is_inline else "div", dict[str, str]()
    if element.tag.startswith(_XHTML):
        tag, attributes = safe_xml.name(element), dict(element.attrib)
    elif href := element.get(_XLINK):
        tag, attributes = "a", {"href": href}
    pairs = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if "{" not in name)
    yield f"<{tag}{pairs}>{escape(element.text or '', quote=False)}"
    has_words = any(words and words.strip() for words in [element.text, *(child.tail for child in element)])
    for child in element:
        yield from _written(child, is_inline=is_inline or has_words)
        yield escape(child.tail or "", quote=False)
    yield f"</{tag}>"
