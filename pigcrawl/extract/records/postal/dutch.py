"""Dutch addresses in a text."""

import re
from collections.abc import Iterator
from functools import partial

from pigcrawl.extract.records.postal.address import Address, Located, town_at

_POSTCODE = re.compile(r"([1-9](?<![\w€$£+/.].)[0-9]{3})[ \xa0]?(?!S[ADS])([A-Z]{2})(?![\w/+]|[-.&]\w)")
#: How far before a postcode its street is looked for, in characters. This also bounds every pattern below.
_REACH = 160
_GAP = r"[\s,;:.|•·/–—(-]*+"
_BETWEEN = re.compile(rf"{_GAP}(?:\b(?:NL|te|in|(?i:postcode|postal code|zip ?code)[^\d\n]{{0,12}}){_GAP})?\Z")
_POSTBOX = re.compile(r"\b(?:postbus|antwoordnummer|p\.? ?o\.? box)(?: ?n(?:umme)?r\.?)?[: ]{0,2}\d{1,6}\Z", re.I)
_FLOOR = re.compile(
    r",? \(?(?:(?:unit|kamer|gebouw|hal|suite) [\w.-]{1,6}|\d\d?(?:e|de|ste) (?:etage|verdieping))\)?\Z", re.I
)
_HOUSE = re.compile(
    r"""(?<=[\w.][ ]|[a-z][a-z.])(?:nr\.?[ ])?
    (?P<house>(?P<number>[1-9]\d{0,4})
      (?:[ -]?[A-Za-z]\d{0,3})?
      (?:[ ]?(?:[-–/+&]|t/m|en)[ ]?\d{1,5}[A-Za-z]?)?
      (?:[ -]?(?:I{1,3}|IV|(?i:hs|huis|bis|bg|sous|zw|zwart|rd|rood|boven))|(?<!\d{4})[ ][1-4](?:[ ]hoog)?)?
    )\Z""",
    re.X,
)
_KIND = re.compile(
    r"(?:straat|str\.?|weg|laan|ln\.?|plein|kade|gracht|singel|dijk|dreef|hof|pad|park|steeg|markt|baan|wal|plantsoen"
    r"|boulevard|haven|dam|erf|plaats|veld|kamp|dok|poort|einde?|allee|square|street)(?!\S)",
    re.I,
)
_NAME = re.compile(r"(?:['’][st]-|[dl]['’])?(?P<initial>[^\W\d_])(?:[-.'’]?[^\W\d_])*+\.?")
_YEARS = re.compile(r"(?:1[5-9]|['’])?\d\d-(?:19|['’])?\d\d|1[5-9]\d\d")
# Words that are part of the street name that follows them.
_PREFIX = re.compile(
    r"van|de[nr]?|het|te[nr]?|['’][st]|v\.?/?d\.?|la|le|du|\d(?:e|de|ste)|(?:[^\W\d_]{1,4}\.)+|burgem\."
    r"|eerste|tweede|derde|oude?|nieuwe?|lange|korte|grote|kleine|hoge|lage|sint|burgemeester|prins(?:es)?|koning(?:in)?",
    re.I,
)
# Words that come before a street or a number, and are not part of a street name.
_LEAD_IN = re.compile(
    r"(?:\w*adres|address|contact|locatie|location|\w*kantoor|office|vestiging|showroom|route|bezoek|[bn]\.?v|v\.?o\.?f"
    r"|copyright|sinds|since|anno|iso|nen|kvk|btw|iban|tel|telefoon|fax|versie|version|model|type|pagina|page|artikel"
    r"|nummer|nr|januari|februari|maart|april|mei|ju[nl]i|augustus|(?:septem|okto|novem|decem)ber)\.?",
    re.I,
)
_FIRM = re.compile(
    r"\w{3,}(?:erij|bedrijf|bureau|praktijk|winkel|handel|school|centrum)|stichting|vereniging|gemeente|caf[eé]"
    r"|hotel|restaurant|garage|kapsalon|studio|apotheek|groep|holding|advocaten",
    re.I,
)
# Letter pairs that, after a number, are more often a unit, a word or a legal form than part of a postcode.
_COMMON = re.compile(r"A[DM]|B[CV]|C[CM]|E[NU]|GB|H[DPZ]|K[BGMW]|M[BLM]|N[LV]|P[KMX]|TB|U[KS]|XL")
_AMERICAN_STREET = re.compile(
    r" [NS][EW] (?:[\w.]+ ){1,3}(?:St|Street|Ave|Avenue|Blvd|Boulevard|Rd|Road|Dr|Drive|Way|Pl|Ct|Ln|Hwy|Pkwy)\b"
)
_BEFORE_THE_TOWN = re.compile(r",? (?:te )?")
_TOWN = re.compile(r",? (?:te )?(?:['’][st][ -])?[A-Z](?:[^\W\dA-Z]|J[a-z]|[A-Z]{3})")


def postcode(written: str) -> str | None:
    """A Dutch postcode in its usual form; None for any other text."""
    return f"{found[1]} {found[2]}" if (found := _POSTCODE.fullmatch(written.upper())) else None


def addresses(text: str) -> Iterator[Located]:
    """The street has its number, or is a postbox."""
    for postcode in _POSTCODE.finditer(text):
        if _AMERICAN_STREET.match(text, postcode.end(1)):
            continue
        located = partial(_located, text, postcode)
        before = text[max(0, postcode.start() - _REACH) : postcode.start()]
        line = " ".join(_BETWEEN.sub("", before, count=1).rpartition("\n")[2].split())
        if postbox := _POSTBOX.search(line):
            yield located(postbox[0])
            continue
        line = _FLOOR.sub("", line)
        if not (house := _HOUSE.search(line)):
            continue
        words = re.split(r"[,;:|•·(]| [-–—/] ", line[: house.start()])[-1].split()
        if not (street := _street(words)):
            continue
        # "Windows 11, 2048 MB" has the form of an address, so a street that is not called one needs more signs.
        signs = (street == " ".join(words)) + bool(_TOWN.match(text, postcode.end()))
        doubts = bool(_COMMON.fullmatch(postcode[2])) + (int(house["number"]) > 1800)
        is_founding = postcode[2] in ("BV", "NV") and "1900" <= postcode[1] < "2100"
        # As in "Racing Game 5 2021 VW Golf".
        is_model_year = before[-2:].rstrip(" ").isdigit() and "1900" <= postcode[1] < "2040"
        if _KIND.search(street) or (signs > doubts + is_founding and not is_model_year):
            yield located(f"{street} {house['house']}")


def _located(text: str, postcode: re.Match[str], street: str) -> Located:
    town = town_at(text, gap.end()) if (gap := _BEFORE_THE_TOWN.match(text, postcode.end())) else ""
    return postcode.start(), Address(street, f"{postcode[1]} {postcode[2]}", town, "", "NL")


def _street(words: list[str]) -> str:
    """The street's name at the end of `words`, or an empty string."""
    end = len(words) - bool(words and _YEARS.fullmatch(words[-1]))
    start = end
    while start and _is_part(words, start - 1, is_last=start == end):
        start -= 1
    if any(map(_FIRM.fullmatch, words[start : end - 1])):
        # Nothing shows where a firm's name ends, so the street gets only the words that are surely its own.
        start = end - 1
        while start and (_PREFIX.fullmatch(words[start - 1]) or _KIND.fullmatch(words[start - 1])):
            start -= 1
    # As in "aan de Kerkstraat".
    start += 0 < start < end and words[start] in ("de", "het")
    return " ".join(words[start:]) if start < end else ""


def _is_part(words: list[str], at: int, *, is_last: bool) -> bool:
    word = words[at]
    if _LEAD_IN.fullmatch(word):
        return False
    if name := _NAME.fullmatch(word):
        is_sentence_end = word.endswith(".") and not is_last
        if (name["initial"].isupper() and not is_sentence_end) or (is_last and _KIND.search(word)):
            return True
    # As in "Laan op Zuid".
    is_joint = word in ("op", "en", "naar") and at > 0 and bool(_KIND.fullmatch(words[at - 1]))
    # Of lower-case words with a full stop, only these abbreviations do not end a sentence.
    is_ending = (
        word.islower() and word.endswith(".") and word not in ("v.", "v.d.", "dr.", "mr.", "ir.", "st.", "prof.")
    )
    return not is_last and (is_joint or (bool(_PREFIX.fullmatch(word)) and not is_ending))
