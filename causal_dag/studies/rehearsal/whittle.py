"""Fit linear equations whose noise is a sum of autoregressions, some of them shared.

This is Whittle's likelihood on cosine frequencies. Given the noise, the coefficients are generalised least
squares, so only the noise is searched for. In each band b of frequencies, with n_b cosines, noise covariance
S_b and scatter of residuals R_b, both of shape (equations, equations), the deviance is

    n_b * log det S_b + trace(S_b^-1 R_b)

See Whittle (1953), "Estimation and information in stationary time series".
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from causal_dag.numerics.arrays import Floats
from causal_dag.studies.rehearsal.observed import FrequencyBands

MOST_PERSISTENCE = 0.98  # A judgement: short of a random walk, so that the model stays stationary.
_RIDGE = 1e-9


class Penalty(NamedTuple):
    """Draws a shared source's correlation with an equation's noise to a target. The weight is per row."""

    target: float
    weight: float


@dataclass(frozen=True)
class NoiseSource:
    """Noise of variance 1. ``loadings`` and ``lags`` are by equation; no ``rho``, no persistence."""

    loadings: Mapping[int, float]
    rho: float | None = None
    lags: Mapping[int, int] = field(default_factory=dict)
    penalties: Mapping[int, Penalty] = field(default_factory=dict)


class Solution(NamedTuple):
    coefficients: list[Floats]
    sources: list[NoiseSource]
    deviance: float  # Minus twice the log likelihood, with the penalties.


def solve(bands: FrequencyBands, widths: Sequence[int], start: Sequence[NoiseSource]) -> Solution:
    """The bands' columns are each equation's ``width`` regressors in turn, and then the left-hand sides.

    Each left-hand side should be scaled so that its noise has a variance near 1.
    """
    problem = _Likelihood(bands, widths, start)
    first = [each.loadings[row] for each in start for row in sorted(each.loadings)]
    persistence = [each.rho for each in start if each.rho is not None]
    limit = MOST_PERSISTENCE
    found = minimize(
        problem.cost,
        np.array([*first, *np.clip(persistence, -limit, limit)]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-30, 30)] * len(first) + [(-limit, limit)] * len(persistence),
        options={"maxiter": 400, "ftol": 1e-10},
    )
    return problem.solution(found.x, float(found.fun))


class _Likelihood:
    def __init__(self, bands: FrequencyBands, widths: Sequence[int], sources: Sequence[NoiseSource]) -> None:
        self._sources = sources
        self._widths = widths
        self._grams = bands.grams
        self._owner = np.repeat(np.arange(len(widths)), widths)
        self._cosine = np.cos(bands.frequencies)[:, None]

        def table(cells: Sequence[Mapping[int, float]]) -> Floats:
            return np.array([[each.get(row, 0) for row in range(len(widths))] for each in cells], float)

        self._loaded = table([dict.fromkeys(each.loadings, 1) for each in sources]) > 0
        self._persists = np.array([each.rho is not None for each in sources])
        self._own = self._loaded.sum(axis=1) == 1
        self._target = table(
            [{row: penalty.target for row, penalty in each.penalties.items()} for each in sources]
        )
        self._weight = table(
            [{row: penalty.weight for row, penalty in each.penalties.items()} for each in sources]
        )
        lags = table([each.lags for each in sources])
        self._phase = np.cos(bands.frequencies[:, None, None, None] * (lags[:, :, None] - lags[:, None]))
        # Regressors use up rows, mostly in the bands where they vary. Left uncounted, that hides persistence.
        used = np.array([self._leverage(self._owner == row) for row in range(len(widths))])
        self._counts = np.maximum(bands.counts - used.min(axis=0), 0)
        self._rows = float(self._counts.sum())
        self._inflation = np.sqrt(self._rows / (bands.counts.sum() - used.sum(axis=1)))

    def cost(self, point: Floats) -> tuple[float, Floats]:
        """The deviance a row, and its gradient."""
        loadings, rho = self._unpack(point)
        spectra, covariance = self._noise(loadings, rho)
        precision = np.asarray(np.linalg.inv(covariance), np.float64)
        weights = self._residual_weights(precision)
        scatter = weights @ self._grams @ weights.T
        value = self._counts @ np.linalg.slogdet(covariance)[1] + (precision * scatter).sum()
        slope = self._counts[:, None, None] * precision - precision @ scatter @ precision
        felt = np.einsum("bij,bkij,kj->bki", slope, self._phase, loadings) / self._rows
        by_loading = 2 * np.einsum("bk,bki->ki", spectra, felt)
        turn = -2 * (rho + spectra * (rho - self._cosine)) * spectra / (1 - rho**2)
        by_rho = np.einsum("bk,bki,ki->k", turn, felt, loadings)

        own = (loadings[self._own] ** 2).sum(axis=0) + _RIDGE
        length = np.sqrt(loadings**2 + own)
        miss = loadings / length - self._target
        force = 2 * self._weight * miss / length**3
        by_loading += force * own
        by_loading[self._own] -= (force * loadings).sum(axis=0) * loadings[self._own]
        gradient = np.concatenate([by_loading[self._loaded], by_rho[self._persists]])
        return float(value / self._rows + (self._weight * miss**2).sum()), gradient

    def solution(self, point: Floats, cost: float) -> Solution:
        loadings, rho = self._unpack(point)
        weights = self._residual_weights(np.asarray(np.linalg.inv(self._noise(loadings, rho)[1]), np.float64))
        slopes = -weights[self._owner, np.arange(len(self._owner))]
        loadings = loadings * self._inflation
        sources = [
            NoiseSource(
                {row: loadings[k, row] for row in each.loadings},
                None if each.rho is None else rho[k],
                each.lags,
            )
            for k, each in enumerate(self._sources)
        ]
        return Solution(np.split(slopes, np.cumsum(self._widths)[:-1]), sources, cost * self._rows)

    def _unpack(self, point: Floats) -> tuple[Floats, Floats]:
        loadings = np.zeros(self._loaded.shape)
        rho = np.zeros(len(self._sources))
        loadings[self._loaded], rho[self._persists] = np.split(point, [self._loaded.sum()])
        return loadings, rho

    def _noise(self, loadings: Floats, rho: Floats) -> tuple[Floats, Floats]:
        spectra = (1 - rho**2) / (1 + rho**2 - 2 * rho * self._cosine)
        covariance = np.einsum(
            "bk,bkij->bij", spectra, self._phase * (loadings[:, :, None] * loadings[:, None])
        )
        return spectra, covariance + _RIDGE * np.eye(len(self._widths))

    def _residual_weights(self, precision: Floats) -> Floats:
        """Each equation's residual, as a combination of the columns."""
        owner = self._owner
        width = len(self._owner)
        normal = (precision[:, owner[:, None], owner] * self._grams[:, :width, :width]).sum(axis=0)
        moments = (precision[:, owner] * self._grams[:, :width, width:]).sum(axis=(0, 2))
        slopes = np.linalg.solve(normal + np.diag(_RIDGE * np.diag(normal)), moments)
        weights = np.eye(len(self._widths), self._grams.shape[1], width)
        weights[owner, np.arange(width)] = -slopes
        return weights

    def _leverage(self, own: np.ndarray) -> Floats:
        columns = np.flatnonzero(own)
        grams = self._grams[:, columns[:, None], columns]
        leverage: Floats = np.einsum("bij,ij->b", grams, np.linalg.pinv(grams.sum(axis=0), 1e-10))
        return leverage
