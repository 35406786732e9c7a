"""What a study's table alone would not make plain: failures, and trouble that the graph does not predict."""

from collections.abc import Iterator, Sequence

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.studies.performance import Performance
from causal_dag.studies.setup import Setup
from causal_dag.studies.tasks import task_for


def findings(setup: Setup, performances: Sequence[Performance]) -> Iterator[Note]:
    n = setup.sizes[-1]
    for name in setup.names:
        by_cell = [each for each in performances if each.estimator.name == name]
        yield from _failures(setup, by_cell)
        valid = [each for each in by_cell if each.estimator.valid]
        biased = [each for each in valid if each.shows_bias]
        narrow = [each for each in valid if each.under_covers]
        if biased:
            yield Note("studies.unexpected_bias", estimator=name, n=n, cells=_cells(biased))
        elif narrow:
            coverage = narrow[0].rows[-1]["coverage"]
            yield Note("studies.under_coverage", estimator=name, n=n, cells=_cells(narrow), coverage=coverage)


def _cells(performances: Sequence[Performance]) -> tuple[tuple[tuple[str, float], ...], ...]:
    return tuple(tuple(each.cell.values.items()) for each in performances)


def _failures(setup: Setup, by_cell: Sequence[Performance]) -> Iterator[Note]:
    """The first replication that failed is run again, to learn why."""
    counts = [int(each["failures"].sum()) for each in by_cell]
    if not any(counts):
        return
    position = int(np.flatnonzero(counts)[0])
    estimator = by_cell[position].estimator
    size, replication = map(int, np.argwhere(np.isnan(by_cell[position].figures[:, 0]))[0])
    n = setup.sizes[size]
    task = task_for(setup, position, range(replication, replication + 1))
    cause = estimator.cause_of_failure(task.sample(n), n) if task.cell.can_run else ""
    yield Note("studies.failures", estimator=estimator.name, count=sum(counts), n=n, cause=cause)
