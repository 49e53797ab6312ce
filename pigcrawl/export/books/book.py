"""Turning a plan's pages into ordered, titled chapters, whose links and images point inside the book."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from html import escape
from importlib import resources
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from pigcrawl.errors import NotFoundError
from pigcrawl.export.books import drafting
from pigcrawl.export.books.drafting import Draft
from pigcrawl.export.books.images import converted_image
from pigcrawl.export.books.ordering import reading_order
from pigcrawl.export.planning.plan import IS_OWN_PAGE, LOCAL, PlanRow
from pigcrawl.export.work import SECONDS, ExportRun
from pigcrawl.extract import urls
from pigcrawl.extract.readable.headings import own_titles, put_title
from pigcrawl.extract.readable.reading import strict_url
from pigcrawl.extract.readable.tidying import Element, clean, words
from pigcrawl.items import PageRole
from pigcrawl.workers.processes import WorkerError

# A book has neither of these, unless it would be empty.
_NO_CHAPTERS = (PageRole.REVISION, PageRole.MACHINERY)
_IS_NO_CHAPTER = f"coalesce(role, '') IN {tuple(map(str, _NO_CHAPTERS))}"

#: With more entries than this, a printed table of contents lists chapters only.
MOST_ENTRIES = 200


@dataclass(eq=False)
class Chapter:
    """One page of the site, as a chapter. `file` holds its XML."""

    item: PlanRow
    file: Path
    number: int = 0
    level: int = 0
    #: The id of its start, with which its other ids begin.
    id: str = ""
    published: datetime | None = None
    title: str = ""
    #: The id and the title of each main section.
    sections: list[tuple[str, str]] = field(default_factory=list)
    #: Maps each anchor of the page that something links to, to its id in the book.
    ids: dict[str, str] = field(default_factory=dict)


class ContentsEntry(NamedTuple):
    """A line of the table of contents."""

    level: int
    title: str
    chapter: Chapter
    id: str


class Book:
    """A plan's pages as chapters in reading order. Raises NotFoundError if no page has any content."""

    def __init__(self, work: ExportRun, *, is_numbered: bool = True) -> None:
        """Unless the book `is_numbered`, an id is unique only within its chapter, and does not depend on the others."""
        self._work, self.images = work, work.scratch / "pictures"
        self.images.mkdir()
        self._is_numbered = is_numbered
        #: Each page's chapter, by URL. Pages with the same content share a chapter.
        self._chapters: dict[str, Chapter] = {}
        #: The depth and `title` of each page that has one. A frameset has a title but no content, so it is no chapter.
        self._titles: list[tuple[int, str]] = []
        drafts = self._draft()
        if not drafts:
            raise NotFoundError("no page has any text or picture to make a book of")
        front = min(drafts, key=lambda url: self._chapters[url].item.depth)
        nearest = min(self._titles, key=lambda each: each[0], default=(2**31, ""))
        named = nearest[1] if nearest[0] <= self._chapters[front].item.depth else ""
        folder = work.order.from_mirror
        self.title = clean(work.order.title or named or (folder.resolve().name if folder else work.site()))
        self.source = self._chapters[front].item.origin or front
        self.source = "" if self.source.startswith(LOCAL) else self.source
        self.captured = max(filter(None, (chapter.item.seen for chapter in self._chapters.values())), default=None)
        languages = Counter(each.language for each in drafts.values() if each.language)
        self.language = languages.most_common(1)[0][0] if languages else "und"
        self.direction = "rtl" if 2 * sum(each.is_right_to_left for each in drafts.values()) > len(drafts) else "ltr"
        self.chapters: list[Chapter] = []
        order = reading_order(drafts, front, with_listings=bool(work.order.every_page))
        work.left_out += Counter({PageRole.INDEX.value: len(drafts) - len(order)})
        self._chapters = {url: chapter for url, chapter in self._chapters.items() if chapter.item.url in order}
        for url, level in order.items():
            self.chapters.append(chapter := self._chapters[url])
            chapter.number, chapter.level, chapter.published = len(self.chapters), level, drafts[url].published
            chapter.id = f"c{chapter.number}" if is_numbered else "s"
        self._image_names: dict[bytes, str] = {}
        self._pages_of_posts: dict[tuple[str, datetime], list[Chapter]] = {}
        self._edit(drafts)

    def contents(self, most: int | None = None) -> list[ContentsEntry]:
        """The table of contents. It lists sections too, unless that makes more than `most` entries."""
        entries = []
        for chapter in self.chapters:
            entries.append(ContentsEntry(chapter.level, chapter.title, chapter, chapter.id))
            entries += (ContentsEntry(chapter.level + 1, title, chapter, id) for id, title in chapter.sections)
        return [each for each in entries if each.id == each.chapter.id or len(entries) <= (most or len(entries))]

    def text(self, chapter: Chapter, link: Callable[[Chapter, str], str], folder: str) -> Element:
        """The chapter as a `section`. `link` gives the URL for an id, and `folder` is the prefix for image URLs."""
        root = parse(chapter.file.read_bytes())
        root.set("id", chapter.id)
        for anchor in root.iter("span"):
            anchor.set("id", chapter.ids.get(anchor.get("id"), ""))
            anchor.tag = "span" if anchor.get("id") else "plain"
        for each in root.iter("a"):
            target, fragment = self._target(each)
            live = each.get("href")
            each.attrib.clear()
            if target or live:
                each.set("href", link(target, target.ids.get(fragment, target.id)) if target else strict_url(live))
            else:
                each.tag = "plain"
        for image in root.iter("img"):
            if name := self._image_names.get(_digest(image.get("src"))):
                image.set("src", folder + name)
                image.attrib.pop("file", None)
            else:
                image.tag, image.text = "plain", image.get("alt") and f"[{image.get('alt')}]"
        etree.strip_tags(root, "plain")
        return root

    def title_page(self) -> str:
        source = f'<p><a href="{escape(strict_url(self.source))}">{escape(self.source)}</a></p>' if self.source else ""
        captured = f"<p>As captured on {self.captured:%Y-%m-%d}</p>" if self.captured else ""
        return f'<section class="title-page"><h1>{escape(self.title)}</h1>{source}{captured}</section>'

    def _draft(self) -> dict[str, Draft]:
        work = self._work
        drafts = (
            {} if work.order.every_page else self._draft_these(f"{IS_OWN_PAGE} AND NOT {_IS_NO_CHAPTER}", _NO_CHAPTERS)
        )
        if drafts:
            work.left_out.update(item.role or "" for item in work.plan.each(IS_OWN_PAGE, _IS_NO_CHAPTER))
        else:
            work.left_out.clear()
            drafts = self._draft_these(IS_OWN_PAGE, ())
        for item in () if work.order.every_page else work.plan.each(IS_OWN_PAGE, "duplicate_of IS NOT NULL"):
            original = self._chapters.get(item.duplicate_of or "")
            if (
                original
                and original.item.url in drafts
                and original.item.url != item.url
                and drafts.pop(item.url, None)
            ):
                self._chapters[item.url] = original
                work.left_out[PageRole.DUPLICATE] += 1
        own = {url: chapter.item.url for url, chapter in self._chapters.items()}
        for made in drafts.values():
            made.next, made.up, made.contents = (own.get(url or "") for url in (made.next, made.up, made.contents))
            listed, made.listed = made.listed, {}
            for url in filter(own.__contains__, listed):
                made.listed.setdefault(own[url], listed[url])
        return drafts

    def _draft_these(self, condition: str, unwanted: Collection[str]) -> dict[str, Draft]:
        work, drafts, by_content = self._work, dict[str, Draft](), dict[tuple[str, bytes], Chapter]()
        # Of several pages with the same content, the original comes first, and not under a URL that it has left.
        is_copy = "coalesce(duplicate_of, moved_to) IS"
        some = chain(*(work.plan.each(condition, f"{is_copy} {each}") for each in ("NULL", "NOT NULL")))
        for item, made in work.process_content(
            drafting.draft, work.counted("tidying", some, work.plan.count(condition))
        ):
            if isinstance(made, WorkerError):
                work.fail(item, made)
                continue
            self._titles += [(item.depth, made.title)] if made.title else []
            if made.role in unwanted:
                work.left_out[made.role] += 1
            elif len(root := parse(made.xml)):
                # Links are left out of the key, because a page's links to itself depend on its URL.
                key = made.title, _shape(root)
                if key not in by_content:
                    by_content[key], drafts[item.url] = Chapter(item, work.scratch / f"draft-{len(drafts)}"), made
                    by_content[key].file.write_bytes(made.xml)
                elif unwanted:
                    work.left_out[PageRole.DUPLICATE] += 1
                self._chapters[item.url], made.xml = by_content[key], b""
        return drafts

    def _edit(self, drafts: dict[str, Draft]) -> None:
        """Give each chapter its title and its ids, and convert the book's images."""
        wanted, anchors = set[tuple[Chapter | None, str]](), dict[Chapter, list[str]]()
        titles = dict(zip(drafts, own_titles([each.title for each in drafts.values()]), strict=True))

        def sources() -> Iterator[str]:
            for chapter in self._work.counted("editing", self.chapters, len(self.chapters)):
                root, url = parse(chapter.file.read_bytes()), chapter.item.url
                chapter.title = put_title(root, titles[url], urls.file_name(chapter.item.origin or url) or self.title)
                self._mark_as_post(chapter, root)
                root.set("dir", "rtl" if drafts[url].is_right_to_left else "ltr")
                root.set("lang", drafts[url].language or self.language)
                for code in root.iter("pre") if drafts[url].is_right_to_left else ():
                    code.set("dir", "ltr")
                for number, heading in enumerate(root.iter("h2") if self._is_numbered else ()):
                    heading.set("id", f"{chapter.id}-{number + 1}")
                    chapter.sections += [(heading.get("id"), words(heading))] if words(heading) else []
                anchors[chapter] = root.xpath(".//span/@id", smart_strings=False)
                wanted.update(map(self._target, root.iter("a")))
                chapter.file.write_bytes(etree.tostring(root))
                for source in root.xpath(".//img/@src", smart_strings=False):
                    if _digest(source) not in self._image_names:
                        self._image_names[_digest(source)] = ""
                        yield source

        for source, made in self._work.pool.each(converted_image, sources(), seconds=SECONDS):
            if made and not isinstance(made, WorkerError):
                name = self._image_names[_digest(source)] = f"{hashlib.sha256(made[1]).hexdigest()[:16]}.{made[0]}"
                (self.images / name).write_bytes(made[1])
        for chapter, names in anchors.items():
            taken = set[str]()
            for name in (name for name in names if (chapter, name) in wanted):
                id = f"{chapter.id}_{re.sub('[^a-z0-9]+', '-', name.lower())[:40]}"
                chapter.ids[name] = id = f"{id}_{len(taken)}" if id in taken else id
                taken.add(id)

    def _mark_as_post(self, chapter: Chapter, root: Element) -> None:
        """Put a post's date under its title. A later page of a post is numbered, and goes beneath the first."""
        if not chapter.published:
            return
        first = self._pages_of_posts.setdefault((chapter.title, chapter.published), [])
        first.append(chapter)
        if first[1:] and self.chapters[chapter.number - 2] is first[-2]:
            chapter.level, chapter.title = first[0].level + 1, f"{chapter.title} ({len(first)})"
            root[0].clear()
            root[0].text = chapter.title
        elif self._is_numbered and str(chapter.published.year) not in "".join(map(words, root[1:3]))[:200]:
            root.insert(1, date := etree.Element("p", {"class": "caption"}))
            date.text = f"{chapter.published:%Y-%m-%d}"

    def _target(self, link: Element) -> tuple[Chapter | None, str]:
        return self._chapters.get(link.get("file")), unquote(link.get("fragment", ""))


def styles(*names: str) -> str:
    return "\n".join(resources.files(__package__).joinpath(f"{name}.css").read_text() for name in names)


def parse(xml: bytes) -> Element:
    # An image's `data:` URL may be longer than the parser's default limit.
    return etree.fromstring(xml, etree.XMLParser(huge_tree=True))


def _shape(block: Element) -> bytes:
    return _digest(block.tag + words(block) + "".join(block.xpath(".//img/@src")))


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
