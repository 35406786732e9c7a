"""The fitted equations together, and the one function that gives the outcome under an intervention.

Each node keeps the noise that it had, so its new value is its observed one plus the change in its equation
(Pearl's abduction, action and prediction). The baseline cancels in that change, and only the curves and the
mediators' slopes are needed. Every figure that a fit reports is a sum of such changes, draw by draw.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.fitting.equation import Equation, build_equation, only_column
from causal_dag.fitting.grid import Grid, lagged
from causal_dag.fitting.sampler import Posterior, sample
from causal_dag.fitting.structure import Specification
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats, spans
from causal_dag.scm.interventions import Intervention
from causal_dag.tables.media import MediaTable

CHAINS = 4  # As Vehtari et al. (2021) advise for R-hat.
_WARM_UP = 150  # Sweeps. benchmarks/mmm_recovery.py reports R-hat.
_CELLS_IN_A_CHUNK = 200_000  # For speed and memory alone.


@dataclass(frozen=True, eq=False)
class FittedEquation:
    specification: Specification
    equation: Equation
    posterior: Posterior

    def change(self, values: Mapping[str, Floats], observed: Mapping[str, Floats], draws: slice) -> Floats:
        """In the outcome, where the nodes in ``values`` take those. Shape (draws, units, periods)."""
        posterior = self.posterior
        scores, effects, slopes = (
            each.reshape(each.shape[0] * each.shape[1], *each.shape[2:])[draws]
            for each in (posterior.scores, posterior.effects, posterior.slopes)
        )
        change = np.zeros((len(scores), *self.equation.observed.shape))
        for position, node in enumerate(self.specification.curves):
            if node in values and node in self.specification.causes:
                response = self.equation.responses[position]
                gain = response(scores[:, position], values[node]) - response(scores[:, position])
                change += effects[:, position, :, None] * gain
        for position, term in enumerate(self.specification.linear_causes):
            if term.name in values:
                change += slopes[:, position, :, None] * lagged(
                    values[term.name] - observed[term.name], term.lag, 0.0
                )
        return change


@dataclass(frozen=True, eq=False)
class FittedModel:
    equations: Sequence[FittedEquation]  # Causes before their effects, so the outcome's is last.
    table: MediaTable
    grid: Grid

    @cached_property
    def causes(self) -> dict[str, Floats]:
        """The observed cells of each node that may be intervened on."""
        nodes = (node for each in self.equations for node in each.specification.causes)
        return {node: self.grid.cells(only_column(self.table, node)) for node in nodes}

    def changes(self, interventions: Sequence[Intervention], *, direct: bool = False) -> Iterator[Floats]:
        """The outcome's change in every row, in chunks of shape (draws, rows).

        With ``direct``, mediators stay as they were observed.
        """
        *mediators, last = self.equations
        followed = {} if direct else {each.specification.outcome: each for each in mediators}
        step = max(_CELLS_IN_A_CHUNK // self.grid.observed.size, 1)
        for draws in spans(last.posterior.rho.size, step):
            values = {
                node: _intervened(self.causes[node], node, interventions)
                for node in {each.node for each in interventions} - followed.keys()
            }
            for node, equation in followed.items():
                if values.keys() & equation.specification.causes:
                    values[node] = self.causes[node] + equation.change(values, self.causes, draws)
                if any(each.node == node for each in interventions):
                    values[node] = _intervened(values.get(node, self.causes[node]), node, interventions)
            yield self.grid.rows(last.change(values, self.causes, draws))

    def total_change(
        self, interventions: Sequence[Intervention], weights: Floats, *, direct: bool = False
    ) -> Floats:
        """The weighted sum of the rows' changes, of shape (draws, chains)."""
        totals = [chunk @ weights for chunk in self.changes(interventions, direct=direct)]
        return np.concatenate(totals).reshape(-1, CHAINS)


def fit_model(
    graph: Graph,
    specifications: Sequence[Specification],
    table: MediaTable,
    draws: int,
    seed: int,
    progress: Callable[[range], Iterable[int]],
) -> FittedModel:
    """``draws`` is the number over all chains. Each equation has its own priors, and is fitted alone."""
    grid = Grid.of(table.dataset)
    fitted = []
    for position, specification in enumerate(reversed(specifications)):
        equation = build_equation(graph, specification, table, grid)
        rng = np.random.default_rng([seed, position])
        posterior = sample(equation, CHAINS, _WARM_UP, -(-draws // CHAINS), rng, progress)
        fitted.append(FittedEquation(specification, equation, posterior))
    return FittedModel(fitted[::-1], table, grid)


def _intervened(cells: Floats, node: str, interventions: Sequence[Intervention]) -> Floats:
    cells = cells.copy()
    for each in interventions:
        if each.node == node:
            periods = slice(None) if each.periods is None else slice(each.periods.start, each.periods.stop)
            cells[..., periods] = each.applied_to(cells[..., periods])
    return cells
