"""What an imported body says. This runs in a worker process."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pigcrawl.extract import css, formats, playlists
from pigcrawl.extract.html import page, text, visitor
from pigcrawl.extract.html.account import SignInState
from pigcrawl.extract.images import metadata
from pigcrawl.extract.references import Reference
from pigcrawl.extract.walls import soft_404
from pigcrawl.items import Sighting, Type


class Task(NamedTuple):
    url: str
    source: bytes | Path
    content_type: str
    format: formats.Format
    is_style: bool = False
    had_cookies: bool = False


@dataclass
class Reading:
    text: dict[str, str | None] = field(default_factory=dict)
    sightings: list[Sighting] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    #: The pictures that are written into a page, by their address.
    inline: dict[str, tuple[bytes, "Reading"]] = field(default_factory=dict)
    size: tuple[int, int] | None = None
    fingerprint: bytes | None = None
    offers_to_sign_out: bool = False
    #: It says that the page was not found; it shows nothing until its scripts have run.
    is_missing: bool = False
    is_shell: bool = False


def read(task: Task | None) -> Reading:
    if task is None:
        return Reading()
    url, source, content_type, (type, mime, _), is_style, had_cookies = task
    if type == Type.IMAGE:
        size, fingerprint = metadata.read_picture(source, mime)
        return Reading(size=size, fingerprint=fingerprint)
    body = source if isinstance(source, bytes) else source.read_bytes()
    if is_style and type != Type.PAGE:
        return Reading(references=css.read_stylesheet(body, url, content_type))
    if mime == formats.PLAYLIST.mime:
        return Reading(references=playlists.read_playlist(body, url))
    if type != Type.PAGE:
        return Reading({"text": text.decode(body, content_type, url)[1]})
    found = page.read_page(body, url, content_type, had_cookies)
    visitor.remove_visitor(found, url)
    words = {name: getattr(found, name) for name in ("title", "description", "language", "text")}
    inline = {
        address: (content, read(Task(address, content, "", formats.sniff(content[: formats.HEAD]))))
        for address, content in found.inline.items()
    }
    made = Reading(words, found.sightings, found.references, inline, is_shell=found.is_shell)
    made.offers_to_sign_out, made.is_missing = found.look == SignInState.SIGNED_IN, soft_404.is_missing(found, url)
    return made
