"""Thumbnails of images, for a grid."""

import io
from functools import partial
from pathlib import Path

from PIL import Image, ImageOps

from pigcrawl.extract.images.decoding import decoded, made_from

#: The image types that every browser can show.
DISPLAYABLE_IMAGES = frozenset(
    f"image/{name}" for name in ("png", "apng", "jpeg", "gif", "webp", "avif", "bmp", "x-icon", "svg+xml")
)
#: An image of at most this size is its own thumbnail.
SMALL_BYTES = 60_000
#: Twice a tile's size, for dense screens.
BOX = (720, 400)
# The greatest ratio of height to width. A taller image, such as a page's screenshot, is cropped to its top.
_TALLEST = 2


def thumbnail(source: bytes | Path, box: tuple[int, int] = BOX) -> bytes:
    """A WebP thumbnail. Empty if the file is damaged, too large, or of another format."""
    # A browser shows as much as there is of a file that is cut short.
    return made_from(source, partial(_shrunk, box=box), even_if_cut=True)


def _shrunk(image: Image.Image, box: tuple[int, int]) -> bytes:
    image.draft(None, (box[1], box[1]))
    # An ICC profile fits one colour space, and CMYK and greyscale are about to be converted.
    profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA", "P") else None
    image = ImageOps.exif_transpose(decoded(image))
    if image.height > _TALLEST * image.width:
        image = image.crop((0, 0, image.width, max(image.width * _TALLEST, min(image.height, box[1]))))
    image.thumbnail(box)
    image.save(saved := io.BytesIO(), "WEBP", quality=82, method=2, icc_profile=profile)
    return saved.getvalue()
