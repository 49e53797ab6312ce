"""An import: one job, whose answers come from files."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pigcrawl import modes
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract import formats, inline_images, urls
from pigcrawl.extract.document import Document, Reader, Source, reader_for
from pigcrawl.extract.references import LINKED, Role
from pigcrawl.extract.walls import soft_404
from pigcrawl.ingest import containers
from pigcrawl.ingest.answers import Answer, answers
from pigcrawl.ingest.containers import Damage
from pigcrawl.ingest.ledger import Ledger
from pigcrawl.ingest.records import records
from pigcrawl.ingest.revisits import Originals
from pigcrawl.items import Outcome, Type
from pigcrawl.search.index import Index
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import claims, jobs
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.catalog.reports import summary
from pigcrawl.store.room import Room
from pigcrawl.store.vault.body import Body
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import Pool
from pigcrawl.workers.processes import WorkerError

#: Is told how many bytes have been read, of how many, and words for what has been kept.
Progress = Callable[[int, int | None, str], None]

# Processor time for one body, unless its reader asks for more.
_SECONDS = 15
_MOST_NOTES = 20


class _Task(NamedTuple):
    """A response on its way through a worker process."""

    answer: Answer
    #: None if the response has no body.
    format: formats.Format | None = None
    #: The arguments of `read_with_images`. None if the body is stored without being read.
    call: tuple[Reader, Source] | None = None
    seconds: float = 0


def check(paths: Sequence[Path]) -> None:
    """Raises PigcrawlError, before anything is written, for a file that is plainly no archive."""
    if not paths:
        raise ArgumentError("give a WARC or a WACZ to import")
    for path in paths:
        try:
            with path.open("rb") as file:
                problem = containers.problem_with(file)
        except OSError as error:
            problem = error.strerror or "it is not a plain file"
        if problem:
            raise PigcrawlError(f"cannot import {path}: {problem}")


def run(catalog: Catalog, vault: Vault, paths: Sequence[Path], progress: Progress) -> jobs.Job:
    """Importing a file again adds nothing, so an interrupted import is simply repeated."""
    names = [path.name.encode(errors="replace").decode() for path in paths]
    with storage_errors(catalog.home), closing(claims.JobClaim(catalog, modes.IMPORT, names, {})) as claim:
        spool, status = vault.incoming / claim.key, "stopped"
        job = claim.start({"options": {}, "typed_seeds": len(names), "keywords": []}, None)
        try:
            spool.mkdir(parents=True, exist_ok=True)
            with Pool(inline_images.__name__, backlog=8) as pool:
                ledger = Ledger(claim.catalog, vault, job.id)
                status = _Import(catalog, vault, ledger, claim, spool).run(paths, pool, progress)
        finally:
            shutil.rmtree(spool, ignore_errors=True)
            job = claim.finish(job, status, [])
    progress(0, None, "indexing")
    Index(catalog).catch_up()
    return job


class _Import:
    def __init__(self, catalog: Catalog, vault: Vault, ledger: Ledger, claim: claims.JobClaim, spool: Path) -> None:
        self._ledger, self._claim, self._spool = ledger, claim, spool
        self._room = Room(catalog.home, None)
        self._originals = Originals(catalog, vault, ledger.job_id)
        self._revisits: list[Answer] = []
        self._damaged = 0

    def run(self, paths: Sequence[Path], pool: Pool, progress: Progress) -> str:
        """Returns the job's status."""
        ledger = self._ledger
        self._take(self._answers(paths, progress), pool)
        # A revisit record may come before the one that it refers to.
        self._take(map(self._originals.complete, self._revisits), pool)
        if self._damaged > _MOST_NOTES:
            ledger.notes.append(f"In all, {self._damaged:,} records are damaged.")
        is_empty = not (
            ledger.counts[Outcome.STORED] or ledger.counts[Outcome.UNCHANGED] or ledger.counts[Outcome.REDIRECTED]
        )
        ledger.notes += ["No record holds a page or a file."] * is_empty
        is_stopped = self._claim.is_asked_to_stop()
        ledger.settle_members(is_complete=not is_stopped)
        ledger.commit()
        return "stopped" if is_stopped else "failed" if is_empty else "finished"

    def _answers(self, paths: Sequence[Path], progress: Progress) -> Iterator[Answer]:
        total, done = sum(path.stat().st_size for path in paths), 0
        for path in paths:
            name = path.name.encode(errors="replace").decode()
            with path.open("rb") as file:
                for answer in answers(records(file, name, self._spool), self._spool, self._ledger.members.jar):
                    progress(done + file.tell(), total, summary.kept(self._ledger.counts))
                    if self._claim.is_asked_to_stop():
                        return
                    if isinstance(answer, Damage):
                        self._report(answer._replace(place=answer.place or name))
                    elif answer.refers_to:
                        self._revisits.append(answer)
                        if answer.rendered:
                            answer.rendered.as_file()
                    else:
                        yield answer
            done += path.stat().st_size

    def _report(self, damage: Damage) -> None:
        url = urls.resolve(damage.url, damage.url) if damage.url else None
        if url:
            self._ledger.refuse(url, Outcome.FAILED, "damaged")
        self._damaged += 1
        if self._damaged <= _MOST_NOTES:
            self._ledger.notes.append(f"Damaged: {damage.place}{f', for {url}' if url else ''}: {damage.cause}.")

    def _take(self, some: Iterable[Answer], pool: Pool) -> None:
        ledger, read = self._ledger, inline_images.read_with_images
        for task, result in pool.where_needed(read, map(_task, some), lambda t: t.call, seconds=lambda t: t.seconds):
            answer, format, call, _ = task
            # A body that cannot be read, such as a damaged image, is still kept unless its reader is required.
            document, images = result if isinstance(result, tuple) else (Document(), {})
            error = result if isinstance(result, WorkerError) and call and call[0].is_required else None
            if format and not answer.refusal:
                answer.refusal = self._refusal(answer, format, document, error)
            if answer.refusal:
                ledger.refuse(answer.url, *answer.refusal, answer.status)
                answer.discard()
            elif format:
                self._keep(answer, format, document)
                self._keep_inline(answer, document.page.inline if document.page else {}, images)
            else:
                ledger.redirect(answer)
            ledger.commit_if_full()
            self._room.check()
        ledger.commit()

    def _refusal(
        self, answer: Answer, format: formats.Format, document: Document, error: WorkerError | None
    ) -> tuple[Outcome, str] | None:
        """Why the response is not kept, if so. As in a crawl, a disguised error page must not replace a good copy."""
        assert answer.body
        ledger, page = self._ledger, document.page
        if format.type != Type.PAGE and answer.body.size and not error:
            return None
        address = self._address(answer, format)
        if not answer.body.size:
            return (Outcome.FAILED, "empty") if format.type == Type.PAGE or ledger.last_copy(address) else None
        if format.type == Type.PAGE and answer.body.size > formats.PAGE_LIMIT:
            return Outcome.SKIPPED, "too_large"
        if error:
            return Outcome.FAILED, error.reason
        if page and soft_404.is_missing(page, answer.url):
            return Outcome.FAILED, "soft_404"
        wants_file = not address.roles & (Role.SEED | Role.LINK | Role.FRAME) or formats.type_by_name(address.url)
        is_shell = page and page.is_shell
        copy = ledger.last_copy(address) if wants_file or is_shell else None
        if wants_file and (not address.roles & LINKED or (copy and copy.type != Type.PAGE) or not document.references):
            return Outcome.FAILED, "wrong_type"
        if is_shell and copy and copy.rendered and copy.sha256 != answer.body.sha256 and not answer.rendered:
            return Outcome.FAILED, "render_failed"
        return None

    def _address(self, answer: Answer, format: formats.Format) -> Address:
        return self._ledger.address_of(answer.url, Role.SEED if format.type == Type.PAGE else Role.RESOURCE)

    def _keep(self, answer: Answer, format: formats.Format, document: Document) -> None:
        address = self._address(answer, format)
        if _is_asset(address, format):
            format, document = format._replace(type=Type.ASSET), replace(document, text={})
        self._ledger.keep(answer, address, format, document)
        self._originals.note(answer, address.url)

    def _keep_inline(self, page: Answer, contents: dict[str, bytes], documents: dict[str, Document]) -> None:
        for url, content in contents.items():
            if self._ledger.is_new(url):
                (body := Body(self._spool)).write(content)
                image = Answer(url, page.seen, 200, [], body, signed_in=page.signed_in, cookies=page.cookies)
                image.copy_of = page.copy_of
                self._keep(image, formats.sniff(body.head), documents[url])


def _task(answer: Answer) -> _Task:
    if not answer.body:
        return _Task(answer)
    format = formats.sniff(answer.body.head, answer.content_type)
    body = (answer.rendered if format.type == Type.PAGE else None) or answer.body
    is_stylesheet = urls.extension(answer.url) == "css" and format.mime.startswith("text/")
    reader = reader_for(format, body.size, is_stylesheet=is_stylesheet)
    # An import stores no feed entries. And what a file that is only labelled as HLS lists are not its segments.
    if not reader or format.type == Type.FEED or (format.mime == formats.PLAYLIST.mime and format != formats.PLAYLIST):
        return _Task(answer, format)
    content_type = formats.RENDERED if body is answer.rendered else answer.content_type
    source = Source(answer.url, body.source(), content_type, format, signed_in=bool(answer.cookies))
    return _Task(answer, format, (reader, source), max(_SECONDS, reader.time_limit(body.size)))


def _is_asset(address: Address, format: formats.Format) -> bool:
    if format.type != Type.PAGE and address.roles & Role.SEGMENT:
        return True
    is_for_machines = address.roles & (Role.STYLE | Role.ASSET) or urls.path(address.url) == "/robots.txt"
    return bool(format.type == Type.FILE and is_for_machines)
