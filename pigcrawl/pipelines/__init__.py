"""The item pipelines: dedup, vault, catalog, index and screenshot."""

from pigcrawl.pipelines.catalog import CatalogPipeline
from pigcrawl.pipelines.dedup import DedupPipeline
from pigcrawl.pipelines.index import IndexPipeline
from pigcrawl.pipelines.screenshot import ScreenshotPipeline
from pigcrawl.pipelines.vault import VaultPipeline

__all__ = ["CatalogPipeline", "DedupPipeline", "IndexPipeline", "ScreenshotPipeline", "VaultPipeline"]
