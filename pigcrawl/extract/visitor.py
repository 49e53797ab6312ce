"""Taking out of a page's addresses what names only its visitor."""

from collections.abc import Collection

from pigcrawl.extract import identity, urls
from pigcrawl.extract.page import Page
from pigcrawl.extract.references import LINKED, Reference


def remove_visitor(page: Page, url: str, secrets: Collection[str] = ()) -> dict[str, str]:
    """Take session ids and tracking out of the page's addresses. Returns how those with a session id were written."""
    # What a page embeds may be signed, tracking and all.
    found = {
        each.url: identity.without_tracking(each.url) if each.role & LINKED else each.url for each in page.references
    }
    sessions = identity.without_sessions(set(found.values()), url, secrets)
    plain = {old: sessions[new].url if new in sessions else new for old, new in found.items()}
    if any(old != new for old, new in plain.items()):
        page.references = list(dict.fromkeys(Reference(plain[old], role) for old, role in page.references))
        page.sign_out_links = [plain.get(link, link) for link in page.sign_out_links]
        page.refresh = page.refresh and plain.get(page.refresh, page.refresh)
        for sighting in page.sightings:
            old, context = sighting["url"], sighting["context"]
            sighting["url"] = plain.get(old, old)
            if "file_name" in context and sighting["url"] != old:
                context["file_name"] = urls.file_name(sighting["url"])
            if detail := context.get("detail_url"):
                context["detail_url"] = plain.get(detail, detail)
    return {cleaned.url: written for written, cleaned in sessions.items()}
