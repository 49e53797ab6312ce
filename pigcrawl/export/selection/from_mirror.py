"""Filling a plan from a mirror's folder, which another tool may have made. Nothing outside the folder is read."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pigcrawl.errors import NotFoundError, PigcrawlError
from pigcrawl.export.output import ASSET_MANIFEST, MANIFEST
from pigcrawl.export.planning.plan import IS_OWN_PAGE, IS_PAGE, LOCAL, Plan, PlanRow
from pigcrawl.export.work import ExportRun
from pigcrawl.extract import formats, urls
from pigcrawl.extract.boilerplate.repetition import SAMPLE, Repeated, Sample
from pigcrawl.extract.html.page import read_page
from pigcrawl.extract.urls import routes
from pigcrawl.items import Type

_PAGES = (".html", ".htm", ".xhtml")


def fill_from_mirror(plan: Plan, folder: Path) -> None:
    """Give each file a URL under LOCAL. If there is a manifest, it says which files are pages, and in which order."""
    if not folder.is_dir():
        raise NotFoundError(f"there is no folder {folder}")
    pages = _listed(folder / MANIFEST, "pages", "localHtmlPath") if (folder / MANIFEST).exists() else None
    assets: dict[str, dict[str, Any]] = {}
    # The asset manifest is optional: it only gives the original URLs of linked files.
    with suppress(PigcrawlError):
        assets = _listed(folder / ASSET_MANIFEST, "assets", "localPath")
    names = sorted(_names(folder), key=lambda name: (name.count("/"), Path(name).stem != "index", name))
    order = {name: number for number, name in enumerate(pages or names)}
    plan.add(each for name in names for each in _planned(folder, name, pages, assets, order.get(name, len(order))))
    # All the pages may be in a host's folder, so depth counts from the shallowest page.
    nearest = min((page.depth for page in plan.each(IS_PAGE)), default=0)
    plan.change("depth", ((page.url, page.depth - nearest) for page in plan.each(IS_PAGE)))
    missing = (row["url"] for name, row in (pages or {}).items() if not plan.get(_local_url(name)))
    plan.add([PlanRow(url, type=Type.PAGE, problem="missing") for url in missing if url])


def repeated_in(work: ExportRun) -> Repeated:
    """The lines that most of the mirror's pages have."""
    step = max(1, work.plan.count(IS_OWN_PAGE) // SAMPLE)
    texts = work.process(_whole_text, islice(work.plan.each(IS_OWN_PAGE), 0, step * SAMPLE, step))
    return Sample(text for _, text in texts if isinstance(text, str)).repeated


def _whole_text(item: PlanRow) -> str:
    return read_page(*item.shown()).text


def _names(folder: Path) -> Iterator[str]:
    root = folder.resolve()
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in files):
            if path.is_file() and path.resolve().is_relative_to(root) and str(path).isprintable():
                yield path.relative_to(root).as_posix()


def _planned(
    folder: Path, name: str, pages: dict[str, Any] | None, assets: dict[str, Any], position: int
) -> Iterator[PlanRow]:
    row, url = (pages or {}).get(name) or assets.get(name) or {}, _local_url(name)
    with (folder / name).open("rb") as file:
        found = formats.sniff(file.read(formats.HEAD), "text/html" * name.lower().endswith(_PAGES))
    if found.type == Type.PAGE and (name.endswith(".orig") if pages is None else name not in pages):
        return
    seen = None
    with suppress(TypeError, ValueError):
        seen = datetime.fromisoformat(row.get("capturedAt", ""))
    depth = row["depth"] if row.get("depth") in range(2**16) else name.count("/")
    file_at = PlanRow(url, None, found.type, found.mime, path=str((folder / name).absolute()), origin=row.get("url"))
    yield file_at._replace(seen=seen and seen.replace(tzinfo=None), depth=depth, position=position)
    as_folder = url.rpartition("/")[0] + "/" if Path(name).stem == "index" else None
    # wget leaves a query in the file's name.
    with_query = urls.resolve(url, url.replace("%3F", "?", 1)) if "?" in name else None
    for other in filter(None, [row.get("url"), as_folder, with_query]):
        yield PlanRow(other, url)


def _local_url(name: str) -> str:
    return f"{LOCAL}/{quote(name, safe='/!$&()*+,;=:@[]' + chr(39))}"


def _listed(path: Path, list_name: str, path_name: str) -> dict[str, dict[str, Any]]:
    """The manifest's rows that name a file, keyed by that name, in the order of discovery."""
    try:
        rows = [row for row in json.loads(path.read_bytes())[list_name] if row.get(path_name)]
        rows.sort(key=lambda row: int(row.get("discoveredOrder") or 0))
        found: dict[str, dict[str, Any]] = {}
        for row in rows:
            name, url = os.path.normpath(row[path_name].replace("\\", "/")), str(row.get("url"))
            found.setdefault(name, row | {"url": routes.resolve(url, url)})
        return found
    except json.JSONDecodeError as error:
        raise PigcrawlError(f"{path} is not JSON: {error}") from None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise PigcrawlError(f"{path} is no manifest: it needs `{list_name}`, each with a `{path_name}`") from None
