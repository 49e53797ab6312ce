"""Finding the URLs that a planned page, stylesheet or playlist refers to. Runs in a worker process."""

from pathlib import Path

from pigcrawl.export.planning.plan import PlanRow
from pigcrawl.extract import css, formats, packed, playlists
from pigcrawl.extract.dash import manifests
from pigcrawl.extract.html import page
from pigcrawl.extract.references import Reference
from pigcrawl.items import Type


def read_references(item: PlanRow) -> list[Reference]:
    body, url, content_type = item.shown()
    if item.mime == formats.PLAYLIST.mime:
        return playlists.read_playlist(body, url)
    if item.mime == formats.MANIFEST.mime:
        return manifests.read_manifest(body, url)
    if item.type != Type.PAGE:
        return css.read_stylesheet(body, url, content_type)
    found = page.read_references(body, url, content_type)
    if item.rendered_path and item.path:
        found += page.read_references(packed.read(Path(item.path)), url, item.content_type)
    return found
