"""Reads the rows of a seed list: plain text, delimited text or a workbook."""

import json
import re
import statistics
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pigcrawl.errors import ArgumentError
from pigcrawl.seeds.lists import columns, grids
from pigcrawl.seeds.lists.columns import PARTLY, UNNAMED, USUAL, TableLayout, UrlScorer
from pigcrawl.seeds.lists.grids import Grid, Line, some_lines

MAX_LIST_BYTES = 100 * 2**20
#: The name of the file in which a project gives its spider the rows that it has read, as JSON.
SAVED_ROWS = "pigcrawl-rows.json"

_LONGEST_SAMPLE = 100_000
_ONE_COLUMN = "\0"
_NONE = ("", "NULL")
_DELIMITER = re.compile(r"[\s,;|]")
_COMMENT = re.compile(r"\s\([^()]*\)$")
_DOCUMENT = re.compile(r"\s*(?:%PDF-|\{\\rtf|<(?:\?xml|!doctype|html|table|meta)\b)", re.I)
_DECLARED = re.compile(r'"?sep=(.)', re.I)
_BULLET = re.compile(r"[-*•·–]|\d{1,6}[.)]")
_FOOTER = re.compile(
    r"(?:(?:grand )?total|totaal|gesamt|summe|count|sources?|bron|quelle|fuente|notes?)(?:\s*:|$)"
    r"|©|\(?\d+ (?:rows|records)\b|(?:exported|generated|downloaded) ",
    re.I,
)
_MANGLED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d|=.*|#(?:N/A|NAME\?|REF!|VALUE!|#+)")


class Row(NamedTuple):
    """One URL of a seed list, as it was written."""

    line: int | None
    written: str
    #: None if there is no such column, or it is blank or NULL.
    identifier: str | None
    #: All of the row's cells, by their column's name. None for a plain list.
    cells: dict[str, str] | None = None
    #: The name of the user's file, if the row was read from a project's copy of it.
    file: str | None = None


class SeedList(NamedTuple):
    """The rows of a seed list, with notes for the user."""

    rows: list[Row]
    #: One note for each thing that was guessed or left out.
    notes: list[str]


def read_list(path: Path, is_url: Callable[[str], bool]) -> SeedList:
    """Every data row of a plain list, delimited text or workbook, also those whose URL is bad or missing.

    Raises ArgumentError if the file cannot be read, is too large, or has several columns that could be the URLs.
    """
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(MAX_LIST_BYTES + 1)
        if len(content) > MAX_LIST_BYTES:
            raise ArgumentError(f"it is over {MAX_LIST_BYTES // 2**20} MiB; split it, or leave out other columns")
        if path.name == SAVED_ROWS:
            rows, notes = [Row(*row) for row in json.loads(content)], list[str]()
        elif content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            rows, notes = _workbook(content, UrlScorer(is_url))
        else:
            rows, notes = _text(content, UrlScorer(is_url), is_table=path.suffix.lower() in (".csv", ".tsv"))
    except OSError as error:
        raise ArgumentError(f"wrong urls_file {str(path)!r}: {error.strerror}") from None
    except ArgumentError as error:
        raise ArgumentError(f"wrong urls_file {str(path)!r}: {error}") from None
    return SeedList(rows, [f"In {path.name}, {note}." for note in notes])


def _workbook(content: bytes, scorer: UrlScorer) -> SeedList:
    from pigcrawl.seeds.lists.workbooks import read_sheets

    sheets = read_sheets(content, MAX_LIST_BYTES)
    tables = [(sheet, layout) for sheet in sheets if (layout := columns.find_layout(sheet.lines, scorer))]
    if not tables:
        return SeedList([], [])
    shown = [table for table in tables if not table[0].is_hidden] or tables
    named = [table for table in shown if table[1].rank <= PARTLY]
    sheet, layout = named[0] if named else max(shown, key=lambda table: table[1].weight)
    rows, notes = _table(sheet, layout, scorer)
    if others := ", ".join(repr(other.name) for other in sheets if other.lines and other is not sheet):
        notes.insert(0, f"read the sheet {sheet.name!r} and left out {others}; save a sheet by itself to have it read")
    return SeedList(rows, notes)


def _text(content: bytes, scorer: UrlScorer, *, is_table: bool) -> SeedList:
    encoding, lines = grids.decode(content)
    if _DOCUMENT.match("".join(lines[:5])):
        raise ArgumentError("it is a web page or a document, not a list; save it as CSV or .xlsx")
    if declared := lines and _DECLARED.match(lines[0]):
        lines[0] = ""
    sample = [line[:_LONGEST_SAMPLE] for line in grids.sample(lines)]
    separator = declared[1] if declared else _separator(sample, scorer, is_table=is_table)
    grid = grids.split(lines, separator, scorer.weight) if separator else Grid([], [])
    layout = columns.find_layout(grid.lines, scorer)
    rows, notes = _table(grid, layout, scorer) if layout else SeedList(list(_plain(lines, scorer)), [])
    if not encoding.lower().startswith("utf"):
        # What stands before an @ may be a password.
        texts = ((row.line, text) for row in rows for text in (row.identifier or "", row.written.rpartition("@")[2]))
        if example := next((f"{text[:100]!r} on line {line}" for line, text in texts if not text.isascii()), None):
            notes.append(f"took the text for {encoding}; if {example} is wrong, save it as UTF-8")
    return SeedList(rows, notes)


def _separator(lines: list[str], scorer: UrlScorer, *, is_table: bool) -> str | None:
    """The separator that fits a header, or else reveals the most URLs. None for a plain list."""
    weights = [(row.line, scorer.weight(row.written)) for row in _plain(lines, scorer)]
    # URLs side by side are columns, and count once per line, only if there are several such lines.
    plain = sum(weight for _, weight in (dict(weights).items() if len(dict(weights)) > 1 else weights))
    best, best_key = None, (False, plain, 0, 0.0)
    for separator in f"{_ONE_COLUMN}{grids.SEPARATORS} ":
        if not (layout := columns.find_layout(grids.split(lines, separator, scorer.weight).lines, scorer)):
            continue
        widths = [len(line.cells) for line in layout.found]
        names = len(layout.header.cells) if layout.header else 0
        # A title above URLs with comments is not a table.
        if separator == " " and (len({*widths, names or widths[0]}) > 1 or (plain and names < 2)):
            continue
        cut = sum(width > 1 for width in widths) / len(widths)
        if names > 1:
            key = (cut >= 0.5, layout.weight, UNNAMED + 1 - layout.rank, cut)
        elif separator == _ONE_COLUMN and is_table and layout.rank <= USUAL:
            key = (False, max(layout.weight, plain), 0, 2.0)
        else:
            # A separator that cuts only some rows in two is part of a URL.
            key = (False, layout.weight, 0, float(cut == 1 and (is_table or separator in ";|")))
        if key > best_key:
            best, best_key = separator, key
    return best


def _plain(lines: list[str], scorer: UrlScorer) -> Iterator[Row]:
    """Read a plain list, in which each line has URLs and perhaps a comment after them."""
    texts = [columns.bare(grids.tidy(re.sub(r"(?:^|\s)#.*", "", grids.tidy(line)))) for line in lines]
    start = 0
    for number, text in enumerate(texts[:50], 1):
        if any(map(scorer.weight, text.split()[:1])):
            break
        start = number if columns.is_name(text) else start
    for number, text in enumerate(texts[start:], start + 1):
        words = text.split()
        if words and _DELIMITER.search(text):
            words = words[1:] if _BULLET.fullmatch(words[0]) else words
            picked = [columns.bare(word.rstrip(",;")) for at, word in enumerate(words) if at == 0 or "://" in word]
            words = scorer.urls(" ".join(words)) or [w for w in picked if "://" in w or scorer.weight(w)] or [text]
        yield from (Row(number, word, None) for word in words)


def _table(grid: Grid, layout: TableLayout, scorer: UrlScorer) -> SeedList:
    header, column, notes = layout.header, layout.column, list(grid.notes)
    key = _choose(grid.lines, layout, notes)
    lines = _data([line for line in grid.lines if not columns.is_comment(line, column)], layout, scorer, notes)
    key_name = header.cell(key).lower() if header and key is not None else ""
    rows, names = [], _column_names(header, lines)
    for line in lines:
        written, identifier = scorer.written(line, column), "" if key is None else line.cell(key)
        if header and columns.is_name(written):
            if line.filled == header.filled or (key_name and identifier.lower() == key_name):
                continue
            if key_name and key_name in map(str.lower, line.filled):
                raise ArgumentError(f"line {line.number} starts a table with other columns; save each by itself")
        several = scorer.urls(_COMMENT.sub("", written)) if _DELIMITER.search(written) else []
        cells = {name: line.cell(at) for at, name in names.items()}
        rows += [
            Row(line.number, one, None if identifier in _NONE else identifier, cells) for one in several or [written]
        ]
    # In a workbook, no separator can have shifted the cells.
    width = len(header.cells) if header and not grid.name else None
    usual = max(width or 0, statistics.mode(len(line.cells) for line in lines or grid.lines))
    doubts = {
        "there are more cells than headers on {}; put a cell in quotes if it holds the separator": [
            line.number
            for line in lines
            if width and (any(map(grids.tidy, line.cells[width:])) or len(line.cells) > usual)
        ],
        "left out {} as a remark, although it has an address": [
            line.number
            for line in grid.lines
            if columns.is_comment(line, column) and scorer.weight(scorer.written(line, column))
        ],
        "took the link of the cell on {}, whose text is no address": [
            line.number
            for line in lines
            if line.links and scorer.written(line, column) != columns.bare(line.cell(column))
        ],
        "read {} although it starts with #; a remark has a space after that": [
            line.number for line in lines if columns.is_comment(line, 0)
        ],
        "the identifier on {} is a rounded number, a formula or an error; enter it as text": [
            row.line or 0 for row in rows if row.identifier and _MANGLED.fullmatch(row.identifier)
        ],
    }
    return SeedList(rows, notes + [doubt.format(some_lines(numbers)) for doubt, numbers in doubts.items() if numbers])


def _column_names(header: Line | None, lines: list[Line]) -> dict[int, str]:
    """A distinct name for each column that has a header or any cell, by its position."""
    used = {at for line in (*filter(None, [header]), *lines) for at, cell in enumerate(line.cells) if cell.strip()}
    names, taken = {}, set[str]()
    for at in sorted(used):
        name = first = " ".join((header.cell(at) if header else "").split()) or f"column_{at + 1}"
        for number in count(2):
            if name.lower() not in taken:
                break
            name = f"{first}_{number}"
        taken.add(name.lower())
        names[at] = name
    return names


def _choose(lines: list[Line], layout: TableLayout, notes: list[str]) -> int | None:
    """Choose the identifier column. Adds a note for each guessed column; raises ArgumentError for a poor guess."""
    header, column = layout.header, layout.column
    if layout.rivals:
        names = " or ".join(_name(header, rival) for rival in sorted([column, *layout.rivals]))
        raise ArgumentError(f"the addresses could be in {names}; give only the right one the header 'url'")
    if layout.rank == UNNAMED and layout.weight == len(layout.found):
        # The only matches are company names such as "Bol.com".
        above = (cell for line in lines if line.number < layout.found[0].number for cell in line.filled)
        if name := next(filter(columns.is_name, above), None):
            raise ArgumentError(f"the column {name!r} holds no address; give the right one the header 'url'")
    if not header:
        if any(len(line.filled) > 1 for line in grids.sample(lines)):
            notes.append(f"took the addresses from column {column + 1}, and no identifiers; add headers 'url' and 'id'")
        return None
    if layout.rank >= PARTLY:
        notes.append(f"took the addresses from {_name(header, column)}; give another the header 'url' to change that")
    keys, is_exact = columns.identifier_columns(header)
    keys = [key for key in keys if key != column]
    names = " or ".join(_name(header, key) for key in keys)
    if len(keys) > 1:
        notes.append(f"took no identifiers from {names}; give only the right one the header 'id'")
    elif keys and not is_exact:
        notes.append(f"took the identifiers from {names}; give another the header 'id' to change that")
    return keys[0] if len(keys) == 1 else None


def _data(lines: list[Line], layout: TableLayout, scorer: UrlScorer, notes: list[str]) -> list[Line]:
    """`lines` without the title, the header and the footer. Adds a note on each that could have been data."""
    first = layout.found[0]
    if layout.header:
        start = layout.header.number + 1
        above = [line.number for line in layout.found if line.number < start]
        if len(above) > 1:
            # Sorting a sheet moves its header in among the rows.
            start = above[0]
            notes.append(f"read the addresses above the header too: {some_lines(above)}")
        elif above:
            notes.append(f"left out the address on line {above[0]}, which is above the header")
    else:
        before = [line for line in lines if line.number < first.number and len(line.filled) >= len(first.filled)]
        names = next((line for line in before if not any(cell[0].isdigit() for cell in line.filled)), None)
        wide = next(line for line in lines if line is first or len(line.filled) > 1)
        start = names.number + 1 if names else wide.number
        if start > lines[0].number:
            notes.append(f"took what is above line {start} for a title or a header")
    lines = [line for line in lines if line.number >= start and line is not layout.header]
    footer = []
    while lines and _FOOTER.match(label := "".join(lines[-1].filled[:1])):
        # A row that says "Total" and has a URL is a company.
        if ":" not in label and scorer.weight(scorer.written(lines[-1], layout.column)):
            break
        footer.append(lines.pop().number)
    if footer:
        notes.append(f"left out the footer, from line {footer[-1]}")
    return lines


def _name(header: Line | None, column: int) -> str:
    name = header.cell(column)[:50] if header else ""
    return f"column {column + 1}" + (f" ({name!r})" if name else "")
