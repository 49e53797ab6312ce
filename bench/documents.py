"""Compare a manual's PDF with its HTML edition. Usage: python bench/documents.py [PDF HTML_FILE...]

The default is the Debian Reference, from the package debian-reference-en.
"""

import re
import sys
import time
from collections import Counter
from pathlib import Path

from pigcrawl.extract.documents import reading
from pigcrawl.extract.html.page import read_page

REFERENCE = Path("/usr/share/debian-reference")


def words(text):
    return Counter(re.findall(r"[^\W_]+", text.lower()))


def without_menus(path):
    """The HTML edition repeats its table of contents in each chapter."""
    page = read_page(path.read_bytes(), "http://a.test/")
    menus = set(page.outline["boilerplate"])
    return "\n".join(line for number, line in enumerate(page.text.split("\n")) if number not in menus)


def main(pdf=REFERENCE / "debian-reference.en.pdf", *pages):
    started = time.process_time()
    text = reading.read(Path(pdf), "application/pdf", "http://a.test/a.pdf").fields()["text"]
    seconds, found = time.process_time() - started, words(text)
    pages = map(Path, pages) if pages else REFERENCE.glob("*.en.html")
    wanted = sum((words(without_menus(page)) for page in pages), Counter())
    print(f"{text.count(chr(12)) + 1} pages in {seconds:.2f} s")
    print(f"distinct words: {len(wanted.keys() & found.keys()) / len(wanted):.3f} of {len(wanted):,}")
    print(f"with repeats: {(wanted & found).total() / wanted.total():.3f} of {wanted.total():,}")


if __name__ == "__main__":
    main(*sys.argv[1:])
