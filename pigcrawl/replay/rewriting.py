"""Pointing a stored file's absolute URLs at its replay origin. Nothing here is a guard: see `policies.py`.

Text is handled as Latin-1, which leaves the bytes of any other encoding as they are.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from html import escape

from pigcrawl.extract import urls
from pigcrawl.extract.javascript import code
from pigcrawl.replay.origins import PREFIX, Origin

#: The script that runs before a page's own.
PAGE_SCRIPT = f"{PREFIX}page.js"

# Whatever is not closed runs to the end of the text, so that no stretch is scanned twice.
_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z)|<([a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+)>?""", re.S | re.I | re.A
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""", re.A)
_END_OF = {name: re.compile(rf"</{name}[\s/>]|\Z", re.I) for name in ("script", "style", "textarea", "title", "xmp")}
_START_OF_PAGE = re.compile(
    r"(?:\xef\xbb\xbf|\s++|<!--.*?-->|<[!?][^>]*+>|<(?:html|head)\b[^>]*+>)*+", re.S | re.I | re.A
)
_URL_ATTRIBUTES = ("src", "href", "xlink:href", "poster", "data", "background", "action", "formaction")
_MAY_CHANGE = re.compile("//|&#|integrity|referrer|content-security", re.I)
_UNWANTED_META = re.compile(r"""(?:name|http-equiv)\s*+=\s*+["']?(?:referrer|content-security-policy)""", re.I)
_ESCAPED = re.compile(r"&#(?:x0*(2f|3a)|0*(47|58));", re.I)
_HOST = r"""((?:https?:)?//[^\s/?#"'()&,\\]++/?)"""
_IN_STYLE = re.compile(rf"""((?:url\(|image-set\(|@import)\s*+(?:["']|&quot;)?){_HOST}""", re.I)
_IN_SRCSET = re.compile(rf"((?:^|,)\s*+){_HOST}", re.I)
_IN_IMPORT_MAP = re.compile(rf'(:\s*+"|"(?=[^"]*+"\s*+:\s*+{{)){_HOST}', re.I)
_IN_PLAYLIST = re.compile(rf'(^|URI="){_HOST}', re.M)
_VARIANT = re.compile(r"^#EXT-X-STREAM-INF:.*\n\s*+(\S++)", re.M)
# A test of whether the page is in a frame. Some pages hide themselves or try to leave if it is.
_TOP = re.compile(r"top\b(?<![\w$]top)")
_MARK = re.compile(r"‹\d+›")
_WINDOW = r"(?:window\.self|window|self)(?:\.location)?"
_BEFORE_TOP = re.compile(rf"(?<![\w$.]){_WINDOW} ?[!=]==? ?(?:window\.)?\Z")
_AFTER_TOP = re.compile(rf"(?:\.location)? ?[!=]==? ?(?:{_WINDOW}|location)(?![\w$.])")


def page(body: bytes, origin: Origin, facts: dict[str, str]) -> bytes:
    """Rewrite a page, and put our script first. It gets `facts` as its `dataset`."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = body.decode("utf-16", "replace").encode("utf-8-sig")
    html = body.decode("latin-1")
    start = found.end() if (found := _START_OF_PAGE.match(html)) else 0
    # The longest prefix wins, so a module on the site's own origin is the same one by any name.
    own = dict.fromkeys(("/", *(f"{each}/" for each in urls.origins_of(urls.site(f"{origin.original}/")))), "/")
    imports = json.dumps({"imports": {"http://": f"{PREFIX}http/", "https://": f"{PREFIX}https/", **own}})
    data = "".join(f' data-{name}="{escape(value)}"' for name, value in facts.items())
    ours = f'<script type="importmap">{imports}</script><script src="{PAGE_SCRIPT}"{data}></script>'
    return "".join([html[:start], ours, *_pieces(html, start, origin)]).encode("latin-1", "xmlcharrefreplace")


def style(body: bytes, origin: Origin) -> bytes:
    return _mapped(_IN_STYLE, body.decode("latin-1"), origin).encode("latin-1")


def script(body: bytes) -> bytes:
    return _unframed(body.decode("latin-1")).encode("latin-1")


def playlist(body: bytes, origin: Origin, is_stored: Callable[[str], bool]) -> bytes:
    """Rewrite an HLS playlist. A crawl keeps only the best rendition, so the others are taken out."""
    kept = _VARIANT.sub(lambda variant: variant[0] * is_stored(variant[1]), body.decode("latin-1"))
    return _mapped(_IN_PLAYLIST, kept, origin).encode("latin-1")


def scripts_of(body: bytes) -> list[str]:
    """The `src` of each of a page's scripts. It is empty for an inline one, and for a handler such as `onclick`."""
    found = []
    for name, tag, _ in _tags(body.decode("latin-1"), 0):
        if name == "script" or "on" in tag[2]:
            attributes = _attributes(tag[2])
            if name == "script" and "json" not in attributes.get("type", ""):
                found.append(attributes.get("src", "").replace("&amp;", "&").strip())
            elif any(each.startswith("on") for each in attributes):
                found.append("")
    return found


def with_charset(content_type: str, body: bytes) -> str:
    """Name UTF-8 where the crawl took a page for that. A browser never guesses it."""
    with suppress(UnicodeDecodeError):
        if "charset" not in content_type.lower() and not body.decode().isascii():
            return content_type if b"charset" in body[:4096].lower() else f"{content_type}; charset=utf-8"
    return content_type


def _tags(html: str, position: int) -> Iterator[tuple[str, re.Match[str], int]]:
    """Yield each start tag's name and match, and where the raw text after it ends."""
    while tag := _TAG.search(html, position):
        position, name = tag.end(), (tag[1] or "").lower()
        if name in _END_OF and (end := _END_OF[name].search(html, position)):
            position = end.start()
        if name:
            yield name, tag, position


def _pieces(html: str, done: int, origin: Origin) -> Iterator[str]:
    for name, tag, end in _tags(html, done):
        if name not in ("script", "style") and not _MAY_CHANGE.search(tag[2]):
            continue
        yield html[done : tag.start()]
        if not (name == "meta" and _UNWANTED_META.search(tag[2])):
            attributes = _ATTRIBUTE.sub(lambda each: _attribute(name, each, origin), tag[2])  # noqa: B023
            yield f"<{tag[1]}{attributes}>"
        content, done = html[tag.end() : end], end
        if name == "script":
            if (kind := _attributes(tag[2]).get("type", "").lower()) == "importmap":
                yield _mapped(_IN_IMPORT_MAP, content.replace("\\/", "/"), origin)
            else:
                yield _unframed(content) if kind in ("", "module") or kind.endswith("script") else content
        else:
            yield _mapped(_IN_STYLE, content, origin) if name == "style" else content
    yield html[done:]


def _attributes(written: str) -> dict[str, str]:
    return {name.lower(): "".join(values) for name, *values in _ATTRIBUTE.findall(written)}


def _attribute(tag: str, found: re.Match[str], origin: Origin) -> str:
    name, group = found[1].lower(), found.lastindex or 1
    if name in ("integrity", "referrerpolicy"):
        return ""
    if group == 1:
        return found[0]
    value = _ESCAPED.sub(lambda code: chr(int(code[1], 16) if code[1] else int(code[2])), found[group])
    if name == "style" or name.endswith("srcset"):
        value = _mapped(_IN_STYLE if name == "style" else _IN_SRCSET, value, origin)
    elif name in _URL_ATTRIBUTES:
        # An app's router would take a link to another site for one of its own. Our script maps it at the click.
        value = value if PREFIX in (local := origin.local(value)) and tag in ("a", "area") else local
    return found.string[found.start() : found.start(group)] + value + found.string[found.end(group) : found.end()]


def _mapped(pattern: re.Pattern[str], text: str, origin: Origin) -> str:
    return pattern.sub(lambda found: found[1] + origin.local(found[2]), text) if "//" in text else text


def _unframed(source: str) -> str:
    """Make `top` mean `self` where the two are compared. A script cannot be given another `top`."""

    def is_compared(start: int) -> bool:
        before = source[max(0, start - 40) : start]
        is_global = not before.endswith(".") or before.endswith("window.")
        return bool(_BEFORE_TOP.search(before) or (is_global and _AFTER_TOP.match(source, start + len("top"))))

    # No Latin-1 text has these marks. Those that are left when the strings are taken out are in the code itself.
    marked = _TOP.sub(lambda top: f"‹{top.start()}›" if is_compared(top.start()) else "top", source)
    in_code = set(_MARK.findall(code.read(marked).text)) if "‹" in marked else ()
    return _MARK.sub(lambda mark: "__replayTop" if mark[0] in in_code else "top", marked)
