"""Reads the sheets of a workbook: .xlsx with each cell as it is shown, and .ods or .xls with values only.

calamine reads .ods and .xls. It cannot serve for .xlsx: it gives no number formats, formulas or hidden rows, and it
allocates the whole rectangle around a sheet's cells. openpyxl streams the values and formats instead. It gives links,
merged cells and hidden rows only by holding every cell, so those and the formulas are read from the sheet's XML.
"""

import datetime
import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any
from urllib.parse import urljoin
from zipfile import ZipFile

from lxml import etree
from openpyxl import load_workbook
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.utils.escape import unescape
from python_calamine import CalamineWorkbook, SheetMetadata, SheetVisibleEnum

from pigcrawl.errors import ArgumentError
from pigcrawl.seeds.lists.grids import Grid, Line, some_lines, tidy

_MOST_ROWS = 2**20
_RELATION_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_HYPERLINK = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,)]', re.I)
# A number format that only pads and decorates a whole number, such as 000 or "NL"00\-00.
_PADDING_PART = re.compile(r'"([^"]*)"|\\(.)|([ ()-])|0')
_PADDING = re.compile(f"(?:{_PADDING_PART.pattern})+")


def read_sheets(content: bytes, limit: int) -> list[Grid]:
    """Raises ArgumentError, with only the cause, if `content` is not a workbook or unpacks to over `limit` bytes."""
    try:
        # The stated sizes can be trusted: ZipFile never reads more of a member than that.
        archive = ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        members = archive.infolist() if archive else []
        if sum(member.file_size for member in members) > limit:
            raise ArgumentError(f"it is over {limit // 2**20} MiB when unpacked; save it as CSV")
        if not archive or members[0].filename == "mimetype":
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            return [_values_grid(book, sheet) for sheet in book.sheets_metadata]
        with warnings.catch_warnings(action="ignore"):
            sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False).worksheets
            paths = _sheet_paths(archive)
            return [_grid(sheet, archive, paths[sheet.title]) for sheet in sheets]
    except ArgumentError:
        raise
    # The libraries report damage with whichever exception it happens to cause.
    except Exception:
        raise ArgumentError("it is damaged, has a password, or is no workbook; save it as CSV or .xlsx") from None


def _elements(archive: ZipFile, path: str, *tags: str) -> Iterator[Any]:
    """Stream the elements with these tags from one XML file of an .xlsx. A missing file has none."""
    if path in archive.namelist():
        with archive.open(path) as file:
            for _, element in etree.iterparse(file, tag=[f"{{*}}{tag}" for tag in tags], resolve_entities=False):
                yield element
                element.clear()


def _relations(archive: ZipFile, path: str, key: str = "Id") -> dict[str, str]:
    """The files and URLs that the file at `path` refers to, by their `Id` or `Type`."""
    found = _elements(archive, urljoin(path, f"_rels/{path.rpartition('/')[2]}.rels"), "Relationship")
    return {relation.get(key): relation.get("Target") for relation in found}


def _sheet_paths(archive: ZipFile) -> dict[str, str]:
    """The path of each sheet's XML, by the sheet's name."""
    [book] = (to.lstrip("/") for type, to in _relations(archive, "", "Type").items() if type.endswith("officeDocument"))
    paths = {id: urljoin(book, target).lstrip("/") for id, target in _relations(archive, book).items()}
    return {sheet.get("name"): paths.get(sheet.get(_RELATION_ID), "") for sheet in _elements(archive, book, "sheet")}


def _grid(sheet: Any, archive: ZipFile, path: str) -> Grid:
    rows: dict[int, list[str]] = defaultdict(list)
    links: dict[int, dict[int, str]] = defaultdict(dict)
    # The size that a sheet states for itself may be wrong.
    sheet.reset_dimensions()
    for cells in islice(sheet.iter_rows(), _MOST_ROWS):
        for cell in cells:
            if cell.value is not None:
                _put(rows[cell.row], cell.column - 1, _shown(cell))
    targets, hidden, number = _relations(archive, path), [], 0
    for element in _elements(archive, path, "row", "mergeCell", "hyperlink"):
        if element.tag.endswith("row"):
            number = int(float(element.get("r", number + 1)))
            for column, formula, is_computed in _formulas(element):
                if link := _HYPERLINK.match(formula):
                    links[number][column] = link[1]
                if not is_computed:
                    _put(rows[number], column, f"={formula}")
            if number in rows and element.get("hidden") in ("1", "true"):
                hidden.append(number)
        elif element.tag.endswith("mergeCell"):
            for top, below, column in _left_edge(element.get("ref"), rows):
                _put(rows[below], column, Line(top, rows.get(top, [])).cell(column))
        elif relation := element.get(_RELATION_ID):
            for _, below, column in _left_edge(element.get("ref"), rows):
                links[below][column] = targets.get(relation, "")
    lines = [Line(number, row, links[number]) for number, row in sorted(rows.items()) if any(map(tidy, row))]
    notes = [f"read the rows that are hidden or filtered out too: {some_lines(hidden)}"] if hidden else []
    return Grid(lines, notes, sheet.title, sheet.sheet_state != "visible")


def _formulas(row: Any) -> Iterator[tuple[int, str, bool]]:
    """Yield the column and the text of each formula in a `<row>`, and whether its result is saved with it."""
    column = -1
    for cell in row if row.find("*/{*}f") is not None else ():
        column = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else column + 1
        if (formula := cell.findtext("{*}f")) is not None:
            yield column, formula, bool(cell.findtext("{*}v")) or cell.get("t") in ("str", "inlineStr")


def _values_grid(book: CalamineWorkbook, sheet: SheetMetadata) -> Grid:
    """A sheet of an .ods or .xls file, for which calamine gives only the values."""
    rows = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
    lines = [Line(number, list(map(_plain, row))) for number, row in enumerate(rows, 1)]
    numbers = [number for number, row in enumerate(rows, 1) if any(type(value) in (int, float) for value in row)]
    notes = [f"read the number on {some_lines(numbers)} with no format; save it as .xlsx for 007"] if numbers else []
    return Grid([line for line in lines if line.filled], notes, sheet.name, sheet.visible != SheetVisibleEnum.Visible)


def _put(row: list[str], column: int, text: str) -> None:
    row.extend([""] * (column + 1 - len(row)))
    row[column] = text


def _left_edge(reference: str, rows: dict[int, list[str]]) -> Iterator[tuple[int, int, int]]:
    """Yield the top row, the row and the column, for each of `rows` along the left edge of a range."""
    left, top, _, bottom = (edge or 1 for edge in range_boundaries(reference))
    return ((top, number, left - 1) for number in range(top, bottom + 1) if number in rows)


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    # A spreadsheet keeps 15 digits of a fraction; any more are noise.
    return format(Decimal(f"{value:.15g}"), "f") if isinstance(value, float) else str(value)


def _shown(cell: Any) -> str:
    digits = _plain(cell.value)
    if not isinstance(cell.value, int | float):
        return unescape(digits)
    form = (cell.number_format or "").partition(";")[0]
    if not (digits.isdigit() and _PADDING.fullmatch(form)):
        return digits
    parts = list(_PADDING_PART.finditer(form))
    places = sum(part[0] == "0" for part in parts)
    digits = digits.zfill(places)
    first = len(digits) - places + 1
    fill = iter([digits[:first], *digits[first:]])
    return "".join(next(fill) if part[0] == "0" else part[part.lastindex or 0] for part in parts)
