"""Joins PDFs into one file as they come. pypdf's own writer would keep every page in memory until the end."""

import io
from array import array
from collections.abc import Iterable
from typing import Any, BinaryIO, NamedTuple

from pypdf import PdfReader
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    FloatObject,
    IndirectObject,
    NameObject,
    NullObject,
    NumberObject,
    PdfObject,
    TextStringObject,
)

#: A link's target may be in another part, so until the parts are joined its URL is this scheme and an id.
INSIDE = "book:"

_FONT = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}


class Bookmark(NamedTuple):
    """An entry of the outline. Its level is from 0, and at most one more than that of the entry before."""

    level: int
    title: str
    id: str


class Binder:
    """A writer of one PDF. It keeps only the position of each object, and the targets of links."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._offsets = file, array("Q")
        file.write(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
        self._tree, self._font = self._reserve(), self._write(_FONT)
        self._opening, self._body = list[IndirectObject](), list[IndirectObject]()
        self._targets: dict[str, IndirectObject] = {}
        #: For each id: its page of the body from 0, and its height above that page's foot.
        self.places: dict[str, tuple[int, float]] = {}

    def add(self, content: bytes, places: dict[str, tuple[int, float]]) -> None:
        """Add a part's pages to the body, with their numbers."""
        self.places |= {id: (len(self._body) + page, height) for id, (page, height) in places.items()}
        self._add(content, self._body)

    def finish(self, opening: Iterable[bytes], title: str, bookmarks: Iterable[Bookmark]) -> None:
        """Put the parts of the `opening` before the body, and end the file."""
        for content in opening:
            self._add(content, self._opening)
        outline, pages = self._outline(bookmarks), [*self._opening, *self._body]
        for id, target in self._targets.items():
            number, height = self.places.get(id) or self.places[id.partition("_")[0]]
            self._write([self._body[number], "/XYZ", None, height, None], target)
        self._write({"/Type": "/Pages", "/Kids": pages, "/Count": len(pages)}, self._tree)
        labels = {"/Nums": [0, {"/S": "/r"}, len(self._opening), {"/S": "/D"}]}
        catalog = {"/Type": "/Catalog", "/Pages": self._tree, "/PageLabels": labels, "/PageMode": "/UseOutlines"}
        root = self._write(catalog | {"/Outlines": outline})
        info = self._write({"/Title": TextStringObject(title), "/Producer": TextStringObject("pigcrawl")})
        start, size = self._file.tell(), len(self._offsets) + 1
        self._file.write(b"xref\n0 %d\n0000000000 65535 f \n" % size)
        self._file.writelines(b"%010d 00000 n \n" % offset for offset in self._offsets)
        self._file.write(b"trailer\n")
        _object({"/Size": size, "/Root": root, "/Info": info}).write_to_stream(self._file)
        self._file.write(b"\nstartxref\n%d\n%%%%EOF\n" % start)

    def _add(self, content: bytes, pages: list[IndirectObject]) -> None:
        reader = PdfReader(io.BytesIO(content))
        copies, waiting = dict[int, IndirectObject](), list[IndirectObject]()

        def renumbered(value: Any) -> Any:
            if isinstance(value, IndirectObject) and value.pdf is reader:
                if value.idnum not in copies:
                    copies[value.idnum] = self._reserve()
                    waiting.append(value)
                return copies[value.idnum]
            if isinstance(value, DictionaryObject):
                value.update({key: renumbered(each) for key, each in dict.items(value)})
            elif isinstance(value, ArrayObject):
                value[:] = map(renumbered, list(value))
            return value

        # Pages share their resources, so all are edited before any is written.
        for number, page in enumerate(reader.pages, len(pages) + 1):
            self._edit(page, number if pages is self._body else None)
        pages += (self._write(renumbered(page)) for page in reader.pages)
        while waiting:
            original = waiting.pop()
            self._write(renumbered(original.get_object()), copies[original.idnum])

    def _edit(self, page: Any, number: int | None) -> None:
        page[NameObject("/Parent")] = self._tree
        for link in (each.get_object() for each in page.annotations or ()):
            if (target := str(link.get("/A", {}).get("/URI", ""))).startswith(INSIDE):
                del link["/A"]
                link[NameObject("/Dest")] = self._target(target.removeprefix(INSIDE))
        if number:
            # A part cannot know its page numbers when it is typeset. A digit is 5 points wide.
            page["/Resources"].setdefault(NameObject("/Font"), DictionaryObject()).get_object()[
                NameObject("/Number")
            ] = self._font
            left, stamp = (page.mediabox.width - 5 * len(str(number))) / 2, DecodedStreamObject()
            stamp.set_data(f"q 0.4 g BT /Number 9 Tf {left:.1f} 38 Td ({number}) Tj ET Q\n".encode())
            page[NameObject("/Contents")] = ArrayObject([self._write(stamp), page.raw_get("/Contents")])

    def _outline(self, bookmarks: Iterable[Bookmark]) -> IndirectObject:
        """Only the top level is open."""
        items: list[tuple[IndirectObject, dict[str, Any]]] = [(self._reserve(), {"/Type": "/Outlines"})]
        above = items[:]
        for level, title, id in bookmarks:
            # After the parent comes its last child so far, if it has one.
            (parent, around), before = above[: level + 1][-1], above[level + 1 : level + 2]
            own, item = (
                self._reserve(),
                {"/Title": TextStringObject(title), "/Parent": parent, "/Dest": self._target(id)},
            )
            for previous, sibling in before:
                sibling["/Next"], item["/Prev"] = own, previous
            around.setdefault("/First", own)
            around |= {"/Last": own, "/Count": around.get("/Count", 0) + (-1 if "/Parent" in around else 1)}
            items.append((own, item))
            above = [*above[: level + 1], (own, item)]
        for own, item in items:
            self._write(item, own)
        return items[0][0]

    def _target(self, id: str) -> IndirectObject:
        if id not in self._targets:
            self._targets[id] = self._reserve()
        return self._targets[id]

    def _reserve(self) -> IndirectObject:
        self._offsets.append(0)
        return IndirectObject(len(self._offsets), 0, None)

    def _write(self, value: Any, at: IndirectObject | None = None) -> IndirectObject:
        at = self._reserve() if at is None else at
        self._offsets[at.idnum - 1] = self._file.tell()
        self._file.write(b"%d 0 obj\n" % at.idnum)
        _object(value).write_to_stream(self._file)
        self._file.write(b"\nendobj\n")
        return at


def _object(value: Any) -> PdfObject:
    """A plain value as pypdf's. A plain string is a name."""
    if isinstance(value, PdfObject):
        return value
    if isinstance(value, dict):
        return DictionaryObject({NameObject(key): _object(each) for key, each in value.items()})
    if isinstance(value, list):
        return ArrayObject(map(_object, value))
    kinds: dict[type, Any] = {str: NameObject, int: NumberObject, float: FloatObject}
    return NullObject() if value is None else kinds[type(value)](value)
