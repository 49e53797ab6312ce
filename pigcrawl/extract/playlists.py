"""HLS playlists (RFC 8216). The `m3u8` library gives up on a whole playlist for one odd duration or date."""

import math
import re

from pigcrawl.extract import urls
from pigcrawl.extract.html import text
from pigcrawl.extract.references import Locate, Reference, Role

_ATTRIBUTE = re.compile(r'([A-Z0-9-]+)=(?:"([^"]*)"|([^,]*))')
_NAMED = re.compile(r'(?<=[:, ]URI=")[^"]*')
# These URLs hold their own bytes, or name a DRM key. A player would open any other scheme, such as `file:`.
_NEEDS_NO_COPY = re.compile(r"\s*(?:data|skd|urn):", re.I)

Attributes = dict[str, str]


def read_playlist(body: bytes, url: str) -> list[Reference]:
    """The URLs needed to play the best rendition: its playlists, with audio and subtitles, or its segments and keys."""
    names = ("#EXT-X-STREAM-INF", "#EXT-X-MEDIA", "#EXT-X-MAP", "#EXT-X-KEY")
    tags: dict[str, list[Attributes]] = {name: [] for name in names}
    variants, renditions, maps, keys = tags.values()
    segments: list[Attributes] = []
    for line in _lines(body):
        name, _, rest = line.partition(":")
        if name in tags:
            tags[name].append({key: quoted or bare for key, quoted, bare in _ATTRIBUTE.findall(rest)})
        elif not line.startswith("#"):
            variants[-1].update(URI=line) if variants else segments.append({"URI": line})
    parts = [*maps, *keys, *segments]
    if variants:
        best = max(
            variants, key=lambda variant: [_amount(variant.get(name, "")) for name in ("RESOLUTION", "BANDWIDTH")]
        )
        groups = {(kind, best[kind]) for kind in ("AUDIO", "SUBTITLES") if kind in best}
        parts = [best, *(each for each in renditions if (each.get("TYPE"), each.get("GROUP-ID")) in groups)]
    found = (urls.resolve(url, part["URI"]) for part in parts if part.get("URI"))
    return [Reference(target, Role.SEGMENT) for target in dict.fromkeys(found) if target]


def rewrite_playlist(body: bytes, url: str, locate: Locate) -> str:
    """Point every URL to its local copy, and drop the renditions and segments that need a copy and have none."""

    def place(written: str) -> str | None:
        if _NEEDS_NO_COPY.match(written):
            return written
        target = urls.resolve(url, written)
        return locate(target, Role.SEGMENT) if target else None

    kept: list[str] = []
    # The tags that apply only to the next URL.
    heading: list[str] = []
    for line in _lines(body):
        if line.startswith(("#EXT-X-STREAM-INF:", "#EXTINF:", "#EXT-X-BYTERANGE:")):
            heading.append(line)
        elif not line.startswith("#"):
            kept += [*heading, found] if (found := place(line)) else []
            heading = []
        elif not (named := _NAMED.search(line)):
            kept.append(line)
        elif found := place(named[0]):
            kept.append(line[: named.start()] + found + line[named.end() :])
    return "\n".join(kept) + "\n"


def _lines(body: bytes) -> list[str]:
    return list(filter(None, map(str.strip, text.decode(body, "text/plain; charset=utf-8")[1].splitlines())))


def _amount(written: str) -> int:
    """A bandwidth as a number, or the pixel count of a resolution such as `1920x1080`."""
    return math.prod(map(int, re.findall(r"(?<![\d.])\d{1,12}", written) or ["0"]))
