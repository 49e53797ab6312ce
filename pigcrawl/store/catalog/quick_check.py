"""A quick check of a SQLite catalog without SQLAlchemy, which takes longer to load than a search takes to run."""

from pigcrawl.store import sqlite_files
from pigcrawl.store.catalog.revisions import revisions
from pigcrawl.store.home import Home

_HEAD = """
    SELECT token, coalesce((SELECT max(id) FROM changes), 0) FROM identity, alembic_version
    WHERE version_num = ? AND NOT EXISTS (SELECT 1 FROM jobs WHERE status IN ('running', 'queued'))
"""


def idle_head(home: Home) -> tuple[str, int] | None:
    """Return `changes.head` if the catalog has this release's schema and no job is under way; else None.

    Raises sqlite3.Error.
    """
    if home.database_url:
        return None
    with sqlite_files.reading(home.catalog) as catalog:
        head: tuple[str, int] | None = catalog.execute(_HEAD, revisions()[-1:]).fetchone()
    return head
