"""Reading what the collection holds for a URL, a file or a job."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, cast

from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, delete, exists, or_, select

from pigcrawl.extract import urls
from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.urls import identity
from pigcrawl.items import KEPT, Item, Sighting, Type, announced
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.catalog import timestamp
from pigcrawl.store.catalog.content import versions
from pigcrawl.store.catalog.content.annotations import analyses_of
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.models import addresses, captures, files, findings, fingerprints, jobs, sightings, texts

#: The most redirects that are followed from one URL, as in browsers.
MAX_HOPS = 20
#: The order of a URL's captures. Ids alone will not do, since an import may add older captures.
CHRONOLOGY = (captures.c.last_seen, captures.c.id)
NEWEST_FIRST = tuple(column.desc() for column in CHRONOLOGY)
IS_ITS_FINDING = (findings.c.job_id == addresses.c.job_id) & (findings.c.number == addresses.c.number)


@dataclass(frozen=True)
class StoredFile:
    """A stored file's facts, its URLs, and the pages that have shown it."""

    sha256: str
    md5: str
    size: int
    mime: str
    width: int | None
    height: int | None
    in_vault: bool
    first_seen: str
    last_seen: str
    #: The URLs that have served these bytes.
    urls: list[str]
    #: For each place where a page showed it: `page_url`, `page_title`, `page_description`, `url` and `context`.
    sightings: list[dict[str, Any]]
    #: By the name of each analyser that has handled it: `version`, `text`, `score` and `problem`.
    analyses: dict[str, dict[str, Any]]


def current(connection: Connection, urls: Collection[str]) -> dict[str, Row[Any]]:
    """Each URL's latest good capture, with its text.

    A copy outranks a later redirect, since a site that has closed often redirects everything. A file that has been
    deleted from its repository has no current capture.
    """
    query = select(*captures.c["id", "url", "type", "sha256", "location"]).where(captures.c.url.in_(urls))
    rows = connection.execute(query.order_by(*CHRONOLOGY)).all()
    exists_now = {row.url: row.type or row.location for row in rows}
    ranked = sorted(rows, key=lambda row: (bool(row.sha256), bool(row.location)))
    best = {row.url: row.id for row in ranked if exists_now[row.url]}
    whole = select(captures, texts).outerjoin(texts).where(captures.c.id.in_(best.values()))
    return {row.url: row for row in connection.execute(whole)}


def delete_captures(connection: Connection, ids: Collection[int]) -> None:
    """Delete captures with their texts, sightings, screenshots and entries. No `addresses` row may use them."""
    for table in (sightings, texts, models.screenshots, models.entries):
        connection.execute(delete(table).where(table.c.capture_id.in_(ids)))
    connection.execute(delete(captures).where(captures.c.id.in_(ids)))


def shown_type(capture: Row[Any]) -> str:
    """The content type of the page as a visitor saw it: that of the rendered HTML, if there is any."""
    return RENDERED if capture.rendered else str(dict(capture.headers).get("Content-Type", ""))


def final_capture(connection: Connection, url: str, job_id: int | None = None) -> Row[Any] | None:
    """The current capture of `url`, after following its redirects. With `job_id`, the capture that this job saw."""
    is_own = None if job_id is None else parts.met(connection, job_id)
    for _ in range(MAX_HOPS + 1):
        if is_own is None:
            capture = current(connection, [url]).get(url)
        else:
            seen = select(captures, texts).select_from(captures.outerjoin(texts).join(addresses))
            capture = connection.execute(seen.where(captures.c.url == url, is_own)).first()
        if capture is None or capture.location is None:
            return capture
        url = capture.location
    return None


_IS_CAPTURED = select(exists().where(captures.c.url == bindparam("url")))


class UrlLookup:
    """A look-up of URLs as the collection spells them. It scans each origin's URLs once at most."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._by_key: dict[str, dict[str, str]] = {}

    def of(self, url: str) -> str | None:
        """The stored spelling of `url`; None if it has no capture."""
        plain = identity.clean(url).url
        for form in dict.fromkeys([url, plain, key := identity.key(plain)]):
            if self._connection.scalar(_IS_CAPTURED, {"url": form}):
                return form
        if (origin := urls.origin(url)) not in self._by_key:
            # A URL with neither character is its own key, and was tried above.
            may_differ = captures.c.url.contains("%", autoescape=True) | captures.c.url.contains("&")
            known = self._connection.scalars(select(captures.c.url).where(beneath(origin), may_differ))
            self._by_key[origin] = {identity.key(other): other for other in known}
        return self._by_key[origin].get(key)


def beneath(folder: str) -> ColumnElement[bool]:
    """A condition for the captures under an origin or a folder, which is given without its last slash."""
    # A range uses the index, and "0" comes right after "/".
    return (captures.c.url >= f"{folder}/") & (captures.c.url < f"{folder}0")


def jobs_of(connection: Connection, urls: Collection[str]) -> dict[str, dict[int, list[str]]]:
    """For each URL, the ids of the jobs that kept it, each with its keywords."""
    known = {job.id: job for job in connection.execute(select(*jobs.c["id", "keywords", "part_of"]))}
    found: dict[str, dict[int, list[str]]] = defaultdict(dict)
    query = select(captures.c.url, addresses.c.job_id).join_from(captures, addresses)
    for url, job_id in connection.execute(query.where(captures.c.url.in_(urls))):
        job = known[job_id]
        found[url] |= dict.fromkeys(filter(None, [job.id, job.part_of]), job.keywords)
    return found


def products_among(connection: Connection, capture_ids: Collection[int]) -> set[str]:
    """The URLs of those captures that a job has found to be product pages."""
    query = select(addresses.c.url).join(findings, IS_ITS_FINDING).where(addresses.c.capture_id.in_(capture_ids))
    return set(connection.scalars(query.where(findings.c.page_type == Type.PRODUCT)))


def file_facts(connection: Connection, digests: Collection[str]) -> dict[str, Row[Any]]:
    """For each file, its `size`, `mime`, `width`, `height` and `fingerprint`."""
    query = select(*files.c["sha256", "size", "mime", "width", "height"], fingerprints.c.fingerprint)
    rows = connection.execute(query.outerjoin(fingerprints).where(files.c.sha256.in_(digests)))
    return {row.sha256: row for row in rows}


def leading_to(sha256: str) -> Select[str]:
    """A query of the URLs that have served these bytes, or that have redirected to such a URL."""
    names = select(captures.c.url).where(captures.c.sha256 == sha256).cte(recursive=True)
    return select(names.union(select(captures.c.url).join(names, captures.c.location == names.c.url)))


def find_file(connection: Connection, digest: str) -> Row[Any] | None:
    """The row of the file with this SHA-256 or MD5, with any `fingerprint`."""
    query = select(files, fingerprints.c.fingerprint).outerjoin(fingerprints)
    digest = digest.lower()
    return connection.execute(query.where(or_(files.c.sha256 == digest, files.c.md5 == digest))).first()


def stored_file(connection: Connection, file: Row[Any], *, with_sightings: bool = True) -> StoredFile:
    """Everything that is known about a file, given its row from `find_file`."""
    own = select(captures.c.url).where(captures.c.sha256 == file.sha256)
    page = (captures.c.url, texts.c.title, texts.c.description)
    seen = select(*(column.label(f"page_{column.name}") for column in page), *sightings.c["url", "context"])
    seen = seen.select_from(sightings.join(captures).outerjoin(texts)).order_by(*sightings.primary_key)
    seen = seen.where(versions.showing(connection, file.sha256, leading_to(file.sha256)))
    facts = {column.name: getattr(file, column.name) for column in files.c}
    facts.update(first_seen=timestamp(file.first_seen), last_seen=timestamp(file.last_seen))
    return StoredFile(
        **facts,
        urls=sorted(set(connection.scalars(own))),
        sightings=[dict(row._mapping) for row in connection.execute(seen)] if with_sightings else [],
        analyses={
            row.analyser: {name: getattr(row, name) for name in ("version", "text", "score", "problem")}
            for row in analyses_of(connection, [file.sha256])[file.sha256]
        },
    )


def kept_items(connection: Connection, job_id: int, numbers: Collection[int]) -> list[Item]:
    """Rebuild the items that a job yielded for these address numbers, as far as the catalog has their fields."""
    query = (
        select(
            *addresses.c["url", "type", "status", "referrer", "context", "facts", "capture_id"],
            *captures.c["rendered", "source"],
            *files.c["sha256", "md5", "size", "mime", "width", "height"],
            *texts.c["title", "description", "language", "text", "main_text", "markdown"],
            findings.c.found,
        )
        .select_from(addresses)
        .outerjoin(findings, IS_ITS_FINDING)
        .outerjoin(files, files.c.sha256 == addresses.c.sha256)
        .outerjoin(captures, captures.c.id == addresses.c.capture_id)
        .outerjoin(texts, texts.c.capture_id == addresses.c.capture_id)
        .where(addresses.c.job_id == job_id, addresses.c.number.in_(numbers), addresses.c.outcome.in_(KEPT))
        .where(addresses.c.type.is_not(None))
    )
    rows = connection.execute(query.order_by(addresses.c.number)).all()
    shown = defaultdict(list)
    seen = select(sightings).where(sightings.c.capture_id.in_([row.capture_id for row in rows]))
    for sighting in connection.execute(seen.order_by(*sightings.primary_key)):
        shown[sighting.capture_id].append(Sighting(url=sighting.url, context=sighting.context))
    items = []
    for row in rows:
        item = {name: value for name, value in row._mapping.items() if value is not None and name != "capture_id"}
        item |= announced(item.pop("facts", None)) | item.pop("source", {})
        item |= {"rendered": True} if row.rendered else {}
        item |= item.pop("found", {})
        item |= item.pop("fields", {})
        if item.pop("stamp", None):
            del item["referrer"]
        if row.type in (Type.PAGE, Type.FEED):
            item["sightings"] = shown[row.capture_id]
        items.append(cast(Item, item))
    return items
