"""How far the long loops have got. They only count; `reporting/render/progress.py` shows the counts."""

import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

Step = TypeVar("Step")


@dataclass(eq=False)
class Job:
    description: str
    total: int | None = None  # None where the number of steps is not known.
    completed: int = 0
    started: float = field(default_factory=time.monotonic)

    def advance(self, steps: int = 1) -> None:
        self.completed += steps


# The jobs under way, outermost first, or None where nobody watches.
WATCHED: ContextVar[list[Job] | None] = ContextVar("watched", default=None)


@contextmanager
def job(description: str, total: int | None = None, completed: int = 0) -> Iterator[Job]:
    jobs = WATCHED.get() or []
    current = Job(description, total, completed)
    jobs.append(current)
    try:
        yield current
    finally:
        jobs.remove(current)


def tracked(steps: Iterable[Step], description: str, total: int | None = None) -> Iterator[Step]:
    """The steps, each counted once it is done."""
    with job(description, len(steps) if isinstance(steps, Sized) else total) as current:
        for step in steps:
            yield step
            current.advance()
