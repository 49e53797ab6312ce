"""Finds the page's own product among its schema.org things."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from pigcrawl.extract import urls
from pigcrawl.extract.html.structured import JSON_LD, MICRODATA, Thing, is_a, parts, term, text, walk
from pigcrawl.extract.shop import claims
from pigcrawl.extract.shop.claims import Claim, Offer
from pigcrawl.extract.shop.view import View, likeness, share

_PRODUCTS = ("Product", "ProductGroup", "ProductModel", "IndividualProduct", "SomeProducts", "Vehicle", "Car")
# These types count as products if they have offers.
_SELLABLE = ("Book", "SoftwareApplication", "VideoGame", "MusicAlbum", "Movie", "Course")
# These properties hold other products than the page's own.
_OTHERS = ("itemListElement", "isRelatedTo", "isSimilarTo", "isAccessoryOrSparePartFor", "isConsumableFor", "mentions")
_GTINS = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn")
_FORMER = re.compile("(?i)list|strikethrough|regular")
_NOT_CURRENT = re.compile("(?i)list|strikethrough|msrp|srp|regular|invoice|minimumadvertised")
# A URL, or a placeholder that a template left unfilled.
_NO_VALUE = re.compile(r"(?i)https?://|\{\{|\$\{|\$[a-z]|(?:null|undefined|n/a)$")
_MOST_VARIANTS = 500
_MOST_PRICES = 5


class MarkedProduct(NamedTuple):
    """The product that a page's schema.org markup describes."""

    #: What JSON-LD and microdata say of the one product that the page may be about.
    claims: list[Claim]
    #: The product's name or URL matches the page's.
    fits: bool = False
    #: How many other products are marked up.
    others: int = 0
    #: The product has only a price range and no SKU. That is how category pages pose as products for search engines.
    is_vague: bool = False


def marked_product(view: View, outermost: list[Thing]) -> MarkedProduct:
    every = list(walk(outermost))
    for thing in every:
        # An offer may hold its product, instead of the other way round.
        for item in parts(thing, "itemOffered"):
            item.setdefault("offers", [thing])
    variants = {id(each) for thing in every for each in parts(thing, "hasVariant")}
    products = [thing for thing in every if _is_product(thing) and id(thing) not in variants]
    entries = [each for thing in every for each in parts(thing, *_OTHERS)]
    listed = {id(each) for entry in entries for each in (entry, *parts(entry, "item", "itemOffered"))}
    main = {id(each) for thing in every for each in parts(thing, "mainEntity")}
    names = {text(thing, "name") for thing in products}
    tiled = {_path(view, tile.target) for tile in view.tiles}
    if len(names) > 1:
        # On a category page, one product's name may well resemble the heading.
        lines = _lines_of_tiles(view) - {view.heading.lower()}
        listed |= {id(thing) for thing in products if text(thing, "name").lower() in lines}
    fits = {
        id(thing): _fit(view, thing, tiled, len(names) == 1) + (id(thing) in main) - (id(thing) in listed)
        for thing in products
    }
    best = max(products, key=lambda thing: fits[id(thing)], default=None)
    # Shops also mark up an offer beside its product, or with none.
    pages = [thing for thing in outermost if is_a(thing, "WebPage", "ItemPage")]
    loose = [*outermost, *(each for page in pages for each in parts(page, "offers"))]
    loose = [each for each in loose if is_a(each, "Offer", "AggregateOffer") and "itemOffered" not in each]
    alone = [_claim(view, [{"offers": loose, "@syntax": loose[0]["@syntax"]}])] if len(loose) == 1 else []
    if best is None:
        return MarkedProduct(alone)
    fit, name = fits[id(best)], text(best, "name")
    if fit < 0.6 and (fit < 0 or len(names - {""}) > 1 or (not name and len(products) > 2)):
        return MarkedProduct([], others=max(len(names), len(products) // 2))
    same = [thing for thing in products if thing is best or _is_same(thing, best, fits[id(thing)], fit, len(products))]
    same.sort(key=lambda thing: -fits[id(thing)])
    groups = ([thing for thing in same if thing["@syntax"] == syntax] for syntax in (JSON_LD, MICRODATA))
    offers = parts(best, "offers")
    is_vague = bool(offers) and all(is_a(each, "AggregateOffer") for each in offers) and not text(best, "sku", "mpn")
    own = [_claim(view, group) for group in groups if group]
    return MarkedProduct(own + alone, fit >= 0.6, len(names) - 1, is_vague)


def _is_product(thing: Thing) -> bool:
    return is_a(thing, *_PRODUCTS) or ("offers" in thing and is_a(thing, *_SELLABLE))


def _lines_of_tiles(view: View) -> set[str]:
    texts = (view.layout.text[tile.start : tile.end].lower() for tile in view.tiles if not view.is_marginal(tile))
    return {" ".join(line.split()) for each in texts for line in each.split("\n")}


def _path(view: View, written: str) -> str:
    url = urls.resolve(view.base, written)
    return urls.spelling_key(url.partition("://")[2].partition("/")[2]).rstrip("/").lower() if url else ""


def _fit(view: View, product: Thing, tiled: set[str], is_alone: bool) -> float:
    """How well a product matches the page: about 1 for its name, more with its URL too, below 0 if it is in a tile."""
    name = text(product, "name")
    fit = max((likeness(name, each) for each in (view.heading, *view.titles)), default=0)
    if len(name) > 5 and name.lower() in (view.top if is_alone else view.heading.lower()):
        fit = max(fit, 0.7)
    if written := text(product, "url") or next((text(each, "url") for each in parts(product, "offers")), ""):
        there, here = _path(view, written), _path(view, view.url)
        if there == here or (here and there.partition("?")[0] == here):
            fit += 0.6 * (share(name, " ".join([view.heading, *view.titles])) > 0.5 or not name)
        elif there in tiled and name.lower() != view.heading.lower():
            fit -= 1
    return fit


def _is_same(thing: Thing, best: Thing, fit: float, best_fit: float, count: int) -> bool:
    """Whether `thing` is the best one again: in the other syntax, as a variant, or in a part of its own."""
    name = text(thing, "name")
    if not name or not text(best, "name"):
        return count == 2 and fit >= 0
    if thing["@syntax"] != best["@syntax"]:
        return fit >= 0 and likeness(name, text(best, "name")) >= (0.6 if count == 2 else 0.9)
    return name == text(best, "name") and fit > best_fit - 1


def _claim(view: View, same: list[Thing]) -> Claim:
    same = same[:_MOST_VARIANTS]
    variants = [each for thing in same for each in parts(thing, "hasVariant")][:_MOST_VARIANTS]
    family = [*same, *variants, *parts(same[0], "isVariantOf")]
    images = next((found for thing in family if (found := view.resolve_all(_images(thing)))), [])
    stated = islice(_stated_offers([*same, *variants]), 2 * _MOST_VARIANTS)
    return Claim(
        same[0]["@syntax"],
        name=_first(family, "name"),
        sku=_first(same, "sku", "productGroupID") or _first(same, "productID").removeprefix("sku:"),
        brand=_first(family, "brand", "manufacturer"),
        gtin=_first(same, *_GTINS),
        category=_first(family, "category"),
        images=images,
        offers=[offer for each in stated for offer in _offers(view, *each)],
    )


def _first(things: list[Thing], *names: str) -> str:
    said = (text(thing, name) for name in names for thing in things)
    return next((each for each in said if each and not _NO_VALUE.match(each)), "")


def _images(product: Thing) -> Iterator[str]:
    for value in product.get("image", ()):
        yield (
            value if isinstance(value, str) else text(value, "contentUrl", "url") or value.get("@id", "").split("#")[0]
        )


def _stated_offers(products: list[Thing]) -> Iterator[tuple[Thing, Thing, Thing]]:
    """Yield each offer, with the aggregate that holds it (or itself) and its product."""
    for product in products:
        for holder in parts(product, "offers", "offer", "offerDetails"):
            yield from ((each, holder, product) for each in [*parts(holder, "offers"), holder])
        # Some put the price on the product itself.
        yield product, product, product


def _offers(view: View, offer: Thing, holder: Thing, product: Thing) -> list[Offer]:
    terms = list(filter(_is_current, parts(offer, "priceSpecification")[:_MOST_PRICES]))
    currency = _first([offer, *terms, holder], "priceCurrency", "pricecurrency", "currency")
    stock = text(offer, "availability") or text(holder, "availability")
    sku = _first([offer, product], "sku")
    url = "".join(view.resolve_all([text(offer, "url") or text(product, "url")]))
    prices = [value for value in offer.get("price", [])[:_MOST_PRICES] if isinstance(value, str)]
    prices = prices or [_first(terms, "price", "minPrice") or text(offer, "lowPrice", "lowprice")]
    listed = [
        each
        for each in parts(offer, "priceSpecification")[:_MOST_PRICES]
        if _FORMER.match(term(text(each, "priceType")))
    ]
    former = claims.offer(_first(listed, "price"), currency).amounts
    own = {"gtin": _first([offer, product], *_GTINS), "name": _first([offer, product], "name")}
    return [
        replace(claims.offer(price, currency, stock, sku, url), former_amounts=former, **own)  # type: ignore[arg-type]
        for price in prices
        if price or stock
    ]


def _is_current(specification: Thing) -> bool:
    """Whether a price specification is the current price for everyone, and for the product itself."""
    return not (
        _NOT_CURRENT.match(term(text(specification, "priceType")))
        or "validForMemberTier" in specification
        or is_a(specification, "DeliveryChargeSpecification", "PaymentChargeSpecification")
    )
