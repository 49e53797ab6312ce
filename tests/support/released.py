"""The collection that a release has written: see `scripts/release_fixture.py`."""

import tarfile
from contextlib import suppress
from pathlib import Path

from support.crawls import wait_for
from support.server import Site

#: Its URLs name this port, which is below those that the system hands out.
PORT = 28585
ORIGIN = f"http://127.0.0.1:{PORT}"


def unpack(folder):
    """Gives `folder` the collection `home` and the archive `birds.run`."""
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "released-585cedb.tar.xz") as packed:
        packed.extractall(folder)


def its_site():
    """An empty site at the collection's URLs, once no other test has the port."""
    opened = []

    def is_open():
        with suppress(OSError):
            opened.append(Site(port=PORT))
        return opened

    wait_for(is_open, 0.2)
    return opened[0]
