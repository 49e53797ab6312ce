"""Revisit records: holding them back, and finding their bodies in the same archive or in the collection."""

import base64
import hashlib
import pickle
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from pigcrawl.extract.urls import identity
from pigcrawl.ingest.responses import ArchivedResponse
from pigcrawl.items import Outcome
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.writing import imports
from pigcrawl.store.scratch import ScratchMap
from pigcrawl.store.vault.body import Body, StoredBody
from pigcrawl.store.vault.vault import Vault

# Most tools give times to the second.
_SLACK = timedelta(seconds=1)


class Postponed:
    """The revisits that wait for the end of the archive, in a scratch file. A recrawl's WARC may have little else."""

    def __init__(self, scratch: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        # A body cannot be pickled.
        self._rendered: list[Body | None] = []

    def add(self, response: ArchivedResponse) -> None:
        if response.rendered:
            response.rendered.as_file()
        self._rendered.append(response.rendered)
        pickle.dump(replace(response, rendered=None), self._file)

    def __iter__(self) -> Iterator[ArchivedResponse]:
        self._file.seek(0)
        for rendered in self._rendered:
            yield replace(pickle.load(self._file), rendered=rendered)

    def close(self) -> None:
        self._file.close()


class Originals:
    """A lookup from revisit records to the stored bodies of their originals."""

    def __init__(self, catalog: Catalog, vault: Vault, job_id: int, scratch: Path) -> None:
        self._catalog, self._vault, self._job_id = catalog, vault, job_id
        #: Maps a record's payload digest to the URL that has those bytes, and their SHA-256.
        self._read = ScratchMap(scratch / "digests.db")

    def note(self, response: ArchivedResponse, url: str) -> None:
        if response.digest and response.body:
            self._read.add(response.digest, (url, response.body.sha256))

    def complete(self, response: ArchivedResponse) -> ArchivedResponse:
        """Give a revisit its body, or else a refusal. The noted responses must have been committed."""
        assert response.refers_to
        url, sha256 = self._read.get(response.digest) or (response.refers_to[0], None)
        rows = imports.copies(self._catalog, {url, identity.without_tracking(url)})
        for row in (row for row in rows if self._vault.exists(row.sha256)):
            path = self._vault.path(row.sha256)
            is_proved = row.sha256 == sha256 if sha256 else _has_digest(path, response.digest)
            if is_proved or (not sha256 and _may_be(row, response)):
                response.body = StoredBody(path, row.sha256, row.md5)
                # A private original counts as public only if an anonymous visitor got exactly the same bytes.
                if row.signed_in and not (is_proved and response.is_anonymous):
                    response.signed_in |= row.made_by != self._job_id
                    response.copy_of = row.url
                response.headers = response.headers if response.content_type else list(map(tuple, row.headers))
                return response
        response.refusal = Outcome.FAILED, "no_original"
        return response

    def close(self) -> None:
        self._read.close()


def _may_be(row: imports.CaptureRow, response: ArchivedResponse) -> bool:
    """Whether a capture's time fits the revisit. Only for no digest, or a digest of compressed or chunked bytes."""
    assert response.refers_to
    if response.digest and dict(row.headers).keys().isdisjoint(("Content-Encoding", "Transfer-Encoding")):
        return False
    then = response.refers_to[1]
    return bool(row.first_seen - _SLACK < (then or response.seen) and (not then or then < row.last_seen + _SLACK))


def _has_digest(path: Path, digest: str) -> bool:
    algorithm, _, value = digest.lower().partition(":")
    if (algorithm := algorithm.replace("-", "")) not in ("sha1", "sha256", "md5"):
        return False
    with path.open("rb") as file:
        own = hashlib.file_digest(file, algorithm).digest()
    return value.rstrip("=") in (own.hex(), base64.b32encode(own).decode().lower().rstrip("="))
