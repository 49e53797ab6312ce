"""The `repo` spider."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pigcrawl import signals
from pigcrawl.crawl.failures import Refusal
from pigcrawl.crawl.fetch import requests
from pigcrawl.crawl.stopper import Interrupted
from pigcrawl.extract import urls
from pigcrawl.items import MEDIA, Type
from pigcrawl.seeds.seeds import Seed
from pigcrawl.spiders.base import SiteWalker
from pigcrawl.spiders.repo.cloner import Cloner
from pigcrawl.spiders.repo.policy import RepoPolicy
from pigcrawl.store.catalog.catalog import storage_errors
from pigcrawl.store.catalog.content import trees
from pigcrawl.store.catalog.crawls.addresses import Address

_REFS = "/info/refs?service=git-upload-pack"
_MAX_REDIRECTS = 5


class RepoSpider(SiteWalker):
    """Keep the files of a git, Mercurial, Subversion or Fossil repository."""

    name = "repo"
    keeps = frozenset({Type.CODE, Type.FILE, *MEDIA})
    policy_class = RepoPolicy

    async def start(self) -> AsyncIterator[Any]:
        async for item in super().start():
            yield item
        if not (run := self.run):
            return
        self.crawler.signals.connect(self._update_trees, signals.urls_finished)
        unfinished = {address.seed for address in run.frontier.known.pending()}
        cloner = Cloner(run.job, run.frontier, self.policy, run.reader, run.resolver, run.notes, self._follow)
        with run.stopper.at_errors(), storage_errors(run.job.storage.home), suppress(Interrupted):
            for seed in (self.policy.seeds[position] for position in sorted(unfinished)):
                if seed.repository and (address := run.frontier.find(seed.url)):
                    async for item in cloner.items(address, seed.repository):
                        yield item

    async def _update_trees(self) -> None:
        async def update() -> None:
            for repository in filter(None, (seed.repository for seed in self.policy.seeds)):
                await asyncio.to_thread(trees.update, job.storage.catalog, job.storage.vault, repository)

        assert self.run
        await (job := self.run.job).commits.flush_and_run(update)

    async def _follow(self, address: Address, start: str) -> str | None:
        """The URL that a git repository has moved to. The downloader makes the requests, so they pass the guards."""
        url: str | None = start.rstrip("/") + _REFS
        with suppress(Refusal):
            for _ in range(_MAX_REDIRECTS):
                if not url or not url.endswith(_REFS):
                    break
                if not self.arguments.other_sites and urls.site(url) != urls.site(f"{start}/"):
                    break
                asking = requests.build(url, replace(address, referrer=None), Seed(url), {requests.READ_AT_MOST: 1})
                response = await self.crawler.engine.download_async(asking)
                if not requests.is_redirect(response):
                    return url.removesuffix(_REFS)
                url = requests.location(response)
        return None
