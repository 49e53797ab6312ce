"""Reducing any HTML to a few plain elements, nested as the HTML standard allows.

Only text is copied from the source, so the output is valid whatever the input. An anchor becomes an empty `span` before
the next visible thing.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree
from selectolax.lexbor import LexborNode

from pigcrawl.extract.html import text
from pigcrawl.extract.html.tables import TABLE_ROLES, Cell, data_rows

Element = Any
#: Gives the attributes for a link or an image: None if it has no target, and `{}` for an image to skip.
Target = Callable[[LexborNode], dict[str, str] | None]

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

# Each inline style ("mark"), outermost first, with the source elements that are converted to it.
_STYLES = {
    "a": "",
    "strong": "b strong",
    "em": "i em cite dfn var",
    "del": "s strike del",
    "sub": "sub",
    "sup": "sup rt",
    "code": "code tt kbd samp",
}
#: The tags of a tidied tree that are no blocks.
MARKS = frozenset({*_STYLES, "span", "br", "img"})
#: The class of a link that stands for a video, audio or a frame.
PLAYER = "player"
#: The class of a `sup` that gives the pronunciation of the text before it.
RUBY = "ruby"
_MARK_OF = {tag: mark for mark, tags in _STYLES.items() for tag in tags.split()}
_BREAKING = frozenset(
    "address article aside caption center dd details div dt fieldset figure footer form header hgroup legend li main"  # noqa: SIM905
    " marquee nav p section summary table td th tr".split()
)
_LISTS = {"ul": "ul", "menu": "ul", "dir": "ul", "ol": "ol", "dl": "dl"}
_PLAYERS = ("video", "audio", "iframe", "embed", "amp-video", "amp-audio")
_NOTE = re.compile(r"(?<!\S)(?:admonition|note|warning|caution|tip|important|callout)(?!\S)")
_SPACES = re.compile(r"[ \t\n\r]+")
_NUMERAL = re.compile(r"[$£€]?\d")
_CAPTION = re.compile("caption", re.I)
_CODE = re.compile(r"(?<!\S)(?:language|lang|highlight)-(?!default|none)([\w+#]+)", re.ASCII)
_NUMBER = re.compile(r"-?[0-9]{1,9}")
_KEEPS_LINES = re.compile(r"white-space\s*:\s*pre", re.I)
#: The elements that hold only text and inline marks, and no blocks.
LINES = frozenset({*HEADINGS, "p", "pre", "dt", "caption"})
_DEEPEST, _LONGEST_PIECE = 24, 2000


class Tidier:
    """A converter of one page's content to a clean `section`. `link` and `image` resolve its links and its images."""

    def __init__(self, link: Target, image: Target) -> None:
        self._link, self._image = link, image
        self._root = self._holder = etree.Element("section")
        #: The element that text is now added to, and the marks that are open in it.
        self._line: Element = None
        self._open: list[tuple[tuple[str, Any], Element]] = []
        self._marks: dict[str, Any] = {}
        self._anchors: list[str] = []
        self._seen: set[str] = set()
        #: What goes before the next thing on this line: a space, or a line break.
        self._gap = ""
        self._keeps_lines = False
        self._depth = 0
        #: Whether an element has begun or ended since the last text, and whether that text ended in a digit.
        self._at_an_edge = self._ends_in_a_digit = False
        #: Whether the last text of a listing ended with a line break.
        self._ends_a_line = False

    def tidy(self, node: LexborNode) -> Element:
        self._anchor(node)
        self._children(node)
        for item in self._root.iter("li", "dd", "td", "th"):
            if len(item) and item[0].tag == "p" and not item[0].attrib and len(item.findall("p")) == 1:
                item[0].tag = "alone"
        etree.strip_tags(self._root, "alone")
        return self._root

    def _children(self, node: LexborNode) -> None:
        for child in node.iter(include_text=True):
            if child.is_text_node:
                self._text(child.text())
            elif child.is_element_node:
                self._anchor(child)
                self._element(child, child.tag or "")

    def _anchor(self, node: LexborNode) -> None:
        for written in (node.attrs.get("id"), node.tag == "a" and node.attrs.get("name")):
            if written and (name := clean(written)) not in self._seen:
                self._seen.add(name)
                self._anchors.append(name)

    def _element(self, node: LexborNode, tag: str) -> None:
        if tag not in ("sub", "sup"):
            self._at_an_edge = True
        if tag == "a" and self._is_a_note(node):
            before, self._marks = self._marks, self._marks | {"sup": {}}
            self._marked(node, "a", self._link(node))
            self._marks = before
        elif tag in _MARK_OF or (tag == "a" and node.attrs.get("href")):
            self._marked(
                node, _MARK_OF.get(tag, "a"), self._link(node) if tag == "a" else {"class": RUBY} if tag == "rt" else {}
            )
        elif tag == "span" and not node.attrs.get("role"):
            self._span(node)
        elif tag in ("img", "amp-img", "svg", "object", *_PLAYERS):
            self._embedded(node, tag)
        elif tag == "input":
            self._text("☑ " if "checked" in node.attrs else "☐ ")
        elif tag not in ("pre", "code") and self._holder.tag != "pre" and _KEEPS_LINES.search(node.attrs.sget("style")):
            self._lines(node)
        elif tag == "br":
            self._line_break()
        elif tag == "q":
            self._text("“")
            self._children(node)
            self._text("”")
        elif self._block(node, tag):
            return
        elif tag in _BREAKING or tag in _LISTS or tag in HEADINGS or tag in ("pre", "blockquote", "figcaption"):
            self._end_line()
            # Editors put each line of code into an element, the empty ones too.
            self._children(node) if node.child or self._holder.tag != "pre" else self._text("\n")
            self._end_line()
        else:
            self._children(node)
        self._at_an_edge = tag not in ("sub", "sup")

    def _is_a_note(self, link: LexborNode) -> bool:
        """Whether a link is a footnote's number that only a style raises."""
        is_attached = self._line is not None and not self._gap and self._holder.tag != "pre"
        return is_attached and link.attrs.sget("href").startswith("#") and link.text().isdecimal()

    def _span(self, node: LexborNode) -> None:
        style = node.attrs.sget("style")
        if "line-through" in style:
            self._marked(node, "del", {})
        elif style and self._holder.tag != "pre" and _KEEPS_LINES.search(style):
            self._lines(node)
        else:
            if self._holder.tag != "pre" and "code" not in self._marks and _is_a_field(node):
                self._gap = self._gap or " "
            self._children(node)

    def _lines(self, node: LexborNode) -> None:
        """Text whose line breaks count, such as verse."""
        before, self._keeps_lines = self._keeps_lines, True
        del node.attrs["style"]
        self._element(node, node.tag or "")
        self._keeps_lines = before

    def _block(self, node: LexborNode, tag: str) -> bool:
        """Convert `node` as a block. Returns False if it is not a block, or if no block is allowed here."""
        if self._holder.tag in LINES or self._depth >= _DEEPEST:
            return False
        classes = node.attrs.sget("class")
        if tag in HEADINGS and self._holder is self._root:
            self._within(tag, lambda: self._children(node))
        elif tag in (*HEADINGS, "summary", "figcaption") or (tag == "p" and classes in ("title", "admonition-title")):
            self._within("p", lambda: self._children(node), "caption" if tag == "figcaption" else "label")
        elif tag in ("p", "div") and _CAPTION.search(classes) and not node.css_first("img, table, pre, h1, h2, h3"):
            self._within("p", lambda: self._children(node), "caption")
        elif tag in ("pre", "listing", "xmp", "textarea"):
            near = (node, node.css_first("code"), node.parent, node.parent and node.parent.parent)
            named = _CODE.search(" ".join(each.attrs.sget("class") for each in near if each and each.is_element_node))
            self._within("pre", lambda: self._children(node), named and f"language-{named[1]}")
        elif tag == "blockquote" or (tag in ("div", "aside") and _NOTE.search(classes)):
            self._within("blockquote", lambda: self._children(node), None if tag == "blockquote" else "note")
        elif tag in _LISTS:
            self._within(_LISTS[tag], lambda: self._list(node))
        elif (tag == "table" or node.attrs.get("role") in TABLE_ROLES) and (rows := data_rows(node)):
            self._within("table", lambda: self._table(node, rows))
        elif tag == "hr" and self._holder is self._root:
            self._end_line()
            etree.SubElement(self._holder, "hr")
        else:
            return False
        return True

    def _within(self, tag: str, fill: Callable[[], None], kind: str | None = None) -> Element:
        """Add a block and `fill` it. It is removed again if it stays empty."""
        self._end_line()
        outer = self._holder
        block = self._holder = etree.SubElement(outer, tag, {"class": kind} if kind else {})
        self._depth += 1
        fill()
        self._depth -= 1
        self._holder, self._line, self._open, self._gap = outer, None, [], ""
        if not (len(block) or block.text or tag in ("td", "th")):
            outer.remove(block)
        return block

    def _list(self, node: LexborNode) -> None:
        holder = self._holder
        if holder.tag == "ol" and _NUMBER.fullmatch(start := node.attrs.sget("start")):
            holder.set("start", start)
        if holder.tag == "ol" and "reversed" in node.attrs:
            holder.set("reversed", "reversed")
        if holder.tag == "ol" and node.attrs.sget("type") in ("a", "A", "i", "I"):
            holder.set("type", node.attrs.sget("type"))
        self._items(node, ("dd", "dt") if holder.tag == "dl" else ("li",))
        if holder.tag == "dl" and len(holder):
            if holder[0].tag != "dt":
                holder.insert(0, etree.Element("dt"))
            if holder[-1].tag != "dd":
                etree.SubElement(holder, "dd")

    def _items(self, node: LexborNode, tags: tuple[str, ...]) -> None:
        for child in node.iter(include_text=True):
            if child.is_text_node:
                self._within(tags[0], lambda: self._text(child.text()))  # noqa: B023
            elif child.is_element_node:
                self._anchor(child)
                if child.tag in tags:
                    item = self._within(child.tag, lambda: self._children(child))  # noqa: B023
                    if self._holder.tag == "ol":
                        # An empty item is kept, because it takes up a number.
                        item.text = item.text or ("" if len(item) else "\xa0")
                        self._holder.append(item)
                        if _NUMBER.fullmatch(child.attrs.sget("value")):
                            item.set("value", child.attrs.sget("value"))
                elif any(inner.tag in tags for inner in child.iter()) and child.tag not in _LISTS:
                    self._items(child, tags)
                else:
                    stray = self._within(tags[0], lambda: self._element(child, child.tag or ""))  # noqa: B023
                    # A list right inside a list belongs to the item before it.
                    if child.tag in _LISTS and (before := stray.getprevious()) is not None and before.tag == tags[0]:
                        before.extend(stray)
                        self._holder.remove(stray)

    def _table(self, node: LexborNode, rows: list[list[Cell]]) -> None:
        table = self._holder
        if caption := next((each for each in node.iter() if each.tag == "caption"), None):
            self._within("caption", lambda: self._children(caption))
        has_head = bool(rows[1:]) and all(cell.tag == "th" and cell.down == 1 for cell in rows[0])
        for name, some in (("thead", rows[:has_head]), ("tbody", rows[has_head:])):
            group = etree.SubElement(table, name) if some else None
            for cells in some:
                self._holder = etree.SubElement(group, "tr")
                for cell, tag, down, across in cells:
                    for each in filter(None, (cell.parent, cell)):
                        self._anchor(each)
                    made = self._within(tag, lambda: self._children(cell))  # noqa: B023
                    for span, count in (("colspan", across), ("rowspan", down)):
                        if count > 1:
                            made.set(span, str(count))

    def _marked(self, node: LexborNode, mark: str, attributes: dict[str, str] | None) -> None:
        before = self._marks
        if attributes is not None and (mark == "a" or mark not in before):
            self._marks = before | {mark: attributes}
        self._children(node)
        self._marks = before

    def _embedded(self, node: LexborNode, tag: str) -> None:
        if (image := self._image(node)) is not None:
            if image:
                etree.SubElement(self._inline(), "img", image)
        elif tag in _PLAYERS and (link := self._link(node)):
            before, self._marks = self._marks, self._marks | {"a": link | {"class": PLAYER}}
            self._text(f" [{node.attrs.sget('title') or tag.removeprefix('amp-').replace('iframe', 'embed').title()}] ")
            self._marks = before
        elif tag == "object":
            self._children(node)
        elif alt := node.attrs.sget("alt").strip():
            self._text(f"[{alt}]")

    def _text(self, written: str) -> None:
        written = clean(written)
        if self._holder.tag == "pre":
            _append(self._inline(), written)
            self._ends_a_line = written.endswith("\n") if written else self._ends_a_line
            return
        if self._keeps_lines and "\n" in written:
            for number, line in enumerate(written.split("\n")):
                self._line_break() if number else None
                self._text(line)
            return
        spaced = _SPACES.sub(" ", written)
        self._gap = self._gap or " " * spaced.startswith(" ")
        # A paragraph of no-break spaces is only there for spacing.
        if spaced.strip(" " if self._line is not None else None):
            # Digits in neighbouring elements would read as one number.
            is_shifted = "sub" in self._marks or "sup" in self._marks
            if (
                self._at_an_edge
                and self._ends_in_a_digit
                and _NUMERAL.match(spaced)
                and not (is_shifted or "code" in self._marks)
            ):
                self._gap = self._gap or " "
            _append(self._inline(), spaced.strip(" "))
            self._gap = " " * spaced.endswith(" ")
            self._at_an_edge, self._ends_in_a_digit = False, spaced[-1].isdecimal() and not is_shifted

    def _line_break(self) -> None:
        if self._holder.tag == "pre":
            self._text("\n")
        elif self._gap == "\n":
            self._end_line()
        else:
            self._gap = " " if self._holder.tag in HEADINGS else "\n"

    def _end_line(self) -> None:
        if self._holder.tag not in LINES:
            self._line, self._open, self._gap = None, [], ""
        elif self._holder.tag != "pre":
            self._gap = " "
        elif self._line is not None and not self._ends_a_line:
            self._text("\n")

    def _inline(self) -> Element:
        """The element to add the next content to, once the pending gap, anchors and marks are written."""
        if self._line is None:
            self._line = self._holder if self._holder.tag in LINES else etree.SubElement(self._holder, "p")
            self._gap = ""
        wanted = [(mark, self._marks[mark]) for mark in _STYLES if mark in self._marks]
        wanted = [each for each in wanted if each[0] != "code" or self._holder.tag != "pre"]
        while [mark for mark, _ in self._open] != wanted[: len(self._open)]:
            self._open.pop()
        inner = self._open[-1][1] if self._open else self._line
        etree.SubElement(inner, "br") if self._gap == "\n" else _append(inner, self._gap)
        for name in self._anchors:
            etree.SubElement(inner, "span", id=name)
        self._gap, self._anchors = "", []
        for mark in wanted[len(self._open) :]:
            self._open.append((mark, inner := etree.SubElement(inner, *mark)))
        return inner


def clean(written: str) -> str:
    return text.NOT_XML.sub("", written)


def words(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def runs(holder: Element) -> Iterator[Element | tuple[str | None, list[Element]]]:
    """Yield an element's blocks and the lines between them. A line is its first text, with the marks that follow."""
    text, marks = holder.text, list[Element]()
    for child in holder:
        if child.tag in MARKS:
            marks.append(child)
        else:
            yield from [(text, marks), child] if text or marks else [child]
            text, marks = child.tail, []
    if text or marks:
        yield text, marks


def _is_a_field(span: LexborNode) -> bool:
    """Whether a style must set a span apart from the one before it, as with a dish and its price."""
    if not ((before := span.prev) and before.tag == "span" and (classes := span.attrs.get("class"))):
        return False
    left, right = before.text(), span.text()
    are_words = min(len(left), len(right)) > 2 and left[-1].isalnum() and (right[0].isalnum() or right[0] in "$£€")
    return are_words and before.attrs.get("class") not in (None, classes)


def _append(element: Element, more: str) -> None:
    if not more:
        return
    # lxml counts its way to `element[-1]`, and copies a whole text to add to it. So a long one is continued in the tail
    # of an element that `tidy` strips.
    last = next(element.iterchildren(reversed=True), None)
    so_far = (element.text if last is None else last.tail) or ""
    if len(so_far) > _LONGEST_PIECE:
        etree.SubElement(element, "alone").tail = more
    elif last is None:
        element.text = so_far + more
    else:
        last.tail = so_far + more
