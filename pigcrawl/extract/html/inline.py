"""Images that are written into a page: `<svg>` elements and `data:` URLs."""

import re

from selectolax.lexbor import LexborNode

from pigcrawl.extract import formats, urls
from pigcrawl.extract.urls import identity
from pigcrawl.items import Type

_DRAWN = ":is(path, circle, ellipse, line, polygon, polyline, rect, text, image):not(defs *, symbol *)"
_NAMESPACES = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"}
# Spacer pixels are smaller than this.
_LEAST_BYTES = 100
_DEFINITION = re.compile(r'(?<= id=")[^"\s]+(?=")')
# In `url(#…)`, in an `href`, or in a style's selector, unless it may be a colour.
_MENTION = re.compile(
    r"""(?:(?<=url\(#)|(?<=url\(['"]#)|(?<=url\(&quot;#)|(?<=href="#))[^"')&\s]+|(?<=#)(?![\da-fA-F]{3,8}\b)[\w-]+"""
)
_LIST_OF_IDS = re.compile(r'(?:(?<=labelledby=")|(?<=describedby=")|(?<= begin=")|(?<= end="))[^"]+')


def url_for(page_url: str, content: bytes) -> str:
    """A made-up URL for an inline image. It is the same on every page of a site that has the image."""
    return identity.within(f"{urls.origin(page_url)}/", content)


def is_inline(url: str) -> bool:
    return identity.MADE_UP in url


def svg_file(svg: LexborNode) -> bytes | None:
    """The element as a file of its own; None if it only defines or reuses shapes."""
    if not svg.css_first(_DRAWN):
        return None
    markup = _with_plain_ids((svg.html or "").replace("&nbsp;", "&#160;"))
    missing = "".join(
        f' {name}="{value}"'
        for name, value in _NAMESPACES.items()
        if name not in svg.attributes and (name == "xmlns" or "xlink:" in markup)
    )
    return re.sub("^<svg", f"<svg{missing}", markup).encode()


def _with_plain_ids(markup: str) -> str:
    """Number the ids that may be generated anew for each response: those that are referred to, or have a digit."""
    if ' id="' not in markup:
        return markup
    referred = {match[0] for match in _MENTION.finditer(markup)}
    defined = dict.fromkeys(_DEFINITION.findall(markup))
    generated = (name for name in defined if name in referred or re.search(r"\d", name))
    if not (new := {name: f"svg-id-{number}" for number, name in enumerate(generated)}):
        return markup

    def renamed(match: re.Match[str]) -> str:
        return new.get(match[0], match[0])

    markup = _MENTION.sub(renamed, _DEFINITION.sub(renamed, markup))
    return _LIST_OF_IDS.sub(lambda ids: re.sub(r"[^\s;.+]+", renamed, ids[0]), markup)


def data_image(uri: str) -> bytes | None:
    """The image in a `data:` URL; None if it is a spacer, or no image."""
    # This imports urllib.request, which would be a third of a worker's start-up time.
    from w3lib.url import parse_data_uri

    try:
        content = parse_data_uri(uri.strip()).data
    except ValueError:
        return None
    return (
        content if len(content) >= _LEAST_BYTES and formats.sniff(content[: formats.HEAD]).type == Type.IMAGE else None
    )
