"""The table of methods. A new one needs a module with its function, and an entry here."""

from collections.abc import Callable
from dataclasses import dataclass

from causal_dag.campaigns.lift.methods import did, prepost, synthetic_control
from causal_dag.campaigns.lift.methods.cohort_fit import CohortFit
from causal_dag.numerics.arrays import Floats


@dataclass(frozen=True)
class Method:
    fit: Callable[[Floats, Floats, int, str | None, bool], CohortFit]  # As `did.fit`.
    summary: str  # What the treated units are compared with, for the report.
    default_align: str | None = "shift"
    shortest_history: int = 1
    fits_weights: bool = False  # If not, the donors count equally.
    most_placebos: int | None = None
    clusters_by_unit: bool = False  # Whether the estimate is a plain difference of two groups' means.
    fits_step: bool = False  # Whether it fits a line and a step through the campaign's periods too.
    with_trend: "Method | None" = None  # Takes its place under `trend`. By default, the gaps are detrended.


METHODS = {
    "did": Method(did.fit, "the donors' mean", clusters_by_unit=True),
    "prepost": Method(
        prepost.fit_step,
        "a trend and a step with AR(1) errors, against the donors' mean",
        fits_step=True,
        with_trend=Method(prepost.forecast, "a trend with AR(1) errors, against the donors' mean"),
    ),
    "synthetic_control": Method(
        synthetic_control.fit,
        "a weighted mean of donors",
        default_align=None,
        shortest_history=2,
        fits_weights=True,
        most_placebos=synthetic_control.MOST_PLACEBOS,
    ),
}
