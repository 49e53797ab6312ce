"""Reads an image's size and fingerprint. The imports are lazy, so that only a worker process loads Pillow."""

from pathlib import Path

from pigcrawl.extract.formats import SVG

#: The limit on processor time for one image.
SECONDS = 10


def read_size(source: bytes | Path, mime: str) -> tuple[int, int] | None:
    from pigcrawl.extract.images.dimensions import dimensions

    return dimensions(source, mime)


def read_image(source: bytes | Path, mime: str) -> tuple[tuple[int, int] | None, bytes]:
    """The image's width and height, and its fingerprint."""
    from pigcrawl.extract.images.fingerprints import fingerprint

    return read_size(source, mime), b"" if mime == SVG.mime else fingerprint(source)
