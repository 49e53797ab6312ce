"""Scrapy's CSV and XML exports, made safe for crawled text."""

import json
from collections.abc import Mapping
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Field
from scrapy.exporters import CsvItemExporter, XmlItemExporter

from pigcrawl.extract.html import text
from pigcrawl.items import Item


class CsvExporter(CsvItemExporter):
    """A CSV exporter with columns for every type of item. It writes no cell that a spreadsheet would run."""

    def export_item(self, item: Any) -> None:
        if not self.fields_to_export:
            self.fields_to_export = list(dict.fromkeys([*Item.__annotations__, *ItemAdapter(item).field_names()]))
        super().export_item(item)

    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        cell = super().serialize_field(field, name, value)
        if isinstance(cell, dict | list):
            return json.dumps(cell, ensure_ascii=False)
        return text.inert(cell) if isinstance(cell, str) else cell


class XmlExporter(XmlItemExporter):
    """An XML exporter that leaves out the control characters that XML has no way to write."""

    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        return _writable(super().serialize_field(field, name, value))


def _writable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _writable(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_writable, value))
    return text.NOT_XML.sub("", value) if isinstance(value, str) else value
