"""Image fingerprints, which stay nearly the same when an image is resized or recompressed."""

import math
import operator
import statistics
import struct
import zlib
from pathlib import Path
from typing import NamedTuple, Self

from PIL import ExifTags, Image, ImageChops, ImageFilter, ImageOps, ImageStat

from pigcrawl.extract.images.decoding import decoded, made_from
from pigcrawl.extract.images.dimensions import QUARTER_TURNS

#: The width and height of the square thumbnails, in pixels.
FINEST, FINE, COARSE = 64, 32, 16

# An image is first shrunk by halves, as long as this many pixels remain on each side.
_WORKING = 256
_USUAL_STEP = 6
_WAVES = [[math.cos(math.pi * (n + 0.5) * k / COARSE) for n in range(COARSE)] for k in range(1, 9)]
_PACKED = struct.Struct(f"!qIIII?ff{FINE**2}s{2 * COARSE**2}s{COARSE**2}s")


class Fingerprint(NamedTuple):
    """A summary of an image, for finding its near duplicates."""

    #: The perceptual hash: for 64 of the lowest spatial frequencies, whether each is above their median.
    hash: int
    width: int
    height: int
    #: Checksums of the decoded pixels, and of how they were compressed.
    pixels: int
    encoding: int
    is_animated: bool
    #: The step to which compression rounded the coarsest details: 0 if it is lossless, and 13 for a JPEG of quality 50.
    step: float
    #: How much neighbouring pixels differ.
    grain: float
    #: Thumbnails with one byte per pixel. The brightness is of size FINE; the two hues and the opacity are COARSE.
    brightness: bytes
    hues: bytes
    opacity: bytes
    #: The brightness at size FINEST, which shows changed lettering. Empty for a small image.
    detail: bytes

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls._make((*_PACKED.unpack_from(packed), packed[_PACKED.size :]))

    def pack(self) -> bytes:
        return _PACKED.pack(*self[:-1]) + self.detail

    @property
    def is_blank(self) -> bool:
        half = COARSE**2
        return all(max(band) - min(band) <= 2 for band in (self.brightness, self.hues[:half], self.hues[half:]))


def fingerprint(source: bytes | Path) -> bytes:
    """The image's fingerprint, packed for the catalog. Empty if it is damaged, too large, or of another format."""
    return made_from(source, lambda image: _take(image).pack())


def _take(image: Image.Image) -> Fingerprint:
    width, height = image.size
    # Pillow applies a TIFF's orientation itself.
    turn = None if image.format == "TIFF" else image.getexif().get(ExifTags.Base.Orientation)
    encoding, step = _compression(image)
    # A camera's JPEG may hold a second image, which no browser shows.
    is_animated = image.format != "MPO" and getattr(image, "is_animated", False)
    factor = 2 ** max(0, (min(width, height) // _WORKING).bit_length() - 1)
    image, box, pixels = _shrunk(image, factor)
    if turn in QUARTER_TURNS:
        width, height = height, width

    opacity = Image.new("L", (COARSE, COARSE), 255)
    if image.mode == "RGBA":
        opacity = image.getchannel("A").resize(opacity.size, box=box)
        image = _flattened(image)
    grey = image.convert("L")
    grain = ImageStat.Stat(ImageChops.difference(grey, grey.filter(ImageFilter.BoxBlur(1)))).rms[0]
    brightness, *hues = _upright(image.resize((FINE, FINE), box=box), turn).convert("YCbCr").split()
    coarse_hues = b"".join(band.resize(opacity.size).tobytes() for band in hues)
    detail = (
        _upright(grey.resize((FINEST, FINEST), box=box), turn).tobytes() if min(width, height) >= 3 * FINEST else b""
    )
    thumbnails = brightness.tobytes(), coarse_hues, _upright(opacity, turn).tobytes(), detail
    return Fingerprint(_hash(brightness), width, height, pixels, encoding, is_animated, step, grain, *thumbnails)


def _compression(image: Image.Image) -> tuple[int, float]:
    tables = getattr(image, "quantization", {})
    if 0 in tables:
        step = statistics.mean(tables[0][place] for place in (0, 1, 8))
    else:
        # WebP and AVIF do not say how strongly they are compressed.
        step = _USUAL_STEP if image.format in ("WEBP", "AVIF") else 0
    return zlib.crc32(repr((image.format, image.mode, tables)).encode()), step


def _shrunk(image: Image.Image, factor: int) -> tuple[Image.Image, tuple[float, float, float, float], int]:
    """The reduced image as RGB or RGBA, the box that it fills (its last pixel may be a fraction), and a checksum."""
    width, height = image.size
    _, drafted = image.draft(None, (width // factor, height // factor)) or (None, (0, 0, width, height))
    image = decoded(image)
    pixels = zlib.crc32(image.tobytes())
    rest = round(factor * drafted[2] / width)
    return image.reduce(rest) if rest > 1 else image, (0, 0, width / factor, height / factor), pixels


def _flattened(image: Image.Image) -> Image.Image:
    """Remove transparency: on white, as a JPEG of the image would be, or on black if the image itself is white."""
    for background in ("white", "black"):
        flat = Image.alpha_composite(Image.new("RGBA", image.size, background), image)
        if ImageStat.Stat(flat.convert("L")).extrema[0][0] < 224:
            break
    return flat.convert("RGB")


def _upright(thumbnail: Image.Image, turn: int | None) -> Image.Image:
    if turn in (None, 1):
        return thumbnail
    thumbnail.info.clear()
    thumbnail.getexif()[ExifTags.Base.Orientation] = turn
    return ImageOps.exif_transpose(thumbnail)


def _hash(brightness: Image.Image) -> int:
    levels = brightness.reduce(FINE // COARSE).tobytes()
    # Floats multiply faster with floats.
    rows = [list(map(float, levels[start : start + COARSE])) for start in range(0, len(levels), COARSE)]
    across = [[sum(map(operator.mul, row, wave)) for row in rows] for wave in _WAVES]
    amounts = [sum(map(operator.mul, column, wave)) for column in across for wave in _WAVES]
    # In a symmetric image most coefficients are zero apart from noise, which must not decide the bits.
    limit = statistics.median(amounts) + 16
    bits = sum((amount > limit) << bit for bit, amount in enumerate(amounts))
    return int.from_bytes(bits.to_bytes(8), signed=True)
