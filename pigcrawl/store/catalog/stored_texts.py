"""What the content of a stored page or document is read from."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from pigcrawl.extract.readable.passages import Stored
from pigcrawl.items import TextProblem, Type
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.content import annotations
from pigcrawl.store.catalog.content.captures import shown_type
from pigcrawl.store.catalog.content.repeats import Repeats
from pigcrawl.store.catalog.linked_files import linked_files
from pigcrawl.store.catalog.models import captures, files, texts
from pigcrawl.store.home import Home
from pigcrawl.store.vault.vault import Vault


class StoredTexts:
    """A reader of captures, within one read of the catalog."""

    def __init__(self, connection: Connection, vault: Vault, home: Home) -> None:
        self._home = home
        self._connection, self._vault, self._repeats = connection, vault, Repeats(connection)

    def of(self, ids: Collection[int]) -> dict[int, tuple[CatalogRow, Stored]]:
        """For each capture: its row, and what its content is read from."""
        query = select(captures, *texts.c["title", "text", "text_problem"], files.c.mime)
        query = query.select_from(captures.outerjoin(texts).outerjoin(files, files.c.sha256 == captures.c.sha256))
        rows = self._connection.execute(query.where(captures.c.id.in_(ids))).all()
        paths = self._vault.paths([digest for row in rows if (digest := row.rendered or row.sha256)])
        found = {}
        for row in rows:
            is_page, path = row.type == Type.PAGE, paths.get(row.rendered or row.sha256)
            repeated = self._repeats.around(row.url, row.made_by) if is_page and path else frozenset()
            content_type = shown_type(row) if is_page else row.mime or ""
            linked = linked_files(self._home, row.made_by)
            found[row.id] = (
                row,
                Stored(row.url, row.title or "", is_page, path, content_type, self._text(row), repeated, linked),
            )
        return found

    def _text(self, row: CatalogRow) -> str:
        """A scan has what the analysers have read in it, too."""
        is_scan = row.text_problem == TextProblem.NEEDS_OCR
        read = annotations.analyses_of(self._connection, [row.sha256])[row.sha256] if is_scan else []
        return "\n".join(filter(None, [row.text, *(each.text for each in read)]))
