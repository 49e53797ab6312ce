"""The sheets of a workbook: .xlsx with each cell as it is shown, or .ods or .xls."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from zipfile import ZipFile

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from python_calamine import CalamineWorkbook, SheetMetadata, SheetVisibleEnum

from pigcrawl.errors import ArgumentError
from pigcrawl.seeds.lists.grids import Grid, Line, some_lines, tidy

_HYPERLINK = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,)]', re.I)
# A number format that only pads and decorates a whole number, such as 000 or "NL"00\-00.
_PADDING_PART = re.compile(r'"([^"]*)"|\\(.)|([ ()-])|0')
_PADDING = re.compile(f"(?:{_PADDING_PART.pattern})+")


def read_sheets(content: bytes, limit: int) -> list[Grid]:
    """Raises ArgumentError, with the cause alone, if `content` is no such workbook or unpacks to over `limit` bytes."""
    try:
        # A ZipFile gives no more of a member than its stated size.
        members = ZipFile(io.BytesIO(content)).infolist() if content.startswith(b"PK") else []
        if sum(member.file_size for member in members) > limit:
            raise ArgumentError(f"it is over {limit // 2**20} MiB when unpacked; save it as CSV")
        if not members or members[0].filename == "mimetype":
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            return [_bare_grid(book, sheet) for sheet in book.sheets_metadata]
        with warnings.catch_warnings(action="ignore"):
            reader = ExcelReader(io.BytesIO(content), read_only=True, keep_links=False)
            reader.read()
            return [_grid(sheet, reader.archive) for sheet in reader.wb.worksheets]
    except ArgumentError:
        raise
    # Damage comes out of the libraries as whichever error it causes first.
    except Exception:
        raise ArgumentError("it is damaged, has a password, or is no workbook; save it as CSV or .xlsx") from None


class _Parser(WorkSheetParser):
    """Gives values, formulas and links in one pass. `load_workbook` needs two, and holds every cell, for the same."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        cell["formula"] = formula = element.findtext(FORMULA_TAG)
        if formula is not None and cell["value"] is None and cell["data_type"] != "str":
            # No spreadsheet has computed it yet.
            cell["value"] = f"={formula}"
        return cell


def _grid(sheet: Any, archive: ZipFile) -> Grid:
    book, path = sheet.parent, sheet._worksheet_path
    rows: dict[int, list[str]] = {}
    links: dict[int, dict[int, str]] = {}
    with archive.open(path) as source:
        parser: Any = _Parser(source, sheet._shared_strings, True, book.epoch, book._date_formats)
        for number, cells in parser.parse():
            for cell in cells:
                if link := _HYPERLINK.match(cell.pop("formula") or ""):
                    links.setdefault(number, {})[cell["column"] - 1] = link[1]
                if cell["value"] is not None:
                    _put(rows.setdefault(number, []), cell["column"] - 1, _shown(ReadOnlyCell(sheet, **cell)))
    if outward := [link for link in parser.hyperlinks.hyperlink if link.id]:
        relations = get_dependents(archive, get_rels_path(path))  # type: ignore[no-untyped-call]
        targets = {relation.id: relation.Target for relation in relations}
        for link in outward:
            for _, number, column in _down(link.ref, rows):
                links.setdefault(number, {})[column] = targets.get(link.id, "")
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        for top, number, column in _down(merged.ref, rows):
            _put(rows[number], column, Line(top, rows.get(top, [])).cell(column))
    lines = [Line(number, row, links.get(number, {})) for number, row in rows.items() if any(map(tidy, row))]
    hidden = [n for n in rows if parser.row_dimensions.get(str(n), {}).get("hidden") in ("1", "true")]
    notes = [f"read the rows that are hidden or filtered out too: {some_lines(hidden)}"] if hidden else []
    return Grid(lines, notes, sheet.title, sheet.sheet_state != "visible")


def _bare_grid(book: CalamineWorkbook, sheet: SheetMetadata) -> Grid:
    """Of these formats, only the values can be had."""
    rows = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
    lines = [Line(number, list(map(_plain, row))) for number, row in enumerate(rows, 1)]
    numbers = [number for number, row in enumerate(rows, 1) if any(type(value) in (int, float) for value in row)]
    notes = [f"read the number on {some_lines(numbers)} with no format; save it as .xlsx for 007"] if numbers else []
    return Grid([line for line in lines if line.filled], notes, sheet.name, sheet.visible != SheetVisibleEnum.Visible)


def _put(row: list[str], column: int, text: str) -> None:
    row.extend([""] * (column + 1 - len(row)))
    row[column] = text


def _down(reference: str, rows: dict[int, list[str]]) -> Iterator[tuple[int, int, int]]:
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


def _shown(cell: ReadOnlyCell) -> str:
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
