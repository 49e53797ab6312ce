"""File names for URLs. They are legal and distinct on Windows and macOS, and do not depend on the crawl's order."""

import hashlib
import posixpath
import re
import sqlite3
import unicodedata
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple
from urllib.parse import quote, unquote

from pigcrawl.export.planning.plan import IS_FILE, Plan, PlanRow
from pigcrawl.extract import formats, packed, urls
from pigcrawl.extract.html import inline
from pigcrawl.extract.urls import routes
from pigcrawl.items import MEDIA, Type
from pigcrawl.store import sqlite_files

#: Goes before the extension, in the name of the unchanged copy of a rewritten file.
ORIGINAL = ".original"

# In bytes. Together they leave room for the export's own folder within Windows' 260 characters.
_LONGEST_NAME, _LONGEST_FOLDER = 64, 100
# Windows uses names with `~1` as the short forms of other names.
_ILLEGAL = re.compile(rf'[<>:"/\\|?*]|^[. -]|[. ]$|~(?=\d)|\.(?={ORIGINAL[1:]}(?:\.|$))', re.I)
_DEVICE = re.compile(r"^(con|prn|aux|nul|(?:com|lpt)[\d¹²³]|con(?:in|out)\$) *(?=\.|$)", re.I)
# Extensions that a browser or a server would run. Windows follows the last few as soon as it lists their folder.
_ACTIVE = re.compile(r"[sx]?html?|xht|mhtml?|svgz?|php\d?|phtml|aspx?|jsp|cgi|cfm|do|lnk|url|scf|ini|")
# Extensions that run when opened. One that only a response header gives is dangerous: the link does not show it.
_PROGRAM = re.compile(r"exe|com|scr|pif|cpl|msc|bat|cmd|hta|vb[se]|jse?|ws[fh]|ps1|reg|desktop|command")
# A site may have a million files in one folder, or a folder for each. A `key` is equal for names that a disk confuses.
_SCHEMA = """
    CREATE TABLE preferred (is_http, is_changed, url, folder, stem, extension, content);
    CREATE TABLE folders (folder PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE spellings (key PRIMARY KEY, folder) WITHOUT ROWID;
    CREATE TABLE taken (key PRIMARY KEY, name, content) WITHOUT ROWID;
    CREATE TABLE named (url PRIMARY KEY, name) WITHOUT ROWID"""


class _Preferred(NamedTuple):
    """The name that a file would get if no other file wanted it."""

    #: In a clash, https wins over http, and then an unchanged name over a changed one.
    is_http: bool
    is_changed: bool
    url: str
    folder: str
    stem: str
    extension: str
    #: Equal for files with the same bytes.
    content: bytes


def host_folder(item: PlanRow) -> list[str]:
    return [urls.site(item.url)]


def assign(plan: Plan, folders_of: Callable[[PlanRow], list[str]] = host_folder) -> None:
    """Name each of the plan's files, beneath the folders that `folders_of` gives for it.

    A page's name ends in `.html`, and stays distinct if that is replaced by another extension.
    """
    with closing(sqlite_files.scratch("", _SCHEMA)) as names:
        preferred = (_preferred(item, _folder(item.url, folders_of(item))) for item in plan.each(IS_FILE))
        names.executemany("INSERT INTO preferred VALUES (?, ?, ?, ?, ?, ?, ?)", preferred)
        _spell_folders(names)
        for digits in (0, 8, 64):
            _take_names(names, digits)
        plan.change("name", names.execute("SELECT url, name FROM named"))


def _spell_folders(names: sqlite3.Connection) -> None:
    """Folders that differ only in case are one, and are spelt alike everywhere."""
    own = names.execute("SELECT DISTINCT folder FROM preferred")
    names.executemany("INSERT OR IGNORE INTO folders VALUES (?)", ((up,) for (each,) in own for up in _ancestors(each)))
    for (folder,) in names.execute("SELECT folder FROM folders ORDER BY folder"):
        parent, _, last = folder.rpartition("/")
        spelt = posixpath.join(_spelling(names, parent) or "", last)
        names.execute("INSERT OR IGNORE INTO spellings VALUES (?, ?)", (_key(folder), spelt))


def _spelling(names: sqlite3.Connection, folder: str) -> str | None:
    """None unless the export has this folder."""
    found = names.execute("SELECT folder FROM spellings WHERE key = ?", (_key(folder),)).fetchone()
    return found[0] if found else None


def _take_names(names: sqlite3.Connection, digits: int) -> None:
    """Give each file that has no name its own, if that is free once so many `digits` of its URL's digest are added."""
    unnamed = "SELECT * FROM preferred WHERE url NOT IN (SELECT url FROM named) ORDER BY is_http, is_changed, url"
    for *_, url, folder, stem, extension, content in names.execute(unnamed):
        base = posixpath.join(_spelling(names, folder) or "", stem + f"-{_digest(url)[:digits]}" * bool(digits))
        endings = ("html", "md", "png") if extension == "html" else (extension,)
        if all(_spelling(names, f"{base}.{ending}") is None for ending in endings):
            key = _key(name := f"{base}.{extension}")
            names.execute("INSERT OR IGNORE INTO taken VALUES (?, ?, ?)", (key, name, content))
            # Files with the same content share a name. `/` and `/index.html` are usually one page.
            names.execute(
                "INSERT OR REPLACE INTO named SELECT ?, name FROM taken WHERE key = ? AND content = ?",
                (url, key, content),
            )


def beside(page: PlanRow, folder: str, ending: str) -> str:
    """The name for a page's screenshot or Markdown: the page's path, with another top folder and ending."""
    return f"{folder}/{page.name.partition('/')[2].removesuffix('.html')}{ending}"


def reference(source: str, target: str) -> str:
    """The relative URL by which the file named `source` links to the file named `target`."""
    return quote(posixpath.relpath(f"/{target}", posixpath.dirname(f"/{source}")), safe="/@=+")


def legal(written: str) -> str:
    """Make `written` a file name that is legal on every system."""
    name = "".join(letter if letter.isprintable() else "_" for letter in unicodedata.normalize("NFC", written))
    if len(name.encode()) > _LONGEST_NAME:
        name = f"{name.encode()[: _LONGEST_NAME - 9].decode(errors='ignore')}-{_digest(written)[:8]}"
    return _DEVICE.sub(r"\1_", _ILLEGAL.sub("_", name)) or "_"


def split(item: PlanRow, name: str) -> tuple[str, str]:
    """Split `name` into a stem and an extension that fits the file. One that does not fit stays in the stem."""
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


def _preferred(item: PlanRow, folder: str) -> _Preferred:
    url = item.url
    last = _unquoted(urls.path(url).rpartition("/")[2])
    last = url.rpartition("#")[2] if inline.is_inline(url) else last
    stem, extension = split(item, item.file_name or last)
    if not item.file_name and (query := url.partition("#")[0].partition("?")[2]):
        stem = f"{stem or 'index'}@{_unquoted(query)}"
    if route := routes.route_of(url):
        stem = f"{stem or 'index'}+{_unquoted(route.lstrip('#!/')).replace('?', '@')}"
    stem = legal(stem or "index")
    content = hashlib.sha256(ascii((item.path or url, item.rendered_path)).encode()).digest()
    return _Preferred(url.startswith("http:"), f"{stem}.{extension}" != last, url, folder, stem, extension, content)


def _extension(item: PlanRow, own: str) -> str:
    """Choose a safe extension. Without a server, nothing else tells a browser what a file is."""
    if item.type == Type.PAGE or item.is_style:
        return "html" if item.type == Type.PAGE else "css"
    stored = posixpath.splitext(packed.plain_name(item.path or ""))[1][1:] or "bin"
    if item.mime in (formats.SVG.mime, formats.PLAYLIST.mime):
        return stored
    is_fit = bool(re.fullmatch(r"[A-Za-z\d]{1,10}", own)) and not _ACTIVE.fullmatch(own.lower())
    if item.file_name and _PROGRAM.fullmatch(own.lower()):
        is_fit = own.lower() in (stored, urls.extension(item.url))
    if is_fit and (item.type not in MEDIA or formats.type_by_hint(f".{own}") in MEDIA):
        return own
    return stored if stored.isalnum() and not _ACTIVE.fullmatch(stored) else "txt"


def _unquoted(written: str) -> str:
    """Decode percent escapes, unless the result is not UTF-8."""
    plain = unquote(written)
    return written if "\ufffd" in plain else plain


def _ancestors(folder: str) -> list[str]:
    parts = folder.split("/")
    return ["/".join(parts[: count + 1]) for count in range(len(parts))]


def _key(name: str) -> str:
    return name.lower() if name.isascii() else unicodedata.normalize("NFD", name.upper().casefold())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
