"""What comes before a book's chapters, and its styles."""

from html import escape
from importlib import resources

from pigcrawl.export.books.book import Book, address


def title_page(book: Book) -> str:
    source = f'<p><a href="{escape(address(book.source))}">{escape(book.source)}</a></p>' if book.source else ""
    captured = f"<p>As captured on {book.captured:%Y-%m-%d}</p>" if book.captured else ""
    return f'<section class="title-page"><h1>{escape(book.title)}</h1>{source}{captured}</section>'


def styles(*names: str) -> str:
    return "\n".join(resources.files(__package__).joinpath(f"{name}.css").read_text() for name in names)
