"""Splitting many values into lists that one query can take."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunks(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Split `values` into lists. The default size suits one `IN`, far below any database's limit on parameters."""
    rest = iter(values)
    while some := list(islice(rest, size)):
        yield some
