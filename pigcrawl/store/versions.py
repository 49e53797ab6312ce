"""Which file a page showed, where the file at a URL has been replaced since."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, Select, exists, func, select, true

from pigcrawl.items import Type
from pigcrawl.store.models import addresses, captures, sightings

#: In a query of sightings with their pages' captures: a capture of the URL that is shown.
VERSION = captures.alias("version")


def replaced(urls: Collection[str] | Select[str]) -> Select[str]:
    """Those that have given more than one file or redirect."""
    table = captures.alias()
    answers = func.count(func.coalesce(table.c.sha256, table.c.location).distinct())
    query = select(table.c.url).where(table.c.url.in_(urls), table.c.type.is_distinct_from(Type.PAGE))
    return query.group_by(table.c.url).having(answers > 1)


def is_shown() -> ColumnElement[bool]:
    """Whether a sighting showed its VERSION: one job got both.

    If no job that got the page got any version, it is the first that was there then or later, or else the last.
    """
    of_page, of_file, other = addresses.alias(), addresses.alias(), captures.alias()
    jobs = select(of_page.c.job_id).where(of_page.c.capture_id == sightings.c.capture_id).correlate(sightings)
    is_of_its_jobs, is_there = (of_file.c.job_id + 0).in_(jobs), other.c.url == sightings.c.url
    has_this = exists().where(of_file.c.capture_id == VERSION.c.id, is_of_its_jobs).correlate(VERSION, sightings)
    has_any = exists().where(is_there, of_file.c.capture_id == other.c.id, is_of_its_jobs).correlate(sightings)
    one = select(other.c.id).where(is_there).limit(1).correlate(sightings, captures)
    next_one = one.where(other.c.last_seen >= captures.c.first_seen).order_by(other.c.last_seen).scalar_subquery()
    last_one = one.order_by(other.c.last_seen.desc()).scalar_subquery()
    return has_this | (~has_any & (VERSION.c.id == func.coalesce(next_one, last_one)))


def showing(connection: Connection, sha256: str, urls: Collection[str] | Select[str]) -> ColumnElement[bool]:
    """For a query of sightings with their pages' captures: those of this file, given the URLs that have led to it."""
    is_version = (VERSION.c.url == sightings.c.url) & ((VERSION.c.sha256 == sha256) | VERSION.c.location.in_(urls))
    is_it: ColumnElement[bool] = true()
    if doubtful := connection.scalars(replaced(urls)).all():
        is_it = sightings.c.url.not_in(doubtful) | exists().where(is_version, is_shown()).correlate(sightings, captures)
    return sightings.c.url.in_(urls) & is_it


def pages_showing(urls: Collection[str] | Select[str]) -> Select[str]:
    """The pages whose sightings may mean another file, now that these URLs have gained or lost one."""
    return select(captures.c.url).join_from(sightings, captures).where(sightings.c.url.in_(urls)).distinct()
