"""Extracts a page's visible text, with one line for each block element."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from pigcrawl.extract.html import formulas
from pigcrawl.extract.html.elements import Elements

#: The characters that XML has no way to write.
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# White space in the source means nothing, so line breaks and kept spaces are marked with control characters.
_BREAK, _SPACE = "\x01", "\x02"
_FORMULA = re.compile(r"[\t\r]|\s*+[=+\-@＝＋－＠]")
_UNSEEN = ("script", "style", "title", "iframe", "noframes", "noembed", "datalist", "rp", "annotation")
BLOCKS = (
    *("address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "dialog", "div", "dl"),
    *("dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr"),
    *("legend", "li", "main", "marquee", "menu", "nav", "noscript", "ol", "option", "p", "pre", "section", "summary"),
    *("table", "textarea", "tr", "ul"),
)
_APART = ("td", "th", "button", "label", "select", "img", "svg", "text", "video", "audio")
# Styles set links and tags apart, although the source has no space between them.
_NEIGHBOURS = (
    "a + a, a + span,"
    "span + span:is([class*=tag], [class*=badge], [class*=label], [class*=chip], [class*=item]):not(pre *, code *)"
)
_LABELLED_INPUTS = "input[value]:is([type=submit i], [type=button i], [type=reset i], [type=text i], :not([type]))"


def decode(body: bytes, content_type: str | None = None, url: str | None = None) -> tuple[str, str]:
    """The encoding that a browser would choose for `body`, and the text."""
    encoding, text = html_to_unicode(content_type, body, url=url)
    return encoding, text.replace("\0", "")


def lay_out(elements: Elements) -> None:
    """Drop what is never shown and mark where words end, so that `words` and `page_text` can read it."""
    formulas.spell_out(elements)
    for node in elements.named(*_UNSEEN) + elements.css("svg desc, svg metadata"):
        node.decompose(recursive=False)
    for node in elements.named(*BLOCKS):
        set_apart(node)
    for node in elements.named(*_APART) + elements.css(_NEIGHBOURS):
        node.insert_before(" ")
    for node in elements.css(_LABELLED_INPUTS):
        node.insert_before(f" {node.attrs.sget('value')} ")
    for node in elements.css("sup"):
        # A footnote's number is no part of the word before it, unlike the "th" of "19th".
        if node.text()[:1].isdigit():
            node.insert_before(" ")
    for node in elements.css("rt"):
        # A ruby annotation would split the word that it explains, so it moves to the end of the block.
        block = node.parent
        while block and block.parent and block.tag in ("ruby", "rtc", "span", "a", "b", "strong", "em"):
            block = block.parent
        if block:
            block.insert_child(f" {node.text()}")
        node.decompose(recursive=False)


def set_apart(node: LexborNode) -> None:
    """Put a line break before and after `node`."""
    node.insert_before(_BREAK)
    node.insert_after(_BREAK)


def page_text(tree: LexborHTMLParser) -> str:
    """All the text of a tree that `lay_out` has prepared. This changes the tree."""
    return joined(page_lines(tree))


def joined(lines: list[str]) -> str:
    return "\n".join(filter(None, lines)).replace(_SPACE, " ").strip()


def page_lines(tree: LexborHTMLParser) -> list[str]:
    """The lines of `page_text`, with an empty one wherever two blocks meet. This changes the tree."""
    if not tree.body:
        return []
    for node in reversed(tree.tags("pre")):
        kept = node.text().expandtabs().replace("\n", _BREAK).replace(" ", _SPACE)
        node.insert_before(kept)
        node.decompose(recursive=False)
    return lines_in(tree.body)


def lines_in(node: LexborNode) -> list[str]:
    return list(map(str.strip, " ".join(node.text().split()).split(_BREAK)))


def pieces(node: LexborNode) -> list[str]:
    """A text node's text, split where a line ends."""
    return (node.text_content or "").replace(_SPACE, " ").split(_BREAK)


def prose(elements: Elements) -> list[str]:
    """Each of the `page_lines` without its links and `<select>` lists. Call it last: it removes those from the tree."""
    if not (body := elements.tree.body):
        return []
    for node in reversed(elements.css("a[href], select")):
        if node.first_child and (breaks := node.text().count(_BREAK)):
            node.insert_before(_BREAK * breaks)
        node.decompose(recursive=False)
    return list(map(str.strip, body.text().replace(_SPACE, " ").split(_BREAK)))


def words(node: LexborNode) -> str:
    """The text of `node`, on one line."""
    return squeeze(node.text())


def prose_length(node: LexborNode, apart_from: str = "a[href]") -> int:
    """How much text `node` has outside its links."""
    return len(words(node)) - sum(len(words(other)) for other in node.css(apart_from))


def inert(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would take for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def squeeze(text: str) -> str:
    return " ".join(text.replace(_BREAK, " ").split())


def storable(text: str) -> str:
    """The text without what a database refuses: NUL, and unpaired surrogates."""
    return text.encode(errors="replace").decode().replace("\0", "")
