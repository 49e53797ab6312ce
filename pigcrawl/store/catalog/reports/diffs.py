"""What a job found different from an earlier run."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, select

from pigcrawl.extract.references import Hint
from pigcrawl.extract.urls.patterns import patterns
from pigcrawl.items import GONE, KEPT, TRAP, Outcome, Type
from pigcrawl.modes import IMPORT
from pigcrawl.store.catalog.content.absences import IS_GONE
from pigcrawl.store.catalog.content.captures import CHRONOLOGY, MAX_HOPS
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.crawls.addresses import Mark
from pigcrawl.store.catalog.models import STREAM, addresses, captures, texts
from pigcrawl.store.catalog.reports import report, runs
from pigcrawl.store.chunking import chunks

Kind = Literal["new", "changed", "gone", "moved", "back"]

_FACTS = (
    *addresses.c["job_id", "url", "outcome", "reason", "location", "marks"],
    *captures.c["id", "type", "sha256", "rendered", "same_as"],
)
_GOT_RESPONSE = addresses.c.outcome.in_([*KEPT, Outcome.REDIRECTED])
_TEXT = select(*texts.c["title", "text"]).filter_by(capture_id=bindparam("id"))


@dataclass(frozen=True)
class Change:
    """One URL that a job found different."""

    change: Kind
    url: str
    type: str
    #: The job's copy and the one that it is compared with, where they exist.
    capture: int | None
    previous: int | None
    #: False if a page differs only outside its text, as in a link or an image.
    #: None if there is no text, or there are not two copies.
    text_changed: bool | None = None
    #: Where it has moved to.
    location: str | None = None


class Comparison:
    """A comparison of a job with the job `against`, or else with the previous run of its project or command.

    For a URL that this run failed to get, the run before it is used. A first run is compared with all earlier jobs.
    """

    def __init__(self, connection: Connection, job_id: int, against: int | None = None) -> None:
        self._connection, self._job_id, self._whole = connection, job_id, parts.whole(connection, job_id)
        earlier = runs.previous(connection, job_id) or runs.before(connection, self._whole)
        ids = [against] if against else [run.id for run in sorted(earlier, key=lambda run: run.mode == IMPORT)]
        #: The rank of each earlier job or part. The lowest rank that knows a URL counts.
        self._ranks = self._ranked(ids)
        between = [run.id for run in runs.previous(connection, job_id) if against and run.id > against]
        self._since, self._own = self._ranked([job_id, *between]) if between else {}, parts.ids(connection, job_id)
        self._traps = report.traps(connection, job_id, TRAP) if ids else {}

    def changes(self) -> Iterator[Change]:
        """Yield changes in order of discovery. A URL that was not reached is gone only if a run in between says so."""
        for some in self._batches(parts.met_once(self._connection, self._job_id), _GOT_RESPONSE | IS_GONE):
            yield from self._compare(some)
        for some in self._batches(addresses.c.job_id.in_(self._ranks), _GOT_RESPONSE) if self._since else ():
            last = self._latest(self._since, [row.url for row in some]).values()
            found = self._compare([row for row in last if row.job_id not in self._own])
            yield from (change for change in found if change.change in ("gone", "moved"))

    def before(self, urls: Collection[str]) -> dict[str, Row[Any]]:
        """What the earlier runs last learnt of these URLs: a copy, a redirect, or that it is gone."""
        return self._latest(self._ranks, urls)

    def _ranked(self, ids: list[int]) -> dict[int, int]:
        return {part: rank for rank, id in enumerate(ids) for part in parts.ids(self._connection, id)}

    def _batches(self, *conditions: ColumnElement[bool]) -> Iterator[list[Row[Any]]]:
        query = select(*_FACTS).select_from(addresses.outerjoin(captures)).where(*conditions)
        with self._connection.execute(query.order_by(*addresses.primary_key), execution_options=STREAM) as rows:
            yield from chunks(rows)

    def _latest(self, ranks: dict[int, int], urls: Collection[str]) -> dict[str, Row[Any]]:
        found: dict[str, Row[Any]] = {}
        first = [id for id, rank in ranks.items() if not rank]
        for ids in (first, ranks.keys() - first):
            rows = self._responses(ids, [url for url in urls if url not in found])
            found |= {row.url: row for row in sorted(rows, key=lambda row: -ranks[row.job_id])}
        return found

    def _compare(self, rows: list[Row[Any]]) -> Iterator[Change]:
        before = self.before([row.url for row in rows])
        gone = self._gone([*rows, *before.values()])
        copies = self._last_copies([row.url for row in rows if not (_has_copy(row) and _has_copy(before.get(row.url)))])
        return filter(None, (self._change(row, before.get(row.url), gone, copies.get(row.url)) for row in rows))

    def _change(
        self, now: Row[Any], then: Row[Any] | None, gone: set[tuple[int, str]], copy: Row[Any] | None
    ) -> Change | None:
        # An advertisement's image comes and goes with its URL.
        if now.marks & Mark.DECORATION and (then is None or (now.marks & Mark.UNLINKED and not now.sha256)):
            return None
        was_gone = then is not None and (then.job_id, then.url) in gone
        old = then if _has_copy(then) else copy if then else None
        if (now.job_id, now.url) in gone:
            return Change("gone", now.url, old.type, None, old.id) if old and not was_gone else None
        if now.outcome == Outcome.REDIRECTED:
            is_news = old and then and then.location != now.location
            return Change("moved", now.url, old.type, None, old.id, None, now.location) if old and is_news else None
        if not now.sha256:
            return None
        if not old or (then and then.outcome in KEPT and not then.sha256):
            return None if self._is_in_a_trap(now) else Change("new", now.url, now.type, now.id, None)
        if old is then and (now.sha256, now.rendered) == (old.sha256, old.rendered):
            return None
        if old is then and (now.same_as or now.id) == (old.same_as or old.id):
            return None
        before, after = (self._connection.execute(_TEXT, {"id": each.id}).first() for each in (old, now))
        text_changed = before != after if before and after and (before.text is not None or before != after) else None
        return Change("changed" if old is then else "back", now.url, now.type, now.id, old.id, text_changed)

    def _is_in_a_trap(self, row: Row[Any]) -> bool:
        """Whether it is a barren page of a pattern that was cut. Two runs may cut at different ones."""
        if not self._traps or row.type != Type.PAGE or row.marks & (Mark.YIELDED | Hint.OWN):
            return False
        exact, *wider = patterns(row.url)
        is_unvouched = not row.marks & Mark.VOUCHED and not self._traps.keys().isdisjoint(wider)
        return exact in self._traps or is_unvouched or bool(row.marks & Mark.GROWS)

    def _responses(self, ids: Collection[int], urls: Collection[str]) -> Sequence[Row[Any]]:
        if not (ids and urls):
            return []
        # Adding 0 disables the index on `job_id`, with which a database would scan all the rows of a job.
        query = select(*_FACTS).where((addresses.c.job_id + 0).in_(ids))
        answered = query.select_from(captures.join(addresses)).where(captures.c.url.in_(urls), _GOT_RESPONSE)
        missed = query.select_from(addresses.outerjoin(captures)).where(addresses.c.url.in_(urls), IS_GONE)
        return [*self._connection.execute(missed), *self._connection.execute(answered)]

    def _gone(self, rows: list[Row[Any]]) -> set[tuple[int, str]]:
        """The job id and URL of each row that is gone, or that redirects to a gone URL."""
        gone, ways = set(), [((row.job_id, row.url), row) for row in rows]
        for _ in range(MAX_HOPS):
            gone |= {start for start, row in ways if row.reason in GONE}
            ways = [(start, row) for start, row in ways if row.outcome == Outcome.REDIRECTED]
            targets = self._responses({row.job_id for _, row in ways}, {row.location for _, row in ways})
            known = {(row.job_id, row.url): row for row in targets}
            ways = [(start, known[step]) for start, row in ways if (step := (row.job_id, row.location)) in known]
        return gone

    def _last_copies(self, urls: list[str]) -> dict[str, Row[Any]]:
        query = select(*captures.c["url", "id", "type"]).where(captures.c.url.in_(urls), captures.c.sha256.is_not(None))
        rows = self._connection.execute(query.where(captures.c.made_by + 0 < self._whole).order_by(*CHRONOLOGY))
        return {row.url: row for row in rows}


def _has_copy(row: Row[Any] | None) -> bool:
    return row is not None and row.outcome in KEPT and row.sha256 is not None
