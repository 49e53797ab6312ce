"""The rows of a sweep's list, which say whose each domain is."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from pigcrawl.extract import urls
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.models import list_rows


class ListRow(NamedTuple):
    #: None for a seed that was typed.
    line: int | None
    #: As the list has it, less any password.
    written: str
    identifier: str | None
    #: The seed; None if the row has no usable address.
    url: str | None

    @property
    def domain(self) -> str:
        return urls.site(self.url) if self.url else ""

    @property
    def name(self) -> str:
        """Its identifier, or else its domain."""
        return self.identifier or self.domain


def save(connection: Connection, job_id: int, rows: Iterable[ListRow]) -> None:
    """In place of those that the job had: a list may have been corrected before it was resumed."""
    connection.execute(delete(list_rows).filter_by(job_id=job_id))
    if values := [{"job_id": job_id, "position": position, **row._asdict()} for position, row in enumerate(rows)]:
        connection.execute(insert(list_rows), values)


def load(connection: Connection, job_id: int) -> list[ListRow]:
    """For a part, those of its whole."""
    query = select(*(list_rows.c[name] for name in ListRow._fields)).filter_by(job_id=parts.whole(connection, job_id))
    return [ListRow(*row) for row in connection.execute(query.order_by(list_rows.c.position))]


def renumber(connection: Connection, job_id: int, lines: Mapping[tuple[str, str | None], int | None]) -> None:
    """For a list that was made from another: the `lines` there, by what a row has written and its identifier."""
    rows = connection.execute(select(list_rows).filter_by(job_id=job_id).where(list_rows.c.line.is_not(None)))
    if values := [{"at": row.position, "line": lines.get((row.written, row.identifier))} for row in rows]:
        connection.execute(update(list_rows).filter_by(job_id=job_id, position=bindparam("at")), values)
