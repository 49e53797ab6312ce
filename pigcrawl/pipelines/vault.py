"""The vault pipeline."""

from contextlib import nullcontext

from pigcrawl.crawl.item import CrawledItem
from pigcrawl.extract import packed
from pigcrawl.extract.formats import HTML
from pigcrawl.pipelines.base import Stage
from pigcrawl.store.catalog.content import small_files
from pigcrawl.store.catalog.writing.writer import File


class VaultPipeline(Stage):
    """The pipeline that puts the body into the vault, and adds `sha256` and `vault_path`."""

    switch = "PIGCRAWL_VAULT_ENABLED"

    async def process(self, item: CrawledItem) -> None:
        content, rows, vault = item.content, item.rows, self.job.storage.vault
        body, rendered = content.body, content.rendered
        if not (content.keeps_bytes and body):
            return
        if small_files.is_small(item.address.url, body.size):
            rows.file = content.file_row(body)
            rows.file.content = body.read()
            item.update(sha256=body.sha256, vault_path=None)
            return
        async with nullcontext() if vault.is_local else self.job.stopper.interruptible():
            await self.job.commits.expect_files([each.sha256 for each in (body, rendered) if each])
            place = await vault.aadmit(body, packed.extension_for(content.format, body.size), is_new=rows.is_new)
            rows.file = content.file_row(body)
            rows.file.path = place
            item.update(sha256=body.sha256, vault_path=str(place))
            if rendered:
                place = await vault.aadmit(rendered, packed.extension_for(HTML, rendered.size))
                rows.rendered = File(rendered.sha256, rendered.md5, rendered.size, "text/html", path=place)
