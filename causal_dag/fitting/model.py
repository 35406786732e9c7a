"""The fitted equations together, and the one function that gives the outcome under an intervention.

Each node keeps the noise that it had, so its new value is its observed one plus the change in its equation
(Pearl's abduction, action and prediction). The baseline cancels in that change, and only the curves and the
linear causes' slopes are needed. Every figure that a fit reports is a sum of such changes, draw by draw.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.fitting.baseline import Baseline
from causal_dag.fitting.equation import build_equation, only_column
from causal_dag.fitting.form import Draws, Form
from causal_dag.fitting.grid import Grid, lagged
from causal_dag.fitting.sampler import CHAINS, Progress, sample
from causal_dag.fitting.structure import Specification
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, spans
from causal_dag.numerics.blas import one_blas_thread
from causal_dag.scm.interventions import Intervention
from causal_dag.tables.media import MediaTable

_CELLS_IN_A_CHUNK = 50_000  # For speed and memory alone.


@dataclass(frozen=True, eq=False)
class FittedEquation:
    specification: Specification
    form: Form
    draws: Draws
    from_data: Floats  # For each curve, from 0, where its effect is all prior, to 1.

    def mean(self, table: MediaTable, grid: Grid, draws: Draws) -> Floats:
        """The outcome on its scale, but for the noise. Shape (draws, units, periods).

        The table has the fitted one's units and first period, and may go on past its last.
        """
        baseline = Baseline.of(self.form.time_parts, self.form.controls, table, grid)
        mean = baseline.values(draws.baseline) + baseline.departures(draws.departures)
        for position, response in enumerate(self.form.responses):
            exposure = grid.cells(only_column(table, response.node))
            mean += draws.effects[:, position, :, None] * response(draws.shapes[:, position], exposure)
        return mean

    def slopes(self, draws: Draws) -> dict[Term, Floats]:
        """Each linear cause's effect on the outcome's scale, of shape (draws, units, 1)."""
        controls = self.form.controls
        slopes = {}
        for position, control in enumerate(controls, start=-len(controls)):
            term = Term(control.node, control.lag)
            if term in self.specification.linear_causes:
                own = draws.departures[..., position] if draws.departures.size else 0.0
                slopes[term] = ((draws.baseline[:, position, None] + own) / control.scale)[..., None]
        return slopes

    def change(self, values: Mapping[str, Floats], observed: Mapping[str, Floats], draws: Draws) -> Floats:
        """In the outcome, where the nodes in ``values`` take those. Shape (draws, units, periods)."""
        outcome = self.specification.outcome
        shift = np.zeros((len(draws), *observed[outcome].shape))
        for position, response in enumerate(self.form.responses):
            node = response.node
            if node in values and node in self.specification.causes:
                shapes = draws.shapes[:, position]
                gain = response(shapes, values[node]) - response(shapes, observed[node])
                shift += draws.effects[:, position, :, None] * gain
        slopes = self.slopes(draws)
        for term, slope in slopes.items():
            if term.name in values and term.name != outcome:
                shift += slope * lagged(values[term.name] - observed[term.name], term.lag, 0.0)
        change = self.form.scale.change(observed[outcome], shift, draws.power)
        per_shift = self.form.scale.deviation * self.form.scale.size
        echoes = {
            term.lag: slope[..., 0] * per_shift for term, slope in slopes.items() if term.name == outcome
        }
        for period in range(change.shape[-1]) if echoes else ():
            for lag, echo in echoes.items():
                change[..., period] += echo * change[..., period - lag] if lag <= period else 0.0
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

    @cached_property
    def _observed(self) -> dict[str, Floats]:
        nodes = (each.specification.outcome for each in self.equations)
        return self.causes | {node: self.grid.cells(only_column(self.table, node)) for node in nodes}

    @property
    def draws(self) -> int:
        return len(self.equations[-1].draws)

    def changes(self, interventions: Sequence[Intervention], *, direct: bool = False) -> Iterator[Floats]:
        """The outcome's change in every row, in chunks of shape (draws, rows).

        With ``direct``, mediators stay as they were observed.
        """
        *mediators, last = self.equations
        followed = {} if direct else {each.specification.outcome: each for each in mediators}
        stated = {
            node: _intervened(self.causes[node], node, interventions)
            for node in {each.node for each in interventions} - followed.keys()
        }
        for chunk in spans(self.draws, _CELLS_IN_A_CHUNK // self.grid.observed.size):
            values = dict(stated)
            for node, equation in followed.items():
                if values.keys() & equation.specification.causes:
                    change = equation.change(values, self._observed, equation.draws[chunk])
                    values[node] = self.causes[node] + change
                if any(each.node == node for each in interventions):
                    values[node] = _intervened(values.get(node, self.causes[node]), node, interventions)
            yield self.grid.rows(last.change(values, self._observed, last.draws[chunk]))

    def total_change(
        self, interventions: Sequence[Intervention], weights: Floats, *, direct: bool = False
    ) -> Floats:
        """The weighted sum of the rows' changes, of shape (draws, chains)."""
        with one_blas_thread():
            totals = [chunk @ weights for chunk in self.changes(interventions, direct=direct)]
        return np.concatenate(totals).reshape(-1, CHAINS)


def fit_model(
    graph: Graph,
    specifications: Sequence[Specification],
    table: MediaTable,
    draws: int,
    seed: int,
    progress: Progress = iter,
) -> FittedModel:
    """``draws`` is the number over all chains. Each equation has its own priors, and is fitted alone."""
    grid = Grid.of(table.dataset)
    fitted = []
    for position, specification in enumerate(reversed(specifications)):
        equation = build_equation(graph, specification, table, grid)
        with one_blas_thread():
            posterior = sample(equation, draws, np.random.default_rng([seed, position]), progress)
        fitted.append(FittedEquation(specification, equation.form, posterior.draws, posterior.from_data))
    return FittedModel(fitted[::-1], table, grid)


def _intervened(cells: Floats, node: str, interventions: Sequence[Intervention]) -> Floats:
    cells = cells.copy()
    for each in interventions:
        if each.node == node:
            periods = slice(None) if each.periods is None else slice(each.periods.start, each.periods.stop)
            cells[..., periods] = each.applied_to(cells[..., periods])
    return cells
