"""Decoding a crawled image, within limits."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageFile

#: An image with more pixels is not decoded. A large JPEG is decoded at a fraction of its size, and counts as that.
MAX_PIXELS = 64_000_000

# Pillow's other readers are less hardened, and one of them runs Ghostscript.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF", "ICO")


def made_from(source: bytes | Path, make: Callable[[Image.Image], bytes], *, even_if_cut: bool = False) -> bytes:
    """Open the image and return `make(image)`. Empty if the file is damaged, too large, or of another format."""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    # Pillow has this only as a global, which WeasyPrint turns on when it is imported.
    before, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, even_if_cut
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=_FORMATS) as image:
            return make(image)
    except Exception:  # Each of Pillow's readers has its own errors for a damaged file.
        return b""
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = before


def decoded(image: Image.Image) -> Image.Image:
    """The image, loaded as RGB or RGBA. Raises ValueError if it is too large."""
    if image.width * image.height > MAX_PIXELS:
        raise ValueError("too large")
    if image.mode.startswith("I;16"):
        image = image.point(lambda level: level / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image.load()
    return image if image.mode == mode else image.convert(mode)
