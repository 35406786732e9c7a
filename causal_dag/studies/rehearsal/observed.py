"""The user's table as the fit sees it: the rows that have every lag, within units, by frequency."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.fft import dct
from scipy.special import fdtrc

from causal_dag.errors import DataError
from causal_dag.estimators.design import Design
from causal_dag.estimators.planning import Plan
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.summary_graph import summary_graph
from causal_dag.numerics.arrays import Floats, run_starts, sum_by
from causal_dag.simulation.clock import Clock
from causal_dag.simulation.structure import unused_name
from causal_dag.studies.rehearsal.central_equation import CentralEquation
from causal_dag.studies.rehearsal.equation_text import DIGITS, figure, spell
from causal_dag.tables.dataset import Dataset, has_predecessor
from causal_dag.tables.holidays import any_holiday

# Judgements, checked together by benchmarks/rehearse_accuracy.py.
_BANDS = 24
_FEWEST_ROWS = 12
_CLEAR_SKEW = 0.7


class FrequencyBands(NamedTuple):
    """Cross-products of some columns in each band of frequencies. Independent rows make one band."""

    grams: Floats
    counts: Floats
    frequencies: Floats

    def pooled(self) -> "FrequencyBands":
        return FrequencyBands(self.grams.sum(axis=0)[None], self.counts.sum()[None], np.zeros(1))


class Regression(NamedTuple):
    """Least squares with first-order autoregressive errors."""

    coefficients: Floats
    residuals: Floats
    rho: float
    squares: float  # Of the innovations.
    residual_df: int


class ObservedData:
    def __init__(
        self, graph: Graph, plan: Plan, dataset: Dataset, central: Mapping[str, CentralEquation]
    ) -> None:
        """``central`` has what the Bayesian fit gives of each equation with a curve or a mediator."""
        self.central = central
        self.graph = graph
        self.dataset = dataset
        self.nodes = [node for node in graph.order if node in dataset.columns and node != graph.unit]
        self.is_series = dataset.period is not None
        lags = [Term(edge.source, edge.lag) for edge in graph.edges if edge.source in dataset.columns]
        design = Design(plan, dataset, [*lags, *plan.added_lags])
        self._design = design
        self.rows = design.rows
        self.unit = np.zeros(self.rows, int) if design.axes.unit is None else design.axes.unit
        self.units = int(self.unit.max(initial=0)) + 1
        self.period = np.zeros(self.rows) if design.axes.period is None else design.axes.period.astype(float)
        self.depth = design.depth
        self.require_rows(0, plan.question.outcome)
        self.lengths = np.bincount(self.unit)

    def require_rows(self, coefficients: int, node: str) -> None:
        needed = coefficients + self.units + _FEWEST_ROWS
        if self.rows < needed:
            raise DataError(
                f"Too few rows: {self.rows:,} usable ones cannot give the equation of '{node}'.",
                f"It takes at least {needed:,}. Add data, or write a model by hand and use 'study'.",
            )

    @property
    def size(self) -> int:
        """As a study counts it: rows, or periods of each unit."""
        return round(self.dataset.rows / max(len(self.dataset.unit_labels), 1))

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.graph, self.graph.nodes)

    def column(self, name: str, lag: int = 0) -> Floats:
        values: Floats = self._design.values(self.dataset, Term(name, lag))[0]
        return values

    def is_log(self, node: str) -> bool:
        return self.central[node].is_log if node in self.central else node in self._log_normal

    def on_scale(self, node: str) -> Floats:
        """The node's column, on the scale on which its causes add up."""
        return np.log(self.column(node)) if self.is_log(node) else self.column(node)

    def of_units(self, values: Floats) -> Floats:
        """From all the table's units to those that have a usable row."""
        if self.dataset.unit is None:
            return values
        name = self.nodes[0]
        marked = replace(self.dataset, columns={name: values[self.dataset.unit][None]})
        return self.by_unit(self._design.values(marked, Term(name))[0])

    def holds_holiday(self, country: str, lag: int) -> Floats:
        """1 where the period ``lag`` before a row's has any holiday, as a model's node of holidays is."""
        return any_holiday(country, self.dataset, lag).take(self.period.astype(np.int64))

    def by_unit(self, values: Floats) -> Floats:
        return sum_by(values, self.unit, self.units) / self.lengths

    def within(self, values: Floats) -> Floats:
        return values - self.by_unit(values)[..., self.unit]

    def varies(self, values: Floats) -> bool:
        return bool(np.abs(self.within(values)).max() > 1e-10 * np.abs(values).max())

    def helper(self, node: str, role: str) -> str:
        """The name of a node that the model needs beside the graph's."""
        return unused_name(
            f"{node}_{role}", {*self.graph.nodes, self.graph.time or "", self.graph.unit or ""}
        )

    def mean(self, node: str) -> str:
        """With enough digits to be small beside the node's spread."""
        values = self.column(node)
        extra = np.log10(max(abs(values.mean()) / values.std(), 1)) if self.varies(values) else 2
        return figure(values.mean(), DIGITS + int(extra))

    def has_unit_levels(self, node: str) -> bool:
        """Whether the units' means differ, as those of a national series do not."""
        means = self.by_unit(self.column(node))
        return not np.allclose(means, means[0], rtol=1e-8, atol=0)

    def centre(self, node: str) -> str:
        return spell(self.helper(node, "level")) if self.has_unit_levels(node) else self.mean(node)

    def autocorrelation(self, values: Floats) -> float:
        """The correlation of neighbouring periods."""
        centred = self.within(values)
        if not self.is_series or not centred.any():
            return 0.0
        return float((centred[1:] * centred[:-1])[self._follows].sum() / (centred @ centred))

    def innovations(self, values: Floats, rho: float) -> Floats:
        """What last period does not predict. A run's first row is scaled to the same variance."""
        centred = self.within(values)
        fresh: Floats = centred * np.sqrt(1 - rho**2)
        fresh[..., 1:] = np.where(self._follows, centred[..., 1:] - rho * centred[..., :-1], fresh[..., 1:])
        return fresh

    def regress(self, values: Floats, columns: Sequence[Floats], rho: float | None = None) -> Regression:
        stacked = self.within(np.array([*columns, values]))
        scale = np.linalg.norm(stacked, axis=1)
        scale[scale == 0] = 1
        used = rho or 0.0
        for remaining in range(3 if rho is None and self.is_series else 0, -1, -1):
            fresh = self.innovations(stacked, used) / scale[:, None]
            gram = fresh @ fresh.T
            slopes, _, rank, _ = np.linalg.lstsq(gram[:-1, :-1], gram[:-1, -1], rcond=1e-11)
            coefficients = slopes * scale[-1] / scale[:-1]
            residuals = stacked[-1] - coefficients @ stacked[:-1]
            used = self.autocorrelation(residuals) if remaining else used
        squares = float((self.innovations(residuals, used) ** 2).sum()) + 1e-16 * scale[-1] ** 2
        return Regression(coefficients, residuals, used, squares, self.rows - self.units - int(rank))

    def p_value(self, values: Floats, fewer: Sequence[Floats], more: Sequence[Floats]) -> float:
        """The p-value of what the columns ``more`` explain beyond the columns ``fewer``."""
        small = self.regress(values, fewer)
        large = self.regress(values, [*fewer, *more])
        added = small.residual_df - large.residual_df
        if added < 1 or large.residual_df < _FEWEST_ROWS:
            return 1.0
        ratio = max(small.squares / large.squares - 1, 0) * large.residual_df / added
        return float(fdtrc(added, large.residual_df, ratio))

    def bands(self, columns: Iterable[Floats]) -> FrequencyBands:
        """Cosines all but remove the dependence between periods. A gap is closed up."""
        stacked = self.within(np.array(list(columns)))
        if not self.is_series:
            return FrequencyBands(
                (stacked @ stacked.T)[None], np.array([self.rows - self.units], float), np.zeros(1)
            )
        starts = run_starts(self.unit)
        waves = []
        angles = []
        for length in np.unique(self.lengths):
            rows = starts[self.lengths == length, None] + np.arange(length)
            waves.append(dct(stacked[:, rows], norm="ortho")[..., 1:].reshape(len(stacked), -1))
            angles.append(np.tile(np.arange(1, length) / length, len(rows)))
        wave = np.hstack(waves)
        angle = np.concatenate(angles)
        band = (np.sqrt(angle) * _BANDS).astype(int)  # Narrower at the slow end, where spectra are steep.
        members = [band == each for each in np.unique(band)]
        return FrequencyBands(
            np.array([wave[:, own] @ wave[:, own].T for own in members]),
            np.array([own.sum() for own in members], float),
            np.array([np.pi * angle[own].mean() for own in members]),
        )

    @cached_property
    def _log_normal(self) -> set[str]:
        """Spend that never rests and has a long tail. If normal, it would sit elsewhere on its curve."""
        curves = (each for equation in self.central.values() for each in equation.curves.items())
        series = summary_graph(self.graph)
        found = set()
        for node in {name for name, curve in curves if curve.family}:
            values = self.column(node)
            parents = {name for name, _ in self.graph.parents(node)}
            if values.min() > 0 and parents.isdisjoint({node, *nx.descendants(series, node)}):
                level = _skew(self.within(values) / self.by_unit(values)[self.unit])
                if level > max(_CLEAR_SKEW, abs(_skew(self.within(np.log(values))))):
                    found.add(node)
        return found

    @cached_property
    def _follows(self) -> np.ndarray:
        return has_predecessor(self.period.astype(np.int64), self.unit)[1:]


def _skew(centred: Floats) -> float:
    return float(np.mean(centred**3) / centred.std() ** 3)
