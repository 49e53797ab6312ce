"""The queries behind the exports that are tables."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, bindparam, func, select, true

from pigcrawl.items import GONE, MEDIA, NOT_RELEVANT, Type
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.content import versions
from pigcrawl.store.catalog.content.captures import CHRONOLOGY, IS_ITS_FINDING
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.exports.site_queries import IS_ON_THE_WEB
from pigcrawl.store.catalog.models import REFERRER, STREAM, addresses, captures, files, findings, jobs, sightings, texts

FILE_FACTS = ("mime", "size", "width", "height", "sha256")

_FILE = select(*captures.c["type", "headers"], *files.c[FILE_FACTS]).where(captures.c.id == bindparam("capture"))
_FILE = _FILE.outerjoin(files, files.c.sha256 == captures.c.sha256)
_CONTEXT = select(addresses.c.context).filter_by(job_id=bindparam("job"), number=bindparam("number"))
_SIGHTINGS = select(*captures.c["url", "signed_in"], sightings.c.context).join_from(sightings, captures)
_SIGHTINGS = _SIGHTINGS.order_by(*sightings.primary_key)
_SIGHTINGS_OF_URL = _SIGHTINGS.where(sightings.c.url == bindparam("url"))


def signed_in(connection: Connection, job_ids: Collection[int] | None) -> dict[int, str]:
    """By id, the URL of each capture that was made while signed in: by these jobs, or by any."""
    query = select(*captures.c["id", "url"]).where(captures.c.signed_in, IS_ON_THE_WEB)
    if job_ids is not None:
        query = query.join(addresses).where(addresses.c.job_id.in_(job_ids))
    return {row.id: row.url for row in connection.execute(query)}


def kept(
    connection: Connection, types: Collection[str], job_ids: list[int], *, with_orphans: bool
) -> Iterable[CatalogRow]:
    """A row for each capture and each of these jobs that kept it, by URL and then oldest first. Orphans have no job."""
    is_chosen = addresses.c.job_id.in_(job_ids)
    query = select(*captures.c["id", "url", "last_seen"], *addresses.c["job_id", "number", "depth", "referrer"])
    query = query.outerjoin(addresses).where(captures.c.type.in_(types), IS_ON_THE_WEB)
    query = query.where(is_chosen | addresses.c.job_id.is_(None) if with_orphans else is_chosen)
    query = query.order_by(captures.c.url, *CHRONOLOGY, addresses.c.job_id)
    return connection.execute(query, execution_options=STREAM)


def lost(connection: Connection, job_ids: Collection[int]) -> Iterable[CatalogRow]:
    """The `job_id` and `url` of what these jobs found gone, redirected or not relevant, oldest job first."""
    is_lost = addresses.c.reason.in_([NOT_RELEVANT, *GONE]) | addresses.c.location.is_not(None)
    query = select(*addresses.c["job_id", "url"]).where(addresses.c.job_id.in_(job_ids), is_lost)
    return connection.execute(query.order_by(addresses.c.job_id))


def addresses_of(connection: Connection, job_id: int) -> Iterable[CatalogRow]:
    """The job's rows in the `addresses` table, one for each URL, in the order of discovery."""
    columns = (REFERRER if column.name == "referrer" else column for column in addresses.c)
    query = select(*columns).where(parts.met_once(connection, job_id)).order_by(*addresses.primary_key)
    return connection.execute(query, execution_options=STREAM)


def pages(connection: Connection, capture_ids: Collection[int]) -> dict[int, CatalogRow]:
    words = texts.c["title", "text", "language", "main_text", "markdown", "outline"]
    query = select(
        *captures.c["id", "sha256", "rendered", "headers", "made_by", "type", "same_as", "decoration", "last_seen"],
        *words,
    )
    return {row.id: row for row in connection.execute(query.outerjoin(texts).where(captures.c.id.in_(capture_ids)))}


def document(connection: Connection, capture_id: int) -> CatalogRow | None:
    """The text and the facts of a file, if it was read."""
    query = select(*texts.c["title", "author", "text_problem", "text"], *files.c["mime", "size", "sha256"])
    query = query.select_from(captures.join(texts).join(files, files.c.sha256 == captures.c.sha256))
    return connection.execute(query.where(captures.c.id == capture_id)).first()


def findings_of(connection: Connection, job_id: int, numbers: Collection[int | None]) -> Iterable[CatalogRow]:
    """What the job's spider extracted from the URLs with these numbers."""
    return connection.execute(select(findings).filter_by(job_id=job_id).where(findings.c.number.in_(numbers)))


def earlier_product(connection: Connection, url: str, job_id: int, with_signed_in: bool) -> CatalogRow | None:
    """What the last job before this one `found` of the product at `url`, and when that job `started_at`."""
    query = select(findings, jobs.c.started_at).select_from(captures.join(addresses).join(jobs))
    query = query.join(findings, IS_ITS_FINDING).where(captures.c.url == url, findings.c.page_type == Type.PRODUCT)
    query = query.where(
        func.coalesce(jobs.c.part_of, jobs.c.id) < job_id, true() if with_signed_in else ~captures.c.signed_in
    )
    return connection.execute(query.order_by(jobs.c.id.desc()).limit(1)).first()


def replaced_media(connection: Connection) -> set[str]:
    """The URLs of media that have given more than one file or redirect."""
    return set(connection.scalars(versions.replaced(select(captures.c.url).where(captures.c.type.in_(MEDIA)))))


def media_file(connection: Connection, capture_id: int) -> CatalogRow:
    """The capture's `type` and `headers`, and the FILE_FACTS of its file."""
    return connection.execute(_FILE, {"capture": capture_id}).one()


def sightings_of(connection: Connection, url: str, sha256: str, *, is_replaced: bool) -> Iterable[CatalogRow]:
    """The `url`, `signed_in` and `context` of each page that showed the file `sha256` at `url`."""
    if is_replaced:
        return connection.execute(_SIGHTINGS.where(versions.showing(connection, sha256, [url])))
    return connection.execute(_SIGHTINGS_OF_URL, {"url": url})


def context_of(connection: Connection, job_id: int, number: int | None) -> dict[str, str]:
    """The words around a URL on the page where the job found it."""
    return connection.scalar(_CONTEXT, {"job": job_id, "number": number}) or {}
