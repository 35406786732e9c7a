"""Sharp features that no smooth part can follow: a jump in a control, a break in time, a calendar peak.

There are too many places for one to fit them all, and a shrunk one would leave its bias in. So they are
found in the residuals, and then fitted freely. A jump or a peak counts in the treatment's residuals as in the
outcome's (double selection), since one that is clear in the treatment biases even where it is faint in the
outcome. A break counts in the outcome's alone, because budgets change in steps for their own reasons.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.design import Design
from causal_dag.fitting.grid import Grid
from causal_dag.fitting.time_parts import TimesOfYear
from causal_dag.numerics.arrays import Floats, Integers, Mask, sum_by
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.scans import follows_classes, peaks, sharpest_break, sharpest_jump
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.holidays import holiday_indicators

# These are judgements. benchmarks/auto_coverage.py checks the coverage that they lead to.
_MOST_ROUNDS = 4
_FEWEST_SPARE_ROWS = 20
_FEWEST_PERIODS = 24
_ROWS_FOR_A_PEAK = 15
_PERSISTENCE_OF_A_BREAK = 0.9  # That which a fit without the break gives the outcome.
# A correction that leaves less than this of the treatment's own variation is the treatment in disguise.
_LEAST_KEPT = 0.01


@dataclass(frozen=True)
class Correction:
    """Further controls for one fault."""

    note: Note  # Names the fault, in the first replication.
    needed: Mask  # By replication.
    feature: Feature
    doubt: Floats | float = 0.0  # What it adds to the estimates' variance, as it may be no real feature.

    def only(self, where: Mask) -> "Correction":
        """The same, with columns of zeros in every other replication."""
        needed = self.needed & where
        masked = Feature(self.feature.names, lambda span: self.feature.values(span) * needed[:, None, None])
        return replace(self, needed=needed, feature=masked, doubt=np.where(needed[:, None], self.doubt, 0.0))


class Fitted(Protocol):
    @property
    def influence(self) -> Influence: ...

    @property
    def own_share(self) -> Floats:
        """Of each free column's variance. The last column is the treatment's."""


Fit = TypeVar("Fit", bound=Fitted)


def fit_with_corrections(
    fitted: Fit,
    refit: Callable[[Fit, list[Feature], Mask], Fit],
    called_for: Callable[[Fit], Iterable[Correction]],
    is_unsettled: Callable[[Fit], Mask] = lambda fitted: np.zeros(1, bool),
) -> tuple[Fit, list[Correction]]:
    """Fit again while corrections are called for, or the fit has not settled.

    ``refit`` takes the last fit, all further controls, and the replications that may change.
    """
    corrections: list[Correction] = []
    least = _LEAST_KEPT * fitted.own_share[:, -1]
    is_open = least > 0
    may_add = is_open.copy()
    for _ in range(_MOST_ROUNDS):
        may_add &= is_open & (fitted.influence.residual_df >= _FEWEST_SPARE_ROWS)
        found = _only(called_for(fitted), may_add) if may_add.any() else []
        is_open &= np.any([np.zeros_like(is_open), *(each.needed for each in found)], axis=0) | is_unsettled(
            fitted
        )
        if not is_open.any():
            break
        again = refit(fitted, [each.feature for each in (*corrections, *found)], is_open)
        spoilt = may_add & (again.own_share[:, -1] < least)
        if spoilt.any():
            may_add &= ~spoilt
            found = _only(found, may_add)
            again = refit(fitted, [each.feature for each in (*corrections, *found)], is_open)
        fitted = again
        corrections += found
    return fitted, corrections


def _only(corrections: Iterable[Correction], where: Mask) -> list[Correction]:
    return [each.only(where) for each in corrections if (each.needed & where).any()]


def as_clause(found: Iterable[Note]) -> Note:
    """The clause that names them, to end the description of a fit."""
    return Note("estimates.corrections", found=tuple(found))


def jumps(design: Design, chunk: Dataset, of_outcome: Floats, of_treatment: Floats) -> Iterator[Correction]:
    """At some value of a control, in the outcome's residuals or in those of a single treatment term."""
    given = set(design.plan.controls)
    scanned = [t for t in design.curved_controls if t in given and t.name not in design.graph.calendar_nodes]
    if not scanned:
        return
    values = [design.values(chunk, term) for term in scanned]
    thresholds = sharpest_jump(values, of_outcome, of_treatment if len(design.treatment) == 1 else None)
    for term, threshold in zip(scanned, thresholds, strict=True):
        needed = ~np.isnan(threshold)
        if needed.any():
            lags = [lag for lag in design.curved_controls if lag.name == term.name]
            indicators = _above(design.stack(chunk, design.features(chunk, lags)), threshold)
            yield Correction(Note("estimates.jump", control=term.name), needed, indicators)


def _above(lags: Matrix, threshold: Floats) -> Feature:
    names = [f"{name} > {threshold[0]:.6g}" for name in lags.names]
    return Feature(names, lambda span: (lags.raw(span) > threshold[:, None, None]).astype(float))


def breaks(design: Design, influence: Influence, has_lag: bool) -> Iterator[Correction]:
    """A step in the baseline, with its lag. Only where the graph makes time a confounder can one bias."""
    period = design.axes.period
    if period is None or not _adjusts_for(design, "trend"):
        return
    first = int(period.min())
    totals = sum_by(influence.residuals, period - first, int(period.max()) - first + 1)
    offset, clarity = sharpest_break(totals, _PERSISTENCE_OF_A_BREAK * has_lag)
    start = first + offset
    lags = np.arange(1 + has_lag)[:, None]
    names = [f"from period {start[0] + lag:g}" for lag in lags[:, 0]]
    steps = Feature(names, lambda span: (period[span] >= start[:, None, None] + lags).astype(float))
    # A faint break may be one large error, and dropping those would make the noise look smaller than it is.
    # So that period's score stays in the variance, by the odds of so large an error under a t with 3 df.
    score = np.matvec(influence.weights, influence.residuals * (period == start[:, None]))
    doubt = np.nan_to_num(score**2 / np.maximum(clarity, 1)[:, None] ** 4)
    yield Correction(Note("estimates.baseline_break"), clarity > 1, steps, doubt)


class CalendarPeaks:
    """Single weeks and days of the year, and the big retail days. A row of `_labels` classes the periods."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._labels = np.zeros((0, 0), np.int64)
        self._cycles = 0
        if not _adjusts_for(design, "yearly"):
            return
        dataset = design.dataset
        grid = Grid.of(dataset)
        time = np.arange(grid.shape[1])
        cycles = [TimesOfYear(grid.periods_per_year).positions(time)]
        days = []
        if grid.is_daily:
            cycles.append(time % 364)  # The same day of the same week.
            if dataset.dates is not None:
                cycles.append(_days_of_the_year(dataset))
        if dataset.dates is not None and grid.weeks_per_period <= 2:
            days = [each.astype(np.int64) - 1 for each in holiday_indicators(None, dataset).values()]
        self._cycles = len(cycles)
        self._labels = np.array([*cycles, *days])

    def found(self, influence: Influence, has_lag: bool, is_first: bool) -> Iterator[Correction]:
        """Each comes with its lag, since last period's outcome carries last period's peak.

        A peak that is not yet fitted distorts all other weeks, so the first search then judges none of those.
        """
        period = self._design.axes.period
        if period is None or not self._labels.size:
            return
        labels = self._labels
        totals = sum_by(np.stack(_residuals(self._design, influence), axis=1), period, labels.shape[1])
        present = np.bincount(period, minlength=labels.shape[1]) > 0
        row, label, strength = peaks(totals[..., present], labels[:, present], self._cycles)
        is_dense = follows_classes(totals[..., present], labels[0, present])
        is_dense &= ~(is_first & strength.any(axis=1))
        strength *= ~is_dense[:, None]
        yield Correction(Note("estimates.calendar_peaks"), is_dense, self._every_time_of_year(period))
        count = min(np.count_nonzero(strength, axis=1).max(), self._design.rows // _ROWS_FOR_A_PEAK)
        if not count:
            return
        picks = np.argsort(-strength.round(6), axis=1, kind="stable")[:, :count]
        is_used = np.take_along_axis(strength, picks, axis=1) > 0
        table = 1.0 * ((labels[row[picks]] == label[picks][..., None]) & is_used[..., None])

        def values(span: slice) -> Floats:
            return np.concatenate(
                [table.take(period[span] - lag, axis=2) for lag in range(1 + has_lag)], axis=1
            )

        names = [f"peak {pick}" + "[t-1]" * lag for lag in range(1 + has_lag) for pick in picks[0]]
        yield Correction(
            Note("estimates.calendar_peaks"), np.asarray(is_used.any(axis=1)), Feature(names, values)
        )

    def _every_time_of_year(self, period: Integers) -> Feature:
        """For a table that follows the calendar week by week, with no one week standing out."""
        labels = self._labels[0]
        later = np.arange(1, labels.max() + 1)
        names = [f"time of year {label}" for label in later]
        return Feature(names, lambda span: 1.0 * (labels[period[span]] == later[:, None]))


def _adjusts_for(design: Design, calendar: str) -> bool:
    """Whether that calendar is a control, in a table long enough to search. Period effects leave nothing."""
    if not any(design.graph.details(term.name).calendar == calendar for term in design.controls):
        return False
    assert design.axes.period is not None
    return not design.period_effects and bool(np.ptp(design.axes.period) >= _FEWEST_PERIODS)


def _days_of_the_year(dataset: Dataset) -> Integers:
    """By month and day, so that a leap day shifts no other."""
    assert dataset.dates is not None and dataset.period is not None
    days = dataset.dates[0].astype("datetime64[D]") + np.arange(dataset.period.max() + 1) - dataset.period[0]
    months = days.astype("datetime64[M]")
    return np.asarray(months.astype(np.int64) % 12 * 31 + (days - months).astype(np.int64))


def _residuals(design: Design, influence: Influence) -> tuple[Floats, ...]:
    """The outcome's and, with one treatment term, the weights, which are what the controls leave of that."""
    if len(design.treatment) == 1:
        return influence.residuals, influence.weights[:, 0]
    return (influence.residuals,)
