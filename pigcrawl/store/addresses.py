"""A job's addresses."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, select

from pigcrawl.items import Context, Outcome
from pigcrawl.store import models


@dataclass(slots=True, eq=False)
class Address:
    """A row of the address table."""

    #: Counts up in the order of discovery.
    number: int
    url: str
    #: The `Role` bits under which it was admitted.
    roles: int
    #: The position of the seed that it was reached from.
    seed: int
    depth: int = 0
    #: Redirects, and frames or imports, passed since the last link.
    hops: int = 0
    nesting: int = 0
    referrer: str | None = None
    #: The words around it on the referring page.
    context: Context | None = None
    outcome: str = Outcome.PENDING
    reason: str | None = None
    status: int | None = None
    type: str | None = None
    sha256: str | None = None
    location: str | None = None

    def row(self) -> dict[str, Any]:
        return dict(zip(_COLUMNS, _values(self), strict=True))


_COLUMNS = [field.name for field in fields(Address)]
_values = attrgetter(*_COLUMNS)


def load(connection: Connection, job_id: int) -> Iterator[Address]:
    table = models.addresses
    query = select(*(table.c[name] for name in _COLUMNS)).where(table.c.job_id == job_id).order_by(table.c.number)
    for row in connection.execute(query):
        yield Address(*row)


def report(connection: Connection, job_id: int) -> Iterator[dict[str, Any]]:
    """Yield what became of each address, in the order of discovery."""
    for address in load(connection, job_id):
        yield {
            name: getattr(address, name)
            for name in ("url", "outcome", "reason", "status", "type", "sha256", "referrer", "location")
        }
