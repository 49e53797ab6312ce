"""Reads a page's record: its meta tags, its addresses and numbers, and the fields of the user's extractor."""

import re
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from pigcrawl.extract.html import page, text
from pigcrawl.extract.records import extractors, postal, registrations

#: The limit on processor time for one page.
SECONDS = 30
EXTRACTOR_DIED = {"errors": {"addon": "it ended its process, or took too long"}}
#: A record may have `reading.shown_parts` under this key, which is no column of a table.
SHOWN_PARTS = "shown parts"

_MOST_TAGS = 100
_TAG_NAME = re.compile(r"[a-z][\w:.-]{0,60}", re.ASCII)
# Meta tags whose values belong to one session, and may let someone act as the visitor.
_SECRET = re.compile(r"csrf|xsrf|token|nonce|session")
# WebSweep's columns spell these names with capitals.
_SPELLINGS = {name.lower(): name for name in ("msapplication-TileImage", "msapplication-TileColor")}


def known(owner: dict[str, Any], url: str, title: str, text: str, time: str) -> dict[str, Any]:
    """The fields of a record that need no parsing. `owner` gives its `domain`, `identifier` and `level`."""
    return owner | {"website": url, "url": url, "date": time[:10], "path": "", "title": title, "text": text}


def read_record(body: bytes, content_type: str, known: dict[str, Any], extractor: Path | None) -> dict[str, Any]:
    """The fields that a page adds to the `known` ones, which must include `url` and `text`."""
    html = page.markup(body, known["url"], content_type)[1]
    fields: dict[str, Any] = _meta_tags(LexborHTMLParser(html))
    addresses = postal.read_addresses(known["text"], html, known["url"])
    fields["zipcode"] = list(dict.fromkeys(each.postcode for each in addresses if each.postcode))
    fields["address"] = list(dict.fromkeys(each.street for each in addresses if each.street))
    fields["postal_addresses"] = [each._asdict() for each in addresses if each.street and each.postcode]
    fields["vat_numbers"], fields["company_numbers"] = registrations.read_numbers(known["text"])
    if extractor:
        metadata = {name: value for name, value in known.items() if name != "text"} | fields
        fields |= extractors.apply(extractor, html, known["text"], metadata)
    return fields


def _meta_tags(tree: LexborHTMLParser) -> dict[str, str]:
    """A `meta_*` field for each meta tag. A repeated tag gives its first value."""
    found: dict[str, str] = {}
    for node in tree.css("meta"):
        if charset := node.attrs.sget("charset").strip():
            found.setdefault("meta_encoding", charset)
        for name in {node.attrs.sget(attribute).strip().lower(): None for attribute in ("name", "property")}:
            content = text.squeeze(node.attrs.sget("content"))
            if content and _TAG_NAME.fullmatch(name) and not _SECRET.search(name) and len(found) < _MOST_TAGS:
                found.setdefault(f"meta_{_SPELLINGS.get(name, name)}", content)
    return found
