"""From a repository to its items. Only files that have changed are read from the clone."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from pigcrawl.crawl.fetch import guard
from pigcrawl.crawl.fetch.resolver import Resolver
from pigcrawl.crawl.frontier.frontier import Frontier
from pigcrawl.crawl.item import Content, CrawledItem
from pigcrawl.crawl.job.active import ActiveJob
from pigcrawl.crawl.notes import UNREAD, Notes
from pigcrawl.crawl.policy import Policy
from pigcrawl.crawl.responses.reader import ItemReader
from pigcrawl.errors import NotFoundError
from pigcrawl.extract import formats
from pigcrawl.extract.formats import PAGE_LIMIT
from pigcrawl.extract.references import Reference, Role
from pigcrawl.extract.urls.repositories import Repository, is_safe
from pigcrawl.items import KEPT, Facts, Outcome, RepositoryOrigin
from pigcrawl.repos import cloning
from pigcrawl.repos.tool import Tool, ToolError, TrackedFile
from pigcrawl.store.catalog.content import trees
from pigcrawl.store.catalog.crawls.addresses import Address
from pigcrawl.store.locks import FileLock
from pigcrawl.store.vault.body import Body, StoredBody

# Items in the pipelines at once. Scrapy would take any number from a spider's start.
_IN_FLIGHT = 32


class Cloner:
    """The maker of a repository's items. `follow` gives the URL that an http URL redirects to, if any."""

    def __init__(
        self,
        job: ActiveJob,
        frontier: Frontier,
        policy: Policy,
        reader: ItemReader,
        resolver: Resolver,
        notes: Notes,
        follow: Callable[[Address, str], Awaitable[str | None]],
    ) -> None:
        self._job, self._storage, self._stopper, self._frontier = job, job.storage, job.stopper, frontier
        self._policy, self._arguments, self._reader = policy, policy.arguments, reader
        self._resolver, self._notes, self._follow = resolver, notes, follow

    async def items(self, seed: Address, repository: Repository) -> AsyncIterator[CrawledItem]:
        """Clone one repository at a time, and yield its items. Raises StorageError, OSError and Interrupted."""
        self._seed, self._repository = seed, repository
        with closing(FileLock(trees.lock_path(self._storage.home, self._repository))) as lock:
            try:
                async with self._stopper.interruptible():
                    if not await self._is_allowed():
                        self._end(
                            Outcome.SKIPPED, "private_address", "allow_private=true lets a listed address be private"
                        )
                        return
                    while not lock.take(wait=False):
                        await asyncio.sleep(0.1)
                    tool, commit = await self._clone()
                    files = await tool.files(commit) if commit else []
                async for item in self._read(tool, commit, files):
                    yield item
            except ToolError as error:
                is_missing = isinstance(error, cloning.MissingToolError)
                self._end(Outcome.FAILED, "tool_missing" if is_missing else "clone_failed", str(error))

    async def _is_allowed(self) -> bool:
        """Whether the repository may be cloned. A listed one must be public, since anyone may have written the list."""
        if not self._policy.seeds[self._seed.seed].is_listed or self._arguments.allow_private:
            return True
        if self._repository.address.startswith("file:"):
            return False
        host, resolver = self._repository.host, self._resolver
        return bool(guard.network_of_name(host)) or await guard.is_within(host, guard.Network.PUBLIC, resolver)

    async def _clone(self) -> tuple[Tool, str]:
        repository, timeout = self._repository, self._arguments.timeout
        folder = self._storage.home.clones / repository.place
        is_insecure = repository.host in self._policy.insecure_hosts
        # A resumed job keeps to its commit, or it would be a mixture of two.
        commit = (self._seed.facts or {}).get("commit")
        if commit and (tool := cloning.existing(repository, folder, timeout, is_insecure=is_insecure)):
            return tool, commit
        try:
            tool = await cloning.clone(repository, folder, timeout, is_insecure=is_insecure)
        except ToolError as error:
            if "returned error: 30" not in str(error) or not (
                moved := await self._follow(self._seed, repository.address)
            ):
                raise
            login = repository.login if moved.split("/")[:3] == repository.address.split("/")[:3] else None
            repository = replace(repository, address=moved, kind="git", login=login)
            tool = await cloning.clone(repository, folder, timeout, is_insecure=False)
        self._seed.facts = Facts(commit=await tool.head())
        self._frontier.put_aside(self._seed)
        return tool, self._seed.facts["commit"]

    async def _read(self, tool: Tool, commit: str, files: list[TrackedFile]) -> AsyncIterator[CrawledItem]:
        with self._storage.catalog.reading() as connection:
            before = trees.current_files(connection, self._repository)
        wanted = {self._repository.url_of(file.path): file for file in files}
        for url in before.keys() - {url for url, file in wanted.items() if not file.other}:
            self._job.recorder.deleted(self._frontier.skip_link(self._seed, Reference(url, Role.CLONED), "deleted"))
        wanted = {url: file for url, file in wanted.items() if self._admits(url, file)}
        same = await self._stored(before, wanted)
        async with tool.reading(commit, [file for url, file in wanted.items() if url not in same]):
            for url, file in wanted.items():
                async with self._stopper.interruptible():
                    while len(self._frontier.in_flight) > _IN_FLIGHT or self._job.is_behind:
                        await asyncio.sleep(0.01)
                    source = RepositoryOrigin(
                        repository=self._repository.address,
                        vcs=tool.kind,
                        commit=commit,
                        path=file.path.decode(errors="replace"),
                    )
                    item = await self._item(url, file, source, tool, before[url] if url in same else None)
                if item is not None:
                    yield item
        while self._frontier.in_flight and not self._stopper.is_stopping:
            await asyncio.sleep(0.01)
        if not self._stopper.is_stopping:
            self._frontier.settle(self._seed, Outcome.LISTED)
            tree = f", in data/repos/{self._repository.place}" * self._storage.vault.is_local
            state = f"at {commit[:12]}{tree}" if files else "empty"
            self._notes.add(f"{self._repository.address} is {state}.")

    def _admits(self, url: str, file: TrackedFile) -> bool:
        include, exclude = self._arguments.include, self._arguments.exclude
        reasons = {
            file.other: bool(file.other),
            "unsafe_path": not is_safe(file.path),
            "excluded": bool(exclude and exclude.search(url)),
            "not_included": bool(include and not include.search(url)),
            "too_large": file.size > self._arguments.max_size,
        }
        if reason := next((reason for reason, holds in reasons.items() if holds), None):
            self._frontier.skip_link(self._seed, Reference(url, Role.CLONED), reason)
            return False
        known = self._frontier.find(url)
        return not known or known.outcome not in KEPT

    async def _stored(self, before: dict[str, Any], wanted: dict[str, TrackedFile]) -> set[str]:
        """The URLs whose files the vault has as they are now."""
        same = {
            url: before[url].sha256
            for url, file in wanted.items()
            if url in before and before[url].in_vault and before[url].source["stamp"] == file.stamp
        }
        places = await asyncio.to_thread(self._storage.vault.places, same.values())
        return {url for url, digest in same.items() if digest in places}

    async def _item(
        self, url: str, file: TrackedFile, source: RepositoryOrigin, tool: Tool, same: Any
    ) -> CrawledItem | None:
        address = self._frontier.add_without_request(self._seed, Reference(url, Role.CLONED), None)
        if address is None:
            return None
        body = Body(self._storage.spool)
        try:
            if same:
                body = StoredBody(await self._storage.vault.apath(same.sha256), same.sha256, same.md5)
            else:
                await tool.copy(file, body.write)
        except (ToolError, NotFoundError):
            body.discard()
            self._frontier.settle(address, Outcome.FAILED, "unreadable")
            return None
        format = formats.of_tracked(body.head, is_large=body.size > PAGE_LIMIT)
        content = Content(format, body, signed_in=bool(self._repository.login), source={**source, "stamp": file.stamp})
        item = await self._reader.item_for(address, content)
        item.update(source)
        return self._job.recorder.track(item)

    def _end(self, outcome: Outcome, reason: str, why: str) -> None:
        self._seed.facts = None
        self._frontier.settle(self._seed, outcome, reason)
        self._notes.add(f"{UNREAD} {self._repository.address}: {why}.")
