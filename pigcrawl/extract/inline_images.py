"""Reads a body and its inline images in one worker call, so that an import need not wait for each image."""

from pigcrawl.extract import formats
from pigcrawl.extract.document import Document, Reader, Source, reader_for


def read_with_images(reader: Reader, source: Source) -> tuple[Document, dict[str, Document]]:
    """The body's document, and the document of each inline image by its URL."""
    document, images = reader.read(source), {}
    for url, content in document.page.inline.items() if document.page else ():
        format = formats.sniff(content[: formats.HEAD])
        own = reader_for(format, len(content))
        images[url] = own.read(Source(url, content, "", format)) if own else Document()
    return document, images
