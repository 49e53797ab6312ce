"""A postal address, and the formats of each country's postcodes, from Google's address data."""

import re
from functools import cache
from typing import Any, NamedTuple

_WORD = r"(?:['’][st][ -]|[DdLl]['’])?[A-ZÀ-ÖØ-Þ](?:[-'’]?[^\W\d_])+"
_JOINT = r"am|an der|im|in der|ob der|bei|vor der|aan den?|op|sur|en|sous|la|le|les|de|del|de l[ao]s?|di|sul|al|d['’]"
# These follow a town on the same line, and are no part of its name.
_NO_TOWN = (
    r"(?i:tel|t[eé]l[eé](?:fono?|phone|foon|fax)|phone|fon|fax|e-?mail|mail|web|www|kvk|btw|iva|p|ust|uid|siret|siren|rcs"
    r"|cedex|germany|deutschland|austria|österreich|switzerland|schweiz|suisse|svizzera|france|belgi(?:um|ë|que|en)"
    r"|spain|españa|ital(?:y|ia|ien?)|nederland|netherlands|the|holland)\b"
)
_TOWN = re.compile(
    rf"(?:St\.? ?)?(?!{_NO_TOWN}){_WORD}(?: (?:(?:{_JOINT}) ?)?(?!{_NO_TOWN}){_WORD}(?![:@.]\S|:)){{0,3}}"
)


class Address(NamedTuple):
    """A postal address. A part that is not known is empty."""

    #: With its number, or a postbox.
    street: str
    postcode: str
    city: str = ""
    #: A state's code, in the United States.
    region: str = ""
    #: The ISO 3166 code.
    country: str = ""

    def __str__(self) -> str:
        town = (self.city, self.region, self.postcode) if self.country in ("US", "GB") else (self.postcode, self.city)
        return ", ".join(filter(None, [self.street, " ".join(filter(None, town)), self.country]))


#: An address, after the position of its postcode in the text.
Located = tuple[int, Address]


def town_at(text: str, start: int) -> str:
    return found[0] if (found := _TOWN.match(text, start)) else ""


@cache
def data_of(country: str) -> dict[str, Any]:
    """The country's formats under its code, and each region's under a key such as `US/OR`."""
    from i18naddress import load_validation_data

    return dict(load_validation_data(country))


def is_postcode(postcode: str, country: str, region: str = "") -> bool:
    """Whether it has the country's form, and begins as those of the region do, or of some region."""
    data = data_of(country)
    if not re.fullmatch(data[country]["zip"], postcode):
        return False
    keys = [region] if region else data[country].get("sub_keys", "").split("~")
    starts = [data.get(f"{country}/{key}", {}).get("zip") for key in keys]
    return any(start and re.match(start, postcode) for start in starts) if region or all(starts) else True
