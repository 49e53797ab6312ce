"""A page's scripts, and the places that they may fill, as numbers. Pages with the same numbers behave alike."""

import re
from typing import NamedTuple
from zlib import crc32

from pigcrawl.extract.html.elements import Elements

_SCRIPTS = "script:is(:not([type]), [type=''], [type=module i], [type*=javascript i])"
_HANDLERS = (" onclick=", " onload=", " onClick=", " onLoad=", " ONCLICK=", " ONLOAD=")
_EMPTY = ":is(div, section, main, article, aside, nav, ul, ol, tbody, canvas):blank"
_CONTROLS = "button, [aria-expanded], [role=tab], video, audio"
# Attributes that hand a script a URL or some JSON: those of htmx and Alpine, and any other by its value.
_DIRECTIVES = (" hx-get=", " hx-post=", " x-data=")
_SOURCE = re.compile(r"""(data-[a-z-]{1,30})=["']?(?:[/{\[]|https?:|[\w./-]{1,80}\.json)""")
# A call, in a script that is read backwards. A pattern that starts with one fixed character is many times as fast.
_CALL = re.compile(r"\(([\w$]{1,41}+)(?![\w$])")
# An id or a file name may have the page's own number or a digest in it.
_VARYING = re.compile(r"(?<![a-zA-Z\d])[a-zA-Z\d]*?\d[a-zA-Z\d]*")
_MOST_CHARACTERS, _MOST_ELEMENTS = 5000, 200


class Signature(NamedTuple):
    """Checksums of a page's scripts, and of the names of the elements and attributes that those may work on."""

    scripts: int
    places: int


def signature(elements: Elements, html: str) -> Signature | None:
    """None if the page runs no script. An inline script counts by the functions that it calls, and not by its data."""
    scripts = elements.css(_SCRIPTS)
    if not scripts and not any(map(html.__contains__, _HANDLERS)):
        return None
    signs, places = set[str](), {*elements.custom_tags, *_SOURCE.findall(html), *filter(html.__contains__, _DIRECTIVES)}
    for node in scripts[:_MOST_ELEMENTS]:
        source = node.attrs.sget("src").partition("?")[0].rpartition("/")[2]
        signs.update([source] if source else _CALL.findall(node.text()[:_MOST_CHARACTERS][::-1]))
    for node in elements.css(f"{_EMPTY}, {_CONTROLS}")[:_MOST_ELEMENTS]:
        name = node.attrs.sget("class").partition(" ")[0] or node.attrs.sget("id") or " ".join(node.attrs)
        if name or node.tag != "div":
            places.add(_VARYING.sub("", f"{node.tag} {name[:100]}"))
    return Signature(*(crc32(" ".join(sorted(each)).encode(errors="replace")) for each in (signs, places)))
