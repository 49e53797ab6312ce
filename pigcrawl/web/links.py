"""Building the URLs of the web interface's own pages."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode


def link(path: str, *given: Mapping[str, Any], **changes: Any) -> str:
    """Return `path` with a query string. A parameter with no value is left out."""
    values = {name: value for each in (*given, changes) for name, value in each.items()}
    query = urlencode({name: value for name, value in values.items() if value}, errors="replace")
    return f"{path}?{query}" if query else path


def own_url(given: str) -> str:
    """`given` as a URL on this server. Two slashes would name another host, and a browser skips control characters."""
    return "/" + quote(given, safe="/?&=%+#:,", errors="replace").lstrip("/")
