"""Computing the fingerprints that stored images lack. A crawl computes those of its own images."""

from collections.abc import Callable

from pigcrawl.extract.images import fingerprints, metadata
from pigcrawl.store.catalog.catalog import Catalog
from pigcrawl.store.catalog.content import annotations
from pigcrawl.store.vault.vault import Vault
from pigcrawl.workers.pool import WorkerPool


def add_fingerprints(catalog: Catalog, vault: Vault, progress: Callable[[int, int], None] | None = None) -> None:
    backlog, done = annotations.without_fingerprint(catalog), 0
    if catalog.home.is_read_only or not (total := len(backlog)):
        return
    with WorkerPool(fingerprints.__name__) as pool:
        for digests in backlog.batches():
            paths = {path: digest for digest, path in vault.paths(digests).items()}
            found = pool.each(fingerprints.fingerprint, paths, seconds=metadata.SECONDS)
            packed = {paths[path]: value if isinstance(value, bytes) else b"" for path, value in found}
            annotations.save_fingerprints(catalog, packed)
            done += len(digests)
            if progress:
                progress(done, max(done, total))
