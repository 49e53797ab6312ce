"""The queries behind the exports that copy a site: mirror, WARC, WACZ, archive, git and the books."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, bindparam, exists, func, or_, select

from pigcrawl.extract import urls
from pigcrawl.extract.references import LINKED
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.content.captures import CHRONOLOGY, beneath
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.models import STREAM, addresses, captures, files, texts

IS_ON_THE_WEB = captures.c.url.startswith("http")

_CAPTURES = (
    select(captures, *files.c["mime", "in_vault"], texts.c.title)
    .select_from(captures.outerjoin(files, files.c.sha256 == captures.c.sha256).outerjoin(texts))
    .where(captures.c.sha256.is_not(None) | captures.c.location.is_not(None))
    .order_by(captures.c.url, *CHRONOLOGY)
)


class Captures:
    """The captures that have a body or a redirect: those that one job kept, or all of them if no job is given."""

    def __init__(self, connection: Connection, job_id: int | None = None) -> None:
        self._connection, self._job_id = connection, job_id
        self._of_job = [parts.has_seen(connection, job_id)] if job_id else []
        self._of_url = _CAPTURES.where(captures.c.url == bindparam("url"), *self._of_job)

    def sites(self) -> list[str]:
        """The sites that have pages, in the order of capture. A site that only appears in frames does not count."""
        own = addresses.c.capture_id == captures.c.id
        is_visited = exists().where(own, addresses.c.roles.bitwise_and(LINKED) != 0) | ~exists().where(own)
        pages = select(captures.c.url).where(captures.c.type == Type.PAGE, IS_ON_THE_WEB, is_visited, *self._of_job)
        return list(dict.fromkeys(map(urls.site, self._connection.scalars(pages.order_by(captures.c.id)))))

    def on_sites(self, sites: Collection[str]) -> Iterable[CatalogRow]:
        """The captures on these sites, or on any site if there are none. They are ordered by URL, then oldest first."""
        origins = [origin for site in sites for origin in urls.origins_of(site)]
        query = _CAPTURES.where(or_(*map(beneath, origins)) if origins else IS_ON_THE_WEB, *self._of_job)
        return self._connection.execute(query, execution_options=STREAM)

    def of_url(self, url: str) -> Sequence[CatalogRow]:
        """The captures of `url`, oldest first."""
        return self._connection.execute(self._of_url, {"url": url}).all()

    def discovery(self, wanted: Collection[str]) -> dict[str, tuple[int, int]]:
        """For each URL, its position in the order of discovery and its depth, in the first job that kept it."""
        query = select(captures.c.url, *addresses.c["job_id", "number", "depth"]).join_from(captures, addresses)
        query = query.where(captures.c.url.in_(wanted)).order_by(addresses.c.job_id.desc())
        query = query.where(parts.met(self._connection, self._job_id)) if self._job_id else query
        return {row.url: (row.job_id << 32 | row.number, row.depth) for row in self._connection.execute(query)}


def has_capture(connection: Connection, url: str) -> bool:
    return bool(connection.scalar(select(exists().where(captures.c.url == url))))


def repeated_files(connection: Connection) -> set[str]:
    """The digests that more than one capture has."""
    return set(connection.scalars(select(captures.c.sha256).group_by(captures.c.sha256).having(func.count() > 1)))
