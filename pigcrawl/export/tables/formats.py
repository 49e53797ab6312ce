"""Writing rows in the format that a file name's ending stands for."""

import csv
import glob
import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pigcrawl.export.orders import Progress
from pigcrawl.extract.html.text import inert

Record = dict[str, Any]

#: A flat format has at most this many optional columns, the most common ones. The rest go into `other`, as JSON.
MOST_COLUMNS = 200
#: Excel holds 32,767 UTF-16 units in a cell, and spills a longer one into the next rows.
CELL = 32_000

# JSON may have these in a string, but many readers end a line at them.
_LINE_ENDS = re.compile("[\x85\u2028\u2029]")
_SQLITE_TYPES: dict[type, str] = {bool: "BOOLEAN", int: "BIGINT", float: "FLOAT", str: "TEXT"}
_DUCKDB_TYPES = _SQLITE_TYPES | {float: "DOUBLE", str: "VARCHAR"}


@dataclass(frozen=True)
class TableLayout:
    """A table's name and its fixed columns."""

    name: str
    #: The columns that it always has. Optional columns go between `first` and `last`.
    first: Sequence[str]
    last: Sequence[str] = ()


def write(table: TableLayout, rows: Iterable[Record], path: Path, ending: str, separator: str | None = None) -> int:
    """Write the rows, and return their number. Scratch files go beside `path`."""
    rows = (_in_order(table, row) for row in rows)
    if ending in (".ndjson", ".jsonl", ".json"):
        return _write_json(rows, path, is_array=ending == ".json")
    flat = _Flat(table, rows, path.with_name(f"{path.name}.rows"))
    if ending == ".csv":
        _write_text(flat, path, separator or ",", "utf-8-sig", flat.pieces)
    elif ending == ".tsv":
        _write_text(flat, path, "\t", "utf-8", {})
    elif ending == ".xlsx":
        from pigcrawl.export.tables import workbook

        workbook.write(_cells(flat, flat.pieces), flat.count, path, table.name)
    elif ending in (".duckdb", ".parquet"):
        _write_duckdb(flat, path, table.name, as_parquet=ending == ".parquet")
    else:
        _write_sqlite(flat, path, table.name)
    return flat.count


def as_json(value: object) -> str:
    """`value` as JSON on one line, without any character that UTF-8 cannot encode."""
    text = _LINE_ENDS.sub(lambda end: f"\\u{ord(end[0]):04x}", json.dumps(value, ensure_ascii=False))
    return text if text.isascii() else text.encode(errors="replace").decode()


def _in_order(table: TableLayout, row: Record) -> Record:
    middle = {name: value for name, value in row.items() if name not in table.last}
    return dict.fromkeys(table.first) | middle | {name: row.get(name) for name in table.last}


def _write_json(rows: Iterable[Record], path: Path, *, is_array: bool) -> int:
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("[" * is_array)
        for count, row in enumerate(rows, 1):
            file.write(f"{',' * (count > 1)}\n{as_json(row)}" if is_array else f"{as_json(row)}\n")
        file.write("\n]\n" * is_array)
    return count


class _Flat:
    """Rows spooled to disk, because the columns are known only after the last row. Lists and maps become JSON."""

    def __init__(self, table: TableLayout, rows: Iterable[Record], spool: Path) -> None:
        self.spool = spool
        self._seen: Counter[str] = Counter()
        self._types: dict[str, set[type]] = defaultdict(set)
        #: For each column, how many Excel cells its longest value needs.
        self.pieces: dict[str, int] = defaultdict(lambda: 1)
        self.count = _write_json(map(self._note, rows), spool, is_array=False)
        # Databases treat column names that differ only in case as the same.
        taken = {name.lower() for name in (*table.first, *table.last, "other")}
        others = [name for name in self._seen if name not in (*table.first, *table.last)]
        common = {name.lower(): name for name in reversed(sorted(others, key=lambda n: -self._seen[n])[:MOST_COLUMNS])}
        own = [name for name in others if common.get(name.lower()) == name and name.lower() not in taken]
        self._rare = set(others) - set(own)
        names = [*table.first, *own, *["other"] * bool(self._rare), *table.last]
        self.columns = {name: _common_type(self._types[name]) for name in names}
        if self._rare:
            self.pieces["other"] = max(len(_pieces(row["other"] or "")) for row in self)

    def __iter__(self) -> Iterator[Record]:
        with self.spool.open("rb") as lines:
            for row in map(json.loads, lines):
                row["other"] = {name: value for name, value in row.items() if name in self._rare} or None
                yield {name: _as(kind, row.get(name)) for name, kind in self.columns.items()}

    def _note(self, row: Record) -> Record:
        self._seen.update(row.keys())
        for name, value in row.items():
            if value is not None:
                is_huge = isinstance(value, int) and abs(value) >= 2**63
                self._types[name].add(str if is_huge else type(value))
                self.pieces[name] = max(self.pieces[name], len(_pieces(_as(str, value))))
        return row


def _common_type(types: set[type]) -> type:
    if types == {int, float}:
        return float
    return next(iter(types)) if len(types) == 1 and types <= _SQLITE_TYPES.keys() else str


def _as(kind: type, value: Any) -> Any:
    return as_json(value) if kind is str and not isinstance(value, str | None) else value


def _pieces(text: str) -> list[str]:
    if len(text) <= CELL // 2:
        return [text]
    size = CELL if max(text) <= "\uffff" else CELL // 2
    return [text[start : start + size] for start in range(0, len(text), size)]


def _write_text(flat: _Flat, path: Path, separator: str, encoding: str, pieces: Mapping[str, int]) -> None:
    with path.open("w", encoding=encoding, newline="") as file:
        rows = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in _cells(flat, pieces))
        csv.writer(file, delimiter=separator).writerows(rows)


def _cells(flat: _Flat, pieces: Mapping[str, int]) -> Iterator[list[Any]]:
    """Yield the header and each row. A column has as many cells as `pieces` says."""
    widths = {name: pieces.get(name, 1) for name in flat.columns}
    yield [f"{name}_{n + 1}" if n else name for name in widths for n in range(widths[name])]
    for row in flat:
        cells: list[Any] = []
        for name, value in row.items():
            parts = _pieces(value) if widths[name] > 1 and value else [value]
            cells += [*parts, *[None] * (widths[name] - len(parts))]
        yield cells


def _write_sqlite(flat: _Flat, path: Path, name: str) -> None:
    columns = ('"{}" {}'.format(each.replace('"', '""'), _SQLITE_TYPES[kind]) for each, kind in flat.columns.items())
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f'CREATE TABLE "{name}" ({", ".join(columns)})')
        marks = ", ".join("?" * len(flat.columns))
        database.executemany(f'INSERT INTO "{name}" VALUES ({marks})', (list(row.values()) for row in flat))


def _write_duckdb(flat: _Flat, path: Path, name: str, *, as_parquet: bool) -> None:
    import duckdb

    spool = flat.spool.with_suffix(".flat")
    _write_json(flat, spool, is_array=False)
    with spool.open("rb") as lines:
        longest = max(map(len, lines), default=0)
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": str(path.with_name("spill"))}
    try:
        with duckdb.connect(":memory:" if as_parquet else path, config=config) as database:
            rows = database.read_json(
                glob.escape(str(spool)),
                columns={column: _DUCKDB_TYPES[kind] for column, kind in flat.columns.items()},
                format="newline_delimited",
                maximum_object_size=max(2**24, 2 * longest),
            )
            rows.write_parquet(str(path), compression="zstd") if as_parquet else rows.create(name)
    except duckdb.Error as error:
        raise OSError(str(error).partition("\n")[0]) from error


def counted(rows: Iterable[Record], progress: Progress) -> Iterator[Record]:
    for count, row in enumerate(rows, 1):
        progress(count, None, f"record {count:,}")
        yield row
