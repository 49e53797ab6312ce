"""Filling a collection from a WARC, which is quicker than a crawl, and reading what an export wrote."""

import json
import tarfile
import zipfile
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from support import warcs

SITE = "http://a.test"


def fill(crawls, pages, site=SITE, **fields):
    """Import `pages`, which maps each path to HTML, a PNG's bytes or a whole WARC record."""
    records = [
        body
        if body[:5] == b"WARC/"
        else warcs.response(site + path, body, {} if isinstance(body, bytes) else warcs.HTML, **fields)
        for path, body in pages.items()
    ]
    (path := crawls.folder / "filling.warc").write_bytes(b"".join(records))
    return crawls.collection.import_files(path)


def manifest(folder, origin=SITE):
    rows = json.loads((folder / "mirror-manifest.json").read_text())["pages"]
    rows += json.loads((folder / "asset-manifest.json").read_text())["assets"]
    return {row["url"].removeprefix(origin): row for row in rows}


def values(file, selector, attribute):
    return [node.attrs[attribute] for node in LexborHTMLParser(file.read_text()).css(selector)]


def target(file, reference):
    return (file.parent / unquote(reference.partition("#")[0])).resolve()


def contents(path):
    """The bytes of each file in a folder, a tar or a zip. A tar's top folder is left out."""
    if path.is_dir():
        return {str(file.relative_to(path)): file.read_bytes() for file in path.rglob("*") if file.is_file()}
    if path.name.endswith((".epub", ".wacz")):
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    with tarfile.open(path, "r|gz") as tar:
        return {member.name.partition("/")[2]: tar.extractfile(member).read() for member in tar}


def table(crawls, kind, **options):
    """A table's rows, exported from Python."""
    path = crawls.collection.export(kind, crawls.folder / f"{kind}.ndjson", force=True, **options).path
    return [json.loads(line) for line in path.read_text().splitlines()]
