"""Addresses whose postcode is four or five digits before the town: German, French, Dutch, Spanish and Italian ones."""

import re
from collections.abc import Iterator

from pigcrawl.extract.records.postal.address import Address, Located, is_postcode, town_at
from pigcrawl.extract.records.postal.countries import Signs

_POSTCODE = re.compile(r"(?<![\w.+/€$£#])(\d{4,5})(?:,| [-–])? (?=[A-ZÀ-Þ'’])")
_PREFIX = re.compile(r"\b(D|DE|A|AT|CH|B|BE|F|FR|E|ES|I|IT|L|FL) ?[-–] ?\Z")
_OF_PREFIX = {"D": "DE", "A": "AT", "B": "BE", "F": "FR", "E": "ES", "I": "IT", "L": "LU", "FL": "LI"}
_GAP = re.compile(r"(?i)[\s,;|•·/–—(.-]*+(?:\b(?:in|à|a|te|c\.? ?p\.?|cap|plz):?[\s,]*+)?\Z")
_REACH = 120

_NUMBER = r"[1-9]\d{0,3}(?: ?[a-zA-Z]\b)?(?: ?[-–/+] ?\d{1,4}[a-zA-Z]?){0,3}"
_CAPITAL = r"[A-ZÀ-ÖØ-Þ]"
_WORD = r"[^\W\d_][\w'’.-]*"
_NAME = rf"(?:(?:{_WORD}|\d\d?) ){{0,5}}?{_WORD}"
_GERMAN = (
    r"stra(?:ß|ss)e|str\.?|weg|platz|allee|gasse|ring|damm|ufer|markt|chaussee|promenade|steig|pfad|graben|wall|kai|quai"
    r"|gürtel|zeile|lände|hof|park|berg|feld|garten|tor|brücke|rain|anger|kamp|stieg|deich"
)
_FRENCH = (
    r"rue|avenue|av\.?|boulevard|bd\.?|bld|place|quai|chemin|route|allée|impasse|cours|chaussée|square|esplanade|passage"
    r"|faubourg|promenade|parvis|voie|drève|rond-point"
)
_SPANISH = (
    r"calle |c/\.? ?|c\. |avenida |avda\.? ?|av\. ?|paseo |pº |plaza |pza\.? |pl\. |carretera |ctra\.? "
    r"|camino |ronda |gran vía|carrer |avinguda |passeig |plaça |rambla |travesía |travessera |glorieta |rúa |vía "
)
_ITALIAN = (
    r"via|viale|v\.le|piazza|p\.zza|p\.za|piazzale|corso|c\.so|largo|vicolo|strada|lungomare|lungotevere|contrada|borgo"
)
# A floor, a door or a box after the number.
_DETAIL = (
    r"(?:[,/ –-]+(?:(?i:top|stiege|tür|haus|gebäude|bus|bte|boîte|bo[iî]te|b\.?p\.?|cs|tsa|bât\w*\.?|planta|piso"
    r"|local|bajo|puerta|oficina|esc\.?|int\.?|scala|piano) ?[\w.ºª/-]{0,6}(?: \d{3})?"
    r"|\d\d?(?:\.|[ºª°]|e|er|ème) ?[\w.ºª]{0,8})){0,3}"
)
#: For each language: its streets; and for each length of a postcode its countries, and whether the first is usual.
_GRAMMARS: dict[str, tuple[str, dict[int, tuple[tuple[str, ...], bool]]]] = {
    "nl": (
        rf"(?:(?:Sint|Grote|Lange|Korte|Oude|Nieuwe|Koning\w*) )?"
        rf"{_CAPITAL}[\w'’.-]*(?:straat|laan|steenweg|plein|lei|kaai|dreef|baan) {_NUMBER}",
        {4: (("BE", "NL"), True)},
    ),
    "de": (
        rf"(?:(?:{_CAPITAL}[\w-]+er|Alte|Neue|Große|Kleine|Lange|Hohe|Obere|Untere)"
        rf" (?i:(?:land|haupt|heer)?(?:{_GERMAN}))"
        rf"|(?:(?:Alte|Neue|Große|Kleine|Obere|Untere)r? )?{_CAPITAL}[\w.-]+(?i:{_GERMAN})"
        rf"|(?:Am|Im|An de[rmn]|Auf de[rm]|In de[rn]|Zu[mr]|Unter den|Hinter de[rm]|Vor dem|Bei der"
        r"|Straße de[rs]|Platz de[rs])"
        rf" (?:[\w.-]+ ){{0,2}}?{_CAPITAL}[\w.-]+) ?{_NUMBER}|Postfach(?: \d[\d ]{{0,8}})?(?<! )",
        {5: (("DE",), True), 4: (("AT", "CH", "BE", "LI", "LU"), False)},
    ),
    "fr": (
        rf"{_NUMBER}(?: ?(?:bis|ter))?,? (?i:{_FRENCH}) {_NAME}(?: 1[89]\d\d)?"
        rf"|(?i:{_FRENCH}) {_NAME},? {_NUMBER}|Case postale \d{{1,5}}",
        {5: (("FR", "MA", "MC"), True), 4: (("BE", "CH", "LU"), False)},
    ),
    "it": (
        rf"(?i:{_ITALIAN}) {_NAME},? (?:n[.°]? ?)?(?:{_NUMBER}(?:/[a-zA-Z])?|snc)",
        {5: (("IT", "ES"), True), 4: (("CH",), True)},
    ),
    "es": (
        rf"(?i:{_SPANISH})(?:{_NAME})?,? (?:[nN][º°.o]{{0,2}} ?)?(?:{_NUMBER}|s/n)",
        {5: (("ES", "MX"), True)},
    ),
}
_STREETS = {code: re.compile(rf"(?<![\w-])({streets})({_DETAIL})\Z") for code, (streets, _) in _GRAMMARS.items()}


def addresses(text: str, signs: Signs) -> Iterator[Located]:
    for found in _POSTCODE.finditer(text):
        # A few capitals are a unit, or the rest of a Dutch postcode.
        if not (town := town_at(text, found.end())) or re.match(r"[A-Z]{1,3}\b(?! [A-Z]{4})", town):
            continue
        before = text[max(0, found.start() - _REACH) : found.start()]
        prefix = _PREFIX.search(before[-6:])
        before = before[: -len(prefix[0])] if prefix else before
        # A box or a floor may have a line of its own.
        lines = before[: len(before) - len(_gap(before))].split("\n")[-2:]
        last, both = (" ".join(each.split()) for each in (lines[-1], ", ".join(lines)))
        streets = (
            (code, pattern.search(each)) for each in dict.fromkeys([last, both]) for code, pattern in _STREETS.items()
        )
        fitting = ((code, street) for code, street in streets if street and len(found[1]) in _GRAMMARS[code][1])
        for code, street in fitting:
            candidates, is_usual = _GRAMMARS[code][1][len(found[1])]
            if prefix:
                country = _OF_PREFIX.get(prefix[1], prefix[1])
            else:
                country = signs.settle(candidates, found.end(), is_usual=is_usual)
                # Switzerland has no ß.
                country = country or "AT" * (code == "de" and "ß" in street[1])
            if is_postcode(found[1], country) if country else found[1][0] != "0":
                yield found.start(), Address(street[1], found[1], town, "", country)
            break


def _gap(before: str) -> str:
    return gap[0] if (gap := _GAP.search(before[-20:])) else ""
