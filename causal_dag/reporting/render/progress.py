"""Progress on a terminal: a line for each job under way, with its time. A pipe or a log gets none."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any, ClassVar

from causal_dag.core.progress import WATCHED, Job, Step, job

_SECONDS_BEFORE_SHOWING = 1.0
_SECONDS_A_FRAME = 0.2
_MOST_LINES = 4
_BAR_WIDTH = 30


class _Display:
    """Draws from a thread of its own, so that the clock runs on during one long step."""

    active: ClassVar[list["_Display"]] = []

    def __init__(self, jobs: list[Job]) -> None:
        # All imports are made here: two threads that import one package can each see half of it.
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        self._bar = ProgressBar
        self._grid = Table.grid
        self._live = Live(
            console=Console(stderr=True, markup=False, emoji=False),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._jobs = jobs
        self._due = time.monotonic() + _SECONDS_BEFORE_SHOWING
        self._drawing = threading.Lock()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> None:
        self._thread.start()
        self.active.append(self)

    def __exit__(self, *_: object) -> None:
        self.active.remove(self)
        self._ended.set()
        self._thread.join()
        self._live.stop()

    @contextmanager
    def cleared(self) -> Iterator[None]:
        with self._drawing:
            self._live.stop()
            yield
            self._due = time.monotonic() + _SECONDS_BEFORE_SHOWING

    def draw(self, at_once: bool = False) -> None:
        with self._drawing:
            if at_once:
                self._due = 0
            if time.monotonic() >= self._due:
                self._live.start()
                self._live.update(self._frame(), refresh=True)

    def _run(self) -> None:
        while not self._ended.wait(_SECONDS_A_FRAME):
            self.draw()

    def _frame(self) -> Any:
        now = time.monotonic()
        jobs = list(self._jobs)
        # The quick jobs inside a long one would only flicker.
        shown = jobs[:2] + [each for each in jobs[2:] if now - each.started >= _SECONDS_BEFORE_SHOWING]
        grid = self._grid(padding=(0, 1))
        for each in shown[:_MOST_LINES]:
            grid.add_row(
                each.description,
                self._bar(each.total, each.completed, _BAR_WIDTH),
                _count(each),
                str(timedelta(seconds=int(now - each.started))),
            )
        return grid


def _count(job: Job) -> str:
    if job.total:
        return f"{job.completed / job.total:.0%}"
    return f"{job.completed:,}" if job.completed else ""


def _is_to_be_opened() -> bool:
    return not _Display.active and sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def watching(description: str) -> Iterator[None]:
    """Show the time that the block takes, and the jobs inside it, unless a caller already does."""
    if not _is_to_be_opened():
        yield
        return
    jobs = [Job(description)]
    token = WATCHED.set(jobs)
    try:
        with _Display(jobs):
            yield
    finally:
        WATCHED.reset(token)


@contextmanager
def progress(description: str, total: int, completed: int = 0) -> Iterator[Callable[[int], None]]:
    """A job that shows at once, with or without `watching`. Gives the function that counts its steps."""
    with job(description, total, completed) as current, ExitStack() as stack:
        if _is_to_be_opened():
            stack.enter_context(_Display([current]))
        for display in list(_Display.active):
            display.draw(at_once=True)
        yield current.advance


def with_progress(steps: Sequence[Step], description: str) -> Iterable[Step]:
    with progress(description, len(steps)) as advance:
        for step in steps:
            yield step
            advance(1)


@contextmanager
def progress_cleared() -> Iterator[None]:
    """Take the lines off the terminal while something else is printed."""
    with ExitStack() as stack:
        for display in list(_Display.active):
            stack.enter_context(display.cleared())
        yield
