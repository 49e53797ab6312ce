"""How sites label the links that lead from page to page, in the commoner languages."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.html import text
from pigcrawl.extract.html.context import label

_UNIT = (
    r"page|chapter|section|part|topic|lesson|post|entry|article|episode|issue|comic|story|seite|kapitel|beitrag|chapitre"
    r"|p[áa]gina|cap[íi]t[ou]lo|hoofdstuk|глава|страница|rozdział|strona"
)
_FORWARD = (
    r"next|newer|weiter|nächste[srn]?|suivante?|siguiente|próxim[oa]|seguinte|successiv[oa]|volgende?|далее|следующ[а-я]+"
    r"|następn[ay]|التالي|הבא|次[への][話章ぺページ]*|下一[页章頁节篇]|다음(?: ?[화글장])?"
)
_BACK = (
    r"prev(?:ious)?|older|zurück|vorherige[srn]?|précédente?|anterior|precedente|vorige?|назад|предыдущ[а-я]+"
    r"|前[への][話章ページ]*|上一[页章頁节篇]|이전(?: ?[화글장])?"
    r"|up|home|top|back(?: to top)?|first|last|index|(?:table of )?contents"
)
_NEXT = re.compile(rf"\W*(?:(?:{_UNIT}) )?(?:{_FORWARD})(?: (?:{_UNIT}))?(?:\W*|\s*[:(›»→].*)|[›»→]", re.I)
_PAGER_LINK = re.compile(rf"\W*(?:(?:(?:{_UNIT}) )?(?:{_FORWARD}|{_BACK})(?: (?:{_UNIT}))?)?\W*", re.I)
_CONTENTS = re.compile(
    r"(?:^|table of |documentation |\W )(?:contents|toc|inhalt(?:sverzeichnis)?|sommaire|table des matières|índice"
    r"|indice|inhoud(?:sopgave)?|содержание|оглавление|目次|目录)(?:$| \W)",
    re.I,
)


def next_links(tree: LexborHTMLParser) -> list[LexborNode]:
    """The links that may lead to the next page, the most certain first."""
    links = reversed(tree.css("a[href]"))
    labelled = [link for link in links if _NEXT.fullmatch(_label(link)) and not link.css_first("code")]
    return [*tree.css("[rel~=next i], a[accesskey=n i]"), *tree.css("a.next, :is(.next, .nav-next) > a"), *labelled]


def says_contents(label: str) -> bool:
    return bool(_CONTENTS.search(label))


def is_label(said: str) -> bool:
    """Whether a link's text is only "Previous", "Next page" or the like."""
    return bool(_PAGER_LINK.fullmatch(said))


def _label(link: LexborNode) -> str:
    return (text.words(link) or label(link.css_first("img") or link, "alt", "aria-label", "title"))[:200]
