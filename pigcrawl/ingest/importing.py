"""Runs an import: one job whose responses come from WARC and WACZ files."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pigcrawl import modes
from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract import formats, inline_images, urls
from pigcrawl.extract.document import Document, Reader, Source, reader_for, unread
from pigcrawl.extract.references import LINKED, Role
from pigcrawl.extract.walls import soft_404
from pigcrawl.ingest import containers
from pigcrawl.ingest.containers import Damage
from pigcrawl.ingest.import_writer import ImportWriter
from pigcrawl.ingest.records import records
from pigcrawl.ingest.responses import ArchivedResponse, responses
from pigcrawl.ingest.revisits import Originals, Postponed
from pigcrawl.items import Outcome, Type
from pigcrawl.search.index import Index
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls import claims, jobs
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.disk_space import DiskSpaceCheck
from pigcrawl.store.vault.body import Body
from pigcrawl.store.vault.vault import Vault
from pigcrawl.store.wording import kept
from pigcrawl.workers.pool import WorkerPool
from pigcrawl.workers.processes import WorkerError

#: A callback that gets the bytes read so far, the total, and a summary of what has been kept.
Progress = Callable[[int, int | None, str], None]

# Processor time for one body, unless its reader asks for more.
_SECONDS = 15
_MOST_NOTES = 20


class _Task(NamedTuple):
    """A response on its way through a worker process."""

    response: ArchivedResponse
    #: None if the response has no body.
    format: formats.Format | None = None
    #: The arguments of `read_with_images`. None if the body is stored without being read.
    call: tuple[Reader, Source] | None = None
    seconds: float = 0


def check(paths: Sequence[Path]) -> None:
    """Raise PigcrawlError, before anything is written, if a file is clearly not an archive."""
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
    """Import the files as one job. Importing a file again adds nothing, so an interrupted import is simply repeated."""
    names = [path.name.encode(errors="replace").decode() for path in paths]
    with storage_errors(catalog.home), closing(claims.JobClaim(catalog, modes.IMPORT, names, {})) as claim:
        spool, status = vault.incoming / claim.key, "stopped"
        job = claim.start({"options": {}, "typed_seeds": len(names), "keywords": []}, None)
        try:
            # A killed import leaves its scratch files.
            shutil.rmtree(spool, ignore_errors=True)
            spool.mkdir(parents=True, exist_ok=True)
            work = _Import(catalog, vault, claim, job.id, spool)
            with closing(work), WorkerPool(inline_images.__name__, backlog=8) as pool:
                status = work.run(paths, pool, progress)
        finally:
            shutil.rmtree(spool, ignore_errors=True)
            job = claim.finish(job, status, [])
    progress(0, None, "indexing")
    Index(catalog).catch_up()
    return job


class _Import:
    def __init__(self, catalog: Catalog, vault: Vault, claim: claims.JobClaim, job_id: int, spool: Path) -> None:
        self._writer, self._claim, self._spool = ImportWriter(claim.catalog, vault, job_id, spool), claim, spool
        self._room = DiskSpaceCheck(catalog.home, None)
        self._originals = Originals(catalog, vault, job_id, spool)
        self._revisits = Postponed(spool)
        self._damaged = 0

    def run(self, paths: Sequence[Path], pool: WorkerPool, progress: Progress) -> str:
        """Returns the job's status."""
        writer = self._writer
        self._take(self._responses(paths, progress), pool)
        # Revisit records go last, because one may come before the record that it refers to.
        self._take(map(self._originals.complete, self._revisits), pool)
        if self._damaged > _MOST_NOTES:
            writer.notes.append(f"In all, {self._damaged:,} records are damaged.")
        is_empty = not any(writer.counts[each] for each in (Outcome.STORED, Outcome.UNCHANGED, Outcome.REDIRECTED))
        writer.notes += ["No record holds a page or a file."] * is_empty
        is_stopped = self._claim.is_asked_to_stop()
        writer.settle_sign_ins(is_complete=not is_stopped)
        writer.commit()
        return "stopped" if is_stopped else "failed" if is_empty else "finished"

    def close(self) -> None:
        for part in (self._writer, self._originals, self._revisits):
            part.close()

    def _responses(self, paths: Sequence[Path], progress: Progress) -> Iterator[ArchivedResponse]:
        total, done = sum(path.stat().st_size for path in paths), 0
        for path in paths:
            name = path.name.encode(errors="replace").decode()
            with path.open("rb") as file:
                for response in responses(records(file, name, self._spool), self._spool, self._writer.sign_ins.origins):
                    progress(done + file.tell(), total, kept(self._writer.counts))
                    if self._claim.is_asked_to_stop():
                        return
                    if isinstance(response, Damage):
                        self._report(response._replace(place=response.place or name))
                    elif response.refers_to:
                        self._revisits.add(response)
                    else:
                        yield response
            done += path.stat().st_size

    def _report(self, damage: Damage) -> None:
        url = urls.resolve(damage.url, damage.url) if damage.url else None
        if url:
            self._writer.refuse(url, Outcome.FAILED, "damaged")
        self._damaged += 1
        if self._damaged <= _MOST_NOTES:
            self._writer.notes.append(f"Damaged: {damage.place}{f', for {url}' if url else ''}: {damage.cause}.")

    def _take(self, some: Iterable[ArchivedResponse], pool: WorkerPool) -> None:
        writer, read = self._writer, inline_images.read_with_images
        for task, result in pool.where_needed(read, map(_task, some), lambda t: t.call, seconds=lambda t: t.seconds):
            response, format, call, _ = task
            # A body that cannot be read, such as a damaged image, is still kept unless its reader is required.
            document, images = result if isinstance(result, tuple) else (Document(), {})
            if isinstance(result, WorkerError) and call:
                document = unread(call[1], result.reason)
            error = result if isinstance(result, WorkerError) and call and call[0].is_required else None
            if format and not response.refusal:
                response.refusal = self._refusal(response, format, document, error)
            if response.refusal:
                writer.refuse(response.url, *response.refusal, response.status)
                response.discard()
            elif format:
                self._keep(response, format, document)
                self._keep_inline(response, document.page.inline if document.page else {}, images)
            else:
                writer.redirect(response)
            writer.commit_if_full()
            self._room.check()
        writer.commit()

    def _refusal(
        self, response: ArchivedResponse, format: formats.Format, document: Document, error: WorkerError | None
    ) -> tuple[Outcome, str] | None:
        """Why the response is not kept, if so. As in a crawl, a disguised error page must not replace a good copy."""
        assert response.body
        writer, page = self._writer, document.page
        if format.type != Type.PAGE and response.body.size and not error:
            return None
        address = self._address(response, format)
        if not response.body.size:
            return (Outcome.FAILED, "empty") if format.type == Type.PAGE or writer.last_copy(address) else None
        if format.type == Type.PAGE and response.body.size > formats.PAGE_LIMIT:
            return Outcome.SKIPPED, "too_large"
        if error:
            return Outcome.FAILED, error.reason
        if page and soft_404.is_missing(page, response.url):
            return Outcome.FAILED, "soft_404"
        wants_file = not address.roles & (Role.SEED | Role.LINK | Role.FRAME) or formats.type_by_name(address.url)
        is_shell = page and page.is_shell
        copy = writer.last_copy(address) if wants_file or is_shell else None
        if wants_file and (not address.roles & LINKED or (copy and copy.type != Type.PAGE) or not document.references):
            return Outcome.FAILED, "wrong_type"
        if is_shell and copy and copy.rendered and copy.sha256 != response.body.sha256 and not response.rendered:
            return Outcome.FAILED, "render_failed"
        return None

    def _address(self, response: ArchivedResponse, format: formats.Format) -> Address:
        return self._writer.address_of(response.url, Role.SEED if format.type == Type.PAGE else Role.RESOURCE)

    def _keep(self, response: ArchivedResponse, format: formats.Format, document: Document) -> None:
        address = self._address(response, format)
        if _is_asset(address, format):
            format, document = format._replace(type=Type.ASSET), replace(document, text={})
        self._writer.keep(response, address, format, document)
        self._originals.note(response, address.url)

    def _keep_inline(self, page: ArchivedResponse, contents: dict[str, bytes], documents: dict[str, Document]) -> None:
        for url, content in contents.items():
            if self._writer.is_new(url):
                (body := Body(self._spool)).write(content)
                image = ArchivedResponse(url, page.seen, 200, [], body, signed_in=page.signed_in, cookies=page.cookies)
                image.copy_of = page.copy_of
                self._keep(image, formats.sniff(body.head), documents[url])


def _task(response: ArchivedResponse) -> _Task:
    if not response.body:
        return _Task(response)
    format = formats.sniff(response.body.head, response.content_type)
    if response.request:
        return _Task(response, format._replace(type=Type.ASSET))
    body = (response.rendered if format.type == Type.PAGE else None) or response.body
    is_stylesheet = urls.extension(response.url) == "css" and format.mime.startswith("text/")
    reader = reader_for(format, body.size, response.url, is_stylesheet=is_stylesheet)
    # An import stores no feed entries. And a file that is only labelled as an HLS playlist has no segments.
    if not reader or format.type == Type.FEED or (format.mime == formats.PLAYLIST.mime and format != formats.PLAYLIST):
        return _Task(response, format)
    content_type = formats.RENDERED if body is response.rendered else response.content_type
    source = Source(response.url, body.source(), content_type, format, signed_in=bool(response.cookies))
    return _Task(response, format, (reader, source), max(_SECONDS, reader.time_limit(body.size)))


def _is_asset(address: Address, format: formats.Format) -> bool:
    if format.type != Type.PAGE and address.roles & Role.SEGMENT:
        return True
    is_for_machines = address.roles & (Role.STYLE | Role.ASSET) or urls.path(address.url) == "/robots.txt"
    return bool(format.type == Type.FILE and is_for_machines)
