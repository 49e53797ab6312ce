"""Reads a product from a page's Open Graph tags."""

from pigcrawl.extract.shop import claims
from pigcrawl.extract.shop.claims import Claim
from pigcrawl.extract.shop.view import View, share


def claim(view: View) -> Claim:
    def product(*names: str) -> str:
        return view.meta(*(f"{prefix}:{name}" for name in names for prefix in ("product", "og", "og:product")))

    title = view.meta("og:title")
    # A title that is longer than the heading includes the shop's name. One that lacks the heading names only the shop.
    is_name = not view.heading or title == view.heading or share(title, view.heading) > 0.9
    currency = product("sale_price:currency", "price:currency")
    # Shops leave the sale price at zero where there is no sale.
    sale, regular = (
        claims.offer(price, currency, product("availability"))
        for price in (product("sale_price:amount"), product("price:amount", "price"))
    )
    sale.former_amounts = regular.amounts
    return Claim(
        "opengraph",
        name=title if is_name else "",
        sku=product("retailer_item_id", "sku"),
        brand=product("brand"),
        gtin=product("gtin", "ean", "upc", "isbn"),
        category=product("category"),
        images=view.resolve_all(view.metas.get("og:image") or view.metas.get("og:image:secure_url", [])),
        offers=[sale if sale.amounts else regular],
    )
