"""One equation with its posterior draws, and what it gives for other values of its causes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from causal_dag.fitting.baseline import Baseline
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.form import Draws, Form
from causal_dag.fitting.grid import Grid, lagged
from causal_dag.fitting.response import Response, Shapes
from causal_dag.fitting.structure import Specification
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.tables.media import MediaTable


@dataclass(frozen=True, eq=False)
class FittedEquation:
    specification: Specification
    form: Form
    draws: Draws
    from_data: Floats  # For each curve, from 0, where its effect is all prior, to 1.
    # For each channel that only experiments measure, its curve. None of them is a part of the `mean`.
    calibrated: tuple["FittedEquation", ...] = ()

    @property
    def calibrated_channels(self) -> tuple[str, ...]:
        return tuple(each.specification.causes[0] for each in self.calibrated)

    def with_draws(self, kept: Integers) -> Self:
        calibrated = tuple(each.with_draws(kept) for each in self.calibrated)
        return replace(self, draws=self.draws[kept], calibrated=calibrated)

    def mean(
        self, table: MediaTable, grid: Grid, draws: Draws, values: Mapping[str, Floats] | None = None
    ) -> Floats:
        """The outcome on its scale, but for the noise. Shape (draws, units, periods).

        The table has the fitted one's units and first period, and may go on past its last. The nodes in
        ``values`` take those cells, which may differ by draw, in place of the table's.
        """
        values = values or {}
        baseline = Baseline.of(self.form.time_parts, self.form.controls, table, grid)
        mean = baseline.values(draws.baseline) + baseline.departures(draws.departures)
        for position, control in enumerate(self.form.controls):
            if control.node in values:
                moved = values[control.node] - grid.cells(only_column(table, control.node))
                mean += self._slope(position, draws) * lagged(moved, control.lag, 0.0)
        for position, response in enumerate(self.form.responses):
            exposure = values.get(response.node, grid.cells(only_column(table, response.node)))
            mean += self.effects(draws, position, grid.shape[1]) * response(
                draws.shapes[:, position], exposure
            )
        return mean

    def effects(self, draws: Draws, position: int, periods: int) -> Floats:
        """Of a curve's response of one, of shape (draws, units, periods)."""
        return draws.effects[:, position, :, None] * self.form.time_factors(draws, position, periods)

    def residuals(self, table: MediaTable, grid: Grid, draws: Draws) -> Floats:
        """The noise, on the outcome's scale, and zero where there is no row. Shaped as `mean`."""
        outcome = grid.cells(only_column(table, self.specification.outcome))
        noise = self.form.scale.standardised(outcome, draws.power) - self.mean(table, grid, draws)
        return np.asarray(noise * grid.observed)

    @property
    def shrunk_confounders(self) -> tuple[str, ...]:
        """Those whose lags were too many for the table to fit freely."""
        lags = self.specification.lagged_confounders
        return tuple(
            sorted({c.node for c in self.form.controls if c.is_shrunk and Term(c.node, c.lag) in lags})
        )

    def slopes(self, draws: Draws) -> dict[Term, Floats]:
        """Each linear cause's effect on the outcome's scale, of shape (draws, units, 1)."""
        terms = (Term(control.node, control.lag) for control in self.form.controls)
        return {
            term: self._slope(position, draws)
            for position, term in enumerate(terms)
            if term in self.specification.linear_causes
        }

    def echoes(self, draws: Draws) -> dict[int, Floats]:
        """By lag, the share of a change in the outcome that comes back to it. Shape (draws, units)."""
        per_shift = self.form.scale.deviation * self.form.scale.size
        return {
            term.lag: slope[..., 0] * per_shift
            for term, slope in self.slopes(draws).items()
            if term.name == self.specification.outcome
        }

    def _slope(self, position: int, draws: Draws) -> Floats:
        from_end = position - len(self.form.controls)
        own = draws.departures[..., from_end] if draws.departures.size else 0.0
        slope = (draws.baseline[:, from_end, None] + own) / self.form.controls[position].scale
        return np.asarray(slope[..., None])

    def change(
        self,
        values: Mapping[str, Floats],
        observed: Mapping[str, Floats],
        draws: Draws,
        known: dict[str, Floats] | None = None,
    ) -> Floats:
        """In the outcome, where the nodes in ``values`` take those. Shape (draws, units, periods).

        ``known`` keeps the responses to what was observed, for further calls with the same draws.
        """
        shift = self.shift(values, observed, draws, known)
        change = self.form.scale.change(observed[self.specification.outcome], shift, draws.power)
        return echoed(change, self.echoes(draws))

    def shift(
        self,
        values: Mapping[str, Floats],
        observed: Mapping[str, Floats],
        draws: Draws,
        known: dict[str, Floats] | None = None,
    ) -> Floats:
        """The same on the outcome's scale, and before any echo."""
        known = {} if known is None else known
        outcome = self.specification.outcome
        shift = np.zeros((len(draws), *observed[outcome].shape))
        for position, response in enumerate(self.form.responses):
            node = response.node
            if node in values and node in self.specification.causes:
                shapes = draws.shapes[:, position]
                if node not in known:
                    known[node] = response(shapes, observed[node])
                gain = _response_to(values[node], response, shapes)
                gain -= known[node]
                gain *= self.effects(draws, position, shift.shape[-1])
                shift += gain
        for term, slope in self.slopes(draws).items():
            if term.name in values and term.name != outcome:
                shift += slope * lagged(values[term.name] - observed[term.name], term.lag, 0.0)
        return shift


def echoed(change: Floats, echoes: Mapping[int, Floats], is_free: Mask | None = None) -> Floats:
    """Add to each period, in place, what comes back of earlier ones. Only cells that are free can change."""
    for period in range(change.shape[-1]) if echoes else ():
        for lag, echo in echoes.items():
            change[..., period] += echo * change[..., period - lag] if lag <= period else 0.0
        if is_free is not None:
            change[..., period] *= is_free[:, period]
    return change


def _response_to(exposure: Floats, response: Response, shapes: Shapes) -> Floats:
    """A steady exposure, such as none, has a steady response once the carry-over from before has run out."""
    if (exposure != exposure[..., :1]).any():
        return response(shapes, exposure)
    start = response(shapes, exposure[..., : response.max_lag + 1])
    cells = np.empty((*start.shape[:-1], exposure.shape[-1]))
    cells[...] = start[..., -1:]
    cells[..., : start.shape[-1]] = start
    return cells
