"""A chapter's title, and the levels of its other headings."""

import re
from collections import Counter

from lxml import etree

from pigcrawl.extract.readable.tidying import HEADINGS, Element, clean, words

# A heading after more text than this is not the page's title.
_LEAD = 200


def own_titles(titles: list[str]) -> list[str]:
    """Each page's `title` without the site's name. A title that is only the site's name becomes empty."""
    endings = Counter(found[0] for title in titles if (found := re.search(r" [-–—|·:]+ [^–—|·]*$", title)))
    many, counts = max(2, len(titles) / 2), Counter(titles)
    ending = next((ending for ending, count in endings.most_common(1) if count >= many), "")
    return [title.removesuffix(ending) * (counts[title] < many) for title in titles]


def put_title(root: Element, own: str, otherwise: str) -> str:
    """Make the title the first block and the only `h1`, and let no heading skip a level. Returns the title.

    The title is one of the page's headings if any fits, or else its `own` title, or else `otherwise`.
    """
    headings = [block for block in root if block.tag in HEADINGS]
    if (title := _title(root, [each for each in headings if words(each)], own)) is None:
        title = etree.Element("h1")
        title.text = clean(own or otherwise)
    above: list[str] = []
    for heading in (heading for heading in headings if heading is not title):
        above = [*(tag for tag in above if tag < heading.tag), heading.tag]
        heading.tag = f"h{min(6, 1 + len(above))}"
    title.tag = "h1"
    root.insert(0, title)
    return words(title)


def _title(root: Element, headings: list[Element], own: str) -> Element:
    named = " ".join(own.casefold().split())
    if (found := next((each for each in headings[:3] if named.startswith(words(each).casefold())), None)) is not None:
        return found
    if not headings:
        return None
    first, *others = headings
    if words(first).casefold() in named:
        return first
    is_early = sum(len(words(block)) for block in first.itersiblings(preceding=True)) <= _LEAD
    # The first of several headings of one level is not the title, but a section or an entry in a list of posts.
    is_above_all = all(other.tag > first.tag for other in others) or first.tag == "h1"
    return first if is_early and (is_above_all or not own) else None
