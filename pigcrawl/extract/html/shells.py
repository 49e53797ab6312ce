"""Detects app shells, which are empty until their JavaScript has run, and pages that are unfinished until then."""

import re

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract.html import text
from pigcrawl.extract.html.elements import Elements

_MOUNT = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #ember-app, app-root,"
    " [ng-app], [ng-view], [data-reactroot]"
)
_CONTENT = "a[href]:not([href^='#']), video, audio, iframe, frame, embed, object, form"
_UNSEEN = "noscript, a[href^='#'], [hidden], [style*='display:none'], [style*='display: none'], #blazor-error-ui"
_WAITING = re.compile(
    r"\W*(?:(?:loading|please wait|(?:you need to|please) enable javascript)\b.{0,60}|.{1,25}(?:…|\.\.\.))?", re.I
)
# The most characters that the menus and footer around an empty mount point may have.
_MOST_TEXT = 1000
# The same, around a message that says "loading".
_MOST_TEXT_AROUND = 3000
_LOADING = re.compile(
    r"^\W*(?:loading|please wait|wird geladen|lädt|chargement|cargando|caricamento|carregando|laden|загрузка"
    r"|読み込み中|加载中)(?:.{0,30}(?:…|\.\.\.))?$",
    re.I | re.M,
)


def is_waiting(elements: Elements, page_text: str) -> bool:
    """Whether a short page says that it is loading, or a page is streamed: React marks the gaps of one like this."""
    is_short = len(page_text) < _MOST_TEXT_AROUND
    return bool((is_short and _LOADING.search(page_text)) or elements.css_first("template[id^='B:']"))


def is_empty(tree: LexborHTMLParser, length: int) -> bool:
    """Whether the body, or a framework's mount point, shows nothing. `length` is the length of the page's text."""
    if length > _MOST_TEXT or not tree.body:
        return False
    # A copy, since the page's own text is still to be read.
    tree = LexborHTMLParser(tree.html or "")
    for node in tree.css(_UNSEEN):
        node.decompose(recursive=False)
    # In a mount point, an image with no words is a logo or a spinner.
    places = [*((node, _CONTENT) for node in tree.css(_MOUNT)), (tree.body, f"{_CONTENT}, img")]
    return any(
        place and _WAITING.fullmatch(text.words(place)) and not place.css_first(content) for place, content in places
    )
