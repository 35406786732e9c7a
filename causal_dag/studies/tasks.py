"""A study as independent, picklable tasks: one cell of the sweep and one run of replications each.

How replications are split into tasks depends only on the model, the estimators and the sizes, and a
task's numbers depend only on the task. So any number of workers, anywhere, gives the same result.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from causal_dag.errors import OptionError
from causal_dag.simulation.samples import Sample, simulate_sample
from causal_dag.simulation.streams import BLOCK, Array, Streams
from causal_dag.simulation.world import bytes_needed
from causal_dag.studies.setup import Cell, Setup

DRAWN = ("value", "std_error", "low", "high")
_TASK_ROWS = 140_000
# Feedback pays Python's overhead once a period, so it wants many replications to share each step.
_FEEDBACK_REPLICATIONS = 16 * BLOCK
_TASK_BYTES = 400_000_000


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

    def sample(self) -> Sample:
        """The largest size. Each smaller one is its first rows."""
        if not self.cell.can_run:
            raise OptionError(
                "This needs the study's Python functions, and its folder keeps no code.",
                "Call run_study again with the same out=. No replication is run twice.",
            )
        streams = Streams(self.seed, self.replications)
        return simulate_sample(self.cell.model, streams, self.sizes[-1], self.cell.variables)

    def run(self) -> Array:
        """Shape (estimators, sizes, 4, replications): value, standard error, low and high."""
        sample = self.sample()
        entrants = self.cell.entrants
        figures = np.empty((len(entrants), len(self.sizes), 4, len(self.replications)))
        for column, n in enumerate(self.sizes):
            datasets = list(sample.datasets(n))
            for row, entrant in enumerate(entrants):
                figures[row, column] = entrant.estimates(sample, n, datasets)
        return figures


def task_for(setup: Setup, position: int, replications: range) -> Task:
    return Task(position, setup.cells[position], setup.sizes, setup.seed, replications)


def tasks_of(setup: Setup) -> Iterator[Task]:
    for position, cell in enumerate(setup.cells):
        model = cell.model
        step = BLOCK * max(_TASK_ROWS // (BLOCK * setup.sizes[-1] * model.units), 1)
        if any(entrant.function for entrant in cell.entrants):
            step = BLOCK
        elif model.schedule.has_loop:
            step = max(step, _FEEDBACK_REPLICATIONS // model.units // BLOCK * BLOCK)
        step = min(step, max(_TASK_BYTES // task_for(setup, position, range(1)).bytes_needed, 1))
        for first in range(0, setup.replications, step):
            yield task_for(setup, position, range(first, min(first + step, setup.replications)))
