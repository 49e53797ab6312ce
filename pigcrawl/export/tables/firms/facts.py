"""The single values that a firm's pages give together: its address, its numbers, its language and its main text."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import unquote

from pigcrawl.export.tables.formats import Record, as_json
from pigcrawl.extract import urls
from pigcrawl.extract.records.postal.address import Address
from pigcrawl.search.query import languages

ADDRESS_COLUMNS = tuple(f"address_{name}" for name in Address._fields)
COLUMNS = ("language", *ADDRESS_COLUMNS, "vat_number", "company_number")
#: The fields of a page that those are made from.
SOURCES = ("postal_addresses", "vat_numbers", "company_numbers", "main_text")

# A firm names itself on the first kind of page, and on the second also its suppliers and its regulator.
_ABOUT_ITSELF = re.compile(r"[ck]onta[ck]t|contat[to]|impressum|imprint|colo(?:f|ph)on|l[eé]gal|about|over-ons", re.I)
_ABOUT_OTHERS = re.compile(r"priva[ct]|datenschutz|cookie|confidentialit|gdpr", re.I)
_OWN_WEIGHT, _OTHERS_WEIGHT, _LATER_WEIGHT = 3, 0.3, 0.5
_SAMPLE, _FEWEST_STOP_WORDS = 20_000, 3


def of_pages(pages: list[Record]) -> Record:
    text = main_text(pages)
    found = dict(
        zip(ADDRESS_COLUMNS, (part or None for part in address(pages) or [""] * len(ADDRESS_COLUMNS)), strict=True)
    )
    return {"language": _language(pages, text), **found, **numbers(pages), "main_text": text}


def numbers(pages: list[Record]) -> Record:
    names = ("vat_number", "company_number")
    return {name: _likeliest((page, _listed(page, f"{name}s")) for page in pages) for name in names}


def main_text(pages: list[Record]) -> str:
    """The pages' text without their menus, and with each line that several of them have only once."""
    seen, texts = set[str](), []
    for page in pages:
        lines = str(page.get("main_text") or page.get("text") or "").splitlines()
        texts.append("\n".join(line for line in lines if line not in seen))
        seen.update(lines)
    return "\n\n".join(filter(None, texts))


def address(pages: list[Record]) -> Address | None:
    """The address that the most pages give. Its spellings count as one, and the fullest is returned."""
    spellings: dict[str, Address] = {}

    def keys(page: Record) -> Iterable[str]:
        for each in _listed(page, "postal_addresses"):
            if isinstance(each, dict) and each.keys() == set(Address._fields):
                found = Address(**{name: str(value) for name, value in each.items()})
                key = address_key(found)
                spellings[key] = max(spellings.get(key, found), found, key=lambda one: sum(map(bool, one)))
                yield key

    best = _likeliest([(page, list(keys(page))) for page in pages])
    return spellings[best] if best else None


def address_key(found: Address) -> str:
    return f"{found.postcode.replace(' ', '').partition('-')[0]} {re.findall(r'[0-9]+', found.street)[:1]}"


def values_of(field: object) -> list[str]:
    """A field's distinct values as text, without the empty ones. It may be a list or a single value."""
    values = (each for each in (field if isinstance(field, list) else [field]) if each not in (None, ""))
    return list(dict.fromkeys(each if isinstance(each, str) else as_json(each) for each in values))


def _listed(page: Record, name: str) -> list[object]:
    return found if isinstance(found := page.get(name), list) else []


def _likeliest(pages: Iterable[tuple[Record, Iterable[object]]]) -> str | None:
    """The value with the most weight. A page's first counts more than its others. None if two are as likely."""
    weights = Counter[str]()
    for page, values in pages:
        path = unquote(urls.path(url)) if "://" in (url := str(page.get("url") or page.get("website"))) else ""
        weight = _OTHERS_WEIGHT if _ABOUT_OTHERS.search(path) else _OWN_WEIGHT if _ABOUT_ITSELF.search(path) else 1
        for position, value in enumerate(dict.fromkeys(map(str, values))):
            weights[value] += round(100 * weight * (_LATER_WEIGHT if position else 1))
    (best, most), (_, second) = [*weights.most_common(2), (None, 0), (None, 0)][:2]
    return best if most > second else None


def _language(pages: list[Record], text: str) -> str | None:
    """The language of most of the text, by its stop words or else by what the pages declare."""
    declared = Counter[str]()
    for page in (page for page in pages if page.get("language")):
        declared[re.split("[-_]", str(page["language"]).lower())[0]] += len(str(page.get("text") or ""))
    own = next((code for code, _ in declared.most_common(1)), None)
    if (found := languages.detect(text, own)) != languages.DEFAULT or own == found:
        return found if text else None
    is_english = len(set(text[:_SAMPLE].split()) & languages.language(found).stop_words) >= _FEWEST_STOP_WORDS
    return own or (found if is_english else None)
