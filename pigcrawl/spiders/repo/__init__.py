"""The `repo` spider."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace

from pigcrawl.crawl.failures import Interrupted
from pigcrawl.crawl.fetch import requests
from pigcrawl.crawl.policy import Refusal
from pigcrawl.extract import urls
from pigcrawl.items import MEDIA, Item, Type
from pigcrawl.seeds.seeds import REPOSITORY_FORM, Seed, repository_seed
from pigcrawl.spiders.base import SiteWalker
from pigcrawl.spiders.repo.cloner import Cloner
from pigcrawl.store.catalog.catalog import storage_errors
from pigcrawl.store.catalog.content import trees
from pigcrawl.store.catalog.crawls.addresses import Address

_REFS = "/info/refs?service=git-upload-pack"
_MAX_REDIRECTS = 5


class RepoSpider(SiteWalker):
    """Keep the files of a git, Mercurial, Subversion or Fossil repository."""

    name = "repo"
    keeps = frozenset({Type.CODE, Type.FILE, *MEDIA})
    seed_form = REPOSITORY_FORM
    read_seed = staticmethod(repository_seed)

    async def start(self) -> AsyncIterator[Item]:
        async for item in super().start():
            yield item
        run = self.run
        unfinished = {address.seed for address in run.frontier.known.pending()}
        run.last_steps.append(self._update_trees)
        with run.stopping_at_errors(), storage_errors(run.home), suppress(Interrupted):
            for seed in (run.seeds[position] for position in sorted(unfinished)):
                if seed.repository and (address := run.frontier.find(seed.url)):
                    async for item in Cloner(run, self.reader, address, seed.repository, self._follow).items():
                        yield item

    async def _update_trees(self) -> None:
        for repository in filter(None, (seed.repository for seed in self.run.seeds)):
            await asyncio.to_thread(trees.update, self.run.catalog, self.run.vault, repository)

    async def _follow(self, address: Address, start: str) -> str | None:
        """Where a git repository has moved to, asked through the downloader and so within the guards."""
        url: str | None = start.rstrip("/") + _REFS
        with suppress(Refusal):
            for _ in range(_MAX_REDIRECTS):
                if not url or not url.endswith(_REFS):
                    break
                if not self.arguments.other_sites and urls.site(url) != urls.site(f"{start}/"):
                    break
                asking = requests.build(url, replace(address, referrer=None), Seed(url))
                asking.meta[requests.READ_AT_MOST] = 1
                response = await self.crawler.engine.download_async(asking)
                if not requests.is_redirect(response):
                    return url.removesuffix(_REFS)
                url = requests.location(response)
        return None
