"""Stored files that are packed with Zstandard, which `zstdcat` reads. A packed file's name ends like `.html.zst`."""

import sys
from contextlib import suppress
from pathlib import Path

from pigcrawl.extract.formats import Format
from pigcrawl.items import Type

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

SUFFIX = ".zst"
#: A larger file stays plain, so a packed one can be read in one piece.
LARGEST = 16 * 2**20
#: Media, documents and a repository's files stay plain, because people open those where they lie.
TYPES = (Type.PAGE, Type.FEED, Type.ASSET)
# A page packs to a twelfth less than at the default level, in 2 ms. Higher levels gain nothing more.
_LEVEL = 6
_EXTENSIONS = ("html", "xml", "css", "js", "mjs", "json", "txt")
_ENDINGS = tuple(f".{each}{SUFFIX}" for each in _EXTENSIONS)


class DamagedError(OSError):
    """An error for a packed file that cannot be unpacked."""


def extension_for(format: Format, size: int) -> str:
    """The extension under which a file is stored."""
    is_worth_it = format.type in TYPES and format.extension in _EXTENSIONS and size <= LARGEST
    return format.extension + SUFFIX * is_worth_it


def is_packed(name: str | Path) -> bool:
    """Takes a file's name or path, or just its extension."""
    return f".{name}".endswith(_ENDINGS)


def plain_name(name: str) -> str:
    return name.removesuffix(SUFFIX) if is_packed(name) else name


def pack(content: bytes) -> bytes:
    return zstd.compress(content, _LEVEL)


def unpack(packed: bytes) -> bytes:
    try:
        return zstd.decompress(packed)
    except zstd.ZstdError as error:
        raise DamagedError(f"a stored file is damaged: {error}") from error


def read(path: Path) -> bytes:
    """The original bytes of a stored file, whether or not it is packed."""
    try:
        stored = path.read_bytes()
    except FileNotFoundError:
        # `compact` may have packed it since its path was looked up.
        if is_packed(path) or not (path := Path(f"{path}{SUFFIX}")).exists():
            raise
        stored = path.read_bytes()
    return unpack(stored) if is_packed(path) else stored


def content(path: Path) -> bytes | Path:
    """The original bytes of a packed file, or else the path itself, since a plain file may be too large to read."""
    return read(path) if is_packed(path) or not path.exists() else path


def size(path: Path) -> int:
    """The size of the original bytes. A packed file has it in its first few."""
    if not is_packed(path) and path.exists():
        return path.stat().st_size
    with suppress(OSError, zstd.ZstdError), path.open("rb") as file:
        if (found := zstd.get_frame_info(file.read(18)).decompressed_size) is not None:
            return found
    return len(read(path))
