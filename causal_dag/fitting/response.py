"""A node's response: its exposure, carried over and then saturated (Jin et al. 2017).

    response[g, t] = saturation(sum over lags of weight[lag] * (exposure[g, t - lag] - centre[g]) / scale[g])

The weights sum to one. Exposure before the first period is unknown. It is a multiple of the mean of the first
periods, which is a parameter of the curve, and the baseline has terms that take up what error is left.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.scm.curves.adstock import DelayedAdstock, GeometricAdstock
from causal_dag.scm.curves.saturation import Exponential, Hill, Logistic, SaturationCurve

FAMILIES = (None, "exponential", "hill", "logistic")  # Of saturation. Saved fits hold their positions.


def saturation_curve(family: str | None, half: Floats, slope: Floats | float) -> SaturationCurve:
    """Only a Hill curve has a slope."""
    if family == "hill":
        return Hill(half, slope)
    return Logistic(half) if family == "logistic" else Exponential(half)


@dataclass(frozen=True, eq=False)
class Shapes:
    """Curves' parameters, in arrays of one shape. NaN stands where a curve's family has no such parameter.

    A curve with a ``peak`` and a ``width``, in periods, has delayed carry-over in place of a ``decay``.
    Either starts after ``delay`` periods. ``family`` is the position of its saturation in `FAMILIES`.
    ``history`` is the multiple of a response's ``earlier`` exposure that came before the first period.
    """

    delay: Floats
    decay: Floats
    peak: Floats
    width: Floats
    family: Integers
    half: Floats
    slope: Floats
    history: Floats

    @classmethod
    def none(cls) -> "Shapes":
        empty: Any = np.zeros((0, 0))
        return cls(*[empty] * len(fields(cls)))

    def __getitem__(self, index: Any) -> "Shapes":
        return Shapes(*(getattr(self, each.name)[index] for each in fields(self)))

    def weights(self, max_lag: Integers | int) -> Floats:
        """By lag, on a new last axis. ``max_lag`` broadcasts against the parameters."""
        lags = np.arange(np.max(max_lag, initial=0) + 1.0)
        is_late = np.isnan(self.decay)
        since = lags - self.delay[..., None]
        elapsed = np.maximum(since, 0)
        weights: Floats = GeometricAdstock(np.where(is_late, 1, self.decay)[..., None]).weight(elapsed)
        delayed = DelayedAdstock(self.peak[is_late, None], self.width[is_late, None])
        weights[is_late] = delayed.weight(elapsed[is_late])
        weights *= (since >= 0) & (lags <= np.expand_dims(max_lag, -1))
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))

    def leftovers(self, weights: Floats) -> Floats:
        """The share of the ``earlier`` exposure that is carried into each of the first periods."""
        return np.asarray(self.history[..., None] * weights[..., :0:-1].cumsum(axis=-1)[..., ::-1])

    def saturate(self, carried: Floats) -> Floats:
        """Overwrite and return ``carried``, which has one more axis than the parameters."""
        half = self.half[..., None].astype(carried.dtype)
        slope = self.slope[..., None].astype(carried.dtype)
        for code in np.flatnonzero(np.bincount(self.family.ravel())[1:]) + 1:
            where = self.family == code
            carried[where] = saturation_curve(FAMILIES[code], half[where], slope[where])(carried[where])
        return carried


@dataclass(frozen=True, eq=False)
class Response:
    """What a node's curves share. Each array has the shape (units,), and is in the units of its column."""

    node: str
    max_lag: int
    centre: Floats
    scale: Floats
    earlier: Floats

    def windows(self, exposure: Floats, max_lag: int | None = None) -> Floats:
        """From shape (..., units, periods) to (..., lags, units, periods), for ``max_lag`` or its own.

        They leave out the exposure before the first period.
        """
        max_lag = self.max_lag if max_lag is None else max_lag
        earlier = np.zeros((*exposure.shape[:-1], max_lag))
        padded = (np.concatenate([earlier, exposure], axis=-1) - self.centre[:, None]) / self.scale[:, None]
        return np.moveaxis(sliding_window_view(padded, max_lag + 1, axis=-1)[..., ::-1], -1, -3)

    def __call__(self, shapes: Shapes, exposure: Floats) -> Floats:
        """For parameters of shape (draws,), the responses, of shape (draws, units, periods).

        ``exposure`` has the shape (units, periods), or differs by draw on a first axis.
        """
        carried = self.carried(shapes, exposure)
        return shapes.saturate(carried.reshape(len(carried), -1)).reshape(carried.shape)

    def carried(self, shapes: Shapes, exposure: Floats) -> Floats:
        """The same before saturation."""
        weights = shapes.weights(self.max_lag)
        windows = self.windows(exposure)
        if exposure.ndim == 2:
            carried = weights @ windows.reshape(len(windows), -1)
        else:
            carried = np.einsum("dl,dlgt->dgt", weights, windows).reshape(len(weights), -1)
        by_unit = carried.reshape(len(weights), *exposure.shape[-2:])
        leftovers = shapes.leftovers(weights)[:, None, : by_unit.shape[-1]]
        by_unit[..., : self.max_lag] += leftovers * (self.earlier / self.scale)[:, None]
        return np.asarray(by_unit)
