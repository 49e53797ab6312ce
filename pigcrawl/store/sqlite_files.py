"""What the catalog, the index and the embeddings share as SQLite files. It needs only the standard library."""

import sqlite3

from pigcrawl.errors import PigcrawlError


def check_version() -> None:
    """RETURNING and MATERIALIZED came with SQLite 3.35."""
    if sqlite3.sqlite_version_info < (3, 35):
        raise PigcrawlError(
            f"SQLite 3.35 or later is needed, and this Python has {sqlite3.sqlite_version}: upgrade the system's"
            " SQLite, or use a Python that brings its own, such as uv's or conda's"
        )
