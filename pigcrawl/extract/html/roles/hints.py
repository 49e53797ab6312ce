"""What a page says about the URLs that it points to, by general signs and then by those of its software."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode

from pigcrawl.extract import urls
from pigcrawl.extract.html import account
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.html.roles.recognising import Installation, Resolve
from pigcrawl.extract.references import LINKED, Hint, Reference

# These words are a command, and not a subject, only if the site also asks robots to leave the link alone.
_VERB = re.compile(r"\d[^/?]*/(?:reply|quote|print|edit)/?(?:$|\?)", re.I)
_ACCOUNT_FORM = re.compile(r"/(?:register|sign[-_]?up|(?:lost|forgot|reset)[-_]?password)(?:\.\w+)?/?\?", re.I)
_WAY_BACK = re.compile(r"[?&;](?:next|back|from|g|url|came_from|destination|continue|(?:redir|return|back_)\w*)=", re.I)
_COMMANDS = (
    "a[href]:is([data-confirm], [data-turbo-confirm], [data-method]:not([data-method=get i]),"
    "[data-turbo-method]:not([data-turbo-method=get i]))"
)
_COPIES = (
    "link:is([rel~=alternate i]:is([type*=json i], [type*=oembed i], [type*=wiki i], [title*=comments i]),"
    "[type*=opensearch i], [rel*='api.w.org'], [rel~=wlwmanifest i], [rel~=edit i]):not([type*='feed+json' i])"
)


def read_hints(
    elements: Elements,
    html: str,
    url: str,
    references: list[Reference],
    clickable: set[str],
    resolve: Resolve,
    software: list[Installation],
) -> dict[str, int]:
    """The `Hint` bits of those `references` that have any. `clickable` are the URLs of the page's `<a>` elements."""
    hints: dict[str, int] = defaultdict(int)
    links = [target for target, role in references if role & LINKED]
    for target, hint in _by_markup(elements, html, clickable, resolve):
        hints[target] |= hint
    for link in links:
        if hint := _by_url(link, is_nofollow=bool(hints.get(link, 0) & Hint.NOFOLLOW)):
            hints[link] |= hint
    site = urls.site(url)
    for each in software:
        known = {link: each.hint_for(link) for link in links if urls.site(link) == site}
        known |= {link: hint for hint, selector in each.software.links for link in each.links(selector)}
        known |= {target: Hint.MACHINERY for target, role in references if not role & LINKED and each.is_beacon(target)}
        for target, found in known.items():
            if found is not None:
                hints[target] = found | hints[target] & (Hint.NOFOLLOW | Hint.CANONICAL)
    return {target: int(hint) for target, hint in hints.items() if hint}


def _by_url(link: str, *, is_nofollow: bool) -> int:
    if is_nofollow and _VERB.search(link):
        return Hint.MACHINERY
    # A sign-in form has a URL for each page that it can lead back to. One without that is fetched, and is no loss.
    is_form = "?" in link and _WAY_BACK.search(link) and (account.is_sign_in(link) or _ACCOUNT_FORM.search(link))
    return Hint.MACHINERY if is_form else 0


def _by_markup(elements: Elements, html: str, clickable: set[str], resolve: Resolve) -> Iterator[tuple[str, int]]:
    def targets(nodes: Iterable[LexborNode], name: str = "href") -> set[str]:
        return set(filter(None, map(resolve, {node.attrs.sget(name) for node in nodes})))

    # What a reader can click is no mere copy for programs.
    copies = targets(elements.in_head(_COPIES)) - clickable
    # A script sends such a link by POST or DELETE, or asks "Are you sure?" first.
    commands = targets(elements.css(_COMMANDS) if "-method=" in html or "-confirm=" in html else ())
    found = {
        Hint.NOFOLLOW: targets(elements.css("a[rel~=nofollow i]") if "nofollow" in html else ()),
        Hint.MACHINERY: copies | commands | targets(filter(_is_pixel, elements.named("img")), "src"),
        Hint.CANONICAL: targets(elements.in_head("link[rel~=canonical i]")[:1]),
    }
    return ((target, hint) for hint, some in found.items() for target in some)


def _is_pixel(image: LexborNode) -> bool:
    """Whether an image only counts visits. A spacer has no query."""
    attributes = image.attrs
    return all(attributes.get(side) in ("0", "1") for side in ("width", "height")) and "?" in attributes.sget("src")
