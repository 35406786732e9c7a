"""Persistent, heavy-tailed noise: an AR(p) process with Student-t innovations, and a scale for each unit.

    e[t] = sum over j of phi[j] * e[t-j] + u[t]
    u[t] ~ N(0, variance / weight[t]),  weight[t] ~ chi2(df) / df   (Geweke 1993)

The parameters are the partial autocorrelations rho, from which `autoregression` gives phi. That of lag j has
the prior N(0, (0.5 / j)^2), on a grid. Independent rows have a rho of zero.
"""

from itertools import pairwise

import numpy as np
from scipy.special import gammaln

from causal_dag.errors import DataError
from causal_dag.fitting.autoregression import Whitener, error_filters, predecessors
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.proposals import choose
from causal_dag.numerics.arrays import Floats

# Weakly informative priors, each a judgement. The outcome has a standard deviation of one.
RHOS = np.linspace(-0.5, 0.98, 149)
RHO_LOG_PRIOR = -((RHOS / 0.5) ** 2) / 2  # At lag one.
DFS = np.array([3.0, 4.0, 6.0, 10.0, 20.0, 60.0])
DF_PRIOR = np.array([0.1, 0.1, 0.1, 0.15, 0.2, 0.35])
VARIANCE_DF = 2  # The variance is scaled inverse chi-squared, with the weight of this many rows.
VARIANCE_SCALE = 0.05**2
_T_LOG_CONSTANT = gammaln((DFS + 1) / 2) - gammaln(DFS / 2) - np.log(DFS) / 2
_LOG_STATIONARY = np.log1p(-(RHOS**2)) / 2
# A quadratic's values at three points give those on the whole grid.
_NODES = np.array([-0.5, 0.0, 0.5])
_FROM_NODES = np.linalg.solve(np.vander(_NODES).T, np.vander(RHOS, 3).T)

# The bias shrinks with the periods, and the interval with the units. By simulation, 40 units of 52 periods
# are covered, and 40 of 24 are not.
_SHORTEST_PANEL = 52
_FEWEST_UNITS_FOR_BIAS = 4
_EXTRA_LAGS = 3
_MOST_LAGS = 13
_PERIODS_FOR_A_LAG = 4


def noise_order(feedback_lag: int, grid: Grid) -> int:
    """The order p, where budgets follow the outcome of up to ``feedback_lag`` periods before, or 0 if none.

    Without feedback, too low an order only costs precision. With it, whatever the outcome's past says of an
    innovation is credited to the budgets that read that past.
    """
    if not (feedback_lag and grid.is_series):
        return 1
    units, periods = grid.shape
    if periods < _SHORTEST_PANEL and units >= _FEWEST_UNITS_FOR_BIAS:
        raise DataError(
            f"A budget follows the past outcome, and there are only {periods} periods. The {units} units' "
            "own levels would then bias its return, even to the wrong sign (Nickell's bias).",
            f"Give at least {_SHORTEST_PANEL} periods, or add the units up to one series.",
        )
    return min(feedback_lag + _EXTRA_LAGS, _MOST_LAGS, max(grid.shape[1] // _PERIODS_FOR_A_LAG, 2))


class Noise:
    """The noise's parameters in each chain."""

    def __init__(self, grid: Grid, order: int, chains: int) -> None:
        self._persists = grid.is_series
        self._observed = grid.observed.astype(float)
        self._counts = self._observed.sum(axis=1, keepdims=True)
        self._predecessors = predecessors(grid.observed, order)
        groups = [np.flatnonzero(grid.observed & (self._predecessors == k)) for k in range(order + 1)]
        lags = np.arange(order + 1)[:, None]
        ends = np.cumsum([len(each) for each in groups])
        # The observed cells' positions, by their number of predecessors, and under them those of their lags.
        self._windows = np.maximum(np.concatenate(groups) - lags, 0)
        self._groups = [slice(*each) for each in pairwise([0, *ends])]
        # For each rho, all of its log density that the residuals do not enter.
        self._log_weights = lags[1:] ** 2 * RHO_LOG_PRIOR + ends[:-1, None] * _LOG_STATIONARY
        self.rho = np.zeros((chains, order))
        self.variance = np.full((chains, grid.shape[0], 1), 0.1)
        self.df = np.full((chains, 1, 1), DFS[-1])
        self._weights = np.tile(self._observed, (chains, 1, 1))
        self._to_innovations = Whitener.of(self.rho, self._predecessors)

    def whitener(self) -> Whitener:
        """The one that makes the noise standard normal, of shape (chains, units, periods)."""
        return self._to_innovations.scaled(np.sqrt(self._weights / self.variance))

    def update(self, residuals: Floats, rng: np.random.Generator) -> None:
        if self._persists:
            self.rho = self._draw_rho(residuals, rng)
            self._to_innovations = Whitener.of(self.rho, self._predecessors)

        squares = self._to_innovations(residuals) ** 2 * self._observed
        total = (self._weights * squares).sum(axis=2, keepdims=True) + VARIANCE_DF * VARIANCE_SCALE
        self.variance = total / rng.chisquare(self._counts + VARIANCE_DF, total.shape)

        # The weights are integrated out for the degrees of freedom, and then drawn given those.
        squares /= self.variance
        tails = np.log1p(squares.reshape(len(squares), 1, -1) / DFS[:, None]).sum(axis=2)
        log_density = np.log(DF_PRIOR) + self._counts.sum() * _T_LOG_CONSTANT - (DFS + 1) / 2 * tails
        self.df = DFS[choose(log_density, rng)][:, None, None]
        self._weights = self._observed * rng.chisquare(self.df + 1, squares.shape) / (self.df + squares)

    def _draw_rho(self, residuals: Floats, rng: np.random.Generator) -> Floats:
        """Each in turn, given the others. The innovations' weighted sum of squares is quadratic in it."""
        chains = len(residuals)
        lags = residuals.reshape(chains, -1).take(self._windows, axis=1)
        weighted = lags * (self._weights / self.variance).reshape(chains, -1).take(self._windows[:1], axis=1)
        grams = np.empty((chains, 1, *[len(self._groups)] * 3))
        for k, cells in enumerate(self._groups):
            grams[:, 0, k] = weighted[..., cells] @ lags[..., cells].mT
        rho = self.rho[:, None].repeat(len(_NODES), axis=1)
        for position, log_weights in enumerate(self._log_weights):
            rho[..., position] = _NODES
            filters = error_filters(rho)
            squares = np.einsum("cnki,cnkij,cnkj->cn", filters, grams, filters)
            rho[..., position] = RHOS[choose(log_weights - squares @ _FROM_NODES / 2, rng), None]
        return rho[:, 0]
