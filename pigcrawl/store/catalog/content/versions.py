"""Which version of a file a page showed, when the file at that URL has been replaced since."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, Select, Subquery, func, select, tuple_

from pigcrawl.items import Type
from pigcrawl.store.catalog.models import addresses, captures, sightings


def replaced(urls: Collection[str] | Select[str]) -> Select[str]:
    """A query of those `urls`, other than pages, that have served more than one file or redirect."""
    table = captures.alias()
    answers = func.count(func.coalesce(table.c.sha256, table.c.location).distinct())
    query = select(table.c.url).where(table.c.url.in_(urls), table.c.type.is_distinct_from(Type.PAGE))
    return query.group_by(table.c.url).having(answers > 1)


def shown(urls: Collection[str], *conditions: ColumnElement[bool]) -> Subquery:
    """For each sighting of these URLs (`capture_id`, `position`), the capture id of each `version` that it showed.

    That is the version that a job fetched together with the page. If no job fetched both, it is the first version that
    existed then or later, or else the last one. The `conditions` apply to the pages' captures.
    """
    of_page, of_file, file = addresses.alias(), addresses.alias(), captures.alias()
    got = select(file.c.url, file.c.id, of_file.c.job_id).join_from(file, of_file, of_file.c.capture_id == file.c.id)
    # Made once, so that each sighting costs one look-up however many versions there are.
    by_job = got.where(file.c.url.in_(urls)).cte().prefix_with("MATERIALIZED")
    count = func.count(by_job.c.id).over(partition_by=[*sightings.primary_key])
    pairs = (
        select(*sightings.c["capture_id", "position", "url"], captures.c.first_seen, by_job.c.id, count.label("found"))
        .select_from(sightings.join(captures).outerjoin(of_page, of_page.c.capture_id == captures.c.id))
        .outerjoin(by_job, (by_job.c.url == sightings.c.url) & (by_job.c.job_id == of_page.c.job_id))
        .where(sightings.c.url.in_(urls), *conditions)
        .subquery()
    )
    one = select(file.c.id).where(file.c.url == pairs.c.url).limit(1).correlate(pairs)
    next_one = one.where(file.c.last_seen >= pairs.c.first_seen).order_by(file.c.last_seen).scalar_subquery()
    version = func.coalesce(pairs.c.id, next_one, one.order_by(file.c.last_seen.desc()).scalar_subquery())
    query = select(*pairs.c["capture_id", "position"], version.label("version"))
    return query.where(pairs.c.id.is_not(None) | (pairs.c.found == 0)).distinct().subquery()


def showing(connection: Connection, sha256: str, urls: Collection[str] | Select[str]) -> ColumnElement[bool]:
    """A condition that selects this file's sightings, given the URLs that have led to it."""
    if not (doubtful := connection.scalars(replaced(urls)).all()):
        return sightings.c.url.in_(urls)
    pairs, file = shown(doubtful), captures.alias()
    own = select(*pairs.c["capture_id", "position"]).join(file, file.c.id == pairs.c.version)
    own = own.where((file.c.sha256 == sha256) | file.c.location.in_(urls))
    return sightings.c.url.in_(urls) & (sightings.c.url.not_in(doubtful) | tuple_(*sightings.primary_key).in_(own))


def pages_showing(urls: Collection[str] | Select[str]) -> Select[str]:
    """A query of the pages that show these URLs, and so change when a URL gains or loses a version."""
    return select(captures.c.url).join_from(sightings, captures).where(sightings.c.url.in_(urls)).distinct()
