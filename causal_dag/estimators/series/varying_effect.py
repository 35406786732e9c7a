"""One treatment's part of `auto`'s equation: a varying-coefficient model (Hastie and Tibshirani 1993).

    x * (slope + sum over j of u[j] * modifier[j] + the unit's own slope) + a curve in x

One slope alone would favour the rows in which the treatment varies most. So the other terms are always in
the model, and are shrunk. The curve is three rounded hinges, which level off into lines.

Over a window of lags, x is a fading average of them, and `lag_shapes` shares the slope out among the lags.
"""

from collections.abc import Sequence

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.design import Design
from causal_dag.estimators.series.columns import Shrunk
from causal_dag.estimators.series.flights import Flights
from causal_dag.estimators.series.lag_shapes import lag_shapes
from causal_dag.estimators.series.modifiers import HINGE_WIDTH, Modifier
from causal_dag.graph.notation import Term
from causal_dag.learning.basis import rounded_hinge
from causal_dag.numerics.arrays import Floats, Integers, is_binary
from causal_dag.numerics.mixed_model import MixedFit
from causal_dag.tables.dataset import Dataset

# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
# By what share of itself the effect plausibly changes across a knot, and between units:
_BY_LEVEL = 0.15
_BY_UNIT = 0.2
_KNOTS = np.array([-1.0, 0.0, 1.0])[:, None]  # In standard deviations.


class VaryingEffect:
    """Its columns are the free shapes over the lags, the shrunk shapes, the curve and the modifiers."""

    def __init__(
        self,
        design: Design,
        table: Dataset,
        name: str,
        modifiers: Sequence[Modifier] | None,
        usual: Floats,
        flights: Flights,
    ) -> None:
        """``usual`` is the size of a plausible effect. With None for ``modifiers``, nothing is shrunk."""
        self._design = design
        self._table = table
        self.usual = usual
        self._usual = usual[:, None, None]
        self.name = name
        self.terms = [term for term in design.treatment if term.name == name]
        shapes = lag_shapes([term.lag for term in self.terms], may_shrink=modifiers is not None)
        self._shapes = shapes
        self.free_names = [f"{name}[free {position}]" for position in range(len(shapes.free))]
        series = table.columns[name]
        self.flights = flights
        self._centre = series.mean(axis=1)[:, None, None]
        # The knots stand among the amounts that ran, so the slope at zero is that up to the smallest of them.
        exposure = self._exposure(slice(0, design.rows), 0)
        runs = (flights.runs | ~flights.runs.any(axis=1, keepdims=True))[:, None]
        self._deviation = exposure.std(axis=2, keepdims=True, where=runs) + 1e-150
        middle = exposure.mean(axis=2, keepdims=True, where=runs) / self._deviation
        self._bend = _BY_LEVEL * ~flights.are_brief[:, None, None]
        is_curved = modifiers is not None and not is_binary(design.dataset.columns[name][:1])
        self._knots = middle + (_KNOTS if is_curved else _KNOTS[:0])
        modifiers = modifiers or []
        sizes = [len(shapes.departures), self._knots.shape[1], *(each.count for each in modifiers)]
        ends = np.cumsum([0, *sizes]).tolist()
        self._departures, self._curve, *places = map(slice, ends, ends[1:])
        self._modifiers = list(zip(places, modifiers, strict=True))
        names = [f"{name}[varying {position}]" for position in range(ends[-1])]
        self.shrunk = Shrunk(names, self._shrunk_columns, np.repeat(range(len(sizes)), sizes).tolist())
        self.own = Shrunk([name], lambda span, lag: self.own_slope * self._exposure(span, lag), [0])

    @property
    def own_slope(self) -> Floats:
        """What a unit's own coefficient of one adds to the slope."""
        return np.asarray(_BY_UNIT * self._usual)

    @property
    def profile(self) -> Floats:
        """How the varying part of the effect is shared out among the lags."""
        return self._shapes.profile

    def free_columns(self, span: slice, lag: int) -> Floats:
        return self._mixed_lags(self._shapes.free, span, lag)

    def slopes(self, span: slice, *, only_drawn: bool = False) -> Floats:
        """What each shrunk column gains, row by row, when every lag rises by one. The departures' are 0."""
        steps = self._exposure(span, 0) / self._deviation - self._knots
        block = np.zeros((len(steps), len(self.shrunk.names), span.stop - span.start))
        rounded_hinge(steps, HINGE_WIDTH, block[:, self._curve])
        block[:, self._curve] = self._bend * steps
        for place, modifier in self._modifiers:
            if modifier.is_drawn or not only_drawn:
                block[:, place] = modifier.values(span, 0)
        block *= self._usual
        return block

    def by_lag(self, mean_slopes: Floats, mean_factor: Floats) -> Floats:
        """Each lag's average effect as a sum of the coefficients, of shape (replications, lags, columns).

        ``mean_slopes`` are the averages of `slopes` times a factor, and ``mean_factor`` that of the factor.
        """
        factor = mean_factor[:, None, None]
        shrunk = self.profile[:, None] * mean_slopes[:, None]
        shrunk[..., self._departures] = self._shapes.departures.T * factor * self._usual
        return np.concatenate([self._shapes.free.T * factor, shrunk], axis=2)

    def evident_modifiers(self, z: Floats, least: float) -> list[Note]:
        """Those with a column whose ``z`` is at least this large."""
        named = [(self._curve, Note("estimates.by_level", name=self.name))]
        named += [(place, modifier.note) for place, modifier in self._modifiers]
        return [note for place, note in named if (np.abs(z[place]) > least).any()]

    def curvature(self, fitted: MixedFit, positions: Integers) -> float:
        """Wald's statistic for the curve, in the first replication."""
        of_curve = positions[len(self.free_names) :][self._curve]
        covariance = fitted.variance[0] * fitted.covariance[0][np.ix_(of_curve, of_curve)]
        return float(fitted.shared[0, of_curve] @ np.linalg.pinv(covariance) @ fitted.shared[0, of_curve])

    def _shrunk_columns(self, span: slice, lag: int) -> Floats:
        exposure = self._exposure(span, lag)
        block = np.empty((len(exposure), len(self.shrunk.names), exposure.shape[2]))
        if self._shapes.departures.size:
            block[:, self._departures] = self._mixed_lags(self._shapes.departures, span, lag) * self._usual
        curve = block[:, self._curve]
        np.subtract(exposure / self._deviation, self._knots, out=curve)
        rounded_hinge(curve, HINGE_WIDTH, curve)
        curve *= self._bend * self._deviation * self._usual
        exposure *= self._usual
        for place, modifier in self._modifiers:
            np.multiply(modifier.values(span, lag), exposure, out=block[:, place])
        return block

    def _exposure(self, span: slice, lag: int) -> Floats:
        return self._mixed_lags(self.profile[None], span, lag)

    def _mixed_lags(self, mixes: Floats, span: slice, lag: int) -> Floats:
        lags = [
            self._design.values(self._table, Term(self.name, each.lag + lag), span) for each in self.terms
        ]
        if len(lags) == 1:  # Its only mix is itself.
            return np.asarray(lags[0][:, None] - self._centre)
        return np.asarray(mixes @ (np.stack(lags, axis=1) - self._centre))
