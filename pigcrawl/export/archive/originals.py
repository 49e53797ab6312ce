"""What replay needs in an archive: each response as its server sent it, and the table that finds it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pigcrawl.export import offline
from pigcrawl.export.planning.plan import IS_OWN_PAGE, IS_PAGE, IS_WHOLE, PlanRow
from pigcrawl.export.work import CollectionSnapshot, ExportRun
from pigcrawl.extract import packed, urls
from pigcrawl.extract.urls import identity
from pigcrawl.replay.source import Stored
from pigcrawl.store.catalog.content import as_of
from pigcrawl.store.chunking import chunks
from pigcrawl.viewer import responses

_INSERT = f"INSERT OR IGNORE INTO responses VALUES (?{', ?' * len(Stored._fields)})"


def files(work: ExportRun, source: CollectionSnapshot) -> Iterator[tuple[str, bytes | Path]]:
    """Yield the name and content of each page, style and other file, then the originals, and then the table.

    An original is added only if no other file of the archive has its bytes. A signed-in page has none, since its
    scripts and hidden fields may hold the user's tokens.
    """
    path = work.scratch / responses.DATABASE
    with closing(sqlite3.connect(path)) as table, table:
        table.executescript(f"{responses.TABLES}; CREATE TEMP TABLE held (path TEXT PRIMARY KEY, name TEXT)")
        for item, content in offline.files(work):
            yield item.name, content
            if isinstance(content, Path) or _has_bytes(Path(item.path or ""), content):
                table.execute("INSERT OR IGNORE INTO held VALUES (?, ?)", (item.path, item.name))
        for item in work.each("keeping", IS_WHOLE, offline.IS_REWRITTEN, f"NOT (signed_in AND {IS_PAGE})"):
            name = f"originals/{item.sha256}"
            if table.execute("INSERT OR IGNORE INTO held VALUES (?, ?)", (item.path, name)).rowcount:
                yield name, item.content()
        for some in chunks(work.plan.each("problem IS NULL")):
            found = as_of.by_ids(source.connection, [item.capture or 0 for item in some])
            rows = [_row(table, item, found[item.capture], source) for item in some if item.capture in found]
            table.executemany(_INSERT, rows)
        for site in {urls.site(page.url) for page in work.plan.each(IS_OWN_PAGE)}:
            used = ((site, url) for url in as_of.used_by(source.connection, site))
            table.executemany("INSERT INTO uses SELECT ?1, url FROM responses WHERE url = ?2", used)
    yield responses.DATABASE, path


def _has_bytes(path: Path, content: bytes) -> bool:
    return packed.size(path) == len(content) and packed.read(path) == content


def _row(table: sqlite3.Connection, item: PlanRow, stored: Stored, source: CollectionSnapshot) -> tuple[object, ...]:
    if item.signed_in and stored.is_page:
        # Replay leads out to a file that it cannot show, and so to the copy without scripts.
        stored = Stored(stored.url, stored.seen, content_type="application/octet-stream")
    elif item.path:
        # A signed-in file may have lost a cookie's value, so the size is that of the exported file.
        [(name,)] = table.execute("SELECT name FROM held WHERE path = ?", (item.path,))
        stored = stored._replace(file=name, size=packed.size(Path(item.path)))
    headers = identity.without_secrets(json.dumps(stored.headers), source.secrets)
    return *(stored._asdict() | {"seen": stored.seen.isoformat(), "headers": headers}).values(), item.name or None
