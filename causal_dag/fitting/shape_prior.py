"""The prior on curves' carry-over and saturation, which averages over whatever a graph does not declare.

A shape is a vector of seven normal scores, each standard normal under the prior. Two of them choose the
families, and the others set the parameters, by the priors in `scm.curves`. So a sampler moves in one
continuous space. One table's curves are alike to a degree: their scores have the correlation `CORRELATION`,
which leaves each one's own prior as it is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from causal_dag.fitting.response import Shapes
from causal_dag.graph.details import NodeDetails
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.scm.curves.adstock import DelayedAdstock, GeometricAdstock
from causal_dag.scm.curves.saturation import Hill

SCORES = 7
# Judgements, which benchmarks/mmm_worlds.py checks. Both rivals default to a concave, geometric curve.
CHANCE_OF_LATE_PEAK = 0.25
CHANCE_OF_HILL = 0.4
CORRELATION = 0.4
# Judgements. A table may begin at a launch. Otherwise, earlier spend is log-normal around the first periods'.
CHANCE_OF_NO_HISTORY = 0.25
HISTORY_SPREAD = 0.5


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """Each array has the shape (curves, 1). A parameter that is not declared is NaN."""

    max_lag: Integers
    late_above: Floats  # The scores above which a curve has a late peak, and is a Hill curve.
    hill_above: Floats
    is_medium: Mask
    saturates: Mask
    decay: Floats
    half: Floats  # Of the plain sum, in which lag 0 has weight one.
    slope: Floats
    weeks_per_period: float

    @classmethod
    def of(
        cls,
        declared: Sequence[NodeDetails],
        is_medium: Sequence[bool],
        saturates: Sequence[bool],
        max_lags: Sequence[int],
        weeks: float,
    ) -> "ShapePrior":
        rows = []
        for details, max_lag in zip(declared, max_lags, strict=True):
            adstock = details.adstock
            saturation = details.saturation
            late = 0.0 if adstock or not max_lag else CHANCE_OF_LATE_PEAK
            hill = float(saturation.curve == "hill") if saturation else CHANCE_OF_HILL
            values = (
                adstock and adstock.decay,
                saturation and saturation.half,
                saturation and saturation.slope,
            )
            rows.append(
                [-ndtri(late), -ndtri(hill), *(math.nan if each is None else each for each in values)]
            )
        late_above, hill_above, decay, half, slope = np.array(rows).reshape(-1, 5).T[..., None]
        max_lag_column = np.array(max_lags, np.int64)[:, None]
        return cls(
            max_lag_column,
            late_above,
            hill_above,
            np.array(is_medium, bool)[:, None],
            np.array(saturates, bool)[:, None],
            decay,
            half,
            slope,
            weeks,
        )

    def shapes(self, scores: Floats) -> Shapes:
        """From scores of shape (..., curves, count, SCORES) to parameters of shape (..., curves, count)."""
        of_lateness, of_decay, of_peak, of_family, of_half, of_slope, of_history = np.moveaxis(scores, -1, 0)
        is_late = of_lateness > self.late_above
        weekly = GeometricAdstock.from_scores(of_decay)
        delayed = DelayedAdstock.from_scores(of_peak, of_decay)
        hill = Hill.from_scores(of_half, of_slope)
        is_hill = self.saturates & (of_family > self.hill_above)
        shapes = Shapes(
            decay=np.where(is_late, np.nan, _or_else(self.decay, weekly.decay**self.weeks_per_period)),
            peak=np.where(is_late, delayed.peak * self.max_lag, np.nan),
            # A narrower peak could fall between two lags, and leave every weight at zero.
            width=np.where(is_late, np.maximum(delayed.width * self.max_lag, 0.25), np.nan),
            half=np.where(self.saturates, hill.half, np.nan),
            slope=np.where(is_hill, _or_else(self.slope, hill.slope), np.nan),
            history=np.where(self.is_medium, _history(of_history), 1.0),
        )
        if np.isnan(self.half).all():
            return shapes
        declared = self.half * shapes.weights(self.max_lag).max(axis=-1)
        return replace(shapes, half=_or_else(declared, shapes.half))


def given_the_others(curves: int) -> tuple[float, float]:
    """A curve's scores are normal, with this slope on the sum of the other curves', and this variance."""
    slope = CORRELATION / (1 + (curves - 2) * CORRELATION)
    return slope, 1 - (curves - 1) * CORRELATION * slope


def _history(scores: Floats) -> Floats:
    quantiles = np.clip((ndtr(scores) - CHANCE_OF_NO_HISTORY) / (1 - CHANCE_OF_NO_HISTORY), 0, 1 - 1e-9)
    return np.asarray(np.exp(HISTORY_SPREAD * ndtri(quantiles)))


def _or_else(declared: Floats, drawn: Floats) -> Floats:
    return np.where(np.isnan(declared), drawn, declared)
