"""Taking the fingerprints that stored pictures lack. A crawl takes its own."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pigcrawl.crawl.workers import WorkerError, Workers
from pigcrawl.extract import fingerprints
from pigcrawl.store import annotations, models
from pigcrawl.store.catalog import Catalog
from pigcrawl.store.vault import Vault


def add_fingerprints(catalog: Catalog, vault: Vault, progress: Callable[[int, int], None] | None = None) -> None:
    backlog, done = annotations.without_fingerprint(catalog), 0
    total = len(backlog)
    # In a thread, since a notebook already has an event loop running.
    with ThreadPoolExecutor(1) as pool:
        for digests in backlog.batches() if total else ():
            annotations.save(catalog, models.fingerprints, pool.submit(asyncio.run, _rows(vault, digests)).result())
            done += len(digests)
            if progress:
                progress(done, max(done, total))


async def _rows(vault: Vault, digests: list[str]) -> list[dict[str, Any]]:
    workers = Workers(fingerprints.__name__, min(4, os.cpu_count() or 1))

    async def row(digest: str) -> dict[str, Any]:
        try:
            packed = await workers.call(fingerprints.fingerprint, vault.path(digest), seconds=fingerprints.SECONDS)
        except WorkerError:
            packed = b""
        return {"sha256": digest, "fingerprint": packed}

    try:
        return await asyncio.gather(*map(row, filter(vault.exists, digests)))
    finally:
        workers.close()
