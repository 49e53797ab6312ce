"""Sites that the benchmarks generate, with text from three manuals."""

import gzip
import html
import io
import random
from functools import cache
from pathlib import Path

from PIL import Image
from selectolax.lexbor import LexborHTMLParser

MANUALS = [Path("/usr/share/doc", name) for name in ("postgresql-doc-15/html", "python3.11/html", "sqlite3")]


@cache
def real_text():
    """Return the manuals' headings and their paragraphs."""
    headings, paragraphs = [], []
    for path in sorted(path for manual in MANUALS for path in manual.rglob("*.html")):
        tree = LexborHTMLParser(path.read_text(errors="replace"))
        headings += (" ".join(node.text().split()) for node in tree.css("h1, h2, h3"))
        paragraphs += (text for node in tree.css("p") if len(text := " ".join(node.text().split())) > 80)
    return headings, paragraphs


def write_real_pages(data, site, sets=("articles", "products")):
    """Unpack the pages of some test sets into a new folder, and return their names."""
    site.mkdir()
    for number, path in enumerate(path for name in sets for path in sorted(data.glob(f"{name}/html/*"))):
        (site / f"{number}.html").write_bytes(gzip.decompress(path.read_bytes()))
    return sorted(path.name for path in site.iterdir())


def picture(chance, size, *, with_grain=False):
    """Return a random JPEG. With grain, it has as many bytes as a photograph."""
    image = Image.frombytes("RGB", (8, 6), chance.randbytes(144)).resize(size)
    if with_grain:
        small = size[0] // 3, size[1] // 3
        image = Image.blend(
            image, Image.frombytes("L", small, chance.randbytes(small[0] * small[1])).resize(size).convert("RGB"), 0.12
        )
    image.save(file := io.BytesIO(), "JPEG", quality=85 if with_grain else 75)
    return file.getvalue()


def write_gallery(site, pages=100, each=30):
    """Write pages of captioned photographs, at 800 by 600 pixels."""
    chance, (headings, _) = random.Random(1), real_text()
    (site / "index.html").write_text("".join(f"<a href={page}.html>Album {page}</a> " for page in range(pages)))
    for page in range(pages):
        parts = [f"<!doctype html><meta charset=utf-8><title>Album {page}</title>"]
        for number in range(page * each, (page + 1) * each):
            (site / f"{number}.jpg").write_bytes(picture(chance, (800, 600), with_grain=True))
            alt, caption = (html.escape(chance.choice(headings)) for _ in range(2))
            parts.append(f'<figure><img src={number}.jpg alt="{alt}"><figcaption>{caption}</figcaption></figure>')
        (site / f"{page}.html").write_text("".join(parts))
