"""Extracts all of a page's text except its menus and other boilerplate.

An article extractor would drop too much to decide by: captions, lists, footnotes, a second section.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.html import text
from pigcrawl.extract.html.elements import Elements

_BOILERPLATE = (
    "nav, select, button, [role=navigation], [role=menu], [role=menubar], [role=search], [role=complementary],"
    "[role=banner], [role=contentinfo], :is(header, footer):not(article *, main *, section *, [role=main] *),"
    "aside:not([role=note], [role^=doc-], [class*=note], article *)"
)
_NAMED = re.compile(
    r"(?<![a-z])(?:(?:site|page|main|top|sub|left|right)?(?:nav(?:bar|igation|header|footer)?|footer|side-?bar)"
    r"|bread-?crumbs?|masthead|widget-area|cookie-?(?:banner|notice|bar|consent)|related-?(?:posts|articles)|pagination)"
    r"(?![a-z])|(?P<menu>menu(?![a-z]))"
)
# Class names such as `has-sidebar` describe the page's layout, or an element that holds content too.
_LAYOUT_NAME = re.compile(r"(?:has|with|no|without|layout|page|content|wy)[-_].*(?:bar|nav.*|menu)$|.*content")
_CONTENT = "main, [role=main], h1"
_OPEN, _CLOSE = "\x03", "\x04"
_LINK = re.compile(f"{_OPEN}[^{_CLOSE}]*{_CLOSE}")
_MARKS = re.compile(f"[{_OPEN}{_CLOSE}]")
_WORD = re.compile(r"[^\W_]+")
_BETWEEN_LINKS = re.compile(rf"[|›»>·•→←]|: ?{_OPEN}")
#: The most text that a menu has outside its links: words per line, and characters per link.
_LOOSE_WORDS, _LABEL = 4, 12
#: An element with this many characters of text may be content, even if it looks like boilerplate.
_PROSE = 300


def without_boilerplate(tree: LexborHTMLParser) -> str:
    """The page's text without boilerplate. This changes the tree, so it cannot be used again."""
    text.lay_out(Elements(tree))
    if not tree.body:
        return ""
    whole = text.prose_length(tree.body)
    named = (node for node in tree.body.css("[id], [class]") if node.tag != "body" and _is_named_boilerplate(node))
    for node in [*tree.css(_BOILERPLATE), *named]:
        # Keep what holds most of the text: a wrapper that is named for its sidebar, or an element that is never closed.
        is_most = node.tag not in ("footer", "aside") and text.prose_length(node) > max(_PROSE, 0.6 * whole)
        if node.tag == "header" and not is_most and not node.css_first("main, article"):
            node.insert_before(" ".join(heading.text() for heading in node.css("h1")))
        elif is_most or node.css_first(_CONTENT):
            continue
        node.decompose(recursive=False)
    for cell in tree.css("td:not(:has(td))"):
        if len(cell.css("a[href]")) > 1:
            text.set_apart(cell)
    for link in tree.css("a[href]:not(h1 *, *:is(h2, h3, h4, h5, h6) [href^='#'])"):
        # A very long link is an `<a>` that an old page never closed.
        if len(link.text()) < _PROSE:
            link.insert_before(_OPEN)
            link.insert_after(_CLOSE)
    return "\n".join(_MARKS.sub("", line) for line in _lines(text.page_text(tree)) if not _is_menu_line(line))


def _is_named_boilerplate(node: LexborNode) -> bool:
    names = f"{node.attrs.sget('id')} {node.attrs.sget('class')}".lower().split()
    found = [match for name in names if (match := _NAMED.search(name)) and not _LAYOUT_NAME.match(name)]
    # A restaurant's menu is its content, and a heading may have an id that is made of its words.
    if not found or node.tag in ("section", "article", "dt", "span", "a", "p") or (node.tag or "").startswith("h"):
        return False
    return not all(match["menu"] for match in found) or text.prose_length(node) < _LABEL * len(node.css("a[href]"))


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
