"""Telling a page that is only a shell for its JavaScript."""

import re

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract import text

_SCRIPT = "script:is(:not([type]), [type=''], [type=module i], [type*=javascript i])"
_MOUNT = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #ember-app, app-root, [ng-app], [ng-view], [data-reactroot]"
)
_CONTENT = "a[href], img, video, audio, iframe, frame, embed, object, form"
_WAITING = re.compile(r"\W*(?:(?:loading|please wait|(?:you need to|please) enable javascript)\b.{0,60})?", re.I)
# Characters of text in the menus and footer around an empty mount point.
_MOST_TEXT = 1000


def has_script(tree: LexborHTMLParser) -> bool:
    return tree.css_first(_SCRIPT) is not None


def is_empty(tree: LexborHTMLParser, length: int) -> bool:
    """Whether its body, or the element where a framework puts the page, shows nothing. This uses the tree up.

    `length` is that of its text.
    """
    if length > _MOST_TEXT or not tree.body:
        return False
    for node in tree.css("noscript"):
        node.decompose(recursive=False)
    places = [*tree.css(_MOUNT), tree.body]
    return any(_WAITING.fullmatch(text.words(place)) and not place.css_first(_CONTENT) for place in places)
