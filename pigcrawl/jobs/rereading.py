"""Reading the stored documents that have no text yet, and the stored pages that have no outline."""

from collections.abc import Callable
from typing import Any

from pigcrawl.extract import document, packed
from pigcrawl.extract.document import Document, Reader, Source
from pigcrawl.extract.formats import Format
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import Catalog, CatalogRow
from pigcrawl.store.catalog.content import unread
from pigcrawl.store.catalog.content.captures import shown_type
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import WorkerError

_Task = tuple[CatalogRow, Reader, Source]


def reread(catalog: Catalog, vault: Vault, progress: Callable[[int, int], None] | None = None) -> None:
    with catalog.reading() as connection:
        total, done = unread.count(connection), 0
    if catalog.home.is_read_only or not total:
        return
    with WorkerPool(document.__name__) as pool:
        for rows in unread.batches(catalog):
            tasks = list(filter(None, (_task(row, vault) for row in rows)))
            results = pool.where_needed(
                Reader.apply, tasks, lambda it: it[1:], seconds=lambda it: it[1].time_limit(it[0].size)
            )
            found = {task[0].id: _columns(task, result) for task, result in results}
            unread.save(catalog, {id: columns for id, columns in found.items() if columns})
            done += len(rows)
            if progress:
                progress(done, max(done, total))


def _task(row: CatalogRow, vault: Vault) -> _Task | None:
    format, digest = Format(Type(row.type), row.mime, ""), row.rendered or row.sha256
    reader = document.reader_for(format, row.size, row.url)
    if not (reader and reader.gives_text and vault.exists(digest)):
        return None
    return (
        row,
        reader,
        Source(row.url, packed.content(vault.stored(digest)), shown_type(row), format, needs_fingerprint=False),
    )


def _columns(task: _Task, result: Document | WorkerError | None) -> dict[str, Any]:
    row, _, source = task
    read = document.unread(source, result.reason) if isinstance(result, WorkerError) else result or Document()
    if row.type != Type.PAGE:
        return read.text
    # The stored text stays, since a pipeline may have changed it. The outline fits only the same lines.
    return {"outline": read.page.outline} if read.page and row.text.startswith(read.page.text) else {}
