"""Tables as rows of cells, and the parsing of delimited text into one."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

SEPARATORS = "\t;,|"

# The encodings that spreadsheets and editors save. Given all encodings, chardet too often picks a rare one.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1259), 850, 874, 932, 949)),
    *("mac-roman", "iso8859-2", "koi8-r", "gb18030", "big5"),
)
#: Invisible characters that get pasted along with a URL.
UNSEEN = "\0\x1a\xad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"
_MARGIN = f"{UNSEEN}\u200c\u200d \xa0"
_WRAPPED = re.compile(r'="([^"]*)"|\'([^\']+)\'')
_WORD = re.compile(r"\w")
_SAMPLE = 200

T = TypeVar("T")


class Line(NamedTuple):
    """One row of a table, with its line number."""

    number: int
    cells: list[str]
    #: Where the cells link to, by column.
    links: Mapping[int, str] = {}

    def cell(self, column: int) -> str:
        return tidy(self.cells[column]) if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return list(filter(None, map(tidy, self.cells)))


class Grid(NamedTuple):
    """A table: one sheet of a workbook, or a whole text file."""

    #: The rows that are not blank.
    lines: list[Line]
    notes: list[str]
    name: str = ""
    is_hidden: bool = False


def tidy(cell: str) -> str:
    """`cell` without surrounding white space, or the `="007"` wrapping with which an export keeps leading zeros."""
    cell = cell.strip().strip(_MARGIN).strip()
    return wrapped[1] or wrapped[2] or "" if (wrapped := _WRAPPED.fullmatch(cell)) else cell


def sample(items: Sequence[T]) -> list[T]:
    """The first items and some of the rest, since a sorted list may have all its gaps at the top."""
    return [*items[:_SAMPLE], *items[_SAMPLE :: len(items) // _SAMPLE + 1]]


def decode(content: bytes) -> tuple[str, list[str]]:
    """The likeliest encoding of `content`, and its lines."""
    import chardet

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, prefer_superset=True)
    encoding = found["encoding"] or "utf-8"
    return encoding, io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").readlines()


def split(lines: list[str], separator: str, is_url: Callable[[str], object]) -> Grid:
    """Split `lines` into cells. A quote that is never closed, or only in another row, is dropped and noted."""
    rows, strays, at = [], [], 0
    while at < len(lines):
        line, length = lines[at], 1
        if '"' not in line or line.startswith("# "):
            cells = _cut(line, separator)
        elif quoted := _quoted(lines, at, separator, is_url):
            cells, length = quoted
            if len(cells) == length == 1 and separator != " " and not is_url(cells[0]):
                # A spreadsheet that expects another separator saves each row as one cell.
                cells = (_quoted(cells, 0, separator, is_url) or quoted)[0] or cells
        else:
            cells = _cut(line.replace('"', ""), separator)
            strays.append(at + 1)
        if _WORD.search(line) or length > 1:
            rows.append(Line(at + 1, cells))
        at += length
    return Grid(rows, [f"ignored a quote that is not closed, on {some_lines(strays)}"] if strays else [])


def _cut(line: str, separator: str) -> list[str]:
    return line.split(None if separator == " " else separator)


def _quoted(lines: list[str], at: int, separator: str, is_url: Callable[[str], object]) -> tuple[list[str], int] | None:
    """The cells of the row that starts at `lines[at]`, and how many lines it takes."""
    rest = map(lines.__getitem__, range(at, len(lines)))
    try:
        # Only a row that spans lines is parsed strictly: `"Acme" Ltd` on one line harms no other row.
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True)
        cells = next(reader)
        taken = lines[at : at + reader.line_num]
        if len(taken) > 1 or lines[at].count('"') % 2:
            next(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    # Two stray quotes can pair up. The lines between them are then rows, with their URLs in one column.
    alone = [_cut(line.replace('"', ""), separator) for line in taken if len(taken) > 1 and separator in line]
    places = [(len(row), column) for row in alone for column, cell in enumerate(row) if is_url(tidy(cell))]
    return (cells, len(taken)) if len(places) == len(set(places)) else None


def some_lines(numbers: Sequence[int]) -> str:
    return f"line {numbers[0]}" + (f" and {len(numbers) - 1} more" if numbers[1:] else "")
