"""Rebuilding the paragraphs of a page made by pdf2htmlEX, where each printed line is a box of its own."""

import re
import statistics
import unicodedata
from collections import Counter
from html import escape
from itertools import pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

# Each CSS class such as `y1f` or `fs0` sets one measure. The rules for printing use points, and are ignored.
_MEASURE = re.compile(r"\.((?:x|y|h|fs)[0-9a-f]+)\s*\{\s*(?:left|bottom|height|font-size)\s*:\s*(-?\d+\.?\d*)px")
_SCALE = re.compile(r"\.(m[0-9a-f]+)\s*\{\s*transform\s*:\s*matrix\((?:[^,]*,){3}\s*(\d+\.?\d*)")
_CLASS = re.compile(r"(?<!\S)(x|y|h|fs|m)([0-9a-f]+)(?!\S)")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]?$")
_BULLET = re.compile(r"[•◦▪●‣–*-]\s|\(?\d{1,2}[.)]\s")
_PAGE_NUMBER = re.compile(r"[-–—\s]*(?:page\s+)?(?:\d+|[ivx]{1,5})(?:\s*(?:/|of)\s*\d+)?[-–—\s]*", re.I)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# Text this much larger than usual is a heading. A background less high than this has only rules and underlines.
_HEADING, _FIGURE_PIXELS = 1.15, 40


class _Line(NamedTuple):
    text: str
    page: int
    font: str
    #: In pixels, from the page's bottom left; 0 if the CSS does not give it.
    x: float
    y: float
    size: float


def is_from_pdf(tree: LexborHTMLParser) -> bool:
    return bool(tree.css_first(".pf .pc .t, #page-container .pf .t"))


def reflowed(tree: LexborHTMLParser, styles: str) -> str:
    """The page's content as plain markup. `styles` are its stylesheets."""
    measures = {name: float(value) for pattern in (_MEASURE, _SCALE) for name, value in pattern.findall(styles)}
    pages = tree.css(".pf")
    lines = _without_running_heads([_lines(page, number, measures) for number, page in enumerate(pages)])
    if not lines:
        return ""
    weights = Counter[tuple[str, float]]()
    for line in lines:
        weights[line.font, line.size] += len(line.text)
    usual = max(lines, key=lambda line: weights[line.font, line.size])
    plain = [line for line in lines if (line.font, line.size) == (usual.font, usual.size)]
    width = sorted(len(line.text) for line in plain)[len(plain) * 3 // 4]
    steps = [a.y - b.y for a, b in pairwise(plain) if a.page == b.page and a.y > b.y]
    leading = min(statistics.median_low(steps), 2.5 * usual.size or float("inf")) if steps else 0
    paragraphs = [[lines[0]]]
    for before, line in pairwise(lines):
        is_new = _starts_paragraph(before, line, usual, width, leading)
        paragraphs.append([line]) if is_new else paragraphs[-1].append(line)

    larger = sorted({line.size for line in lines if line.size > _HEADING * usual.size}, reverse=True)
    compounds = set(re.findall(r"\w+-\w+", " ".join(line.text for line in lines).lower()))
    parts, reached = [], 0
    for some in paragraphs:
        first, words = some[0], _joined([line.text for line in some], compounds)
        for number in range(reached, first.page + 1):
            parts += _figures(pages[number - 1], measures) if number else []
            parts.append(f'<span id="{escape(pages[number].attrs.sget("id"))}"></span>')
        reached = first.page + 1
        level = larger.index(first.size) + 1 if first.size in larger else 0
        level = level or 2 * (not usual.size and first.font != usual.font and not _SENTENCE_END.search(words))
        tag = f"h{min(level, 6)}" if level and len(words) < 200 else "p"
        parts.append(f"<{tag}>{escape(words)}</{tag}>")
    return "".join([*parts, *(each for page in pages[reached - 1 :] for each in _figures(page, measures))])


def _classes(node: LexborNode | None) -> dict[str, str]:
    return {kind: kind + number for kind, number in _CLASS.findall(node.attrs.sget("class"))} if node else {}


def _lines(page: LexborNode, number: int, measures: dict[str, float]) -> list[_Line]:
    found: list[_Line] = []
    for node in page.css(".t"):
        words = _LIGATURE.sub(lambda each: unicodedata.normalize("NFKC", each[0]), " ".join(node.text().split()))
        # A line in a clipped box is placed from that box's corner.
        own, box = _classes(node), _classes(node.parent)
        x, y = (measures.get(own.get(axis, ""), 0) + measures.get(box.get(axis, ""), 0) for axis in "xy")
        size = round(measures.get(own.get("fs", ""), 0) * measures.get(own.get("m", ""), 1), 1)
        if words and found and y and abs(found[-1].y - y) <= 0.5 * max(size, found[-1].size) and x > found[-1].x:
            found[-1] = found[-1]._replace(text=f"{found[-1].text} {words}")
        elif words:
            found.append(_Line(words, number, "" if size else own.get("fs", ""), x, y, size))
    return found


def _without_running_heads(pages: list[list[_Line]]) -> list[_Line]:
    """All the lines except page numbers, and headers and footers that many pages repeat."""

    def edges(lines: list[_Line]) -> set[_Line]:
        placed = sorted(lines, key=lambda line: -line.y)
        return {*placed[:1], *placed[-1:]}

    def shape(line: _Line) -> tuple[str, float]:
        return re.sub(r"\d+", "", line.text), line.y

    sizes = [line.size for lines in pages for line in lines]
    largest = _HEADING * statistics.median(sizes or [0])
    counts = Counter(shape(line) for lines in pages for line in edges(lines))
    running = {
        line
        for lines in pages
        for line in edges(lines)
        if line.size <= largest
        and (
            (_PAGE_NUMBER.fullmatch(line.text) and (counts[shape(line)] > 1 or len(re.sub(r"\D", "", line.text)) < 3))
            or (counts[shape(line)] >= max(2, len(pages) / 3) and not _SENTENCE_END.search(line.text))
        )
    }
    return [line for lines in pages for line in lines if line not in running]


def _starts_paragraph(before: _Line, line: _Line, usual: _Line, width: int, leading: float) -> bool:
    leading *= line.size / usual.size if usual.size else 1
    is_below = before.page == line.page and before.y > line.y
    if before.font != line.font or abs(before.size - line.size) > 0.1 * line.size:
        return True
    if is_below and leading and before.y - line.y > 1.3 * leading:
        return True
    is_short, is_indented = len(before.text) < 0.8 * width, is_below and line.x > before.x + 0.5 * line.size
    if _SENTENCE_END.search(before.text):
        return is_short or is_indented or bool(_BULLET.match(line.text))
    # A row of a table, or a line of a postal address.
    is_row = len(before.text) < 0.6 * width and not line.text[0].islower() and before.size <= usual.size
    return is_row or (is_short and bool(_BULLET.match(line.text)))


def _joined(lines: list[str], compounds: set[str]) -> str:
    """Join lines. A hyphen at the end of a line is dropped, unless the text has that word with a hyphen elsewhere."""
    words = lines[0]
    for line in lines[1:]:
        start, end = re.search(r"([^\W\d]+)[-\xad‐]$", words[-60:]), re.match(r"\w+", line)
        if start and end:
            is_broken = end[0][0].islower() and f"{start[1]}-{end[0]}".lower() not in compounds
            words = words[: -1 if is_broken else None] + line
        else:
            words += line if unicodedata.east_asian_width(words[-1]) in "WF" else f" {line}"
    return words


def _figures(page: LexborNode, measures: dict[str, float]) -> list[str]:
    """The page's figures. pdf2htmlEX puts everything that is not text into one background image."""
    heights = ((node, measures.get(_classes(node).get("h", ""), _FIGURE_PIXELS)) for node in page.css("img"))
    return [f"<p>{node.html}</p>" for node, height in heights if height >= _FIGURE_PIXELS]
