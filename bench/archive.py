"""Export a small and a large site, and serve each archive: memory, time, and the wait for the first page.

Usage: python bench/archive.py [GIGABYTES]. It needs four times that much room in the temporary folder, and Linux.
"""

import io
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from measuring import PIGCRAWL, export, megabytes
from nginx import serve
from PIL import Image

from pigcrawl import Collection

WORDS = Path("/usr/share/doc/postgresql-doc-15/html/sql-select.html")
#: Pages for each gigabyte. Their photographs are half of the bytes, and one video is the other half.
PAGES = 2500


def make_site(folder, gigabytes):
    chance, count = random.Random(1), round(PAGES * gigabytes)
    words = re.findall(r"\b[a-z]{3,}\b", WORDS.read_text())
    folder.mkdir()
    for number in range(count):
        Image.frombytes("RGB", (64, 48), chance.randbytes(64 * 48 * 3)).resize((640, 480)).save(
            photograph := io.BytesIO(), "JPEG"
        )
        padding = chance.randbytes(500_000_000 // PAGES - photograph.tell())
        (folder / f"{number}.jpg").write_bytes(photograph.getvalue() + padding)
        text = "".join(f"<p>{' '.join(chance.choices(words, k=80))}</p>" for _ in range(8))
        (folder / f"{number}.html").write_text(f"<h1>Page {number}</h1><img src={number}.jpg alt=Heron>{text}")
    with (folder / "film.mp4").open("wb") as film:
        film.write(b"\0\0\0\x18ftypmp42")
        film.writelines(chance.randbytes(1_000_000) for _ in range(round(500 * gigabytes)))
    links = "".join(f"<a href={number}.html>{number}</a> " for number in range(count))
    (folder / "index.html").write_text(f"<video src=film.mp4></video>{links}")


def view(name, command):
    started = time.perf_counter()
    with subprocess.Popen([*command, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            origin = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            get = lambda path: build_opener(ProxyHandler({})).open(origin + path)  # noqa: E731
            page = "/" + re.search(r'href="(html/[^"]*/1\.html)"', get("/").read().decode())[1]
            assert b"Page 1" in get(page).read()
            assert get(page.replace("html/", "media/").replace(".html", ".jpg")).read()
            first = time.perf_counter() - started
            assert b"<figure>" in get("/?q=heron&type=image").read()
            searched = time.perf_counter() - started
            film, peak = get(page.replace("html/", "media/").replace("1.html", "film.mp4")), 0
            while film.read(2**22):
                peak = max(peak, megabytes(server.pid))
            print(
                f"  {name}: a page with its image after {first:.1f} s, a search after {searched:.1f} s, {peak:.0f} MB"
            )
        finally:
            server.terminate()


def main(largest="2"):
    for gigabytes in (float(largest) / 10, float(largest)):
        with tempfile.TemporaryDirectory() as name, Collection(name) as collection:
            make_site(Path(name, "site"), gigabytes)
            with serve(Path(name, "site")) as site:
                job = collection.crawl(site.url, screenshots=False, other_sites=False, allow_traps="all")
            print(f"{job.counts['page']:,} pages, {job.counts['image']:,} images and {job.counts['video']} video")
            export(name, "wacz", Path(name, "a.wacz"))
            Path(name, "a.wacz").unlink()
            export(name, "archive", archive := Path(name, "a.run"))
            view("pigcrawl serve", [PIGCRAWL, "serve", archive])
            view("python3 a.run", [sys.executable, "-I", "-S", archive])


if __name__ == "__main__":
    main(*sys.argv[1:])
