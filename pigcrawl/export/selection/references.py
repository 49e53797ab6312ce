"""Finding the URLs that a planned page, stylesheet or playlist refers to. Runs in a worker process."""

from pathlib import Path

from pigcrawl.export.planning.plan import PlanRow
from pigcrawl.extract import css, formats, packed, playlists
from pigcrawl.extract.dash import manifests
from pigcrawl.extract.html import page
from pigcrawl.extract.references import Reference, Role
from pigcrawl.items import Type


def read_references(item: PlanRow) -> list[Reference]:
    body, url, content_type = item.shown()
    if item.mime == formats.PLAYLIST.mime:
        return playlists.read_playlist(body, url)
    if item.mime == formats.MANIFEST.mime:
        return manifests.read_manifest(body, url)
    if item.type != Type.PAGE:
        return css.read_stylesheet(body, url, content_type)
    read = page.read_page(body, url, content_type)
    found = [*read.references, *(Reference(inline_url, Role.IMAGE) for inline_url in read.inline)]
    if item.rendered_path and item.path:
        found += page.read_page(packed.read(Path(item.path)), url, item.content_type).references
    return found
