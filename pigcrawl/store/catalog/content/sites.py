"""What the collection has of one site or repository: its front page, its dates and the jobs that fetched it."""

from sqlalchemy import ColumnElement, Connection, exists, func, or_, select

from pigcrawl.extract import urls
from pigcrawl.extract.urls import repositories
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import timestamp
from pigcrawl.store.catalog.content.captures import beneath, final_capture
from pigcrawl.store.catalog.crawls.addresses import IS_EMBEDDED
from pigcrawl.store.catalog.models import addresses, captures, jobs, storable

_INDEX_NAMES = ("", "index.html", "index.htm", "index.php")
_DEEPEST = 6
_IS_LEFT_BEHIND = ~exists().where(addresses.c.capture_id == captures.c.id).correlate(captures)


def front_page(connection: Connection, site: str) -> int | None:
    """The capture id of the site's first stored page, or of the index page of the highest folder above it."""
    # Adding zero keeps SQLite from going through all the captures in the order of their ids.
    first = select(captures.c.url).where(_is_on(site), captures.c.type == Type.PAGE).order_by(captures.c.id + 0)
    if site.startswith(repositories.SCHEME) or not (url := connection.scalar(first.limit(1))):
        return None
    parts = urls.path(url).split("/")[:-1][:_DEEPEST]
    folders = (urls.origin(url) + "/".join(parts[:end]) + "/" for end in range(1, len(parts) + 1))
    for candidate in (*(folder + name for folder in folders for name in _INDEX_NAMES), url):
        found = final_capture(connection, candidate)
        if found and found.type == Type.PAGE and urls.site(found.url) == site:
            return int(found.id)
    return None


def period(connection: Connection, site: str) -> list[str]:
    """When anything of the site was first seen, and last."""
    query = select(func.min(captures.c.first_seen), func.max(captures.c.last_seen)).where(_is_on(site))
    return [timestamp(time) for time in connection.execute(query).one() if time]


def jobs_of(connection: Connection, site: str) -> list[int]:
    """The jobs that have a page of the site, oldest first. A job's record may have been deleted."""
    is_own = _is_on(site), captures.c.type.in_([Type.PAGE, Type.CODE])
    seen = select(func.coalesce(jobs.c.part_of, jobs.c.id)).select_from(captures.join(addresses).join(jobs))
    left = select(captures.c.made_by).where(*is_own, _IS_LEFT_BEHIND)
    return sorted(connection.scalars(seen.where(*is_own).union(left)))


def has_other_sites(connection: Connection, job_id: int, site: str) -> bool:
    """Whether the job has kept pages of other sites too, apart from those in frames."""
    is_foreign = ~_is_on(site), captures.c.type.in_([Type.PAGE, Type.CODE])
    own = select(jobs.c.id).where((jobs.c.id == storable(job_id)) | (jobs.c.part_of == storable(job_id)))
    seen = exists().where(addresses.c.job_id.in_(own), addresses.c.capture_id == captures.c.id, ~IS_EMBEDDED)
    left = exists().where(captures.c.made_by == storable(job_id), _IS_LEFT_BEHIND)
    return bool(connection.scalar(select(seen.where(*is_foreign) | left.where(*is_foreign))))


def left_behind(connection: Connection) -> dict[int, str]:
    """The jobs whose record was deleted and whose captures no other job refers to, each with its first URL."""
    gone = connection.scalars(select(captures.c.made_by).distinct().except_(select(jobs.c.id))).all()
    first = select(captures.c.url).where(_IS_LEFT_BEHIND).order_by(captures.c.id).limit(1)
    return {id: url for id in sorted(gone) if (url := connection.scalar(first.where(captures.c.made_by == id)))}


def _is_on(site: str) -> ColumnElement[bool]:
    return or_(*map(beneath, [site] if site.startswith(repositories.SCHEME) else urls.origins_of(site)))
