"""How a page's pictures have changed, which they can do while the page's own bytes stay the same."""

from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Connection, select

from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import CatalogRow, timestamp
from pigcrawl.store.catalog.content import versions
from pigcrawl.store.catalog.content.captures import CHRONOLOGY
from pigcrawl.store.catalog.content.replay import ResourceFinder
from pigcrawl.store.catalog.models import captures, sightings

_MOST = 50


class Replacement(NamedTuple):
    """A job found another picture at a URL."""

    url: str
    job: int
    when: str
    old_sha256: str
    new_sha256: str


def replacements(connection: Connection, page_url: str) -> list[Replacement]:
    """The last replacements of the pictures that a page showed at the time, newest first."""
    shown = select(sightings.c.url).join_from(sightings, captures).where(captures.c.url == page_url)
    query = select(*captures.c["url", "sha256", "made_by", "first_seen"]).order_by(captures.c.url, *CHRONOLOGY)
    query = query.where(captures.c.type == Type.IMAGE, captures.c.sha256.is_not(None))
    copies = select(*captures.c["id", "made_by"]).where(captures.c.url == page_url, captures.c.sha256.is_not(None))
    pages = connection.execute(copies.order_by(*CHRONOLOGY)).all()

    def was_shown(url: str, job: int) -> bool:
        last = [page.id for page in pages if page.made_by < job][-1:]
        return bool(last) and url in _urls(connection, last[0])

    found = [
        Replacement(new.url, new.made_by, timestamp(new.first_seen), old.sha256, new.sha256)
        for old, new in pairwise(connection.execute(query.where(captures.c.url.in_(versions.replaced(shown)))).all())
        if old.url == new.url and old.sha256 != new.sha256
    ]
    latest = sorted(found, key=lambda each: (each.when, each.job), reverse=True)[:_MOST]
    return [each for each in latest if was_shown(each.url, each.job)]


def only_in(connection: Connection, copy: CatalogRow, other: CatalogRow, before: int) -> list[str]:
    """The digests of some pictures that one copy of a page has, at URLs that the other copy lacks."""
    finder, lacking = ResourceFinder(connection, before), _urls(connection, copy.id) - _urls(connection, other.id)
    found = filter(None, map(finder.find, sorted(lacking)[:_MOST]))
    return list(dict.fromkeys(each.sha256 for each in found if each.type == Type.IMAGE))


def _urls(connection: Connection, capture_id: int) -> set[str]:
    return set(connection.scalars(select(sightings.c.url).filter_by(capture_id=capture_id)))
