"""The dedup pipeline."""

from itemadapter import ItemAdapter

from pigcrawl.crawl.entry import Entry
from pigcrawl.crawl.run import Run
from pigcrawl.pipelines.base import EntryPipeline


class DedupPipeline(EntryPipeline):
    """Adds `sha256`, `md5` and `duplicate`. A duplicate is marked and never dropped: its context is still news."""

    switch = "PIGCRAWL_DEDUP_ENABLED"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        # For when the vault is off. Half a digest tells files apart just as well.
        self._seen: set[bytes] = set()

    async def process(self, item: ItemAdapter, entry: Entry) -> None:
        if entry.body:
            digest = item["sha256"] = entry.body.sha256
            item["md5"] = entry.body.md5
            key = bytes.fromhex(digest[:32])
            item["duplicate"] = key in self._seen or self.run.vault.exists(digest)
            self._seen.add(key)
