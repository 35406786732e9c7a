"""A node's response curve, whose carry-over and saturation are averaged over unless they are declared.

    response[g, t] = height[g] * saturation(adstock(exposure[g] / scale[g])[t])        (Jin et al. 2017)

A curve's shape is a vector of six normal scores, each standard normal under the prior. Two of them choose the
families, and the others are the parameters' prior quantiles. So a sampler moves in one continuous space.

Exposure before the first period is unknown. It is taken at the mean of the first periods, and the baseline
has terms that take up the error in that.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtr

from causal_dag.fitting.grid import Grid
from causal_dag.graph.details import NodeDetails
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.scm.curves.adstock import DelayedAdstock, GeometricAdstock
from causal_dag.scm.curves.saturation import Hill, Logistic

SCORES = 6
_LATE, _DECAY, _PEAK, _IS_HILL, _HALF, _SLOPE = range(SCORES)
_WINDOW_IN_WEEKS = 13  # A quarter, as in Jin et al.
# Judgements, which benchmarks/mmm_recovery.py checks. Both rivals default to a concave, geometric curve.
_CHANCE_OF_LATE_PEAK = 0.25
_CHANCE_OF_HILL = 0.4


@dataclass(frozen=True, eq=False)
class Response:
    """``exposure`` has the shape (units, periods), and ``scale`` and ``height`` the shape (units,)."""

    declared: NodeDetails
    max_lag: int
    weeks_per_period: float
    exposure: Floats
    scale: Floats
    height: Floats

    @classmethod
    def of(
        cls, declared: NodeDetails, max_lag: int | None, exposure: Floats, grid: Grid, size: Floats
    ) -> "Response":
        """Units share one curve per head. National media, the same in all, reach every head in full."""
        if max_lag is None:
            max_lag = max(round(_WINDOW_IN_WEEKS / grid.weeks_per_period), 1)
        cells = grid.cells(exposure)
        same = np.ones_like(size)
        if declared.saturation and declared.saturation.half is not None:
            return cls(declared, max_lag, grid.weeks_per_period, cells, same, same)
        highest = np.where(grid.observed, cells, -np.inf).max(axis=0)
        is_national = bool((cells == highest)[grid.observed].all())
        scale = same if is_national else size
        per_head = np.abs(exposure) / scale[grid.unit]
        typical = np.median(per_head[per_head > 0])
        return cls(declared, max_lag, grid.weeks_per_period, cells, scale * typical, size)

    def __call__(self, scores: Floats, exposure: Floats | None = None) -> Floats:
        """For scores of shape (shapes, SCORES), the responses, of shape (shapes, units, periods).

        ``exposure`` takes the place of the table's. It may differ by shape, on a first axis.
        """
        if exposure is None:
            return self._responses(scores, self._own_windows[:, : self.exposure.shape[1]])
        return self._responses(scores, self._windows(exposure))

    def with_totals(self, scores: Floats, observed: Mask) -> tuple[Floats, Floats]:
        """The responses, and their sums over the observed cells, less what earlier exposure gave."""
        periods = observed.shape[1]
        both = self._responses(scores, self._own_windows)
        signs = np.concatenate([1.0 * observed, -1.0 * observed[:, : self.max_lag]], axis=1)
        return both[..., :periods], both.reshape(len(scores), -1) @ signs.ravel()

    def _responses(self, scores: Floats, windows: Floats) -> Floats:
        quantiles = ndtr(scores)
        weights = self._weights(quantiles)
        if windows.ndim == 3:
            carried = (weights @ windows.reshape(-1, weights.shape[1]).T).reshape(-1, *windows.shape[:2])
        else:
            carried = np.einsum("sl,sgtl->sgt", weights, windows)
        return self._saturated(carried, quantiles) * self.height[:, None]

    @cached_property
    def _own_windows(self) -> Floats:
        """Those of the table's periods, and then of its first periods again with no exposure of their own."""
        unexposed = self._windows(np.zeros_like(self.exposure))[:, : self.max_lag]
        return np.concatenate([self._windows(self.exposure), unexposed], axis=1)

    @cached_property
    def _earlier(self) -> Floats:
        return np.asarray(self.exposure[:, : self.max_lag + 1].mean(axis=1, keepdims=True))

    def _windows(self, exposure: Floats) -> Floats:
        """Shape (..., units, periods, lags)."""
        earlier = np.broadcast_to(self._earlier, (*exposure.shape[:-1], self.max_lag))
        padded = np.concatenate([earlier, exposure], axis=-1) / self.scale[:, None]
        return sliding_window_view(padded, self.max_lag + 1, axis=-1)[..., ::-1]

    def _weights(self, quantiles: Floats) -> Floats:
        """Shape (shapes, lags). They sum to one, unless a declared ``half`` refers to the plain sum."""
        adstock = self.declared.adstock
        if adstock and adstock.decay is not None:
            decay = np.full((len(quantiles), 1), adstock.decay)
        else:  # The prior is on the decay in a week.
            decay = (
                GeometricAdstock.from_quantiles(quantiles[:, None, [_DECAY]]).decay ** self.weeks_per_period
            )
        weights: Floats = GeometricAdstock(decay).weights(self.max_lag)
        if adstock is None and self.max_lag:
            is_late = quantiles[:, _LATE] > 1 - _CHANCE_OF_LATE_PEAK
            delayed = DelayedAdstock.from_quantiles(quantiles[is_late][:, None, [_PEAK, _DECAY]])
            weights[is_late] = delayed.weights(self.max_lag)
        if self.declared.saturation and self.declared.saturation.half is not None:
            return weights
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _saturated(self, carried: Floats, quantiles: Floats) -> Floats:
        saturation = self.declared.saturation
        if self.declared.no_saturation:
            return carried
        drawn = Hill.from_quantiles(quantiles[:, None, None, [_HALF, _SLOPE]])
        half = drawn.half
        slope = drawn.slope
        is_hill = quantiles[:, _IS_HILL] > 1 - _CHANCE_OF_HILL
        if saturation:
            is_hill[:] = saturation.curve == "hill"
            half = half if saturation.half is None else np.full_like(half, saturation.half)
            slope = slope if saturation.slope is None else np.full_like(slope, saturation.slope)
        saturated: Floats = Logistic(half)(carried)
        saturated[is_hill] = Hill(half[is_hill], slope[is_hill])(carried[is_hill])
        return saturated
