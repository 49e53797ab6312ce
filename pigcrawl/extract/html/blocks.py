"""A page as blocks: its lines and URLs, each with the place in the markup where it stands."""

import re
from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from pigcrawl.extract import urls
from pigcrawl.extract.html import text
from pigcrawl.extract.urls.patterns import NUMBER, masked

_DEPTH = 3
_BLOCKS = frozenset(text.BLOCKS)
# A part of a class or an id that has a digit may differ on each page, or in each response.
_VARYING = re.compile(r"[a-z]*\d\w*", re.I)
_COUNT = re.compile(r"\W*\d[\d,.]*\W*")


class Block(NamedTuple):
    """A line of a page's text, or a URL that it links to or shows."""

    #: The nearest block elements around it, such as `main>div.post>p`. For a URL, its element's tag follows a space.
    place: str
    text: str
    is_url: bool = False
    #: For a line that has them: its text without the numbers that only lead on, as in "Page 7" or "Red (12)".
    without_paging: str | None = None


class Blocks:
    """The reader of one page's blocks. Its tree must have been through `text.lay_out`."""

    def __init__(self, url: str, resolve: Callable[[str], str | None]) -> None:
        self._url, self._resolve = url, resolve
        self._places: dict[int, tuple[tuple[str, ...], str | None]] = {}

    def of_url(self, url: str, node: LexborNode) -> Block:
        return Block(f"{'>'.join(self._around(node)[0])} {node.tag}", url, is_url=True)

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
        place = ">".join(self._around(next(node for piece, node in pieces if piece.strip()))[0])
        targets = [self._around(node)[1] for _, node in pieces]
        if not any(targets):
            return Block(place, said)
        plain = "".join(piece for (piece, _), target in zip(pieces, targets, strict=True) if not target)
        is_filter = any(target == self._url or (target and masked(target) != masked(self._url)) for target in targets)
        is_count = is_filter and len(plain) < 200 and _COUNT.fullmatch(plain)
        kept = (
            NUMBER.sub(" ", piece) if target or is_count else piece
            for (piece, _), target in zip(pieces, targets, strict=True)
        )
        return Block(place, said, without_paging=text.squeeze("".join(kept)))

    def _around(self, node: LexborNode) -> tuple[tuple[str, ...], str | None]:
        """The element's place, and the other view of this page that it links to, if it is within such a link."""
        unknown, step = [], node
        while step.mem_id not in self._places and step.tag != "body" and (parent := step.parent):
            unknown.append(step)
            step = parent
        place, target = self._places.get(step.mem_id, ((), None))
        for each in reversed(unknown):
            if each.tag in _BLOCKS:
                place = (*place, _name(each))[-_DEPTH:]
            elif each.tag == "a":
                target = self._other_view(each.attrs.sget("href"))
            self._places[each.mem_id] = place, target
        return place, target

    def _other_view(self, href: str) -> str | None:
        """A link's URL, if it differs from the page's own only in numbers or in its query."""
        url = self._resolve(href)
        if not url or (url == self._url and "#" in href) or urls.site(url) != urls.site(self._url):
            return None
        return url if masked(url) == masked(self._url) or urls.path(url) == urls.path(self._url) else None


def _name(node: LexborNode) -> str:
    label = (node.attrs.sget("class") or node.attrs.sget("id")).strip().partition(" ")[0]
    return f"{node.tag}.{_VARYING.sub('', label[:60])}".rstrip(".")
