"""The worker processes."""

import weakref

from pigcrawl.workers.pool import WorkerPool

ALIVE = weakref.WeakSet()


class Tree:
    """An object that only the garbage collector can free."""

    def __init__(self):
        self.root = self


def parse(_):
    """Returns how many trees of earlier calls are still in memory."""
    earlier = len(ALIVE)
    ALIVE.add(Tree())
    return earlier


def test_a_call_leaves_no_garbage_for_the_next():
    with WorkerPool(__name__, most=1) as pool:
        assert [found for _, found in pool.each(parse, range(5), seconds=10)] == [0] * 5
