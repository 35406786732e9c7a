"""The best curves for one chunk of replications, and intervals for what follows from them."""

from functools import cached_property

import numpy as np

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.estimators.curves.model import CurveModel
from causal_dag.estimators.regression.linear_fit import design_errors
from causal_dag.numerics.arrays import Floats, Integers, reciprocal, sum_by
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.nonlinear_least_squares import (
    Profile,
    gradients,
    invert,
    settle,
    solve_linear,
    tangent,
)
from causal_dag.numerics.variances import Axes, StandardErrors, period_ranks, standard_errors

# For each shape searched. Set by simulation, so that a channel with no effect is cleared 95% of the time.
# test_intervals_hold_under_persistent_confounding, in tests/estimators/test_curves.py, checks it.
_SEARCH_COST = 0.35
_MOST_PERSISTENCE = 0.95  # A judgement, which keeps the factor 1 / (1 - persistence) bounded.


class CurveFit:
    def __init__(self, model: CurveModel, starts: Floats | None = None) -> None:
        """``starts`` has shape (replications, starts, shapes)."""
        self.model = model
        design = model.design
        each = np.arange(model.chunk.replications)
        self._each = each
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
        self.coefficients, self._inverse, self._misfit = solve_linear(self.best)
        self._variance = self._misfit / self._df

    @cached_property
    def columns(self) -> Floats:
        """At the best shapes, with the controls taken out: regressors, the outcome, then derivatives."""
        return self.model.columns(self.best.at, self._each)[0]

    def figures(self, wanted: Integers) -> tuple[Floats, str]:
        """Value, standard error, low and high, of shape (4, replications, wanted); and the errors' name.

        The standard error restates the width of the 95% interval, whatever level is asked for.
        """
        linear, squares, learnt, errors = self._standard_errors(
            gradients(self.best, self.coefficients)[:, wanted]
        )
        value, low, high = self._profile(wanted, linear, squares, learnt, DEFAULT_LEVEL)
        std_error = (high - low) / 2 * np.where(linear.margin() > 0, linear.std_error / linear.margin(), 0)
        level = self.model.design.plan.options.level
        if level != DEFAULT_LEVEL:
            _, low, high = self._profile(wanted, linear, squares, learnt, level)
        return np.array([value, std_error, low, high]), errors

    def intervals(self, wanted: Integers, level: float) -> Floats:
        """Value, low and high, of shape (3, replications, wanted)."""
        linear, squares, learnt, _ = self._standard_errors(gradients(self.best, self.coefficients)[:, wanted])
        return self._profile(wanted, linear, squares, learnt, level)

    def _profile(
        self, wanted: Integers, linear: StandardErrors, squares: Floats, learnt: Floats, level: float
    ) -> Floats:
        """Robust errors of the tangent problem say how much worse a fit may be and still count as good."""
        model = self.model
        variance = self._variance
        robust = np.where(squares > 0, linear.margin(level) ** 2 / squares, 0)
        usual = np.where(squares > 0, linear.margin(DEFAULT_LEVEL) ** 2 / squares, 0)
        # The search acts like further degrees of freedom, which raise a chi-squared quantile by about a
        # multiple of its square root. A plain multiple of the quantile would be too little at low levels.
        allowance = robust + np.sqrt(robust * usual) * self._search_excess(usual, learnt, wanted)
        limit = (self._misfit + variance * model.shapes.penalty(self.best.at))[:, None] + allowance
        owner = self._each.repeat(2 * len(wanted))
        signs = np.eye(self.best.loadings.shape[1])[wanted, None] * np.array([[-1.0], [1.0]])
        signs = np.tile(signs.reshape(2 * len(wanted), -1), (len(self._each), 1))
        profile = Profile(model, signs, limit.ravel().repeat(2), variance[owner])
        ends = profile.reach(self._optima, self._choices[owner], owner).reshape(-1, len(wanted), 2)
        value = np.matvec(self.best.loadings[:, wanted], self.coefficients)
        effects = model.row_effects(self.best.at, self.coefficients, wanted)
        averaging = _averaging_margin(effects, model.design.axes, level)
        low = value - np.hypot(np.maximum(value + ends[..., 0], 0), averaging)
        high = value + np.hypot(np.maximum(ends[..., 1] - value, 0), averaging)
        failed = np.where(np.isfinite(limit), 0, np.nan)
        figures: Floats = np.array([value, low, high]) + failed
        return figures

    def shape_ranges(self) -> Floats:
        """The first replication's shapes, with delta-method ends cut off at the bounds: (3, shapes)."""
        at = self.best.at[0]
        shapes = self.model.shapes
        if not len(at):
            return np.empty((3, 0))
        linear, _, learnt, _ = self._standard_errors(
            np.eye(len(self.model.names) + len(at))[None, -len(at) :]
        )
        level = self.model.design.plan.options.level
        margin = np.nan_to_num(linear.margin(level) / np.sqrt(learnt), nan=np.inf)[0]
        ranges: Floats = np.clip([at, at - margin, at + margin], shapes.low, shapes.high)
        return ranges

    def _search_excess(self, robust: Floats, learnt: Floats, wanted: Integers) -> Floats:
        """The share by which the 95% allowance exceeds ``robust``, which is right for a linear problem.

        A search over shapes that the data hardly pin down finds a spurious gain (Davies 1977). So the
        allowance grows where the effect is faint, or a figure rests on such shapes (Andrews and Cheng 2012).
        """
        shapes = np.zeros(len(self.model.names))
        shapes[: len(self.model.channels)] = [len(channel.free) for channel in self.model.channels]
        excess = _SEARCH_COST * shapes * (self.best.loadings[:, wanted] != 0)
        explained = self.coefficients**2 / self._inverse.diagonal(0, 1, 2)
        faintness = np.fmin((1 + excess) * robust[..., None] / explained[:, None], 1) ** 2
        largest: Floats = (excess * np.fmax(faintness, 1 - learnt[..., None])).max(axis=2)
        return largest

    def _standard_errors(self, gradient: Floats) -> tuple[StandardErrors, Floats, Floats, str]:
        """The errors of the tangent problem and, for each estimate, the sum of its squared weights and the
        share of its precision that comes from the data rather than from the penalty on the shapes."""
        design = self.model.design
        local = tangent(self.model, self.best, self.coefficients, self._variance)
        rows = local.jacobian @ self.columns
        inverse = invert(local.curvature)
        duals = inverse @ rows
        leverage = self._leverage + np.einsum("rkn,rkn->rn", duals, rows) + design.effects.leverage
        weights = gradient @ duals
        influence = Influence(weights, np.vecmat(local.residual, self.columns), leverage, self._df)
        squares = np.vecdot(weights, weights)
        linear, errors = design_errors(design, influence, design.layout.persists)
        return linear, squares, squares / np.vecdot(gradient @ inverse, gradient), errors


def _averaging_margin(effects: Floats, axes: Axes, level: float) -> Floats:
    """On a curve the effect differs by row, so other periods of the same units would give another average.

    Carried spend changes slowly, so its persistence is taken out first (Andrews and Monahan 1992).
    """
    shares = effects.reshape(-1, effects.shape[2]) / effects.shape[2]
    shares -= shares.mean(axis=1, keepdims=True)
    if axes.period is not None:
        ranks = period_ranks(axes.period)
        shares = sum_by(shares, ranks, int(ranks.max()) + 1)
        squares = np.vecdot(shares, shares)
        carried = np.vecdot(shares[:, 1:], shares[:, :-1]) * reciprocal(squares, squares > 0)
        carried = np.clip(carried, 0, _MOST_PERSISTENCE)[:, None]
        shares[:, 1:] = (shares[:, 1:] - carried * shares[:, :-1]) / (1 - carried)
    rows = shares.shape[1]
    influence = Influence(np.ones((1, 1, rows)), shares, np.zeros(shares.shape), np.array([rows - 1.0]))
    errors = "hc3" if axes.period is None else "ewc"
    return standard_errors(errors, influence, Axes(np.arange(rows))).margin(level).reshape(effects.shape[:2])
