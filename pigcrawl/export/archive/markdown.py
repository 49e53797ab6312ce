"""A page of an archive as Markdown. Runs in a worker process."""

from pathlib import Path

from pigcrawl.export.books import book, drafting
from pigcrawl.export.planning import names
from pigcrawl.export.planning.plan import PlanRow, look_up
from pigcrawl.extract import urls
from pigcrawl.extract.boilerplate.hiding import Linked
from pigcrawl.extract.boilerplate.repetition import Repeated
from pigcrawl.extract.readable import commonmark
from pigcrawl.extract.readable.headings import put_title
from pigcrawl.extract.readable.reading import strict_url
from pigcrawl.items import Type


def of_page(item: PlanRow, plan: Path, repeated: Repeated, linked: Linked) -> bytes:
    """Its links lead to the archive's other Markdown files and to its media."""
    made, own = drafting.draft(item, plan, repeated, linked), names.beside(item, "markdown", ".md")
    root = book.parse(made.xml)
    put_title(root, made.title, urls.file_name(item.url) or item.url)
    for link in root.iter("a"):
        if target := link.get("file") and look_up(plan, link.get("file")):
            is_page = target.type == Type.PAGE and not target.is_part
            name = names.beside(target, "markdown", ".md") if is_page else target.name
            fragment = strict_url(f"#{link.get('fragment')}") if link.get("fragment") else ""
            link.set("href", fragment if fragment and name == own else names.reference(own, name) + fragment)
        else:
            link.set("href", strict_url(link.get("href", "")))
    for image in root.iter("img"):
        shown = image.get("file") and look_up(plan, image.get("file"))
        image.set("src", names.reference(own, shown.name) if shown else strict_url(image.get("src")))
    return f"{commonmark.written(root)}\n".encode()
