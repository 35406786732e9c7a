"""Persuadables, sure things, lost causes and sleeping dogs.

Nobody is seen both treated and untreated, so no one's type is known. A predicted segment is a group whose
average behaves like the type. The types' shares have bounds (Fréchet; with covariates, Tian and Pearl 2000).
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.uplift.sample import CRITICAL, Measure, Outcomes, Sample
from causal_dag.numerics.arrays import Floats, Integers, Mask

SEGMENTS = ("persuadable", "sure thing", "lost cause", "sleeping dog")
_SMALL_EFFECT = 0.25  # Of the mean size of the scores.


@dataclass(frozen=True)
class SegmentRule:
    least_effect: float
    high_baseline: float
    common_effect: float | None  # Stands in for every score where the scores tell nobody apart.

    def __call__(self, scores: Floats, baseline: Floats) -> Integers:
        """Positions in `SEGMENTS`."""
        effects = scores if self.common_effect is None else np.full(len(scores), self.common_effect)
        kinds = [effects > self.least_effect, effects < -self.least_effect, baseline >= self.high_baseline]
        return np.select(kinds, [0, 3, 1], 2)


def segment_rule(sample: Sample, scores: Floats, average: Measure, *, effects_differ: bool) -> SegmentRule:
    small = _SMALL_EFFECT * float(np.abs(scores).mean()) if effects_differ else 0.0
    return SegmentRule(
        max(small, CRITICAL * average.std_error),
        0.5 if sample.is_binary else float(sample.outcome[~sample.treated].mean()),
        None if effects_differ else average.value,
    )


def share_bounds(
    sample: Sample, outcomes: Outcomes, scores: Floats, *, effects_differ: bool
) -> dict[str, tuple[float, float]]:
    """For a 0/1 outcome. The two response rates and the share of persuadables fix the other three."""
    robust = outcomes.corrected(sample)
    untreated, treated = np.clip([robust.untreated.mean(), robust.treated.mean()], 0, 1).tolist()

    def offset(values: Floats, is_positive: Mask) -> float:
        """How much of a sum cancels between two groups of rows, less what chance could have given."""
        parts = sample.mean(values * is_positive), sample.mean(-values * ~is_positive)
        return max(0.0, min(part.interval[0] for part in parts))

    low = max(0.0, treated - untreated)
    high = min(treated, 1 - untreated)
    high -= offset(robust.treated + robust.untreated - 1, outcomes.treated + outcomes.untreated > 1)
    high = max(low, high)
    if effects_differ:
        low = min(high, low + offset(robust.effect, scores > 0))
    ends = np.array([[p, treated - p, 1 - untreated - p, p - treated + untreated] for p in (low, high)]).clip(
        0, 1
    )
    return {name: (float(min(pair)), float(max(pair))) for name, pair in zip(SEGMENTS, ends.T, strict=True)}
