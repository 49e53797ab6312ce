"""A site's reading order: by its own table of contents or its "next" links, or else by order of discovery."""

from collections.abc import Mapping

from pigcrawl.export.books.drafting import Draft
from pigcrawl.extract import urls

_DEEPEST = 4


def reading_order(pages: Mapping[str, Draft], front: str) -> dict[str, int]:
    """Map each URL to its level from 0, in reading order. `pages` must be in the order of discovery."""
    named = {page.contents for page in pages.values()}
    tables = [url for url, page in pages.items() if (page.is_contents or url in named) and len(page.listed) > 1]
    contents = max(tables, key=lambda url: len(pages[url].listed), default=None)
    followers = {page.next for page in pages.values()}
    listed = [url for url in pages[contents or front].listed if contents or url not in followers]
    # A seed may be a chapter in the middle.
    opening = [front] if front not in listed and (front not in followers or not pages[front].next) else []
    opening = [front] if contents and not pages[front].next and not pages[front].up else opening
    planned = [*opening, *filter(None, [contents]), *listed]

    parents = _parents(pages[contents or front].listed)
    placed: dict[str, None] = {}
    is_planned = set(planned)
    for start in (*planned, *(url for url in pages if url not in followers), *pages):
        waiting = [start]
        while waiting:
            if (url := waiting.pop()) in placed or url not in pages:
                continue
            placed[url], page = None, pages[url]
            if url not in (front, contents):
                beneath = [each for each in page.listed if _is_beneath(each, url) and each not in is_planned]
                parents |= {each: url for each in beneath if each not in parents}
                waiting += reversed([each for each in beneath if each not in followers])
            if page.next and page.next not in is_planned:
                waiting.append(page.next)
                if url in parents and page.next not in pages[contents or front].listed:
                    parents.setdefault(page.next, parents[url])

    levels, above = {}, list[str]()
    for url in placed:
        parent = pages[url].up or parents.get(url)
        above = above[: above.index(parent) + 1] if parent in above else []
        levels[url] = min(len(above), _DEEPEST)
        above += [url] if url not in (front, contents) else []
    return levels


def _parents(listed: Mapping[str, int]) -> dict[str, str]:
    """Map each link in nested lists to the link that it is nested under."""
    parents, above = {}, list[str]()
    for url, nesting in listed.items():
        above = [each for each in above if 0 < listed[each] < nesting]
        if above:
            parents[url] = above[-1]
        above.append(url)
    return parents


def _is_beneath(url: str, index: str) -> bool:
    """Whether `index` is the page of a folder that holds `url`."""
    folder, _, name = index.partition("?")[0].rpartition("/")
    folder = f"{folder}/" if name.partition(".")[0] in ("", "index") else f"{folder}/{name}/"
    return url.startswith(folder) and urls.local(folder) not in ("/", "/#/", "/#!/")
