"""Converting an image to what every e-book reader shows: PNG, JPEG, GIF or plain SVG. Runs in a worker process."""

import io
import re
from pathlib import Path

from lxml import etree
from PIL import Image, ImageOps

from pigcrawl.extract import formats, urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.images.decoding import decoded, made_from
from pigcrawl.extract.readable.tidying import Element, words
from pigcrawl.extract.rewrite import svg

MIMES = {"png": "image/png", "jpg": "image/jpeg", "gif": "image/gif", "svg": formats.SVG.mime}

# In pixels. An image with a side above _LONGEST is shrunk, and one with a side of _SPACER or less is a spacer.
_LONGEST, _SPACER = 2400, 2
_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}href"
_ELEMENTS = re.compile(
    r"svg|g|defs|symbol|use|switch|style|path|rect|circle|ellipse|line|polyline|polygon|text|tspan|textPath|image|marker"
    r"|clipPath|mask|pattern|(?:linear|radial)Gradient|stop|filter|fe[A-Z]\w+"
)
_FOREIGN_ATTRIBUTE = re.compile(r"\{.*|on[a-z]+|(?:data|aria)-.*|role|focusable|tabindex|version|baseProfile|content")
_REFERENCE = re.compile(r"""url\(["']?#([^"')]*)["']?\)""")


def converted_image(source: str) -> tuple[str, bytes] | None:
    """The extension and the converted bytes of a file or a `data:` URL. None for a spacer or an unreadable image."""
    content = inline.data_image(source) if urls.is_data(source) else Path(source).read_bytes()
    if content and formats.sniff(content[: formats.HEAD]) == formats.SVG:
        return "svg", _plain_drawing(content)
    made = content and made_from(content, lambda image: _raster(image, content))
    return (formats.sniff(made[: formats.HEAD]).extension.replace("apng", "png"), made) if made else None


def _raster(image: Image.Image, content: bytes) -> bytes:
    if min(image.size) <= _SPACER:
        return b""
    is_common = image.format in ("PNG", "JPEG", "GIF") and image.mode != "CMYK"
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
    """The SVG without its editor's own markup, or anything else that a strict reader refuses."""
    root = svg.sanitized_root(content)
    for label in root.findall(".//{*}foreignObject"):
        _as_text(label)
    for element in list(root.iter()):
        name, target = element.tag.removeprefix(_SVG), element.get(_XLINK) or element.get("href")
        if name == "a":
            element.attrib.clear()
            name, target = "tspan" if element.getparent().tag.endswith(("text", "tspan")) else "g", None
        if not _ELEMENTS.fullmatch(name) or (name in ("image", "use") and not target):
            svg.remove(element)
            continue
        element.tag = _SVG + name
        for attribute, value in element.items():
            if attribute == "href" or _FOREIGN_ATTRIBUTE.fullmatch(attribute):
                del element.attrib[attribute]
            else:
                element.set(attribute, _name(value) if attribute == "id" else _REFERENCE.sub(_renamed, value))
        if target:
            element.set(_XLINK, f"#{_name(target[1:])}" if target.startswith("#") else target)
    etree.cleanup_namespaces(root, {None: _SVG[1:-1]})
    return svg.serialized(root)


def _as_text(label: Element) -> None:
    """Turn an HTML label into SVG text. Diagram tools write their labels as HTML, which few readers draw."""
    said = words(label)
    x, y, width, height = (_number(label.get(name, "")) for name in ("x", "y", "width", "height"))
    # A label that fills the drawing is placed by CSS alone, and one in a `switch` has a text twin. Both are dropped.
    is_placed = "%" not in label.get("width", "") and not label.getparent().tag.endswith("switch")
    label.clear(keep_tail=True)
    if is_placed:
        label.tag, label.text = f"{_SVG}text", said
        centre = {"x": str(x + width / 2), "y": str(y + height / 2 + 5)}
        label.attrib.update(centre | {"text-anchor": "middle", "font-size": "14"})


def _number(length: str) -> float:
    return float(found[0]) if (found := re.match(r"-?\d*\.?\d+", length)) else 0


def _name(id: str) -> str:
    return re.sub(r"^(?=[\d.-]|$)|[^\w.-]", "_", id)


def _renamed(reference: re.Match[str]) -> str:
    return f"url(#{_name(reference[1])})"
