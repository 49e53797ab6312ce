"""Writing an archive: the site's files, its search index and the viewer."""

import json
import posixpath
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from pigcrawl import __version__
from pigcrawl.export import offline, sitemap
from pigcrawl.export.archive import markdown, originals, thumbnails, vendoring
from pigcrawl.export.archive.packing import Packer
from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import IS_OWN_PAGE, IS_PAGE, IS_WHOLE
from pigcrawl.export.work import CollectionSnapshot, ExportRun
from pigcrawl.search.indexing.archives import write_index
from pigcrawl.store.catalog import indexing
from pigcrawl.store.catalog.catalog import now, timestamp
from pigcrawl.store.chunking import chunks
from pigcrawl.viewer import packages
from pigcrawl.workers.processes import WorkerError

_README = """{title}

A copy of {site}, made by pigcrawl on {created:.10}.

To read it, open index.html in a web browser.
To search it too, and to see its pages with their scripts, run
`python3 serve.py` in this folder, and open the address that it prints.
That needs Python 3.11 or later, and nothing else.

html/          the pages and their styles, linked to each other, without their scripts
media/         pictures, recordings and linked files
markdown/      each page's content as text, unless that was left out
screenshots/   how each page looked, where one was taken
thumbnails/    small versions of the large pictures, named by the original's SHA-256
originals/     pages and styles as the server sent them, named by their SHA-256
replay.db      the response at each address, in SQLite
archive.db     the search index, in SQLite; its table `files` gives each address's file
metadata.json  what this is, and what could not be copied
"""


def name_for(site: str) -> str:
    return f"{names.legal(site)}-{now():%Y-%m-%d}"


def write(work: ExportRun, source: CollectionSnapshot, path: Path) -> None:
    """Write the archive. Python can run a file that ends in a zip, so a `.run` is a shebang, the tar.gz and a zip."""
    names.assign(work.plan, lambda item: ["media" if offline.is_media(item) else "html", *names.host_folder(item)])
    work.plan.change("name", _shared_names(work))
    is_run = work.order.path.name.lower().endswith(".run")
    with path.open("wb") as file, ThreadPoolExecutor(2) as threads:
        file.write(b"#!/usr/bin/env python3\n" * is_run)
        packer = Packer(file, name_for(work.site()), work.scratch, threads)
        for name, content in _contents(work, source):
            packer.add(name, content)
        # A copy of the collection's index would hold the words of other sites.
        viewer = dict(vendoring.files(write_index(work.scratch / packages.INDEX, _index_entries(work, source))))
        packer.add(packages.INDEX, work.scratch / packages.INDEX)
        for name, content in {"serve.py": vendoring.LAUNCHER.encode(), **viewer}.items():
            packer.add(name, content)
        packer.finish()
    if is_run:
        # The zip is made separately so that its offsets are small: Python 3.11 cannot import from a zip64.
        with zipfile.ZipFile(work.scratch / "viewer.zip", "w") as program:
            for name, code in {"__main__.py": vendoring.LAUNCHER.encode(), **viewer}.items():
                program.writestr(name, code)
        with path.open("ab") as file:
            file.write((work.scratch / "viewer.zip").read_bytes())
        path.chmod((mode := path.stat().st_mode) | (mode & 0o444) >> 2)


def _shared_names(work: ExportRun) -> Iterator[tuple[str, str]]:
    """Yield (URL, name) for each duplicate that can share an earlier file. A download keeps its own file name."""
    files = work.plan.each(IS_WHOLE, f"NOT {offline.IS_REWRITTEN}", by="sha256, name")
    for _, copies in groupby(files, attrgetter("sha256")):
        first: dict[tuple[str, str], str] = {}
        for item in copies:
            if (name := first.setdefault((posixpath.splitext(item.name)[1], item.file_name), item.name)) != item.name:
                yield item.url, name


def _index_entries(work: ExportRun, source: CollectionSnapshot) -> Iterator[tuple[str, str, indexing.UrlState]]:
    for some in chunks(work.each("indexing", "problem IS NULL", f"({IS_PAGE} AND is_part) IS NOT true"), 100):
        states = indexing.capture_states(source.connection, [item.capture or 0 for item in some])
        for item in some:
            for sighting in (state := states[item.capture or 0]).sightings:
                # A page may refer to an image by another spelling of its URL.
                sighting["url"] = found.url if (found := work.plan.get(sighting["url"])) else sighting["url"]
            yield item.url, item.name, state


def _contents(work: ExportRun, source: CollectionSnapshot) -> Iterator[tuple[str, bytes | Path]]:
    order = work.order
    yield from originals.files(work, source)
    pages = work.each("converting", IS_OWN_PAGE) if order.markdown else ()
    for page, text in work.process_content(markdown.of_page, pages):
        if isinstance(text, WorkerError):
            work.failed[f"the Markdown of {page.url}"], text = "unreadable", b"This page could not be converted.\n"
        yield names.beside(page, "markdown", ".md"), text
    for page, path in work.screenshots(source) if order.screenshots else ():
        work.plan.change("screenshot", [(page.url, path.suffix)])
        yield names.beside(page, "screenshots", path.suffix), path
    yield from thumbnails.files(work)
    yield from sitemap.index_pages(work, has_markdown=order.markdown)
    front, (first, last) = work.front_page(), work.plan.period()
    facts = {
        "format": packages.FORMAT,
        "software": f"pigcrawl {__version__}",
        "site": work.site(),
        "title": work.title(),
        "url": front and front.url,
        "front_page": front and front.name,
        "created": timestamp(now()),
        "first_captured": timestamp(first),
        "last_captured": timestamp(last),
        "pages": work.plan.count(IS_OWN_PAGE),
        "files": work.plan.count(IS_WHOLE, f"NOT {IS_PAGE}"),
        "screenshots": work.plan.count("screenshot IS NOT NULL"),
        "with_signed_in": bool(work.plan.count("signed_in")),
        "failed": work.failures(),
    }
    yield packages.METADATA, json.dumps(facts, indent=2, ensure_ascii=False).encode()
    yield "README.txt", _README.format(**facts).encode()
