"""Removes session ids and tracking parameters from the URLs on a page."""

import re
from collections.abc import Collection

from pigcrawl.extract import urls
from pigcrawl.extract.html.page import Page, markup, read_page
from pigcrawl.extract.references import LINKED, Reference
from pigcrawl.extract.urls import identity


def remove_visitor(page: Page, url: str, secrets: Collection[str] = ()) -> dict[str, str]:
    """Clean the page's URLs in place. Returns the original of each URL that had a session id, by its clean form."""
    # An embedded file's URL may be signed, tracking parameters included, so it keeps them.
    found = {
        each.url: identity.without_tracking(each.url) if each.role & LINKED else each.url for each in page.references
    }
    sessions = identity.without_sessions(set(found.values()), url, secrets)
    plain = {old: sessions[new].url if new in sessions else new for old, new in found.items()}
    if any(old != new for old, new in plain.items()):
        page.references = list(dict.fromkeys(Reference(plain[old], role) for old, role in page.references))
        page.sign_out_links = [plain.get(link, link) for link in page.sign_out_links]
        page.hints = {plain.get(link, link): hint for link, hint in page.hints.items()}
        origin = urls.origin(url)
        for link in page.outline["links"] if page.outline else ():
            link[0] = plain.get(origin + link[0], f"{origin}/").removeprefix(origin)
        page.blocks = [each._replace(text=plain.get(each.text, each.text)) for each in page.blocks]
        canonical = page.canonical and plain.get(page.canonical, page.canonical)
        page.canonical = None if canonical == url else canonical
        page.refresh = page.refresh and plain.get(page.refresh, page.refresh)
        page.stylesheet = page.stylesheet and plain.get(page.stylesheet, page.stylesheet)
        for sighting in page.sightings:
            old, context = sighting["url"], sighting["context"]
            sighting["url"] = plain.get(old, old)
            if "file_name" in context and sighting["url"] != old:
                context["file_name"] = urls.file_name(sighting["url"])
            if detail := context.get("detail_url"):
                context["detail_url"] = plain.get(detail, detail)
    return {cleaned.url: written for written, cleaned in sessions.items()}


def anonymous_markup(body: bytes, url: str, content_type: str) -> tuple[str, str]:
    """Like `page.markup`, but without the session ids that a crawl detects by comparing all of the page's URLs."""
    encoding, html = markup(body, url, content_type)
    if identity.may_have_session(html):
        for written in remove_visitor(read_page(body, url, content_type), url).values():
            for part in filter(html.__contains__, identity.doubtful_parts(written)):
                html = _without(part, html)
    return encoding, html


def _without(part: str, html: str) -> str:
    """Remove a `name=value` parameter from the URLs in `html`, and its value wherever else it is, such as in a form."""
    own, between = re.escape(part) + r"(?![\w%-])", "(?:&amp;|&|;)"
    html = re.sub(rf"(?<=\?){own}{between}|(?:\?(?!{own}{between})|{between}){own}", "", html)
    return identity.without_secrets(html, [part.partition("=")[2]])
