"""Noticing that a collection's disk is about to be full."""

import shutil
from pathlib import Path

from pigcrawl.errors import StorageError
from pigcrawl.store.home import Home
from pigcrawl.store.wording import size

# The space to leave free is the lesser of these: bytes, and a share of the disk.
_RESERVE, _RESERVED_SHARE = 256 * 2**20, 0.05


class DiskSpaceCheck:
    """A watch on the free space of a collection's disks. `reserve` is the bytes to leave free, if not the default."""

    def __init__(self, home: Home, reserve: int | None) -> None:
        self._folders, self._reserve = (home.transit if home.vault_url else home.vault, home.catalog.parent), reserve
        self._free: dict[Path, int] = {}

    def check(self) -> None:
        """Raise StorageError if using twice as much space as since the last check would cut into the reserve."""
        for folder in self._folders:
            total, _, free = shutil.disk_usage(folder)
            used, self._free[folder] = max(0, self._free.get(folder, free) - free), free
            if free - 2 * used < (min(_RESERVE, total * _RESERVED_SHARE) if self._reserve is None else self._reserve):
                raise StorageError(f"the disk of {folder} is nearly full, with {size(free)} free")
