"""An image's width and height, read from its header."""

import io
import re
import warnings
from pathlib import Path

from PIL import ExifTags, Image

_SVG_TAG = re.compile(rb"<(?:\w+:)?svg\s[^>]*")
_LENGTH = rb"""\s%s\s*=\s*["']\s*(\d{1,9}(?:\.\d+)?)(?:px)?\s*["']"""
_VIEW_BOX = re.compile(rb"""viewBox\s*=\s*["']\s*(?:[-\d.e]+[\s,]+){2}(\d{1,9}(?:\.\d+)?)[\s,]+(\d{1,9}(?:\.\d+)?)""")
QUARTER_TURNS = (5, 6, 7, 8)


def dimensions(source: bytes | Path, mime: str) -> tuple[int, int] | None:
    """The size in pixels as a browser shows it; None if the file is damaged or Pillow cannot read its format."""
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        if mime == "image/svg+xml":
            return _svg(file.read(65536))
        # No pixel is decoded, so an image of any size is safe to open.
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
                turned = mime == "image/jpeg" and image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
                return (image.height, image.width) if turned else image.size
        except Exception:  # Each of Pillow's readers has its own errors for a damaged file.
            return None
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _svg(head: bytes) -> tuple[int, int] | None:
    if not (tag := _SVG_TAG.search(head)):
        return None
    width, height = (re.search(_LENGTH % name, tag[0]) for name in (b"width", b"height"))
    if width and height:
        return round(float(width[1])), round(float(height[1]))
    box = _VIEW_BOX.search(tag[0])
    return (round(float(box[1])), round(float(box[2]))) if box else None
