"""Finds the URLs of the files that a browser loads with a page, lazy-loaded ones included."""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.html import srcset
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.references import Role

_ELEMENTS = (
    "img, amp-img, amp-anim, source, video, amp-video, audio, amp-audio, bgsound, track, script[src], iframe, frame,"
    "embed, object, input[type=image i], image, use, meta[content], link, [background]"
)
# Lazy-loading scripts make up their own attributes. These words in a name make its value worth a look.
_LAZY_WORDS = "src|lazy|orig|img|image|thumb|poster|bg|background|echo|interchange"
_LAZY_ATTRIBUTE = re.compile(rf"data-[a-z0-9-]{{0,40}}?(?:{_LAZY_WORDS})[a-z0-9-]{{0,40}}(?==)")
_LAZY_NAME = re.compile(f"{_LAZY_WORDS}|full|large|zoom|hi-?res|retina|url|file")
_NOT_A_URL = re.compile("name|title|caption|descr|meta|alt|link|href|size|type|original-(?:width|height)")
# On an image, these attributes hold its URL, whatever the value looks like.
_LAZY_SOURCE = re.compile(r".*src|data-(?:original|lazy|lazyload|lazy-load|echo)")
_MOST_LAZY_NAMES = 30
_STANDARD = frozenset({"src", "srcset", "data", "poster", "background", "lowsrc"})

_ROLE_OF_SOURCE = {
    **dict.fromkeys(("img", "amp-img", "amp-anim", "input", "picture"), Role.IMAGE),
    **dict.fromkeys(("audio", "amp-audio", "bgsound"), Role.AUDIO),
    **dict.fromkeys(("script", "track"), Role.ASSET),
    **dict.fromkeys(("iframe", "frame", "embed", "object"), Role.FRAME),
    **dict.fromkeys(("video", "amp-video"), Role.VIDEO),
}
_SHARED = re.compile(r"(?:og|twitter):(image|video|audio)(?::(?:url|secure_url|src))?")
_OTHER_SHARED = {
    **dict.fromkeys(("image", "thumbnail", "thumbnailurl", "msapplication-tileimage"), Role.IMAGE),
    "twitter:player:stream": Role.VIDEO,
}
_ICONS = frozenset({"icon", "apple-touch-icon", "apple-touch-icon-precomposed", "mask-icon", "image_src"})
_PRELOADED = {"image": Role.IMAGE, "video": Role.VIDEO, "audio": Role.AUDIO, "style": Role.STYLE}
_FEED_TYPE = re.compile(r"\s*application/(?:(?:rss|atom|rdf)\+xml|feed\+json)", re.I)
_NOT_FILES = frozenset({"dns-prefetch", "preconnect", "pingback", "profile", "edituri", "webmention", "shortlink"})

_IMAGE = r"\.(?:a?png|avif|bmp|gif|jpe?g|jxl|svg|tiff?|webp)"
_IMAGE_NAME = re.compile(rf"[^{{}}<>\[\]]+{_IMAGE}(?:[?#&]\S*)?", re.I)
_IMAGE_IN_A_LIST = re.compile(rf"""(?<![^\s\[|,"'])[^\s\[\]|,"']+{_IMAGE}(?:\?[^\s\]|,"']*)?""", re.I)
_URL = re.compile(r"(?:https?:)?//\S+|\.{0,2}/\S+|data:.*", re.S)
_CSS_URL = re.compile(r"""url\(\s*["']?(.*?)["']?\s*\)""")
_TIMES_OUT = re.compile(r"\s*0*(?:[6-9]\d|[1-9]\d\d)")
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S)

Attributes = dict[str, str]


def selector(html: str) -> str:
    """A CSS selector for the elements of this page in which `written` may find a URL."""
    names = Counter(_LAZY_ATTRIBUTE.findall(html)).most_common(_MOST_LAZY_NAMES)
    return ", ".join([_ELEMENTS, *(f"[{name}]" for name, _ in names)])


def refresh_target(content: str) -> str:
    """The URL in a `Refresh` header or its `meta` tag; empty if there is none."""
    target = _REFRESH.match(content)
    return (target and (target[1] or target[2] or target[3])) or ""


def page_refresh(tree: LexborHTMLParser | Elements) -> str:
    """The target of the page's `meta` refresh, as written; empty if there is none, or it waits a minute or more."""
    refresh = tree.css_first("meta[http-equiv=refresh i]:not(noscript *)")
    content = refresh.attrs.sget("content") if refresh else ""
    return "" if _TIMES_OUT.match(content) else refresh_target(content)


def written(node: LexborNode) -> Iterator[tuple[str, Role]]:
    """Yield each URL that `node` names, as written, with its role."""
    attributes = {name: value for name, value in node.attributes.items() if value}
    tag = node.tag or ""
    if tag == "meta":
        yield from _meta(attributes)
    elif tag == "link":
        yield from _link(attributes)
    elif tag in ("image", "use"):
        yield attributes.get("href") or attributes.get("xlink:href", ""), Role.IMAGE
    else:
        yield from _sources(attributes, _role_of_source(node))


def lazy(node: LexborNode, attributes: Attributes) -> list[str]:
    """The URLs in the node's lazy-loading `attributes`, which only a script would read."""
    own = {name: value for name, value in attributes.items() if value and name not in _STANDARD}
    return [url for url, _ in _sources(own, _role_of_source(node))]


def _role_of_source(node: LexborNode) -> Role | None:
    owner = node.parent if node.tag == "source" and node.parent else node
    return _ROLE_OF_SOURCE.get(owner.tag or "")


def _sources(attributes: Attributes, role: Role | None) -> Iterator[tuple[str, Role]]:
    """Yield the URLs in an element's attributes. `role` is the role of its `src`; None if it takes no `src`."""
    for name, value in attributes.items():
        if name in ("src", "data"):
            if role:
                yield value, role
        elif name in ("poster", "background", "lowsrc"):
            yield value, Role.IMAGE
        elif name.endswith("srcset"):
            yield from ((candidate, Role.IMAGE) for candidate in srcset.candidates(value))
        elif role and _LAZY_SOURCE.fullmatch(name):
            yield _widest(value, attributes), role
        elif _NOT_A_URL.search(name):
            continue
        elif (role == Role.IMAGE and _LAZY_NAME.search(name)) or _LAZY_ATTRIBUTE.match(f"{name}="):
            yield from ((url, Role.IMAGE) for url in _lazy_images(name, value.strip()))


def _lazy_images(name: str, value: str) -> list[str]:
    """The image URLs in a `data-*` attribute. It may hold anything, such as a colour, so the value decides."""
    if in_css := _CSS_URL.findall(value):
        return in_css
    if name.endswith("set") and "|" not in value:
        return list(srcset.candidates(value))
    if _URL.fullmatch(value) or ("|" not in value and _IMAGE_NAME.fullmatch(value)):
        return [value]
    return _IMAGE_IN_A_LIST.findall(value.replace("\\/", "/"))


def _widest(url: str, attributes: Attributes) -> str:
    """Shop themes leave `{width}` in the URL for a script to fill in."""
    widths = re.findall(r"\d{2,4}", attributes.get("data-widths", "")) or ["1024"]
    return url.replace("{width}", max(widths, key=int))


def _meta(attributes: Attributes) -> Iterator[tuple[str, Role]]:
    content = attributes.get("content", "")
    if attributes.get("http-equiv", "").lower() == "refresh":
        yield refresh_target(content), Role.LINK
        return
    for name in {attributes.get(key, "").lower() for key in ("property", "name", "itemprop")}:
        if shared := _SHARED.fullmatch(name):
            # An `og:video` or `og:audio` URL is a player's page as often as it is a file.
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
    elif "sitemap" in relations or _is_feed(attributes, relations):
        yield href, Role.FEED
    elif not relations & _NOT_FILES:
        yield href, Role.LINK


def _is_feed(attributes: Attributes, relations: set[str]) -> bool:
    """Whether a `<link>` is a feed. A blog post's feed of comments does not count, since it lists nothing new."""
    is_for_comments = re.search(r"(?i)\bcomments\b", f"{attributes.get('title', '')} {attributes.get('href', '')}")
    return (
        bool(relations & {"alternate", "feed"} and _FEED_TYPE.match(attributes.get("type", ""))) and not is_for_comments
    )
