"""What a document's reader gives."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from pigcrawl.extract.html.text import squeeze, storable
from pigcrawl.items import TextProblem

#: A larger file is not read, and a longer text is cut.
MAX_BYTES, MAX_CHARACTERS = 256 * 2**20, 20_000_000

_LONGEST_LABEL = 500
_CONTROLS = re.compile("[\x00-\x08\x0b\x0e-\x1f]")
# What programs write when the author has given no title.
_NO_TITLE = re.compile(
    r"untitled.*|(?:microsoft \w+ - .*)|.*\.(?:docx?|pdf|dvi|indd|qx[dp]|tex|pptx?|xlsx?|od[tps])", re.I
)


@dataclass
class Contents:
    """A document's text, its metadata and the URLs in it, as they are written."""

    text: str = ""
    title: str = ""
    author: str = ""
    links: list[str] = field(default_factory=list)
    problem: TextProblem | None = None

    def fields(self) -> dict[str, str]:
        """The item's fields. A document with no words has no `text`."""
        title, author = (_clean(squeeze(each))[:_LONGEST_LABEL] for each in (self.title, self.author))
        text = _clean(self.text[:MAX_CHARACTERS])
        problem = self.problem or (TextProblem.TOO_LARGE if len(self.text) > MAX_CHARACTERS else "")
        found = {"title": "" if _NO_TITLE.fullmatch(title) else title, "author": author, "text": text}
        return {name: str(value) for name, value in (found | {"text_problem": problem}).items() if value.strip()}


def lines(written: Iterable[str]) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in written)))


def _clean(text: str) -> str:
    return _CONTROLS.sub("", storable(text))
