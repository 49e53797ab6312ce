"""The catalog queries that feed the search index."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from pigcrawl.items import Context, Sighting, Type
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import timestamp
from pigcrawl.store.catalog.content import absences, annotations, captures, versions
from pigcrawl.store.catalog.content.media import name_in
from pigcrawl.store.catalog.models import sightings
from pigcrawl.store.chunking import chunks

_TABLE = models.captures


class Awaited(NamedTuple):
    """A URL that a page shows, or that it links a thumbnail to, and that has no capture of a file yet."""

    url: str
    is_detail: bool


class UrlState(NamedTuple):
    """Everything that the search index needs to know about one URL."""

    #: The current capture, with its text. None if the URL no longer has one.
    capture: Any
    sightings: list[Sighting]
    #: The jobs that kept the URL, with their keywords.
    jobs: dict[int, list[str]]
    #: The facts of the capture's file, if it has one, and the analysers' results for that file.
    file: Any
    analyses: list[Any]
    is_product: bool = False
    #: When the URL was first found gone from its site.
    gone: str | None = None
    #: The images that the page showed and that have since been replaced, keyed by the `url` in its sightings.
    former: Mapping[str, "UrlState"] = {}
    #: What its other sightings are of.
    awaited: Collection[Awaited] = ()


def changes_between(connection: Connection, after: int, last: int, limit: int) -> Sequence[Row[Any]]:
    """The first `limit` rows of the change log whose ids are above `after` and at most `last`."""
    log = models.changes
    return connection.execute(
        select(log).where(log.c.id > after, log.c.id <= last).order_by(log.c.id).limit(limit)
    ).all()


def current_captures(connection: Connection, at_once: int) -> Iterator[Row[Any]]:
    """The current capture of every URL in the collection."""
    known = connection.scalars(select(_TABLE.c.url).distinct(), execution_options=models.STREAM)
    for urls in known.partitions(at_once):
        yield from captures.current(connection, urls).values()


def without_capture(connection: Connection, urls: Iterable[str]) -> list[str]:
    """Those of `urls` that have no current capture."""
    return [url for some in chunks(urls) for url in set(some) - captures.current(connection, some).keys()]


def capture_states(connection: Connection, ids: Collection[int]) -> dict[int, UrlState]:
    """By id, what to index for exactly these captures, which need not be current. They have no jobs."""
    rows = connection.execute(select(_TABLE, models.texts).outerjoin(models.texts).where(_TABLE.c.id.in_(ids))).all()
    digests, seen = [row.sha256 for row in rows if row.sha256], defaultdict(list)
    files, analyses = captures.file_facts(connection, digests), annotations.analyses_of(connection, digests)
    shown = select(sightings).where(sightings.c.capture_id.in_(ids)).order_by(sightings.c.position)
    for row in connection.execute(shown):
        seen[row.capture_id].append(Sighting(url=row.url, context=row.context))
    gone = absences.gone_since(connection, [row.url for row in rows])
    return {
        row.id: UrlState(row, seen[row.id], {}, files.get(row.sha256), analyses[row.sha256], gone=gone.get(row.url))
        for row in rows
    }


def url_states(connection: Connection, urls: Collection[str], separator: str) -> dict[str, UrlState]:
    """What to index for each URL. A replaced image is named by its URL, the `separator` and its digest."""
    current, jobs = captures.current(connection, urls), captures.jobs_of(connection, urls)
    products = captures.products_among(connection, [capture.id for capture in current.values()])
    digests = [capture.sha256 for capture in current.values() if capture.sha256]
    files, analyses = captures.file_facts(connection, digests), annotations.analyses_of(connection, digests)
    gone, shown = absences.gone_since(connection, urls), _Shown(connection, urls, separator)
    found = {}
    for url in urls:
        digest = current[url].sha256 if url in current else ""
        facts = (
            files.get(digest),
            analyses[digest],
            url in products,
            gone.get(url),
            shown.former[url],
            shown.awaited[url],
        )
        found[url] = UrlState(current.get(url), shown.sightings[url], jobs[url], *facts)
    return found


class _Shown:
    """The images and other files that each of some pages has shown, in any of its captures.

    An image that has been replaced at its URL keeps its words, under a name of its own. If the page gives the new image
    the same label, the old one is found only by its looks.
    """

    def __init__(self, connection: Connection, urls: Collection[str], separator: str) -> None:
        self._connection, self._separator, self._image = connection, separator, cache(self._read_image)
        self.sightings: dict[str, list[Sighting]] = defaultdict(list)
        #: For each page, its `UrlState.former`.
        self.former: dict[str, dict[str, UrlState]] = defaultdict(dict)
        self.awaited: dict[str, set[Awaited]] = defaultdict(set)
        query = select(_TABLE.c.url.label("page"), *sightings.c["url", "context"]).join_from(_TABLE, sightings)
        query = query.where(_TABLE.c.url.in_(urls))
        rows = self._of_stored_files(connection.execute(query).all())
        seen = chunks({row.url for row in rows})
        replaced = {url for some in seen for url in connection.scalars(versions.replaced(some))}
        for row in rows:
            if row.url not in replaced:
                self.sightings[row.page].append(Sighting(url=row.url, context=row.context))
        for some in chunks(replaced):
            pairs, file = versions.shown(some, _TABLE.c.url.in_(urls)), _TABLE.alias()
            is_its = (pairs.c.capture_id == sightings.c.capture_id) & (pairs.c.position == sightings.c.position)
            found = query.add_columns(*file.c["id", "sha256", "location"]).join(pairs, is_its)
            rows = list(connection.execute(found.join(file, file.c.id == pairs.c.version)))
            self._add_versions(rows, captures.current(connection, some))

    def _of_stored_files(self, rows: Sequence[Row[Any]]) -> list[Row[Any]]:
        """The sightings whose file or full-size file has a capture. The others are noted as `awaited`."""
        stored = self._captured({row.url for row in rows})
        details = {row.context.get("detail_url") for row in rows if row.url not in stored} - {None}
        full_size = self._captured(details, _TABLE.c.type.is_distinct_from(Type.PAGE))
        kept = []
        for row in rows:
            if row.url in stored or (detail := row.context.get("detail_url")) in full_size:
                kept.append(row)
            else:
                self.awaited[row.page].update([Awaited(row.url, False), *[Awaited(detail, True)] * bool(detail)])
        return kept

    def _captured(self, urls: Collection[str], *conditions: Any) -> set[str]:
        query = select(_TABLE.c.url).where(*conditions)
        return {url for some in chunks(urls) for url in self._connection.scalars(query.where(_TABLE.c.url.in_(some)))}

    def _add_versions(self, rows: list[Row[Any]], current: dict[str, Row[Any]]) -> None:
        def is_current(row: Row[Any]) -> bool:
            now = current.get(row.url)
            # A stored file outranks a later redirect, so the redirect counts as that file.
            is_later = bool(now and now.sha256 and not row.sha256 and row.id > now.id)
            return not now or is_later or (row.sha256, row.location) == (now.sha256, now.location)

        names = {(row.page, row.url, name_in(row.context)) for row in rows if is_current(row)}
        for row in rows:
            if is_current(row) or row.location:
                self._add(row.page, row.url if is_current(row) else row.location, row.context)
            elif state := self._image(row.id):
                self.former[row.page][name := row.url + self._separator + row.sha256[:16]] = state
                self._add(row.page, name, {} if (row.page, row.url, name_in(row.context)) in names else row.context)

    def _add(self, page: str, url: str, context: Context) -> None:
        self.sightings[page].append(Sighting(url=url, context=context))

    def _read_image(self, capture_id: int) -> UrlState | None:
        run = self._connection.execute
        state = capture_states(self._connection, [capture_id])[capture_id]
        if (capture := state.capture).type != Type.IMAGE or not capture.sha256:
            return None
        later = select(_TABLE.c.first_seen).where(_TABLE.c.url == capture.url, _TABLE.c.first_seen >= capture.last_seen)
        since = run(later.where(_TABLE.c.id != capture_id).order_by(_TABLE.c.first_seen).limit(1)).scalar()
        kept_by = run(select(models.addresses.c.job_id).filter_by(capture_id=capture_id)).scalars().all()
        jobs = captures.jobs_of(self._connection, [capture.url])[capture.url]
        own = {id: keywords for id, keywords in jobs.items() if id in kept_by or id == capture.made_by}
        return state._replace(sightings=[], jobs=own, gone=timestamp(since or capture.last_seen))
