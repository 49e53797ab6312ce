"""Runs many CSS selectors on one tree, quickly.

lexbor tries every selector of a list on every element, and reading a page takes well over a hundred. One pass that
sorts the elements by tag costs as much as ten, and shows that most need not be tried.

lexbor takes `:is(a, b) c` for `:is(a, b) > c`, so we write `*:is(a, b) c`, here and wherever we use a selector.
"""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import chain

from selectolax.lexbor import LexborHTMLParser, LexborNode

_ATTRIBUTE = r"\[[^\]]*\]"
_ARGUMENTS = rf"\((?:{_ATTRIBUTE}|[^()\[]|\([^()]*\))*\)"
_ALTERNATIVE = re.compile(rf"(?:{_ATTRIBUTE}|{_ARGUMENTS}|[^,(\[])+")
_CONDITION = re.compile(rf"{_ATTRIBUTE}|{_ARGUMENTS}|[.#:][\w-]+")


class Elements:
    """An index of a tree's elements by tag. No element may be added to the `tree` afterwards."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        by_id: dict[int, list[LexborNode]] = defaultdict(list)
        for node in tree.root.traverse() if tree.root else ():
            by_id[node.tag_id].append(node)
        self._by_tag = {nodes[0].tag: nodes for nodes in by_id.values()}

    @property
    def custom_tags(self) -> list[str]:
        """The tags of the elements that a script defines."""
        return [tag for tag in self._by_tag if tag and "-" in tag[1:]]

    def named(self, *tags: str) -> list[LexborNode]:
        """The elements with these tags, grouped by tag. Those that have since been removed are included."""
        return list(chain.from_iterable(filter(None, map(self._by_tag.get, tags))))

    def css(self, selectors: str) -> list[LexborNode]:
        """The matching elements in document order, each once."""
        possible = self._possible(selectors)
        return self.tree.css(possible) if possible else []

    def in_head(self, selectors: str) -> list[LexborNode]:
        """The matching elements within `<head>`, which is far smaller than the tree."""
        return self.tree.head.css(selectors) if self.tree.head else []

    def css_first(self, selectors: str) -> LexborNode | None:
        possible = self._possible(selectors)
        return self.tree.css_first(possible) if possible else None

    def _possible(self, selectors: str) -> str:
        present = self._by_tag.keys()
        possible = [selector for selector, tags in _alternatives(selectors) if present >= tags]
        return f":is({','.join(possible)})" if possible[1:] else "".join(possible)


@lru_cache(256)
def _alternatives(selectors: str) -> list[tuple[str, set[str]]]:
    """Split a selector list, and give each selector with the tags that must be present for it to match."""
    return [
        (selector, set(re.findall(r"[a-z][\w-]*", _CONDITION.sub("", selector))))
        for selector in _ALTERNATIVE.findall(selectors)
    ]
