"""Reading jobs and their current status."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from sqlalchemy import Connection, Row, func, select, update

from pigcrawl import modes
from pigcrawl.errors import NotFoundError
from pigcrawl.items import KEPT
from pigcrawl.store.catalog.catalog import Catalog, timestamp
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.models import addresses, jobs, storable

#: The status in a job's row while it waits in the queue of scrapyd or of the web server. `Job` shows it as `running`.
QUEUED = "queued"

_OF_A_PART = ("id", "status", "counts", "scrapyd", "scrapyd_id")


@dataclass(frozen=True)
class Job:
    """One crawl or import, with its status and counts. A job can be stopped and resumed over several runs."""

    id: int
    mode: str
    #: `running`, `stopped`, `finished`, or `failed` if no seed could be read.
    status: str
    seeds: list[str]
    arguments: dict[str, Any]
    #: The arguments of its last run that a resumed job may change.
    options: dict[str, Any]
    typed_seeds: int
    found_seeds: int
    keywords: list[str]
    prefixes: list[str]
    #: Its scope in words, once a run has ended.
    scope: str | None
    #: The number of URLs with each outcome, and of kept URLs with each type.
    counts: dict[str, int]
    #: What the user should know, a line each.
    notes: list[str]
    #: What kept its last run from finishing, a line each.
    obstacles: list[str]
    started_at: str
    finished_at: str | None
    #: The name of another project's spider.
    spider: str | None
    #: If its last run was on scrapyd: its id there, and the node if pigcrawl sent it.
    scrapyd_id: str | None
    scrapyd: str | None
    part_of: int | None
    #: For each part: `id`, `status`, `counts`, `scrapyd`, `scrapyd_id`, and the number of its `seeds`.
    parts: list[dict[str, Any]]
    #: The seeds that were given with a password, which is needed again to go on.
    password_seeds: list[str]
    #: It counts as `running`, but still waits for its turn.
    is_queued: bool

    @property
    def subject(self) -> str:
        """The first seed. A subclass whose `start` has made no request has none, and gives its name."""
        return self.seeds[0] if self.seeds else self.spider or self.mode

    @property
    def traits(self) -> modes.Traits:
        return modes.traits(self.mode)

    @property
    def ids(self) -> list[int]:
        """The job ids under which its `addresses` rows are stored: those of its parts, or else its own."""
        return [part["id"] for part in self.parts] or [self.id]

    def row(self) -> dict[str, Any]:
        return asdict(self)


def listed(catalog: Catalog) -> list[Job]:
    """Every job, oldest first. Parts are not listed as jobs of their own."""
    with catalog.reading() as connection:
        rows = connection.execute(select(jobs).order_by(jobs.c.id)).all()
    by_whole = defaultdict(list)
    for row in rows:
        by_whole[row.part_of].append(row)
    return [_with_parts(catalog, row, by_whole[row.id]) for row in by_whole[None]]


def find(catalog: Catalog, job_id: int | None = None) -> Job:
    """The job or the part with this id, or else the latest job."""
    wanted = jobs.c.part_of.is_(None) if job_id is None else jobs.c.id == storable(job_id)
    with catalog.reading() as connection:
        row = connection.execute(select(jobs).where(wanted).order_by(jobs.c.id.desc()).limit(1)).first()
        if row is None:
            raise NotFoundError("there is no job yet" if job_id is None else f"there is no job {job_id}")
        own = connection.execute(select(jobs).filter_by(part_of=row.id).order_by(jobs.c.id)).all()
    return _with_parts(catalog, row, own)


def state_as_sent(catalog: Catalog, job_id: int, scrapyd_id: str) -> Row[Any] | None:
    """The `status` and `finished_at` in the job's row; None if it has been purged, or sent again under another id."""
    query = select(*jobs.c["status", "finished_at"]).filter_by(id=job_id, scrapyd_id=scrapyd_id)
    with catalog.reading() as connection:
        return connection.execute(query).first()


def sender_lock(job_id: int) -> str:
    """The name of the lock that the sending process holds while it knows the job to be queued."""
    return f"sent-{job_id}"


def is_running(catalog: Catalog, row: Any) -> bool:
    """Whether the job really runs. A killed job's row still says `running`, but its lock is free."""
    if row.status not in ("running", QUEUED):
        return False
    return catalog.is_locked(sender_lock(row.id) if row.status == QUEUED else row.key)


def recount(connection: Connection, job_id: int) -> None:
    """Update the job's counts, after its `addresses` rows were changed outside a run."""
    for each in dict.fromkeys([*parts.ids(connection, job_id), job_id, parts.whole(connection, job_id)]):
        connection.execute(update(jobs).filter_by(id=each).values(counts=counted(connection, each)))


def counted(connection: Connection, job_id: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    kinds = addresses.c.outcome, addresses.c.type
    query = select(*kinds, func.count()).where(parts.met_once(connection, job_id)).group_by(*kinds)
    for outcome, type, count in connection.execute(query):
        counts[outcome] += count
        if type and outcome in KEPT:
            counts[type] += count
    return counts


def as_stored(row: Any) -> Job:
    """Make a `Job` from its row, without checking whether its process is still alive."""
    values: dict[str, Any] = {field.name: getattr(row, field.name, []) for field in fields(Job)}
    values.update(status="running" if row.status == QUEUED else row.status, started_at=timestamp(row.started_at))
    values.update(finished_at=row.finished_at and timestamp(row.finished_at), is_queued=row.status == QUEUED)
    return Job(**values)


def _with_parts(catalog: Catalog, row: Row[Any], rows_of_parts: Sequence[Row[Any]]) -> Job:
    if not rows_of_parts:
        return _with_live_status(catalog, row)
    whole, own = as_stored(row), [_with_live_status(catalog, part) for part in rows_of_parts]
    statuses = {part.status for part in own}
    return replace(
        whole,
        status=next(status for status in ("running", "stopped", "finished", "failed") if status in statuses),
        # The last part to end has stored counts in which each URL counts once.
        counts=whole.counts if whole.finished_at else dict(sum((Counter(part.counts) for part in own), Counter())),
        notes=list(dict.fromkeys(note for job in (whole, *own) for note in job.notes)),
        obstacles=list(dict.fromkeys(line for part in own for line in part.obstacles)),
        prefixes=[prefix for part in own for prefix in part.prefixes],
        parts=[{name: getattr(part, name) for name in _OF_A_PART} | {"seeds": len(part.seeds)} for part in own],
    )


def _with_live_status(catalog: Catalog, row: Row[Any]) -> Job:
    while row.status in ("running", QUEUED) and not is_running(catalog, row):
        # The job may have started, or ended properly, since its row was read.
        with catalog.reading() as connection:
            before, row = row, connection.execute(select(jobs).filter_by(id=row.id)).first() or row
        if row.status == before.status:
            # The web server's queue ends with its process, but a scrapyd node's does not.
            obstacles = row.obstacles if row.status != QUEUED or row.scrapyd_id else []
            return replace(as_stored(row), status="stopped", is_queued=False, obstacles=obstacles)
    return as_stored(row)
