"""A progress bar for a study that runs in a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from causal_dag.studies.running import DrawTable, Listener


@contextmanager
def progress_bar(table: DrawTable) -> Iterator[Listener]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        job = bar.add_task("Simulating", total=table.done.size, completed=int(table.done.sum()))
        yield lambda task, _: bar.advance(job, len(task.replications))
