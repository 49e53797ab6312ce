"""Scrapy's CSV export, made safe for crawled text."""

import json
from collections.abc import Mapping
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Field
from scrapy.exporters import CsvItemExporter

from pigcrawl.items import Item

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


class CsvExporter(CsvItemExporter):
    """Has columns for every type of item, and writes no cell that a spreadsheet would run."""

    def export_item(self, item: Any) -> None:
        if not self.fields_to_export:
            self.fields_to_export = list(dict.fromkeys([*Item.__annotations__, *ItemAdapter(item).field_names()]))
        super().export_item(item)

    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        cell = super().serialize_field(field, name, value)
        if isinstance(cell, dict | list):
            return json.dumps(cell, ensure_ascii=False)
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else cell
