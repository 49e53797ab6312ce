"""Grouping the resized and recompressed duplicates of an image under the largest, which is the group's *lead*."""

import json
import sqlite3
from typing import NamedTuple

from pigcrawl.extract.images.fingerprints import Fingerprint
from pigcrawl.search.images import likeness
from pigcrawl.search.schema import HASH_PARTS

# Limits for when thousands look alike: the hashes read for each quarter of a hash, and the images compared.
_HASHES, _NEIGHBOURS = 1000, 400
_SHARING = " UNION ALL ".join(
    f"SELECT * FROM (SELECT id, hash FROM pictures WHERE {part} = {part.replace('hash', '?1')} LIMIT {_HASHES})"
    for part in ("hash", *HASH_PARTS)
)
# An image joins no group unless its nearest lead is this many times closer than the next: it could belong to either.
_MARGIN = 2
_IMAGES = "SELECT id, lead, size, sha256, fingerprint FROM pictures JOIN documents USING (id) WHERE {}"


class _Image(NamedTuple):
    #: Larger images compare greater.
    rank: tuple[int, int, str]
    id: int
    lead: int
    fingerprint: Fingerprint


class DuplicateGroups:
    """The groups of near duplicates. It changes `pictures` and `documents.lead` within the caller's transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def add(self, document: int, packed: bytes) -> None:
        """Add an image to its group. A blank one becomes an icon, and icons have too little detail to be grouped."""
        fingerprint = Fingerprint.unpack(packed)
        self._run("INSERT INTO pictures VALUES (?, ?, ?)", (document, fingerprint.hash, packed))
        if fingerprint.is_blank:
            self._run("UPDATE documents SET is_icon = true WHERE id = ?", (document,))
        if not (found := self._images("id = ? AND NOT is_icon", document)):
            return
        [new] = found
        if self._place(new) != document:
            return
        smaller = [each for each in self._neighbours(new) if each.rank < new.rank]
        leads = {each.lead for each in smaller if likeness.copy_distance(new.fingerprint, each.fingerprint) is not None}
        self._regroup([member for lead in leads for member in self._images("lead = ?", lead)])

    def remove(self, document: int) -> None:
        if self._run("DELETE FROM pictures WHERE id = ?", (document,)).rowcount:
            self._regroup(self._images("lead = ?", document))

    def _regroup(self, images: list[_Image]) -> None:
        self._set_apart(images)
        for image in sorted(images, reverse=True):
            self._place(image)

    def _place(self, image: _Image) -> int:
        """Put `image` under the larger lead that it duplicates, if there is one. Returns its lead."""
        leads = (each for each in self._neighbours(image, "lead = id") if each.rank > image.rank)
        distances = ((likeness.copy_distance(image.fingerprint, each.fingerprint), each) for each in leads)
        near = sorted((distance, lead) for distance, lead in distances if distance is not None)
        if not near or (near[1:] and near[1][0] < _MARGIN * near[0][0]):
            return image.id
        (distance, lead), size = near[0], (image.fingerprint.width, image.fingerprint.height)
        peers = self._images(f"lead = ? AND width = ? AND height = ? LIMIT {_NEIGHBOURS}", lead.id, *size)
        # Two distinct images of one size cannot both be the lead's duplicate. The closer one wins, whichever came
        # first.
        rivals = [peer for peer in peers if likeness.are_distinct(image.fingerprint, peer.fingerprint)]
        if any((likeness.copy_distance(rival.fingerprint, lead.fingerprint) or 0) <= distance for rival in rivals):
            return image.id
        self._set_apart(rivals)
        self._run("UPDATE documents SET lead = ? WHERE id = ?", (lead.id, image.id))
        if rivals:
            # The group's smaller duplicates may really belong to a rival.
            self._regroup(self._images("lead = ? AND width < ?", lead.id, image.fingerprint.width))
        return lead.id

    def _set_apart(self, images: list[_Image]) -> None:
        for image in images:
            self._run("UPDATE documents SET lead = id WHERE id = ?", (image.id,))

    def _neighbours(self, image: _Image, condition: str = "1") -> list[_Image]:
        """The images with a similar hash. Hashes that differ in a few bits nearly always have one quarter in common."""
        hash = image.fingerprint.hash
        sharing = self._run(_SHARING, (hash,))
        near = [id for id, other in sharing if likeness.bits_apart(other, hash) <= likeness.MOST_BITS]
        if not (others := list(set(near) - {image.id})):
            return []
        wanted = f"id IN (SELECT value FROM json_each(?)) AND NOT is_icon AND {condition} LIMIT {_NEIGHBOURS}"
        return self._images(wanted, json.dumps(others))

    def _images(self, condition: str, *values: int | str) -> list[_Image]:
        found = []
        for id, lead, size, sha256, packed in self._run(_IMAGES.format(condition), values):
            own = Fingerprint.unpack(packed)
            found.append(_Image((own.width * own.height, size, sha256), id, lead, own))
        return found
