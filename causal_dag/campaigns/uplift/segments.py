"""Persuadables, sure things, lost causes and sleeping dogs: the four principal strata of a 0/1 outcome.

Nobody is seen both treated and untreated, so no one's type is known. A predicted segment is a group whose
average behaves like the type. With response rates p0 and p1, the persuadables' share has the Fréchet bounds

    max(0, p1 - p0) <= share <= min(p1, 1 - p0),

which narrow when they are taken within groups and averaged (Tian and Pearl 2000).
"""

from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.uplift.sample import PotentialOutcomes, UpliftSample
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.intervals import critical_value
from causal_dag.numerics.rounding import snapped

SEGMENTS = ("persuadable", "sure thing", "lost cause", "sleeping dog")
_PERSUADABLE, _SURE_THING, _LOST_CAUSE, _SLEEPING_DOG = range(len(SEGMENTS))
_SMALL_EFFECT = 0.25  # Of the scores' mean size. A convention, since the types themselves have no cut-off.


@dataclass(frozen=True)
class SegmentRule:
    least_effect: float
    high_baseline: float
    common_effect: float | None  # Stands in for every score where the scores tell nobody apart.
    outcome_range: float

    def __call__(self, scores: Floats, baseline: Floats) -> Integers:
        """Positions in `SEGMENTS`."""
        effects = scores if self.common_effect is None else np.full(len(scores), self.common_effect)
        return np.select(
            [
                snapped(effects - self.least_effect, self.outcome_range) > 0,
                snapped(effects + self.least_effect, self.outcome_range) < 0,
                snapped(baseline - self.high_baseline, self.outcome_range) >= 0,
            ],
            [_PERSUADABLE, _SLEEPING_DOG, _SURE_THING],
            _LOST_CAUSE,
        )


def segment_rule(
    sample: UpliftSample, scores: Floats, average: IntervalEstimate, *, effects_differ: bool
) -> SegmentRule:
    small = _SMALL_EFFECT * float(np.abs(scores).mean()) if effects_differ else 0.0
    return SegmentRule(
        least_effect=max(small, critical_value() * average.std_error),
        high_baseline=0.5 if sample.is_binary else float(sample.outcome[~sample.treated].mean()),
        common_effect=None if effects_differ else average.value,
        outcome_range=float(np.ptp(sample.outcome)),
    )


def share_bounds(
    sample: UpliftSample, outcomes: PotentialOutcomes, scores: Floats, *, effects_differ: bool
) -> dict[str, tuple[float, float]]:
    """For a 0/1 outcome. The two response rates and the share of persuadables fix the other three."""
    robust = outcomes.doubly_robust(sample)
    untreated, treated = np.clip([robust.untreated.mean(), robust.treated.mean()], 0, 1).tolist()

    def cancelling(values: Floats, is_positive: Mask) -> float:
        """How much of a sum cancels between two groups of rows, less what chance could have given."""
        parts = sample.mean(values * is_positive), sample.mean(-values * ~is_positive)
        return max(0.0, min(part.interval[0] for part in parts))

    low = max(0.0, treated - untreated)
    high = min(treated, 1 - untreated)
    responds_mostly = snapped(outcomes.treated + outcomes.untreated, 1.0) > 1
    high = max(low, high - cancelling(robust.treated + robust.untreated - 1, responds_mostly))
    if effects_differ:
        low = min(high, low + cancelling(robust.effect, scores > 0))
    ends = np.clip([[p, treated - p, 1 - untreated - p, p - treated + untreated] for p in (low, high)], 0, 1)
    return {name: (float(min(pair)), float(max(pair))) for name, pair in zip(SEGMENTS, ends.T, strict=True)}
