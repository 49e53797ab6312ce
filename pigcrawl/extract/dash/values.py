"""Reads a manifest's elements and attributes. A value that is malformed or absurd counts as missing."""

import re
from datetime import UTC, datetime
from fractions import Fraction

from lxml import etree

_DURATION = re.compile(
    r"\s*P(?:{0}Y)?(?:{0}M)?(?:{0}D)?(?:T(?:{0}H)?(?:{0}M)?(?:{0}S)?)?\s*".format(r"(\d{1,20}(?:\.\d{1,20})?)")
)
_UNITS = (365 * 86400, 30 * 86400, 86400, 3600, 60, 1)
_INTEGER = re.compile(r"\s*(-?\d{1,20})(?:\.\d*)?\s*")


def children(element: etree._Element, name: str) -> list[etree._Element]:
    return list(element.iterchildren(f"{{*}}{name}"))


def integer(written: str | None, default: int = 0) -> int:
    found = _INTEGER.fullmatch(written or "")
    return int(found[1]) if found else default


def seconds(written: str | None) -> Fraction | None:
    """The length of a duration such as `PT1M3.5S`."""
    if not (found := _DURATION.fullmatch(written or "")):
        return None
    return Fraction(sum(Fraction(amount or 0) * unit for amount, unit in zip(found.groups(), _UNITS, strict=True)))


def moment(written: str | None) -> Fraction | None:
    """A date and time as seconds since 1970."""
    try:
        time = datetime.fromisoformat(written or "")
    except ValueError:
        return None
    return Fraction(time.replace(tzinfo=time.tzinfo or UTC).timestamp())
