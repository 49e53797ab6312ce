"""The files that a script loads by a literal name: modules, workers, and what it names beside itself."""

import json
import re
from collections.abc import Iterator

from pigcrawl.extract import urls
from pigcrawl.extract.javascript import code
from pigcrawl.extract.javascript.code import STRING

# Each pattern starts with a plain word and only then looks behind, because such a pattern is found many times faster.
_MAY_LOAD = [
    re.compile(r"""port(?:(?<=import)(?:Scripts|\.meta|\s*+[{*("']|\s++[\w$]++\s*+(?:,|from))|(?<=export)\s*+[{*])"""),
    re.compile(r"Worker\s*+\("),
]
# Outside a string, only an `import` or an `export` has a string straight after `from`.
_MODULES = [
    re.compile(rf"from(?<![\w$.]from)\s*+{STRING}"),
    re.compile(rf"import(?<![\w$]import)(?<!(?<!\.\.)\.import)\s*+(?:{STRING}|\(\s*+{STRING}\s*+[,)])"),
]
_WORKER = re.compile(rf"new\s+(?:window\.)?(?:Shared)?Worker\s*\(\s*{STRING}\s*[,)]")
_IN_A_WORKER = re.compile(r"importScripts(?<![\w$]importScripts)\s*\(([^()]*+)\)")
_BESIDE = re.compile(rf"new\s+URL\s*\(\s*{STRING}\s*,\s*import\.meta\.url\s*,?\s*\)")
_URL_LIKE = re.compile(r"\.{0,2}/|https?://", re.I)
_LONGEST_PREFIX = 500

#: An import map's URLs by specifier. One that ends with a slash stands for all that begin with it.
ImportMap = dict[str, str]


def loaded_by(source: str, url: str, page: str | None, import_map: ImportMap | None = None) -> list[str]:
    """The URLs that the script at `url` loads. `page` is the URL that it runs at, if that is known."""
    if not any(pattern.search(source) for pattern in _MAY_LOAD):
        return []
    found = _loaded_by(code.read(source), url, page, import_map or {})
    return [target for target in dict.fromkeys(found) if target and target != url]


def read_import_map(source: str, base: str) -> tuple[ImportMap, list[str]]:
    """The map that holds outside any scope, and the URL of every module that is named, within scopes too."""
    try:
        written = json.loads(source)
        sections = [written.get("imports", {}), *written.get("scopes", {}).values()]
        maps = [
            {
                _as_url(specifier, base) or specifier: url
                for specifier, target in section.items()
                if isinstance(target, str) and (url := _as_url(target, base))
            }
            for section in sections
        ]
    except (ValueError, AttributeError, RecursionError):
        return {}, []
    return maps[0], [url for each in maps for specifier, url in each.items() if not specifier.endswith("/")]


def _loaded_by(script: code.Code, url: str, page: str | None, import_map: ImportMap) -> Iterator[str | None]:
    for pattern in _MODULES:
        for found in pattern.finditer(script.text):
            yield _module(script.string(found[found.lastindex or 1]), url, import_map)
    for written in map(script.string, _WORKER.findall(script.text)):
        # A worker's name is relative to the page, and not to the script.
        if written and (page or re.match("/|https?://", written)):
            yield urls.resolve(page or url, written)
    for arguments in _IN_A_WORKER.findall(script.text):
        for whole in filter(None, (re.fullmatch(STRING, each.strip()) for each in arguments.split(","))):
            yield urls.resolve(url, script.string(whole[1]))
    for number in _BESIDE.findall(script.text):
        # Without an extension it is a folder, to which the script adds names.
        if (target := urls.resolve(url, script.string(number))) and urls.extension(target):
            yield target


def _module(specifier: str, base: str, import_map: ImportMap) -> str | None:
    url = _as_url(specifier, base)
    if (name := url or specifier) in import_map:
        return import_map[name]
    prefix = name[:_LONGEST_PREFIX]
    while import_map and "/" in prefix:
        prefix = prefix.rpartition("/")[0]
        if folder := import_map.get(f"{prefix}/"):
            return urls.resolve(folder, name[len(prefix) + 1 :])
    return url


def _as_url(specifier: str, base: str) -> str | None:
    """None for a bare specifier, such as `react`."""
    return urls.resolve(base, specifier) if _URL_LIKE.match(specifier) else None
