"""Making a screenshot small, with no loss that one would see."""

import io
from pathlib import Path

from PIL import Image

# With more colours than this, a page has photographs or gradients.
_MOST_COLOURS = 8192
# A palette will do if it moves no more than so many pixels by more than so many levels.
_FEW_PIXELS, _SLIGHT = 2000, 8
_WEBP = {"quality": 85, "method": 2}

Colour = tuple[int, ...]


def shrunk(png: bytes) -> bytes:
    """A PNG with a palette if the page is text and flat colours, and else a WebP."""
    image: Image.Image = Image.open(io.BytesIO(png))
    image = image if image.mode == "RGB" else image.convert("RGB")
    if indexed := _with_a_palette(image):
        indexed.save(saved := io.BytesIO(), "PNG", compress_level=3)
    else:
        image.save(saved := io.BytesIO(), "WEBP", **_WEBP)
    return min(saved.getvalue(), png, key=len)


def size_of(screenshot: bytes) -> tuple[int, int]:
    return Image.open(io.BytesIO(screenshot)).size


def as_png(path: Path) -> bytes:
    with Image.open(path) as image:
        image.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def _with_a_palette(image: Image.Image) -> Image.Image | None:
    """The commonest colours stay exact. Pillow's own quantizers are slow, or merge a light grey box with white."""
    if not (counted := image.getcolors(_MOST_COLOURS)):
        return None
    colours: list[tuple[int, Colour]] = sorted(counted, reverse=True)  # type: ignore[arg-type]
    # Pillow maps a pixel by the first six bits of each level, so the palette has one colour for each such cell.
    by_cell: dict[Colour, Colour] = {}
    for _, colour in colours:
        if len(by_cell) < 256:
            by_cell.setdefault(tuple(level & 0xFC for level in colour), colour)
    (cells := Image.new("P", (1, 1))).putpalette([level for cell in by_cell for level in cell])

    def mapped(original: Image.Image) -> Image.Image:
        indexed = original.quantize(palette=cells, dither=Image.Dither.NONE)
        indexed.putpalette([level for colour in by_cell.values() for level in colour])
        return indexed

    before = bytes(level for _, colour in colours for level in colour)
    after = mapped(Image.frombytes("RGB", (len(colours), 1), before)).convert("RGB").tobytes()
    moved = {position // 3 for position in range(len(before)) if abs(before[position] - after[position]) > _SLIGHT}
    return mapped(image) if sum(colours[number][0] for number in moved) <= _FEW_PIXELS else None
