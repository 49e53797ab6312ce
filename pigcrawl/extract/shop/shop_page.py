"""Reads one page of a shop: its kind and, for a product, each field with its source."""

from collections.abc import Iterable
from typing import Any

from pigcrawl.extract import urls
from pigcrawl.extract.html import page, structured
from pigcrawl.extract.shop import currencies, money, visible
from pigcrawl.extract.shop.choosing import availability_of, choose_offer, narrowed
from pigcrawl.extract.shop.claims import Claim, Offer
from pigcrawl.extract.shop.kinds import kind_of
from pigcrawl.extract.shop.markup import opengraph, woocommerce
from pigcrawl.extract.shop.markup.schema import marked_product
from pigcrawl.extract.shop.prices import Price, shown_prices
from pigcrawl.extract.shop.view import View

# The candidates for one field: each is a source and its value.
Said = Iterable[tuple[str, Any]]


def read_shop_page(body: bytes, url: str, content_type: str = "") -> dict[str, Any]:
    """The page's `page_type`: product, category, article or other. Any bytes give one.

    A product also has those that are found of `name`, `price` (such as "1299.00"), `currency` (ISO 4217), `sku`,
    `brand`, `availability` (such as "InStock") and `images`; and `sources`, which names for each the first of
    json-ld, microdata, opengraph, woocommerce and page that has it. A currency that nothing settles is left out.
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
    # The offer's own source knows which variant it is.
    skus = [(claim.source, (claim.source == source and offer.sku) or claim.sku) for claim in sellers]
    stand_in = woocommerce.stand_in_sku(view)
    said: dict[str, Said] = {
        "name": [(claim.source, claim.name) for claim in claims],
        "price": [(source, money.plain(amount)) for amount in offer.amounts],
        "currency": _currencies(view, html, claims, shown, source, offer),
        "sku": [(origin, sku) for origin, sku in skus if sku != stand_in],
        "brand": [(claim.source, claim.brand) for claim in claims],
        "availability": [(claim.source, availability_of(claim)) for claim in sellers],
        "images": [(claim.source, claim.images) for claim in claims],
    }
    found = {name: first for name, each in said.items() if (first := next((one for one in each if one[1]), None))}
    values = {name: value for name, (_, value) in found.items()}
    if view.canonical and url and urls.site(view.canonical) == urls.site(url):
        values["canonical"] = view.canonical
    return {"page_type": kind, **values, "sources": {name: origin for name, (origin, _) in found.items()}}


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
