"""What the viewer changes in an archive's HTML as it serves it."""

import html
import re
from urllib.parse import urlencode

#: The path of the page that offers a link to the live web.
AWAY = "away"

_LIVE_LINK = re.compile(r"""(<(?:a|area)\s(?:[^<>]*?\s)?href=")(https?://[^"<>]*)""")
_EQUIV = re.compile("(?<=http)-(?=equiv)", re.I)


def served(body: bytes) -> bytes:
    """The page with no refresh, and with its links to the live web led through our own page.

    A sandbox would stop a refresh too, but within one a frameset's menu cannot open a page in the frame beside it.
    """
    # Decoding drops a UTF-16 byte order mark, by which a browser would read other text than we do.
    text = body.decode(errors="replace")
    # In text, the reference reads as the hyphen did. In an attribute's name, it does not.
    text = _EQUIV.sub("&#45;", text)
    return _LIVE_LINK.sub(lambda link: f"{link[1]}/{AWAY}?{urlencode({'url': html.unescape(link[2])})}", text).encode()
