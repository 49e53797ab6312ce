"""Crawl a site into a deduplicated collection, and find any page or picture by its words."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pigcrawl.api import Collection
    from pigcrawl.api.archives import Archive
    from pigcrawl.errors import PigcrawlError
    from pigcrawl.extract.records.extractors import FileExtractor
    from pigcrawl.jobs.analysing import Analyser, Analysis
    from pigcrawl.store.vault.vault import Vault

__version__ = "0.1.0"
__all__ = ["Analyser", "Analysis", "Archive", "Collection", "FileExtractor", "PigcrawlError", "Vault"]

_MODULES = {
    "Analyser": "jobs.analysing",
    "Analysis": "jobs.analysing",
    "Archive": "api.archives",
    "Collection": "api",
    "FileExtractor": "extract.records.extractors",
    "PigcrawlError": "errors",
    "Vault": "store.vault.vault",
}


def __getattr__(name: str) -> object:
    # Every worker process imports this package, and must not pay for the database layer.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
