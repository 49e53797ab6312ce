"""The order of a host's pages."""

import random
from itertools import product

from pigcrawl.crawl.politeness.page_queue import PageQueue, QueuedPage


def test_pages_come_back_whole_by_priority_rank_and_order():
    keys = product([float("inf"), 2.5, 1, 1e-9, 0, -0.5, -3], [-1, 0, 7, 300], [-(2**40), -1, 1, 256])
    pages, queue = [QueuedPage(*key, f"https://a.test/{random.random()}é") for key in keys], PageQueue()
    for page in random.sample(pages, len(pages)):
        queue.push(page)
    assert (queue.first, sorted(queue)) == (pages[0], sorted(pages))
    assert [queue.pop() for _ in range(len(queue))] == pages
