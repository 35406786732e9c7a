"""The best curves for one chunk of replications, and intervals for what follows from them."""

from functools import cached_property

import numpy as np

from causal_dag.estimators.curve_model import CurveModel
from causal_dag.estimators.linear import spread_of
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.curves import Profile, gradients, invert, settle, solve_linear, tangent
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import Spread


class CurveFit:
    def __init__(self, model: CurveModel, starts: Floats | None = None) -> None:
        """``starts`` has shape (replications, starts, shapes)."""
        self.model, design = model, model.design
        self._each = each = np.arange(model.chunk.replications)
        if starts is None:
            starts = np.broadcast_to(model.starts, (len(each), *model.starts.shape))
        self._leverage = np.einsum("rkn,rkn->rn", model.basis, model.basis)
        parameters = len(model.names) + starts.shape[2] + design.effects.count
        self._df = design.rows - parameters - self._leverage.sum(axis=1).round()
        owner = each.repeat(starts.shape[1])
        self._optima, scores = settle(model, starts.reshape(len(owner), -1), owner, self._df[owner])
        self._choices = np.arange(len(owner)).reshape(len(each), -1)
        self.optima: Floats = self._optima.at[self._choices]
        self.best = self._optima.take(self._choices[each, scores.reshape(len(each), -1).argmin(axis=1)])
        self.coefficients, _, self._misfit = solve_linear(self.best)
        self._variance = self._misfit / self._df

    @cached_property
    def columns(self) -> Floats:
        """At the best shapes, with the controls taken out: regressors, the outcome, then derivatives."""
        return self.model.columns(self.best.at, self._each)[0]

    def figures(self, wanted: Integers) -> tuple[Floats, str]:
        """Value, standard error, low and high, of shape (4, replications, wanted); and the errors' name.

        Robust errors of the tangent problem say how much worse a fit may be and still count as good.
        """
        model, variance = self.model, self._variance
        spread, squares, errors = self._spread(gradients(self.best, self.coefficients)[:, wanted])
        least = self._misfit + variance * model.shapes.penalty(self.best.at)
        limit = least[:, None] + np.where(squares > 0, spread.margin**2 / squares, 0)
        owner = self._each.repeat(2 * len(wanted))
        signs = np.eye(self.best.loadings.shape[1])[wanted, None] * np.array([[-1.0], [1.0]])
        signs = np.tile(signs.reshape(2 * len(wanted), -1), (len(self._each), 1))
        profile = Profile(model, signs, limit.ravel().repeat(2), variance[owner])
        ends = profile.reach(self._optima, self._choices[owner], owner).reshape(-1, len(wanted), 2)
        value = np.matvec(self.best.loadings[:, wanted], self.coefficients)
        low, high = np.minimum(-ends[..., 0], value), np.maximum(ends[..., 1], value)
        failed = np.where(np.isfinite(limit), 0, np.nan)
        ratio = np.where(spread.margin > 0, spread.std_error / spread.margin, 0)
        return np.array([value, (high - low) / 2 * ratio, low, high]) + failed, errors

    def shape_ranges(self) -> Floats:
        """The first replication's shapes, with delta-method ends cut off at the bounds: (3, shapes)."""
        at, shapes = self.best.at[0], self.model.shapes
        if not len(at):
            return np.empty((3, 0))
        margin = self._spread(np.eye(len(self.model.names) + len(at))[None, -len(at) :], pulled=True)[
            0
        ].margin
        return np.clip([at, at - margin[0], at + margin[0]], shapes.low, shapes.high)

    def _spread(self, gradient: Floats, pulled: bool = False) -> tuple[Spread, Floats, str]:
        """The errors of the tangent problem, and each estimate's sum of squared weights."""
        local = tangent(self.model, self.best, self.coefficients, self._variance)
        rows = local.jacobian @ self.columns
        inverse = invert(local.curvature)
        duals = inverse @ rows
        leverage = self._leverage + np.einsum("rkn,rkn->rn", duals, rows) + self.model.design.effects.leverage
        weights = gradient @ duals
        influence = Influence(weights, np.vecmat(local.residual, self.columns), leverage, self._df)
        squares = np.vecdot(weights, weights)
        spread, errors = spread_of(self.model.design, influence)
        if pulled:  # What only the pull to the centre decides is unknown, not certain.
            widening = np.sqrt(np.vecdot(gradient @ inverse, gradient) / squares)
            spread = Spread(spread.std_error * widening, spread.margin * widening)
        return spread, squares, errors
