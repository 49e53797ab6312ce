"""The `<?xml-stylesheet?>` instructions, with which an XML file tells a browser how to show it as a page."""

import html
import re
from typing import NamedTuple

_PROLOG = re.compile(r"\ufeff?(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+", re.I | re.S)
_INSTRUCTION = re.compile(r"<!--.*?-->|<\?xml-stylesheet\s(.*?)\?>", re.S)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_HTML_ROOT = re.compile(r"<html[\s>]", re.I)
_XSLT_TYPES = frozenset({"text/xsl", "text/xml", "application/xml", "application/xslt+xml"})


class Stylesheet(NamedTuple):
    """A stylesheet that an XML file names. It is CSS unless it is XSLT."""

    #: As written. `#name` is an element of the file itself.
    href: str
    is_xslt: bool


def named_in(head: bytes) -> list[Stylesheet]:
    """The stylesheets of a file that starts with `head`, without those that are only an alternative."""
    found = []
    for instruction in _INSTRUCTION.findall(_split(head)[0]):
        said = {name: html.unescape(double or single) for name, double, single in _ATTRIBUTE.findall(instruction)}
        type, href = said.get("type", "text/css").partition(";")[0].strip().lower(), said.get("href", "").strip()
        if href and said.get("alternate") != "yes" and (type == "text/css" or type in _XSLT_TYPES):
            found.append(Stylesheet(href, type in _XSLT_TYPES))
    return found


def is_styled(head: bytes, content_type: str) -> bool:
    """Whether a file is XML that needs its stylesheet to be a page, unlike XHTML and what is sent as HTML or text."""
    if content_type.lstrip().lower().startswith(("text/html", "text/plain")) or not named_in(head):
        return False
    return not _HTML_ROOT.match(_split(head)[1])


def _split(head: bytes) -> tuple[str, str]:
    """What comes before the root element, and the rest. Both are empty if there is no instruction."""
    is_wide = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_wide and b"<?xml-stylesheet" not in head:
        return "", ""
    start = head.decode("utf-16" if is_wide else "utf-8", "replace")
    end = prolog.end() if (prolog := _PROLOG.match(start)) else 0
    return start[:end], start[end:]
