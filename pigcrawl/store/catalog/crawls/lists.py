"""The rows of a sweep's seed list, which tie each domain to the user's identifier."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from pigcrawl.extract import urls
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.models import STREAM, list_rows
from pigcrawl.store.chunking import chunks


class ListRow(NamedTuple):
    """One row of a seed list."""

    #: The line in the file; None for a seed that was typed.
    line: int | None
    #: The URL as the list has it, less any password.
    written: str
    identifier: str | None
    #: The seed; None if the row has no usable URL.
    url: str | None
    #: All of the row's cells, by their column's name, if the list has columns.
    cells: dict[str, str] | None = None

    @property
    def domain(self) -> str:
        return urls.site(self.url) if self.url else ""

    @property
    def name(self) -> str:
        """Its identifier, or else its domain."""
        return self.identifier or self.domain


def save(connection: Connection, job_id: int, rows: Iterable[ListRow]) -> None:
    """Replace the job's rows. The user may have corrected the list before resuming the job."""
    connection.execute(delete(list_rows).filter_by(job_id=job_id))
    for values in chunks(
        {"job_id": job_id, "position": position, **row._asdict()} for position, row in enumerate(rows)
    ):
        connection.execute(insert(list_rows), values)


def identifiers(connection: Connection, job_id: int) -> Iterator[tuple[str, str | None]]:
    """Yield the seed and the identifier of each usable row, from the last to the first."""
    query = select(*list_rows.c["url", "identifier"]).filter_by(job_id=parts.whole(connection, job_id))
    query = query.where(list_rows.c.url.is_not(None)).order_by(list_rows.c.position.desc())
    yield from connection.execute(query, execution_options=STREAM)


def load(connection: Connection, job_id: int, *, with_cells: bool = False) -> list[ListRow]:
    """The job's rows. A part gets those of the whole job."""
    names = (name for name in ListRow._fields if with_cells or name != "cells")
    query = select(*(list_rows.c[name] for name in names)).filter_by(job_id=parts.whole(connection, job_id))
    return [ListRow(*row) for row in connection.execute(query.order_by(list_rows.c.position))]
