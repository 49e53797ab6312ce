"""The file name that a response gives itself in `Content-Disposition` (RFC 6266), read as browsers read it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from urllib.parse import unquote

from pigcrawl.items import Type

# In characters. No file system takes a longer name, and parsing a much longer header takes quadratic time.
_LONGEST_NAME, _LONGEST_HEADER = 255, 4096
# Control characters, and the marks that reverse a text so that `gpj.exe` reads as `exe.jpg`.
_HIDDEN = ("Cc", "Cf", "Cs")
# Persian and the Indic scripts are spelt with these.
_JOINERS = "\u200c\u200d"


def file_name(type: str | None, headers: Iterable[Sequence[str]]) -> str:
    """The file name in the stored headers of a capture of this type; empty if they give none.

    It is one line, with no folder. It is still crawled text, and need not be a legal name on any file system.
    """
    header = next((value for name, value in headers if name == "Content-Disposition"), "")
    # Frameworks call every script `f.txt`, and a page is only a download if the browser is told not to show it.
    if not header or type == Type.ASSET or (type == Type.PAGE and not header.lower().startswith("attachment")):
        return ""
    # The header should be Latin-1, but most servers send UTF-8.
    with suppress(UnicodeError):
        header = header.encode("latin-1").decode()
    return next(filter(None, map(_plain, _names(header[:_LONGEST_HEADER]))), "")


def _names(header: str) -> list[str]:
    """The file names in the header that can be decoded, `filename*` before `filename`."""
    # Every search imports this module, and must not pay for the email package.
    from email.errors import HeaderParseError
    from email.header import decode_header, make_header
    from email.message import Message

    message = Message()
    message["Content-Disposition"] = header
    try:
        values = [value for name, value in message.get_params([], "Content-Disposition") if name.lower() == "filename"]
    except (TypeError, ValueError):
        return []
    names = []
    for value in sorted(values, key=lambda value: isinstance(value, str)):
        with suppress(LookupError, ValueError, HeaderParseError):
            if not isinstance(value, str):
                charset, _, text = value
                names.append(text.encode("latin-1").decode(charset or "utf-8"))
            elif value.startswith("=?"):
                names.append(str(make_header(decode_header(value))))
            else:
                names.append(_unescaped(value))
    return names


def _unescaped(value: str) -> str:
    """Decode percent escapes, unless they are not UTF-8, as in `100%Beef.pdf`."""
    plain = unquote(value)
    return value if "\ufffd" in plain else plain


def _plain(name: str) -> str:
    last = " ".join(re.split(r"[/\\]", name)[-1].split())
    shown = "".join(letter for letter in last if letter in _JOINERS or unicodedata.category(letter) not in _HIDDEN)
    return shown[-_LONGEST_NAME:].strip('. "')
