"""What audits have found: how well each page of a job replays."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select

from pigcrawl.extract import formats
from pigcrawl.extract.references import LINKED
from pigcrawl.items import GONE, KEPT, Outcome, Type
from pigcrawl.store.catalog.catalog import Catalog, CatalogRow
from pigcrawl.store.catalog.content import versions
from pigcrawl.store.catalog.crawls import parts
from pigcrawl.store.catalog.crawls.addresses import OWNS_LINKS, unpack
from pigcrawl.store.catalog.models import STREAM, addresses, audits, captures, files, links, screenshots, storable
from pigcrawl.store.chunking import chunks
from pigcrawl.store.wording import counted

#: A page replays whole only if it matches this well.
LEAST_TEXT_MATCH, LEAST_SCREENSHOT_MATCH = 0.95, 0.9

_WORST = 5
# The site gives no visitor such a file, so the copy is true without it.
_DEAD = (*GONE, "http_401", "wrong_type")
_IS_OWN_PAGE = (
    (addresses.c.type == Type.PAGE)
    & addresses.c.outcome.in_(KEPT)
    & (addresses.c.roles.bitwise_and(int(LINKED)) != 0)
    & captures.c.url.startswith("http")
    & exists().where(files.c.sha256 == captures.c.sha256, files.c.in_vault)
)


class Gap(NamedTuple):
    """Something that a page asked for in replay and did not get."""

    url: str
    #: The `Role` in which the crawl would fetch it; 0 for a POST.
    role: int
    #: Whether the crawl found that the live site does not have it either.
    is_dead: bool = False
    #: Whether the job has decided not to fetch it, as with `exclude`.
    is_ruled_out: bool = False

    @property
    def can_be_fetched(self) -> bool:
        return not (self.is_dead or self.is_ruled_out)


@dataclass(frozen=True)
class PageAudit:
    """The audit of one page. A match is from 0 to 1, or None with nothing to compare."""

    url: str
    capture: int
    gaps: list[Gap]
    text_match: float | None = None
    screenshot_match: float | None = None
    #: Why the replay could not be judged, such as `timeout`.
    problem: str | None = None

    @property
    def missing(self) -> list[str]:
        return [gap.url for gap in self.gaps]

    @property
    def faults(self) -> list[str]:
        """In words, what keeps the page from replaying whole."""
        lacking = [gap.url for gap in self.gaps if not gap.is_dead]
        matches = (
            ("text", self.text_match, LEAST_TEXT_MATCH),
            ("screenshot", self.screenshot_match, LEAST_SCREENSHOT_MATCH),
        )
        found = [f"does not open ({self.problem})"] if self.problem else []
        found += [f"{name} {match:.2f}" for name, match, least in matches if match is not None and match < least]
        return found + [f"lacks {url}" + f" and {len(lacking) - 1:,} more" * (len(lacking) > 1) for url in lacking[:1]]

    def row(self) -> dict[str, Any]:
        names = ("url", "missing", "text_match", "screenshot_match", "problem", "capture")
        return {name: getattr(self, name) for name in names} | {"is_whole": not self.faults}


def pages(connection: Connection, job_id: int) -> Iterator[tuple[CatalogRow, frozenset[str]]]:
    """The job's pages in the order of discovery, each with the URLs of the scripts that it loads."""
    own = parts.met(connection, job_id)
    query = select(*addresses.c["job_id", "number", "url"]).join(files, files.c.sha256 == addresses.c.sha256)
    scripts: dict[int, dict[int, str]] = {part: {} for part in parts.ids(connection, job_id)}
    for row in connection.execute(query.where(own, files.c.mime.in_(formats.SCRIPT_MIMES))):
        scripts[row.job_id][row.number] = row.url.partition("?")[0]
    each = select(*captures.c["id", "url", "role", "rendered"], addresses.c.job_id, links.c.targets)
    each = each.select_from(addresses.join(captures).outerjoin(links, OWNS_LINKS))
    each = each.where(parts.met_once(connection, job_id), _IS_OWN_PAGE).order_by(*addresses.primary_key)
    for row in connection.execute(each, execution_options=STREAM):
        known = scripts[row.job_id]
        yield row, frozenset(known[number] for number in unpack(row.targets or b"") if number in known)


def page_count(connection: Connection, job_id: int) -> int:
    query = select(func.count()).select_from(addresses.join(captures))
    return connection.scalar(query.where(parts.met_once(connection, job_id), _IS_OWN_PAGE)) or 0


def dead_urls(connection: Connection, job_id: int) -> set[str]:
    is_dead = (addresses.c.outcome == Outcome.FAILED) & addresses.c.reason.in_(_DEAD)
    return set(connection.scalars(select(addresses.c.url).where(parts.met(connection, job_id), is_dead)))


def ruled_out_urls(connection: Connection, job_id: int) -> set[str]:
    is_ruled_out = addresses.c.reason.in_(
        ("excluded", "other_site", "robots", "private_address", "max_size", "too_large")
    )
    return set(connection.scalars(select(addresses.c.url).where(parts.met(connection, job_id), is_ruled_out)))


def crawl_screenshot(connection: Connection, capture_id: int, viewport: str) -> str | None:
    query = select(files.c.sha256).join_from(screenshots, files).where(files.c.in_vault)
    query = query.where(screenshots.c.capture_id == capture_id, screenshots.c.viewport == viewport)
    return next(iter(connection.scalars(query).all()), None)


def has_newer_files(connection: Connection, page: CatalogRow, job_id: int, urls: Iterable[str]) -> bool:
    """Whether the file at any of these URLs was replaced after the page was stored, and by the end of the job."""
    is_newer = captures.c.made_by + 0 > page.made_by, captures.c.made_by + 0 <= job_id
    found = (exists().where(captures.c.url.in_(versions.replaced(some)), *is_newer) for some in chunks(urls))
    return page.made_by < job_id and any(connection.scalar(select(each)) for each in found)


def keep_only(catalog: Catalog, job_id: int, capture_ids: Sequence[int]) -> None:
    """Delete what is left of the job's earlier audits."""
    with catalog.writing() as connection:
        known = set(connection.scalars(select(audits.c.capture_id).filter_by(job_id=job_id)))
        for some in chunks(known.difference(capture_ids)):
            connection.execute(delete(audits).filter_by(job_id=job_id).where(audits.c.capture_id.in_(some)))


def save(catalog: Catalog, job_id: int, audit: PageAudit, screenshot: bytes | None) -> None:
    key = {"job_id": job_id, "capture_id": audit.capture}
    values = {name: getattr(audit, name) for name in ("text_match", "screenshot_match", "problem")}
    with catalog.writing() as connection:
        connection.execute(delete(audits).filter_by(**key))
        # It may have been purged meanwhile.
        if connection.scalar(
            select(exists().where(captures.c.id == audit.capture, parts.has_seen(connection, job_id)))
        ):
            connection.execute(insert(audits), key | values | {"missing": audit.gaps, "screenshot": screenshot})


def of_job(connection: Connection, job_id: int) -> list[PageAudit]:
    """The audits of the pages that the job has now, the worst first."""
    found = _audits(connection, audits.c.job_id == job_id, parts.has_seen(connection, job_id))
    return worst_first(found)


def of_capture(connection: Connection, capture_id: int) -> tuple[PageAudit, bytes | None] | None:
    """The latest job's audit of a capture, and the replay's screenshot."""
    capture_id = storable(capture_id)
    query = select(*audits.c["job_id", "screenshot"]).filter_by(capture_id=capture_id).order_by(audits.c.job_id.desc())
    if not (row := connection.execute(query.limit(1)).first()):
        return None
    return _audits(connection, audits.c.job_id == row.job_id, audits.c.capture_id == capture_id)[0], row.screenshot


def worst_first(found: Sequence[PageAudit]) -> list[PageAudit]:
    def rank(audit: PageAudit) -> tuple[object, ...]:
        lowest = min((each for each in (audit.text_match, audit.screenshot_match) if each is not None), default=1)
        return not audit.faults, not audit.problem, lowest, -len(audit.gaps), audit.capture

    return sorted(found, key=rank)


def lines(job_id: int, found: Sequence[PageAudit], total: int) -> list[str]:
    """The summary of a job's audits, which are the worst first. The job has `total` pages."""
    if not found:
        return [f"Job {job_id} has no stored page to audit."]
    whole = sum(not audit.faults for audit in found)
    which = f"{len(found):,} of its {total:,} pages" if len(found) < total else f"its {counted(total, 'page')}"
    said = [f"Audit of job {job_id}: {100 * whole // len(found)}% replay whole ({whole:,} among {which})."]
    medians = [
        f"{name} {median(known):.2f}" if (known := [each for each in matches if each is not None]) else f"no {name}"
        for name, matches in (
            ("text", [audit.text_match for audit in found]),
            ("screenshot", [audit.screenshot_match for audit in found]),
        )
    ]
    said.append(f"The median match with the crawl: {', '.join(medians)}.")
    if worst := [audit for audit in found[:_WORST] if audit.faults]:
        said += ["The worst pages:", *(f"  {audit.url}: {', '.join(audit.faults)}" for audit in worst)]
    kinds = Counter((gap.is_dead, gap.is_ruled_out) for gap in {gap for audit in found for gap in audit.gaps})
    if dead := kinds[True, False]:
        said.append(f"The site itself does not have {counted(dead, 'file')} that its pages ask for.")
    if ruled_out := kinds[False, True]:
        said.append(f"The job's arguments or robots.txt rule out {counted(ruled_out, 'missing file')}.")
    if wanted := kinds[False, False]:
        said.append(f"To fetch {counted(wanted, 'missing file')}: pigcrawl retry {job_id}")
    return said


def _audits(connection: Connection, *conditions: Any) -> list[PageAudit]:
    query = select(captures.c.url, *audits.c["capture_id", "missing", "text_match", "screenshot_match", "problem"])
    rows = connection.execute(query.join_from(audits, captures).where(*conditions))
    return [PageAudit(url, id, [Gap(*gap) for gap in gaps], *rest) for url, id, gaps, *rest in rows]
