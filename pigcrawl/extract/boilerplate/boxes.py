"""A page as nested boxes, one for each block element, with the measures that tell content from boilerplate."""

from collections.abc import Container, Iterator

from selectolax.lexbor import LexborNode

from pigcrawl.extract.html.tables import TABLE_ROLES, data_rows

_INLINE = frozenset(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q rb rt ruby s samp small"  # noqa: SIM905
    " source span strike strong sub sup time tt u var wbr".split()
)
_PICTURES = frozenset({"img", "svg", "video", "audio", "iframe", "embed", "amp-img"})
# A box with this many characters of its own outside links is prose.
_SENTENCE = 50
# What a character outside prose is worth, beside one within it.
_SHORT_WORTH, _LINK_WORTH = 0.3, 0.15

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
#: The blocks that an author writes, as opposed to the containers of a template.
FLOW = frozenset({"p", "pre", "ul", "ol", "dl", "blockquote", *HEADINGS})


class Box:
    """A block element. Sizes are in characters, and count the boxes within it unless they are its `own`."""

    __slots__ = (
        *("children", "is_dropped", "is_repeated", "is_whole", "linked", "links", "node", "own", "own_linked"),
        *("has_paragraphs", "parent", "pictures", "pieces", "prose", "size", "tag"),
    )

    def __init__(self, node: LexborNode, tag: str, parent: "Box | None") -> None:
        self.node, self.tag, self.parent = node, tag, parent
        self.children: list[Box] = []
        #: Its own text, with a NUL for each line break.
        self.pieces: list[str] = []
        self.own = self.own_linked = self.size = self.linked = self.prose = self.links = self.pictures = 0
        self.is_dropped = self.has_paragraphs = False
        #: Whether the site's other pages have all of its own text too.
        self.is_repeated = False
        is_table = tag == "table" or (tag == "div" and node.attrs.get("role") in TABLE_ROLES)
        #: Whether it is a table of data or a listing of code, no part of which can be boilerplate.
        self.is_whole = tag == "pre" or (is_table and bool(data_rows(node)))

    @property
    def link_share(self) -> float:
        return self.linked / self.size if self.size else 0

    @property
    def own_prose(self) -> int:
        plain = self.own - self.own_linked
        return self.own if plain >= _SENTENCE and plain > self.own_linked / 2 else 0

    @property
    def own_worth(self) -> float:
        """How much its own text speaks for its being content."""
        if self.is_repeated:
            return 0
        return self.own_prose or _SHORT_WORTH * (self.own - self.own_linked) + _LINK_WORTH * self.own_linked

    def walk(self, *, enters_whole: bool = True) -> Iterator["Box"]:
        """Yield this box and those within it in document order. One that is dropped meanwhile is not entered."""
        waiting = [self]
        while waiting:
            if not (box := waiting.pop()).is_dropped:
                yield box
                waiting += () if box.is_dropped or (box.is_whole and not enters_whole) else reversed(box.children)

    def lineage(self) -> Iterator["Box"]:
        box: Box | None = self
        while box:
            yield box
            box = box.parent

    def kept(self) -> list["Box"]:
        """The children that are not dropped and show anything."""
        return [child for child in self.children if not child.is_dropped and (child.size or child.pictures)]

    def drop(self) -> None:
        """Take the box out of its ancestors' measures."""
        self.is_dropped = True
        for box in self.parent.lineage() if self.parent and (self.size or self.pictures) else ():
            box.size -= self.size
            box.linked -= self.linked
            box.prose -= self.prose
            box.links -= self.links
            box.pictures -= self.pictures


def measured(body: LexborNode) -> Box:
    boxes = [root := Box(body, "body", None)]
    # Each entry has the next node to visit at one depth, the box that it is in, and whether it is in a link.
    waiting: list[tuple[LexborNode | None, Box, bool]] = [(body.first_child, root, False)]
    while waiting:
        node, box, is_linked = waiting.pop()
        while node is not None:
            tag, after = node.tag or "", node.next
            if tag == "-text":
                if said := (node.text_content or "").strip():
                    box.pieces.append(said)
                    box.own += (size := _size(said))
                    box.own_linked += size * is_linked
            elif tag in _PICTURES:
                box.pictures += 1
            elif tag == "br":
                box.pieces.append("\0")
            elif tag[:1] != "-":
                waiting.append((after, box, is_linked))
                after = node.first_child
                if tag == "a" and "href" in node.attrs:
                    box.links, is_linked = box.links + 1, True
                elif tag not in _INLINE:
                    box.pieces.append("\0")
                    box.has_paragraphs |= tag == "p"
                    box.children.append(inner := Box(node, tag, box))
                    boxes.append(box := inner)
            node = after
    for box in reversed(boxes):
        box.size += box.own
        box.linked += box.own_linked
        box.prose += box.own_prose
        if parent := box.parent:
            parent.size += box.size
            parent.linked += box.linked
            parent.prose += box.prose
            parent.links += box.links
            parent.pictures += box.pictures
    return root


def release(boxes: list[Box]) -> None:
    """Break the boxes' cycles. They hold the parser's memory, whose size the garbage collector does not see."""
    for box in boxes:
        box.children = []


def worths(boxes: list[Box], apart: Container[Box] = ()) -> dict[Box, float]:
    """The worth of each box with all that is within it, `apart` from some. The boxes must be in document order."""
    worth = {box: box.own_worth for box in boxes}
    for box in reversed(boxes):
        if box.parent in worth and box.parent and box not in apart:
            worth[box.parent] += worth[box]
    return worth


def _size(said: str) -> int:
    """The length of a text. A Chinese, Japanese or Korean character says as much as several letters."""
    size = len(" ".join(said.split())) if "\n" in said else len(said)
    return size * 3 if said[len(said) // 2] >= "\u2e80" else size
