"""Maps currency symbols to ISO 4217 codes."""

import re
from collections.abc import Iterable
from functools import lru_cache

# Each ISO 4217 code, the countries that pay in it, and the ways that shops write it.
_TABLE = """
AED ae د.إ درهم Dhs|AMD am ֏ դր|ARS ar $ AR$|AUD au $ A$ AU$|AZN az ₼|BAM ba KM|BDT bd ৳ Tk|BGN bg лв|BHD bh د.ب
BOB bo Bs|BRL br R$|BYN by руб р б.р|CAD ca $ C$ CA$ CDN$|CHF ch,li Fr SFr|CLP cl $|CNY cn ¥ ￥ 元 RMB CN¥|COP co $
CRC cr ₡|CZK cz Kč|DKK dk kr|DOP do $ RD$|DZD dz دج د.ج|EGP eg £ E£ ج.م جنيه|GBP uk,gb £|GEL ge ₾|GHS gh GH₵ ₵
EUR at,be,cy,de,ee,es,eu,fi,fr,gr,ie,it,lt,lu,lv,mt,nl,pt,si,sk € euro euros|HKD hk $ HK$ 元|HRK hr kn|HUF hu Ft
IDR id Rp|ILS il ₪ ש"ח NIS|INR in ₹ Rs ₨|IQD iq د.ع|IRR ir ریال ﷼|ISK is kr|JOD jo د.أ|JPY jp ¥ ￥ 円|KES ke KSh
KRW kr ₩ ￦ 원|KWD kw د.ك KD|KZT kz ₸ тг|LKR lk Rs ₨|MAD ma DH Dhs درهم د.م|MDL md lei|MKD mk ден|MXN mx $ MX$|MYR my RM
NGN ng ₦|NOK no kr|NPR np Rs ₨|NZD nz $ NZ$|OMR om ر.ع|PEN pe S/|PHP ph ₱|PKR pk Rs ₨|PLN pl zł|PYG py ₲ Gs
QAR qa ر.ق ريال|RON ro lei|RSD rs дин din|RUB ru ₽ руб рублей р RUR|SAR sa ر.س ريال SR|SEK se kr :-|SGD sg $ S$
THB th ฿ บาท|TND tn د.ت DT|TRY tr ₺ TL|TWD tw $ NT$ NTD 元|UAH ua ₴ грн|USD us,ec $ US$ U$S|UYU uy $ $U|UZS uz сум
VND vn ₫ đ VNĐ|ZAR za R
"""
_ROWS = [row.split() for row in re.split(r"[|\n]", _TABLE.strip())]
_OF_COUNTRY = {country: code for code, countries, *_ in _ROWS for country in countries.split(",")}
_SPELLINGS = {code: {code, *symbols} for code, _, *symbols in _ROWS}
_FOLDED = {code: {each.lower() for each in spellings} for code, spellings in _SPELLINGS.items()}
# Languages that point to one country well enough.
_COUNTRY_OF = {"sv": "se", "da": "dk", "nb": "no", "nn": "no", "no": "no", "is": "is", "ja": "jp", "ro": "ro"}
# These symbols are matched case-sensitively, because in another case they are words.
_WORDLIKE = frozenset({"R", "KM", "Ft", "Fr", "SR", "DT", "KD", "Bs", "Gs", "TRY", "PEN", "MAD", "GEL", "COP", "BOB"})
#: Currencies with three decimal places.
THREE_PLACES = frozenset({"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"})
#: Currencies whose users never write a point as the thousands separator.
DECIMAL_POINT = frozenset({"AUD", "CAD", "CHF", "GBP", "NZD", "USD"})
#: A pattern for any code or symbol.
SYMBOL = "|".join(
    re.escape(each) if each in _WORDLIKE else f"(?i:{re.escape(each)})".replace(r"\$", r"\s?\$" if each[1:] else r"\$")
    for each in sorted(set().union(*_SPELLINGS.values()), key=lambda each: (-len(each), each))
)
_STATED = re.compile(r"""urrency(?:_?[cC]ode|_?[iI]so)?\\?["']?\s?[:=]\s?(?:\{"active":)?\\?["']([A-Z]{3})\b""")


@lru_cache(256)
def meanings(symbol: str) -> tuple[str, ...]:
    """The codes that `symbol` may stand for."""
    folded = "".join(symbol.split()).rstrip(".").lower()
    return tuple(code for code, spellings in _FOLDED.items() if folded in spellings)


def declared(written: str) -> str:
    """The code that a markup's currency field gives, or empty. It need not be one of the table's."""
    if len(codes := meanings(written)) == 1:
        return codes[0]
    return written.upper() if re.fullmatch("[A-Za-z]{3}", written) and not codes else ""


def settle(symbol: str, html: str, text: str, host: str, locales: Iterable[str]) -> str:
    """The code that `symbol` means on this page; empty if it has several and nothing decides.

    What decides is the only such code in the page's scripts or its text, then the host's country, then the locale's.
    """
    codes = meanings(symbol)
    if len(codes) < 2:
        return "".join(codes)
    for named in (_STATED.findall(html), re.findall(r"\b[A-Z]{3}\b", text)):
        if len(fitting := set(named).intersection(codes)) == 1:
            return str(fitting.pop())
    # A .co domain does not imply Colombia.
    countries = [] if host.endswith(".co") and not host.endswith(".com.co") else [host.rpartition(".")[2]]
    for locale in locales:
        language, *rest = re.split("[-_]", locale.lower())
        countries.append(rest[-1] if rest else _COUNTRY_OF.get(language, ""))
    local = next((code for country in countries if (code := _OF_COUNTRY.get(country)) in codes), None)
    # Other pounds are seldom written as £ outside their own countries.
    return local or ("GBP" if symbol == "£" else "")
