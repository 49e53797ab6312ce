"""Reads a product from the CSS classes of WooCommerce's templates."""

import json
import re
from urllib.parse import urlencode

from pigcrawl.extract.html import text
from pigcrawl.extract.shop import claims
from pigcrawl.extract.shop.claims import Claim, Offer
from pigcrawl.extract.shop.layout import Box
from pigcrawl.extract.shop.prices import Price
from pigcrawl.extract.shop.view import View

_OTHERS = "*:is(.related, .upsells, .up-sells, .cross-sells, ul.products, .product_list_widget) *"
_STOCK = {"available-on-backorder": "BackOrder", "out-of-stock": "OutOfStock", "in-stock": "InStock"}
_STOCK_OF_PRODUCT = {"onbackorder": "BackOrder", "outofstock": "OutOfStock", "instock": "InStock"}


def claim(view: View, shown: list[Price]) -> Claim | None:
    """The claim from WooCommerce's template; None unless this is a WooCommerce product page."""
    tree = view.tree
    if not tree.css_first("body.single-product, div.type-product .product_title"):
        return None
    boxes = {box.node.mem_id: box for box in view.layout.boxes}

    def own(selector: str) -> list[Box]:
        found = (boxes.get(node.mem_id) for node in tree.css(f":is({selector}):not({_OTHERS})"))
        return [box for box in found if box and view.is_own(box)]

    def words(selector: str) -> str:
        return next(filter(None, map(view.layout.words, own(selector))), "")

    stocks = [(_STOCK, own(".stock")), (_STOCK_OF_PRODUCT, own(".type-product"))]
    classes = ((table, name) for table, found in stocks for box in found[:1] for name in _classes(box))
    offer = _price(view, own(".summary .price") or own("p.price"), shown)
    offer.availability = next((table[name] for table, name in classes if name in table), "")
    variations = [each for form in own("form.variations_form")[:1] for each in _variations(form, offer.currency)]
    is_varied = claims.asked_for(variations, view.url) or (variations and not offer.amounts)
    sku = words(".sku")
    images = own(".woocommerce-product-gallery__image > a, a.woocommerce-main-image")
    return Claim(
        "woocommerce",
        name=words(".product_title"),
        # A product without a SKU shows "N/A", in the shop's language.
        sku="" if re.fullmatch(r"(?i)\w ?[/.] ?\w\.?", sku) else sku,
        brand=words('.product_meta a[href*="brand/"], .woocommerce-product-attributes-item[class*=brand] td'),
        category=words(".posted_in a"),
        images=view.resolve_all(box.node.attrs.sget("href") for box in images),
        offers=variations if is_varied else [offer],
        variants=variations,
    )


def stand_in_sku(view: View) -> str:
    """The post id, which WooCommerce's markup gives as the SKU of a product that has none; or empty."""
    body, shown = view.tree.css_first("body.single-product"), view.tree.css_first(".product_meta .sku")
    number = re.search(r"\bpostid-(\d+)", body.attrs.sget("class")) if body else None
    return number[1] if number and not (shown and shown.text().strip() == number[1]) else ""


def _classes(box: Box) -> list[str]:
    return box.node.attrs.sget("class").split()


def _price(view: View, holders: list[Box], shown: list[Price]) -> Offer:
    """The first amount that is not struck out, with tax if one is: the sale price, or the low end of a range."""
    net = {each.start for each in shown if each.is_net}
    current = [
        found
        for holder in holders[:1]
        for found, box in view.sums
        # A price of zero with no buy button means "price on request".
        if holder.holds(box)
        and not box.is_struck
        and "screen reader" not in box.names
        and (found.amount or view.buttons)
    ]
    found = min(current, key=lambda each: (not each.amount, each.start in net), default=None)
    return Offer([found.amount], found.symbol) if found else Offer()


def _variations(form: Box, currency: str) -> list[Offer]:
    try:
        listed = json.loads(form.node.attrs.sget("data-product_variations"))
    except (ValueError, RecursionError):
        return []
    return [
        claims.offer(
            str(each.get("display_price", "")),
            currency,
            "InStock" if each.get("is_in_stock") else "OutOfStock",
            text.squeeze(str(each.get("sku") or "").encode(errors="ignore").decode()),
            f"?{urlencode(each['attributes'], errors='ignore')}" if isinstance(each.get("attributes"), dict) else "",
        )
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict)
    ]
