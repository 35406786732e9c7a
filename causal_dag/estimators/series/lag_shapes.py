"""The response over a window of lags, as a smoothness prior around one that fades out (after Shiller 1973).

A geometric decay has a free height. All departures from it are shrunk: towards the first period, towards a
late peak, and in cosines over the lags, the more so the faster those swing. So no shape is ruled out, and the
interval counts what is shrunk.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.variances import cosines

# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
_SHORTEST_FADING_WINDOW = 6
_LAST_LAG_SHARE = 0.01
# The shares of the effect that may plausibly come sooner or later, and be spread evenly.
_TIMING_SHARE = 0.5
_FLAT_SHARE = 0.42


@dataclass(frozen=True)
class LagShapes:
    """Each shape is a row, with a weight for each lag."""

    free: Floats
    departures: Floats  # As a share of the effect.
    profile: Floats  # One that fades, and adds up to one.


def lag_shapes(lags: Sequence[int], may_shrink: bool) -> LagShapes:
    """``lags`` are in rising order. Each of a short window's is free."""
    count = len(lags)
    along = (np.array(lags) - lags[0]) / max(lags[-1] - lags[0], 1)
    decay = _LAST_LAG_SHARE**along
    decay /= decay.sum()
    if count < _SHORTEST_FADING_WINDOW or not may_shrink:
        return LagShapes(np.eye(count), np.empty((0, count)), decay)
    timings = np.array([along == 0, along * decay / (along @ decay)]) - decay
    swings = (cosines(count, count - 1) / np.sqrt(2) / np.arange(1, count)).T
    spreads = np.concatenate([np.ones((1, count)), swings]) / count
    return LagShapes(decay[None], np.concatenate([_TIMING_SHARE * timings, _FLAT_SHARE * spreads]), decay)
