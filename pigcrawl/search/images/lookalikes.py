"""Reverse image search: finding the stored images that look like a given file."""

import hashlib
import io
from pathlib import Path

from pigcrawl.errors import ArgumentError
from pigcrawl.extract.images.fingerprints import Fingerprint, fingerprint
from pigcrawl.search.images import likeness
from pigcrawl.search.matching.ordering import Match
from pigcrawl.search.query.filters import Filters
from pigcrawl.search.query.options import Sample

_MOST_FROM_A_PIPE = 2**28


def lookalikes(filters: Filters, image: bytes | Path | Sample, limit: int) -> list[Match]:
    """The results that look like `image`, most similar first. A file of any type is also found by its exact bytes."""
    name = image if isinstance(image, Path) else "the picture"
    try:
        digest, packed = image if isinstance(image, Sample) else _sample(image)
    except OSError as error:
        raise ArgumentError(f"cannot read {name}: {error.strerror}") from None
    member = f"SELECT {filters.result}, {filters.passed_by_member()} FROM documents AS member"
    same = filters.run(f"{member} WHERE key = :digest", digest=digest).fetchall()
    scores = {result: 1.0 for result, has_passed in same if has_passed}
    if packed:
        wanted = Fingerprint.unpack(packed)
        for id, hash in filters.run("SELECT id, hash FROM pictures INDEXED BY pictures_hash"):
            if likeness.bits_apart(hash, wanted.hash) <= likeness.MOST_BITS:
                (packed,) = filters.run("SELECT fingerprint FROM pictures WHERE id = :id", id=id).fetchone()
                if score := likeness.similarity(wanted, Fingerprint.unpack(packed)):
                    result, has_passed = filters.run(f"{member} WHERE id = :id", id=id).fetchone()
                    scores |= {result: max(score, scores.get(result, 0))} if has_passed else {}
    elif not same:
        raise ArgumentError(
            f"{name} is damaged, too large, or no JPEG, PNG, GIF, WebP, AVIF, BMP, TIFF or ICO,"
            " and nothing stored has the same bytes"
        )
    exact = {result for result, _ in same}
    order = sorted(scores, key=lambda result: (-scores[result], result not in exact, result))
    return [Match(result, scores[result], False) for result in order[:limit]]


def _sample(image: bytes | Path) -> Sample:
    if isinstance(image, Path) and not image.is_file():
        # A pipe can be read only once.
        with image.open("rb") as pipe:
            image = pipe.read(_MOST_FROM_A_PIPE)
    with io.BytesIO(image) if isinstance(image, bytes) else image.open("rb") as file:
        return Sample(hashlib.file_digest(file, "sha256").hexdigest(), fingerprint(image))
