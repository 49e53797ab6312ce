"""A job's URLs: the rows of the `addresses` table."""

import struct
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from enum import IntEnum
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, select

from pigcrawl.extract.references import LINKED, Role
from pigcrawl.items import Context, Facts, Outcome
from pigcrawl.store.catalog import models
from pigcrawl.store.chunking import chunks

#: The reasons that come from the server's state at the time, and the rows that failed for one of them.
PASSING = ("timeout", "cut_off", "http_429", *(f"http_{n}" for n in range(500, 505)))
MAY_PASS = models.addresses.c.reason.in_(PASSING)
#: The reasons that a resumed job's arguments may remove.
MAY_BE_LIFTED = ("max_pages", "private_address")
IS_SEED = models.addresses.c.roles.bitwise_and(int(Role.SEED)) != 0
IS_EMBEDDED = models.addresses.c.roles.bitwise_and(~int(LINKED)) != 0
#: Joins a URL's row to its row of links.
OWNS_LINKS = (models.addresses.c.job_id == models.links.c.job_id) & (models.addresses.c.number == models.links.c.number)
# An export runs these for every page, and building one takes longer than running it.
_LAST_LINKS = (
    select(models.links)
    .join_from(models.addresses, models.links, OWNS_LINKS)
    .where(models.addresses.c.capture_id == bindparam("capture"))
    .order_by(models.links.c.job_id.desc())
    .limit(1)
)
_EMBEDDED_AMONG = (
    select(*models.addresses.c["url", "roles"])
    .filter_by(job_id=bindparam("job"))
    .where(models.addresses.c.number.in_(bindparam("numbers", expanding=True)), IS_EMBEDDED)
    .order_by(models.addresses.c.number)
)


class Mark(IntEnum):
    """A flag for what a crawl has learnt about a URL. The values are bits, stored with the `Hint` bits."""

    #: The page had new text or new media, or the file had new bytes.
    YIELDED = 1
    #: A page that yielded links to it.
    VOUCHED = 2
    #: The page's links make its own path grow.
    GROWS = 4
    #: A link to it says "sign out".
    SIGNS_OUT = 8
    #: The page opened properly while signed in. With GREETED, it also offered to sign out.
    ADMITTED = 16
    GREETED = 32
    #: Nothing names this URL, but feeds and sitemaps are often there.
    GUESSED = 64
    #: The page was kept although it could not be rendered whole, so `retry` fetches it again.
    INCOMPLETE = 128
    #: It is requested only because the previous run stored it. Nothing links to it.
    UNLINKED = 256
    #: It failed although the request had the user's cookies or password.
    AS_A_MEMBER = 512
    #: A subclass of the spider asked for it. With no role, the row only reports that request.
    CUSTOM = 1024
    #: A subclass's `parse` made requests or items of its own from this page, so a resumed job reads it again.
    HAS_CUSTOM_OUTPUT = 2048
    #: It is a file that differs between two responses of the page that shows it, such as an advertisement.
    DECORATION = 524288
    #: The page has `shortfalls` among its facts.
    FALLS_SHORT = 1048576


@dataclass(slots=True, weakref_slot=True, eq=False)
class Address:
    """One URL of a job, with how it was reached and what became of it. It is a row of the `addresses` table."""

    #: Counts up in the order of discovery.
    number: int
    url: str
    #: The `Role` bits under which it was admitted.
    roles: int
    #: The position of the seed that it was reached from.
    seed: int
    depth: int = 0
    #: Since the last link: the number of redirects, and the number of frames or CSS imports.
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
    marks: int = 0
    #: If it was skipped as a trap or as machinery: the name that `allow_traps` takes.
    trap: str | None = None
    facts: Facts | None = None
    #: The higher goes first, both among a host's pages and among hosts.
    priority: float = 0
    #: How many pages that do not match a topic may be crossed from here, itself included.
    patience: int = 0
    #: When its request ended, in seconds since 1970.
    settled_at: int | None = None
    #: The URL with its session id, which is what the server is asked for. It is not a column.
    written: str | None = None

    def values(self) -> tuple[Any, ...]:
        """In the order of the fields."""
        return tuple(_values(self))

    def row(self) -> dict[str, Any]:
        return dict(zip(_COLUMNS, _values(self), strict=True))


_COLUMNS = [field.name for field in fields(Address) if field.name != "written"]
_values = attrgetter(*_COLUMNS)


def load(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[Address]:
    """The rows that meet the conditions, by job and then in the order of discovery."""
    table = models.addresses
    query = (
        select(*(models.REFERRER if name == "referrer" else table.c[name] for name in _COLUMNS))
        .where(*conditions)
        .order_by(*table.primary_key)
    )
    with connection.execute(query, execution_options=models.STREAM) as rows:
        yield from (Address(*row) for row in rows)


def of_job(job_id: int) -> ColumnElement[bool]:
    """The condition for the rows of a job that has no parts."""
    return models.addresses.c.job_id == job_id


def redirects_of(connection: Connection, job_id: int) -> Iterator[Address]:
    return load(connection, of_job(job_id), models.addresses.c.outcome == Outcome.REDIRECTED)


def embedded_by(connection: Connection, capture_id: int) -> Iterator[tuple[str, int]]:
    """The URLs that a capture points to and that are embedded, with their roles, as the last job that kept it found."""
    for row in connection.execute(_LAST_LINKS, {"capture": capture_id}).all():
        for numbers in chunks(unpack(row.targets)):
            yield from connection.execute(_EMBEDDED_AMONG, {"job": row.job_id, "numbers": numbers}).all()


def target_numbers(connection: Connection, job_id: int, number: int) -> set[int]:
    """The numbers of the URLs that one of a job's URLs points to."""
    return set(unpack(connection.scalar(select(models.links.c.targets).filter_by(job_id=job_id, number=number)) or b""))


def pack(numbers: Collection[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def unpack(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 4}I", packed)
