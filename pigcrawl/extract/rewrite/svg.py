"""Sanitises SVG files, so that they can run no script and load nothing."""

import re
from typing import Any

from lxml import etree

_MAY_BE_ACTIVE = re.compile(
    rb"""script|\son[a-z]+\s*=|foreignObject|@import|<\?xml-style|(?:href\s*=|url\()[\s"']*+(?!#|data:image/)|<!ENTITY""",
    re.I,
)
_ACTIVE = ("script", "iframe", "object", "embed", "link", "meta", "base", "img", "video", "audio", "source", "form")
_OUTSIDE = re.compile(r"@import[^;]*;?|url\((?!\s*[\"']?(?:#|data:))[^)]*\)", re.I)


def sanitized(content: bytes) -> bytes:
    """The SVG without scripts and external loads. The bytes are unchanged if it has none."""
    return serialized(sanitized_root(content)) if _MAY_BE_ACTIVE.search(content) else content


def sanitized_root(content: bytes) -> Any:
    """Sanitise an SVG and return its root element. Links stay, since they load nothing until they are followed."""
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True, recover=True)
    root = etree.fromstring(content, parser)
    for element in list(root.iter()):
        name = _local_name(element.tag)
        sets_target = "href" in element.get("attributeName", "")
        if not name or name in _ACTIVE or sets_target:
            remove(element)
            continue
        for attribute, value in element.items():
            allowed = ("#", "http:", "https:") if name == "a" else ("#", "data:image/")
            if _local_name(attribute).startswith("on") or (
                _local_name(attribute) == "href" and not value.startswith(allowed)
            ):
                del element.attrib[attribute]
            else:
                element.set(attribute, _OUTSIDE.sub("none", value))
        if name == "style":
            element.text = _OUTSIDE.sub("", element.text or "")
    return root


def serialized(root: Any) -> bytes:
    return bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True))


def _local_name(tag: object) -> str:
    """A name without its namespace; empty for a node that is not an element."""
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def remove(element: Any) -> None:
    """Remove an element, but keep the text that follows it."""
    parent, before = element.getparent(), element.getprevious()
    if before is None:
        parent.text = (parent.text or "") + (element.tail or "")
    else:
        before.tail = (before.tail or "") + (element.tail or "")
    parent.remove(element)
