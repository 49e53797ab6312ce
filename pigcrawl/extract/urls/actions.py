"""URLs that are a command to a site, whatever its software."""

import re

# Only a command in a query counts. A path such as `/topics/3d/print/` may well be what a site is about.
_ACTION = re.compile(
    r"[?&;](?:(?:action|act|do|mode|op)=(?:(?:new|post)?reply|(?:multi)?quote|print(?:page|thread)?|newthread"
    r"|(?:ve)?edit|delete|reporttm|post[&;](?:quote|topic|msg|board)=[^&;]*)"
    r"|view=print|printable=yes|print=(?:1|true|yes)|replytocom=\d+"
    r"|veaction=edit\w*|(?-i:C=[NMSD][;&]O=[AD]))(?:$|[&;])"
    r"|[?&](?:add[-_]to[-_](?:cart|wishlist)|remove_item|add_to_compare)=|[?&]action=(?:buy_now|add_product|yith-woo)"
    r"|/(?:cart|wishlist/index|product_compare)/add(?:\?|/(?:uenc|product)/|/\d)|[?&]add=1&id_product=",
    re.I,
)


def is_action(url: str) -> bool:
    """Whether it is a link to reply to, quote, print, edit or sort what another page already shows, or to buy it."""
    return ("?" in url or "/add/" in url) and bool(_ACTION.search(url))
