"""VAT numbers and company numbers in a text. python-stdnum checks those that have a check digit or a fixed form."""

import re
from collections.abc import Iterator
from importlib import import_module

_DIGITS = r"\d(?:[ .-]?\d)"
# The part after the country's code. Other countries' numbers need a label.
_VAT_FORMS = {
    "AT": r"U ?\d(?: ?\d){7}",
    "BE": rf"{_DIGITS}{{8,9}}",
    "CH": rf"E[ -]?{_DIGITS}{{8}} ?(?:MWST|TVA|IVA)",
    "DE": rf"{_DIGITS}{{8}}",
    "ES": r"[A-Z\d]-?\d{7}[A-Z\d]",
    "FR": r"[\dA-Z]{2}(?: ?\d){9}",
    "GB": rf"{_DIGITS}{{8}}",
    "IT": r"\d{11}",
    "NL": rf"{_DIGITS}{{8}}[ .]?B[ .]?\d\d",
}
_NO_MORE = r"(?![ .]?\d{2}|\w)"
_VAT = re.compile(rf"\b(?:{'|'.join(f'{code}[ -]?{form}' for code, form in _VAT_FORMS.items())}){_NO_MORE}")
_BETWEEN = r"(?i:[\s.:#°º-]|n[or]?\b|num\w*|n[uú]mero|reg\w*|is\b|id\w*|onder|under){0,12}"
_LABELLED_VAT = re.compile(rf"(?i:\b(?:vat|btw|tva|ust|uid|moms|nip|iva)){_BETWEEN}([A-Z]{{2}} ?[\dA-Z]{{8,12}})\b")
# Each has the label, the number, the module of stdnum that checks it, and the country's code if it is a VAT number.
_LABELLED = [
    (r"p(?:artita)?\.? ?iva|p\. ?i\.", r"\d{11}", "it.iva", "IT"),
    (r"vat", rf"{_DIGITS}{{8}}", "gb.vat", "GB"),
    (r"[cn]\.?i\.?f", r"[A-HJ-NP-SUVW][ -]?\d{2}\.?\d{3}\.?\d\d[\dA-J]", "es.cif", ""),
    (r"siret", r"\d(?: ?\d){13}", "fr.siret", ""),
    (r"siren|r\.?c\.?s\.?(?: de)? [a-zé-]{3,20}(?: [ab])?", r"\d(?: ?\d){8}", "fr.siren", ""),
    (r"ondernemingsn\w+|numéro d['’]entreprise|kbo|bce", rf"{_DIGITS}{{9}}", "be.vat", ""),
    (r"codice fiscale|c\. ?f", r"\d{11}", "it.iva", ""),
    (r"", rf"CHE[ -]?{_DIGITS}{{8}}", "ch.uid", ""),
    (r"fn|firmenbuch\w*", r"\d{2,6} ?[a-z]", "at.businessid", ""),
    (r"f?ein|tax id", r"\d\d-\d{7}", "us.ein", ""),
    (r"kvk|k\.v\.k|kamer van koophandel", r"\d{8}", "", ""),
    (r"", r"HR[AB] ?\d{2,6}(?: B\b)?", "", ""),
    (r"company|registered in (?:england(?: (?:and|&) wales)?|scotland)", r"(?:\d{2}|SC|OC|NI)\d{6}", "", ""),
]
_PATTERNS = [
    (re.compile((rf"\b(?i:{label}){_BETWEEN}" if label else r"\b") + rf"({number}){_NO_MORE}"), module, country)
    for label, number, module, country in _LABELLED
]
_LONG_NUMBER = re.compile(r"\d(?:[ .-]?\d){5}|HR[AB]|FN")
_AROUND = 80


def read_numbers(text: str) -> tuple[list[str], list[str]]:
    """The VAT numbers, each with its country's code, and the company numbers. Neither has separators."""
    vat, company = list[str](), list[str]()
    for part in _near_numbers(text):
        written = [*_VAT.findall(part), *_LABELLED_VAT.findall(part)]
        vat += filter(None, map(_checked_vat, written))
        for pattern, module, country in _PATTERNS:
            for number in pattern.findall(part):
                if compact := _checked(module, number) if module else number.replace(" ", ""):
                    (vat if country else company).append(country + compact)
    return list(dict.fromkeys(vat)), list(dict.fromkeys(company))


def _near_numbers(text: str) -> Iterator[str]:
    """Yield the text around each long number, which is little of most pages."""
    position = 0
    while found := _LONG_NUMBER.search(text, position):
        end = text.find("\n", found.end())
        position = len(text) if end < 0 else end
        yield text[max(0, found.start() - _AROUND) : position].replace("\xa0", " ")


def _checked_vat(written: str) -> str:
    number = re.sub(r"[ .-]", "", written)
    if number.startswith("CHE"):
        return _checked("ch.vat", number)
    if number.startswith("GB"):
        return (compact := _checked("gb.vat", number)) and f"GB{compact}"
    return _checked("eu.vat", number)


def _checked(module: str, number: str) -> str:
    checker = import_module(f"stdnum.{module}")
    number = number.replace(".", "")
    return str(checker.compact(number)) if checker.is_valid(number) else ""
