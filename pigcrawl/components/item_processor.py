"""Taking an item through the pipelines, and recording what became of it."""

from typing import Any

from scrapy.exceptions import DropItem

from pigcrawl.components.internals import BaseItemProcessor
from pigcrawl.components.lifecycle import run_of
from pigcrawl.crawl.job.recorder import DROPPED
from pigcrawl.items import Outcome
from pigcrawl.pipelines.base import CURRENT_ITEM


class ItemProcessor(BaseItemProcessor):
    """Scrapy's pipeline manager, which also settles the item's URL, whichever pipelines are on.

    Scrapy's signals would not do: they give the item as the last pipeline left it, which may be another object.
    """

    async def process_item_async(self, item: Any) -> Any:
        assert self.crawler
        job = run_of(self.crawler).job
        ours, otherwise = job.recorder.recognise(item), None
        token = CURRENT_ITEM.set(ours)
        try:
            return await super().process_item_async(item)
        except Exception as error:
            otherwise = DROPPED if isinstance(error, DropItem) else (Outcome.FAILED, "pipeline_error")
            raise
        finally:
            CURRENT_ITEM.reset(token)
            # An item that a storage error has abandoned is no longer recognised, and its URL stays pending.
            if ours is not None and job.recorder.recognise(ours) is not None:
                with job.stopper.at_errors():
                    job.recorder.settle(ours, otherwise)
