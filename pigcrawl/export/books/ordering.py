"""A site's reading order: by its table of contents, its "next" links, its posts' dates, or the order of discovery."""

from collections.abc import Mapping
from datetime import datetime
from itertools import pairwise

from pigcrawl.export.books.drafting import Draft
from pigcrawl.extract import urls

_DEEPEST = 4
# At least this share of a blog's "next" links lead the same way in time.
_IN_ORDER = 0.8


def reading_order(pages: Mapping[str, Draft], front: str, *, with_listings: bool) -> dict[str, int]:
    """Map each URL to its level from 0, in reading order. `pages` must be in the order of discovery.

    Unless it is `with_listings`, a page that only lists others is left out, if the site's structure does not need it.
    """
    levels, has_contents = _by_links(pages, front)
    posts = {} if has_contents else _posts(pages)
    is_text = {url: not page.is_listing and url not in posts for url, page in pages.items()}
    needed = {target for url, page in pages.items() if is_text[url] for target in (page.next, page.up, page.contents)}
    needed |= {url for url, after in pairwise(levels) if levels[after] > levels[url] and is_text[after]}
    kept = [
        url for url in levels if with_listings or not pages[url].is_listing or url in needed or pages[url].is_contents
    ]
    order, level = {}, -1
    for url in (url for url in kept or levels if url not in posts):
        order[url] = level = min(levels[url], level + 1)
    return order | dict.fromkeys(sorted(posts, key=lambda url: (posts[url], url)), 0)


def _posts(pages: Mapping[str, Draft]) -> dict[str, datetime]:
    """The dates of a blog's posts. A manual's pages may have dates too, but its "next" links do not follow them."""
    listed = {url for page in pages.values() if page.is_listing for url in page.listed}
    dated = {
        url: page.published for url, page in pages.items() if page.published and not page.is_listing and not page.up
    }
    posts = {url: date for url, date in dated.items() if url in listed or f"/{date.year}" in url}
    steps = [posts[after] > date for url, date in posts.items() if (after := pages[url].next or "") in posts]
    is_in_order = max(sum(steps), len(steps) - sum(steps)) >= _IN_ORDER * len(steps)
    return dated if len(posts) > 1 and 2 * len(posts) > len(dated) and is_in_order else {}


def _by_links(pages: Mapping[str, Draft], front: str) -> tuple[dict[str, int], bool]:
    """Each URL's level, in the order of the site's links, and whether the site has a table of contents."""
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
    return levels, contents is not None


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
