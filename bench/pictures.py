"""Score search by image, and the folding of copies, on the GIMP manual. Usage: python bench/pictures.py [SEED]

Each image that is larger than an icon is stored with one resized or recompressed copy, and searched for with another.
It exits with 1 if search finds fewer than `LEAST_FOUND` of the images, or if two different images are folded.
"""

import hashlib
import io
import random
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from nginx import serve
from PIL import Image

from pigcrawl import Collection

PICTURES = Path("/usr/share/gimp/2.0/help/en/images")
SCALES = (0.3, 0.5, 0.75, 1)
FORMATS = (("JPEG", 40), ("JPEG", 60), ("JPEG", 85), ("WEBP", 75), ("PNG", None))
FILTERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)
LEAST_FOUND = 0.95
#: Model-labelled: the manual itself has these images more than once, at another size or quality.
REPEATED = [
    {"2zinnias.png", "compose-channels-ex1.jpg"},
    {"artistic-taj-predator.jpg", "predator-pixelize4.png"},
    {"taj_orig.jpg", "taj_orig.png", "taj_orig_2.png"},
    {"colors-desaturate-original-sunflower.png", "remove-holes-ex3.png"},
    {f"quickie-jpeg-{name}.jpg" for name in ("010", "040", "070", "100", "example")},
]


def originals():
    """Return the images that are larger than icons, without exact duplicates of their pixels."""
    found = {}
    for path in sorted(path for path in PICTURES.rglob("*") if path.suffix in (".png", ".jpg")):
        with Image.open(path) as image:
            if max(image.size) > 64 and min(image.size) > 12:
                found.setdefault(hashlib.sha256(image.convert("RGBA").tobytes()).digest(), path)
    return list(found.values())


def copy_of(path, chance):
    """Return a resized or recompressed copy that is still larger than an icon. A JPEG gets a white background."""
    with Image.open(path) as file:
        image = file.convert("RGBA")
    scale = max(chance.choice(SCALES), 65 / max(image.size), 13 / min(image.size))
    image = image.resize((round(image.width * scale), round(image.height * scale)), chance.choice(FILTERS))
    (format, quality), saved = chance.choice(FORMATS), io.BytesIO()
    if format == "JPEG" or image.getextrema()[3][0] == 255:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    image.save(saved, format, quality=quality)
    return saved.getvalue()


def numbers(result):
    """For each copy in a search result, return the number of its original."""
    return [int(url.rpartition("/")[2].partition("-")[0]) for url in (result.url, *(c["url"] for c in result.copies))]


def main(seed=1):
    paths, chance = originals(), random.Random(int(seed))
    with tempfile.TemporaryDirectory() as site, tempfile.TemporaryDirectory() as home, Collection(home) as collection:
        for number, path in enumerate(paths):
            Path(site, f"{number}-original").write_bytes(path.read_bytes())
            Path(site, f"{number}-copy").write_bytes(copy_of(path, chance))
        Path(site, "index.html").write_text("".join(f"<img src={path.name}>" for path in sorted(Path(site).iterdir())))
        with serve(site) as served:
            collection.crawl(served.url + "index.html", mode="images", other_sites=False)
        groups = [numbers(result) for result in collection.search(type="image", limit=2 * len(paths))]
        found = first = 0
        for number, path in enumerate(paths):
            results = [numbers(result) for result in collection.search(like=copy_of(path, chance))]
            found += any(number in result for result in results)
            first += bool(results) and number in results[0]
    apart = sum(len(set(group)) for group in groups) - len(paths)
    mixed = {pair for group in groups for pair in combinations(sorted(set(group)), 2)}
    mixed = {pair for pair in mixed if not any({paths[n].name for n in pair} <= names for names in REPEATED)}
    print(f"{len(paths):,} images. --like finds {found / len(paths):.1%}, and {first / len(paths):.1%} first.")
    print(f"Folded with their copy: {1 - apart / len(paths):.1%}. Pairs of different images folded: {len(mixed)}")
    for pair in sorted(mixed):
        print(" ", *(paths[number].relative_to(PICTURES) for number in pair))
    return found < LEAST_FOUND * len(paths) or bool(mixed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
