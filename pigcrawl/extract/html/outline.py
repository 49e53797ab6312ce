"""What ranking needs to know about a page's text: its headings, its boilerplate, and the words of its links."""

from collections.abc import Callable
from itertools import dropwhile

from pigcrawl.extract import urls
from pigcrawl.extract.html import text
from pigcrawl.extract.html.elements import Elements
from pigcrawl.items import Outline

_HEADINGS = ("h1", "h2", "h3", "h4", "dt", "caption")
_AROUND = "nav, footer, aside, [role=navigation], [role=contentinfo], [role=banner]"
_LONGEST_HEADING, _LONGEST_LINK, _MOST_LINKS = 200, 100, 100
# A line with less text than this outside its links is an entry of a menu or a list, and tells of another page.
_OWN_SHARE = 0.4


class Outliner:
    """The reader of one page's outline, from a tree that `text.lay_out` has prepared. `resolve` gives a link's URL."""

    def __init__(self, elements: Elements, url: str, resolve: Callable[[str], str | None]) -> None:
        self._headings = {line for node in elements.named(*_HEADINGS) for line in text.lines_in(node)}
        # A heading is often a link to itself.
        self._own = {line for node in elements.named("h1")[:1] for line in text.lines_in(node)}
        self._around = {line for node in elements.css(_AROUND) for line in text.lines_in(node)}
        self._links: dict[tuple[str, str], None] = {}
        origin = urls.origin(url)
        for node in elements.named("a"):
            if not (href := node.attrs.sget("href")) or not (words := text.words(node)) or words in self._around:
                continue
            if (target := resolve(href)) == url:
                self._own.update([words] * (node.parent is not None and node.parent.tag in _HEADINGS[:4]))
            elif target and len(words) <= _LONGEST_LINK and target.startswith(f"{origin}/"):
                self._links[target.removeprefix(origin), words] = None
                if len(self._links) == _MOST_LINKS:
                    break

    def outline(self, lines: list[str], prose: list[str]) -> Outline:
        """Takes what `text.page_lines` and `text.prose` give."""
        found = Outline(headings=[], boilerplate=[], links=list(map(list, self._links)))
        pairs = (pair for pair in zip(lines, prose, strict=False) if pair[0])
        for number, (line, own) in enumerate(dropwhile(lambda pair: not text.joined([pair[0]]), pairs)):
            if line not in self._own and (len(own) < _OWN_SHARE * len(line) or line in self._around):
                found["boilerplate"].append(number)
            elif line in self._headings and len(line) <= _LONGEST_HEADING:
                found["headings"].append(number)
        return found
