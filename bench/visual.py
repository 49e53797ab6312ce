"""How often a caption finds its photograph, on a site with no words. Usage: python bench/visual.py FOLDER [MODEL]

FOLDER holds the photographs and `captions.json`, which has a list of `captions` under each file's name. The script
exits with 1 if fewer than `LEAST` of the captions have their photograph among the visual ranker's first five.
"""

import hashlib
import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from nginx import serve

from pigcrawl import Collection

LEAST = 0.95


def write_site(folder, site):
    """Write a page of the photographs, named by number. Returns each caption with its photograph's SHA-256."""
    photos, captions, tags = json.loads((folder / "captions.json").read_text()), [], []
    for number, (name, about) in enumerate(photos.items()):
        copy = shutil.copy(folder / name, site / f"{number}{Path(name).suffix}")
        tags.append(f'<img src="{copy.name}">')
        captions += [(caption, hashlib.sha256(copy.read_bytes()).hexdigest()) for caption in about["captions"]]
    (site / "index.html").write_text("".join(tags))
    return captions


def recall(collection, captions, ranker):
    """The shares of the captions whose photograph is first, and among the first five."""
    found = [[result.sha256 for result in collection.search(text, ranker=ranker, limit=5)] for text, _ in captions]
    pairs = list(zip(captions, found, strict=True))
    return [statistics.mean(wanted in digests[:first] for (_, wanted), digests in pairs) for first in (1, 5)]


def main(folder, model=None):
    with tempfile.TemporaryDirectory() as site, tempfile.TemporaryDirectory() as home, Collection(home) as collection:
        captions = write_site(Path(folder), Path(site))
        with serve(site) as served:
            collection.crawl(served.url + "index.html", mode="images", other_sites=False)
        start = time.process_time()
        count = collection.embed_pictures(model)
        print(f"{count} photographs, {(time.process_time() - start) / count:.2f} s of processor time each")
        scores = {}
        for ranker in ("bm25", "visual", "hybrid"):
            start = time.process_time()
            first, scores[ranker] = recall(collection, captions, ranker)
            each = (time.process_time() - start) / len(captions)
            print(f"{ranker:<7} of {len(captions)}: first {first:.1%}, in five {scores[ranker]:.1%}, {each:.2f} s each")
    return scores["visual"] < LEAST


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]) if sys.argv[1:] else __doc__)
