"""Persistent, heavy-tailed noise: an AR(1) process with Student-t innovations, and a scale for each unit.

    e[t] = rho * e[t-1] + u[t],  u[t] ~ N(0, variance / weight[t]),  weight[t] ~ chi2(df) / df   (Geweke 1993)

A unit's first period, and any after a gap, has the stationary variance. Given the weights, the precision
matrix of a unit's noise is tridiagonal.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from causal_dag.fitting.grid import lagged
from causal_dag.fitting.proposals import choose
from causal_dag.numerics.arrays import Floats, Mask

# Weakly informative priors, each a judgement. The outcome has a standard deviation of one.
RHOS = np.linspace(-0.5, 0.98, 149)
RHO_LOG_PRIOR = -((RHOS / 0.5) ** 2) / 2
DFS = np.array([3.0, 4.0, 6.0, 10.0, 20.0, 60.0])
DF_PRIOR = np.array([0.1, 0.1, 0.1, 0.15, 0.2, 0.35])
VARIANCE_DF = 2  # The variance is scaled inverse chi-squared, with the weight of this many rows.
VARIANCE_SCALE = 0.05**2
_T_LOG_CONSTANT = gammaln((DFS + 1) / 2) - gammaln(DFS / 2) - np.log(DFS) / 2


@dataclass(frozen=True)
class Precision:
    """Shapes (chains, 1, units, periods), with one period fewer beside the diagonal."""

    diagonal: Floats
    beside: Floats

    def __call__(self, cells: Floats) -> Floats:
        """The product with cells of shape (chains or 1, columns, units, periods)."""
        product = self.diagonal * cells
        product[..., 1:] += self.beside * cells[..., :-1]
        product[..., :-1] += self.beside * cells[..., 1:]
        return product

    def over_units(self) -> "Precision":
        """For columns that are the same in every unit."""
        return Precision(self.diagonal.sum(axis=2, keepdims=True), self.beside.sum(axis=2, keepdims=True))


class Noise:
    """The noise's parameters in each chain."""

    def __init__(self, observed: Mask, chains: int) -> None:
        self._observed = observed
        self._follows = observed & (lagged(observed.astype(float), 1, 0.0) > 0)
        self._starts = observed & ~self._follows
        self.rho = np.zeros((chains, 1, 1))
        self.variance = np.full((chains, len(observed), 1), 0.1)
        self._weights = np.ones((chains, *observed.shape))

    def precision(self) -> Precision:
        of_innovations = self._observed * self._weights / self.variance
        of_links = (self._follows * of_innovations)[..., 1:]
        diagonal = of_innovations * (1 - self._starts * self.rho**2)
        diagonal[..., :-1] += self.rho**2 * of_links
        return Precision(diagonal[:, None], (-self.rho * of_links)[:, None])

    def update(self, residuals: Floats, rng: np.random.Generator) -> None:
        previous = self._follows * lagged(residuals, 1, 0.0)
        precisions = self._observed * self._weights / self.variance
        linear = (precisions * previous * residuals).sum(axis=(1, 2))[:, None]
        quadratic = (precisions * (previous**2 - self._starts * residuals**2)).sum(axis=(1, 2))[:, None]
        log_density = RHOS * linear - RHOS**2 * quadratic / 2 + self._starts.sum() * np.log1p(-(RHOS**2)) / 2
        self.rho = RHOS[choose(log_density + RHO_LOG_PRIOR, rng)][:, None, None]

        squares = (residuals - self.rho * previous) ** 2 * self._observed * (1 - self._starts * self.rho**2)
        total = (self._weights * squares).sum(axis=2, keepdims=True) + VARIANCE_DF * VARIANCE_SCALE
        counts = self._observed.sum(axis=1, keepdims=True)
        self.variance = total / rng.chisquare(counts + VARIANCE_DF, total.shape)

        # The weights are integrated out for the degrees of freedom, and then drawn given those.
        squares /= self.variance
        tails = np.log1p(squares.reshape(len(squares), 1, -1) / DFS[:, None]).sum(axis=2)
        log_density = np.log(DF_PRIOR) + counts.sum() * _T_LOG_CONSTANT - (DFS + 1) / 2 * tails
        df = DFS[choose(log_density, rng)][:, None, None]
        self._weights = rng.chisquare(df + 1, squares.shape) / (df + squares)
