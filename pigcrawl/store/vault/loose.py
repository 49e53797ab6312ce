"""A job's loose files: those that it has put into the vault and that no row names, as after a kill.

They are listed in a file, so that a purge of the job can delete them too. The list is not synced.
"""

import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pigcrawl.store.vault.vault import DIGEST, Vault


class LooseFiles:
    """The list of one running job's loose files. Threads may share it."""

    def __init__(self, vault: Vault, job_id: int) -> None:
        self._path, self._digests = _path(vault, job_id), listed(vault, job_id)
        self._turn = threading.Lock()

    def add(self, *digests: str) -> None:
        """List these files. Call it before they go into the vault, or lose their rows."""
        with self._turn, self._path.open("ab", buffering=0) as file:
            self._digests.update(digests)
            file.write("".join(f"{digest}\n" for digest in digests).encode())

    def committed(self, digests: Collection[str]) -> None:
        # The commit stands even if the disk is full now.
        with self._turn, suppress(OSError):
            if not self._digests.isdisjoint(digests):
                self._digests.difference_update(digests)
                self._path.unlink()
                if self._digests:
                    self._path.write_text("".join(f"{digest}\n" for digest in self._digests))


def listed(vault: Vault, job_id: int) -> set[str]:
    with suppress(FileNotFoundError):
        return set(DIGEST.findall(_path(vault, job_id).read_text(errors="replace")))
    return set()


def forget(vault: Vault, job_id: int) -> None:
    _path(vault, job_id).unlink(missing_ok=True)


def _path(vault: Vault, job_id: int) -> Path:
    return vault.incoming / f".loose-{job_id}"
