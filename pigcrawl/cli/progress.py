"""The progress bar. It is drawn on a terminal, and not in a pipe."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Bar:
    """A progress bar. Call it with the number done, the total and a description. It appears at the first call."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = SpinnerColumn(), BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        self._drawn = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._task = self._drawn.add_task("", total=None)

    def __call__(self, done: int, total: int | None, words: str) -> None:
        if sys.stderr.isatty():
            self._drawn.update(self._task, completed=done, total=total, description=words)
            self._drawn.start()

    def pause(self) -> None:
        """Take the bar off the screen until the next call."""
        if self._drawn.live.is_started:
            self._drawn.stop()


@contextmanager
def bar() -> Iterator[Bar]:
    show = Bar()
    try:
        yield show
    finally:
        show.pause()


@contextmanager
def counter(noun: str) -> Iterator[Callable[[int, int], None]]:
    """A bar that says "`noun` 3 of 20"."""
    with bar() as show:
        yield lambda done, total: show(done, total, f"{noun} {done:,} of {total:,}")
