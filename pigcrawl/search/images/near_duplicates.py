"""Grouping the resized and recompressed copies of a picture behind the largest, their *lead*."""

import json
import sqlite3
from typing import NamedTuple

from pigcrawl.extract.images.fingerprints import Fingerprint
from pigcrawl.search.images import likeness
from pigcrawl.search.schema import HASH_PARTS

# Where thousands look alike, so many hashes are read for each part of one, and so many pictures are compared.
_HASHES, _NEIGHBOURS = 1000, 400
_SHARING = " UNION ALL ".join(
    f"SELECT * FROM (SELECT id, hash FROM pictures WHERE {part} = {part.replace('hash', '?1')} LIMIT {_HASHES})"
    for part in ("hash", *HASH_PARTS)
)
# A copy that is not much further from a second picture could be of either, and stays on its own.
_MARGIN = 2
_PICTURES = "SELECT id, lead, size, sha256, fingerprint FROM pictures JOIN documents USING (id) WHERE {}"


class _Picture(NamedTuple):
    #: Larger pictures compare greater.
    rank: tuple[int, int, str]
    id: int
    lead: int
    print: Fingerprint


class DuplicateGroups:
    """Changes `pictures`, and the documents' leads, within the caller's transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def add(self, document: int, packed: bytes) -> None:
        """A blank picture becomes an icon, and no icon folds: it has too little in it to tell a copy by."""
        fingerprint = Fingerprint.unpack(packed)
        self._run("INSERT INTO pictures VALUES (?, ?, ?)", (document, fingerprint.hash, packed))
        if fingerprint.is_blank:
            self._run("UPDATE documents SET is_icon = true WHERE id = ?", (document,))
        if not (found := self._pictures("id = ? AND NOT is_icon", document)):
            return
        [new] = found
        if self._place(new) != document:
            return
        smaller = [each for each in self._neighbours(new) if each.rank < new.rank]
        leads = {each.lead for each in smaller if likeness.copy_distance(new.print, each.print) is not None}
        self._regroup([member for lead in leads for member in self._pictures("lead = ?", lead)])

    def remove(self, document: int) -> None:
        if self._run("DELETE FROM pictures WHERE id = ?", (document,)).rowcount:
            self._regroup(self._pictures("lead = ?", document))

    def _regroup(self, pictures: list[_Picture]) -> None:
        self._set_apart(pictures)
        for picture in sorted(pictures, reverse=True):
            self._place(picture)

    def _place(self, picture: _Picture) -> int:
        """Put `picture` behind the larger lead that it is a copy of, if there is one. Returns its lead."""
        leads = (each for each in self._neighbours(picture, "lead = id") if each.rank > picture.rank)
        distances = ((likeness.copy_distance(picture.print, each.print), each) for each in leads)
        near = sorted((distance, lead) for distance, lead in distances if distance is not None)
        if not near or (near[1:] and near[1][0] < _MARGIN * near[0][0]):
            return picture.id
        (distance, lead), size = near[0], (picture.print.width, picture.print.height)
        peers = self._pictures(f"lead = ? AND width = ? AND height = ? LIMIT {_NEIGHBOURS}", lead.id, *size)
        # Two different pictures cannot both be its copy. The closer one is, whichever came first.
        rivals = [peer for peer in peers if likeness.are_distinct(picture.print, peer.print)]
        if any((likeness.copy_distance(rival.print, lead.print) or 0) <= distance for rival in rivals):
            return picture.id
        self._set_apart(rivals)
        self._run("UPDATE documents SET lead = ? WHERE id = ?", (lead.id, picture.id))
        if rivals:
            # The smaller copies may be a rival's.
            self._regroup(self._pictures("lead = ? AND width < ?", lead.id, picture.print.width))
        return lead.id

    def _set_apart(self, pictures: list[_Picture]) -> None:
        for picture in pictures:
            self._run("UPDATE documents SET lead = id WHERE id = ?", (picture.id,))

    def _neighbours(self, picture: _Picture, condition: str = "1") -> list[_Picture]:
        """Hashes that differ in a few bits nearly always have one of their parts in common."""
        hash = picture.print.hash
        sharing = self._run(_SHARING, (hash,))
        near = [id for id, other in sharing if likeness.bits_apart(other, hash) <= likeness.MOST_BITS]
        if not (others := list(set(near) - {picture.id})):
            return []
        wanted = f"id IN (SELECT value FROM json_each(?)) AND NOT is_icon AND {condition} LIMIT {_NEIGHBOURS}"
        return self._pictures(wanted, json.dumps(others))

    def _pictures(self, condition: str, *values: int | str) -> list[_Picture]:
        found = []
        for id, lead, size, sha256, packed in self._run(_PICTURES.format(condition), values):
            own = Fingerprint.unpack(packed)
            found.append(_Picture((own.width * own.height, size, sha256), id, lead, own))
        return found
