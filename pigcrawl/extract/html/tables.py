"""Telling a table of data from one that lays a page out, and placing its cells in their columns."""

import re
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from pigcrawl.extract.html import text

#: The roles that make a table of other elements.
TABLE_ROLES = ("table", "grid")

_LONGEST_CELL = 400
# A wider span only means "all the columns".
_WIDEST = 100
_SMALL_GRID = 10_000
_SPAN = re.compile(r"\s*\+?0*(\d{1,6})")
_GROUPS = {"thead": 0, "tbody": 1, "tfoot": 2}


class Cell(NamedTuple):
    """A cell of the source, with the numbers of rows and columns that it covers."""

    node: LexborNode
    #: `td` or `th`.
    tag: str
    down: int
    across: int


def data_rows(table: LexborNode) -> list[list[Cell]]:
    """Each row's cells, or an empty list if the table is only there for layout."""
    if table.attrs.get("role") == "presentation":
        return []
    if table.tag != "table":
        return _rows_by_role(table)
    groups = sorted((each for each in table.iter() if each.tag in _GROUPS), key=lambda each: _GROUPS[each.tag or ""])
    rows = [row for group in groups for row in _rows(group)]
    if not rows or _is_too_sparse(rows):
        return []
    is_grid = len(rows) > 1 and max(map(len, rows)) > 1
    if table.css("table, h1, h2, h3")[1:]:
        has_head = any(len(row) > 1 and all(cell.tag == "th" for cell in row) for row in rows)
        return (
            rows
            if is_grid and (has_head or (len(rows) > 3 and all(_is_short(cell) for row in rows for cell in row)))
            else []
        )
    if table.css_first("th"):
        return rows
    return rows if is_grid and (len(rows) > 3 or all(_is_short(cell) for row in rows for cell in row)) else []


def grid(table: Any) -> list[list[Any]]:
    """The rows of a tidied table, all of one length. A place that another cell covers, or that has no cell, is None."""
    rows: list[list[Any]] = []
    # For each column, the first row that no cell from above covers.
    free: dict[int, int] = {}
    for number, cells in enumerate(row for group in table.iterchildren("thead", "tbody") for row in group):
        rows.append(row := list[Any]())
        for cell in cells:
            while free.get(len(row), 0) > number:
                row.append(None)
            across = int(cell.get("colspan", 1))
            if down := cell.get("rowspan"):
                free |= dict.fromkeys(range(len(row), len(row) + across), number + int(down))
            row += [cell, *[None] * (across - 1)]
    width = max((column + 1 for row in rows for column, cell in enumerate(row) if cell is not None), default=0)
    return [row[:width] + [None] * (width - len(row)) for row in rows]


def _rows_by_role(table: LexborNode) -> list[list[Cell]]:
    rows = ([each for each in row.iter() if each.is_element_node] for row in table.css("[role=row]"))
    found = [
        [Cell(each, "th" if "header" in each.attrs.sget("role") else "td", 1, 1) for each in row] for row in rows if row
    ]
    return [] if not found or table.css_first("[role=row] [role=row]") or _is_too_sparse(found) else found


def _is_too_sparse(rows: list[list[Cell]]) -> bool:
    """Whether the table's grid would be huge, and nearly all empty."""
    cells = [cell for row in rows for cell in row]
    places = len(rows) * max(map(len, rows)) + sum(cell.down * cell.across for cell in cells)
    return places > _SMALL_GRID + _WIDEST * len(cells)


def _rows(group: LexborNode) -> list[list[Cell]]:
    """The rows that have cells. A cell spans no further than its group, and `rowspan=0` spans all of that."""
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in group.iter() if row.tag == "tr"]
    filled = [0]
    for row in rows:
        filled.append(filled[-1] + bool(row))

    def placed(node: LexborNode, number: int) -> Cell:
        end = min(len(rows), number + (_span(node, "rowspan") or len(rows)))
        return Cell(node, node.tag or "td", filled[end] - filled[number], min(_span(node, "colspan") or 1, _WIDEST))

    return [[placed(node, number) for node in row] for number, row in enumerate(rows) if row]


def _span(cell: LexborNode, name: str) -> int:
    return int(found[1]) if (written := cell.attrs.get(name)) and (found := _SPAN.match(written)) else 1


def _is_short(cell: Cell) -> bool:
    return len(cell.node.css("p, br")) < 6 and len(text.words(cell.node)) <= _LONGEST_CELL
