"""Writing rows as an Excel workbook, in which text stays text."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from pigcrawl.errors import ArgumentError
from pigcrawl.extract.html.text import NOT_XML

_MOST_ROWS = 1_048_575
# Excel keeps 15 digits of a number.
_LARGEST = 10**15
# Excel reads `_x0041_` as an escape for "A".
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


def write(rows: Iterable[list[Any]], count: int, path: Path, name: str) -> None:
    """The first of the `rows` is the header, and `count` more follow. Raises ArgumentError if those are too many."""
    if count > _MOST_ROWS:
        raise ArgumentError(
            f"a sheet holds {_MOST_ROWS:,} rows, and the table has {count:,}: give a .csv or a .parquet"
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet(name)
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not (isinstance(value, str) or (isinstance(value, int) and abs(value) >= _LARGEST)):
            return value
        made = WriteOnlyCell(sheet, _LIKE_AN_ESCAPE.sub("_x005F_", NOT_XML.sub("", str(value))))
        # openpyxl takes a text that begins with "=" for a formula, and "#N/A" for an error.
        made.data_type, made.quotePrefix = "s", str(value).startswith(("=", "+", "-", "@"))
        # In a cell of the format "Text", Excel shows a long text as "###".
        made.number_format = "@" if len(str(value)) < 256 else "General"
        return made

    for row in rows:
        sheet.append(list(map(cell, row)))
    workbook.save(path)
