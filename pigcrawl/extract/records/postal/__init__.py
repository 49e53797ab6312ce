"""Postal addresses: those in a page's text, and any that it declares with schema.org."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract.html import structured
from pigcrawl.extract.records.postal import continental, countries, dutch, english
from pigcrawl.extract.records.postal.address import Address

_LANGUAGE = re.compile(r"""<html[^>]{0,300}?\slang=["']?([\w-]+)""", re.I)
# Every postcode that we know has one of these.
_MAY_HAVE_A_POSTCODE = re.compile(r"\d(?:\d{3}|[A-Z]{2})")


def read_addresses(text: str, html: str, url: str) -> list[Address]:
    """The page's addresses: those in `text` first, in its order. A declared one may lack its street or its postcode."""
    language = found[1] if (found := _LANGUAGE.search(html, 0, 2000)) else ""
    addresses = _in_text(text.replace("\xa0", " "), url, language)
    if "postalCode" in html or "streetAddress" in html:
        addresses += _declared(html, url)
    return list(dict.fromkeys(addresses))


def _in_text(text: str, url: str, language: str) -> list[Address]:
    if not _MAY_HAVE_A_POSTCODE.search(text):
        return []
    # A Dutch postcode begins as a Belgian one does, and so comes last to take its place.
    others = continental.addresses(text, countries.Signs(text, url, language))
    found = dict([*others, *english.addresses(text), *dutch.addresses(text)])
    return [found[position] for position in sorted(found)]


def _declared(html: str, url: str) -> Iterator[Address]:
    for thing in structured.walk(structured.things(LexborHTMLParser(html), url)):
        # The type is often left out. A region that a shop delivers to has a postcode too, but no street.
        if structured.is_a(thing, "PostalAddress") or not thing["@type"] or "streetAddress" in thing:
            names = "streetAddress", "postalCode", "addressLocality", "addressRegion", "addressCountry"
            street, postcode, city, region, country = (structured.text(thing, name).strip(" ,") for name in names)
            # Some put the whole address into the street.
            if whole := _in_text(street, url, ""):
                yield from whole
                street = ""
            if street or (postcode and not whole):
                code = country.upper().replace("UK", "GB") if len(country) == 2 else countries.named(country)
                yield Address(street, dutch.postcode(postcode) or postcode, city, region, code)
