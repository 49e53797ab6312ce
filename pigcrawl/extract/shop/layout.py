"""A page's text as one string in which each element is a span, so that "near" and "inside" are arithmetic."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

#: SEAM joins two texts with only tags between them; CENTS precedes two digits that may be cents. Both are white space.
SEAM, CENTS = "\x1f", "\x1e"
_MOST_ELEMENTS = 60_000
_UNSEEN = frozenset({"script", "style", "template", "noscript", "svg", "iframe", "select", "textarea", "-comment"})
_BLOCK = re.compile(
    "address|article|aside|blockquote|br|button|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|footer"
    "|form|h[1-6r]|header|li|main|nav|[ou]l|p|section|summary|table|t[dhr]"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OTHERS = re.compile(
    r"related|relacionad|recomm|\breco\b|similar|up ?sell|cross ?sell|also|recently|viewed|suggest|accessories"
    r"|together|best ?seller|carousel|mini ?(?:cart|basket|bag)"
    r"|(?:cart|basket) (?:drawer|total|subtotal|summary|dropdown|contents?)\b"
    r"|breadcrumb|cookie|newsletter|\bcomments?\b|\breviews\b|sponsor"
)
_BOILERPLATE = re.compile(r"\b(?:header|masthead|footer|nav|navbar|navigation|menu|megamenu|top ?bar|announcement)\b")
_OWN = re.compile(r"product|pdp|price|item|buy")
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "modal"})
_STRUCK = re.compile(r"strike|line through|crossed|barr(?:e|ed|ato)\b|tachado|durchgestrichen")
_CENTS = re.compile(r"\bcents?\b|fraction|decimal|\bsup|minor|penn(?:y|ies)|pence")
_TWO_DIGITS = re.compile(r"\d\d(?: ?[€$£*])?")
_NOT_A_PAGE = re.compile(r"(?i)#|javascript:|mailto:|tel:|$|[^?]*\.(?:jpe?g|png|webp|gif)\b|.*add.?to.?cart")


@dataclass(slots=True, eq=False)
class Box:
    """An element, with its span in the `Layout`'s text."""

    node: LexborNode
    tag: str
    #: The words of its class and id, in lower case.
    names: str
    parent: "Box | None"
    start: int
    end: int = 0
    depth: int = 0
    is_struck: bool = False
    #: The nearest box, itself or an ancestor, that is: a link to a page; hidden; a menu or a block of other products.
    link: "Box | None" = None
    hider: "Box | None" = None
    margin: "Box | None" = None
    #: The `href` of the first link to a page inside this element.
    target: str = ""
    has_image: bool = False

    def holds(self, other: "Box") -> bool:
        return self.start <= other.start and other.end <= self.end and self.depth <= other.depth

    def lineage(self, most: int) -> Iterator["Box"]:
        """Yield this box and then its ancestors, up to `most` boxes in all."""
        box: Box | None = self
        while box and most:
            yield box
            box, most = box.parent, most - 1


class Layout:
    """A flattened page: `text` has one line for each block, and `boxes` has the elements in document order."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.boxes: list[Box] = []
        self._pieces = ["\n"]
        self._length = 1
        self._gap = ""
        self._starts: list[int] = []
        self._owners: list[Box] = []
        if tree.body:
            self._walk(tree.body)
        self.text = "".join(self._pieces) + "\n"

    def box_at(self, offset: int) -> Box:
        """The innermost element around that character of the text."""
        return self._owners[max(bisect_right(self._starts, offset) - 1, 0)]

    def words(self, box: Box, most: int = 300) -> str:
        return " ".join(self.text[box.start : min(box.end, box.start + most)].split())

    def _walk(self, body: LexborNode) -> None:
        box: Box | None = self._open(body, "body", None)
        node = body.first_child
        while box:
            if node is None or len(self.boxes) > _MOST_ELEMENTS:
                self._close(box)
                node, box = box.node.next, box.parent
            elif (tag := node.tag or "") == "-text":
                self._write(node.text_content or "", box)
                node = node.next
            elif tag in _UNSEEN:
                node = node.next
            else:
                box = self._open(node, tag, box)
                node = node.first_child

    def _open(self, node: LexborNode, tag: str, parent: Box | None) -> Box:
        attributes = node.attributes
        names, is_margin, is_hidden, is_struck = _read_names(attributes.get("class") or "", attributes.get("id") or "")
        box = Box(node, tag, names, parent, self._length, has_image=tag in ("img", "picture"))
        self.boxes.append(box)
        if _BLOCK.fullmatch(tag):
            self._gap = "\n"
        if parent is None:
            return box
        style = (attributes.get("style") or "").lower()
        if tag == "a" and not _NOT_A_PAGE.match(href := (attributes.get("href") or "").strip()[:500]):
            box.target = href
        is_margin = is_margin or (tag in ("nav", "header", "footer") and not _OWN.search(names))
        is_hidden = is_hidden or "hidden" in attributes or bool(style and _HIDDEN.search(style))
        box.depth = parent.depth + 1
        box.is_struck = parent.is_struck or is_struck or tag in ("del", "s", "strike") or "line-through" in style
        box.link = box if box.target else parent.link
        box.hider = box if is_hidden else parent.hider
        box.margin = box if is_margin else parent.margin
        return box

    def _close(self, box: Box) -> None:
        box.end = self._length
        if _BLOCK.fullmatch(box.tag):
            self._gap = "\n"
        if parent := box.parent:
            parent.target = parent.target or box.target
            parent.has_image |= box.has_image

    def _write(self, written: str, box: Box) -> None:
        if written[:1].isspace():
            self._gap = self._gap or " "
        if not (words := " ".join(written.split())):
            return
        gap = self._gap or SEAM
        if _TWO_DIGITS.fullmatch(words) and (gap == SEAM or box.tag == "sup" or _CENTS.search(box.names)):
            gap = CENTS
        self._starts.append(self._length)
        self._owners.append(box)
        self._pieces.append(gap + words)
        self._length += 1 + len(words)
        self._gap = " " if written[-1].isspace() else ""


@lru_cache(4096)
def _read_names(classes: str, identifier: str) -> tuple[str, bool, bool, bool]:
    """The words of a class and an id, and whether they mark the element as marginal, as hidden and as struck out."""
    names = " ".join(_WORD.findall(f"{classes[:300]} {identifier[:100]}")).lower()
    is_margin = bool(_OTHERS.search(names) or (_BOILERPLATE.search(names) and not _OWN.search(names)))
    # In utility classes, `hidden md:block` hides the element on phones only.
    is_hidden = not _HIDING_CLASSES.isdisjoint(classes.split()) and not re.search("block|flex|inline", names)
    return names, is_margin, is_hidden, bool(_STRUCK.search(names))
