"""The vault pipeline."""

from itemadapter import ItemAdapter

from pigcrawl.crawl.entry import Entry
from pigcrawl.pipelines.base import EntryPipeline, describe_file
from pigcrawl.store.writer import File


class VaultPipeline(EntryPipeline):
    """Puts the bytes into the vault, and adds `sha256` and `vault_path`."""

    switch = "PIGCRAWL_VAULT_ENABLED"

    async def process(self, item: ItemAdapter, entry: Entry) -> None:
        if not entry.keeps_bytes:
            return
        if entry.body:
            # The recorder lets go once a row names the file.
            await self.run.recorder.holds.take()
            path = self.run.vault.admit(entry.body, entry.format.extension)
            entry.file = entry.file or describe_file(item, entry, entry.body)
            entry.file.path = path
            item["sha256"], item["vault_path"] = entry.body.sha256, str(path)
        if body := entry.rendered:
            await self.run.recorder.holds.take()
            entry.rendered_file = File(body.sha256, body.md5, body.size, "text/html")
            entry.rendered_file.path = self.run.vault.admit(body, "html")
