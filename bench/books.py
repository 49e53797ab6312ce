"""Export a manual as books, and check the EPUB. Usage: python bench/books.py FOLDER, where the books are left."""

import shutil
import subprocess
import sys
from pathlib import Path

from measuring import export
from nginx import serve

from pigcrawl import Collection

MANUAL = "/usr/share/doc/postgresql-doc-15/html"


def main(folder, manual=MANUAL):
    with serve(manual) as site, Collection(folder) as collection:
        collection.crawl(site.url, screenshots=False, other_sites=False)
    for kind, name in (("epub", "book.epub"), ("markdown", "book.md"), ("pdf", "book.pdf")):
        export(folder, kind, Path(folder, name))
    subprocess.run(["java", "-jar", shutil.which("epubcheck"), Path(folder, "book.epub")], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
