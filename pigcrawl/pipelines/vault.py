"""The vault pipeline."""

from contextlib import nullcontext

from itemadapter import ItemAdapter

from pigcrawl.crawl.entry import Entry
from pigcrawl.pipelines.base import EntryPipeline, describe_file
from pigcrawl.store.catalog.writing.writer import File


class VaultPipeline(EntryPipeline):
    """Puts the bytes into the vault, and adds `sha256` and `vault_path`."""

    switch = "PIGCRAWL_VAULT_ENABLED"

    async def process(self, item: ItemAdapter, entry: Entry) -> None:
        if not (entry.keeps_bytes and entry.body):
            return
        vault, rendered = self.run.vault, entry.rendered
        async with nullcontext() if vault.is_local else self.run.interruptible():
            # The recorder lets go once a row names the file.
            await self.run.holds.take(2 if rendered else 1)
            self.run.commits.writer.loose.add(*(body.sha256 for body in (entry.body, rendered) if body))
            place = await vault.aadmit(entry.body, entry.format.extension, is_new=not item.get("duplicate", True))
            entry.file = entry.file or describe_file(item, entry, entry.body)
            entry.file.path = place
            item["sha256"], item["vault_path"] = entry.body.sha256, str(place)
            if rendered:
                entry.rendered_file = File(rendered.sha256, rendered.md5, rendered.size, "text/html")
                entry.rendered_file.path = await vault.aadmit(rendered, "html")
