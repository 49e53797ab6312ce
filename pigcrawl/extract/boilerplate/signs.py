"""What an element's tag, role and names say that it is. This is the one list of boilerplate."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract.boilerplate.boxes import Box

#: Selectors for the page's main part, an article's body, and footnotes.
MAIN = "main, [role=main]"
BODY = (
    "[itemprop=articleBody], .entry-content, .post-content, .article-body, .articleBody, .article-content, .e-content,"
    ".article__body, .article__content, .post-body, .story-body, #article-body, .mw-parser-output"
)
NOTES = ".footnotes, .endnotes, #footnotes, [role=doc-endnotes], [role=doc-footnote]"
_ARTICLE = "meta[property='og:type'][content*=article i], [itemprop=articleBody]:not([role=main] > *)"
_PRODUCT = "meta[property^='product:price'], body.single-product, [itemtype$='/Product'] h1"
#: The attribute that marks an element which one of the page's controls opens.
OPENED = "data-opened"
#: The attribute that marks a form which only asks for a search, a password or an email address.
WIDGET = "data-widget-form"
#: A post in phpBB, vBulletin, XenForo, SMF, MyBB, Invision, Discourse, bbPress, Vanilla and FluxBB.
THREAD = (
    "[itemtype$=DiscussionForumPosting], .postbody, [id^=post_message_], .message-body, blockquote.messageText,"
    ".inner[id^=msg_], .post_body, [data-role=commentContent], .topic-body, .cooked, .bbp-reply-content,"
    ".Message.userContent, .postmsg"
)


class Sign(IntEnum):
    """What markup claims for an element. Where it claims several things, the highest counts."""

    NONE = 0
    #: Who wrote an article, and when. Boilerplate unless it is within the text.
    BYLINE = 1
    #: Boilerplate if it has no prose.
    LABEL = 2
    #: Boilerplate if it is mostly links.
    MENU = 3
    #: Boilerplate unless it has prose or a table of data.
    FORM = 4
    #: Boilerplate unless it is long prose with few links.
    ASIDE = 5
    #: This and those below are boilerplate unless the page's content is within them.
    AROUND = 6
    #: Also content if the page is a thread.
    COMMENTS = 7
    HIDDEN = 8


_OF_TAG = {"nav": Sign.AROUND, "dialog": Sign.HIDDEN, "search": Sign.AROUND, "form": Sign.FORM, "menu": Sign.MENU}
_OF_ROLE = {
    **dict.fromkeys(("navigation", "search", "banner", "contentinfo", "complementary", "menu", "menubar"), Sign.AROUND),
    **dict.fromkeys(("dialog", "alertdialog", "tooltip"), Sign.HIDDEN),
    "toolbar": Sign.LABEL,
}
# Words within a class or an id.
_WORDS = {
    Sign.COMMENTS: (
        r"comments?|comment(?:list|s?area)|disqus|kommentare?|coment[a-z]+|commentaires?|replies|reviews|review-widget"
    ),
    Sign.AROUND: (
        r"(?:site|page|main|top|sub|print|nav|global)?footer|(?:sphinx|left|right)?side-?bar|nav(?:bar|header)|masthead"
        r"|(?:site|global|main)-?header|mega-?menu|bread-?crumbs?|widget-area|right-?rail|off-?canvas|drawer|catlinks"
        r"|cookies?-?(?:banner|notice|bar|consent|law|popup|wall|message)|consent-(?:banner|sdk|manager)|onetrust|cookiebot"
        r"|modal|pop-?up|mini-?cart|respond|comment-?form|trackbacks?|outbrain|taboola|related-?(?:posts|articles|products)"
        r"|author-?(?:bio|box|info|card|profile|description|details?)|about-?(?:the-)?author"
    ),
    Sign.ASIDE: (
        r"related|recommended|recommendations?|recirc[a-z]*|popular|trending|most-?read|read-?next|next-?prev|prev-?next"
        r"|more-?(?:stories|posts|articles|news|from)|also-?like|up-?sells?|cross-?sells?|breaking-news|ticker"
        r"|share(?:daddy|bar|box|this)?|sharing|addthis|ads?|advert[a-z]*|adsense|sponsored|promo|announcement-bar"
        r"|newsletter|subscribe|sign-?up|opt-?in|consent|gdpr|bio|signature|filters|facets?|cta|textwidget"
    ),
    Sign.MENU: (
        r"(?:site|page|main|top|sub|left|right)?(?:nav|navigation|menu)|^header$|pagination|pager|widget|social|cookies?"
    ),
    Sign.LABEL: (
        r"tags|tag-?list|toolbar|actions|btn|button"
        r"|credits?|feedback|likes?|reactions?|login|search-?(?:box|form|bar)|top-?bar|skip|follow"
        r"|controls|dropdown"
    ),
    Sign.BYLINE: r"meta(?:data)?|by-?line|author|dateline|timestamp|posted-on|rating",
}
_NAMED = [(sign, re.compile(rf"(?<![a-z0-9])(?:{words})(?![a-z]|\d+[a-z])")) for sign, words in _WORDS.items()]
# These classes give a post's subjects, a state or a layout.
_NO_NAME = re.compile(
    r"(?:category|tag|product[_-](?:cat|tag)|has|with|no|without|is|layout|language|highlight)[-_]\w|.*[:\[]|.*-(?:with|has|no)-"
)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "invisible", "noprint", "no-print"})
_SHOWN_AT_SOME_WIDTH = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
# A reader opens these with a click. React's script shows what it has streamed with an id such as `S:1`.
_FOLDED = re.compile(
    r"(?<![a-z])tab(?:s|panel|content)?(?![a-z])|accordion|collaps|faq|answer|spoiler|toggle|until-found|\bS:\w+ ", re.I
)
_NAMING = ("class", "id", "role", "hidden", "data-testid", "data-component", "data-role")
_FOLDING = re.compile(r"accordion|faq|tab-?(?:content|panels)", re.I)
_NOTE = re.compile(r"note|doc-|admonition|callout", re.I)
# In a manual, a section's id is made of its heading's words.
_SECTION = re.compile(r"sect(?:ion|\d)|chapter|ref(?:entry|sect\d)|appendix|part|table|figure|example|mw-heading")
_MAY_HAVE_AN_ID = frozenset({"div", "ul", "aside", "section", "table", "td", "form", "header", "footer", "ol"})
_IN_CONTENT = frozenset({"article", "main", "section", "blockquote", "figure"})


def is_article(tree: LexborHTMLParser) -> bool:
    """Whether the page says that it is an article. Some shops say so of their products."""
    return bool(tree.css_first(_ARTICLE)) and not tree.css_first(_PRODUCT)


def sign_of(box: Box) -> Sign:
    attributes, tag = box.node.attributes, box.tag
    if tag == "button":
        # Those that are only controls have been removed.
        return Sign.NONE
    sign = _OF_TAG.get(tag, Sign.NONE)
    classes, id = attributes.get("class") or "", attributes.get("id") or ""
    if tag in ("aside", "footer", "header"):
        sign = _of_landmark(box, f"{classes} {id} {attributes.get('role')}")
        # Among paragraphs, a sidebar is a part of the text.
        classes = classes.replace("sidebar", "") if sign == Sign.MENU else classes
    if not attributes:
        return sign
    if is_hidden(box.node, attributes):
        return Sign.HIDDEN
    if WIDGET in attributes:
        sign = Sign.ASIDE
    if role := attributes.get("role"):
        sign = max(sign, _OF_ROLE.get(role, Sign.NONE))
    if id and tag in _MAY_HAVE_AN_ID and not (_SECTION.fullmatch(classes) or (tag == "section" and not classes)):
        sign = max(sign, _of_names(id))
    return max(sign, _of_names(classes)) if classes else sign


def is_hidden(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    """Whether an element is not shown, and is no tab or panel that a click shows."""
    classes = attributes.get("class") or ""
    is_unseen = (
        "hidden" in attributes
        or attributes.get("aria-hidden") == "true"
        or ("style" in attributes and _HIDING_STYLE.search(attributes["style"] or ""))
        or (classes and not _HIDING_CLASSES.isdisjoint(classes.split()) and not _SHOWN_AT_SOME_WIDTH.search(classes))
    )
    if not is_unseen or OPENED in attributes:
        return False
    if _FOLDED.search(" ".join(attributes.get(name) or "" for name in _NAMING)):
        return False
    is_folded = (each.tag == "details" or _FOLDING.search(each.attrs.sget("class")) for each in _above(node))
    return node.tag in ("span", "i", "a") or not any(is_folded)


def _above(node: LexborNode) -> Iterator[LexborNode]:
    for _ in range(3):
        if (parent := node.parent) and parent.is_element_node:
            yield (node := parent)


def _of_landmark(box: Box, names: str) -> Sign:
    if box.tag != "header" and (_NOTE.search(names) or box.node.css_first("[class*=footnote i], [class*=endnote i]")):
        return Sign.NONE
    if box.tag == "aside":
        is_among_paragraphs = box.parent and box.parent.has_paragraphs
        return Sign.MENU if is_among_paragraphs else Sign.AROUND
    within = {each.tag for each in box.lineage()} & _IN_CONTENT
    if box.tag == "footer":
        return Sign.NONE if within & {"blockquote", "figure"} else Sign.LABEL if "article" in within else Sign.AROUND
    return Sign.NONE if within or (box.links < 4 and box.node.css_first("h1, h2, h3, time")) else Sign.AROUND


@lru_cache(20_000)
def _of_names(names: str) -> Sign:
    spelt = (name.replace("_", "-") for name in _CAMEL.sub("-", names[:500]).lower().split())
    words = " ".join(name for name in spelt if not _NO_NAME.match(name))
    return next((sign for sign, pattern in _NAMED if pattern.search(words)), Sign.NONE)
