"""The lift through time: by the calendar, and as an event study, by periods since the start.

The event study's gap at an offset is the mean over the treated units that are seen there. Its pointwise band
is a normal quantile times the root mean square of the placebos' gaps, of shape (placebos, offsets).
"""

import math
from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.lift.fitting import PanelFit
from causal_dag.campaigns.lift.inference.testing import Inference
from causal_dag.campaigns.lift.methods.cohort_fit import root_mean_square
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.intervals import critical_value


@dataclass(frozen=True)
class Period:
    """One period of the campaign. Amounts are totals over the units that are treated by then."""

    period: str | int
    units: int
    observed: float
    expected: float
    lift: float
    percent: float
    cumulative: float


@dataclass(frozen=True)
class EventStudy:
    """The gap per treated unit, by periods since the start, which is 0."""

    offsets: Integers
    gaps: Floats
    margins: Floats  # Of a rough band for each period alone.
    placebos: Floats  # Their gaps, on the scale of the treated units' noise.


def percent_lift(lift: float, observed: float) -> float:
    """The lift over what would have happened without it, where that is a positive amount."""
    expected = observed - lift
    return 100 * lift / expected if expected > 1e-9 * abs(observed) else math.nan


def expected_total(fit: PanelFit) -> Floats:
    """The treated units' total in each period, as predicted without the campaign."""
    cohorts = zip(fit.cohorts, _cohort_gaps(fit), strict=True)
    return np.asarray(fit.panel.treated.sum(0) - sum(len(each.members) * gaps[0] for each, gaps in cohorts))


def by_period(fit: PanelFit) -> tuple[Period, ...]:
    panel = fit.panel
    units, observed, lifts = np.zeros((3, panel.periods))
    for cohort, gaps in zip(fit.cohorts, _cohort_gaps(fit), strict=True):
        during = slice(cohort.start, None)
        units[during] += len(cohort.members)
        observed[during] += cohort.members[:, during].sum(0)
        lifts[during] += len(cohort.members) * gaps[0, during]
    cumulative = lifts.cumsum()
    return tuple(
        Period(
            period=panel.labels[t],
            units=int(units[t]),
            observed=float(observed[t]),
            expected=float(observed[t] - lifts[t]),
            lift=float(lifts[t]),
            percent=percent_lift(float(lifts[t]), float(observed[t])),
            cumulative=float(cumulative[t]),
        )
        for t in range(panel.history, panel.periods)
    )


def event_study(fit: PanelFit, inference: Inference) -> EventStudy:
    panel = fit.panel
    latest = fit.cohorts[-1].start
    offsets = np.arange(-latest, panel.periods - panel.history)
    sums = np.zeros((len(fit.estimates), len(offsets)))
    units, squared_sizes = np.zeros((2, len(offsets)))
    for cohort, gaps in zip(fit.cohorts, _cohort_gaps(fit), strict=True):
        seen = slice(latest - cohort.start, latest - cohort.start + panel.periods)
        # A donor that no weights can match is off by a constant, which says nothing about noise.
        gaps[1:] -= gaps[1:, : cohort.start].mean(1, keepdims=True)
        sums[:, seen] += len(cohort.members) * gaps
        units[seen] += len(cohort.members)
        squared_sizes[seen] += len(cohort.members) ** 2
    gaps = sums / units
    placebos = np.where(np.abs(gaps[1:]) > fit.tolerance, gaps[1:], 0.0)
    placebos *= inference.scales[0] / inference.scales[1:, None]
    # The treated units' own noise counts as one more placebo, which is all there is with a single donor.
    own = fit.errors[0].std() * np.sqrt(squared_sizes / squared_sizes.max()) * units.max() / units
    margins = critical_value(1 - inference.alpha) * root_mean_square(np.vstack([placebos, own]).T)
    return EventStudy(offsets=offsets, gaps=gaps[0], margins=margins, placebos=placebos)


def _cohort_gaps(fit: PanelFit) -> list[Floats]:
    """Each cohort's gaps, moved so that the campaign's average to the estimate, as a GLS step's do not."""
    moved = [part.gaps.copy() for part in fit.parts]
    for gaps, part in zip(moved, fit.parts, strict=True):
        gaps[:, part.history :] += (part.estimates - gaps[:, part.history :].mean(1))[:, None]
    return moved
