"""Filling a plan from a collection: the pages of a job, a site or a query, and every file that they need."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from pigcrawl.export.orders import BOOKS
from pigcrawl.export.planning.plan import IS_PAGE, IS_WHOLE, PlanRow
from pigcrawl.export.selection.references import read_references
from pigcrawl.export.work import CollectionSnapshot, ExportRun
from pigcrawl.extract import formats, packed, urls
from pigcrawl.extract.http import disposition
from pigcrawl.extract.references import LINKED, Reference, Role
from pigcrawl.extract.urls import identity
from pigcrawl.items import Type
from pigcrawl.store.catalog.catalog import CatalogRow
from pigcrawl.store.catalog.content import linked_texts, replay
from pigcrawl.store.catalog.content.captures import MAX_HOPS, UrlLookup
from pigcrawl.store.catalog.content.repeats import Repeats
from pigcrawl.store.catalog.crawls import addresses
from pigcrawl.store.catalog.exports.site_queries import Captures
from pigcrawl.store.catalog.linked_files import linked_files
from pigcrawl.store.chunking import chunks
from pigcrawl.workers.processes import WorkerError

_AS_CAPTURED = ("signed_in", "role", "duplicate_of", "made_by")


class Selection:
    """The filler of one plan. `chosen` are the sites to start from, or empty for all. `matches` are a query's URLs."""

    def __init__(
        self, work: ExportRun, source: CollectionSnapshot, chosen: Collection[str], matches: Collection[str] | None
    ) -> None:
        self._work, self._source, self._connection = work, source, source.connection
        self._job, self._chosen, self._matches = work.order.job, chosen, matches
        self._has_every_url = not chosen and matches is None
        self._captures = Captures(source.connection, self._job)
        self._sites = set(chosen or self._captures.sites())
        self._spellings = UrlLookup(source.connection)
        #: The URLs that were left out because they were captured while signed in.
        self.withheld: set[str] = set()
        self._followed: LRUCache[tuple[str, bool, bool], bool] = LRUCache(20_000)
        self._styles: set[str] = set()

    def make(self) -> None:
        plan = self._work.plan
        repeats = Repeats(self._connection)
        self._work.repeated = lambda item: repeats.around(item.url, item.made_by)
        if linked_texts.has_any(self._connection):
            self._work.linked = lambda item: linked_files(self._source.home, item.made_by)
        moves = list[tuple[str, str]]()
        plan.add(self._planned(self._roots(moves)))
        plan.change("moved_to", moves)
        # A WARC of everything has each file already, and rewrites none.
        if self._work.order.kind == "warc" and self._has_every_url and not self._job:
            return
        is_read = f"{IS_PAGE} OR is_style OR mime IN {formats.STREAM_MIMES}"
        done, restyled, is_wacz = 0, set[str](), self._work.order.kind == "wacz"
        # Each round follows the references of the files that the round before has added.
        while (last := plan.count()) > done or restyled:
            styles = ", ".join("'{}'".format(url.replace("'", "''")) for url in restyled)
            some = self._work.each(
                "reading", IS_WHOLE, is_read, f"id BETWEEN {done + 1} AND {last} OR url IN ({styles})"
            )
            for item, found in self._work.process(read_references, some):
                if isinstance(found, WorkerError):
                    self._work.fail(item, found)
                    continue
                plan.note_used(each.url for each in found if is_wacz)
                if False in {self._follow(item, each) for each in (*found, *self._requested_by_scripts(item))}:
                    plan.change("shows_withheld", [(item.url, True)])
            plan.change("is_style", ((url, True) for url in self._styles))
            done, restyled, self._styles = last, self._styles, set()
        if is_wacz and not self._job:
            for _, found in self._work.process(read_references, self._other_copies(plan.each(IS_WHOLE, is_read))):
                plan.note_used(() if isinstance(found, WorkerError) else (each.url for each in found))

    def _other_copies(self, some: Iterable[PlanRow]) -> Iterator[PlanRow]:
        """Yield the other captures of these URLs. The plan has one capture of each URL, but a WACZ has them all."""
        for item in some:
            for row in self._source.allowed(self._captures.of_url(item.url)):
                is_other = row.id != item.capture and row.type == item.type
                if is_other and not (copy := self._with_file(item, row)).problem:
                    yield copy

    def _roots(self, moves: list[tuple[str, str]]) -> Iterator[CatalogRow]:
        """Yield a capture of each chosen URL. A copy whose URL now redirects is added to `moves`, with the target."""
        for url, group in groupby(self._captures.on_sites(self._chosen), attrgetter("url")):
            if (self._matches is None or url in self._matches) and (best := self._best(rows := list(group))):
                moves += [(url, rows[-1].location)] if rows[-1].location and not best.location else []
                yield best

    def _best(self, rows: Sequence[CatalogRow]) -> CatalogRow | None:
        allowed = self._source.allowed(rows)
        # A capture whose file is missing from the vault is still chosen, so that it is reported as damaged.
        found, best = (replay.best(some, 0) or next(reversed(some), None) for some in (rows, allowed))
        has_history = self._work.order.kind in ("warc", "wacz")
        if found and (found is not best or (has_history and len(allowed) < len(rows))):
            self.withheld.add(found.url)
        return best

    def _follow(self, item: PlanRow, reference: Reference) -> bool:
        """Add the target of `reference` if `item` needs it. Returns False if `item` embeds it and it is withheld."""
        url, role = reference
        is_embedded, is_own = not role & LINKED, urls.site(url) == urls.site(item.url) and not item.is_part
        if not (is_embedded or is_own or (role == Role.DOWNLOAD and formats.type_by_name(url) == Type.IMAGE)):
            return True
        if (key := (url, role == Role.FRAME, role == Role.STYLE)) not in self._followed:
            self._followed[key] = self._add(url, role)
        return self._followed[key] or not is_embedded

    def _add(self, url: str, role: Role) -> bool:
        plan, chain = self._work.plan, list[CatalogRow]()
        for _ in range(MAX_HOPS + 1):
            step: Any = plan.get(url)
            # The plan's row may only be another spelling that redirects to this URL, so look in the collection too.
            if step is None or (step.location and step.url != url):
                known = self._spellings.of(url)
                if not (step := self._best(self._captures.of_url(known) if known else [])):
                    return known not in self.withheld
                if (held := plan.get(step.url)) is None or held.url != step.url:
                    chain.append(step)
            if not step.location:
                break
            url = step.location
        is_other_page = step.type == Type.PAGE and step in chain and role != Role.FRAME
        if not (step.location or is_other_page):
            plan.add(self._planned(chain, is_part=True))
            if role == Role.STYLE and step.type != Type.PAGE and step.mime != "text/css":
                self._styles.add(step.url)
        return step.url not in self.withheld

    def _requested_by_scripts(self, item: PlanRow) -> list[Reference]:
        """The resources that the page's scripts requested. A page may have had a visit and no snapshot."""
        if item.type != Type.PAGE or not item.capture or (self._has_every_url and not item.rendered_path):
            return []
        targets = addresses.embedded_by(self._connection, item.capture)
        return [Reference(url, Role.RESOURCE) for url, roles in targets if item.rendered_path or not roles & LINKED]

    def _planned(self, rows: Iterable[CatalogRow], *, is_part: bool = False) -> Iterator[PlanRow]:
        for some in chunks(rows):
            first = self._captures.discovery([row.url for row in some])
            for row in some:
                position, depth = first.get(row.url, (row.made_by << 32 | row.id, 0))
                planned = PlanRow(row.url, row.location, capture=row.id, seen=row.first_seen, position=position)
                planned = planned._replace(**{name: getattr(row, name) for name in _AS_CAPTURED})
                if not row.location:
                    self._work.progress(0, None, f"checking {row.url}")
                    planned = self._with_file(planned, row)
                yield planned._replace(depth=depth, is_part=is_part or urls.site(row.url) not in self._sites)

    def _with_file(self, planned: PlanRow, row: CatalogRow) -> PlanRow:
        planned = planned._replace(type=row.type, mime=row.mime, sha256=row.sha256, title=row.title or "")
        if self._work.order.kind in BOOKS and row.type in (Type.VIDEO, Type.AUDIO, Type.FILE):
            return planned
        path, rendered = (self._file(digest, row) if digest else None for digest in (row.sha256, row.rendered))
        return planned._replace(
            content_type=dict(row.headers).get("Content-Type", ""),
            file_name=disposition.file_name(row.type, row.headers),
            path=str(path) if path else None,
            rendered_path=str(rendered) if rendered else None,
            is_style=row.mime == "text/css",
            problem=None if path and (rendered or not row.rendered) else "damaged",
        )

    def _file(self, digest: str, row: CatalogRow) -> Path | None:
        """The path of a stored file, or of a copy without the cookie values in it. A WARC gets the original."""
        path, secrets = self._source.intact(digest), self._source.secrets
        is_text = row.type == Type.PAGE or row.mime.startswith("text/") or row.mime.endswith(("json", "xml", "script"))
        if not (path and secrets and row.signed_in and is_text) or self._work.order.kind in ("warc", "wacz"):
            return path
        content = packed.read(path).decode("latin-1") if packed.size(path) <= formats.PAGE_LIMIT else ""
        if (clean := identity.without_secrets(content, secrets)) != content:
            (path := self._work.scratch / packed.plain_name(path.name)).write_bytes(clean.encode("latin-1"))
        return path
