"""Committing a batch of a job's work: bytes first, then all of its rows in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Boolean, Connection, Row, Table, bindparam, delete, func, insert, select, update

from pigcrawl.items import GONE, FeedEntry, Outcome, Outline, PostedRequest, Sighting, Type
from pigcrawl.store.catalog import changes, models
from pigcrawl.store.catalog.catalog import Catalog, now, upsert
from pigcrawl.store.catalog.content import absences, linked_texts, versions
from pigcrawl.store.catalog.content.captures import CHRONOLOGY
from pigcrawl.store.catalog.crawls import lessons
from pigcrawl.store.catalog.crawls.addresses import Address, pack
from pigcrawl.store.catalog.writing import withdrawing
from pigcrawl.store.catalog.writing.receipts import Receipts
from pigcrawl.store.chunking import chunks
from pigcrawl.store.vault.loose import LooseFiles
from pigcrawl.store.vault.vault import Place, Vault

_ROWS_AT_ONCE = 5000
_READABLE = ("main_text", "markdown")
_CAPTURE_COLUMNS = (
    *("url", "type", "status", "headers", "sha256", "location", "rendered"),
    *("source", "signed_in", "role", "request"),
)
TEXT_FIELDS = ("title", "description", "language", "text", "author", "text_problem", *_READABLE)

#: Changes to the remembered feeds, by site and URL: a feed's kind and problem, or None to forget it.
FeedChanges = dict[tuple[str, str], tuple[str, str | None] | None]


@dataclass(slots=True)
class File:
    """A distinct file to record in the `files` table."""

    sha256: str
    md5: str
    size: int
    mime: str
    width: int | None = None
    height: int | None = None
    #: Its place in the vault, if it has one.
    path: Place | None = None
    fingerprint: bytes | None = None
    #: The bytes of a tiny inline image, which gets no `path`.
    content: bytes | None = None

    @property
    def is_kept(self) -> bool:
        return self.path is not None or self.content is not None


@dataclass(slots=True)
class Capture:
    """One URL's response, with what was read from it, to record in the `captures` table."""

    url: str
    type: str | None = None
    status: int | None = None
    headers: list[tuple[str, str]] = field(default_factory=list)
    sha256: str | None = None
    location: str | None = None
    rendered: str | None = None
    source: dict[str, Any] | None = None
    signed_in: bool = False
    #: For a page, its `PageRole`.
    role: str | None = None
    request: PostedRequest | None = None
    #: Values for TEXT_FIELDS.
    text: dict[str, str | None] | None = None
    outline: Outline | None = None
    sightings: list[Sighting] = field(default_factory=list)
    #: The feed entries that led to it, and whether they count as fetched.
    entries: list[FeedEntry] = field(default_factory=list)
    is_whole: bool = False
    #: The viewport of the screenshot to queue for it, if any.
    screenshot: str | None = None
    #: When it was captured, if that was not just now.
    seen: datetime | None = None

    def respell(self, spelling: Callable[[str], str]) -> None:
        """Apply `spelling` to the sightings' URLs, which must be spelt as the captures of their files are."""
        for sighting in self.sightings:
            sighting["url"] = spelling(sighting["url"])
            if detail := sighting["context"].get("detail_url"):
                sighting["context"]["detail_url"] = spelling(detail)


@dataclass
class Batch:
    """The rows that one transaction writes for a job."""

    #: Rows of the `addresses` table, new or changed.
    addresses: list[Address] = field(default_factory=list)
    #: The address numbers of the referrers of skipped rows, by URL.
    referrers: dict[str, int] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)
    #: The captures, by address number.
    captures: dict[int, Capture] = field(default_factory=dict)
    #: For each address number, the numbers of the URLs that it links to.
    links: dict[int, set[int]] = field(default_factory=dict)
    #: The fields that the spider has read from each page, by address number.
    findings: dict[int, dict[str, Any]] = field(default_factory=dict)
    #: Texts for the table `linked_texts`, by URL.
    linked_texts: dict[str, str] = field(default_factory=dict)
    #: The address numbers whose capture is taken back, each with the digest of its file.
    withdrawn: dict[int, str | None] = field(default_factory=dict)
    feeds: FeedChanges = field(default_factory=dict)
    #: The changed records of URL patterns, by number, and the new bits of the filter of what the job has seen.
    patterns: dict[int, dict[str, Any]] = field(default_factory=dict)
    novelty: list[int] = field(default_factory=list)
    #: New values for the columns of earlier captures, by id.
    amendments: dict[int, dict[str, object]] = field(default_factory=dict)
    #: New values for the job's row.
    job: dict[str, Any] = field(default_factory=dict)


class BatchWriter:
    """The writer of one job's batches, for one thread at a time. For a part, give the id of its `whole` job.

    Other jobs may write at the same time. Rows that they could share are locked in one order, files first.
    """

    def __init__(self, catalog: Catalog, vault: Vault, job_id: int, whole: int | None = None) -> None:
        self._catalog, self._vault, self._job_id, self._maker = catalog, vault, job_id, whole or job_id
        self._receipts, self.loose = Receipts(catalog, vault), LooseFiles(vault, job_id)

    def commit(self, batch: Batch) -> list[str]:
        """Write `batch` whole or not at all. Returns the URLs that proved to be unchanged."""
        if withdrawn := set(filter(None, batch.withdrawn.values())):
            self._receipts.withdraw(withdrawn)
            self.loose.add(*withdrawn)
        is_import = any(capture.seen for capture in batch.captures.values())
        self._vault.sync([file.path for file in batch.files if file.path])
        with self._catalog.writing() as connection:
            moment = now()
            were_stored = in_vault(connection, [file.sha256 for file in batch.files])
            # This waits for any writer that is saving the same bytes, so `_known` then sees that writer's capture.
            save_files(connection, batch.files, moment)
            withdrawing.captures(self._catalog, connection, self._job_id, self._maker, batch.withdrawn)
            known = _known(connection, [capture.url for capture in batch.captures.values()])
            same = {}
            for number, capture in batch.captures.items():
                rows, is_same = known[capture.url], _has_same_bytes if capture.seen else _is_same
                # A clock that is put back must not make a new capture an old one.
                capture.seen = capture.seen or max([moment, *(row.last_seen for row in rows[-1:])])
                if row := next((row for row in _around(rows, capture.seen) if is_same(row, capture)), None):
                    same[number] = row
            new = {number: capture for number, capture in batch.captures.items() if number not in same}
            ids = _add_captures(connection, new, self._maker)
            _renew_captures(connection, [(row, batch.captures[number]) for number, row in same.items()], is_import)
            changes.log(self._catalog, connection, (capture.url for capture in batch.captures.values()))

            ids |= {number: row.id for number, row in same.items()}
            _save_extras(connection, {ids[number]: capture for number, capture in batch.captures.items()})
            _save_feeds(connection, self._maker, batch.feeds)
            unchanged = self._save_addresses(connection, batch, ids, {n for n in same if same[n].sha256 in were_stored})
            replaced = [each.url for each in new.values() if each.type != Type.PAGE and known[each.url]]
            self._log_effects(connection, replaced, [row.url for row in batch.addresses if row.reason in GONE])
            packed = {number: {"targets": pack(targets)} for number, targets in batch.links.items()}
            _save_by_number(connection, models.links, self._job_id, packed)
            save_findings(connection, self._job_id, batch.findings)
            linked_texts.save(connection, self._maker, batch.linked_texts)
            records = {number: {"record": record} for number, record in batch.patterns.items()}
            _save_by_number(connection, models.patterns, self._job_id, records)
            lessons.add_bits(connection, self._job_id, batch.novelty)
            for id, values in sorted(batch.amendments.items()):
                connection.execute(update(models.captures).filter_by(id=id), values)
            for some in chunks(batch.amendments):
                changes.log(
                    self._catalog, connection, select(models.captures.c.url).where(models.captures.c.id.in_(some))
                )
            withdrawing.files(connection, withdrawn)
            counts = batch.job["counts"]
            counts[Outcome.STORED] -= len(unchanged)
            counts[Outcome.UNCHANGED] += len(unchanged)
            connection.execute(update(models.jobs).where(models.jobs.c.id == self._job_id), batch.job)
        stored = [file.sha256 for file in batch.files if file.path and file.sha256 not in withdrawn]
        self._receipts.committed([digest for digest in stored if digest not in were_stored])
        self.loose.committed(stored)
        return unchanged

    def _save_addresses(self, connection: Connection, batch: Batch, ids: dict[int, int], same: set[int]) -> list[str]:
        """`ids` are the captures' and `same` those that the vault had, by number. Returns the unchanged URLs."""
        unchanged = []
        # A sitemap's batch has all its URLs, and a row takes far more memory than an `Address`.
        for some in chunks(batch.addresses, _ROWS_AT_ONCE):
            rows = [address.row() for address in some]
            for row in rows:
                referrer = batch.referrers.get(row["referrer"]) if row["outcome"] == Outcome.SKIPPED else None
                row.update(job_id=self._job_id, capture_id=ids.get(row["number"]), referrer_number=referrer)
                if referrer is not None:
                    row["referrer"] = None
                elif row["outcome"] == Outcome.STORED and row["number"] in same:
                    row["outcome"] = Outcome.UNCHANGED
                    unchanged.append(row["url"])
            _replace(connection, models.addresses, rows)
        return unchanged

    def _log_effects(self, connection: Connection, replaced: list[str], gone: list[str]) -> None:
        """Log indirect changes: to the pages that showed a replaced file, and to the copies of gone URLs."""
        for some in chunks(replaced):
            changes.log(self._catalog, connection, versions.pages_showing(some))
        for some in chunks(gone):
            changes.log(self._catalog, connection, absences.affected(some))


def in_vault(connection: Connection, digests: list[str]) -> set[str]:
    """Those of `digests` that the catalog records as being in the vault."""
    query = select(models.files.c.sha256).where(models.files.c.in_vault)
    found = (connection.scalars(query.where(models.files.c.sha256.in_(some))) for some in chunks(digests))
    return {digest for some in found for digest in some}


def _known(connection: Connection, urls: list[str]) -> dict[str, list[Row[Any]]]:
    """Each URL's captures, oldest first."""
    captures = models.captures
    facts = captures.c["id", "url", "type", "sha256", "location", "rendered", "first_seen", "last_seen"]
    query = select(*facts).order_by(*CHRONOLOGY)
    known: dict[str, list[Any]] = defaultdict(list)
    for chunk in chunks(urls):
        for row in connection.execute(query.where(captures.c.url.in_(chunk))):
            known[row.url].append(row)
    return known


def _around(rows: list[Row[Any]], moment: datetime) -> list[Row[Any]]:
    """The captures that were current at `moment`, or else those just before and just after it."""
    during = [row for row in reversed(rows) if row.first_seen <= moment <= row.last_seen]
    after = sum(row.last_seen < moment for row in rows)
    return during or rows[max(0, after - 1) : after + 1]


def _is_same(row: Row[Any], capture: Capture) -> bool:
    # The same bytes may have been kept as a mere asset, with no text.
    names = ("type", "sha256", "location", "rendered")
    return all(getattr(row, name) == getattr(capture, name) for name in names)


def _has_same_bytes(row: Row[Any], capture: Capture) -> bool:
    """A looser `_is_same` for imports, which know less about a file's purpose, and render nothing."""
    is_as_good = (row.type == Type.PAGE) == (capture.type == Type.PAGE) and capture.rendered in (None, row.rendered)
    return (row.sha256, row.location) == (capture.sha256, capture.location) and is_as_good


def save_files(connection: Connection, files: list[File], moment: datetime) -> None:
    if not files:
        return
    files = sorted(files, key=lambda file: file.sha256)
    saving = upsert(connection, models.files)
    again = {"last_seen": saving.excluded.last_seen, "in_vault": models.files.c.in_vault | saving.excluded.in_vault}
    rows = [
        {name: getattr(file, name) for name in ("sha256", "md5", "size", "mime", "width", "height")}
        | {"in_vault": file.is_kept, "first_seen": moment, "last_seen": moment}
        for file in files
    ]
    connection.execute(saving.on_conflict_do_update(index_elements=["sha256"], set_=again), rows)
    _replace(connection, models.small_files, [{"sha256": f.sha256, "content": f.content} for f in files if f.content])
    if prints := [{"sha256": f.sha256, "fingerprint": f.fingerprint} for f in files if f.fingerprint is not None]:
        connection.execute(upsert(connection, models.fingerprints).on_conflict_do_nothing(), prints)


def _add_captures(connection: Connection, new: dict[int, Capture], job_id: int) -> dict[int, int]:
    """Returns each capture's id, by address number."""
    if not new:
        return {}
    rows = [
        {name: getattr(capture, name) for name in _CAPTURE_COLUMNS}
        | {"made_by": job_id, "first_seen": capture.seen, "last_seen": capture.seen}
        for capture in new.values()
    ]
    adding = insert(models.captures).returning(models.captures.c.url, models.captures.c.id)
    ids = {row.url: row.id for row in connection.execute(adding, rows)}
    if texts := [_text_row(ids[capture.url], capture) for capture in new.values() if capture.text]:
        connection.execute(insert(models.texts), texts)
    if sightings := [
        {"capture_id": ids[capture.url], "position": position, "url": sighting["url"], "context": sighting["context"]}
        for capture in new.values()
        for position, sighting in enumerate(capture.sightings)
    ]:
        connection.execute(insert(models.sightings), sightings)
    return {number: ids[capture.url] for number, capture in new.items()}


def _text_row(capture_id: int, capture: Capture) -> dict[str, Any]:
    return {"capture_id": capture_id, **dict.fromkeys(TEXT_FIELDS), **(capture.text or {}), "outline": capture.outline}


def _renew_captures(connection: Connection, same: list[tuple[Row[Any], Capture]], is_import: bool) -> None:
    """Update captures that were seen again. An import leaves `signed_in` alone: it knows that only at its end."""
    captures, texts = models.captures, models.texts
    seeing = update(captures).where(captures.c.id == bindparam("capture"))
    news: dict[bool, list[dict[str, Any]]] = defaultdict(list)
    for row, capture in sorted(same, key=lambda pair: pair[0].id):
        times = sorted([row.first_seen, row.last_seen, capture.seen or row.last_seen])
        again = capture.signed_in or is_import
        values = {"capture": row.id, "first_seen": times[0], "last_seen": times[-1], "again": again}
        # The next conditional request needs the newest ETag and Last-Modified.
        is_newest = capture.seen == times[-1]
        newest = {"headers": capture.headers, "source": capture.source, "role": capture.role, "duplicate_of": None}
        news[is_newest].append(values | (newest if is_newest else {}))
    for rows in news.values():
        connection.execute(seeing.values(signed_in=captures.c.signed_in & bindparam("again", type_=Boolean)), rows)
    # The job that made the capture may not have read such a file, or extracted these fields.
    if rows := [_text_row(row.id, capture) for row, capture in same if capture.text and capture.type != Type.PAGE]:
        connection.execute(upsert(connection, texts).on_conflict_do_nothing(), rows)
    for name in _READABLE:
        filling = update(texts).where(texts.c.capture_id == bindparam("capture"), texts.c[name].is_(None))
        if rows := [{"capture": row.id, name: c.text[name]} for row, c in same if c.text and c.text[name] is not None]:
            connection.execute(filling, rows)


def save_findings(connection: Connection, job_id: int, findings: Mapping[int, dict[str, Any]]) -> None:
    """Save the fields that were read from pages, given by address number."""
    values = {number: {"found": found, "page_type": found.get("page_type")} for number, found in findings.items()}
    _save_by_number(connection, models.findings, job_id, values)


def _save_by_number(connection: Connection, table: Table, job_id: int, values: Mapping[int, dict[str, Any]]) -> None:
    _replace(connection, table, [{"job_id": job_id, "number": number, **columns} for number, columns in values.items()])


def _replace(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    saving = upsert(connection, table)
    values: dict[str, Any] = {column.name: saving.excluded[column.name] for column in table.c if not column.primary_key}
    if table is models.addresses:
        # A row that is saved again, such as with a new role, keeps the capture that an earlier batch gave it.
        values["capture_id"] = func.coalesce(saving.excluded.capture_id, table.c.capture_id)
    connection.execute(saving.on_conflict_do_update(index_elements=table.primary_key.columns, set_=values), rows)


def _save_extras(connection: Connection, captures: dict[int, Capture]) -> None:
    """Save the pending screenshots and the feed entries of new and unchanged captures, given by id."""
    if owed := [{"capture_id": id, "viewport": c.screenshot} for id, c in captures.items() if c.screenshot]:
        connection.execute(upsert(connection, models.screenshots).on_conflict_do_nothing(), owed)
    entries = [{"capture_id": id, "is_whole": c.is_whole, **e} for id, c in captures.items() for e in c.entries]
    if entries:
        connection.execute(upsert(connection, models.entries).on_conflict_do_nothing(), entries)
    key = models.entries.primary_key.columns.keys()
    if whole := [{f"its_{name}": entry[name] for name in key} for entry in entries if entry["is_whole"]]:
        same: dict[str, Any] = {name: bindparam(f"its_{name}") for name in key}
        connection.execute(update(models.entries).filter_by(**same).values(is_whole=True), whole)


def _save_feeds(connection: Connection, job_id: int, feeds: FeedChanges) -> None:
    for site, url in sorted(feeds):
        connection.execute(delete(models.feeds).filter_by(site=site, url=url))
        if state := feeds[site, url]:
            row = {"site": site, "url": url, "kind": state[0], "problem": state[1], "job_id": job_id}
            connection.execute(upsert(connection, models.feeds).on_conflict_do_nothing(), row)
