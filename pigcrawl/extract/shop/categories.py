"""A product's category, by the page's breadcrumbs."""

from pigcrawl.extract.html import text
from pigcrawl.extract.html.structured import Thing, is_a, parts, walk
from pigcrawl.extract.html.structured import text as said
from pigcrawl.extract.shop.view import View, likeness

_TRAILS = "[class*=breadcrumb i], [id*=breadcrumb i], [aria-label*=breadcrumb i]"
_MOST_STEPS = 10


def from_breadcrumbs(view: View, things: list[Thing]) -> tuple[str, str]:
    """The source, and the steps between the home page and the product, such as `Home wear > Smocks`."""
    for trail in (thing for thing in walk(things) if is_a(thing, "BreadcrumbList")):
        steps = [
            (said(each, "name") or said(item, "name"), said(item, "@id", "url") or _url(each))
            for each in parts(trail, "itemListElement")
            for item in parts(each, "item")[:1] or [each]
        ]
        if found := _joined(view, steps):
            return trail["@syntax"], found
    links = next(filter(None, (node.css("a[href]") for node in view.tree.css(_TRAILS)[:5])), [])
    return "page", _joined(view, [(text.words(link), link.attrs.sget("href")) for link in links])


def _url(step: Thing) -> str:
    return next((each for each in step.get("item", ()) if isinstance(each, str)), "")


def _joined(view: View, steps: list[tuple[str, str]]) -> str:
    if not steps or len(steps) > _MOST_STEPS:
        return ""
    first = "".join(view.resolve_all([steps[0][1]])).partition("://")[2].rstrip("/")
    # The home page has no path, or only a language's.
    is_home = steps[0][0].lower() == "home" or (first and len(first.partition("/")[2]) <= len("en-gb"))
    names = [name for name, _ in steps[bool(is_home) :] if name]
    return " > ".join(names[:-1] if names and likeness(names[-1], view.heading) > 0.7 else names)
