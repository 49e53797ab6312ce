"""The collection, opened for one run of a job."""

from typing import Any

from pigcrawl.crawl.job.setup import Setup
from pigcrawl.store.catalog.catalog import Catalog, storage_errors
from pigcrawl.store.catalog.crawls.claims import JobClaim
from pigcrawl.store.catalog.writing import pairing
from pigcrawl.store.disk_space import DiskSpaceCheck


class Storage:
    """The open catalog and vault, and the claim that keeps other processes from running the same job.

    `command` identifies the job, as `JobClaim` takes it. Raises PigcrawlError if the collection cannot be used, or if
    the job is already running.
    """

    def __init__(self, setup: Setup, **command: Any) -> None:
        self.home = setup.home
        with storage_errors(self.home):
            catalog = Catalog(self.home, create=True)
            self.vault = pairing.vault_of(catalog, setup.vault_depth)
            self.disk_space = DiskSpaceCheck(self.home, setup.min_free)
            self.disk_space.check()
            self.claim = JobClaim(catalog, **command)
            self.catalog, self.holds = self.claim.catalog, self.claim.session.holds(self.vault.root)
            #: The job's own folder, for large downloads and scratch files.
            self.spool = self.vault.incoming / self.claim.key
            self.spool.mkdir(parents=True, exist_ok=True)
