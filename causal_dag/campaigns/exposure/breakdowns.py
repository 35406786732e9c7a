"""Lift by number of exposures, and by time since exposure. Each row has its own weights on the unexposed."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from causal_dag.campaigns.exposure.contrasts import Contrast
from causal_dag.campaigns.exposure.groups import FEWEST_IN_A_GROUP, Nearby
from causal_dag.campaigns.exposure.scores import default_learner
from causal_dag.numerics.arrays import Floats, Mask

_MOST_EXPOSURES = 5
_DAYS = (0, 1, 3, 7, 14, 28, 56)


@dataclass(frozen=True)
class Slice:
    label: str
    people: int
    value: float
    std_error: float
    interval: tuple[float, float]
    naive: float  # Against all the unexposed, with no weights.


def by_exposures(nearby: Nearby, features: Floats, kept: Mask) -> list[Slice]:
    """Three exposures take three passes, so those who had them are set against people who passed as often."""
    unexposed = kept & ~nearby.exposed
    slices = []

    def controls(count: int) -> Mask:
        return unexposed & (nearby.passes >= count)

    for count in range(1, _MOST_EXPOSURES + 1):
        is_last = count == _MOST_EXPOSURES or not _enough(
            kept & (nearby.exposures > count), controls(count + 1)
        )
        group = kept & (nearby.exposures >= count if is_last else nearby.exposures == count)
        if _enough(group, controls(count)):
            label = f"{count} or more" if nearby.exposures[group].max() > count else str(count)
            slices.append(_slice(label, features, nearby.visited, group, controls(count), unexposed))
        if is_last:
            break
    return slices


def by_time_since(nearby: Nearby, features: Floats, kept: Mask) -> list[Slice]:
    """The lift in the daily chance of a visit, for those exposed on their first pass.

    Their clock and the controls' then start at the same kind of moment. That matters, since anyone who has
    just passed is out and about. A row holds only the people whose days fit inside the window.
    """
    visitor, day = np.unique(np.stack([nearby.visitor, nearby.days_later]), axis=1)
    slices = []
    for first, stop in pairwise(_DAYS):
        followed = kept & (nearby.days_left >= stop)
        group = followed & nearby.exposed_at_once
        controls = followed & ~nearby.exposed
        if _enough(group, controls):
            daily = np.bincount(visitor[(day >= first) & (day < stop)], minlength=len(kept)) / (stop - first)
            if daily[group | controls].any():
                label = f"{first} to {stop}"
                slices.append(_slice(label, features, daily, group, controls, controls, 1 / (stop - first)))
    return slices


def _enough(*groups: Mask) -> bool:
    return all(group.sum() >= FEWEST_IN_A_GROUP for group in groups)


def _slice(
    label: str,
    features: Floats,
    outcome: Floats,
    group: Mask,
    controls: Mask,
    everyone: Mask,
    visit: float = 1.0,
) -> Slice:
    either = group | controls
    odds = np.exp(
        default_learner().fit(features[either], group[either]).decision_function(features[controls])
    )
    contrast = Contrast(features, outcome, group, controls, visit)
    lift = contrast.part(contrast.corrected(odds / odds.sum()))
    naive = float(outcome[group].mean() - outcome[everyone].mean())
    return Slice(label, int(group.sum()), lift.value, lift.std_error, lift.interval, naive)
