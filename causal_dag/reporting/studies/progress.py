"""A progress bar for a study that runs in a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from causal_dag.reporting.render.progress import progress
from causal_dag.studies.running import DrawTable, Listener


@contextmanager
def progress_bar(table: DrawTable) -> Iterator[Listener]:
    with progress("Simulating", table.done.size, int(table.done.sum())) as advance:
        yield lambda task, _: advance(len(task.replications))
