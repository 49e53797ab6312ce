"""The zip file of a WACZ, whose members are listed with their digests in `datapackage.json`."""

import hashlib
import io
import json
import struct
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

# The tag of the zip field for a time in UTC, and the flag that says it is the time of the last change.
_EXTENDED_TIMESTAMP, _MODIFIED = 0x5455, 1


class WaczFile:
    """A WACZ that is being written. Call `describe` last."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._resources: list[dict[str, Any]] = []

    @contextmanager
    def member(self, path: str) -> Iterator[IO[bytes]]:
        """Open a member for writing. It may exceed 4 GB, and is not compressed, so that any range can be fetched."""
        info = zipfile.ZipInfo(path, time.gmtime()[:6])
        # `force_zip64` puts an extra field into the member's own header alone. ReplayWeb.page only looks for one there
        # if the zip's directory has an extra field too, and otherwise starts to read at the wrong byte.
        info.extra = struct.pack("<HHBI", _EXTENDED_TIMESTAMP, 5, _MODIFIED, int(time.time()))
        with self._archive.open(info, "w", force_zip64=True) as file:
            yield cast(IO[bytes], member := _Member(file))
        facts = {"hash": f"sha256:{member.hash.hexdigest()}", "bytes": member.tell()}
        self._resources.append({"name": path.rpartition("/")[2], "path": path, **facts})

    def describe(self, facts: dict[str, Any]) -> None:
        facts = {"profile": "data-package", "wacz_version": "1.1.1", **facts, "resources": self._resources}
        self._archive.writestr("datapackage.json", described := json.dumps(facts, indent=2).encode())
        proof = {"path": "datapackage.json", "hash": digest(described)}
        self._archive.writestr("datapackage-digest.json", json_line(proof))


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def json_line(facts: dict[str, Any]) -> bytes:
    return json.dumps(facts).encode() + b"\n"


class _Member(io.RawIOBase):
    """A file that counts and hashes what goes into the zip."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size, self.hash = file, 0, hashlib.sha256()

    def write(self, data: Any) -> int:
        self.hash.update(data)
        self._size += len(data)
        return self._file.write(data)

    def tell(self) -> int:
        return self._size
