"""Each estimator's truth and measures, for each cell of the sweep."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from causal_dag.simulation.streams import Array
from causal_dag.simulation.truth import Truth, true_effects
from causal_dag.studies.limits import limit_of
from causal_dag.studies.measures import measure
from causal_dag.studies.setup import Cell, Setup
from causal_dag.studies.study_estimators import Entrant

Truths = list[list[list[Truth]]]  # By cell, estimator and size.
# A bias counts when it is this many Monte Carlo errors from zero...
_SURE = 3.5
# ...and, unless the graph predicts it, this many SDs. Less is the small-sample bias of many sound methods.
_MATERIAL = 0.25


@dataclass(frozen=True)
class Score:
    """One estimator in one cell, at every size."""

    cell: Cell
    entrant: Entrant
    sizes: tuple[int, ...]
    figures: Array  # Shape (sizes, 4, replications).
    rows: tuple[dict[str, float], ...]

    def __getitem__(self, name: str) -> Array:
        """One measure, by size."""
        return np.array([row[name] for row in self.rows])

    @property
    def label(self) -> str:
        return self.entrant.name + (" (biased)" if self.entrant.valid is False else "")

    @property
    def shows_bias(self) -> bool:
        """Whether the estimates are still off the truth at the largest size."""
        last = self.rows[-1]
        bias = abs(last["bias"]) - 1e-8 * abs(last["truth"])
        # Few replications give an unsure Monte Carlo error, so the bar is Student's t (Wallace 1959).
        freedom = max(last["replications"] - last["failures"] - 1, 1)
        bar = np.sqrt(freedom * np.expm1((_SURE * (8 * freedom + 3) / (8 * freedom + 1)) ** 2 / freedom))
        is_sure = bias > np.hypot(bar * last["bias_mcse"], _SURE * last["truth_mcse"])
        return bool(is_sure and (self.entrant.valid is False or bias > _MATERIAL * last["sd"]))


def find_truths(setup: Setup) -> Truths:
    found = []
    for cell in setup.cells:
        truth_of = cache(partial(true_effects, cell.model, sizes=setup.sizes))
        found.append([truth_of(entrant.question, entrant.estimand) for entrant in cell.entrants])
    return found


def score(setup: Setup, truths: Truths, figures: Array) -> tuple[Score, ...]:
    scores = []
    for cell, cell_truths, cell_figures in zip(setup.cells, truths, figures, strict=True):
        for entrant, by_size, own in zip(cell.entrants, cell_truths, cell_figures, strict=True):
            limit = limit_of(cell.model, entrant)
            rows = tuple(
                {"truth": truth.value, **measure(own[k], truth.value, cell_figures[0, k, 0])}
                | {"truth_mcse": truth.monte_carlo_error, "limit": limit}
                for k, truth in enumerate(by_size)
            )
            scores.append(Score(cell, entrant, setup.sizes, own, rows))
    return tuple(scores)
