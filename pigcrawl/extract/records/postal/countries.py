"""The signs of which country an address is in."""

import re
from collections import Counter
from functools import cached_property

from pigcrawl.extract import urls

_NAMES = {
    "AT": "austria|österreich|autriche",
    "BE": "belgium|belgië|belgie|belgique|belgien",
    "CH": "switzerland|schweiz|suisse|svizzera",
    "DE": "germany|deutschland|allemagne",
    "ES": "spain|españa|espanya|spanien",
    "FR": "france|frankreich",
    "GB": "united kingdom|uk|england|scotland|wales",
    "IT": "italy|italia|italien|italie",
    "LI": "liechtenstein",
    "LU": "luxembourg|luxemburg",
    "MA": "morocco|maroc",
    "MC": "monaco",
    "MX": "mexico|méxico",
    "NL": "(?:the )?netherlands|nederland",
    "US": "usa|united states(?: of america)?",
}
_NAMED = re.compile("|".join(rf"(?P<{code}>\b(?:{names})\b)" for code, names in _NAMES.items()), re.I)
_CALLING_CODES = {"31": "NL", "32": "BE", "33": "FR", "34": "ES", "39": "IT", "41": "CH", "43": "AT", "49": "DE"}
_CALLING_CODES |= {"52": "MX", "212": "MA", "352": "LU", "377": "MC", "423": "LI"}
_PHONE = re.compile(rf"(?:\+ ?|(?<![\d ] )\b00)({'|'.join(_CALLING_CODES)})[ (./-]{{0,3}}\d")
_VAT = re.compile(r"\b(?:(AT)U|(CH)E|(BE|DE|FR|IT|LU))[ -]?\d{3}")
# These endings are sold to anyone.
_NO_COUNTRY = frozenset({"eu", "io", "co", "me", "tv", "ai", "cc", "fm", "ly", "to", "ws"})
_NEAR = 200


def named(written: str) -> str:
    """The code of the first country that the text names, if it is one that we know."""
    return (found.lastgroup or "") if (found := _NAMED.search(written)) else ""


class Signs:
    """What one page shows of its country. `language` is its declared language, such as `de-AT`."""

    def __init__(self, text: str, url: str, language: str) -> None:
        self._text, self._url, self._language = text, url, language

    def settle(self, candidates: tuple[str, ...], end: int, *, is_usual: bool) -> str:
        """The country of an address that ends at `end`; empty if in doubt.

        If the first of the `candidates` `is_usual` for such an address, it needs only to have no sign against it.
        """
        after = self._text[end : end + _NEAR]
        for votes in (Counter([named(after[:30])]), _in_numbers(after), self._of_the_page):
            fitting = [(count, code) for code, count in votes.most_common() if code in candidates]
            if fitting and (len(fitting) == 1 or fitting[0][0] > fitting[1][0]):
                return fitting[0][1]
        return candidates[0] if is_usual else ""

    @cached_property
    def _of_the_page(self) -> Counter[str]:
        ending = urls.host(self._url).rpartition(".")[2] if self._url else ""
        own = [ending.upper()] * (len(ending) == 2 and ending not in _NO_COUNTRY)
        return Counter([*own, *_in_numbers(self._text), *re.findall(r"[-_]([A-Z]{2})$", self._language.upper())])


def _in_numbers(text: str) -> Counter[str]:
    return Counter([*map(_CALLING_CODES.__getitem__, _PHONE.findall(text)), *map("".join, _VAT.findall(text))])
