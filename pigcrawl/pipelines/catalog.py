"""The catalog pipeline."""

from itemadapter import ItemAdapter

from pigcrawl.crawl.entry import Entry
from pigcrawl.pipelines.base import EntryPipeline, describe_file
from pigcrawl.store.catalog.writing.writer import TEXT_FIELDS, Capture


class CatalogPipeline(EntryPipeline):
    """Describes the capture, with the item's text and sightings, for the recorder to commit."""

    switch = "PIGCRAWL_CATALOG_ENABLED"

    async def process(self, item: ItemAdapter, entry: Entry) -> None:
        capture = Capture(entry.address.url, entry.format.type, entry.address.status, entry.headers)
        capture.signed_in = entry.signed_in
        if entry.body:
            entry.file = entry.file or describe_file(item, entry, entry.body)
            capture.sha256 = entry.body.sha256
        if "text" in item:
            capture.text = {name: item.get(name) for name in TEXT_FIELDS}
        capture.sightings = item.get("sightings", [])
        capture.entries = (entry.address.facts or {}).get("entries", [])
        capture.is_whole = self.run.completes_entries and "vault_path" in item
        capture.source = entry.source
        capture.rendered = entry.rendered_file.sha256 if entry.rendered_file else None
        entry.capture = capture
