"""The vault pipeline."""

from contextlib import nullcontext

from pigcrawl.crawl.item import CrawledItem
from pigcrawl.pipelines.base import Stage
from pigcrawl.store.catalog.writing.writer import File


class VaultPipeline(Stage):
    """The pipeline that puts the body into the vault, and adds `sha256` and `vault_path`."""

    switch = "PIGCRAWL_VAULT_ENABLED"

    async def process(self, item: CrawledItem) -> None:
        content, rows, vault = item.content, item.rows, self.job.storage.vault
        body, rendered = content.body, content.rendered
        if not (content.keeps_bytes and body):
            return
        async with nullcontext() if vault.is_local else self.job.stopper.interruptible():
            await self.job.commits.expect_files([each.sha256 for each in (body, rendered) if each])
            place = await vault.aadmit(body, content.format.extension, is_new=rows.is_new)
            rows.file = content.file_row(body)
            rows.file.path = place
            item.update(sha256=body.sha256, vault_path=str(place))
            if rendered:
                place = await vault.aadmit(rendered, "html")
                rows.rendered = File(rendered.sha256, rendered.md5, rendered.size, "text/html", path=place)
