"""The files of an offline copy, in which pages, stylesheets and playlists link to each other by relative paths."""

from collections.abc import Iterator
from html import escape
from pathlib import Path

from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import IS_PAGE, IS_WHOLE, PlanRow, look_up
from pigcrawl.export.work import ExportRun
from pigcrawl.extract import css, formats, playlists
from pigcrawl.extract.dash.local_copy import rewrite_manifest
from pigcrawl.extract.html import text
from pigcrawl.extract.references import Role
from pigcrawl.extract.rewrite import rewriting, svg
from pigcrawl.extract.urls import identity
from pigcrawl.items import Type
from pigcrawl.workers.processes import WorkerError

IS_REWRITTEN = f"({IS_PAGE} OR is_style OR mime IN {(*formats.STREAM_MIMES, formats.SVG.mime)})"


def files(work: ExportRun) -> Iterator[tuple[PlanRow, bytes | Path]]:
    """Yield each file of the plan with the content to write. `names.assign` must have run."""
    for item, content in work.process(_rewritten, work.each("rewriting", IS_WHOLE, IS_REWRITTEN), work.plan.path):
        if isinstance(content, WorkerError):
            work.fail(item, content)
            # Other pages already link to this file, so it has to exist.
            notice = '<p>This could not be copied: <a href="{0}">{0}</a></p>'.format(escape(item.url))
            content = notice.encode() if item.type == Type.PAGE else b""
        yield item, content
    for item in work.each("copying", IS_WHOLE, f"NOT {IS_REWRITTEN}"):
        yield item, item.content()


def is_media(item: PlanRow) -> bool:
    """Whether the file goes into the media folder, as opposed to pages, feeds, stylesheets and scripts."""
    is_script = item.type == Type.ASSET and "script" in item.mime
    return not (item.type in (Type.PAGE, Type.FEED) or item.is_style or is_script)


def live_link(url: str, fragment: str) -> str:
    """A link to the live site, for a URL that is not exported. A session id is removed: it would sign a reader in."""
    return identity.without_session(url) + f"#{fragment}" * bool(fragment)


def _rewritten(item: PlanRow, plan: Path) -> bytes:
    (body, url, content_type), locator = item.shown(), _Locator(item, plan)
    if item.mime == formats.SVG.mime and not item.is_style:
        return svg.sanitized(body)
    if item.type == Type.PAGE:
        made = rewriting.rewrite(body, url, content_type, locator, is_rendered=bool(item.rendered_path), is_file=True)
    elif item.is_style:
        made = css.rewrite_stylesheet(body, url, content_type, locator.locate)
        # Only the first `@charset` rule counts.
        made = made if made.isascii() and "@charset" not in made[:20] else f'@charset "utf-8";\n{made}'
    elif item.mime == formats.MANIFEST.mime:
        made = rewrite_manifest(body, url, locator.locate)
    else:
        made = playlists.rewrite_playlist(body, url, locator.locate)
    return made.encode(errors="replace")


class _Locator:
    def __init__(self, item: PlanRow, plan: Path) -> None:
        self._name, self._plan = item.name, plan

    def locate(self, url: str, role: Role) -> str | None:
        found = look_up(self._plan, url)
        if not found or not rewriting.suits(role, found.type, found.mime):
            return None
        # In a frame, an XML file could run a script.
        return None if role == Role.FRAME and found.mime == "text/xml" else self._reference(found)

    def link(self, url: str, fragment: str) -> dict[str, str]:
        found = look_up(self._plan, url)
        return {"href": self._reference(found) + f"#{fragment}" * bool(fragment) if found else live_link(url, fragment)}

    def stored(self, url: str) -> str | None:
        return found.url if (found := look_up(self._plan, url)) else None

    def drawing(self, url: str) -> str | None:
        found = look_up(self._plan, url)
        is_there = found and found.mime == formats.SVG.mime
        return text.decode(found.shown()[0], "image/svg+xml; charset=utf-8")[1] if found and is_there else None

    def _reference(self, found: PlanRow) -> str:
        return names.reference(self._name, found.name)
