"""A collection that an earlier release wrote: see `scripts/release_fixture.py`."""

import tarfile
from contextlib import suppress
from pathlib import Path

from support.crawls import wait_for
from support.server import Site

#: The port in the collection's URLs. It is below the range from which the system assigns free ports.
PORT = 28585
ORIGIN = f"http://127.0.0.1:{PORT}"


def unpack(folder):
    """Unpack the collection `home` and the archive `birds.run` into `folder`."""
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "released-585cedb.tar.xz") as packed:
        packed.extractall(folder)


def its_site():
    """Start an empty site at the collection's origin, waiting until no other test is using the port."""
    opened = []

    def is_open():
        with suppress(OSError):
            opened.append(Site(port=PORT))
        return opened

    wait_for(is_open, 0.2)
    return opened[0]
