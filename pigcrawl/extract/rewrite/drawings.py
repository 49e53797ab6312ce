"""SVG files that can run no script and load nothing."""

import re
from typing import Any

from lxml import etree

_MAY_BE_ACTIVE = re.compile(
    rb"""script|\son[a-z]+\s*=|foreignObject|@import|<\?xml-style|(?:href\s*=|url\()[\s"']*+(?!#|data:image/)|<!ENTITY""",
    re.I,
)
_ACTIVE = ("script", "iframe", "object", "embed", "link", "meta", "base", "img", "video", "audio", "source", "form")
_OUTSIDE = re.compile(r"@import[^;]*;?|url\((?!\s*[\"']?(?:#|data:))[^)]*\)", re.I)


def harmless(content: bytes) -> bytes:
    """The same bytes, unless there is something to take out."""
    return serialized(defused(content)) if _MAY_BE_ACTIVE.search(content) else content


def defused(content: bytes) -> Any:
    """Its root element. A link stays, since it loads nothing until it is followed."""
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
    """Empty for what is no element."""
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def remove(element: Any) -> None:
    """The text after it stays."""
    parent, before = element.getparent(), element.getprevious()
    if before is None:
        parent.text = (parent.text or "") + (element.tail or "")
    else:
        before.tail = (before.tail or "") + (element.tail or "")
    parent.remove(element)
