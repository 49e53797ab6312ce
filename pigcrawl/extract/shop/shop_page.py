"""Reads one page of a shop: its kind and, for a product, each field with its source."""

from collections.abc import Iterable
from typing import Any

from pigcrawl.extract import urls
from pigcrawl.extract.html import page, structured
from pigcrawl.extract.shop import categories, currencies, identifiers, money, visible
from pigcrawl.extract.shop.choosing import availability_of, choose_offer, narrowed
from pigcrawl.extract.shop.claims import Claim, Offer
from pigcrawl.extract.shop.kinds import kind_of
from pigcrawl.extract.shop.markup import opengraph, woocommerce
from pigcrawl.extract.shop.markup.schema import marked_product
from pigcrawl.extract.shop.prices import Price, shown_prices
from pigcrawl.extract.shop.view import View

# The candidates for one field: each is a source and its value.
Said = Iterable[tuple[str, Any]]
# In characters.
_BESIDE = 100


def read_shop_page(body: bytes, url: str, content_type: str = "") -> dict[str, Any]:
    """The page's `page_type`: product, category, article or other. Any bytes give one.

    A product also has those that are found of `name`, `price` (such as "1299.00"), `currency` (ISO 4217), `sku`,
    `former_price`, `gtin`, `brand`, `category`, `availability` (such as "InStock") and `images`; and `sources`, which
    names for each the first of json-ld, microdata, opengraph, woocommerce, page and url that has it. A currency that
    nothing settles is left out. If there are `variants`, the fields are those of one of them.
    Its `canonical`, which has no source, is the absolute URL of its `link rel=canonical` if that is on its site.
    """
    url = urls.resolve(url, url) or ""
    _, html = page.markup(body, url, content_type)
    view = View(html, url)
    things = structured.things(view.tree, view.base)
    marked, social, shown = marked_product(view, things), opengraph.claim(view), shown_prices(view)
    seen = visible.claim(view, shown)
    if (kind := kind_of(view, things, marked, social, seen, shown)) != "product":
        return {"page_type": kind}
    claims = [*marked.claims, social, *filter(None, [woocommerce.claim(view, shown)]), seen]
    sellers = narrowed(claims, url)
    source, offer = choose_offer(sellers, shown, url) or ("", Offer())
    variants = _variants(claims)
    # Beside several variants, only what is said of the chosen one counts.
    own = next((each for each in variants if _is_variant(each, offer)), None)
    skus = [(claim.source, (claim.source == source and offer.sku) or claim.sku) for claim in sellers]
    stand_in = woocommerce.stand_in_sku(view)
    of_variant = [(source, own)] if own else []
    gtins = [(source, own.gtin)] if own else [(source, offer.gtin), *((claim.source, claim.gtin) for claim in claims)]
    stocks = [(claim.source, availability_of(claim)) for claim in sellers]
    said: dict[str, Said] = {
        "name": [(claim.source, claim.name) for claim in claims],
        "price": [(source, money.plain(amount)) for amount in offer.amounts],
        "former_price": _former_prices(shown, source, offer, is_shown=not own or _is_shown(offer, shown)),
        "currency": _currencies(view, html, claims, shown, source, offer),
        "sku": [
            *((origin, each.sku) for origin, each in of_variant),
            *((origin, sku) for origin, sku in skus if sku != stand_in),
            ("url", identifiers.id_in_url(view)),
        ],
        "gtin": [
            (origin, identifiers.checked_gtin(each))
            for origin, each in (*gtins, ("page", "" if own else identifiers.labelled_gtin(view)))
        ],
        "brand": [
            *((claim.source, identifiers.plain_brand(claim.brand, view)) for claim in claims),
            ("page", identifiers.brand_in_code(view, html)),
        ],
        "category": [*((claim.source, claim.category) for claim in claims), categories.from_breadcrumbs(view, things)],
        "availability": [(source, own.availability)] if own and any(each.availability for each in variants) else stocks,
        "images": [(claim.source, claim.images) for claim in claims],
    }
    found = {name: first for name, each in said.items() if (first := next((one for one in each if one[1]), None))}
    values = {name: value for name, (_, value) in found.items()}
    if view.canonical and url and urls.site(view.canonical) == urls.site(url):
        values["canonical"] = view.canonical
    if variants:
        values["variants"] = [_fields(each, values) for each in variants]
    return {"page_type": kind, **values, "sources": {name: origin for name, (origin, _) in found.items()}}


def _variants(claims: list[Claim]) -> list[Offer]:
    """The offers of the first source that has several variants. Offers with one SKU are one variant's."""
    for offers in (claim.variants or claim.offers for claim in claims):
        priced = (
            each for each in reversed(offers) if each.sku or (each.amounts and (each.gtin or each.url or each.name))
        )
        distinct = {each.sku or each.gtin or (each.url, each.name): each for each in priced}
        # An offer with only the group's SKU, or with none beside others that have one, sums the others up.
        named = [each for each in offers if distinct.get(each.sku or each.gtin or (each.url, each.name)) is each]
        named = [each for each in named if each.sku or not any(other.sku for other in named)]
        if len(named) > 1:
            return named
    return []


def _is_variant(variant: Offer, offer: Offer) -> bool:
    is_named = (variant.sku, variant.gtin, variant.url, variant.name) == (offer.sku, offer.gtin, offer.url, offer.name)
    return is_named or (bool(offer.sku) and variant.sku == offer.sku)


def _fields(variant: Offer, product: dict[str, Any]) -> dict[str, str]:
    """The fields in which a variant may differ from the product."""
    price, former = (money.plain(each[0]) if each else "" for each in (variant.amounts, variant.former_amounts))
    if variant.sku and variant.sku == product.get("sku"):
        price, former = product.get("price", ""), product.get("former_price", "")
    found = {"name": variant.name, "price": price, "former_price": former * (former != price), "sku": variant.sku}
    found |= {"currency": currencies.declared(variant.currency), "gtin": identifiers.checked_gtin(variant.gtin)}
    return {name: value for name, value in (found | {"availability": variant.availability}).items() if value}


def _is_shown(offer: Offer, shown: list[Price]) -> bool:
    return any(each.amount in offer.amounts for each in shown[:1])


def _former_prices(shown: list[Price], source: str, offer: Offer, *, is_shown: bool) -> Said:
    """Yield the candidates for the price before a reduction. One on the page must stand beside the current price."""
    for price in offer.amounts:
        yield from ((source, money.plain(amount)) for amount in offer.former_amounts[:1] if amount > price)
        current = next((each for each in shown if each.amount == price and is_shown), None)
        near = (each for each in shown if current and each.is_former and abs(each.start - current.start) < _BESIDE)
        yield from (("page", money.plain(each.amount)) for each in near if each.amount > price)


def _currencies(view: View, html: str, claims: list[Claim], shown: list[Price], source: str, offer: Offer) -> Said:
    """Yield the candidates for the currency of `offer`, the best first."""
    if not offer.amounts:
        return
    written = [(source, offer.currency), *(("page", each.symbol) for each in shown if each.amount in offer.amounts)]
    symbol = next((each for _, each in written if each), "")
    for claim in claims[:-1]:
        codes = [currencies.declared(each.currency) for each in claim.offers]
        for code in [currencies.declared(offer.currency)] if offer.currency in codes else codes:
            # A page may show another currency than its markup has.
            if not symbol or code == symbol or code in currencies.meanings(symbol):
                yield claim.source, code
    locales = [view.tree.root.attrs.sget("lang") if view.tree.root else "", view.meta("og:locale")]
    host = urls.host(view.url) if view.url else ""
    for origin in [origin for origin, each in written if each][:1]:
        yield origin, currencies.settle(symbol, html, view.layout.text, host, locales)
