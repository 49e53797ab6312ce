"""Detects a file's format: guessed from its URL before it is fetched, and decided by its bytes afterwards."""

import mimetypes
import re
from typing import NamedTuple
from urllib.parse import unquote

import filetype

from pigcrawl.extract import urls, xml_stylesheets
from pigcrawl.extract.references import Role
from pigcrawl.items import MEDIA, Type

#: How many of a file's first bytes `sniff` needs.
HEAD = 8192
#: The largest page, stylesheet or text file that is parsed, in bytes.
PAGE_LIMIT = 20 * 2**20
#: The content type of a page that a browser has rendered.
RENDERED = "text/html; charset=utf-8"
#: The MIME types that scripts are sent with.
SCRIPT_MIMES = [
    f"{kind}/{x}{name}script" for kind in ("text", "application") for x in ("", "x-") for name in ("java", "ecma")
]

_NAMES = {
    Type.IMAGE: "apng avif bmp cr2 dng gif heic heif ico jfif jp2 jpe jpeg jpg jxl png psd svg svgz tif tiff webp",
    Type.VIDEO: "3g2 3gp avi flv m2ts m3u8 m4v mkv mov mp4 mpd mpeg mpg ogv webm wmv",
    Type.AUDIO: "aac ac3 aif aiff amr caf flac m4a m4b mid midi mka mp2 mp3 oga ogg opus wav weba wma",
    Type.FILE: "7z apk bz2 deb djvu dmg doc docx epub exe gz iso jar mobi msi odp ods odt pdf ppt pptx ps rar rpm"
    " rtf swf tar tgz whl xls xlsx xz zip zst",
}
_TYPE_BY_EXTENSION = {extension: type for type, names in _NAMES.items() for extension in names.split()}

# Code browsers and wikis serve pages with these extensions as often as other sites serve files.
_TEXT_FILES = frozenset("csv ics json md rst srt tex tsv txt vtt xml".split())  # noqa: SIM905
_NAMESPACE = re.compile(r"[^\W\d]+:")

_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_PROLOG = rb"(?:\xef\xbb\xbf)?(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE\s+svg[^>\[]*(?:\[.*?\]\s*)?>)*+"
_SVG = re.compile(_PROLOG + rb"<(?:\w+:)?svg[\s>]", re.I | re.S)
_HTML = re.compile(
    _PROLOG + rb"<(?:!doctype\s+html|html|head|body|title|meta|link|base|script|style|frameset|iframe|h[1-6]|div|p"
    rb"|a|b|br|img|table|font|center|ul|main|article|section)[\s>/]",
    re.I | re.S,
)
_MPD = re.compile(_PROLOG + rb"<(?:\w+:)?MPD\s", re.S)
_TRACK_KIND = re.compile(rb"""(?:mime|content)Type\s*=\s*["'](audio|video)""")
_FEED_ROOT = rb"<(?:\w+:)?(?:rss|feed|urlset|sitemapindex)[\s>]|<(?:\w+:)?RDF\s[^>]*/rss/|<entry\s[^>]*/Atom"
# A server's warnings may come before the feed.
_FEED = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:(?:(?!<html|<!doctype\s+html|<pre|<code|<textarea)[^\0]){0,2000}?<\?xml\s[^>]*+(?<=\?)>)?"
    rb"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+(?:" + _FEED_ROOT + rb")",
    re.I | re.S,
)
_JSON_FEED = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{.*?"https?:\\?/\\?/jsonfeed\.org\\?/version', re.S)
_WHOLE_PAGE = re.compile(rb"<(?:!doctype\s+html|html)[\s>]", re.I)
_HTML_MIMES = ("text/html", "application/xhtml+xml")
_ASSET_MIME = re.compile(r"text/css|.*(?:javascript|ecmascript|font|wasm|manifest)")
# Formats that `filetype` does not know.
_SIGNATURES = [
    (re.compile(rb"\xff\x0a|\0\0\0\x0cJXL "), "image/jxl", "jxl"),
    (re.compile(rb"....ftyp(?:hei|hev|mif1|msf1)", re.S), "image/heic", "heic"),
    (re.compile(rb"....ftypavis", re.S), "image/avif", "avif"),
    (re.compile(rb"....ftyp", re.S), "video/mp4", "mp4"),
    (re.compile(rb"(?:.{4})?G(?:.{187}(?:.{4})?G){2}", re.S), "video/mp2t", "ts"),
    (re.compile(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xfd]"), "audio/mpeg", "mp3"),
    (re.compile(rb"\x0b\x77"), "audio/ac3", "ac3"),
    (re.compile(rb"\.snd"), "audio/basic", "au"),
    (re.compile(rb"caff"), "audio/x-caf", "caf"),
]
# Video or audio containers: the marks of a video and an audio track, then the audio-only MIME type and extension.
_CONTAINERS = {
    "video/webm": (rb"V_[A-Z]{2}", rb"A_[A-Z]{2}", "audio/webm", "weba"),
    "video/x-matroska": (rb"V_[A-Z]{2}", rb"A_[A-Z]{2}", "audio/x-matroska", "mka"),
    "video/x-ms-wmv": (rb"\xc0\xef\x19\xbc", rb"\x40\x9e\x69\xf8", "audio/x-ms-wma", "wma"),
}


class Format(NamedTuple):
    """A file's format: its `Type`, its MIME type, and the extension that it is stored with."""

    type: Type
    mime: str
    extension: str


HTML = Format(Type.PAGE, "text/html", "html")
SVG = Format(Type.IMAGE, "image/svg+xml", "svg")
PLAYLIST = Format(Type.VIDEO, "application/vnd.apple.mpegurl", "m3u8")
MANIFEST = Format(Type.VIDEO, "application/dash+xml", "mpd")
#: The MIME types of HLS and DASH, whose files only name the segments of a video or of audio.
STREAM_MIMES = (PLAYLIST.mime, MANIFEST.mime)
# The marker that a complete file of each format has at or near its end.
_ENDINGS = {"image/png": b"IEND", "image/jpeg": b"\xff\xd9", "application/pdf": b"%%EOF"}


def type_by_name(url: str) -> Type | None:
    """The type that the URL's extension suggests; None for a page, or an extension that tells nothing."""
    named = _TYPE_BY_EXTENSION.get(urls.extension(url))
    return None if named and is_wiki_page(url) else named


def role_of_link(url: str) -> Role:
    """A link is a download if its URL is named like a file."""
    return Role.DOWNLOAD if type_by_name(url) else Role.LINK


def is_wiki_page(url: str) -> bool:
    """Whether the URL is like a wiki's `File:Heron.jpg`, which is a page about the file."""
    return bool(_NAMESPACE.match(unquote(re.split("[/=]", url)[-1])))


def is_named_like_a_feed(url: str) -> bool:
    return bool(re.search(r"(?i)(?<![a-z])(?:feeds?|rss2?|atom|sitemaps?)(?![a-z])|\.xml$", url))


def type_by_hint(words: str) -> Type | None:
    """The type that a URL or a link's text suggests by ending like a file name, as `get.php?f=a.png` does."""
    ending = words.rpartition(".")[2].partition(":")[0].strip().lower() if "." in words else ""
    return Type.FILE if ending in _TEXT_FILES else _TYPE_BY_EXTENSION.get(ending)


def sniff(head: bytes, content_type: str = "") -> Format:
    """The format of a file that starts with `head`. The header settles only what bytes cannot, such as CSS."""
    declared = content_type.partition(";")[0].strip().lower()
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        head = head.decode("utf-16", "ignore").encode()
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"#EXTM3U") and b"#EXT-X-" in head:
        return PLAYLIST
    if b"MPD" in head and _MPD.match(head):
        # In a long manifest, a video track may be yet to come.
        is_audio = set(_TRACK_KIND.findall(head)) == {b"audio"} and b"Period>" in head
        return MANIFEST._replace(type=Type.AUDIO) if is_audio else MANIFEST
    if _JSON_FEED.match(head):
        return Format(Type.FEED, "application/feed+json", "json")
    if _FEED.match(head):
        return Format(Type.FEED, "application/xml", "xml")
    # A page may start with an icon, and an image may be sent as a page.
    if _SVG.match(head) and (declared not in _HTML_MIMES or _is_only_svg(head)):
        return SVG
    if xml_stylesheets.is_styled(head, declared):
        return Format(Type.PAGE, declared if declared.endswith("xml") else "application/xml", "xml")
    is_markup = bool(_HTML.match(head))
    if not is_markup and (_BINARY.search(head) or head.startswith((b"%PDF-", b"%!PS", b"{\\rtf"))):
        if signed := _by_signature(head, declared):
            return signed
        if not declared.startswith("text/") and declared not in _HTML_MIMES:
            return _declared(declared or "application/octet-stream", _media_type(declared))
    # Plain text may well start with a tag.
    if declared in _HTML_MIMES or (is_markup and (declared != "text/plain" or _WHOLE_PAGE.search(head))):
        return Format(Type.PAGE, declared if declared in _HTML_MIMES else "text/html", "html")
    return _declared("text/plain" if not declared or _media_type(declared) else declared)


def of_tracked(head: bytes, *, is_large: bool) -> Format:
    """The format of a file in a repository. All text counts as code, unless it is SVG or too large to index."""
    found = sniff(head)
    is_text = not _BINARY.search(head.replace(b"\x1b", b"")) or head.startswith((b"\xff\xfe", b"\xfe\xff"))
    if found == SVG or (found.type in MEDIA and not is_text):
        return found
    if is_text and not is_large and found.mime != "application/pdf":
        return Format(Type.CODE, "text/plain", "txt")
    return Format(Type.FILE, "text/plain", "txt") if is_text and is_large else found._replace(type=Type.FILE)


def is_fragment(format: Format, head: bytes) -> bool:
    """Whether some HTML is only a piece of a page."""
    return format.extension == "html" and not _WHOLE_PAGE.search(head) and b"<title" not in head.lower()


def lacks_its_end(mime: str, tail: bytes) -> bool:
    """Whether the last bytes of a file show that it was cut short. For most formats they cannot."""
    return _ENDINGS.get(mime, b"") not in tail


def _is_only_svg(head: bytes) -> bool:
    _, end, rest = head.rpartition(b"</svg>")
    return b"xmlns=" in head and not (end and rest.strip())


def _by_signature(head: bytes, declared: str) -> Format | None:
    if known := filetype.guess(head):
        mime, extension = known.mime, known.extension
    elif matches := [names for signature, *names in _SIGNATURES if signature.match(head)]:
        mime, extension = matches[0]
    else:
        return None
    if mime in _CONTAINERS:
        video, sound, *sound_only = _CONTAINERS[mime]
        if re.search(sound, head) and not re.search(video, head):
            mime, extension = sound_only
    elif mime == "audio/ogg" and b"\x80theora" in head:
        mime, extension = "video/ogg", "ogv"
    elif mime == "video/mp4" and declared.startswith("audio/"):
        # An MP4 file may list its tracks at its very end.
        mime, extension = "audio/mp4", "m4a"
    return Format(_media_type(mime) or _other_type(mime), mime, extension.lower())


def _declared(mime: str, type: Type | None = None) -> Format:
    extension = mimetypes.guess_extension(mime) or ".bin"
    return Format(type or _other_type(mime), mime, extension[1:].lower())


def _media_type(mime: str) -> Type | None:
    return {"image": Type.IMAGE, "video": Type.VIDEO, "audio": Type.AUDIO}.get(mime.partition("/")[0])


def _other_type(mime: str) -> Type:
    return Type.ASSET if _ASSET_MIME.match(mime) else Type.FILE
