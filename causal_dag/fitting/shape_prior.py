"""The prior on curves' carry-over and saturation, which averages over whatever a graph does not declare.

A shape is a vector of six normal scores, each standard normal under the prior. They set the parameters, by
the priors in `scm.curves`. They also choose the families: a late peak in place of geometric carry-over, and a
Hill curve in place of an exponential one. So a sampler moves in one continuous space. One table's curves are
alike to a degree: their scores have the correlation `CORRELATION`, which leaves each one's prior as it is.

Two priors follow the carried exposure c, which a long carry-over smooths, through m = E[c^2] / E[c]^2:

- That of ``half`` is in units of m E[c], the level at which the average dollar acts. How saturated a channel
  is thought to be then depends neither on its carry-over nor on a trickle of spend between its flights.
- ``history`` is log-normal with mean 1 and second moment m, so it varies as c does within the table. Or it is
  zero, since a table may begin at a launch.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from causal_dag.fitting.response import FAMILIES, Shapes
from causal_dag.graph.details import NodeDetails
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.scm.curves.adstock import DelayedAdstock, GeometricAdstock
from causal_dag.scm.curves.saturation import Hill

SCORES = 6
# Judgements, which benchmarks/mmm_worlds.py checks. Both rivals default to a concave, geometric curve.
CHANCE_OF_LATE_PEAK = 0.25
CHANCE_OF_HILL = 0.45
CORRELATION = 0.6
CHANCE_OF_NO_HISTORY = 0.3
_NEGLIGIBLE = 1e-12
_FURTHEST_SCORE = 8.0  # No chain stays further out, but a candidate there could overflow.


@dataclass(frozen=True)
class StatedCurve:
    """What a graph settles of one node's curve in an equation."""

    details: NodeDetails  # As declared, with no default filled in.
    is_channel: bool
    delay: int
    max_lag: int

    @property
    def is_medium(self) -> bool:
        return self.is_channel or self.details.saturation is not None

    @property
    def has_half(self) -> bool:
        """If so, one curve holds for every unit as it stands, and not per head."""
        return self.details.saturation is not None and self.details.saturation.half is not None


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """Each array has the shape (curves, 1). A parameter that is not declared is NaN."""

    delay: Integers
    max_lag: Integers
    chance_of_late_peak: Floats
    chance_of_hill: Floats
    other_family: Integers  # Of the curves that are no Hill curves.
    is_medium: Mask
    decay: Floats
    half: Floats  # Of the plain sum, in which lag 0 has weight one.
    slope: Floats
    moments: Floats  # (curves, lags, lags): with the lags' weights w, m = w' moments w.
    weeks_per_period: float

    @classmethod
    def of(cls, curves: Sequence[StatedCurve], moments: Floats, weeks_per_period: float) -> "ShapePrior":
        rows = []
        for curve in curves:
            adstock = curve.details.adstock
            saturation = curve.details.saturation
            is_geometric = adstock is not None and adstock.is_geometric
            may_peak_late = curve.max_lag and not (is_geometric or curve.details.no_adstock)
            saturates = curve.is_channel and not curve.details.no_saturation
            hill = float(saturation.curve == "hill") if saturation else CHANCE_OF_HILL * saturates
            other = FAMILIES.index(saturation.curve if saturation else "exponential" if saturates else None)
            values = (
                adstock and adstock.decay,
                saturation and saturation.half,
                saturation and saturation.slope,
            )
            late = CHANCE_OF_LATE_PEAK if may_peak_late else 0.0
            rows.append([late, hill, other, *(math.nan if each is None else each for each in values)])
        lates, hills, others, decay, half, slope = np.array(rows).reshape(-1, 6).T[..., None]
        return cls(
            delay=np.array([each.delay for each in curves], np.int64)[:, None],
            max_lag=np.array([each.max_lag for each in curves], np.int64)[:, None],
            chance_of_late_peak=lates,
            chance_of_hill=hills,
            other_family=others.astype(np.int64),
            is_medium=np.array([each.is_medium for each in curves], bool)[:, None],
            decay=decay,
            half=half,
            slope=slope,
            moments=moments,
            weeks_per_period=weeks_per_period,
        )

    def shapes(self, scores: Floats) -> tuple[Shapes, Floats]:
        """From scores of shape (..., curves, count, SCORES) to parameters of shape (..., curves, count).

        Their `Shapes.weights` come too.
        """
        bounded = scores.clip(-_FURTHEST_SCORE, _FURTHEST_SCORE)
        of_lateness, of_family, of_history, of_decay, of_half, of_slope = np.moveaxis(bounded, -1, 0)
        of_peak, is_late = _within_the_top(of_lateness, self.chance_of_late_peak)
        weekly = GeometricAdstock.from_scores(of_decay)
        delayed = DelayedAdstock.from_scores(of_peak, of_decay)
        is_hill = ndtr(-of_family) <= self.chance_of_hill
        peak = np.minimum(delayed.peak / self.weeks_per_period, self.max_lag - self.delay)
        hill = Hill.from_scores(of_half, of_slope)
        family = np.where(is_hill, FAMILIES.index("hill"), self.other_family)
        of_multiple, has_history = _within_the_top(of_history, 1 - CHANCE_OF_NO_HISTORY)
        shapes = Shapes(
            delay=np.zeros_like(of_decay) + self.delay,
            decay=np.where(is_late, np.nan, _or_else(self.decay, weekly.decay**self.weeks_per_period)),
            peak=np.where(is_late, peak, np.nan),
            # A narrower peak could fall between two lags, and leave every weight at zero.
            width=np.where(is_late, np.maximum(delayed.width / self.weeks_per_period, 0.25), np.nan),
            family=family,
            half=np.where(family > 0, hill.half, np.nan),
            slope=np.where(is_hill, _or_else(self.slope, hill.slope), np.nan),
            history=has_history.astype(float),
        )
        weights = shapes.weights(self.max_lag)
        moment = np.maximum(np.vecdot(weights @ self.moments, weights), 1)
        history = has_history * np.exp(np.sqrt(np.log(moment)) * of_multiple) / np.sqrt(moment)
        half = shapes.half * moment
        if not np.isnan(self.half).all():
            half = _or_else(self.half * weights.max(axis=-1), half)
        return replace(shapes, half=half, history=np.where(self.is_medium, history, 1.0)), weights


def lag_moments(exposure: Floats, size: Floats, max_lag: int) -> Floats:
    """The mean product of each two lags of an exposure per head, over its squared mean.

    The series wraps round, so that m is never under 1. Shape (lags, lags).
    """
    exposure = np.abs(exposure)
    lags = np.arange(max_lag + 1)
    products = [np.mean(size @ (exposure * np.roll(exposure, lag, axis=1))) for lag in lags]
    squared_mean = np.mean(size @ exposure) ** 2 / size.sum()
    return np.asarray(np.array(products)[np.abs(lags[:, None] - lags)] / (squared_mean or 1.0))


def given_the_others(curves: int) -> tuple[float, float]:
    """A curve's scores are normal, with this slope on the sum of the other curves', and this variance."""
    slope = CORRELATION / (1 + (curves - 2) * CORRELATION)
    return slope, 1 - (curves - 1) * CORRELATION * slope


def _within_the_top(scores: Floats, share: Floats | float) -> tuple[Floats, Mask]:
    """New scores, standard normal for those in the prior's highest ``share``; and which those are."""
    above = ndtr(-scores)
    own_above = above / np.maximum(share, _NEGLIGIBLE)
    return -ndtri(np.minimum(own_above, 1 - _NEGLIGIBLE)), above <= share


def _or_else(declared: Floats, drawn: Floats) -> Floats:
    return np.where(np.isnan(declared), drawn, declared)
