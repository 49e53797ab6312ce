"""The queries behind replay: the captures as they stood after one job, and what a site's pages used."""

import base64
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from sqlalchemy import ColumnElement, Connection, exists, func, or_, select

from pigcrawl import modes
from pigcrawl.extract import formats, urls
from pigcrawl.extract.http.headers import for_scripts
from pigcrawl.extract.urls import domains, identity
from pigcrawl.items import Type
from pigcrawl.replay.source import MOST_VARIANTS, Stored
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.content.captures import CHRONOLOGY, beneath
from pigcrawl.store.catalog.content.replay import best
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.crawls.addresses import IS_EMBEDDED, OWNS_LINKS, unpack
from pigcrawl.store.catalog.models import addresses, captures, files, jobs, links, storable
from pigcrawl.store.chunking import chunks

_RESPONSES = (
    select(*captures.c["id", "url", "type", "headers", "sha256", "location", "rendered", "request", "last_seen"])
    .add_columns(*files.c["size", "mime", "in_vault"])
    .outerjoin(files, files.c.sha256 == captures.c.sha256)
    # An image that was written into a page answers no request.
    .where(~captures.c.url.contains(identity.MADE_UP) | captures.c.request.is_not(None))
    .order_by(captures.c.url, *CHRONOLOGY)
)


def job_of(connection: Connection, capture: CatalogRow, before: int = 0) -> int:
    """The last job that saw a capture. For `before`, see `ResourceFinder`."""
    query = select(func.max(addresses.c.job_id)).filter_by(capture_id=capture.id)
    last = connection.scalar(query.where(addresses.c.job_id + 0 < storable(before)) if before else query)
    return parts.whole(connection, last) if last else int(capture.made_by)


def is_known(connection: Connection, job_id: int) -> bool:
    """Whether there is such a job, or was one whose captures have been kept."""
    id = storable(job_id)
    return bool(connection.scalar(select(exists().where(jobs.c.id == id) | exists().where(captures.c.made_by == id))))


def by_ids(connection: Connection, ids: Collection[int]) -> dict[int, Stored]:
    return {row.id: _stored(row) for row in connection.execute(_RESPONSES.where(captures.c.id.in_(ids)))}


class AsOf:
    """The captures that one job saw. For any other URL it `borrows` an earlier job's, but never a later job's."""

    def __init__(self, connection: Connection, job_id: int, *, borrows: bool = True) -> None:
        self._connection, self._job_id, self._borrows = connection, storable(job_id), borrows

    def at(self, wanted: Sequence[str]) -> dict[int, Stored]:
        """By capture id."""
        return self._chosen(captures.c.url.in_(wanted))

    def variants(self, bases: Sequence[str], word: str) -> dict[int, Stored]:
        # Ranges use the index. "$" comes right after "#", and "@" after "?".
        url = captures.c.url
        ranges = (url.between(base + first, base + last) for base in bases for first, last in ("#$", "?@"))
        found = self._chosen(or_(url.in_(bases), *ranges) & url.contains(word, autoescape=True))
        return {id: each for id, each in found.items() if each.url.partition("#")[0].partition("?")[0] in bases}

    def _chosen(self, condition: ColumnElement[bool]) -> dict[int, Stored]:
        connection, job_id = self._connection, self._job_id
        is_own = parts.has_seen(connection, job_id)
        is_known = is_own | (captures.c.made_by <= job_id) if self._borrows else is_own
        query = _RESPONSES.add_columns(is_own.label("is_own"))
        rows = connection.execute(query.where(condition, is_known).limit(MOST_VARIANTS))
        groups = [list(group) for _, group in groupby(rows, attrgetter("url"))]
        chosen = (best([row for row in group if row.is_own], 0) or best(group, 0) for group in groups)
        ended = connection.scalar(select(jobs.c.finished_at).filter_by(id=job_id)) if groups else None
        return {row.id: _stored(row, ended) for row in chosen if row}


def used_by(connection: Connection, site: str) -> set[str]:
    """The URLs on other sites that this site's pages embed or ask for, directly or through another file.

    What another domain gave only to the signed-in user is left out, as it was for the crawl's browser.
    """
    origins, found = urls.origins_of(site), set[str]()
    is_own = or_(*map(beneath, origins))
    news = {*_named_by(connection, is_own), *_unattributed(connection, site, is_own)}
    while news := {url for url in news - found if not url.startswith(tuple(f"{each}/" for each in origins))}:
        found |= news
        news = {url for some in chunks(news) for url in _named_by(connection, captures.c.url.in_(some))}
    private = select(captures.c.url).where(captures.c.signed_in)
    secrets = {url for some in chunks(found) for url in connection.scalars(private.where(captures.c.url.in_(some)))}
    return found - {url for url in secrets if domains.is_foreign(url, f"{origins[0]}/")}


def _named_by(connection: Connection, which: ColumnElement[bool]) -> Iterator[str]:
    """What these captures embed, and where they redirect to if they are embedded themselves."""
    rows, targets = captures.join(addresses), defaultdict[int, set[int]](set)
    for row in connection.execute(select(links).select_from(rows.join(links, OWNS_LINKS)).where(which)):
        targets[row.job_id].update(unpack(row.targets))
    for job_id, numbers in targets.items():
        embedded = select(addresses.c.url).filter_by(job_id=job_id).where(IS_EMBEDDED)
        for some in chunks(numbers):
            yield from connection.scalars(embedded.where(addresses.c.number.in_(some)))
    redirects = select(captures.c.location).select_from(rows).where(captures.c.location.is_not(None))
    yield from connection.scalars(redirects.where(which, IS_EMBEDDED))


def _unattributed(connection: Connection, site: str, is_own: ColumnElement[bool]) -> Iterator[str]:
    """An import does not say which page's script asked for a file, and nor does a job whose record is deleted.

    Such a file is for any of that job's sites, unless it is on another domain that has pages of its own.
    """
    crawls = set(connection.scalars(select(jobs.c.id).where(jobs.c.mode != modes.IMPORT)))
    makers = set(connection.scalars(select(captures.c.made_by).where(is_own).distinct())) - crawls
    is_named = exists().where(addresses.c.capture_id == captures.c.id, addresses.c.referrer.is_not(None))
    made = select(captures.c.url).where(captures.c.made_by.in_(makers), captures.c.url.startswith("http"))
    is_frame = exists().where(addresses.c.capture_id == captures.c.id, IS_EMBEDDED)
    pages = made.where(captures.c.type == Type.PAGE, ~is_frame)
    sites = set(map(urls.site, connection.scalars(pages)))
    others = {each for each in sites if domains.is_foreign(f"http://{each}/", f"http://{site}/")}
    found = connection.scalars(made.where(captures.c.type.is_distinct_from(Type.PAGE), ~is_named))
    yield from (url for url in found if urls.site(url) not in others)


def _stored(row: CatalogRow, latest: datetime | None = None) -> Stored:
    seen = min(row.last_seen, latest or row.last_seen)
    if row.location:
        return Stored(row.url, seen, row.location)
    declared = dict(row.headers).get("Content-Type", "")
    return Stored(
        row.url,
        seen,
        file=row.sha256,
        size=row.size,
        content_type=row.mime if row.mime == formats.SVG.mime or not declared else declared,
        headers=for_scripts(row.headers),
        is_page=row.type == Type.PAGE,
        is_rendered=bool(row.rendered),
        posted=base64.b64decode(row.request["body"]) if row.request else None,
    )
