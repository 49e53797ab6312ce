"""Extracts a page's main content, as plain text or as Markdown.

Each costs 10 to 100 times a parse. The libraries are slow to load, so only the worker that uses them imports them.
"""

import warnings
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pigcrawl.extract import urls
from pigcrawl.extract.html import embeds, text
from pigcrawl.extract.html.elements import Elements
from pigcrawl.extract.html.page import base_url
from pigcrawl.extract.urls import identity, routes

# The body of a post in phpBB, vBulletin, XenForo, SMF, MyBB, Invision, Discourse, bbPress, Vanilla and FluxBB.
_POSTS = (
    ":is(.postbody > .content, .postbody > div > .content, span.postbody, [id^=post_message_], .message-body,"
    " blockquote.messageText, .inner[id^=msg_], .post_body, [data-role=commentContent], .topic-body .post, .cooked,"
    " .bbp-topic-content, .bbp-reply-content, .Message.userContent, .postmsg)"
)
# A whole post, in forum software that is not listed above.
_MAY_BE_POSTS = ":is(.post, .message, .reply, .answer, .forum-post, .forumpost, .topic-post, [itemtype$=ForumPosting])"
_SHORT = 250
#: markdownify's options.
MARKDOWN_STYLE: dict[str, Any] = {
    "heading_style": "ATX",
    "bullets": "-",
    "escape_misc": True,
    "table_infer_header": True,
}
_MENUS = "nav, [role=navigation], [role=contentinfo], body > footer"
_BOILERPLATE = (
    "script, style, template, iframe, svg, button, select, nav, aside, [role=navigation], [role=search],"
    "[role=banner], [role=contentinfo], :is(header, footer):not(article *, main *), .navheader, .navfooter,"
    "a.headerlink"
)


def main_text(body: bytes, url: str, content_type: str = "") -> str:
    """The article, or the posts of a forum thread. Empty if the page has no running text."""
    _, html = text.decode(body, content_type, url)
    tree = LexborHTMLParser(html)
    for node in tree.css(_MENUS):
        node.decompose(recursive=False)
    # An article extractor takes the longest post for the article, and short ones for boilerplate.
    if posts := _posts(tree):
        return _visible("".join(f"<div>{post.inner_html}</div>" for post in posts))
    html = tree.html or ""
    # On a very short page the extractor has nothing to choose from, and breaks sentences at their links.
    if len(whole := _visible(html)) < _SHORT:
        return whole
    # trafilatura warns that SOCKS proxies are not available, although it is never asked to download.
    with warnings.catch_warnings(action="ignore"):
        import trafilatura

    return trafilatura.extract(html, url=url, fast=True) or ""


def _visible(html: str) -> str:
    tree = LexborHTMLParser(html)
    text.lay_out(Elements(tree))
    return text.page_text(tree)


def _posts(tree: LexborHTMLParser) -> list[LexborNode]:
    if len(known := tree.css(f"{_POSTS}:not({_POSTS} *)")) > 1:
        return known
    # Teasers of other articles look alike, but they are not most of the page, nor do they sit beside the article.
    posts = tree.css(f"{_MAY_BE_POSTS}:not(body, {_MAY_BE_POSTS}:not(body) *)")
    if len(posts) < 2 or not tree.body or len({post.parent for post in posts}) > 1:
        return []
    return posts if 2 * sum(map(_prose, posts)) > _prose(tree.body) else []


def _prose(node: LexborNode) -> int:
    """How much text `node` has, apart from links and code."""
    return text.prose_length(node, "a, script, style")


def markdown(body: bytes, url: str, content_type: str = "") -> str:
    """The page's content as Markdown, with absolute links and no session ids."""
    from markdownify import markdownify

    encoding, html = text.decode(body, content_type, url)
    tree = LexborHTMLParser(html)
    base = base_url(tree, url)
    for node in tree.css(_BOILERPLATE):
        node.decompose(recursive=False)
    # Each entry has an element, the name of its attribute, the absolute URL and the fragment.
    found: list[tuple[LexborNode, str, str | None, str]] = []
    for node in tree.css("a[href]:not([href^='mailto:'])"):
        href = node.attrs.sget("href").strip()
        fragment = "".join(href.partition("#")[1:])
        if href == fragment and not href.startswith(("#/", "#!")):
            fragment = routes.route_of(url) + fragment
        found.append((node, "href", urls.resolve(base, href, encoding), fragment))
    for node in tree.css("img, video, source"):
        # The last URL is the lazy or the largest one, where there are several.
        sources = [urls.resolve(base, written) for written, _ in embeds.written(node)]
        found.append((node, "src", next(filter(None, reversed(sources)), None), ""))
        if poster := node.attrs.sget("poster"):
            found.append((node, "poster", urls.resolve(base, poster), ""))
    cleaned = identity.without_sessions({target for _, _, target, _ in found if target}, url)
    for node, attribute, target, fragment in found:
        link = (cleaned[target].url if target in cleaned else target) + fragment if target else ""
        # These characters would end a Markdown link early.
        node.attrs[attribute] = link.replace("(", "%28").replace(")", "%29").replace(" ", "%20")
    content = tree.css_first("main, [role=main]") or tree.body
    markup = (content and content.html) or ""
    return markdownify(markup, **MARKDOWN_STYLE).strip()
