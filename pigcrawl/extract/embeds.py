"""Where an element names a file that a browser loads with the page."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from pigcrawl.extract import srcset
from pigcrawl.extract.references import Role

# What lazy-loading scripts read, on any element.
_LAZY_PICTURES = (
    *("data-src", "data-original", "data-lazy-src", "data-lazy", "data-echo", "data-image", "data-img", "data-thumb"),
    *("data-bg", "data-background", "data-background-image", "data-bg-image", "data-bg-src", "data-poster"),
)
_LAZY_SETS = ("data-srcset", "data-lazy-srcset", "data-bgset")

#: The elements that `written` has anything to say about.
SELECTOR = ":is({})".format(
    ", ".join(
        [
            "img, amp-img, source, video, audio, bgsound, track, script[src], iframe, frame, embed, object",
            "input[type=image i], image, use, meta[content], link",
            *(f"[{name}]" for name in ("background", *_LAZY_PICTURES, *_LAZY_SETS)),
        ]
    )
)

_ROLE_OF_SOURCE = {
    **dict.fromkeys(("img", "amp-img", "input", "picture"), Role.IMAGE),
    **dict.fromkeys(("audio", "bgsound"), Role.AUDIO),
    **dict.fromkeys(("script", "track"), Role.ASSET),
    **dict.fromkeys(("iframe", "frame", "embed", "object"), Role.FRAME),
    "video": Role.VIDEO,
}
_SHARED = re.compile(r"(?:og|twitter):(image|video|audio)(?::(?:url|secure_url|src))?")
_OTHER_SHARED = {
    **dict.fromkeys(("image", "thumbnail", "thumbnailurl", "msapplication-tileimage"), Role.IMAGE),
    "twitter:player:stream": Role.VIDEO,
}
_ICONS = frozenset({"icon", "apple-touch-icon", "apple-touch-icon-precomposed", "mask-icon", "image_src"})
_PRELOADED = {"image": Role.IMAGE, "video": Role.VIDEO, "audio": Role.AUDIO, "style": Role.STYLE}
_NOT_FILES = frozenset({"dns-prefetch", "preconnect", "pingback", "profile", "edituri", "webmention", "shortlink"})

_LAZY_NAME = re.compile(r"src|lazy|orig|full|large|zoom|hi-?res|retina|url|img|image|file")
_PICTURE_NAME = re.compile(r"\.(?:a?png|avif|bmp|gif|jpe?g|jxl|svg|tiff?|webp)(?:[?#&]\S*)?$", re.I)
_ADDRESS = re.compile(r"(?:https?:)?//\S+|\.{0,2}/\S+|data:.*|[^{}<>]+\.\w{2,4}(?:\?\S*)?", re.S)
_CSS_URL = re.compile(r"""url\(\s*["']?(.*?)["']?\s*\)""")
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S)

Attributes = dict[str, str]


def written(node: LexborNode) -> Iterator[tuple[str, Role]]:
    """Yield each address that `node` names, as written, with its role."""
    attributes = {name: value for name, value in node.attributes.items() if value}
    tag = node.tag or ""
    if tag == "meta":
        yield from _meta(attributes)
    elif tag == "link":
        yield from _link(attributes)
    elif tag in ("image", "use"):
        yield attributes.get("href") or attributes.get("xlink:href", ""), Role.IMAGE
    else:
        if tag == "source" and node.parent:
            tag = node.parent.tag or ""
        yield from _sources(attributes, _ROLE_OF_SOURCE.get(tag))


def _sources(attributes: Attributes, role: Role | None) -> Iterator[tuple[str, Role]]:
    """`role` is that of the element's `src`; None if it takes none."""
    for name, value in attributes.items():
        if name in ("src", "data"):
            if role:
                yield value, role
        elif name in ("poster", "background", "lowsrc"):
            yield value, Role.IMAGE
        elif name.endswith("srcset") or name in _LAZY_SETS:
            yield from ((candidate, Role.IMAGE) for candidate in srcset.candidates(value))
        elif name in _LAZY_PICTURES:
            value = found[1] if (found := _CSS_URL.match(value)) else value.strip()
            is_source = name.endswith("src") and role is not None
            # On other elements these attributes hold all sorts of things, such as the name of a colour.
            if is_source or _ADDRESS.fullmatch(value):
                yield value, role if is_source and role else Role.IMAGE
        elif role == Role.IMAGE and _is_lazy_picture(name, value.strip()):
            yield value, Role.IMAGE


def _is_lazy_picture(name: str, value: str) -> bool:
    """Sites make up their own attribute names, so these are known by their values."""
    if "name" in name or "title" in name or not _LAZY_NAME.search(name) or not _ADDRESS.fullmatch(value):
        return False
    return bool(_PICTURE_NAME.search(value)) or (name.endswith("src") and "/" in value)


def _meta(attributes: Attributes) -> Iterator[tuple[str, Role]]:
    content = attributes.get("content", "")
    if attributes.get("http-equiv", "").lower() == "refresh":
        if target := _REFRESH.match(content):
            yield target[1] or target[2] or target[3] or "", Role.LINK
        return
    for name in {attributes.get(key, "").lower() for key in ("property", "name", "itemprop")}:
        if shared := _SHARED.fullmatch(name):
            # A shared video or sound is as often a player's page as a file.
            yield content, Role.IMAGE if shared[1] == "image" else Role.LINK
        elif name in _OTHER_SHARED:
            yield content, _OTHER_SHARED[name]


def _link(attributes: Attributes) -> Iterator[tuple[str, Role]]:
    href = attributes.get("href", "")
    relations = set(attributes.get("rel", "").lower().split())
    if "stylesheet" in relations:
        yield href, Role.STYLE
    elif relations & _ICONS or attributes.get("itemprop") in ("image", "thumbnailUrl"):
        yield href, Role.IMAGE
    elif relations & {"preload", "modulepreload", "manifest"}:
        yield href, _PRELOADED.get(attributes.get("as", ""), Role.ASSET)
        yield from ((candidate, Role.IMAGE) for candidate in srcset.candidates(attributes.get("imagesrcset", "")))
    elif not relations & _NOT_FILES:
        yield href, Role.LINK
