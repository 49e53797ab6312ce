"""File names for addresses: legal and distinct on Windows and macOS, and the same whatever was fetched first."""

import hashlib
import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import quote, unquote

from pigcrawl.export.planning.plan import IS_FILE, Plan, Planned
from pigcrawl.extract import formats, urls
from pigcrawl.extract.html import inline
from pigcrawl.items import MEDIA, Type

#: Put before its extension, it names the bytes that a rewritten file was made from.
ORIGINAL = ".original"

# In bytes. Together they leave room for the export's own folder within Windows' 260 characters.
_LONGEST_NAME, _LONGEST_FOLDER = 64, 100
# `~1` is how Windows shortens other names.
_ILLEGAL = re.compile(rf'[<>:"/\\|?*]|^[. -]|[. ]$|~(?=\d)|\.(?={ORIGINAL[1:]}(?:\.|$))', re.I)
_DEVICE = re.compile(r"^(con|prn|aux|nul|(?:com|lpt)[\d¹²³]|con(?:in|out)\$) *(?=\.|$)", re.I)
# A browser would run these, or a server; and Windows follows the last few as soon as it lists their folder.
_ACTIVE = re.compile(r"[sx]?html?|xht|mhtml?|svgz?|php\d?|phtml|aspx?|jsp|cgi|cfm|do|lnk|url|scf|ini|")
# These run when they are opened. A link gives no warning of a name that only a header has.
_PROGRAM = re.compile(r"exe|com|scr|pif|cpl|msc|bat|cmd|hta|vb[se]|jse?|ws[fh]|ps1|reg|desktop|command")


class _Wish(NamedTuple):
    """The name that a file would have alone."""

    #: In a clash: for being http, and for a name that had to change.
    gives_way: tuple[bool, bool]
    url: str
    stem: str
    extension: str
    #: Equal for the same bytes.
    content: bytes


def host_folder(item: Planned) -> list[str]:
    return [urls.site(item.url)]


def assign(plan: Plan, folders_of: Callable[[Planned], list[str]] = host_folder) -> None:
    """Name each of the plan's files, beneath the folders that `folders_of` gives for it.

    A page's name ends in `.html`, and stays distinct with another ending in its place.
    """
    folders: set[str] = set()

    def folder_key(item: Planned) -> str:
        folders.add(folder := _folder(item.url, folders_of(item)))
        return _key(folder)

    # Names clash only within a folder, so they are chosen a folder at a time.
    plan.change("name", ((item.url, folder_key(item)) for item in plan.each(IS_FILE)))
    # Folders that differ only in case are one, and are spelt alike everywhere.
    spelling: dict[str, str] = {}
    for folder in sorted({parent for each in folders for parent in _lineage(each)}):
        parent, _, own = folder.rpartition("/")
        spelling.setdefault(_key(folder), posixpath.join(spelling.get(_key(parent), ""), own))
    groups = groupby(plan.each(IS_FILE, by="name"), attrgetter("name"))
    named = (_named(sorted(map(_wish, some)), spelling.get(key, ""), spelling) for key, some in groups)
    plan.change("name", chain.from_iterable(named))


def _named(wishes: list[_Wish], folder: str, folders: Collection[str]) -> Iterable[tuple[str, str]]:
    """Each address of one folder, with its name. `folders` has the keys of all."""
    # By its key, each name that is taken, with the bytes that it is for.
    taken: dict[str, tuple[str, bytes]] = {}
    names: dict[str, str] = {}
    for digits in (0, 8, 64):
        for _, url, stem, extension, content in (wish for wish in wishes if wish.url not in names):
            base = posixpath.join(folder, stem + f"-{_digest(url)[:digits]}" * bool(digits))
            endings = ("html", "md", "png") if extension == "html" else (extension,)
            if not any(_key(f"{base}.{ending}") in folders for ending in endings):
                name, held = taken.setdefault(_key(f"{base}.{extension}"), (f"{base}.{extension}", content))
                # `/` and `/index.html` are mostly one page.
                if held == content:
                    names[url] = name
    return names.items()


def beside(page: Planned, folder: str, ending: str) -> str:
    """The name of another form of a page: the same path, under another top folder."""
    return f"{folder}/{page.name.partition('/')[2].removesuffix('.html')}{ending}"


def reference(source: str, target: str) -> str:
    """How the file named `source` links to the one named `target`."""
    return quote(posixpath.relpath(f"/{target}", posixpath.dirname(f"/{source}")), safe="/@=+")


def legal(written: str) -> str:
    """A name that any system takes."""
    name = "".join(letter if letter.isprintable() else "_" for letter in unicodedata.normalize("NFC", written))
    if len(name.encode()) > _LONGEST_NAME:
        name = f"{name.encode()[: _LONGEST_NAME - 9].decode(errors='ignore')}-{_digest(written)[:8]}"
    return _DEVICE.sub(r"\1_", _ILLEGAL.sub("_", name)) or "_"


def split(item: Planned, name: str) -> tuple[str, str]:
    """A stem and an extension for the file. Where the extension of `name` does not fit, it is part of the stem."""
    stem, own = posixpath.splitext(name)
    extension = _extension(item, own[1:])
    fits = own[1:].lower() in (extension.lower(), "htm" if extension == "html" else None)
    return stem if fits else name, extension


def _folder(url: str, above: list[str]) -> str:
    parts = [legal(part) for part in (*above, *map(_unquoted, urls.path(url).split("/")[1:-1])) if part]
    if len((folder := "/".join(parts)).encode()) <= _LONGEST_FOLDER:
        return folder
    while len(parts) > len(above) and len("/".join(parts).encode()) > _LONGEST_FOLDER - 9:
        parts.pop()
    return "/".join([*parts, _digest(folder)[:8]])


def _wish(item: Planned) -> _Wish:
    url = item.url
    last = _unquoted(urls.path(url).rpartition("/")[2])
    last = url.rpartition("#")[2] if inline.is_inline(url) else last
    stem, extension = split(item, item.file_name or last)
    if not item.file_name and (query := url.partition("?")[2]):
        stem = f"{stem or 'index'}@{_unquoted(query)}"
    stem = legal(stem or "index")
    gives_way = url.startswith("http:"), f"{stem}.{extension}" != last
    content = hashlib.sha256(ascii((item.path or url, item.rendered_path)).encode()).digest()
    return _Wish(gives_way, url, stem, extension, content)


def _extension(item: Planned, own: str) -> str:
    """With no server, only its extension tells a browser what a file is."""
    if item.type == Type.PAGE or item.is_style:
        return "html" if item.type == Type.PAGE else "css"
    stored = posixpath.splitext(item.path or "")[1][1:] or "bin"
    if item.mime in (formats.SVG.mime, formats.PLAYLIST.mime):
        return stored
    is_fit = bool(re.fullmatch(r"[A-Za-z\d]{1,10}", own)) and not _ACTIVE.fullmatch(own.lower())
    if item.file_name and _PROGRAM.fullmatch(own.lower()):
        is_fit = own.lower() in (stored, urls.extension(item.url))
    if is_fit and (item.type not in MEDIA or formats.type_by_hint(f".{own}") in MEDIA):
        return own
    return stored if stored.isalnum() and not _ACTIVE.fullmatch(stored) else "txt"


def _unquoted(written: str) -> str:
    """Bytes that are not UTF-8 keep their escapes."""
    plain = unquote(written)
    return written if "\ufffd" in plain else plain


def _lineage(folder: str) -> list[str]:
    parts = folder.split("/")
    return ["/".join(parts[: count + 1]) for count in range(len(parts))]


def _key(name: str) -> str:
    return name.lower() if name.isascii() else unicodedata.normalize("NFD", name.upper().casefold())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
