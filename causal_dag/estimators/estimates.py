"""What every method returns, and the loop that feeds a batch to it in cache-sized chunks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.variances import StandardErrors
from causal_dag.reporting.render.report import Figure, Table
from causal_dag.tables.dataset import Dataset

if TYPE_CHECKING:
    from causal_dag.estimators.curves.response import Response
    from causal_dag.estimators.design import Design
    from causal_dag.estimators.groups.evidence import Evidence
    from causal_dag.numerics.least_squares import Influence

_ROWS_IN_A_CHUNK = 30_000


@dataclass(frozen=True)
class IntervalEstimate:
    """One figure of a single fit, with its interval."""

    value: float
    std_error: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class FitSummary:
    """What a method says about a fit to real data, beyond the estimate."""

    rows: int
    description: str  # What was fitted, as in "least squares".
    errors: str
    added_lags: tuple[Term, ...] = ()
    parts: Mapping[str, IntervalEstimate] = field(
        default_factory=dict
    )  # By label, such as each treatment's share.
    notes: Sequence[str] = ()
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)  # Further JSON keys.
    statsmodels: Callable[[], Any] | None = None
    estimand: str | None = (
        None  # Where it is not the plan's, with `scope` to say in words whose effect it is.
    )
    scope: str | None = None
    interval_text: str | None = None  # For an interval that two numbers do not describe.
    influence: "tuple[Design, Influence] | None" = None  # For the covariance with another fit.
    response: "Response | None" = None  # Where curves were fitted.
    evidence: "Evidence | None" = None  # Where two groups were matched or weighted.


@dataclass(frozen=True)
class Estimates:
    """Each array has shape (replications,). NaN marks a replication that failed."""

    value: Floats
    std_error: Floats
    low: Floats
    high: Floats
    account: FitSummary | None = None  # Only where the fit was asked to explain itself.

    def first(self) -> IntervalEstimate:
        return IntervalEstimate(
            float(self.value[0]), float(self.std_error[0]), (float(self.low[0]), float(self.high[0]))
        )


def with_intervals(value: Floats, spread: StandardErrors, usable: Mask, level: float) -> list[Estimates]:
    """One `Estimates` for each column of ``value``, whose shape is (replications, estimates)."""
    margin = spread.margin(level)
    figures = np.array([value, spread.std_error, value - margin, value + margin])
    figures[:, ~(usable & np.isfinite(figures[..., 0]).all(axis=0))] = np.nan
    return [Estimates(*figures[..., position]) for position in range(value.shape[1])]


def by_chunks(
    dataset: Dataset, fit: Callable[[Dataset], Estimates], rows: int = _ROWS_IN_A_CHUNK
) -> Estimates:
    """Fit about ``rows`` rows at a time. A method that cannot batch gives 1, and gets one replication."""
    step = max(rows // max(dataset.rows, 1), 1)
    if dataset.replications <= step:
        return fit(dataset)
    chunks = [
        fit(replace(dataset, columns={name: v[start : start + step] for name, v in dataset.columns.items()}))
        for start in range(0, dataset.replications, step)
    ]
    return Estimates(*np.concatenate([(c.value, c.std_error, c.low, c.high) for c in chunks], axis=1))
