"""Comparing two pictures' fingerprints.

The hash finds pictures that look alike. It cannot tell two screenshots of one dialog apart, so the thumbnails are then
compared pixel by pixel. The tolerances are in levels out of 255, and grow with what may explain a difference:
resizing, strong compression, and a small size, at which compression damages more of the picture.
"""

import math

from PIL import Image, ImageChops

from pigcrawl.extract.fingerprints import Fingerprint

#: Hashes that differ in more bits are of different pictures.
MOST_BITS = 14

_OPAQUE = 250


def bits_apart(one: int, other: int) -> int:
    return ((one ^ other) & (2**64 - 1)).bit_count()


def similarity(one: Fingerprint, other: Fingerprint) -> float:
    """From 1 for the same pixels down to 0 for another picture. It forgives small edits."""
    if abs(math.log(one.width * other.height / (one.height * other.width))) > 0.1 + 1 / _side(one, other):
        return 0
    spread = max(_difference(one.brightness, other.brightness)[1], _difference(one.hues, other.hues)[1])
    return max(0, 1 - spread / (4 + 300 / _side(one, other)))


def copy_distance(one: Fingerprint, other: Fingerprint) -> float | None:
    """How far apart two copies of one picture are; None unless resizing and compression explain all the difference."""
    side = _side(one, other)
    skew = abs(math.log(one.width * other.height / (one.height * other.width)))
    if one.is_animated or other.is_animated or skew > 1.5 / side or are_distinct(one, other):
        return None
    is_resized = (one.width, one.height) != (other.width, other.height)
    # Thumbnails do not show a blur or added noise.
    if not is_resized and abs(math.log((one.grain + 0.5) / (other.grain + 0.5))) > 0.15:
        return None
    tolerance = min(20, (3.5 if is_resized else 2) + 600 / side) + min(6, max(one.step, other.step) / 3)
    most, spread = _difference(one.brightness, other.brightness)
    if most > 1.25 * tolerance or spread > tolerance / 4:
        return None
    most_hue, hue_spread = _difference(one.hues, other.hues)
    if most_hue > 1.5 * tolerance or hue_spread > tolerance / 3:
        return None
    # One that is opaque may be the other, flattened.
    if max(min(one.opacity), min(other.opacity)) < _OPAQUE and _difference(one.opacity, other.opacity)[0] > tolerance:
        return None
    return spread + hue_spread


def are_distinct(one: Fingerprint, other: Fingerprint) -> bool:
    """With the same size and the same compression, other pixels mean another picture, however small the difference."""
    is_saved_alike = (one.width, one.height, one.encoding) == (other.width, other.height, other.encoding)
    return is_saved_alike and one.encoding != 0 and one.pixels != other.pixels


def _side(one: Fingerprint, other: Fingerprint) -> int:
    return min(one.width, one.height, other.width, other.height)


def _difference(one: bytes, other: bytes) -> tuple[int, float]:
    """The largest, and the root of the mean square."""
    counts = ImageChops.difference(*(Image.frombytes("L", (len(one), 1), each) for each in (one, other))).histogram()
    levels = [(level, count) for level, count in enumerate(counts) if count]
    return levels[-1][0], math.sqrt(sum(level**2 * count for level, count in levels) / len(one))
