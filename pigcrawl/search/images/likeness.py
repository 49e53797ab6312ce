"""Comparing two images' fingerprints.

The hash finds images that look alike. It cannot tell two screenshots of one dialog apart, so the thumbnails are then
compared pixel by pixel. The tolerances are in levels out of 255, and grow with what may explain a difference: resizing,
strong compression, and a small size, at which compression damages more of the image.
"""

import math

from PIL import Image, ImageChops, ImageStat

from pigcrawl.extract.images.fingerprints import FINE, FINEST, Fingerprint

#: Hashes that differ in more bits than this belong to different images.
MOST_BITS = 14

_OPAQUE, _MOST_SHIFT = 250, 24


def bits_apart(one: int, other: int) -> int:
    return ((one ^ other) & (2**64 - 1)).bit_count()


def similarity(one: Fingerprint, other: Fingerprint) -> float:
    """From 1 for the same pixels to 0 for another image. Tolerates crude resizing, lost colour and a brighter tone."""
    side = _side(one, other)
    if _skew(one, other) > 0.1 + 1 / side:
        return 0
    coarse = [Image.frombytes("L", (FINE, FINE), each.brightness).reduce(2) for each in (one, other)]
    statistics = [ImageStat.Stat(each) for each in coarse]
    shift = min(_MOST_SHIFT, abs(statistics[0].mean[0] - statistics[1].mean[0]))
    spread = math.sqrt(max(0, _difference(*(each.tobytes() for each in coarse))[1] ** 2 - shift**2))
    hue_spread, tolerance = _difference(one.hues, other.hues)[1], 3 + 300 / side
    has_colour = all(max(each.hues) - min(each.hues) > 2 for each in (one, other))
    if spread > tolerance + min(each.stddev[0] for each in statistics) / 8 or (has_colour and hue_spread > tolerance):
        return 0
    return 1 / (1 + (_difference(one.brightness, other.brightness)[1] + hue_spread) / 20)


def copy_distance(one: Fingerprint, other: Fingerprint) -> float | None:
    """The distance between two duplicates. None unless resizing and compression explain all of their difference."""
    side = _side(one, other)
    if one.is_animated or other.is_animated or _skew(one, other) > 1.5 / side or are_distinct(one, other):
        return None
    is_resized = (one.width, one.height) != (other.width, other.height)
    # Thumbnails hide blur and added noise, so the grain is compared.
    if not is_resized and abs(math.log((one.grain + 0.5) / (other.grain + 0.5))) > 0.15:
        return None

    def tolerance_at(side: float) -> float:
        return min(20, (3.5 if is_resized else 2) + 600 / side) + min(6, max(one.step, other.step) / 3)

    tolerance = tolerance_at(side)
    most, spread = _difference(one.brightness, other.brightness)
    if most > 1.25 * tolerance or spread > tolerance / 4:
        return None
    most_in_detail = _difference(one.detail, other.detail)[0] if one.detail and other.detail else 0
    if most_in_detail > 1.25 * tolerance_at(side * FINE / FINEST):
        return None
    most_hue, hue_spread = _difference(one.hues, other.hues)
    if most_hue > 1.5 * tolerance or hue_spread > tolerance / 3:
        return None
    # If one is opaque, it may be the other without its transparency, so opacity is compared only if neither is.
    if max(min(one.opacity), min(other.opacity)) < _OPAQUE and _difference(one.opacity, other.opacity)[0] > tolerance:
        return None
    return spread + hue_spread


def are_distinct(one: Fingerprint, other: Fingerprint) -> bool:
    """Whether the pixels differ at the same size and compression. Then the images differ, however slightly."""
    is_saved_alike = (one.width, one.height, one.encoding) == (other.width, other.height, other.encoding)
    return is_saved_alike and one.pixels != other.pixels


def _skew(one: Fingerprint, other: Fingerprint) -> float:
    """The relative difference between the two aspect ratios."""
    return abs(math.log(one.width * other.height / (one.height * other.width)))


def _side(one: Fingerprint, other: Fingerprint) -> int:
    return min(one.width, one.height, other.width, other.height)


def _difference(one: bytes, other: bytes) -> tuple[int, float]:
    """The largest difference between two pixels, and the root mean square difference."""
    counts = ImageChops.difference(*(Image.frombytes("L", (len(one), 1), each) for each in (one, other))).histogram()
    levels = [(level, count) for level, count in enumerate(counts) if count]
    return levels[-1][0], math.sqrt(sum(level**2 * count for level, count in levels) / len(one))
