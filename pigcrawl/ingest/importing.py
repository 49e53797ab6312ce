"""An import: one job, whose answers come from files."""

import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pigcrawl.errors import ArgumentError, PigcrawlError
from pigcrawl.extract import formats, urls
from pigcrawl.extract.references import LINKED, Role
from pigcrawl.ingest import containers, reading
from pigcrawl.ingest.answers import Answer, answers
from pigcrawl.ingest.containers import Damage
from pigcrawl.ingest.ledger import Ledger
from pigcrawl.ingest.reading import Reading, Task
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

_SECONDS, _MOST_NOTES = 15, 20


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
    with storage_errors(catalog.home), closing(claims.JobClaim(catalog, jobs.IMPORT, names, {})) as claim:
        spool, status = vault.incoming / claim.key, "stopped"
        job = claim.start({"options": {}, "typed_seeds": len(names), "keywords": []}, None)
        try:
            spool.mkdir(parents=True, exist_ok=True)
            with Pool(reading.__name__, backlog=8) as pool:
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
        ledger, waiting = self._ledger, deque[tuple[Answer, formats.Format | None]]()

        def tasks() -> Iterator[Task | None]:
            for answer in some:
                format = formats.sniff(answer.body.head, answer.content_type) if answer.body else None
                waiting.append((answer, format))
                yield _task(answer, format) if format else None

        for _, read in pool.each(reading.read, tasks(), seconds=_SECONDS):
            answer, format = waiting.popleft()
            if format and not answer.refusal:
                answer.refusal = self._refusal(answer, format, read)
            if answer.refusal:
                ledger.refuse(answer.url, *answer.refusal, answer.status)
                answer.discard()
            elif format:
                # A damaged picture is kept all the same.
                self._keep(answer, format, Reading() if isinstance(read, WorkerError) else read)
            else:
                ledger.redirect(answer)
            ledger.commit_if_full()
            self._room.check()
        ledger.commit()

    def _refusal(
        self, answer: Answer, format: formats.Format, read: Reading | WorkerError
    ) -> tuple[Outcome, str] | None:
        """As in a crawl, an error in disguise must not take the place of a good copy."""
        assert answer.body
        ledger = self._ledger
        if format.type != Type.PAGE and answer.body.size:
            return None
        address = ledger.address_of(answer.url, Role.SEED if format.type == Type.PAGE else Role.RESOURCE)
        if not answer.body.size:
            return (Outcome.FAILED, "empty") if format.type == Type.PAGE or ledger.last_copy(address) else None
        if answer.body.size > formats.PAGE_LIMIT:
            return Outcome.SKIPPED, "too_large"
        if isinstance(read, WorkerError):
            return Outcome.FAILED, read.reason
        if read.is_missing:
            return Outcome.FAILED, "soft_404"
        is_for_a_file = not address.roles & (Role.SEED | Role.LINK | Role.FRAME) or formats.type_by_name(address.url)
        copy = ledger.last_copy(address) if is_for_a_file or read.is_shell else None
        if is_for_a_file and (not address.roles & LINKED or (copy and copy.type != Type.PAGE) or not read.references):
            return Outcome.FAILED, "wrong_type"
        if read.is_shell and copy and copy.rendered and copy.sha256 != answer.body.sha256 and not answer.rendered:
            return Outcome.FAILED, "render_failed"
        return None

    def _keep(self, answer: Answer, format: formats.Format, read: Reading) -> None:
        assert answer.body
        address = self._ledger.address_of(answer.url, Role.SEED if format.type == Type.PAGE else Role.RESOURCE)
        if _is_asset(address, format):
            format, read = format._replace(type=Type.ASSET), replace(read, text={})
        self._ledger.keep(answer, address, format, read)
        self._originals.note(answer, address.url)
        for url, (content, own) in read.inline.items():
            if self._ledger.is_new(url):
                body = Body(self._spool)
                body.write(content)
                picture = Answer(url, answer.seen, 200, [], body, signed_in=answer.signed_in, cookies=answer.cookies)
                picture.copy_of = answer.copy_of
                self._keep(picture, formats.sniff(body.head), own)


def _task(answer: Answer, format: formats.Format) -> Task | None:
    """None if there is nothing to read in it."""
    body = (answer.rendered if format.type == Type.PAGE else None) or answer.body
    is_style = format.mime == "text/css" or (urls.extension(answer.url) == "css" and format.mime.startswith("text/"))
    is_text = format.type == Type.PAGE or (format.type == Type.FILE and format.mime.startswith("text/"))
    is_read = body and body.size <= formats.PAGE_LIMIT and (is_text or is_style or format == formats.PLAYLIST)
    if not body or not (is_read or format.type == Type.IMAGE):
        return None
    content_type = formats.RENDERED if body is answer.rendered else answer.content_type
    return Task(answer.url, body.source(), content_type, format, is_style, bool(answer.cookies))


def _is_asset(address: Address, format: formats.Format) -> bool:
    if format.type != Type.PAGE and address.roles & Role.SEGMENT:
        return True
    is_for_machines = address.roles & (Role.STYLE | Role.ASSET) or urls.path(address.url) == "/robots.txt"
    return bool(format.type == Type.FILE and is_for_machines)
