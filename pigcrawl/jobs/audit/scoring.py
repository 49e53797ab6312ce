"""Comparing a replay's text and screenshot with the crawl's. This runs in a worker process."""

import io
import re
from collections import Counter
from pathlib import Path
from typing import Any

from PIL import Image, ImageChops
from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract.formats import RENDERED
from pigcrawl.extract.html import text
from pigcrawl.extract.html.page import read_page

# Screenshots are compared in squares of so many pixels. Colours that are no further apart than `_NOISE` are the same.
_SQUARE, _NOISE = 8, 6


def text_match(expected: str, original: Path | None, snapshot: bytes, url: str, dismissed: str) -> float | None:
    """The share of the `expected` words that the replay's `snapshot` has.

    `original` is the page as the server sent it, if the words are from there: those in a `<noscript>` do not count.
    """
    wanted = _words(expected)
    if original:
        for node in LexborHTMLParser(text.decode(original.read_bytes())[1]).css("noscript"):
            wanted -= _words(node.text(separator=" "))
    shown = _words(f"{read_page(snapshot, url, RENDERED).text} {dismissed}")
    return round((wanted & shown).total() / wanted.total(), 3) if wanted else None


def screenshot_match(crawled: Path, replayed: bytes) -> tuple[float, bytes | None]:
    """The share of squares that are the same, and the replay's screenshot as WebP if any is not.

    Squares that are plain and the same do not count, or an empty page would match most others well.
    """
    images = [Image.open(each).convert("RGB") for each in (crawled, io.BytesIO(replayed))]
    small = [image.reduce(_SQUARE) for image in images]
    size = max(image.width for image in small), max(image.height for image in small)
    first, second = (_padded(image, size, image.getpixel((0, image.height - 1))) for image in small)
    different = _above_noise(ImageChops.difference(first, second))
    if not (count := different.histogram()[255]):
        return 1.0, None
    for grey in (image.convert("L") for image in images):
        edges = ImageChops.difference(grey, ImageChops.offset(grey, 1)).reduce(_SQUARE)
        different = ImageChops.lighter(different, _above_noise(_padded(edges, size, 0)))
    images[1].save(webp := io.BytesIO(), "WEBP", quality=60, method=0)
    return round(1 - count / different.histogram()[255], 3), webp.getvalue()


def _words(written: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", written))


def _padded(image: Image.Image, size: tuple[int, int], colour: Any) -> Image.Image:
    padded = Image.new("RGB", size, colour)
    padded.paste(image)
    return padded


def _above_noise(difference: Image.Image) -> Image.Image:
    red, green, blue = difference.split()
    return ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda value: 255 * (value > _NOISE))
