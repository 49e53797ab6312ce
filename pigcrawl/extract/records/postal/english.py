"""American and British addresses, whose postcode comes last."""

import re
from collections.abc import Iterator
from functools import cache

from pigcrawl.extract.records.postal.address import Address, Located, data_of, is_postcode

_REACH = 160
_KINDS = (
    r"Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Drive|Dr|Lane|Ln|Way|Court|Ct|Place|Pl|Parkway|Pkwy|Highway|Hwy|Circle|Cir"
    r"|Square|Sq|Plaza|Terrace|Trail|Pike|Loop|Close|Crescent|Row|Hill|Gardens|Walk|Mews|Parade|Grove|Quay|Wharf|Yard|Green"
    r"|Gate|Park|Broadway|Expressway|Freeway|Turnpike|Center|Real|Americas"
)
_COMPASS = r"(?:[NS]\.?[EW]\.?|[NSEW]\.?|North|South|East|West)"
_STREET = (
    rf"(?<![\w$£#.:/-])\d{{1,6}}[A-Za-z]?(?: ?[-–] ?\d{{1,5}})?,? (?:{_COMPASS} )?"
    rf"(?:(?:[A-Z][\w'’.&-]*|\d{{1,3}}(?:st|nd|rd|th)|of|the) ){{0,4}}"
    rf"(?=[A-Z])(?i:{_KINDS})\b\.?(?: \d{{1,3}}\b)?(?:,? {_COMPASS}(?![\w.]| [A-Z][a-z]+,? [A-Z]{{2}}\b))?"
)
_BOX = r"(?i:P\.? ?O\.? Box) \d{1,7}"
_UNIT = (
    r"(?:[,\s]*(?:(?i:suite|ste|unit|floor|fl|bldg|building|apt|pmb|room)(?![A-Za-z])\.? ?#? ?[\w-]{1,7}|# ?[\w-]{1,7}"
    r"|\d{1,3}(?:st|nd|rd|th) (?i:floor|fl\.?))){0,2}"
)
_BREAK = r"(?: ?[,\n|•·/–-]\s*)+"
_CITY = r"[A-Z][A-Za-z'’.-]+(?: (?:[A-Z][A-Za-z'’.-]+|upon|on|de|la|del)){0,3}"
_ZIP = re.compile(r"(?<=[A-Za-z.,] )\d{5}(?:-\d{4})?(?![\w-])")
_BEFORE_A_STATE = re.compile(rf"({_STREET}|{_BOX}){_UNIT}(?:{_BREAK}{_BOX})?(?:{_BREAK}| )({_CITY}),? ?\Z")
_BRITISH = re.compile(r"\b([A-Z]{1,2}\d[A-Z\d]?) ?(\d[ABD-HJLNP-UW-Z]{2})\b")
_NAMED_STREET = rf"(?:^|(?<=[\n,:]))\s*(?:[A-Z][\w'’.&-]+ ){{1,3}}(?:{_KINDS})\b(?: {_COMPASS}\b)?"
_NAMED_HOUSE = r"(?:^|(?<=[\n,:]))\s*(?:[A-Z][\w'’.&-]+ ){1,3}(?:House|Estate)\b"
# The street, then any district, the town and any county.
_BEFORE_A_POSTCODE = [
    re.compile(rf"({street})((?:(?:{_BREAK}| ){_CITY}){{1,3}})(?:{_BREAK}| )\Z")
    for street in (f"{_STREET}|{_BOX}", _NAMED_STREET, _NAMED_HOUSE)
]
_COUNTY = re.compile(
    r".*shire|Kent|Essex|Surrey|.*Sussex|Devon|Cornwall|Dorset|Somerset|Norfolk|Suffolk|Cumbria|Middlesex|Merseyside"
    r"|.*Midlands|Greater .*|Co\.? .*|County .*"
    r"|Herts|Bucks|Berks|Hants|Lancs|England|Scotland|Wales|UK|United Kingdom"
)


def addresses(text: str) -> Iterator[Located]:
    yield from _american(text)
    yield from _british(text)


def _american(text: str) -> Iterator[Located]:
    for found in _ZIP.finditer(text):
        before = text[max(0, found.start() - _REACH) : found.start()]
        pattern, codes = _states()
        if not (state := pattern.search(before[-30:])) or not is_postcode(found[0], "US", codes[state[1]]):
            continue
        if address := _BEFORE_A_STATE.search(before[: -len(state[0])]):
            yield found.start(), Address(address[1], found[0], address[2], codes[state[1]], "US")


@cache
def _states() -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern for a state at the end of a text, and each state's code by the ways to write it."""
    keys, names = (data_of("US")["US"][name].split("~") for name in ("sub_keys", "sub_names"))
    codes = {
        written: key for key, name in zip(keys, names, strict=True) for written in (key, name, f"{key[0]}.{key[1]}.")
    }
    return re.compile(rf"\b({'|'.join(map(re.escape, codes))})[.,]? \Z"), codes


def _british(text: str) -> Iterator[Located]:
    for found in _BRITISH.finditer(text):
        if not is_postcode(postcode := f"{found[1]} {found[2]}", "GB"):
            continue
        before = text[max(0, found.start() - _REACH) : found.start()]
        if address := next(filter(None, (pattern.search(before) for pattern in _BEFORE_A_POSTCODE)), None):
            towns = [each for each in map(str.strip, re.split(_BREAK.replace("–-", "–"), address[2])) if each]
            town = next((each for each in reversed(towns) if not _COUNTY.fullmatch(each)), "")
            yield found.start(), Address(address[1].strip(), postcode, town.rstrip("."), "", "GB")
