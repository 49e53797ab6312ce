"""What a crawl reads from a picture. Only the worker that is called loads Pillow."""

from pathlib import Path

from pigcrawl.extract.formats import SVG

#: Of processor time for one picture.
SECONDS = 10


def read_size(source: bytes | Path, mime: str) -> tuple[int, int] | None:
    from pigcrawl.extract.images.dimensions import dimensions

    return dimensions(source, mime)


def read_picture(source: bytes | Path, mime: str) -> tuple[tuple[int, int] | None, bytes]:
    """Its size, and its fingerprint."""
    from pigcrawl.extract.images.fingerprints import fingerprint

    return read_size(source, mime), b"" if mime == SVG.mime else fingerprint(source)
