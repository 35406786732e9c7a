"""The likelihood of the curves, with the baseline's coefficients integrated out.

With the noise's precision Q, the baseline's columns X and their prior variances D, the rest of the outcome
has the precision P = Q - Q X (X'QX + D^-1)^-1 X'Q (Woodbury). So a'Pb = a'Qb - s(a)'s(b), where s(a) = L^-1
X'Qa and L is the Cholesky factor of X'QX + D^-1. The columns of each unit's own are eliminated first, one
unit at a time, so the work grows in line with the number of units.
"""

from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs

from causal_dag.fitting.baseline import Baseline
from causal_dag.fitting.noise import Precision
from causal_dag.numerics.arrays import Floats

_invert_triangle: Any = get_lapack_funcs("trtri", dtype=np.float64)


class Marginal:
    """The variances are the prior's: of the baseline's coefficients, and of each unit's departures."""

    def __init__(
        self, baseline: Baseline, precision: Precision, variances: Floats, unit_variances: Floats
    ) -> None:
        self._baseline = baseline
        self._precision = precision
        chains, width = variances.shape
        count = len(baseline.shared)
        gram = np.empty((chains, width, width))
        weighted_shared = precision.over_units()(baseline.shared[None, :, None])[:, :, 0]
        gram[:, :count, :count] = weighted_shared @ baseline.shared.T
        gram[:, count:] = baseline.scores(precision(baseline.controls[None]))
        gram[:, :count, count:] = gram[:, count:, :count].mT
        gram[:, np.arange(width), np.arange(width)] += 1 / variances

        weighted = precision(baseline.by_unit[None]).swapaxes(1, 2)  # (chains, units, columns, periods)
        own_gram = weighted @ baseline.by_unit.transpose(1, 2, 0)
        own_gram += np.eye(len(baseline.by_unit)) / unit_variances[:, None, None]
        self._own_scorer = np.linalg.solve(np.linalg.cholesky(own_gram), weighted)
        cross = [
            self._own_scorer @ baseline.shared.T,
            self._own_scorer @ baseline.controls.transpose(1, 2, 0),
        ]
        self._cross = np.concatenate(cross, axis=-1).reshape(chains, -1, width)
        if self._cross.size:
            gram -= self._cross.mT @ self._cross
        self._whitener = np.array([_invert_triangle(lower, lower=1)[0] for lower in np.linalg.cholesky(gram)])

    def products(self, cells: Floats) -> tuple[Floats, Floats]:
        """Each column's a'Pa, and its a'Pb with the last. The shape is (chains, columns, units, periods)."""
        flat, weighted, scores = self._factors(cells)
        with_last = weighted @ flat[:, -1, :, None] - scores @ scores[:, -1, :, None]
        return np.vecdot(weighted, flat) - np.vecdot(scores, scores), with_last[..., 0]

    def gram(self, cells: Floats) -> Floats:
        """Every a'Pb."""
        flat, weighted, scores = self._factors(cells)
        return np.asarray(weighted @ flat.mT - scores @ scores.mT)

    def draw_coefficients(self, rest: Floats, rng: np.random.Generator) -> Floats:
        """The baseline's coefficients, given the outcome less the curves in each chain."""
        scores = self._factors(rest[:, None])[2][:, 0, : self._whitener.shape[1]]
        return np.asarray(np.vecmat(scores + rng.standard_normal(scores.shape), self._whitener))

    def _factors(self, cells: Floats) -> tuple[Floats, Floats, Floats]:
        """Each column, its product with Q, and its s."""
        chains, columns = cells.shape[:2]
        weighted = self._precision(cells)
        scores = self._baseline.scores(weighted)
        if self._cross.size:
            own = (cells.swapaxes(1, 2) @ self._own_scorer.mT).swapaxes(1, 2).reshape(chains, columns, -1)
            scores = np.concatenate([(scores - own @ self._cross) @ self._whitener.mT, own], axis=-1)
        else:
            scores = scores @ self._whitener.mT
        return cells.reshape(chains, columns, -1), weighted.reshape(chains, columns, -1), scores
