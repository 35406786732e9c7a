"""Lift by number of exposures, and by time since exposure.

Each stratum is a `Contrast` of its own, with the unexposed weighted by their odds of being in it.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from causal_dag.campaigns.exposure.analysis import Analysis
from causal_dag.campaigns.exposure.cohort import FEWEST_IN_A_GROUP
from causal_dag.campaigns.exposure.contrasts import Contrast
from causal_dag.campaigns.exposure.working_models import group_propensity, odds_weights
from causal_dag.core.results import presenter
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.numerics.arrays import Floats, Mask

# Conventions for the rows of the two tables. Spans of days about double, since a lift fades.
_MOST_EXPOSURES = 5
_DAYS = (0, 1, 3, 7, 14, 28, 56)


@dataclass(frozen=True)
class Stratum:
    """A row of a breakdown.

    Attributes
    ----------
    span : tuple
        The fewest and the most exposures, or the days at which the stretch starts and stops. An open end
        is None.
    label : str
        The span in words.
    people : int
        The exposed people in it.
    value, std_error, interval
        Their lift.
    naive : float
        Their gap from all the unexposed, with no weights.
    """

    span: tuple[int, int | None]
    people: int
    value: float
    std_error: float
    interval: tuple[float, float]
    naive: float

    @property
    def label(self) -> str:
        return str(presenter("exposure.tables").stratum_label(self))


def by_exposures(analysis: Analysis, level: float) -> tuple[Stratum, ...]:
    """Three exposures take three passes, so those who had them are set against people who passed as often."""
    cohort = analysis.cohort
    kept = analysis.exposure_model.kept
    unexposed = kept & ~cohort.exposed
    strata = []
    for count in range(1, _MOST_EXPOSURES + 1):
        more = kept & (cohort.exposures > count)
        is_last = count == _MOST_EXPOSURES or not _are_enough(more, unexposed & (cohort.passes > count))
        group = kept & (cohort.exposures >= count if is_last else cohort.exposures == count)
        controls = unexposed & (cohort.passes >= count)
        if _are_enough(group, controls):
            lift = _lift(analysis, cohort.visited, group, controls, level)
            span = count, None if is_last and more.any() else count
            strata.append(_stratum(span, lift, cohort.visited, group, unexposed))
        if is_last:
            break
    return tuple(strata)


def by_time_since(analysis: Analysis, level: float) -> tuple[Stratum, ...]:
    """The lift in the daily chance of a visit, for those exposed on their first pass.

    Their clock and the controls' then start at the same kind of moment. That matters, since anyone who has
    just passed is out and about. A row holds only the people whose days fit inside the window.
    """
    cohort = analysis.cohort
    kept = analysis.exposure_model.kept
    visitor, day = np.unique(np.stack([cohort.visitor, cohort.days_later]), axis=1)
    strata = []
    for first, stop in pairwise(_DAYS):
        followed = kept & (cohort.days_left >= stop)
        group = followed & cohort.exposed_at_once
        controls = followed & ~cohort.exposed
        daily = np.bincount(visitor[(day >= first) & (day < stop)], minlength=len(kept)) / (stop - first)
        if _are_enough(group, controls) and daily[group | controls].any():
            lift = _lift(analysis, daily, group, controls, level, visit=1 / (stop - first))
            strata.append(_stratum((first, stop), lift, daily, group, controls))
    return tuple(strata)


def _are_enough(*groups: Mask) -> bool:
    return all(group.sum() >= FEWEST_IN_A_GROUP for group in groups)


def _lift(
    analysis: Analysis, outcome: Floats, group: Mask, controls: Mask, level: float, visit: float = 1.0
) -> IntervalEstimate:
    design = analysis.exposure_model.design
    contrast = Contrast(design, outcome, group, controls, visit)
    weights = odds_weights(group_propensity(design, group, controls), group, controls)
    return contrast.estimate(contrast.bias_corrected(weights), level)


def _stratum(
    span: tuple[int, int | None], lift: IntervalEstimate, outcome: Floats, group: Mask, unexposed: Mask
) -> Stratum:
    return Stratum(
        span=span,
        people=int(group.sum()),
        value=lift.value,
        std_error=lift.std_error,
        interval=lift.interval,
        naive=float(outcome[group].mean() - outcome[unexposed].mean()),
    )
