"""The rows of a sweep's seed list, which tie each domain to the user's identifier."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from pigcrawl.extract import urls
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.models import list_rows


class ListRow(NamedTuple):
    """One row of a seed list."""

    #: The line in the file; None for a seed that was typed.
    line: int | None
    #: The URL as the list has it, less any password.
    written: str
    identifier: str | None
    #: The seed; None if the row has no usable URL.
    url: str | None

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
    if values := [{"job_id": job_id, "position": position, **row._asdict()} for position, row in enumerate(rows)]:
        connection.execute(insert(list_rows), values)


def load(connection: Connection, job_id: int) -> list[ListRow]:
    """The job's rows. A part gets those of the whole job."""
    query = select(*(list_rows.c[name] for name in ListRow._fields)).filter_by(job_id=parts.whole(connection, job_id))
    return [ListRow(*row) for row in connection.execute(query.order_by(list_rows.c.position))]


def renumber(connection: Connection, job_id: int, lines: Mapping[tuple[str, str | None], int | None]) -> None:
    """Give a generated list the line numbers of the user's file. `lines` is keyed by `written` and `identifier`."""
    rows = connection.execute(select(list_rows).filter_by(job_id=job_id).where(list_rows.c.line.is_not(None)))
    if values := [{"at": row.position, "line": lines.get((row.written, row.identifier))} for row in rows]:
        connection.execute(update(list_rows).filter_by(job_id=job_id, position=bindparam("at")), values)
