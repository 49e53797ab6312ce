"""What a job has learnt about its sites, so that a resumed job judges them as an unbroken one would."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, select

from pigcrawl.store.catalog.crawls.addresses import of_job, pack, unpack
from pigcrawl.store.catalog.models import STREAM, addresses, novelty, patterns


def records(connection: Connection, job_id: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """The number and the record of each URL pattern."""
    query = select(*patterns.c["number", "record"]).filter_by(job_id=job_id)
    yield from connection.execute(query, execution_options=STREAM)


def bits(connection: Connection, job_id: int) -> Iterator[int]:
    """The positions that are set in the job's filter of what it has seen."""
    query = select(novelty.c.bits).filter_by(job_id=job_id)
    for packed in connection.scalars(query, execution_options=STREAM):
        yield from unpack(packed)


def add_bits(connection: Connection, job_id: int, positions: list[int]) -> None:
    if positions:
        number = select(func.coalesce(func.max(novelty.c.number), 0) + 1).filter_by(job_id=job_id).scalar_subquery()
        connection.execute(insert(novelty).values(job_id=job_id, number=number, bits=pack(positions)))


def drop_bits(connection: Connection, job_id: int) -> None:
    """Delete the filter of a finished job, unless a higher `max_pages` may continue it."""
    if not connection.scalar(select(exists().where(of_job(job_id), addresses.c.reason == "max_pages"))):
        connection.execute(delete(novelty).filter_by(job_id=job_id))
