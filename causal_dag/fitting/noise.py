"""Persistent, heavy-tailed noise: an AR(1) process with Student-t innovations, and a scale for each unit.

    e[t] = rho * e[t-1] + u[t],  u[t] ~ N(0, variance / weight[t]),  weight[t] ~ chi2(df) / df   (Geweke 1993)

A unit's first period, and any after a gap, has the stationary variance. Independent rows have a rho of zero.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from causal_dag.fitting.grid import Grid, lagged
from causal_dag.fitting.proposals import choose
from causal_dag.numerics.arrays import Floats

# Weakly informative priors, each a judgement. The outcome has a standard deviation of one.
RHOS = np.linspace(-0.5, 0.98, 149)
RHO_LOG_PRIOR = -((RHOS / 0.5) ** 2) / 2
DFS = np.array([3.0, 4.0, 6.0, 10.0, 20.0, 60.0])
DF_PRIOR = np.array([0.1, 0.1, 0.1, 0.15, 0.2, 0.35])
VARIANCE_DF = 2  # The variance is scaled inverse chi-squared, with the weight of this many rows.
VARIANCE_SCALE = 0.05**2
_T_LOG_CONSTANT = gammaln((DFS + 1) / 2) - gammaln(DFS / 2) - np.log(DFS) / 2
_LOG_STATIONARY = np.log1p(-(RHOS**2)) / 2


@dataclass(frozen=True, eq=False)
class Whitener:
    """The bidiagonal matrix R that makes the noise standard normal, so that its precision is Q = R'R.

    Periods are the last axis of every array, and the other axes broadcast.
    """

    diagonal: Floats
    below: Floats  # With one period fewer.

    def __getitem__(self, index: Any) -> "Whitener":
        return Whitener(self.diagonal[index], self.below[index])

    def __call__(self, cells: Floats) -> Floats:
        product = self.diagonal * cells
        product[..., 1:] += self.below * cells[..., :-1]
        return product

    def summed_precision(self, columns: Floats) -> Floats:
        """The sum over units of Q times ``columns``, of shape (columns, periods), which all units have."""
        diagonal = (self.diagonal**2).sum(axis=0)
        diagonal[:-1] += (self.below**2).sum(axis=0)
        beside = (self.below * self.diagonal[:, 1:]).sum(axis=0)
        product = diagonal * columns
        product[:, 1:] += beside * columns[:, :-1]
        product[:, :-1] += beside * columns[:, 1:]
        return np.asarray(product)

    def summed_transpose(self, whitened: Floats) -> Floats:
        """The sum over units of R' times ``whitened``, of shape (columns, units, periods)."""
        product: Floats = np.einsum("cgt,gt->ct", whitened, self.diagonal)
        product[:, :-1] += np.einsum("cgt,gt->ct", whitened[..., 1:], self.below)
        return product


class Noise:
    """The noise's parameters in each chain."""

    def __init__(self, grid: Grid, chains: int) -> None:
        self._persists = grid.is_series
        self._observed = grid.observed.astype(float)
        self._follows = self._observed * lagged(self._observed, 1, 0.0)
        self._starts = self._observed - self._follows
        self._counts = self._observed.sum(axis=1, keepdims=True)
        self.rho = np.zeros((chains, 1, 1))
        self.variance = np.full((chains, grid.shape[0], 1), 0.1)
        self.df = np.full((chains, 1, 1), DFS[-1])
        self._weights = np.tile(self._observed, (chains, 1, 1))

    def whitener(self) -> Whitener:
        """Of shape (chains, units, periods)."""
        diagonal = np.sqrt(self._weights / self.variance * (1 - self._starts * self.rho**2))
        return Whitener(diagonal, (-self.rho * self._follows * diagonal)[..., 1:])

    def update(self, residuals: Floats, rng: np.random.Generator) -> None:
        previous = self._follows * lagged(residuals, 1, 0.0)
        if self._persists:
            precisions = self._weights / self.variance
            linear = (precisions * previous * residuals).sum(axis=(1, 2))[:, None]
            quadratic = (precisions * (previous**2 - self._starts * residuals**2)).sum(axis=(1, 2))[:, None]
            log_density = RHOS * linear - RHOS**2 * quadratic / 2 + self._starts.sum() * _LOG_STATIONARY
            self.rho = RHOS[choose(log_density + RHO_LOG_PRIOR, rng)][:, None, None]

        squares = (residuals - self.rho * previous) ** 2 * (self._observed - self._starts * self.rho**2)
        total = (self._weights * squares).sum(axis=2, keepdims=True) + VARIANCE_DF * VARIANCE_SCALE
        self.variance = total / rng.chisquare(self._counts + VARIANCE_DF, total.shape)

        # The weights are integrated out for the degrees of freedom, and then drawn given those.
        squares /= self.variance
        tails = np.log1p(squares.reshape(len(squares), 1, -1) / DFS[:, None]).sum(axis=2)
        log_density = np.log(DF_PRIOR) + self._counts.sum() * _T_LOG_CONSTANT - (DFS + 1) / 2 * tails
        self.df = DFS[choose(log_density, rng)][:, None, None]
        self._weights = self._observed * rng.chisquare(self.df + 1, squares.shape) / (self.df + squares)
