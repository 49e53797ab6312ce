"""Reads a product from what the page shows, without using its markup."""

import re
from collections.abc import Iterator

from pigcrawl.extract.html import embeds
from pigcrawl.extract.shop import phrases
from pigcrawl.extract.shop.claims import Claim, Offer
from pigcrawl.extract.shop.layout import Box
from pigcrawl.extract.shop.money import Money
from pigcrawl.extract.shop.prices import LIKELY, Price
from pigcrawl.extract.shop.view import View, is_named_price, likeness

_SKU = re.compile(
    rf"(?i)(?<![^\W\u2e80-\ud7ff])(?:{phrases.SKU_LABEL})(?![a-z])[\s.:：#\u200e\u200f]{{0,8}}"
    r"(?=[\w./-]{0,30}\d)([a-z0-9][a-z0-9_./-]{1,38}[a-z0-9])(?![a-z0-9%])"
)
_BRAND = re.compile(
    rf"(?i)\n(?:\w+ ?/ ?)?(?:{phrases.BRAND_LABEL})(?:\s?[:：][\s\u200e]{{0,3}}|\n)([^\n:：]{{2,50}})(?=\n)"
)
_BRAND_NAMES = re.compile(r"\b(?:product|item|pdp)\b.*\b(?:brand|vendor|manufacturer)\b|^(?:brand|vendor)(?: name)?$")
_STOCK_NAMES = re.compile(r"stock|availab|inventory")
_LOGO_NAMES = re.compile(r"manufacturer|\b(?:product|pdp) brand")
_GALLERY = re.compile(r"gallery|zoom|(?:product|main|item|detail)\w* ?(?:\w+ )?(?:im(?:age|g)|photo|media|pic)")
_DECORATION = re.compile(r"(?i)logo|icon|sprite|badge|banner|payment|rating|\.svg")
# Matched in file names only. As a class, such a word marks the real image until a script has loaded it.
_STAND_IN = re.compile(r"(?i)placeholder|(?:loading|spinner|blank)(?![a-z])[^/]*$")
_IMAGE_FILE = re.compile(r"(?i)[^?]*\.(?:jpe?g|png|webp|avif)\b")
_MOST_IMAGES = 20
_NEAR = 1500
_CLOSE = 200


def claim(view: View, shown: list[Price]) -> Claim:
    stock = stated_stock(view)
    if not stock and any("disabled" not in box.node.attrs and not view.is_hidden(box) for box in view.buttons):
        stock = "InStock"
    offer = Offer(availability=stock)
    # A sold-out product often has no price, and the nearest amount then belongs to something else. A product that can
    # be bought has a price, however weak the signs of it.
    is_clear = stock and shown and shown[0].is_plain and shown[0].is_apart
    least = LIKELY + 2 if stock == "OutOfStock" else 0.5 if is_clear else LIKELY
    if shown and shown[0].score >= least:
        offer.amounts, offer.currency = [shown[0].amount], shown[0].symbol
    elif stock == "InStock" and view.buttons and (free := _free(view)):
        offer.amounts, offer.currency = [free.amount], free.symbol
    return Claim(
        "page",
        name=view.heading or next(iter(view.titles), ""),
        sku=_labelled(view, _SKU),
        brand=_labelled(view, _BRAND) or _named_brand(view) or _logo_brand(view),
        images=view.resolve_all(_images(view))[:_MOST_IMAGES],
        offers=[offer],
    )


def _free(view: View) -> Money | None:
    """A price of zero, if that is the only amount in a price tag and follows the heading."""
    tags = [found for found, box in view.sums if view.is_near(box, _NEAR) and any(map(is_named_price, box.lineage(3)))]
    zeros = (found for found in tags if found.symbol and view.follows_heading(found.start, _CLOSE))
    return None if any(found.amount for found in tags) else next(zeros, None)


def stated_stock(view: View) -> str:
    """The availability that the page gives in words, near its heading; or empty."""
    said = []
    for box in view.layout.boxes:
        if 2 < box.end - box.start < 120 and not box.link and view.is_near(box, _NEAR):
            is_named = bool(_STOCK_NAMES.search(box.names)) and "badge" not in box.names
            if (is_named or box.end - box.start < 40) and (word := phrases.stock(view.layout.words(box))):
                said.append((not is_named, word))
    # Beside a working buy button, a "sold out" with no stock class is about one size or colour, or is a badge that
    # every page has and a stylesheet hides.
    can_buy = any("disabled" not in box.node.attrs and phrases.BUY.search(_label(view, box)) for box in view.buttons)
    fitting = [each for each in said if not (can_buy and each == (True, "OutOfStock"))]
    return min(fitting, key=lambda each: each[0], default=(False, ""))[1]


def _label(view: View, button: Box) -> str:
    return "" if view.is_hidden(button) else (view.layout.words(button) or button.node.attrs.sget("value")).lower()


def _labelled(view: View, pattern: re.Pattern[str]) -> str:
    """The value after the label that is nearest the heading."""
    found = [each for each in pattern.finditer(view.layout.text) if view.is_own(view.layout.box_at(each.start(1)))]
    nearest = min(found, key=lambda each: view.distance(each.start()) or 0, default=None)
    return " ".join(nearest[1].split()) if nearest else ""


def _named_brand(view: View) -> str:
    named = (box for box in view.layout.boxes if 2 < box.end - box.start < 40 and _BRAND_NAMES.search(box.names))
    return next((view.layout.words(box) for box in named if view.is_near(box, _NEAR)), "")


def _logo_brand(view: View) -> str:
    images = (box for box in view.layout.boxes if box.tag == "img" and view.is_own(box))
    logos = (box for box in images if any(_LOGO_NAMES.search(each.names) for each in box.lineage(3)))
    names = {re.sub(r"(?i)\blogo\b", "", box.node.attrs.sget("alt")[:60]).strip() for box in logos} - {""}
    # Several logos are a list of all the shop's brands.
    return names.pop() if len(names) == 1 else ""


def _images(view: View) -> Iterator[str]:
    """Yield the images of the gallery and those with the product's name; failing them, the nearest to the heading."""
    own = [box for box in view.layout.boxes if box.tag == "img" and _may_show_product(view, box)]
    chosen = [
        box
        for box in own
        if likeness(box.node.attrs.sget("alt"), view.heading) > 0.7
        or any(_GALLERY.search(each.names) for each in box.lineage(5) if not view.holds_heading(each))
    ]
    near = [box for box in own if view.is_near(box, _NEAR)]
    for box in chosen or sorted(near, key=lambda box: view.distance(box.start) or 0)[:1]:
        link = next((each.node.attrs.sget("href") for each in box.lineage(3) if each.tag == "a"), "")
        # The last URL is the lazy or the largest one, where there are several.
        written = [url for url, _ in embeds.written(box.node) if not url.startswith("data:")]
        yield from [link] if _IMAGE_FILE.match(link) else written[-1:]


def _may_show_product(view: View, box: Box) -> bool:
    attributes = box.node.attrs
    if box.link or re.fullmatch(r"\d\d?(?:px)?", attributes.sget("width")):
        return False
    source = attributes.sget("data-src") or attributes.sget("src")
    is_in_gallery = box.margin is not None and "carousel" in box.margin.names
    is_decoration = _DECORATION.search(f"{box.names} {source.rpartition('/')[2]}") or _STAND_IN.search(source[:500])
    return (view.is_own(box) or is_in_gallery) and not is_decoration
