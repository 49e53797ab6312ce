"""The words around an image: its link, its caption, its heading and the text beside it."""

from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.html.text import squeeze, words
from pigcrawl.items import Context

#: Characters of nearby text kept on each side, and the longest label.
NEARBY, LABEL = 300, 1000

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_CAPTIONS = (
    "figcaption, caption, [class*=caption i]:not(:has(img)), .gallerytext, .figure > .title, .imageblock > .title"
)
_NOT_BACKGROUNDS = ("a", "audio", "body", "html", "object", "svg", "video")
_CAPTION_LEVELS = 5
_SIBLINGS = 60


class Surroundings:
    """A reader of the context around the `marked` nodes, in a tree that `text.lay_out` has prepared."""

    def __init__(self, elements: Elements, marked: list[LexborNode]) -> None:
        self._words: dict[int, str] = {}
        self._nearby: dict[int, str] = {}
        # How many images each node contains, counted up to 2.
        self._images: dict[int, int] = {}
        for image in elements.css("img:not(noscript *), video, audio"):
            for holder in _lineage(image):
                count = self._images.get(holder.mem_id, 0)
                if count == 2:
                    break
                self._images[holder.mem_id] = count + 1
        self._captions = _first_within(elements.css(_CAPTIONS))
        tags = sorted({node.tag for node in marked if node.tag and node.tag.isalnum()})
        in_order = elements.css(", ".join([*_HEADINGS, *tags]))
        self._titles = _first_within([node for node in in_order if node.tag in _HEADINGS])
        self._heading_above = self._headings_above(in_order, marked)

    def of(self, node: LexborNode) -> Context:
        """The context that `node` gets from the page around it."""
        context = Context(
            caption=self._caption(node)[:LABEL], heading=self._heading(node)[:LABEL], nearby=self._text_near(node)
        )
        if link := enclosing_link(node):
            context["link_text"] = self._text(link)[:LABEL]
            context["link_title"] = label(link, "title", "aria-label")
        return context

    def _text(self, node: LexborNode) -> str:
        if node.mem_id not in self._words:
            self._words[node.mem_id] = words(node)
        return self._words[node.mem_id]

    def _headings_above(self, in_order: list[LexborNode], marked: list[LexborNode]) -> dict[int, LexborNode]:
        wanted = {node.mem_id for node in marked}
        above: dict[int, LexborNode] = {}
        heading = None
        for node in in_order:
            if node.tag in _HEADINGS and self._text(node):
                heading = node
            if heading and node.mem_id in wanted:
                above[node.mem_id] = heading
        return above

    def _card(self, node: LexborNode) -> Iterator[LexborNode]:
        """The nearest ancestors that hold no other image."""
        own = self._images.get(node.mem_id, 0) or int(node.tag != "a")
        for holder in islice(_lineage(node.parent), _CAPTION_LEVELS):
            if holder.tag == "body" or self._images.get(holder.mem_id, 0) > own:
                return
            yield holder

    def _caption(self, node: LexborNode) -> str:
        # Lightbox scripts take the caption from these attributes, on the image or on its link.
        for holder in filter(None, (node, enclosing_link(node))):
            if stated := label(holder, "data-caption", "data-title", "data-sub-html"):
                return squeeze(LexborHTMLParser(stated).text(separator=" "))
        for holder in self._card(node):
            if caption := self._captions.get(holder.mem_id):
                if len(self._text(holder)) > 2 * LABEL:
                    break
                return self._text(caption)
        for holder in _lineage(node.parent):
            if holder.tag == "figure" and (caption := holder.css_first("figcaption")):
                return self._text(caption)
            if holder.tag == "td" and not self._text(holder):
                return self._cell_below(holder)
        return self._caption_in_a_row(node)

    def _cell_below(self, cell: LexborNode) -> str:
        """Old galleries put a row of captions under a row of images."""
        column = sum(1 for sibling in _siblings(cell, "prev") if sibling.tag == "td")
        row = cell.parent and next((sibling for sibling in _siblings(cell.parent, "next") if sibling.tag == "tr"), None)
        if not row or row.mem_id in self._images:
            return ""
        cells = [child for child in row.iter() if child.tag == "td"]
        return self._text(cells[column]) if column < len(cells) else ""

    def _caption_in_a_row(self, node: LexborNode) -> str:
        """The caption where images and short texts alternate and a text comes last: each text follows its image."""
        while node.parent and self._images.get(node.parent.mem_id) == 1 and not self._text(node.parent):
            node = node.parent
        if not node.parent or self._images.get(node.parent.mem_id) != 2 or self._text(node):
            return ""
        last = node.parent.last_child
        if not last or last.mem_id in self._images or not (self._run(last, "prev") or self._text(last)):
            return ""
        after = self._run(node, "next")
        return after if len(after) < NEARBY // 2 else ""

    def _heading(self, node: LexborNode) -> str:
        above = self._heading_above.get(node.mem_id)
        for holder in self._card(node):
            if own := self._titles.get(holder.mem_id):
                # A card's heading may come after its image.
                is_inside = above and any(ancestor.mem_id == holder.mem_id for ancestor in _lineage(above.parent))
                if not is_inside and len(self._text(holder)) <= LABEL:
                    return self._text(own)
                break
        return self._text(above) if above else ""

    def _text_near(self, node: LexborNode) -> str:
        """The text beside `node`, or else beside its nearest ancestor that has some, up to the next image."""
        # The text of a background image is inside its element.
        if node.tag not in _NOT_BACKGROUNDS and (text := self._text(node)):
            return _whole_words(text)
        for level in _lineage(node):
            if level.tag in ("body", "head"):
                break
            if level.mem_id not in self._nearby:
                before, after = self._run(level, "prev"), self._run(level, "next")
                self._nearby[level.mem_id] = f"{before} {after}".strip()
            if found := self._nearby[level.mem_id]:
                return found
        return ""

    def _run(self, node: LexborNode, direction: str) -> str:
        """The text on one side of `node`, up to another image or another section."""
        backwards = direction == "prev"
        parts: list[str] = []
        length = 0
        for sibling in islice(_siblings(node, direction), _SIBLINGS):
            if sibling.mem_id in self._images:
                break
            text = sibling.text() if sibling.is_text_node or sibling.is_element_node else ""
            starts_section = length > 0 and sibling.mem_id in self._titles
            if starts_section and not backwards:
                break
            parts.append(text[-4 * NEARBY :] if backwards else text[: 4 * NEARBY])
            length += 0 if text.isspace() else len(squeeze(parts[-1]))
            if length > NEARBY or (backwards and sibling.tag in _HEADINGS):
                break
        text = squeeze("".join(reversed(parts) if backwards else parts))
        return _whole_words(text[::-1])[::-1] if backwards else _whole_words(text)


def label(node: LexborNode, *names: str) -> str:
    """The first of these attributes that has any text."""
    return next((text[:LABEL] for name in names if (text := squeeze(node.attrs.sget(name)))), "")


def enclosing_link(node: LexborNode) -> LexborNode | None:
    return next((link for link in _lineage(node) if link.tag in ("a", "area")), None)


def _whole_words(text: str) -> str:
    cut = text.rfind(" ", NEARBY - 40, NEARBY + 1) if len(text) > NEARBY else 0
    return text[: cut if cut > 0 else NEARBY]


def _first_within(nodes: list[LexborNode]) -> dict[int, LexborNode]:
    """Map each of `nodes`, and each of their ancestors, to the first of `nodes` that it is or contains."""
    first: dict[int, LexborNode] = {}
    for node in nodes:
        for holder in _lineage(node):
            if holder.mem_id in first:
                break
            first[holder.mem_id] = node
    return first


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    """Yield an element, and then its ancestors."""
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _siblings(node: LexborNode, direction: str) -> Iterator[LexborNode]:
    sibling = getattr(node, direction)
    while sibling is not None:
        yield sibling
        sibling = getattr(sibling, direction)
