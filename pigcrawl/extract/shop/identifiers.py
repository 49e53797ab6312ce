"""A product's identifiers and its brand, where neither the markup nor a label gives them."""

import re
from urllib.parse import unquote

from stdnum import ean

from pigcrawl.extract import urls
from pigcrawl.extract.shop import phrases
from pigcrawl.extract.shop.view import View

_ID = r"(?=[A-Za-z]*\d)[A-Za-z\d]{6,20}"
_ID_IN_A_URL = re.compile(rf"(?<![A-Za-z\d]){_ID}(?![A-Za-z\d])")
_ALONE = re.compile(rf"/({_ID})(?:\.html?)?/?$|[?&](?:pid|product_?id|sku|item_?id)=({_ID})\b")
_ID_NAME = re.compile(r"product|item|sku|article|pid", re.I)
_GTIN = re.compile(r"\b(?:EAN|GTIN|UPC|ISBN)(?:[ -]?1[234])?(?:[ -]?(?i:code|nummer))?[\s:：#]{0,4}(\d[\d-]{7,16})\b")
_BRAND_IN_CODE = re.compile(r"""(?i)brand(?:_?name)?\\?["']?\s?[:=]\s?\\?["']([^"'\\<>]{2,40})\\?["']""")
_BRAND_LABEL = re.compile(rf"(?i).*\b(?:{phrases.BRAND_LABEL})\s?[:：]\s*")


def id_in_url(view: View) -> str:
    """The shop's own id for the product: a part of the URL that a form has too, or that stands alone."""
    url = unquote(view.url.partition("://")[2].partition("/")[2].partition("#")[0])
    written = set(_ID_IN_A_URL.findall(url))
    for node in view.tree.css("input[type=hidden][name][value]") if written else ():
        if (value := node.attrs.sget("value")) in written and _ID_NAME.search(node.attrs.sget("name")):
            return value
    alone = [
        each for found in _ALONE.findall(f"/{urls.path(view.url)}") + _ALONE.findall(url) for each in found if each
    ]
    # A name such as `iphone15` is no id.
    return next((each for each in reversed(alone) if not re.search("[a-z]{3}", each)), "")


def checked_gtin(written: str) -> str:
    """The digits, if their check digit is right."""
    return str(ean.compact(written)) if ean.is_valid(written) and written.strip("0") else ""


def labelled_gtin(view: View) -> str:
    found = (each for each in _GTIN.finditer(view.layout.text) if view.is_own(view.layout.box_at(each.start(1))))
    return next((each[1] for each in found if checked_gtin(each[1])), "")


def plain_brand(written: str, view: View) -> str:
    """The brand without a label before it. Empty if it is only the page's title again."""
    return "" if " | " in written and written in view.titles else _BRAND_LABEL.sub("", written, count=1)


def brand_in_code(view: View, html: str) -> str:
    """A brand that a script or an attribute names, if the product's heading has it too."""
    heading = view.heading.casefold()
    named = (each.strip() for each in dict.fromkeys(_BRAND_IN_CODE.findall(html)))
    return next(
        (each for each in named if each and re.search(rf"(?<!\w){re.escape(each.casefold())}(?!\w)", heading)), ""
    )
