"""The `srcset` attribute, parsed by the HTML standard's rules."""

import re
from collections.abc import Iterator

_URL = re.compile(r"[ \t\n\f\r,]*+([^ \t\n\f\r]+)")
_DESCRIPTORS = re.compile(r"(?:[^,(]|\([^)]*\)?)*")
_DESCRIPTOR = re.compile(r"(?:[^ \t\n\f\r(]|\([^)]*\)?)+")
_SIZE = re.compile(r"0*[1-9][0-9]*[wh]")
_DENSITY = re.compile(r"-?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?x")


def candidates(srcset: str) -> Iterator[str]:
    """Yield the URL of each valid candidate, as written."""
    return (url for url, _ in described(srcset))


def described(srcset: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each valid candidate's URL with its descriptors."""
    position = 0
    while found := _URL.match(srcset, position):
        url, position = found[1], found.end()
        if url.endswith(","):
            yield url.rstrip(","), []
        elif rest := _DESCRIPTORS.match(srcset, position):
            position = rest.end()
            if _valid(descriptors := _DESCRIPTOR.findall(rest[0])):
                yield url, descriptors


def _valid(descriptors: list[str]) -> bool:
    units = "".join(sorted(descriptor[-1] for descriptor in descriptors))
    if units == "x":
        return bool(_DENSITY.fullmatch(descriptors[0])) and float(descriptors[0][:-1]) >= 0
    return units in ("", "w", "hw") and all(map(_SIZE.fullmatch, descriptors))
