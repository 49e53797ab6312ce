"""A page as blocks: its lines and URLs, each with the place in the markup where it stands."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from pigcrawl.extract import urls
from pigcrawl.extract.html import text
from pigcrawl.extract.urls.patterns import NUMBER, masked

_DEPTH = 3
_BLOCKS = frozenset(text.BLOCKS)
# A part of a class or an id that has a digit may differ on each page, or in each response.
_VARYING = re.compile(r"[a-z]*\d\w*", re.I)
_COUNTS = re.compile(r"[\W\d]*")
# So many links with no word between them are a row of links, and no sentence.
_ROW = 3


class Block(NamedTuple):
    """A line of a page's text, or a URL that it links to or shows."""

    #: The nearest block elements around it, such as `main>div.post>p`. For a URL, its element's tag follows a space.
    place: str
    text: str
    is_url: bool = False
    #: For a line that has them: its text without the numbers that only lead on, as in "Page 7" or "Red (12)".
    without_paging: str | None = None
    #: For a row of links: the text of each.
    links: tuple[str, ...] = ()
    #: For a table's row: the text of each cell that has any, with the cell's position.
    cells: tuple[tuple[int, str], ...] = ()


class _Around(NamedTuple):
    """What an element is within."""

    place: tuple[str, ...] = ()
    #: The other view of this page that its link leads to.
    view: str | None = None
    #: The `mem_id` of its link.
    link: int | None = None
    #: The position of its cell, if that is within the same block.
    cell: int | None = None


class Blocks:
    """The reader of one page's blocks. Its tree must have been through `text.lay_out`."""

    def __init__(self, url: str, resolve: Callable[[str], str | None]) -> None:
        self._url, self._resolve = url, resolve
        self._places: dict[int, _Around] = {}
        self._positions: dict[int, int] = {}

    def of_url(self, url: str, node: LexborNode) -> Block:
        return Block(f"{'>'.join(self._around(node).place)} {node.tag}", url, is_url=True)

    def of_text(self, body: LexborNode) -> list[Block]:
        lines: list[list[tuple[str, LexborNode]]] = [[]]
        for node in body.traverse(include_text=True):
            if node.is_text_node and (parent := node.parent):
                first, *rest = text.pieces(node)
                lines[-1].append((first, parent))
                lines += ([(piece, parent)] for piece in rest)
        return [block for line in lines if (block := self._of_line(line))]

    def _of_line(self, pieces: list[tuple[str, LexborNode]]) -> Block | None:
        if not (said := text.squeeze("".join(piece for piece, _ in pieces))):
            return None
        within = [(piece, self._around(node)) for piece, node in pieces]
        block = Block(">".join(next(around.place for piece, around in within if piece.strip())), said)
        if len(within) > 1:
            links = tuple(each for _, each in _joined((around.link, piece) for piece, around in within))
            is_row = len(links) >= _ROW and all(_COUNTS.fullmatch(piece) for piece, at in within if not at.link)
            cells = _joined((around.cell, piece) for piece, around in within)
            is_whole = all(around.cell is not None for piece, around in within if piece.strip())
            block = block._replace(links=links * is_row, cells=cells * is_whole)
        if not (views := [around.view for _, around in within if around.view]):
            return block
        is_filter = any(view == self._url or masked(view) != masked(self._url) for view in views)
        plain = "".join(piece for piece, around in within if not around.view)
        is_count = (
            is_filter and _COUNTS.fullmatch(plain) and len(NUMBER.findall(re.sub("[,.]", "", plain))) <= len(views)
        )
        kept = (NUMBER.sub(" ", piece) if around.view or is_count else piece for piece, around in within)
        return block._replace(without_paging=text.squeeze("".join(kept)))

    def _around(self, node: LexborNode) -> _Around:
        unknown, step = [], node
        while step.mem_id not in self._places and step.tag != "body" and (parent := step.parent):
            unknown.append(step)
            step = parent
        around = self._places.get(step.mem_id, _Around())
        for each in reversed(unknown):
            if each.tag in _BLOCKS:
                around = around._replace(place=(*around.place, _name(each))[-_DEPTH:], cell=None)
            elif each.tag == "a":
                around = around._replace(view=self._other_view(each.attrs.sget("href")), link=each.mem_id)
            elif each.tag in ("td", "th"):
                around = around._replace(cell=self._position(each))
            self._places[each.mem_id] = around
        return around

    def _position(self, cell: LexborNode) -> int:
        if cell.mem_id not in self._positions and cell.parent:
            self._positions |= {each.mem_id: number for number, each in enumerate(cell.parent.iter())}
        return self._positions.get(cell.mem_id, 0)

    def _other_view(self, href: str) -> str | None:
        """A link's URL, if it differs from the page's own only in numbers or in its query."""
        url = self._resolve(href)
        if not url or (url == self._url and "#" in href) or urls.site(url) != urls.site(self._url):
            return None
        return url if masked(url) == masked(self._url) or urls.path(url) == urls.path(self._url) else None


def _joined(pieces: Iterable[tuple[int | None, str]]) -> tuple[tuple[int, str], ...]:
    """The text of each run of pieces that have the same key."""
    runs = ((key, "".join(piece for _, piece in run)) for key, run in groupby(pieces, lambda each: each[0]))
    return tuple((key, text.squeeze(said)) for key, said in runs if key is not None and said.strip())


def _name(node: LexborNode) -> str:
    label = (node.attrs.sget("class") or node.attrs.sget("id")).strip().partition(" ")[0]
    return f"{node.tag}.{_VARYING.sub('', label[:60])}".rstrip(".")
