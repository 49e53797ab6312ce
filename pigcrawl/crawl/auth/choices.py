"""Links and cookies by which a visitor chooses a language, or another way to see a whole site."""

import re
from locale import locale_alias
from urllib.parse import parse_qsl

from pigcrawl.extract import urls

_LANGUAGE = r"lang(?:uage|ue|id|code)?|lng|locale?|culture|i18n|l10n|sprache|idioma|lingua|taal|hl|googtrans|___store"
_LANGUAGE_PARAMETER = re.compile(
    rf"(?:set|use|new|ui|switch|change|select|id)?[-_]?(?:{_LANGUAGE})(?:[-_]?(?:id|code))?|(?-i:L)", re.I
)
_CHOICE_COOKIE = re.compile(
    rf"(?<![a-z])(?:{_LANGUAGE}|currency|country|skin|theme|mobile|useformat)(?![a-z])|language|locale|lang$", re.I
)
_TAG = re.compile(r"([a-z]{2})(?:[-_][a-z]{2,4})?")
_LANGUAGES = {name[:2] for name in locale_alias if _TAG.fullmatch(name)}
_NAMES_OF_LANGUAGES = {name for name in locale_alias if name.isalpha() and len(name) > 3} - {"posix", "universal"}
# A link that agrees to something opens the site, and chooses nothing.
_AGREEING = re.compile(r"y(?:es)?|ja|oui|si|true|on|ok|all|(?:accept|agree|confirm)\w*")


def language_of(url: str) -> str | None:
    """What the link chooses, if it looks like a switch of the language, as `?lang=de` and `/locale/2` do."""
    for name, value in _pairs(url):
        if _LANGUAGE_PARAMETER.fullmatch(name) or _is_language(value):
            return value
    if (stem := urls.file_name(url).partition(".")[0]).lower() in _NAMES_OF_LANGUAGES:
        return stem
    return url.partition("?")[2] if _LANGUAGE_PARAMETER.fullmatch(stem) else None


def says_language(url: str) -> bool:
    """Whether a link names a language parameter. In `/departments/it`, the language may be a coincidence."""
    return any(_LANGUAGE_PARAMETER.fullmatch(name) for name, _ in _pairs(url))


def is_choice(name: str, value: str, url: str) -> bool:
    """Whether a cookie that the response for `url` sets holds such a choice."""
    is_echo = value.isalpha() and any(value.lower() == asked.lower() for _, asked in _parameters(url))
    is_echo = is_echo and not _AGREEING.fullmatch(value.lower())
    return bool(is_echo or _CHOICE_COOKIE.search(name) or (_is_language(value) and value.lower() != "no"))


def _is_language(value: str) -> bool:
    tag = _TAG.fullmatch(value := value.lower())
    return tag[1] in _LANGUAGES if tag else value in _NAMES_OF_LANGUAGES


def _pairs(url: str) -> list[tuple[str, str]]:
    """A URL's parameters, and the last two parts of its path as one more pair."""
    *folders, last = ["", *filter(None, urls.path(url).split("/"))]
    return [*_parameters(url), (folders[-1] if folders else "", last)]


def _parameters(url: str) -> list[tuple[str, str]]:
    return parse_qsl(url.partition("?")[2]) if "?" in url else []
