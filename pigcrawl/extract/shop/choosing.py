"""Chooses one offer among those that a page's sources give."""

import re
from dataclasses import replace
from decimal import Decimal

from pigcrawl.extract.shop.claims import Claim, Offer, asked_for
from pigcrawl.extract.shop.prices import LIKELY, SURE, Price

_GONE = ("OutOfStock", "SoldOut", "Discontinued")
_VARIANT = re.compile(r"(?i)[?&]varia(?:nt|tion)(?:_?id)?=\w")
_MOST_TAX = Decimal("1.28")


def narrowed(claims: list[Claim], url: str) -> list[Claim]:
    """The claims, preceded by a copy of each that knows the URL's variant, with only that variant's offers and SKU."""
    picked = ((claim, asked_for(claim.offers, url)) for claim in claims)
    return [*(replace(claim, offers=offers, sku=offers[0].sku) for claim, offers in picked if offers), *claims]


def choose_offer(claims: list[Claim], shown: list[Price], url: str) -> tuple[str, Offer] | None:
    """The source and the offer of the current price, with one amount. None if no source has a price.

    The first source with a price wins, unless the page shows that price only as a former one or as one without tax,
    shows it with the decimal point elsewhere, or shows a variant that the source does not know.
    """
    scores = {each.amount: each.score for each in reversed(shown) if not each.is_former}
    offers = [(claim.source, _likeliest(claim, scores)) for claim in claims if claim.has_price]
    if not offers:
        return None
    source, offer = offers[0]
    best = shown[0] if shown and shown[0].score >= SURE and not shown[0].is_former else None
    is_of_any_variant = bool(_VARIANT.search(url)) and "?" not in offer.url and source != "woocommerce"
    if best and _is_overruled(offer.amounts[0], best, shown, is_of_any_variant):
        source = next((other for other, each in offers if each.amounts == [best.amount]), "page")
        offer = replace(offer, amounts=[best.amount])
    return source, offer


def _is_overruled(amount: Decimal, best: Price, shown: list[Price], is_of_any_variant: bool) -> bool:
    same = [each for each in shown if each.amount == amount]
    if not same:
        return is_of_any_variant or amount == 100 * best.amount or best.amount == 1000 * amount
    if all(each.is_former for each in same):
        return best.amount < amount
    return all(each.is_net for each in same) and not best.is_net and amount < best.amount < _MOST_TAX * amount


def _likeliest(claim: Claim, scores: dict[Decimal, float]) -> Offer:
    """The variant whose price is shown, else the first that is in stock."""

    def rank(candidate: tuple[Offer, Decimal]) -> tuple[float, bool]:
        offer, amount = candidate
        return max(scores.get(amount, 0), LIKELY - 1), offer.availability not in _GONE

    offer, amount = max(((offer, amount) for offer in claim.offers for amount in offer.amounts), key=rank)
    return replace(offer, amounts=[amount])


def availability_of(claim: Claim) -> str:
    """The best availability among a claim's offers: a product is available if any of its variants is."""
    stated = [offer.availability for offer in claim.offers if offer.availability]
    return min(stated, key=lambda word: (word != "InStock", word in _GONE), default="")
