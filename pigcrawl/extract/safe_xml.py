"""Parses crawled XML without reading anything but its own bytes."""

from lxml import etree


def parser(*, recover: bool = False) -> etree.XMLParser:
    """A parser that expands only the entities that a document defines in place, and loads no DTD."""
    return etree.XMLParser(resolve_entities="internal", load_dtd=False, no_network=True, recover=recover)


def parse(body: bytes) -> etree._Element | None:
    """The root of as much as can be read; None if that is nothing."""
    try:
        return etree.fromstring(body.lstrip(), parser(recover=True))
    except etree.XMLSyntaxError:
        return None


def name(element: etree._Element) -> str:
    """The element's tag without its namespace, or without a prefix that the site forgot to declare."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]
