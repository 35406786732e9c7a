"""A stationary AR(p) process on a grid of units and periods, given by its partial autocorrelations rho.

Any values between -1 and 1 give a stationary process (Barndorff-Nielsen and Schou 1973). The best prediction
from k predecessors follows from the Durbin-Levinson recursion:

    phi[k, k] = rho[k],   phi[k, j] = phi[k-1, j] - rho[k] * phi[k-1, k-j]
    its error's variance = the innovations' variance / product over j > k of (1 - rho[j]^2)

A period has fewer than p predecessors at a unit's start, and after a gap, where the process starts afresh.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_dag.numerics.arrays import Floats, Integers, Mask


def predecessors(observed: Mask, most: int) -> Integers:
    """For each cell, how many observed ones come just before it, up to ``most``."""
    periods = np.arange(observed.shape[1])
    last_gap = np.maximum.accumulate(np.where(observed, -1, periods), axis=1)
    return np.asarray((periods - last_gap - 1).clip(0, most))


def error_filters(rho: Floats) -> Floats:
    """From shape (..., p) to (..., p + 1, p + 1): for k predecessors, the weight of each lag from zero.

    The weighted sum is the prediction's error, scaled to the variance of an innovation.
    """
    order = rho.shape[-1]
    filters = np.zeros((*rho.shape[:-1], order + 1, order + 1))
    filters[..., 0] = 1
    for k in range(1, order + 1):
        shorter = filters[..., k - 1, :]
        filters[..., k, 1 : k + 1] = shorter[..., 1 : k + 1] - rho[..., k - 1 : k] * shorter[..., k - 1 :: -1]
    filters[..., :-1, :] *= np.sqrt((1 - rho[..., ::-1] ** 2).cumprod(axis=-1))[..., ::-1, None]
    return filters


def continued(noise: Floats, rho: Floats, innovations: Floats, is_known: Mask, is_drawn: Mask) -> Floats:
    """``noise``, of shape (draws, units, periods), with the cells in ``is_drawn`` made from innovations."""
    noise = noise.copy()
    filters = error_filters(rho)
    counts = predecessors(is_known | is_drawn, rho.shape[1])
    for period in np.flatnonzero(is_drawn.any(axis=0)):
        weights = filters[:, counts[:, period]]
        rest = innovations[..., period].copy()
        for lag in range(1, min(rho.shape[1], period) + 1):
            rest -= weights[..., lag] * noise[..., period - lag]
        np.copyto(noise[..., period], rest / weights[..., 0], where=is_drawn[:, period])
    return noise


@dataclass(frozen=True, eq=False)
class Whitener:
    """The banded lower triangular matrix R that makes the noise independent. Its precision is Q = R'R.

    Periods are the last axis of every array, and the other axes broadcast.
    """

    diagonal: Floats
    below: tuple[Floats, ...]  # The band of each lag from one, which has that many periods fewer.

    @classmethod
    def of(cls, rho: Floats, counts: Integers) -> "Whitener":
        """The one that gives innovations, of shape (draws, units, periods). ``counts`` are `predecessors`."""
        filters = error_filters(rho)
        diagonal, *below = (filters[..., lag].take(counts[:, lag:], axis=1) for lag in range(len(filters.T)))
        return cls(diagonal, tuple(below))

    def scaled(self, factors: Floats) -> "Whitener":
        """With each period's row times its factor."""
        below = tuple(band * factors[..., lag:] for lag, band in enumerate(self.below, 1))
        return Whitener(self.diagonal * factors, below)

    def __getitem__(self, index: Any) -> "Whitener":
        return Whitener(self.diagonal[index], tuple([band[index] for band in self.below]))

    def __call__(self, cells: Floats) -> Floats:
        product = self.diagonal * cells
        for lag, band in enumerate(self.below, 1):
            product[..., lag:] += band * cells[..., :-lag]
        return product

    def transpose(self, whitened: Floats) -> Floats:
        """R' times ``whitened``."""
        product = self.diagonal * whitened
        for lag, band in enumerate(self.below, 1):
            product[..., :-lag] += band * whitened[..., lag:]
        return product

    def summed_transpose(self, whitened: Floats) -> Floats:
        """The sum over units of R' times ``whitened``, of shape (columns, units, periods)."""
        product: Floats = np.einsum("cgt,gt->ct", whitened, self.diagonal)
        for lag, band in enumerate(self.below, 1):
            product[:, :-lag] += np.einsum("cgt,gt->ct", whitened[..., lag:], band)
        return product

    def summed_precision(self, columns: Floats) -> Floats:
        """The sum over units of Q times ``columns``, of shape (columns, periods), which all units have."""
        bands = (self.diagonal, *self.below)
        product = np.zeros_like(columns)
        for lag, band in enumerate(bands):
            of_precision = np.zeros(band.shape[1])
            for near, far in zip(bands, bands[lag:], strict=False):
                of_precision[: far.shape[1]] += np.einsum("gt,gt->t", near[:, lag:], far)
            product[:, lag:] += of_precision * columns[:, : band.shape[1]]
            if lag:
                product[:, :-lag] += of_precision * columns[:, lag:]
        return product
