"""The text by which a topic judges a page: all but its marked boilerplate and the lines that are only links.

The main text will not do: it keeps a list's links, and leaves out what stands beside an article.
"""

import re

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract.boilerplate.finding import remove_marked
from pigcrawl.extract.boilerplate.hiding import Linked
from pigcrawl.extract.html import text
from pigcrawl.extract.html.elements import Elements

_OPEN, _CLOSE = "\x03", "\x04"
_LINK = re.compile(f"{_OPEN}[^{_CLOSE}]*{_CLOSE}")
_MARKS = re.compile(f"[{_OPEN}{_CLOSE}]")
_WORD = re.compile(r"[^\W_]+")
_BETWEEN_LINKS = re.compile(rf"[|›»>·•→←]|: ?{_OPEN}")
# The most words that a menu's line has outside its links, and the most characters of a link that has been closed.
_LOOSE_WORDS, _LONGEST_LINK = 4, 300
_LONGEST_TAGLINE = 120


def without_boilerplate(tree: LexborHTMLParser, linked: Linked) -> str:
    """The page's text without boilerplate. This changes the tree, so it cannot be used again."""
    remove_marked(tree, linked)
    # A banner with a heading has been kept, since the heading may be the page's own. Its tagline is the site's.
    for tagline in reversed(tree.css("header:not(article *, main *, section *) p")):
        if len(tagline.text(strip=True)) < _LONGEST_TAGLINE:
            tagline.decompose()
    text.lay_out(Elements(tree))
    for cell in tree.css("td:not(:has(td))"):
        if len(cell.css("a[href]")) > 1:
            text.set_apart(cell)
    for link in tree.css("a[href]:not(h1 *, *:is(h2, h3, h4, h5, h6) [href^='#'])"):
        # A very long link is an `<a>` that an old page never closed.
        if len(link.text()) < _LONGEST_LINK:
            link.insert_before(_OPEN)
            link.insert_after(_CLOSE)
    return "\n".join(_MARKS.sub("", line) for line in _lines(text.page_text(tree)) if not _is_menu_line(line))


def _lines(marked: str) -> list[str]:
    """Split the text into lines. A link that spans several lines is closed and reopened on each."""
    lines, is_open = [], False
    for line in marked.splitlines():
        line = _OPEN * is_open + line
        is_open = line.rfind(_OPEN) > line.rfind(_CLOSE)
        lines.append(line + _CLOSE * is_open)
    return lines


def _is_menu_line(line: str) -> bool:
    if _OPEN not in line:
        return False
    loose = len(_WORD.findall(_LINK.sub(" ", line)))
    is_row_of_links = bool(_BETWEEN_LINKS.search(_LINK.sub(_OPEN, line))) and not line.endswith(".")
    return not loose or (loose <= _LOOSE_WORDS and is_row_of_links)
