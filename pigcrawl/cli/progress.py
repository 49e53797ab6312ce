"""The progress bar. It is drawn on a terminal, and not in a pipe."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def bar() -> Iterator[Callable[[int, int | None, str], None]]:
    """Yields a function that takes how much is done, of how much, and words. The bar appears at its first call."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    drawn = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = drawn.add_task("", total=None)

    def show(done: int, total: int | None, words: str) -> None:
        drawn.update(task, completed=done, total=total, description=words)
        if sys.stderr.isatty():
            drawn.start()

    try:
        yield show
    finally:
        if drawn.live.is_started:
            drawn.stop()


@contextmanager
def counter(noun: str) -> Iterator[Callable[[int, int], None]]:
    """A bar that says "`noun` 3 of 20"."""
    with bar() as show:
        yield lambda done, total: show(done, total, f"{noun} {done:,} of {total:,}")
