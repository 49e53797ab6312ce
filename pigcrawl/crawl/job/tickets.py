"""How a job that waits in the catalog reaches the spider on a scrapyd node."""

import hashlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.store.catalog import changes
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import jobs, queue
from pigcrawl.store.home import Home

#: The start of the line with which a spider refuses a job. The sender looks for it in the log.
REFUSAL = "pigcrawl: "
_ELSEWHERE = (
    "this node does not see the job's collection. On another machine, it needs the same PIGCRAWL_DATABASE_URL and"
    " PIGCRAWL_VAULT_URL in its environment"
)


class Ticket(NamedTuple):
    """The reference that a scrapyd node is given to a job that waits for it in the catalog."""

    #: The catalog's identity.
    token: str
    job_id: int
    #: The id under which it was scheduled.
    scrapyd_id: str

    def __str__(self) -> str:
        return ":".join(map(str, self))

    @classmethod
    def parse(cls, written: str) -> Self:
        token, job_id, scrapyd_id = written.split(":")
        return cls(token, int(job_id), scrapyd_id)


def arguments_of(job: jobs.Job) -> dict[str, Any]:
    """The spider arguments that run a job again."""
    return {**job.arguments, **job.options, "url": job.seeds[: len(job.seeds) - job.found_seeds]}


def arguments_for(ticket: Ticket, home: Home) -> dict[str, Any]:
    """The arguments of a ticket's job. They come from the catalog, since a command line holds no long list."""
    try:
        catalog = Catalog(home)
    except NotFoundError:
        raise PigcrawlError(_ELSEWHERE) from None
    with closing(catalog), catalog.reading() as connection:
        if changes.token(connection) != ticket.token:
            raise PigcrawlError(_ELSEWHERE)
        extractor = queue.extractor_of(connection, ticket.job_id)
        return arguments_of(jobs.find(catalog, ticket.job_id)) | (
            {"addon": _saved(home, extractor)} if extractor else {}
        )


def _saved(home: Home, extractor: bytes) -> Path:
    """Write the job's extractor to a file, in one step, since other jobs may be loading the same file."""
    with storage_errors(home):
        home.extractors.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=home.extractors) as scratch:
            (draft := Path(scratch, "draft")).write_bytes(extractor)
            return draft.replace(home.extractors / f"{hashlib.sha256(extractor).hexdigest()[:16]}.py")
