"""Learning which of a site's templates gain from a browser.

A template is the pages that have the same scripts, and the same kinds of element for those to work on.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from cachetools import LRUCache

from pigcrawl.extract import urls
from pigcrawl.extract.html.page import Page
from pigcrawl.extract.html.scripting import Signature
from pigcrawl.extract.urls.patterns import patterns

# For the first template with its scripts, and for a later one: how many visits in a row without gain end its visits,
# and which of its pages is then the first sample.
_FIRST, _LATER = (3, 16), (2, 48)
# Each gain of content allows so many more, up to a limit.
_FOR_A_GAIN, _MOST_BARREN = 2, 20
# Each sample comes after so many times as many pages as the last.
_SAMPLE_STEP = 8
# Characters of text. A page with little of its own may be a frame for what a script brings, so each URL pattern has
# one of those visited. A long page is costly, and waits to be judged by others. A huge one is not visited on a chance.
_SHORT, _LONG, _HUGE = 300, 20_000, 100_000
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

    #: How many visits in a row may give nothing, and the number of the page that is visited all the same.
    patience: int
    next_sample: int
    #: How many visits in a row have given nothing, and how many are under way.
    barren: int = 0
    running: int = 0
    pages: int = 0
    has_gained: bool = False
    #: The lines of its first page, which stand for its boilerplate.
    lines: set[str] = field(default_factory=set)
    #: By URL pattern, whether its first visit has ended.
    folders: dict[str, bool] = field(default_factory=dict)
    #: The pages that have gone without a visit.
    passed_over: list[str] = field(default_factory=list)
    news: asyncio.Event = field(default_factory=asyncio.Event)


class Templates:
    """The templates of one run. `revisit` is given each page that went without a visit, and proves to need one."""

    def __init__(self, revisit: Callable[[str], None]) -> None:
        self._templates, self._revisit = LRUCache[tuple[str, Signature], Template](_TEMPLATES), revisit
        self._script_sets = LRUCache[tuple[str, int], None](_TEMPLATES)

    def of(self, url: str, signature: Signature) -> Template:
        scripts = urls.site(url), signature.scripts
        limits, self._script_sets[scripts] = _LATER if scripts in self._script_sets else _FIRST, None
        return self._templates.setdefault((urls.site(url), signature), Template(*limits))

    async def is_due(self, template: Template, url: str, page: Page, *, is_free: bool = False) -> bool:
        """Whether a page is to be evidence: then call `learn`. Unless a visit `is_free`, it waits for earlier ones."""
        template.pages += 1
        folder, length = _folder(url), len(page.text)
        is_sample = template.pages >= template.next_sample and length < _LONG
        template.next_sample *= _SAMPLE_STEP if is_sample else 1
        lines = page.text.splitlines() if length < _LONG else None
        is_short = lines is not None and sum(len(line) for line in lines if line not in template.lines) < _SHORT
        template.lines = template.lines or set(lines or ())
        while True:
            is_new = folder not in template.folders and len(template.folders) < _FOLDERS
            has_turn = template.barren + template.running < template.patience
            has_turn &= template.has_gained or length < _LONG or (length < _HUGE and not template.running)
            is_open = template.running and (template.barren < template.patience or not template.folders.get(folder, 1))
            if has_turn or is_sample or (is_new and is_short) or (is_open and is_free):
                template.running += 1
                template.folders |= {folder: False} if is_new else {}
                return True
            if not is_open:
                template.passed_over += [url] * (not is_free and len(template.passed_over) < _REMEMBERED)
                return False
            await template.news.wait()

    def learn(self, template: Template, url: str, gain: Gain) -> None:
        template.running -= 1
        template.barren = template.barren + 1 if gain == Gain.NONE else 0
        if (folder := _folder(url)) in template.folders:
            template.folders[folder] = True
        template.news.set()
        template.news = asyncio.Event()
        if gain == Gain.CONTENT:
            template.has_gained, template.patience = True, min(_MOST_BARREN, template.patience + _FOR_A_GAIN)
            alike = [each for each in template.passed_over if _folder(each) == folder]
            template.passed_over = [each for each in template.passed_over if _folder(each) != folder]
            for each in alike:
                self._revisit(each)


def _folder(url: str) -> str:
    """The URL's pattern, with only its first folder and the names in its query."""
    path, mark, names = patterns(url).exact.partition("?")
    return "/".join(path.rstrip("/").split("/")[1:-1][:1]) + mark + names
