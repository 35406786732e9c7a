"""A study as independent, picklable tasks: one cell of the sweep and one run of replications each.

How replications are split into tasks depends only on the model, the estimators and the sizes, and a
task's numbers depend only on the task. So any number of workers, anywhere, gives the same result.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from causal_dag.errors import OptionError
from causal_dag.estimators.estimates import replications_of
from causal_dag.estimators.planning import SharedFits
from causal_dag.numerics.arrays import spans
from causal_dag.simulation.buffers import Buffers
from causal_dag.simulation.samples import Sample, replications_a_run, simulate_sample
from causal_dag.simulation.streams import BLOCK, Array, Streams
from causal_dag.simulation.world import bytes_needed
from causal_dag.studies.estimators import DRAWN, FunctionEstimator
from causal_dag.studies.setup import Cell, Setup
from causal_dag.tables.dataset import Dataset

# Least squares is so quick that setting up each fit counts. So its tasks hold several runs of the model, with
# up to 8 MB of columns, and few enough replications to leave work for other cores.
_QUICK_TASK_CELLS = 1_000_000
_MOST_QUICK_REPLICATIONS = 8 * BLOCK
_TASK_BYTES = 400_000_000  # A limit on memory, which may split a block of replications.


@dataclass(frozen=True)
class Task:
    position: int  # Of the cell, in the setup.
    cell: Cell
    sizes: tuple[int, ...]
    seed: int
    replications: range

    @property
    def bytes_needed(self) -> int:
        model = self.cell.model
        return bytes_needed(model, self.sizes[-1] + model.schedule.burn_in, len(self.replications))

    def sample(self, n: int, buffers: Buffers | None = None) -> Sample:
        if not self.cell.can_run:
            raise OptionError(
                "This needs the study's Python functions, and its folder keeps no code.",
                "Call run_study again with the same out=. No replication is run twice.",
            )
        streams = Streams(self.seed, self.replications)
        return simulate_sample(self.cell.model, streams, n, self.cell.variables, buffers=buffers)

    def run(self, buffers: Buffers | None = None) -> Array:
        """Shape (estimators, sizes, 4, replications): value, standard error, low and high."""
        # A user's function may keep the arrays that it is given.
        buffers = None if self.cell.functions else buffers
        # Where each smaller size is the first rows of the largest, one sample serves all.
        largest = self.sample(self.sizes[-1], buffers) if self.cell.model.schedule.is_nested else None
        estimators = self.cell.estimators
        figures = np.empty((len(estimators), len(self.sizes), len(DRAWN), len(self.replications)))
        sampled = self.cell.sampled
        for column, n in enumerate(self.sizes):
            sample = largest or self.sample(n, buffers)
            datasets = list(sample.datasets(n))
            for row, estimator in enumerate(estimators):
                if row not in sampled:
                    figures[row, column] = estimator.estimates(sample, n, datasets)
            # One replication at a time, so that estimators can share its fit and then drop it.
            for k, dataset in enumerate(_one_by_one(datasets)) if sampled else ():
                shared: SharedFits = {}
                for row, estimator in sampled.items():
                    figures[row, column, :, k] = estimator.estimates(sample, n, [dataset], shared)[:, 0]
        return figures


def _one_by_one(datasets: Iterable[Dataset]) -> Iterator[Dataset]:
    for dataset in datasets:
        yield from (replications_of(dataset, span) for span in spans(dataset.replications, 1))


def task_for(setup: Setup, position: int, replications: range) -> Task:
    return Task(position, setup.cells[position], setup.sizes, setup.seed, replications)


def tasks_of(setup: Setup) -> Iterator[Task]:
    for position in range(len(setup.cells)):
        step = _replications_a_task(task_for(setup, position, range(1)))
        for first in range(0, setup.replications, step):
            yield task_for(setup, position, range(first, min(first + step, setup.replications)))


def _replications_a_task(single: Task) -> int:
    cell = single.cell
    n = single.sizes[-1]
    wanted = replications_a_run(cell.model, n)
    if cell.sampled or any(isinstance(each, FunctionEstimator) for each in cell.estimators):
        wanted = BLOCK
    elif all(each.options.method == "regression" for each in cell.estimators):
        fitting = _QUICK_TASK_CELLS // (n * cell.model.units * len(cell.variables))
        wanted *= max(min(fitting, _MOST_QUICK_REPLICATIONS) // wanted, 1)
    return min(wanted, max(_TASK_BYTES // single.bytes_needed, 1))
