"""Applies an XML page's XSLT 1.0 stylesheet, as browsers did. A stylesheet may run for ever, so use a worker."""

import re
from html import escape

from lxml import etree

from pigcrawl.extract import formats, safe_xml, urls, xml_stylesheets

# libxslt asks whether a URL may be read before it asks `_Files`, which then answers in the network's place.
_ACCESS = etree.XSLTAccessControl(
    read_file=False, write_file=False, create_dir=False, read_network=True, write_network=False
)
_OUTPUT = "{http://www.w3.org/1999/XSL/Transform}output"
_DECLARED = re.compile(r"<\?xml\s[^>]*>\s*|<meta\s[^<>]*charset\s*=[^<>]*>(?:</meta>)?", re.I)
_SELF_CLOSED = re.compile(r"<(?!(?:br|hr|img|input|link|meta)\b)([\w:-]++)(\s[^<>]*)?/>")


class _Files(etree.Resolver):  # type: ignore[misc]
    """The source of every file that a transformation loads. It always answers, or lxml would open the URL itself."""

    def __init__(self, files: dict[str, bytes | None]) -> None:
        self._files = files
        #: The first URL that was asked for and is not among the files.
        self.needed: str | None = None

    def resolve(self, written: str, _: str | None, context: object) -> object:
        url = urls.resolve(written, written)
        if url and url not in self._files:
            self.needed = self.needed or url
        if not url or not (body := self._files.get(url)):
            # For a browser, a `document()` that cannot be had is empty. As a stylesheet, this is an error.
            return self.resolve_string(b"<unavailable/>", context)
        return self.resolve_string(body.lstrip(), context, base_url=url)


def transform(body: bytes, url: str, files: dict[str, bytes | None]) -> bytes | str | None:
    """The HTML that the stylesheet makes of the XML at `url`, as UTF-8; None if it cannot be transformed.

    A str is the URL of a file that is still needed: add it to `files`, as None if it is unavailable, and call again.
    Nothing else is read, nothing is written, and no external entity is expanded.
    """
    href = next((each.href for each in xml_stylesheets.named_in(body[: formats.HEAD]) if each.is_xslt), None)
    if not href or not (location := urls.resolve(url, href)):
        return None
    files = {url: body, **files}
    if location not in files:
        return location
    loader, parser = _Files(files), safe_xml.parser()
    parser.resolvers.add(loader)
    try:
        sheet = etree.fromstring((files[location] or b"").lstrip(), parser, base_url=location)
        if href.startswith("#"):
            [sheet] = sheet.xpath("//*[@id = $name or @xml:id = $name]", name=href[1:])
        # EXSLT's regular expressions are lxml's own addition, and no browser has them.
        result = etree.XSLT(sheet, access_control=_ACCESS, regexp=False)(
            etree.fromstring(body.lstrip(), parser, base_url=url)
        )
        html = _as_html(result, sheet)
    except (etree.LxmlError, ValueError, LookupError):
        html = ""
    made = html.encode(errors="replace")
    return loader.needed or (made if 0 < len(made) <= formats.PAGE_LIMIT else None)


def _as_html(result: etree._XSLTResultTree, sheet: etree._Element) -> str:
    """The result as an HTML parser must get it, whichever method and encoding the stylesheet chose for its output."""
    written = str(result)
    if any(output.get("method") == "text" for output in sheet.iterchildren(_OUTPUT)):
        return f"<pre>{escape(written)}</pre>"
    return _SELF_CLOSED.sub(r"<\1\2></\1>", _DECLARED.sub("", written)).strip()
