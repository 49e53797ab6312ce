"""What a page's blocks say for themselves, and what is left of that without its pattern's decoration."""

from pigcrawl.crawl.frontier.records import Record
from pigcrawl.extract.content.decoration import Line, without_decoration
from pigcrawl.extract.content.statements import echo_of, statement, url_parts
from pigcrawl.extract.html.page import Page


def lines_of(page: Page, url: str) -> list[Line]:
    """A line for each block."""
    echo, lines = echo_of(url), []
    for block in page.blocks:
        said = block.text if block.without_paging is None else block.without_paging
        lines.append(Line(block.place, tuple(url_parts(said, url) if block.is_url else statement(said, echo))))
    return lines


def content_of(lines: list[Line], record: Record) -> list[tuple[str, ...]]:
    """The words of each line that are neither decoration nor made up."""
    left, forms, places = without_decoration(lines, record.rules), set(record.counters), set(record.generated)
    if not (forms or places):
        return left
    plain = (Line(line.place, words * (line.place not in places)) for line, words in zip(lines, left, strict=True))
    return [line.wording if line.form in forms else line.words for line in plain]
