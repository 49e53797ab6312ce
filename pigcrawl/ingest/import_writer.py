"""Writes an import's URLs and captures to the catalog, in batches as a crawl does."""

from array import array
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from pigcrawl.extract import packed
from pigcrawl.extract.document import Document
from pigcrawl.extract.formats import HTML, Format
from pigcrawl.extract.references import LINKED, Reference, Role
from pigcrawl.extract.urls import identity
from pigcrawl.ingest.responses import ArchivedResponse
from pigcrawl.ingest.sign_ins import SignInTracker
from pigcrawl.items import KEPT, Outcome, Type
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import small_files
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.catalog.crawls.overflow import Overflow
from pigcrawl.store.catalog.writing import imports
from pigcrawl.store.catalog.writing.writer import TEXT_FIELDS, Batch, BatchWriter, Capture, File
from pigcrawl.store.vault.body import Body
from pigcrawl.store.vault.vault import Vault

# A batch is committed when it has this many captures, or this many bytes.
_CAPTURES, _BYTES = 500, 32 * 2**20


class ImportWriter:
    """The state of one import's URLs, and the batch that is not yet committed."""

    def __init__(self, catalog: Catalog, vault: Vault, job_id: int, scratch: Path) -> None:
        """`scratch` is a folder for this import alone."""
        self._catalog, self._vault, self._writer = catalog, vault, BatchWriter(catalog, vault, job_id)
        self.job_id = job_id
        self._addresses = Overflow(scratch / "addresses.db")
        #: By `Address.number`: the rank of the job's best capture so far; 0 if it has none.
        self._best = array("q")
        self.counts = Counter[str]()
        self.notes: list[str] = []
        self.sign_ins = SignInTracker(scratch)
        self._start_batch()

    def _start_batch(self) -> None:
        self._batch, self._size = Batch(), 0
        self._changed: set[Address] = set()
        self._captured: set[str] = set()
        self._bodies: list[tuple[Body, File, str]] = []

    def add_url(self, url: str, role: Role, source: Address | None = None) -> Address:
        """The `Address` for a URL, created if it is new. It stays skipped unless the archive has a response for it."""
        if not (address := self._addresses.get(key := identity.key(url))):
            self._addresses.add(key, address := Address(len(self._best), url, 0, 0))
            self._best.append(0)
            address.outcome, address.reason = Outcome.SKIPPED, "not_in_archive"
            self.counts[Outcome.SKIPPED] += 1
            if source:
                address.referrer, address.depth = source.url, source.depth + (role == Role.LINK)
        if source or not address.roles:
            self._changed |= {address} if role & ~address.roles else set()
            address.roles |= role
        return address

    def address_of(self, url: str, role: Role) -> Address:
        """The `Address` for a response. A linked URL loses its tracking parameters; an embedded one keeps them."""
        is_embedded = self._addresses.get(identity.key(url)) or role != Role.SEED
        return self.add_url(url if is_embedded else identity.without_tracking(url), role)

    def refuse(self, url: str, outcome: Outcome, reason: str, status: int | None = None) -> None:
        address = self.address_of(url, Role.SEED)
        if not self._best[address.number]:
            self._settle(address, outcome, reason, status)

    def redirect(self, response: ArchivedResponse) -> None:
        assert response.location
        address = self.address_of(response.url, Role.SEED)
        for role in (role for role in Role if role & address.roles):
            target = self.add_url(response.location, role, address)
            target.depth = min(target.depth, address.depth)
        if target is not address:
            self.sign_ins.note(response, address.url, [target.url])
            self._add(address, response, Capture(address.url, location=target.url), Outcome.REDIRECTED)

    def keep(self, response: ArchivedResponse, address: Address, format: Format, document: Document) -> None:
        assert response.body
        # A batch holds one capture per URL. Commit first, so that the file goes in the same batch as its capture.
        if address.url in self._captured:
            self.commit()
        capture = Capture(address.url, format.type, sha256=self._file(response.body, format, document, address.url))
        if response.rendered:
            capture.rendered = self._file(response.rendered, HTML, Document(), address.url)
        capture.text = {name: document.text.get(name) for name in TEXT_FIELDS} if document.text else None
        page = document.page
        capture.outline = page.outline if page else None
        capture.role = page.role if page else None
        references = [*document.references, *(Reference(url, Role.IMAGE) for url in (page.inline if page else ()))]
        targets = [(self.add_url(url, role, address), role) for url, role in references]
        if targets:
            self._batch.links[address.number] = {target.number for target, _ in targets}
        capture.sightings = document.sightings
        capture.respell(self._spelling)
        parts = {target.url for target, role in targets if role == Role.DOWNLOAD or not role & LINKED}
        self.sign_ins.note(response, address.url, parts, page)
        self._add(address, response, capture, Outcome.STORED)

    def last_copy(self, address: Address) -> imports.CaptureRow | None:
        if address.url in self._captured:
            self.commit()
        return imports.last_copy(self._catalog, address.url)

    def is_new(self, url: str) -> bool:
        return not self._best[self.add_url(url, Role.IMAGE).number]

    def settle_sign_ins(self, *, is_complete: bool) -> None:
        """Decide which captures stay marked as signed in, and add a note. Commit all captures first."""
        if count := self.sign_ins.settle(self._catalog, self.job_id, self._is_page, is_complete=is_complete):
            self.notes.append(
                f"{count:,} {'URL was' if count == 1 else 'URLs were'} captured while signed in, or may have been."
                " Exports leave such captures out, unless you give --with-signed-in."
            )

    def commit_if_full(self) -> None:
        if len(self._batch.captures) >= _CAPTURES or self._size >= _BYTES:
            self.commit()

    def commit(self) -> None:
        batch = self._batch
        batch.addresses = list(self._changed)
        batch.job = {"counts": self.counts, "notes": self.notes}
        with self._catalog.database.relying(self._vault.root):
            for body, file, extension in self._bodies:
                self._writer.loose.add(body.sha256)
                file.path = self._vault.admit(body, extension)
                body.discard()
            for url in self._writer.commit(batch):
                if address := self._addresses.get(identity.key(url)):
                    address.outcome = Outcome.UNCHANGED
        self._start_batch()
        self._addresses.trim()

    def close(self) -> None:
        self._addresses.close()
        self.sign_ins.close()

    def _is_page(self, url: str) -> bool:
        self._addresses.trim()
        address = self._addresses.get(identity.key(url))
        return bool(address and address.url == url and address.type == Type.PAGE and not address.roles & Role.FRAME)

    def _spelling(self, url: str) -> str:
        known = self._addresses.get(identity.key(url))
        return known.url if known else url

    def _file(self, body: Body, format: Format, document: Document, url: str) -> str:
        width, height = document.size or (None, None)
        file = File(body.sha256, body.md5, body.size, format.mime, width, height, fingerprint=document.fingerprint)
        self._batch.files.append(file)
        if small_files.is_small(url, body.size):
            file.content = body.read()
        else:
            self._bodies.append((body, file, packed.extension_for(format, body.size)))
        self._size += body.size
        return body.sha256

    def _add(self, address: Address, response: ArchivedResponse, capture: Capture, outcome: Outcome) -> None:
        if address.url in self._captured:
            self.commit()
        capture.status, capture.headers, capture.request = response.status, response.headers, response.request
        capture.signed_in, capture.seen = (
            bool(response.signed_in or response.cookies or response.copy_of),
            response.seen,
        )
        self._captured.add(address.url)
        # A capture with a file outranks one without, and then the later one wins.
        rank = bool(capture.sha256) << 60 | 1 + (response.seen - datetime.min) // timedelta(microseconds=1)
        if rank < self._best[address.number]:
            # Store it in the URL's history only. The job still refers to the better capture.
            self._batch.captures[-1 - address.number] = capture
            return
        self._best[address.number], self._batch.captures[address.number] = rank, capture
        self._settle(address, outcome, None, response.status, capture.type)
        address.sha256, address.location = capture.sha256, capture.location

    def _settle(
        self, address: Address, outcome: Outcome, reason: str | None, status: int | None, type: str | None = None
    ) -> None:
        self.counts.subtract(filter(None, [address.outcome, address.type if address.outcome in KEPT else None]))
        address.outcome, address.reason, address.status, address.type = outcome, reason, status, type
        self.counts.update(filter(None, [outcome, type]))
        self._changed.add(address)
