"""Run a study's tasks, here or on a cluster, and put their results in order."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.limits import require_memory
from causal_dag.errors import OptionError
from causal_dag.simulation.model import whole_number
from causal_dag.simulation.streams import Array
from causal_dag.studies.machine import one_blas_thread
from causal_dag.studies.setup import Setup
from causal_dag.studies.tasks import DRAWN, Task, tasks_of

Keep = Callable[[Task, Array], None]
_SHARED_BYTES = 2_000_000_000


class Progress(NamedTuple):
    figures: Array  # Shape (cells, estimators, sizes, 4, replications).
    done: NDArray[np.bool_]  # Shape (cells, replications).


def empty_table(setup: Setup) -> Progress:
    shape = len(setup.cells), len(setup.names), len(setup.sizes), len(DRAWN), setup.replications
    require_memory(8 * np.prod(shape, dtype=float), "This study's table of draws", "Use fewer replications.")
    return Progress(np.empty(shape), np.zeros((shape[0], shape[-1]), bool))


def run_tasks(
    setup: Setup,
    workers: int | None,
    progress: bool,
    scheduler: Any = None,
    so_far: Progress | None = None,
    keep: Keep = lambda *_: None,
) -> Array:
    """Shape (cells, estimators, sizes, 4, replications). ``keep`` is given each result that is new."""
    figures, done = so_far or empty_table(setup)
    if workers is not None and scheduler is not None:
        raise OptionError("--workers is for this machine, and a cluster has its own.", "Leave it out.")
    workers = (
        _default_workers(setup) if workers is None else whole_number(workers, "The number of workers", 1)
    )
    tasks = _still_to_do(tasks_of(setup), done)
    if scheduler is None or done.all():
        results = _results(tasks, workers)
    else:
        from causal_dag.studies.cluster import cluster_results

        results = cluster_results(tasks, scheduler)
    with one_blas_thread(), _progress_bar(done.size, progress) as advance, closing(results):
        advance(int(done.sum()))
        for task, result in results:
            figures[task.position, ..., task.replications.start : task.replications.stop] = result
            keep(task, result)
            advance(len(task.replications))
    figures.flags.writeable = False
    return figures


def _still_to_do(tasks: Iterable[Task], done: NDArray[np.bool_]) -> Iterator[Task]:
    for task in tasks:
        span = task.replications
        missing = ~done[task.position, span.start : span.stop]
        if missing.all():
            yield task
            continue
        for first, stop in np.flatnonzero(np.diff(missing, prepend=False, append=False)).reshape(-1, 2):
            yield replace(task, replications=span[first:stop])


def _results(tasks: Iterable[Task], workers: int) -> Generator[tuple[Task, Array]]:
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
    # A user's function may not be safe to call from two threads, and Python code gains nothing from them.
    if setup.cells[0].functions:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores, _SHARED_BYTES // next(tasks_of(setup)).bytes_needed), 1)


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
