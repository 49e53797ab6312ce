"""What a line says for itself: its words and numbers, without its dates and its echoes of the page's URL."""

import re
import time
from urllib.parse import unquote

from pigcrawl.extract import urls

_YEAR, _DAY = r"(?:1[5-9]|2[01])\d\d", r"[0-3]?\d(?:st|nd|rd|th|er|\.)?"
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DATE_WORDS = frozenset(word[:length] for word in (*_MONTHS, *_WEEKDAYS) for length in (3, 4, None))
_ENGLISH_MONTH = "(?:{})".format("|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS))
# Between a day and a year, a word in any language is a month.
_MONTH = r"[^\W\d]{3,12}\.?"
_DATE_FORMS = (
    rf"{_YEAR}(?:[-/.年] ?\d\d?(?:[-/.月] ?\d\d?)?|[01]\d[0-3]\d)",
    rf"(?:[0-3]?\d[-/.])?[0-3]?[1-9]0?[-/.]{_YEAR}",
    r"(?:[0-3]?\d[/.]){2}\d\d",
    rf"{_DAY} (?:de |of )?{_MONTH}(?: de)?,? {_YEAR}",
    rf"{_MONTH} {_DAY},? {_YEAR}",
    rf"{_DAY} {_ENGLISH_MONTH}\b",
    rf"{_ENGLISH_MONTH}\.? {_DAY}",
)
_ITS_TIME = r"(?:t|,? (?:at )?)\d\d?:\d\d(?::\d\d)?z?|t\d{4,6}z?"
# Not a part of a longer word or number.
_DATE = re.compile(rf"(?<![\da-z])(?<!\d[.,:])(?:{'|'.join(_DATE_FORMS)})(?:{_ITS_TIME})?(?![\da-z]|[.,:]\d)")
_TIME = re.compile(r"\d\d?:(\d\d)(?::\d\d)?")
_AGE = re.compile(
    r"\b(?:less than |about |over )?(?:\d+|an?|one) (?:sec(?:ond)?|min(?:ute)?|hour|day|week|month|year)s?\.? ago\b",
    re.I,
)
# The word before a date, which `\0` stands for.
_WEEKDAY = re.compile(r"(?:\b[^\W\d]{2,12},? (?:der |den )?)?\0")
_NEAR_YEARS, _SECONDS_A_YEAR = 40, 365.25 * 86400
_WORD = re.compile(r"[^\W_]+(?:[.,:]\d+)*")
_DIGIT = re.compile(r"\d")
_URL_PART = re.compile(r"[^/?&;=]+")


def echo_of(url: str) -> frozenset[str]:
    """The words and the numbers of a URL, as `statement` wants them."""
    plain = unquote(unquote(url)).lower()
    return frozenset(word.lstrip("0") for word in (*_WORD.findall(plain), *re.findall(r"[^\W\d_]+|\d+", plain)))


def has_digit(line: str) -> bool:
    return bool(_DIGIT.search(line))


def statement(line: str, echo: frozenset[str]) -> list[str]:
    """The words and the numbers of a line, in lower case. `echo` is from `echo_of` the page's URL."""
    line, now = line.lower(), time.time()
    words = _WORD.findall(_DATE.sub(" ", line) if has_digit(line) else line)
    return [word for word in words if not (word.lstrip("0") in echo or word in _DATE_WORDS or _is_now(word, now))]


def without_the_present(line: str, moment: float) -> str:
    """A line without its ages, and without its date and time if the date is that of the `moment` of its request."""
    line = _AGE.sub("ago", line) if " ago" in line else line
    if not has_digit(line):
        return line
    # Today is the day before or the day after in some time zones.
    days = [time.gmtime(moment + step * 86400) for step in (-1, 0, 1)]
    dates = ({int(digits) for digits in re.findall(r"\d+", date[0])} for date in _DATE.finditer(line.lower()))
    if not any({day.tm_year, day.tm_mday} <= numbers for numbers in dates for day in days):
        return line
    return _TIME.sub(" ", _WEEKDAY.sub("", _DATE.sub("\0", line.lower())))


def url_parts(url: str, page_url: str) -> list[str]:
    """A URL's host unless it is the page's, its folders, its file name, and the names and values in its query."""
    return _URL_PART.findall(url.removeprefix(urls.origin(page_url) + "/")) or ["/"]


def _is_now(word: str, moment: float) -> bool:
    """Whether a word is what a clock shows at that moment, in some time zone, or is a year near it.

    Other times may be a timetable's, and other numbers of four digits may be readings.
    """
    if word.isdecimal() and len(word) in (4, 10):
        return abs(int(word) - 1970 - moment / _SECONDS_A_YEAR) < _NEAR_YEARS or abs(int(word) - moment) < 3600
    found = _TIME.fullmatch(word) if ":" in word else None
    return bool(found and (int(found[1]) - moment // 60 + 1) % 30 <= 2)
