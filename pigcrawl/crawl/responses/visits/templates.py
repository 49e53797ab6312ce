"""Learning which of a site's templates gain from a browser. A template is the pages that have the same scripts."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from cachetools import LRUCache

from pigcrawl.extract import urls
from pigcrawl.extract.urls.patterns import patterns

#: So many visits in a row without gain end a template's visits: at first, and once a page of it has changed.
FIRST, PATIENCE = 3, 20

_TEMPLATES, _FOLDERS, _REMEMBERED = 5000, 200, 10_000


class Gain(Enum):
    """What a visit gave."""

    NONE = auto()
    #: Only URLs that the job had not met.
    FILES = auto()
    #: Text, links or media that the page lacks or hides without its scripts.
    CONTENT = auto()


@dataclass(eq=False)
class Template:
    """The evidence about one template."""

    pages: int = 0
    #: Visits that are under way, that gave nothing in a row, and that gave content.
    running: int = 0
    barren: int = 0
    gains: int = 0
    #: By URL pattern, whether its first visit has ended.
    folders: dict[str, bool] = field(default_factory=dict)
    #: The pages that have gone without a visit.
    passed_over: list[str] = field(default_factory=list)
    news: asyncio.Event = field(default_factory=asyncio.Event)


class Templates:
    """The templates of one run. `revisit` is given each page that went without a visit, and proves to need one."""

    def __init__(self, revisit: Callable[[str], None]) -> None:
        self._templates, self._revisit = LRUCache[tuple[str, int], Template](_TEMPLATES), revisit

    def of(self, url: str, scripts: int) -> Template:
        return self._templates.setdefault((urls.site(url), scripts), Template())

    async def is_due(self, template: Template, url: str, *, is_free: bool = False) -> bool:
        """Whether a page is to be evidence: then call `learn`. Unless a visit `is_free`, it waits for earlier ones."""
        template.pages += 1
        # The 16th page, the 64th and so on.
        is_sample = template.pages >= 16 and template.pages.bit_count() == 1 and template.pages.bit_length() % 2 == 1
        folder = _folder(url)
        while True:
            is_new = folder not in template.folders and len(template.folders) < _FOLDERS
            is_open = template.barren < FIRST or template.folders.get(folder) is False
            is_worth_it = template.gains and template.barren < PATIENCE
            if (
                is_worth_it
                or is_sample
                or is_new
                or template.barren + template.running < FIRST
                or (is_open and is_free)
            ):
                template.running += 1
                template.folders |= {folder: False} if is_new else {}
                return True
            if not is_open:
                template.passed_over += [url] * (not is_free and len(template.passed_over) < _REMEMBERED)
                return False
            await template.news.wait()

    def learn(self, template: Template, url: str, gain: Gain) -> None:
        template.running -= 1
        template.barren = 0 if gain in (Gain.FILES, Gain.CONTENT) else template.barren + 1
        template.gains += gain == Gain.CONTENT
        if (folder := _folder(url)) in template.folders:
            template.folders[folder] = True
        template.news.set()
        template.news = asyncio.Event()
        if gain == Gain.CONTENT:
            alike = [each for each in template.passed_over if _folder(each) == folder]
            template.passed_over = [each for each in template.passed_over if _folder(each) != folder]
            for each in alike:
                self._revisit(each)


def _folder(url: str) -> str:
    """The URL's pattern, with only its first folder and the names in its query."""
    path, mark, names = patterns(url).exact.partition("?")
    return "/".join(path.rstrip("/").split("/")[1:-1][:1]) + mark + names
