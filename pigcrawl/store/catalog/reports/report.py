"""A job's report: each URL's outcome, the gaps in the copy, and the sizes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from pigcrawl.extract import urls
from pigcrawl.extract.references import LINKED
from pigcrawl.extract.urls import routes
from pigcrawl.items import KEPT, MACHINERY, NOT_RELEVANT, WITH_BYTES, Outcome, Shortfall, Type
from pigcrawl.store.catalog import models
from pigcrawl.store.catalog.content.captures import MAX_HOPS
from pigcrawl.store.catalog.crawls import addresses, parts
from pigcrawl.store.catalog.reports import shortfalls

#: The outcomes that can leave a hole in the copy.
WITH_GAPS = (Outcome.FAILED, Outcome.SKIPPED)

_FIELDS = ("url", "outcome", "reason", "status", "type", "sha256", "referrer", "location", "trap")
_OF_THE_CAPTURE = ("role", "duplicate_of")
# Reasons that mean the URL was left out on purpose.
_UNWANTED = ("type_not_kept", "excluded", MACHINERY)
_OUTCOME = models.addresses.c.outcome
_MAY_BE_A_GAP = (_OUTCOME == Outcome.FAILED) | ((_OUTCOME == Outcome.SKIPPED) & addresses.IS_EMBEDDED)


def rows(
    connection: Connection,
    job_id: int,
    outcomes: Collection[Outcome] = tuple(Outcome),
    *,
    only_short: bool = False,
    only_flawed: bool = False,
    reason: str | None = None,
) -> Generator[dict[str, Any]]:
    """Yield a report row for each URL with one of these `outcomes`, in the order of discovery.

    `only_short` leaves out the URLs that have no shortfall, `only_flawed` those that have neither that nor a gap, and
    `reason` those that have another.
    """
    links = cache(lambda: links_to_gaps(connection, job_id))
    table, captures = models.addresses, models.captures
    own = (models.REFERRER if name == "referrer" else table.c[name] for name in (*_FIELDS, "roles", "marks", "facts"))
    query = select(*own, *captures.c[_OF_THE_CAPTURE]).select_from(table.outerjoin(captures))
    query = query.where(parts.met_once(connection, job_id), table.c.outcome.in_(outcomes)).order_by(*table.primary_key)
    query = query.where(shortfalls.FALLS_SHORT) if only_short else query
    query = query.where(shortfalls.FALLS_SHORT | _MAY_BE_A_GAP) if only_flawed else query
    query = query.where(table.c.reason == reason) if reason else query
    with connection.execute(query, execution_options=models.STREAM) as found:
        for each in found:
            row, gap = {name: getattr(each, name) for name in (*_FIELDS, *_OF_THE_CAPTURE)}, _gap(each)
            written = links().get(each.url, {}) if gap else {}
            row |= {"gap": gap, "pages": list(written), "linked_as": sorted(set(written.values()) - {each.url})}
            row["shortfalls"] = shortfalls.of_address(each)
            if gap or row["shortfalls"] or not only_flawed:
                yield row


def seeds(connection: Connection, job_id: int) -> dict[str, Row[Any]]:
    """The `outcome` and `reason` of each of the job's seeds, by URL."""
    query = select(*models.addresses.c["url", "outcome", "reason"]).where(parts.met(connection, job_id))
    return {row.url: row for row in connection.execute(query.where(addresses.IS_SEED))}


def seeds_without_https(connection: Connection, job_id: int, count: int) -> set[str]:
    """Those of the job's `count` seeds that were tried on http. Seeds have the first numbers."""
    table = models.addresses
    query = select(table.c.url).where(parts.met(connection, job_id), table.c.number < count)
    return set(connection.scalars(query.where(addresses.IS_SEED, table.c.reason == "no_https")))


def kept_page_urls(connection: Connection, job_id: int) -> Sequence[str]:
    """The URLs of the pages that the job kept, in the order of discovery. A fragment must be a route."""
    table = models.addresses
    query = select(table.c.url).where(parts.met(connection, job_id), table.c.type == Type.PAGE)
    found = connection.scalars(query.where(table.c.outcome.in_(KEPT)).order_by(*table.primary_key))
    return [url for url in found if "#" not in routes.without_route(url)]


def stored_pages(connection: Connection, job_id: int) -> Iterable[Row[Any]]:
    """Stream the `addresses` row of each page whose HTML the job has in the vault."""
    table = models.addresses
    query = select(table).where(parts.met(connection, job_id), table.c.type == Type.PAGE)
    query = query.where(table.c.outcome.in_(WITH_BYTES), table.c.capture_id.is_not(None))
    return connection.execute(query, execution_options=models.STREAM)


def reasons(connection: Connection, job_id: int) -> dict[str, dict[str, int]]:
    """For `skipped` and `failed`, how many URLs have each reason, most first."""
    table = models.addresses
    outcome, reason = table.c.outcome, table.c.reason
    query = select(outcome, reason, func.count()).where(parts.met_once(connection, job_id), reason.is_not(None))
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for row in connection.execute(query.group_by(outcome, reason).order_by(func.count().desc(), reason)):
        found[row[0]][row[1]] = row[2]
    return found


def removed(connection: Connection, job_id: int) -> int:
    """How many URLs the site has removed together with the links to them."""
    is_unlinked = models.addresses.c.marks.bitwise_and(int(addresses.Mark.UNLINKED)) != 0
    is_own = (models.addresses.c.job_id + 0).in_(parts.ids(connection, job_id))
    return connection.scalar(select(func.count()).where(models.SAYS_GONE, is_own, is_unlinked)) or 0


def unread_seeds(connection: Connection, job_id: int) -> dict[str, int]:
    """How many seeds gave no page, for each reason, most first."""
    table = models.addresses
    is_unread = table.c.outcome.in_(WITH_GAPS) & table.c.reason.not_in(["no_https", NOT_RELEVANT])
    return _tally(connection, table.c.reason, parts.met_once(connection, job_id), addresses.IS_SEED, is_unread)


def page_types(connection: Connection, job_id: int) -> dict[str, int]:
    """How many of a shop's pages are of each type, most first."""
    type, is_own = models.findings.c.page_type, models.findings.c.job_id.in_(parts.ids(connection, job_id))
    return _tally(connection, type, is_own, type.is_not(None))


def traps(connection: Connection, job_id: int, reason: str) -> dict[str, int]:
    """Of the URLs that were skipped as traps or as machinery, how many have each name for `allow_traps`, most first."""
    table = models.addresses
    return _tally(connection, table.c.trap, parts.met_once(connection, job_id), table.c.reason == reason)


def page_roles(connection: Connection, job_id: int) -> dict[str, int]:
    """How many of the job's pages have each role, most first."""
    role = models.captures.c.role
    return _tally(connection, role, *_captures_of(connection, job_id), role.is_not(None))


def redecorated(connection: Connection, job_id: int) -> int:
    """How many pages were stored anew although only their markup or their decoration has changed."""
    is_alike = models.addresses.c.outcome == Outcome.STORED, models.captures.c.same_as.is_not(None)
    return connection.scalar(select(func.count()).where(*_captures_of(connection, job_id), *is_alike)) or 0


def _captures_of(connection: Connection, job_id: int) -> tuple[ColumnElement[bool], ...]:
    return parts.met_once(connection, job_id), models.addresses.c.capture_id == models.captures.c.id


def _tally(connection: Connection, column: ColumnElement[str], *conditions: ColumnElement[bool]) -> dict[str, int]:
    query = select(column, func.count()).where(*conditions).group_by(column).order_by(func.count().desc(), column)
    return {row[0]: row[1] for row in connection.execute(query)}


def sizes(connection: Connection, job_id: int) -> tuple[int, int]:
    """The bytes that one file for each URL would take, and the bytes that the job added to the vault."""
    table, files, jobs = models.addresses, models.files, models.jobs
    kept = parts.met_once(connection, job_id), table.c.outcome.in_(WITH_BYTES)
    # Grouping also sorts the digests, so that their index is read in its order.
    uses = select(table.c.sha256, func.count().label("times")).where(*kept).group_by(table.c.sha256).subquery()
    is_new = files.c.first_seen >= select(jobs.c.started_at).filter_by(id=job_id).scalar_subquery()
    sums = select(func.sum(files.c.size * uses.c.times), func.sum(files.c.size).filter(is_new))
    total, added = connection.execute(sums.join_from(uses, files, uses.c.sha256 == files.c.sha256)).one()
    return int(total or 0), int(added or 0)


def _gap(address: addresses.Address | Row[Any]) -> str | None:
    """The kind of hole that the URL leaves in the copy: `missing_asset`, `broken_link`, or None."""
    if address.marks & addresses.Mark.UNLINKED or address.reason == Shortfall.NO_BROWSER:
        return None
    if address.outcome == Outcome.FAILED:
        return "missing_asset" if address.roles & ~LINKED else "broken_link"
    is_needed = address.outcome == Outcome.SKIPPED and address.roles & ~LINKED and address.reason not in _UNWANTED
    return "missing_asset" if is_needed else None


def gap_reasons(connection: Connection, job_id: int, site: str | None = None) -> dict[str, int]:
    """How many of the job's gaps have each reason, most first. With a `site`, only the gaps on it count."""
    table = models.addresses
    query = select(*table.c["url", "outcome", "reason", "roles", "marks"]).where(parts.met_once(connection, job_id))
    found = connection.execute(query.where(_MAY_BE_A_GAP))
    return dict(Counter(row.reason for row in found if _gap(row) and site in (None, urls.site(row.url))).most_common())


def links_to_gaps(connection: Connection, job_id: int) -> dict[str, dict[str, str]]:
    """For each gap, the pages and stylesheets that link to it, each with the URL that it has, which may redirect."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    table, links = models.addresses, models.links
    query = select(table.c.url, links.c.targets).join_from(links, table, addresses.OWNS_LINKS).order_by(links.c.number)
    for part in parts.ids(connection, job_id):
        if leads_to := _ways_to_gaps(connection, part):
            own = query.where(links.c.job_id == part)
            for url, targets in connection.execute(own, execution_options=models.STREAM):
                for written, gap in (leads_to[target] for target in leads_to.keys() & addresses.unpack(targets)):
                    found[gap][url] = written
    return dict(found)


def _ways_to_gaps(connection: Connection, job_id: int) -> dict[int, tuple[str, str]]:
    """Map the number of each address that is a gap, or that redirects to one, to its own URL and the gap's."""
    gaps: dict[str, int] = {}
    redirects: dict[str, tuple[int, str]] = {}
    may_lead = _MAY_BE_A_GAP | (models.addresses.c.outcome == Outcome.REDIRECTED)
    for address in addresses.load(connection, addresses.of_job(job_id), may_lead):
        if _gap(address):
            gaps[address.url] = address.number
        elif address.location:
            redirects[address.url] = address.number, address.location
    leads_to = {number: (url, url) for url, number in gaps.items()}
    for url, (number, target) in redirects.items():
        for _ in range(MAX_HOPS):
            target = redirects[target][1] if target in redirects else target
        if target in gaps:
            leads_to[number] = url, target
    return leads_to


def text_problems(connection: Connection, job_id: int) -> dict[str, int]:
    """How many of the job's documents have each `TextProblem`."""
    table, texts = models.addresses, models.texts
    query = select(texts.c.text_problem, func.count()).join(table, table.c.capture_id == texts.c.capture_id)
    query = query.where(parts.met_once(connection, job_id), table.c.type == Type.FILE, texts.c.text_problem != "")
    return dict(connection.execute(query.group_by(texts.c.text_problem)).all())
