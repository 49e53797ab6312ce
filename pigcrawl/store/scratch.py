"""A mapping that is too large for memory, and lasts for one command."""

import json
from pathlib import Path
from typing import Any

from pigcrawl.store import sqlite_files

_SCHEMA = "CREATE TABLE pairs (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID"


class ScratchMap:
    """A mapping from strings to JSON values, in a new file at `path`. Raises StorageError."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with sqlite_files.errors(path):
            self._file = sqlite_files.scratch(path, _SCHEMA)

    def add(self, key: str, value: object) -> None:
        """A key keeps its first value."""
        with sqlite_files.errors(self._path):
            self._file.execute("INSERT OR IGNORE INTO pairs VALUES (?, ?)", (key, json.dumps(value)))

    def get(self, key: str) -> Any:
        with sqlite_files.errors(self._path):
            row = self._file.execute("SELECT value FROM pairs WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def close(self) -> None:
        self._file.close()
