"""Run a study's tasks on this machine, and put their results in order."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from causal_dag.limits import require_memory
from causal_dag.simulation.model import whole_number
from causal_dag.simulation.streams import Array
from causal_dag.studies.setup import Setup
from causal_dag.studies.tasks import Task, tasks_of

_SHARED_BYTES = 2_000_000_000


def run_tasks(setup: Setup, workers: int | None, progress: bool) -> Array:
    """Shape (cells, estimators, sizes, 4, replications)."""
    shape = len(setup.cells), len(setup.names), len(setup.sizes), 4, setup.replications
    require_memory(8 * np.prod(shape, dtype=float), "This study's table of draws", "Use fewer replications.")
    workers = (
        _default_workers(setup) if workers is None else whole_number(workers, "The number of workers", 1)
    )
    figures = np.empty(shape)
    # A threaded BLAS adds up in an order that depends on its thread count, and would fight our own threads.
    with _blas().limit(limits=1), _progress_bar(shape[0] * shape[-1], progress) as advance:
        for task, result in _results(tasks_of(setup), workers):
            figures[task.position, ..., task.replications.start : task.replications.stop] = result
            advance(len(task.replications))
    figures.flags.writeable = False
    return figures


def _results(tasks: Iterable[Task], workers: int) -> Iterator[tuple[Task, Array]]:
    if workers == 1:
        yield from ((task, task.run()) for task in tasks)
        return
    pool = ThreadPoolExecutor(workers)
    waiting: deque[tuple[Task, Future[Array]]] = deque()
    try:
        for task in tasks:
            waiting.append((task, pool.submit(task.run)))
            if len(waiting) > 2 * workers:
                done, future = waiting.popleft()
                yield done, future.result()
        yield from ((task, future.result()) for task, future in waiting)
    finally:
        pool.shutdown(cancel_futures=True)


def _default_workers(setup: Setup) -> int:
    cell = setup.cells[0]
    # A user's function may not be safe to call from two threads, and Python code gains nothing from them.
    if any(map(callable, cell.model.equations.values())) or any(each.function for each in cell.entrants):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores, _SHARED_BYTES // next(tasks_of(setup)).bytes_needed), 1)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _progress_bar(total: int, wanted: bool) -> Iterator[Callable[[int], None]]:
    if not (wanted and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        job = bar.add_task("Simulating", total=total)
        yield lambda count: bar.advance(job, count)
