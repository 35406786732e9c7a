"""The fitted equations together, and the one function that gives the outcome under an intervention.

Each node keeps the noise that it had, so its new value is its observed one plus the change in its equation
(Pearl's abduction, action and prediction). The baseline cancels in that change, and only the curves and the
linear causes' slopes are needed. Every figure that a fit reports is a sum of such changes, draw by draw.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from causal_dag.fitting.equation import only_column
from causal_dag.fitting.fitted_equation import FittedEquation
from causal_dag.fitting.form import Draws
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.measurements import Contrast, Placement
from causal_dag.fitting.sampler import CHAINS
from causal_dag.numerics.arrays import Floats, spans
from causal_dag.numerics.blas import one_blas_thread
from causal_dag.scm.interventions import Intervention
from causal_dag.tables.media import MediaTable

# For speed and memory alone.
_CELLS_IN_A_CHUNK = 50_000
_FEWEST_CHUNKS_FOR_THREADS = 16

Answer = TypeVar("Answer")
# For each equation, the responses to what was observed.
Known = dict[FittedEquation, dict[str, Floats]]


@dataclass(frozen=True)
class Scenario:
    interventions: Sequence[Intervention]
    direct: bool = False  # Whether mediators stay as they were observed.


@dataclass(frozen=True, eq=False)
class FittedExperiment:
    """An experiment as the fit read it, in the terms of a `PlacedExperiment`, with draws of its contrast."""

    channel: str
    value: float
    std_error: float
    placement: Placement
    start: str
    end: str
    spend: float
    control_spend: float
    rows_left_out: int
    fitted: Floats
    table_alone: Floats | None  # From a fit with no experiment. None where that cannot tell.


@dataclass(frozen=True, eq=False)
class FittedModel:
    equations: Sequence[FittedEquation]  # Causes before their effects, so the outcome's is last.
    table: MediaTable
    grid: Grid
    experiments: tuple[FittedExperiment, ...] = ()  # In the graph's order.

    @property
    def with_calibrated(self) -> tuple[FittedEquation, ...]:
        """The equations, and then the calibrated channels' curves."""
        return (*self.equations, *self.equations[-1].calibrated)

    @cached_property
    def causes(self) -> dict[str, Floats]:
        """The observed cells of each node that may be intervened on."""
        nodes = (node for each in self.with_calibrated for node in each.specification.causes)
        return {node: self.grid.cells(only_column(self.table, node)) for node in nodes}

    @cached_property
    def observed(self) -> dict[str, Floats]:
        nodes = (each.specification.outcome for each in self.equations)
        return self.causes | {node: self.grid.cells(only_column(self.table, node)) for node in nodes}

    @property
    def draws(self) -> int:
        return len(self.equations[-1].draws)

    def thinned(self, most: int) -> Self:
        """With about ``most`` draws at most, evenly spaced in each chain."""
        length = self.draws // CHAINS
        steps = np.linspace(0, length - 1, min(max(most // CHAINS, 1), length)).round().astype(int)
        kept = (CHAINS * steps[:, None] + np.arange(CHAINS)).ravel()
        if len(kept) == self.draws:
            return self
        return replace(self, equations=[each.with_draws(kept) for each in self.equations])

    def total_change(self, interventions: Sequence[Intervention], weights: Floats) -> Floats:
        """The weighted sum of the rows' changes, of shape (draws, chains)."""
        return np.asarray(self.total_changes([Scenario(interventions)], weights)[0])

    def total_changes(self, scenarios: Sequence[Scenario], weights: Floats) -> Floats:
        """As `total_change`, for several at less cost. Shape (scenarios, draws, chains)."""
        return np.reshape(self.unit_totals(scenarios, weights).sum(axis=-1), (len(scenarios), -1, CHAINS))

    def unit_totals(self, scenarios: Sequence[Scenario], weights: Floats) -> Floats:
        """Each unit's weighted sum of its rows' changes. Shape (scenarios, draws, units)."""
        cells = np.zeros(self.grid.shape)
        cells[self.grid.unit, self.grid.period] = weights

        def totals(chunk: slice) -> Floats:
            return np.array(
                [np.einsum("dgt,gt->dg", each, cells) for each in self._changes(scenarios, chunk)]
            )

        return np.concatenate(list(self._by_chunk(totals)), axis=1)

    def contrast(self, contrast: Contrast) -> Floats:
        """Its draws, of shape (draws,)."""
        arms = contrast.arms(self.causes[contrast.channel])
        scenarios = [Scenario([arm]) for _, arm in arms]

        def totals(chunk: slice) -> Floats:
            changes = zip(arms, self._changes(scenarios, chunk), strict=True)
            total: Floats = np.sum(
                [sign * np.tensordot(each, contrast.weights) for (sign, _), each in changes], axis=0
            )
            return total

        return np.concatenate(list(self._by_chunk(totals)))

    def mean_changes(self, scenarios: Sequence[Scenario]) -> Floats:
        """The posterior mean of each row's change, of shape (scenarios, rows)."""

        def sums(chunk: slice) -> Floats:
            return np.array([change.sum(axis=0) for change in self._changes(scenarios, chunk)])

        return self.grid.rows(np.asarray(sum(self._by_chunk(sums)))) / self.draws

    def chunks(self, grid: Grid) -> list[slice]:
        """Of the draws, so that an array of their cells on this grid stays small."""
        return spans(self.draws, _CELLS_IN_A_CHUNK // grid.observed.size)

    def _by_chunk(self, work: Callable[[slice], Answer]) -> Iterator[Answer]:
        """In the order of the draws, so that threads change no number."""
        chunks = self.chunks(self.grid)
        with one_blas_thread():
            if len(chunks) < _FEWEST_CHUNKS_FOR_THREADS:
                yield from map(work, chunks)
                return
            with ThreadPoolExecutor(min(os.cpu_count() or 1, CHAINS)) as pool:
                yield from pool.map(work, chunks)

    def values_under(
        self, scenario: Scenario, draws: Mapping[FittedEquation, Draws], known: Known
    ) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """The cells of each node that a scenario moves; and of those with an equation, what it alone gives.

        ``draws`` are those of the mediators' equations that the scenario reaches.
        """
        interventions = scenario.interventions
        calibrated = self.equations[-1].calibrated_channels
        equations = {each.specification.outcome: each for each in self.equations[:-1]}
        followed = {
            node: each for node, each in equations.items() if node in calibrated or not scenario.direct
        }
        values = {
            node: intervened(self.causes[node], node, interventions)
            for node in {each.node for each in interventions} - followed.keys()
        }
        natural = {}
        for node, equation in followed.items():
            if values.keys() & equation.specification.causes:
                change = equation.change(
                    values, self.observed, draws[equation], known.setdefault(equation, {})
                )
                natural[node] = self.observed[node] + change
                values[node] = self.causes[node] if scenario.direct else natural[node]
            if any(each.node == node for each in interventions):
                values[node] = intervened(values.get(node, self.causes[node]), node, interventions)
        return values, natural

    def _changes(self, scenarios: Sequence[Scenario], chunk: slice) -> Iterator[Floats]:
        """For each scenario, the outcome's change in some draws. Shape (draws, units, periods)."""
        last = self.equations[-1]
        draws = {each: each.draws[chunk] for each in self.with_calibrated}
        known: Known = {each: {} for each in self.with_calibrated}
        for scenario in scenarios:
            values, natural = self.values_under(scenario, draws, known)
            change = last.change(values, self.observed, draws[last], known[last])
            for curve, node in zip(last.calibrated, last.calibrated_channels, strict=True):
                # What its causes do through this channel is in their own curves already.
                if node in values and values[node] is not natural.get(node):
                    change += curve.change(values, self.observed, draws[curve], known[curve])
                    if node in natural:
                        change -= curve.change(natural, self.observed, draws[curve], known[curve])
                    # And its own curve holds what it does through the nodes that it drives.
                    if self.driven_by(node):
                        change -= self._followed_from(node, values, draws, known)
                        unset = values | {node: natural.get(node, self.observed[node])}
                        change += self._followed_from(node, unset, draws, known)
            yield change

    def driven_by(self, node: str) -> set[str]:
        """The mediators and channels whose equations follow this node, be it through others."""
        reached = {node}
        for each in self.equations[:-1]:
            if not reached.isdisjoint(each.specification.causes):
                reached.add(each.specification.outcome)
        return reached - {node}

    def _followed_from(
        self, node: str, values: Mapping[str, Floats], draws: Mapping[FittedEquation, Draws], known: Known
    ) -> Floats:
        """The change in the outcome's equation, where all that the node drives follows the other values."""
        *mediators, last = self.equations
        driven = self.driven_by(node)
        followed = {name: cells for name, cells in values.items() if name not in driven}
        for each in mediators:
            if (name := each.specification.outcome) in driven:
                change = each.change(followed, self.observed, draws[each], known[each])
                followed[name] = self.observed[name] + change
        return last.change(followed, self.observed, draws[last], known[last])


def intervened(cells: Floats, node: str, interventions: Sequence[Intervention]) -> Floats:
    cells = cells.copy()
    for each in interventions:
        if each.node == node:
            periods = slice(None) if each.periods is None else slice(each.periods.start, each.periods.stop)
            cells[..., periods] = each.applied_to(cells[..., periods])
    return cells
