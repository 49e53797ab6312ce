"""The rows of a list of addresses, as people save one."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pigcrawl.errors import ArgumentError
from pigcrawl.extract import text

MAX_LIST_BYTES = 100 * 2**20

_HEADERS = ("url", "urls", "website", "domain", "link", "site")
_DELIMITERS = "\t;,|"


class Row(NamedTuple):
    line: int
    written: str
    identifier: str | None


class Listing(NamedTuple):
    rows: list[Row]
    notes: list[str]


def read_list(path: Path, is_address: Callable[[str], bool]) -> Listing:
    """Every data row of the list, also those with a bad address. Raises ArgumentError if it cannot be read."""
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(MAX_LIST_BYTES + 1)
    except OSError as error:
        raise ArgumentError(f"wrong urls_file {str(path)!r}: {error.strerror}") from None
    if len(content) > MAX_LIST_BYTES:
        raise ArgumentError(f"wrong urls_file {str(path)!r}: it is over {MAX_LIST_BYTES // 2**20} MiB")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ArgumentError(f"wrong urls_file {str(path)!r}: it is a workbook; save it as CSV")
    lines = io.StringIO(text.decode(content)[1], newline=None).readlines()
    try:
        rows = _column(lines, is_address, is_table=path.suffix.lower() in (".csv", ".tsv"))
    except csv.Error as error:
        raise ArgumentError(f"wrong urls_file {str(path)!r}: {error}") from None
    return Listing(rows or list(_words(lines, is_address)), [])


def _words(lines: list[str], is_address: Callable[[str], bool]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        words = re.sub(r"(?:^|\s)#.*", "", line).split()
        found = [word for position, word in enumerate(words) if "://" in word or (position == 0 and is_address(word))]
        if all(map(is_address, words)):
            found = words
        yield from (Row(number, word, None) for word in found or ([" ".join(words)] if words else []))


def _column(lines: list[str], is_address: Callable[[str], bool], *, is_table: bool) -> list[Row]:
    best: tuple[tuple[bool, int, int], list[Row]] = ((False, 0, 0), [])
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        rows = [(line, row) for line, row in rows if any(row) and not re.match(r"#(?!$)", row[0])]
        for column in range(max((len(row) for _, row in rows[:50]), default=0)):
            cells = [_cell(row, column) for _, row in rows]
            first = next((position for position, cell in enumerate(cells[:50]) if is_address(cell)), None)
            header = next((p for p, cell in enumerate(cells[:first][:50]) if cell.lower() in _HEADERS), None)
            if first is None or (header is None and not is_table):
                continue
            sample = [row for _, row in rows[first : first + 200]]
            widths = {len(row) for row in sample}
            found = sum(is_address(_cell(row, column)) for row in sample)
            rank = (header is not None, found, widths.pop() if len(widths) == 1 else 0)
            if rank > best[0]:
                names = [] if header is None else [name.lower() for name in rows[header][1]]
                key = next((names.index(name) for name in ("identifier", "id") if name in names), None)
                data = rows[first if header is None else header + 1 :]
                best = (rank, [Row(line, _cell(row, column), _identifier(row, key)) for line, row in data])
    return best[1]


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _identifier(row: list[str], column: int | None) -> str | None:
    return None if column is None or _cell(row, column) in ("", "NULL") else row[column]
