"""How a job that waits in the catalog reaches the spider on a scrapyd node."""

import hashlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from sqlalchemy import select

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.store.catalog import changes, models
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import jobs
from pigcrawl.store.home import Home

#: Starts the line with which a spider refuses a job, by which its sender finds that in the log.
REFUSAL = "pigcrawl: "
_ELSEWHERE = (
    "this node does not see the job's collection. On another machine, it needs the same PIGCRAWL_DATABASE_URL and"
    " PIGCRAWL_VAULT_URL in its environment"
)


class Ticket(NamedTuple):
    """What a scrapyd node is given of a job that waits for it in the catalog."""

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
    """Those that run it again."""
    return {**job.arguments, **job.options, "url": job.seeds[: len(job.seeds) - job.found_seeds]}


def arguments_for(ticket: Ticket, home: Home) -> dict[str, Any]:
    """They come through the catalog, since a command line holds no long list. Raises PigcrawlError."""
    try:
        catalog = Catalog(home)
    except NotFoundError:
        raise PigcrawlError(_ELSEWHERE) from None
    with closing(catalog), catalog.reading() as connection:
        if changes.token(connection) != ticket.token:
            raise PigcrawlError(_ELSEWHERE)
        addon = connection.scalar(select(models.jobs.c.addon).filter_by(id=models.storable(ticket.job_id)))
        return arguments_of(jobs.find(catalog, ticket.job_id)) | ({"addon": _saved(home, addon)} if addon else {})


def _saved(home: Home, addon: bytes) -> Path:
    """Other jobs may be loading the same file."""
    with storage_errors(home):
        home.addons.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=home.addons) as scratch:
            (draft := Path(scratch, "draft")).write_bytes(addon)
            return draft.replace(home.addons / f"{hashlib.sha256(addon).hexdigest()[:16]}.py")
