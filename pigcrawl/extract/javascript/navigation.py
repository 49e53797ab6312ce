"""The pages that a script goes to or opens, where it names them with one whole string."""

import re
from collections.abc import Iterator

from pigcrawl.extract import acting, formats
from pigcrawl.extract.javascript import code
from pigcrawl.extract.javascript.code import STRING

# Two patterns that start with a plain word are found many times faster than one that has both.
_MAY_GO = [
    re.compile(r"""location(?:(?:\.href)?\s*+=|\.(?:replace|assign)\s*+\()\s*+["'`]"""),
    re.compile(r"""\.open\s*+\(\s*+["'`](?!GET|POST)"""),
]
_WINDOW = r"""(?:window|self|top|parent|document|opener|frames|globalThis)(?:\.[\w$]++|\[[\w"]++\]){0,4}\."""
_ENDS = r"(?=\s*+(?:[;,:)}]|\Z)|[ \t\r]*+\n\s*+[\w$])"
_GOES = re.compile(
    rf"(?<![\w$.])(?:(?:(?:{_WINDOW})?location\.href|{_WINDOW}location)\s*+=\s*+{STRING}{_ENDS}"
    rf"|(?:{_WINDOW})?location\.(?:replace|assign)\s*+\(\s*+{STRING}\s*+\)"
    rf"|(?:window|self|top|parent)\.open\s*+\(\s*+{STRING}\s*+[,)]"
    # This may be a variable of the script's own.
    rf"|location\s*+=\s*+\"(?P<doubtful>\d+)\"{_ENDS})"
)
_CALL = re.compile(r"(?<![\w$])([\w$]++)\s*+\(([^()]*+)\)")
_OPENS = re.compile(r"open|pop|win|^go|goto|nav|redir|jump|visit|show|view|link|url|page|fenster|fenetre|ventana", re.I)
_ONLY_MENTIONS = re.compile(r"track|log|stat[sC]|analyt|event|share|copy|ajax|set|swap|preload|tab|bookmark", re.I)
_DECLARES = re.compile(r"\b(?:var|let|const)\s")
_ASKS = re.compile(r"confirm\w*\s*\(", re.I)
_PAGE_NAME = re.compile(r"[^\s?#:]*[\w-]\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm|cgi)(?:[?#].*)?", re.I)
_URL_START = re.compile(r"https?://[^/]|\.{0,2}/|\?\w+=|#[/!]", re.I)
_UNFINISHED = re.compile(r"[{}<>\n]|%[sd]\b|\[\w+\](?!=)|__[A-Z_]{1,30}__|[?&][\w-]+=$|^\s*(?:#(?![/!])|$)")
# How much of the code before a redirect says what it is for, by the name of its function or its button.
_CONTEXT = 200


def targets(source: str) -> Iterator[str]:
    """Yield the targets of a `<script>`, as written. Those that follow a question or an action are left out."""
    if not any(pattern.search(source) for pattern in _MAY_GO):
        return
    if _ASKS.search((script := code.read(source)).text):
        return
    for start, written in _direct(script, has_variables=True):
        if not acting.names_action(script.restored(script.text[max(0, start - _CONTEXT) : start])):
            yield written


def handler_targets(source: str, *, may_call: bool) -> Iterator[str]:
    """Like `targets`, for an event handler. With `may_call`, also a URL that it gives a function such as `popup`."""
    script = code.read(source)
    if not script.literals or _ASKS.search(script.text) or acting.names_action(script.text):
        return
    yield from (written for _, written in _direct(script, has_variables=bool(_DECLARES.search(script.text))))
    for name, arguments in _CALL.findall(script.text) if may_call else ():
        if _OPENS.search(name) and not _ONLY_MENTIONS.search(name):
            wholes = filter(None, (re.fullmatch(STRING, each.strip()) for each in arguments.split(",")))
            yield from filter(is_plainly_a_url, (script.string(whole[1]) for whole in wholes))


def is_plainly_a_url(written: str) -> bool:
    """Whether a string that could be anything is a URL. A file's bare name is not: a script may add its folder."""
    is_file = "/" in written and " " not in written and formats.type_by_hint(written.partition("?")[0])
    return bool(_URL_START.match(written) or _PAGE_NAME.fullmatch(written) or is_file) and is_finished(written)


def is_finished(written: str) -> bool:
    """Whether a URL leads somewhere as it is, unlike an anchor or a template that a script has yet to fill in."""
    return not _UNFINISHED.search(written)


def _direct(script: code.Code, *, has_variables: bool) -> Iterator[tuple[int, str]]:
    for found in _GOES.finditer(script.text):
        written = script.string(found[found.lastindex or 1])
        if is_plainly_a_url(written) if found["doubtful"] and has_variables else is_finished(written):
            yield found.start(), written
