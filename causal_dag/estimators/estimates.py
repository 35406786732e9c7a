"""What every method returns, and the loop that feeds a batch to it in cache-sized chunks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.details import MissingCurve
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask, spans
from causal_dag.numerics.variances import StandardErrors
from causal_dag.tables.dataset import Dataset

if TYPE_CHECKING:
    from causal_dag.estimators.design import Design
    from causal_dag.numerics.least_squares import Influence

_ROWS_IN_A_CHUNK = 30_000  # For speed alone: a few columns of this length fit in a processor's cache.


@dataclass(frozen=True)
class IntervalEstimate:
    """One figure of a single fit.

    Attributes
    ----------
    value, std_error : float
    interval : (float, float)
        At the level of the result that holds it.
    """

    value: float
    std_error: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class RegimeMeans:
    """The mean outcome under each regime that a g-method compares, with the regime in words."""

    means: tuple[tuple[Note, IntervalEstimate], ...]


@dataclass(frozen=True)
class FitSummary:
    """What a method says about a fit to real data, beyond the estimate.

    Attributes
    ----------
    rows : int
        The rows in the fit.
    description : Note or None
        What was fitted, as in "least squares; curves in price". None leaves it to the method's summary.
    errors : str or Note
        The kind of standard errors, such as ``"hc3"``, or a note where the method has its own.
    added_lags : tuple of Term
        Those of the plan's added lags that the fit kept.
    parts : mapping of str to IntervalEstimate
        Shares of the effect by label, such as each treatment's.
    notes : sequence of Note
    estimand : str or None
        Whose effect it is, where that is not what the plan asked for.
    scope : Note or None
        The same for a reader, as in "averaged over the overlap population".
    has_autoregressive_errors : bool
        Whether the fit itself models the persistence of the noise.
    missing_curves : tuple of MissingCurve, or None
        The carry-over and saturation that the table shows, and the graph leaves out. None: not tested.
    details : object
        What only one family of methods finds: `Evidence` where two groups were compared, `Response` where
        curves were fitted, and so on. Read those two as `Estimate.evidence` and `Estimate.response`.
    influence : (Design, Influence) or None
        For the covariance with another fit to the same rows.
    statsmodels : callable or None
        Fits the same model in statsmodels.
    """

    rows: int
    description: Note | None
    errors: str | Note
    added_lags: tuple[Term, ...] = ()
    parts: Mapping[str, IntervalEstimate] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    estimand: str | None = None
    scope: Note | None = None
    has_autoregressive_errors: bool = False
    missing_curves: tuple[MissingCurve, ...] | None = None
    details: object = None
    influence: "tuple[Design, Influence] | None" = None
    statsmodels: Callable[[], Any] | None = None


@dataclass(frozen=True)
class Estimates:
    """Each array has shape (replications,). NaN marks a replication that failed."""

    value: Floats
    std_error: Floats
    low: Floats
    high: Floats
    fit_summary: FitSummary | None = None  # Only where the fit was asked to explain itself.

    @classmethod
    def failed(cls, replications: int) -> "Estimates":
        return cls(*np.full((4, replications), np.nan))

    def noting(self, note: Note) -> "Estimates":
        """The same, with this note first in any summary."""
        if self.fit_summary is None:
            return self
        return replace(self, fit_summary=replace(self.fit_summary, notes=[note, *self.fit_summary.notes]))

    def first(self) -> IntervalEstimate:
        return IntervalEstimate(
            float(self.value[0]), float(self.std_error[0]), (float(self.low[0]), float(self.high[0]))
        )


def interval_estimate(value: float, errors: StandardErrors, level: float) -> IntervalEstimate:
    """``errors`` are those of one estimate in one replication."""
    margin = errors.margin(level).item()
    return IntervalEstimate(value, errors.std_error.item(), (value - margin, value + margin))


def with_intervals(value: Floats, errors: StandardErrors, usable: Mask, level: float) -> list[Estimates]:
    """One `Estimates` for each column of ``value``, whose shape is (replications, estimates)."""
    margin = errors.margin(level)
    figures = np.array([value, errors.std_error, value - margin, value + margin])
    figures[:, ~(usable & np.isfinite(figures[..., 0]).all(axis=0))] = np.nan
    return [Estimates(*figures[..., position]) for position in range(value.shape[1])]


def by_chunks(
    dataset: Dataset, fit: Callable[[Dataset], Estimates], rows: int = _ROWS_IN_A_CHUNK
) -> Estimates:
    """Fit about ``rows`` rows at a time. A method that cannot batch gives 1, and gets one replication."""
    chunks = spans(dataset.replications, rows // max(dataset.rows, 1))
    return joined([fit(replications_of(dataset, chunk)) for chunk in chunks])


def replications_of(dataset: Dataset, span: slice) -> Dataset:
    if span == slice(0, dataset.replications):
        return dataset
    return replace(dataset, columns={name: values[span] for name, values in dataset.columns.items()})


def joined(parts: Sequence[Estimates]) -> Estimates:
    """Consecutive batches as one. A lone batch keeps its summary."""
    if len(parts) == 1:
        return parts[0]
    return Estimates(*np.hstack([(each.value, each.std_error, each.low, each.high) for each in parts]))
