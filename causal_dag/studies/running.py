"""Run a study's tasks, here or on a cluster, and put their results in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.limits import require_memory
from causal_dag.core.memory import allowance
from causal_dag.numerics.blas import one_blas_thread
from causal_dag.simulation.buffers import Buffers
from causal_dag.simulation.streams import Array
from causal_dag.studies.estimators import DRAWN
from causal_dag.studies.options import RunOptions
from causal_dag.studies.setup import Setup
from causal_dag.studies.tasks import Task, tasks_of

# Called with each task that is finished, and its result.
Listener = Callable[[Task, Array], None]
_SHARED_BYTES = 2_000_000_000  # A limit on the memory of all the threads, unless the user counts them.


class DrawTable(NamedTuple):
    figures: Array  # Shape (cells, estimators, sizes, 4, replications).
    done: NDArray[np.bool_]  # Shape (cells, replications).


def empty_table(setup: Setup) -> DrawTable:
    shape = len(setup.cells), len(setup.names), len(setup.sizes), len(DRAWN), setup.replications
    require_memory(8 * np.prod(shape, dtype=float), "This study's table of draws", "Use fewer replications.")
    return DrawTable(np.empty(shape), np.zeros((shape[0], shape[-1]), bool))


def run_tasks(setup: Setup, table: DrawTable, options: RunOptions, listeners: Sequence[Listener]) -> Array:
    """Fill in what the table lacks, and return its figures."""
    figures, done = table
    tasks = _still_to_do(tasks_of(setup), done)
    if options.scheduler is None or done.all():
        results = _results(tasks, options.workers or _default_workers(setup))
    else:
        from causal_dag.studies.cluster import cluster_results

        results = cluster_results(tasks, options.scheduler)
    with one_blas_thread(), closing(results):
        for task, result in results:
            figures[task.position, ..., task.replications.start : task.replications.stop] = result
            for listener in listeners:
                listener(task, result)
    figures.flags.writeable = False
    return figures


def _still_to_do(tasks: Iterable[Task], done: NDArray[np.bool_]) -> Iterator[Task]:
    for task in tasks:
        span = task.replications
        missing = ~done[task.position, span.start : span.stop]
        for first, stop in np.flatnonzero(np.diff(missing, prepend=False, append=False)).reshape(-1, 2):
            yield replace(task, replications=span[first:stop])


def _results(tasks: Iterable[Task], workers: int) -> Generator[tuple[Task, Array]]:
    # The first task frees its memory, which tells glibc to keep the estimators' arrays too (mallopt(3)).
    jobs = zip(tasks, chain([None], repeat(Buffers())), strict=False)
    if workers == 1:
        yield from ((task, task.run(buffers)) for task, buffers in jobs)
        return
    pool = ThreadPoolExecutor(workers)
    waiting: deque[tuple[Task, Future[Array]]] = deque()
    try:
        for task, buffers in jobs:
            # The caller's context says how messages name options.
            waiting.append((task, pool.submit(copy_context().run, task.run, buffers)))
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
    shared = min(_SHARED_BYTES, allowance().free // 2)
    return max(min(cores, shared // next(tasks_of(setup)).bytes_needed), 1)
