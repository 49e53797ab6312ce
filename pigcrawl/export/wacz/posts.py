"""How replay tools look up a POST: as a URL whose query has the method and the body. Each spells that its own way."""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from typing import Any
from urllib.parse import unquote, unquote_plus, urlencode

from ada_url import join_url

from pigcrawl.items import PostedRequest

_FORM, _JSON, _TEXT, _PARTS = (
    "application/x-www-form-urlencoded",
    "application/json",
    "text/plain",
    "multipart/form-data",
)
_AS_BYTES = "__wb_post_data="
_LONGEST_FOR_PYWB = 4096
# The escapes that JavaScript's `decodeURI` leaves. A bare `%` would make ReplayWeb.page fail, so that stays too.
_RESERVED = re.compile("(%(?:2[3-6BCF]|3[ABDF]|40))", re.I)


def replayweb_query(request: PostedRequest) -> str:
    """The `requestBody` of an index line, from which ReplayWeb.page rebuilds the URL that it looks up."""
    body, mime = base64.b64decode(request["body"]), request["content_type"].partition(";")[0]
    if mime == _FORM:
        query = body.decode(errors="replace")
    elif mime in (_JSON, _TEXT):
        query = _query([(name, value) for name, value in _json_fields(body) or () if value])
    elif mime == _PARTS:
        query = urlencode(_parts(request["content_type"], body))
    else:
        query = _AS_BYTES + request["body"]
    return "".join(part if _RESERVED.fullmatch(part) else unquote(part) for part in _RESERVED.split(query))


def replayweb_url(url: str, query: str) -> str:
    return str(join_url(url, f"{_with_method(url)}&{query}")).partition("#")[0]


def pywb_url(url: str, request: PostedRequest) -> str:
    body, mime = base64.b64decode(request["body"]), request["content_type"]
    query = _AS_BYTES + request["body"] if body else ""
    if mime.startswith(_FORM):
        with suppress(UnicodeDecodeError):
            query = unquote_plus(body.decode())
    elif mime.startswith(_PARTS):
        query = urlencode(_parts(mime, body))
    elif mime.startswith((_JSON, _TEXT)) and ((fields := _json_fields(body)) is not None or mime.startswith(_JSON)):
        query = _query([(name, value) for name, value in fields or () if name])
    whole = _with_method(url) + f"&{query[:_LONGEST_FOR_PYWB]}" * bool(query)
    return re.sub(r"[\t\r\n]", "", whole.strip()).partition("#")[0]


def _with_method(url: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}__wb_method=POST"


def _json_fields(body: bytes) -> list[tuple[str, str]] | None:
    """Each plain value, under the nearest name. None if the body is not JSON."""
    try:
        return list(_flattened(json.loads(body), ""))
    except (ValueError, RecursionError):
        return None


def _flattened(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else ((name, each) for each in value):
            yield from _flattened(inner, key)
    elif isinstance(value, float) and value.is_integer():
        yield name, str(int(value))
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)


def _query(fields: list[tuple[str, str]]) -> str:
    """A repeated name is numbered, as in `a=1&a.2_=2`."""
    counts, numbered = Counter[str](), []
    for name, value in fields:
        counts[name] += 1
        numbered.append((f"{name}.{counts[name]}_" if counts[name] > 1 else name, value))
    return urlencode(numbered, errors="replace")


def _parts(content_type: str, body: bytes) -> list[tuple[Any, Any]]:
    head = f"Content-Type: {content_type}\r\n\r\n".encode(errors="replace")
    parts = message_from_bytes(head + body, policy=policy.compat32).walk()
    named = ((part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True)) for part in parts)
    return [(str(name).encode(errors="replace"), value or b"") for name, value in named if name]
