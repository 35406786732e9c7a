"""A progress bar, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Step = TypeVar("Step")


@contextmanager
def progress(description: str, total: int, completed: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives the function that moves the bar on by a number of steps."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        job = bar.add_task(description, total=total, completed=completed)
        yield lambda steps: bar.advance(job, steps)


def with_progress(steps: Sequence[Step], description: str) -> Iterable[Step]:
    with progress(description, len(steps)) as advance:
        for step in steps:
            yield step
            advance(1)
