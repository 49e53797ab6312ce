"""The columns of the user's own list, beside ours."""

from collections.abc import Collection, Iterable

from pigcrawl.export.tables.formats import Record

#: A record has its row's cells under this key, until they get their columns.
CELLS = "cells of the list"


class ListColumns:
    """The names under which a list's columns appear. One that `ours` has too, in any case, gets the prefix `list_`."""

    def __init__(self, names: Iterable[str], ours: Collection[str]) -> None:
        own = dict.fromkeys(names)
        taken = {name.lower() for name in (*ours, "other")}
        self.names: dict[str, str] = {}
        for name in own:
            new = name
            while new.lower() in taken or (new != name and new in own):
                new = f"list_{new}"
            taken.add(new.lower())
            self.names[name] = new

    @property
    def notes(self) -> list[str]:
        renamed = [f"{name!r} is {new!r}" for name, new in self.names.items() if new != name]
        return [f"The table has columns of the same names as your list, so your {', and '.join(renamed)}."] * bool(
            renamed
        )

    def placed(self, record: Record) -> Record:
        cells = record.get(CELLS) or {}
        own = {name: value for name, value in record.items() if name != CELLS}
        return own | {new: cells.get(name) for name, new in self.names.items()}


def distinct(rows: Iterable[dict[str, str] | None], domains: Collection[str]) -> list[dict[str, str]]:
    """The cells of rows that have one record. Rows that differ only in their URLs on these domains become one."""
    found: dict[tuple[str, ...], dict[str, str]] = {}
    for cells in filter(None, rows):
        key = tuple("" if any(each and each in cell.lower() for each in domains) else cell for cell in cells.values())
        merged = found.setdefault(key, dict(cells))
        merged |= {
            name: f"{merged[name]} {cell}"
            for name, cell in cells.items()
            if cell not in merged.setdefault(name, cell).split() and cell != merged[name]
        }
    return list(found.values()) or [{}]
