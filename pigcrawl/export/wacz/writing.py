"""Writing a WACZ from a plan."""

import shutil
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import IO

from pigcrawl import __version__
from pigcrawl.export import warc
from pigcrawl.export.wacz import spellings
from pigcrawl.export.wacz.index import CdxjIndex
from pigcrawl.export.wacz.package import WaczFile, json_line
from pigcrawl.export.work import CollectionSnapshot, ExportRun
from pigcrawl.store.catalog.catalog import now

_WARC = "data.warc.gz"


def write(work: ExportRun, source: CollectionSnapshot, path: Path) -> None:
    with (
        zipfile.ZipFile(path, "w") as archive,
        closing(CdxjIndex(work.scratch / "index.db", _WARC)) as index,
        (work.scratch / "pages").open("w+b") as pages,
    ):
        package = WaczFile(archive)
        with package.member(f"archive/{_WARC}") as file:
            writer = warc.CaptureWriter(work, source, file, _WARC)
            _write_captures(work, writer, index, pages)
            for url, stored in spellings.missing(work, source, index):
                index.add(writer.spelling(url, stored))
        index.write(package)
        with package.member("pages/pages.jsonl") as file:
            pages.seek(0)
            shutil.copyfileobj(pages, file)
        facts = {"title": work.title(), "created": _moment(now()), "software": f"pigcrawl {__version__}"}
        if (front := work.front_page()) and front.seen:
            facts |= {"mainPageUrl": front.url, "mainPageDate": _moment(front.seen)}
        package.describe(facts)


def _write_captures(work: ExportRun, writer: warc.CaptureWriter, index: CdxjIndex, pages: IO[bytes]) -> None:
    pages.write(json_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}))
    for entry in writer.captures():
        if isinstance(entry, warc.IndexEntry):
            index.add(entry)
            work.plan.note_used(filter(None, [entry.location]))
        else:
            capture = entry.capture
            page = {"id": str(capture.id), "url": capture.url, "ts": _moment(entry.seen)}
            pages.write(json_line(page | {"title": capture.title or capture.url}))


def _moment(time: datetime) -> str:
    return f"{time.isoformat(timespec='seconds')}Z"
