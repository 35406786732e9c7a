"""Stretches in which a unit stood far from the others, as it would under an earlier test.

This is a scan statistic: the mean of a unit's gaps in each window, less that of the periods to either side.
Each unit's quick noise scales it, and the spread of all such contrasts says what chance can do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from causal_dag.numerics.arrays import Floats

# Judgements of when a remark is worth reading. None of them moves a number.
_LENGTHS = (2, 3, 4, 6, 8, 10, 13, 18, 26)
_CLEAR_SCORE = 5.5
_FEWEST_UNITS = 4


@dataclass(frozen=True)
class Episode:
    unit: int
    periods: range
    score: float


def episodes(values: Floats, align: str) -> list[Episode]:
    """Each unit's clearest one, if it has any, from the clearest down."""
    units, periods = values.shape
    if units < _FEWEST_UNITS:
        return []
    levels = values.mean(axis=1, keepdims=True)
    moves = (
        np.divide(values, levels, out=np.ones_like(values), where=levels > 0) if align == "ratio" else values
    )
    moves = moves - np.median(moves, axis=1, keepdims=True)
    gaps = moves - np.median(moves, axis=0)
    noise = np.abs(np.diff(gaps)).mean(axis=1, keepdims=True)
    scaled = np.divide(gaps, noise, out=np.zeros_like(gaps), where=noise > 0)
    sums = np.pad(scaled.cumsum(axis=1), [(0, 0), (1, 0)])
    found = []
    for length in (each for each in _LENGTHS if 3 * each <= periods):
        starts = np.arange(length, periods - length + 1)
        stops = starts + length
        ends = np.minimum(stops + length, periods)
        inside = sums[:, stops] - sums[:, starts]
        around = sums[:, ends] - sums[:, starts - length] - inside
        contrasts = inside / length - around / (ends - starts)
        spread = np.median(np.abs(contrasts)) / ndtri(0.75) or np.inf
        scores = np.abs(contrasts) / spread
        for unit in np.flatnonzero(scores.max(axis=1) > _CLEAR_SCORE).tolist():
            start = int(starts[scores[unit].argmax()])
            found.append(Episode(unit, range(start, start + length), float(scores[unit].max())))
    clearest: dict[int, Episode] = {}
    for each in sorted(found, key=lambda each: -each.score):
        clearest.setdefault(each.unit, each)
    return list(clearest.values())
