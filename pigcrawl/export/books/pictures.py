"""A picture as every reader of books takes it: PNG, JPEG, GIF or plain SVG. This runs in a worker process."""

import io
import re
from pathlib import Path

from lxml import etree
from PIL import Image, ImageOps

from pigcrawl.extract import formats, inline, urls
from pigcrawl.extract.decoding import decoded, made_from

MIMES = {"png": "image/png", "jpg": "image/jpeg", "gif": "image/gif", "svg": formats.SVG.mime}

# In pixels. A longer side is shrunk, and a picture that is no thicker is a spacer.
_LONGEST, _SPACER = 2400, 2
_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}href"
_ELEMENTS = re.compile(
    r"svg|g|defs|symbol|use|switch|style|path|rect|circle|ellipse|line|polyline|polygon|text|tspan|textPath|image|marker"
    r"|clipPath|mask|pattern|(?:linear|radial)Gradient|stop|filter|fe[A-Z]\w+"
)
_FOREIGN_ATTRIBUTE = re.compile(r"\{.*|on[a-z]+|(?:data|aria)-.*|role|focusable|tabindex|version|baseProfile|content")
_OUTSIDE = re.compile(r"@import[^;]*;?|url\((?!\s*[\"']?(?:#|data:))[^)]*\)", re.I)


def fitted(source: str) -> tuple[str, bytes] | None:
    """The extension and the bytes for a file or a `data:` address. None for a spacer, or what cannot be read."""
    content = inline.data_picture(source) if urls.is_data(source) else Path(source).read_bytes()
    if content and formats.sniff(content[: formats.HEAD]) == formats.SVG:
        return "svg", _plain_drawing(content)
    made = content and made_from(content, lambda image: _raster(image, content))
    return (formats.sniff(made[: formats.HEAD]).extension, made) if made else None


def _raster(image: Image.Image, content: bytes) -> bytes:
    if min(image.size) <= _SPACER:
        return b""
    is_common = image.format in ("PNG", "JPEG", "GIF") and image.mode != "CMYK" and "default_image" not in image.info
    if is_common and max(image.size) <= _LONGEST and image.getexif().get(0x0112, 1) == 1:
        image.load()
        return content
    image.draft(None, (_LONGEST, _LONGEST))
    is_photograph = image.format in ("JPEG", "MPO", "WEBP", "AVIF") and not image.has_transparency_data
    image = ImageOps.exif_transpose(decoded(image))
    image.thumbnail((_LONGEST, 4 * _LONGEST))
    image.save(saved := io.BytesIO(), "JPEG" if is_photograph else "PNG", quality=88)
    return saved.getvalue()


def _plain_drawing(content: bytes) -> bytes:
    """Without scripts, an editor's own markup, or anything from another file."""
    root = etree.fromstring(
        content, etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    )
    for element in list(root.iter()):
        name = element.tag.removeprefix(_SVG) if isinstance(element.tag, str) else ""
        target = element.get(_XLINK) or element.get("href") or "#" if name else ""
        if name == "a":
            element.attrib.clear()
            name, target = "tspan" if element.getparent().tag.endswith(("text", "tspan")) else "g", "#"
        if not (_ELEMENTS.fullmatch(name) and target.startswith(("#", "data:image/"))):
            element.getparent().remove(element)
            continue
        element.tag = _SVG + name
        for attribute, value in element.items():
            if attribute == "href" or _FOREIGN_ATTRIBUTE.fullmatch(attribute):
                del element.attrib[attribute]
            else:
                element.set(attribute, _OUTSIDE.sub("none", value))
        if target != "#":
            element.set(_XLINK, target)
        if name == "style":
            element.text = _OUTSIDE.sub("", element.text or "")
    etree.cleanup_namespaces(root, {None: _SVG[1:-1]})
    return bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True))
