"""The lift through time: by the calendar, and by periods since the start."""

from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.fits import root_mean_square
from causal_dag.campaigns.lift.inference import Verdict
from causal_dag.numerics.arrays import Floats, Integers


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
    margins: Floats  # Of a rough 95% band for each period alone.
    placebos: Floats  # Their gaps, on the scale of the treated units' noise.


def percent(lift: float, observed: float) -> float:
    """The lift over what would have happened without it, where that is a positive amount."""
    return 100 * lift / (observed - lift) if observed > lift else float("nan")


def cohort_gaps(run: Run) -> list[Floats]:
    """Each cohort's gaps, moved so that the campaign's average to the estimate, as a GLS step's do not."""
    moved = [fit.gaps.copy() for fit in run.fits]
    for gaps, fit in zip(moved, run.fits, strict=True):
        gaps[:, fit.history :] += (fit.estimates - gaps[:, fit.history :].mean(1))[:, None]
    return moved


def expected_total(run: Run) -> Floats:
    """The treated units' total in each period, as predicted without the campaign."""
    gaps = (len(cohort.members) * rows[0] for cohort, rows in zip(run.cohorts, cohort_gaps(run), strict=True))
    return np.asarray(run.panel.treated.sum(0) - sum(gaps))


def by_period(run: Run) -> list[Period]:
    panel = run.panel
    units, observed, lifts = np.zeros((3, panel.periods))
    for cohort, gaps in zip(run.cohorts, cohort_gaps(run), strict=True):
        during = slice(cohort.start, None)
        units[during] += len(cohort.members)
        observed[during] += cohort.members[:, during].sum(0)
        lifts[during] += len(cohort.members) * gaps[0, during]
    rows = zip(
        panel.labels, units.tolist(), observed.tolist(), lifts.tolist(), lifts.cumsum().tolist(), strict=True
    )
    return [
        Period(label, int(count), seen, seen - lift, lift, percent(lift, seen), so_far)
        for label, count, seen, lift, so_far in rows
        if count
    ]


def event_study(run: Run, verdict: Verdict) -> EventStudy:
    panel = run.panel
    latest = run.cohorts[-1].start
    offsets = np.arange(-latest, panel.periods - panel.history)
    sums = np.zeros((len(run.estimates), len(offsets)))
    units, squares = np.zeros((2, len(offsets)))
    for cohort, gaps in zip(run.cohorts, cohort_gaps(run), strict=True):
        seen = slice(latest - cohort.start, latest - cohort.start + panel.periods)
        # A donor that no weights can match is off by a constant, which says nothing about noise.
        gaps[1:] -= gaps[1:, : cohort.start].mean(1, keepdims=True)
        sums[:, seen] += len(cohort.members) * gaps
        units[seen] += len(cohort.members)
        squares[seen] += len(cohort.members) ** 2
    gaps = sums / units
    placebos = gaps[1:] * (verdict.scales[0] / verdict.scales[1:, None])
    # The treated units' own noise counts as one more placebo, which is all there is with a single donor.
    own = run.errors[0].std() * np.sqrt(squares / squares.max()) * units.max() / units
    return EventStudy(offsets, gaps[0], 1.96 * root_mean_square(np.vstack([placebos, own]).T), placebos)
