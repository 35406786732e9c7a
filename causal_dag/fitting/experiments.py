"""A graph's experiments, laid on a table: which cells each changed and counted, and from what spend to what.

A test gives only its total change in spend. A table that covers the test holds the spend as it ran, so the
other arm is that spend with the change undone. Where the table does not show the test, the change is applied
to its usual spend.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from causal_dag.errors import DataError, suggest
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.grid import FEWEST_PERIODS, Grid
from causal_dag.fitting.measurements import Contrast, Measurement, Placement, exposure_price
from causal_dag.fitting.period_axis import PeriodAxis
from causal_dag.fitting.unit_effects import RETURN_SCALE
from causal_dag.graph.experiments import Experiment
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.tables.labels import label_key
from causal_dag.tables.media import MediaTable

_LEAST_ERROR = 1e-4  # As a share of the result. Rounding would decide against a smaller one.
# The rest are judgements.
_STAND_IN_ERROR = 0.1  # As a share of the result, where other periods stand in for the test's own.
_LEEWAY = 0.1  # The share by which a stated change may exceed the table's spend, as fees can make it.
_LOG_ODDS_OF_SHOWN = 1.5
_LOG_ODDS_IF_ALL_SPEND = -1.5  # The cut is just what the table has, as if that were the spend withheld.
_CLEAR_EVIDENCE = 5.0
_LEAST_SPEND_NOISE = 0.05
_SHORTEST_FLANK = 4


@dataclass(frozen=True, eq=False)
class PlacedExperiment(Measurement):
    placement: Placement
    start: str  # The first and the last period of the change, as the table would name them.
    end: str
    spend: float  # In the test's cells, with the test and without it.
    control_spend: float
    shared_cells: Mask  # The table's outcomes from which the result came.
    # The periods whose outcome it counted, be they beyond the table. Empty if it rests on other data.
    counted: range


def place_experiments(graph: Graph, table: MediaTable, grid: Grid) -> list[PlacedExperiment]:
    placed = [_Layout(each, graph.outcome or "", table, grid).placed() for each in graph.experiments]
    for (first, one), (second, other) in combinations(zip(graph.experiments, placed, strict=True), 2):
        are_apart = first.units and second.units and {*first.units}.isdisjoint(second.units)
        if first.channel == second.channel and not are_apart and _overlap(one, other):
            raise DataError(
                f"Two experiments on '{first.channel}', from {one.start} and from {other.start}, count the "
                "same periods in the same units.",
                "Keep one. Of two readings of one test, keep the later. If one has data of its own, give it "
                "'in_table: false'.",
            )
    return placed


def _overlap(one: PlacedExperiment, other: PlacedExperiment) -> bool:
    if one.shared_cells.any() and other.shared_cells.any():
        return bool((one.shared_cells & other.shared_cells).any())
    return not {*one.counted}.isdisjoint(other.counted)


class _Layout:
    def __init__(self, experiment: Experiment, outcome: str, table: MediaTable, grid: Grid) -> None:
        self._experiment = experiment
        self._name = f"the experiment on '{experiment.channel}'"
        self._table = table
        self._grid = grid
        self._outcome = grid.cells(only_column(table, outcome))
        self._spend = grid.cells(table.spend[experiment.channel])
        self._exposure = grid.cells(only_column(table, experiment.channel))
        self._has_dates = bool(experiment.start or experiment.end)
        self._is_a_part = bool(experiment.units) and grid.shape[0] == 1 and not table.dataset.unit_labels
        self._axis = PeriodAxis(table.dataset, grid, self._name)

        periods = grid.shape[1]
        self._span = self._axis.span(experiment.start, experiment.end)
        first = self._span.start
        stop = self._span.stop
        until = self._axis.stop(experiment.measured_until) if experiment.measured_until else stop
        if until < stop:
            raise DataError(f"The 'measured_until' of {self._name} comes before its 'end'.")
        if until - first > periods:
            raise DataError(
                f"The table has {periods} periods, and {self._name} spans {until - first}.",
                "Check its dates.",
            )
        self._measured = range(first, until)
        # The nearest periods stand in for any that the table lacks.
        self._offset = min(max(first, 0), periods - (until - first)) - first
        starts = np.full(grid.shape[0], np.inf)
        starts[self._units(experiment.units) if experiment.units else slice(None)] = first
        for unit, start in () if self._is_a_part else experiment.later_starts:
            starts[self._units([unit])] = max(self._axis.span(start, experiment.end).start, first)
        period = np.arange(periods)
        self._tested_cells = (period >= starts[:, None]) & (period < until)
        has_begun = period - self._offset >= starts[:, None]
        self._changed = has_begun & (period - self._offset < stop)
        self._counted = has_begun & (period - self._offset < until)
        self._usual = self._usual_spend()

    def placed(self) -> PlacedExperiment:
        experiment = self._experiment
        share = self._share()
        placement = self._placement()
        if experiment.spend_change is None:
            value = experiment.roas
            treated, control, weights = self._for_a_roas(placement)
        else:
            value = experiment.lift
            treated, control = self._for_a_lift(experiment.spend_change, share, placement)
            weights = np.where(self._counted, share, 0.0)
        assert value is not None
        # A ROAS is against no exposure, be it one that cost nothing.
        is_off = self._changed & (experiment.roas is not None)
        # A few units' return is not quite that of all, nor is one period's that of another.
        of_units = RETURN_SCALE / math.sqrt(len(experiment.units)) if self._is_a_part else 0.0
        mismatch = math.hypot(of_units, _STAND_IN_ERROR * (placement == "outside"), _LEAST_ERROR)
        shared_cells = self._shared_cells(placement)
        has_other_data = experiment.in_table is False or (
            placement in ("whole", "shown") and not shared_cells.any()
        )
        return PlacedExperiment(
            contrast=Contrast(
                experiment.channel, self._bought(treated), self._bought(control) * ~is_off, weights
            ),
            value=value,
            std_error=math.hypot(experiment.std_error, mismatch * value),
            placement=placement,
            start=self._axis.label(self._span[0]),
            end=self._axis.label(self._span[-1]),
            spend=share * float(treated[self._changed].sum()),
            control_spend=share * float(control[self._changed].sum()),
            shared_cells=shared_cells,
            counted=range(0) if has_other_data else self._measured,
        )

    def _units(self, names: Sequence[str]) -> list[int]:
        if self._is_a_part:
            return [0]
        labels = self._table.dataset.unit_labels
        positions = {label_key(name): position for position, name in enumerate(labels)}
        for name in names:
            if label_key(name) not in positions:
                raise DataError(
                    f"The table has no unit '{name}', which {self._name} names.", suggest(name, labels)
                )
        return [positions[label_key(name)] for name in names]

    def _share(self) -> float:
        """Where the table is one total, the tested units are a smaller copy of it, by their outcome."""
        observed = self._experiment.observed
        if not self._is_a_part or self._experiment.roas is not None:
            return 1.0
        if observed is None:
            raise DataError(
                f"The table has no units, but {self._name} ran in only some.",
                "Add 'observed', their total outcome in the test, which gives their share of the table. If "
                "the table is of those units alone, remove 'units'.",
            )
        total = float(self._outcome[self._counted].sum())
        if not 0 < observed <= total * (1 + _LEEWAY):
            raise DataError(
                f"The units of {self._name} had an outcome of {observed:,.0f}, but the whole table has "
                f"{total:,.0f} in those periods.",
                "Check that both are in the same units of measure.",
            )
        return min(observed / total, 1.0)

    def _usual_spend(self) -> Floats:
        """Each unit's mean in the nearest year of periods outside the test, of shape (units, 1)."""
        grid = self._grid
        distance = np.abs(np.arange(grid.shape[1]) - np.mean(self._span) - self._offset)
        distance[self._tested_cells.any(axis=0)] = np.inf
        nearest = np.argsort(distance, kind="stable")[: math.ceil(grid.periods_per_year)]
        usual = self._spend[:, nearest].clip(0).mean(axis=1, keepdims=True)
        if (usual * self._changed).any():
            return np.asarray(usual)
        return np.asarray(np.abs(self._outcome).mean(axis=1, keepdims=True) * _LEAST_ERROR**2)

    def _placement(self) -> Placement:
        experiment = self._experiment
        change = experiment.spend_change
        if self._offset:
            return "outside"
        if change is None:
            return "shown" if self._has_dates else "whole"
        spend = float(self._spend[self._changed].clip(0).sum())
        can_be_shown = change <= spend * (1 + _LEEWAY)
        if experiment.in_table and not can_be_shown:
            raise DataError(
                f"The spend_change of {self._name} is {change:,.0f}, but the table has only {spend:,.0f} of "
                "spend in its periods and units.",
                "Check its dates, and that the change is a total in the table's currency.",
            )
        if experiment.in_table is not None:
            return "shown" if experiment.in_table else "not shown"
        is_harm = change * (experiment.lift or 0) < 0
        if (change > 0 or is_harm) and self._evidence_of(-change) > _CLEAR_EVIDENCE:
            raise DataError(
                f"The spend_change of {self._name} is {change:,.0f}, but the table's spend "
                f"{'falls' if change > 0 else 'rises'} in its periods.",
                "Spend that was withheld is negative, as are the sales that were lost with it. If the signs "
                "are right, add 'in_table: false'.",
            )
        if not can_be_shown:
            return "not shown"
        prior = _LOG_ODDS_IF_ALL_SPEND if math.isclose(spend, -change, rel_tol=0.005) else _LOG_ODDS_OF_SHOWN
        must_be_shown = self._is_a_part or -change > spend * (1 + _LEEWAY)
        return "shown" if must_be_shown or prior + self._evidence_of(change) >= 0 else "not shown"

    def _evidence_of(self, change: float) -> float:
        """The log likelihood ratio that the test's spend differs from that around it by this, and not 0."""
        series = self._spend[self._changed.any(axis=1)].sum(axis=0)
        length = len(self._span)
        flank = max(length, _SHORTEST_FLANK)

        def excess(first: int) -> float:
            around = np.r_[series[max(first - flank, 0) : first], series[first + length :][:flank]]
            return float(series[first : first + length].sum() - length * around.mean())

        others = [k for k in range(len(series) - length + 1) if abs(k - self._span.start) >= length + flank]
        if not others:
            return 0.0
        variance = np.mean(np.square([*map(excess, others)])) + (_LEAST_SPEND_NOISE * change) ** 2
        found = excess(self._span.start)
        return float((found**2 - (found - change) ** 2) / variance) / 2

    def _for_a_roas(self, placement: Placement) -> tuple[Floats, Floats, Floats]:
        treated = self._steady() if placement == "outside" else self._spend
        has_row = self._grid.observed
        spend = float(treated[self._changed & has_row].sum())
        if spend <= 0:
            raise DataError(
                f"There is a ROAS for {self._name}, but the table has no spend in its periods and units.",
                "For a test that went dark, give its 'lift' and its 'spend_change'.",
            )
        weights = self._grid.cells(self._table.value) * (self._counted & has_row) / spend
        return treated, treated * ~self._changed, weights

    def _for_a_lift(self, change: float, share: float, placement: Placement) -> tuple[Floats, Floats]:
        control = self._steady() if placement == "outside" else self._spend
        if placement == "shown":
            control = self._moved(self._spend, -change)
            if share == 1:
                return self._spend, control
        # There was at least as much to cut.
        control = self._moved(control, max(-change / share - control[self._changed].sum(), 0))
        return self._moved(control, change / share), control

    def _steady(self) -> Floats:
        return np.asarray(np.where(self._changed.any(axis=1, keepdims=True), self._usual, self._spend))

    def _moved(self, spend: Floats, change: float) -> Floats:
        """In proportion to the spend that is there. What goes beyond doubling it is spread evenly in time."""
        present = spend.clip(0) * self._changed
        total = present.sum()
        in_proportion = np.clip(change / total, -1, 1) if total else 0.0
        even = self._usual * self._changed
        return np.asarray(spend + in_proportion * present + max(change - total, 0) * even / even.sum())

    def _bought(self, spend: Floats) -> Floats:
        """The exposure that goes with this spend."""
        price = self._grid.cells(exposure_price(self._table, self._grid, self._experiment.channel))
        exposure = self._exposure + (spend - self._spend) / price
        return np.asarray(np.where(spend == self._spend, exposure, exposure.clip(0)))

    def _shared_cells(self, placement: Placement) -> Mask:
        nothing = np.zeros(self._grid.shape, bool)
        if placement in ("whole", "not shown") or self._experiment.in_table is False:
            return nothing
        if (self._grid.observed & ~self._tested_cells).any(axis=0).sum() >= FEWEST_PERIODS:
            return np.asarray(self._tested_cells & self._grid.observed)
        if self._experiment.roas is not None:  # So long a study came from other data than the table.
            return nothing
        raise DataError(
            f"Under {FEWEST_PERIODS} periods of the table lie outside {self._name}, and those inside it must "
            "not count twice.",
            "Add earlier periods. If the test did not use this table, give its 'roas' with no dates.",
        )
