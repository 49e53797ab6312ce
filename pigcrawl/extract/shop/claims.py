"""Claims: what each source on a page, such as JSON-LD or the visible text, says about the page's product."""

from dataclasses import dataclass, field
from decimal import Decimal
from urllib.parse import parse_qsl

from pigcrawl.extract.html import structured
from pigcrawl.extract.shop import currencies, money, phrases

# The members of schema.org's ItemAvailability.
_AVAILABILITIES = (
    "BackOrder Discontinued InStock InStoreOnly LimitedAvailability MadeToOrder OnlineOnly OutOfStock PreOrder PreSale"
    " Reserved SoldOut"
)
_AVAILABILITY = {word.lower(): word for word in _AVAILABILITIES.split()} | {"oos": "OutOfStock"}


@dataclass
class Offer:
    """The price and availability of a product, or of one variant."""

    #: The possible values of the price, the likeliest first. Empty if there is no price.
    amounts: list[Decimal] = field(default_factory=list)
    #: A code, or failing that a symbol.
    currency: str = ""
    availability: str = ""
    sku: str = ""
    url: str = ""
    gtin: str = ""
    #: The variant's name, if it has one of its own.
    name: str = ""
    former_amounts: list[Decimal] = field(default_factory=list)


@dataclass
class Claim:
    """The product's fields according to one source."""

    source: str
    name: str = ""
    sku: str = ""
    brand: str = ""
    gtin: str = ""
    category: str = ""
    images: list[str] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    #: The variants, if the source lists them apart from its `offers`.
    variants: list[Offer] = field(default_factory=list)

    @property
    def has_price(self) -> bool:
        return any(offer.amounts for offer in self.offers)


def asked_for(offers: list[Offer], url: str) -> list[Offer]:
    """The offers for the variant that the URL's query selects, whatever its path; empty if the query fits them all."""
    wanted = _query(url)

    def fits(offer: Offer) -> bool:
        agreements = [wanted[name] == value for name, value in _query(offer.url).items() if name in wanted]
        return bool(agreements) and all(agreements)

    picked = list(filter(fits, offers)) if wanted else []
    return picked if len(picked) < len(offers) else []


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(url.partition("?")[2].lower()))


def offer(price: str, currency: str = "", stock: str = "", sku: str = "", url: str = "") -> Offer:
    """The offer that a markup's fields describe, however loosely they are written."""
    code = currencies.declared(currency)
    symbol = code or (currency if currencies.meanings(currency) else money.symbol_in(price))
    return Offer(money.possible_amounts(price, code), symbol, availability(stock), sku, url)


def availability(written: str) -> str:
    """The schema.org availability for a markup's value or a shop's own phrase; empty if there is none."""
    if known := _AVAILABILITY.get("".join(filter(str.isalpha, structured.term(written))).lower()):
        return known
    return phrases.stock(written)
