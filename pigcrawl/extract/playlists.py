"""HLS playlists (RFC 8216)."""

import m3u8

from pigcrawl.extract import urls
from pigcrawl.extract.references import Reference, Role


def read_playlist(body: bytes, url: str) -> list[Reference]:
    """What is needed to play the best rendition: its playlists, with sound and subtitles, or its segments and keys."""
    playlist = m3u8.parse(body.decode("utf-8-sig", "replace"))
    parts = [*playlist["segment_map"], *playlist["keys"], *playlist["segments"]]
    if playlist["playlists"]:
        best = max(playlist["playlists"], key=lambda variant: variant["stream_info"].get("bandwidth", 0))
        groups = {(kind.upper(), best["stream_info"].get(kind)) for kind in ("audio", "subtitles")}
        parts = [best, *(media for media in playlist["media"] if (media.get("type"), media.get("group_id")) in groups)]
    found = (urls.resolve(url, part["uri"]) for part in parts if part and part.get("uri"))
    return [Reference(address, Role.SEGMENT) for address in dict.fromkeys(found) if address]
