"""The `mirror` format: a folder that a browser can open from `file://`."""

import json
from collections import Counter
from pathlib import Path

from pigcrawl.export import offline, sitemap
from pigcrawl.export.output import ASSET_MANIFEST, MANIFEST, put
from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import IS_FILE, IS_PAGE
from pigcrawl.export.work import ExportRun
from pigcrawl.store.catalog.catalog import timestamp


def write(work: ExportRun, folder: Path) -> None:
    names.assign(work.plan)
    for item, content in offline.files(work):
        put(folder, item.name, content)
    for name, content in sitemap.index_pages(work):
        put(folder, name, content)
    _manifest(work, folder / MANIFEST, "pages", "localHtmlPath", IS_PAGE)
    _manifest(work, folder / ASSET_MANIFEST, "assets", "localPath", f"NOT {IS_PAGE}")


def _manifest(work: ExportRun, path: Path, list_name: str, path_name: str, condition: str) -> None:
    """Write a manifest one row at a time, so that memory use does not grow with the site."""
    counts = Counter({"total": 0, "ok": 0, "failed": 0})
    with path.open("w") as file:
        file.write(f'{{"{list_name}": [')
        for number, item in enumerate(work.plan.each(IS_FILE, condition)):
            status = "failed" if item.problem else "ok"
            row = {"url": item.url, "status": status, "depth": item.depth, "discoveredOrder": number}
            row |= {path_name: None if item.problem else item.name, "reason": item.problem, "title": item.title}
            row |= {"sha256": item.sha256, "capturedAt": item.seen and timestamp(item.seen)}
            file.write(f"{',' * bool(number)}\n  {json.dumps(row)}")
            counts.update(["total", status])
        file.write(f'\n], "counts": {json.dumps(counts)}}}\n')
