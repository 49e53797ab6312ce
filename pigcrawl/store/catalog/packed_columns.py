"""The types of the columns that are stored packed in SQLite. PostgreSQL packs large values by itself."""

import json
import zlib
from typing import Any

import sqlalchemy as sa

from pigcrawl.extract import packed

# What most values have. Stored rows can only be read with these very bytes.
_DICTIONARY = (
    b'.png.svg.webp.gif.html/wp-content/uploads/ the and of to in for with ","link_title":"","title":"","caption":"'
    b'","link_text":"","detail_url":"https://www..com/{"alt":"","file_name":".jpg","heading":"","nearby":"'
)
_WINDOW_BITS, _MEMORY_LEVEL = -11, 3
_SHORTEST_PACKED = 500
_encode = json.JSONEncoder(separators=(",", ":")).encode


class PackedContext(sa.types.UserDefinedType[Any]):
    """A sighting's words as JSON, deflated with a preset dictionary. A row of plain JSON is read too."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "JSON"

    def bind_processor(self, dialect: sa.Dialect) -> Any:
        return _packed

    def result_processor(self, dialect: sa.Dialect, coltype: object) -> Any:
        return _unpacked


class PackedText(sa.TypeDecorator[str]):
    """Text, stored as Zstandard if it is long. So SQL cannot compare two values, or look inside one."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> Any:
        return packed.pack(value.encode()) if value and len(value) >= _SHORTEST_PACKED else value

    def process_result_value(self, value: bytes | str | None, dialect: sa.Dialect) -> str | None:
        return packed.unpack(value).decode() if isinstance(value, bytes) else value


def _packed(value: object) -> bytes:
    packer = zlib.compressobj(3, zlib.DEFLATED, _WINDOW_BITS, _MEMORY_LEVEL, zdict=_DICTIONARY)
    return packer.compress(_encode(value).encode()) + packer.flush()


def _unpacked(stored: bytes | str | None) -> Any:
    if isinstance(stored, bytes):
        stored = zlib.decompressobj(_WINDOW_BITS, zdict=_DICTIONARY).decompress(stored).decode()
    return stored and json.loads(stored)
