"""How strong would a hidden confounder have to be to undo the estimate? (Cinelli and Hazlett 2020)

A confounder's strength is two partial R²: the shares that it explains of what the controls leave of the
treatment, and of what treatment and controls leave of the outcome. With the classical standard error,

    |bias| = std_error * sqrt(df * r2yz_dx * r2dz_x / (1 - r2dz_x)).

All figures are scalars. Their names are those of the paper, and tests/diagnostics/test_sensitivity.py
reproduces its Darfur example.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from causal_dag.diagnostics.findings import Finding, Status
from causal_dag.diagnostics.options import CheckOptions
from causal_dag.diagnostics.working_model import WorkingModel
from causal_dag.estimators.regression.linear_fit import design_errors
from causal_dag.estimators.result import Estimate
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import least_squares

_MOST_COMPARED = 30  # A limit on time, as each control is a fit.


@dataclass(frozen=True)
class Bound:
    """A confounder ``kd`` times as strong as the benchmark for the treatment, and ``ky`` for the outcome."""

    benchmark: str
    kd: float
    ky: float
    r2dz_x: float  # NaN where no confounder can be that strong.
    r2yz_dx: float
    adjusted_estimate: float


@dataclass(frozen=True)
class Sensitivity:
    estimate: float
    std_error: float  # Classical, as the formulas have it.
    dof: int
    partial_r2: float
    robustness_value: float
    robustness_value_alpha: float  # What it takes for the interval to reach zero.
    bounds: tuple[Bound, ...] = ()

    def adjusted(self, r2dz_x: ArrayLike, r2yz_dx: ArrayLike) -> Floats:
        """The estimate once a confounder of this strength, which inflates it, is held fixed too."""
        with_treatment = np.asarray(r2dz_x, float)
        bias = self.std_error * np.sqrt(
            self.dof * np.asarray(r2yz_dx) * with_treatment / (1 - with_treatment)
        )
        adjusted: Floats = self.estimate - math.copysign(1, self.estimate) * bias
        return adjusted


@dataclass(frozen=True, kw_only=True)
class HiddenConfounder(Finding):
    name: str = "hidden_confounder"
    status: Status = "informative"
    sensitivity: Sensitivity
    question: Question
    is_curved: bool  # Whether the regression has curves in its controls.


def strongest_control(model: WorkingModel, among: Collection[str]) -> str | None:
    """The control whose shares of treatment and outcome would make the largest bias. Ties go by name."""

    def strength(name: str) -> float:
        return math.prod(round(share, 10) for share in _partial_r2s(model, name))

    return max(sorted(among)[:_MOST_COMPARED], key=strength, default=None)


def check_hidden_confounder(
    model: WorkingModel, fit: Estimate, benchmarks: Sequence[str], options: CheckOptions
) -> HiddenConfounder:
    full = model.full
    df = model.df
    std_error = math.sqrt(full.outcome_rss / full.treatment_rss / df)
    cohens_f = abs(full.value) / std_error / math.sqrt(df)
    critical_t = float(stdtrit(df - 1, (1 + fit.level) / 2))
    axes = model.design.axes
    if (axes.period is not None or axes.unit is not None) and fit.plan.errors != "classical":
        # Rows that depend on each other hold less than the classical interval supposes.
        influence = least_squares(model.matrix, np.ones((1, model.treatment_terms))).influence
        robust, _ = design_errors(model.design, influence)
        critical_t = float(np.fmax(robust.margin(fit.level)[0, 0] / std_error, critical_t))
    sensitivity = Sensitivity(
        estimate=full.value,
        std_error=std_error,
        dof=df,
        partial_r2=cohens_f**2 / (1 + cohens_f**2),
        robustness_value=_robustness_value(cohens_f, 0),
        robustness_value_alpha=_robustness_value(cohens_f, critical_t / math.sqrt(df - 1)),
    )
    multiples = list(zip(options.multiples, options.outcome_multiples or options.multiples, strict=True))
    bounds = []
    for name in benchmarks:
        partial_r2s = _partial_r2s(model, name)
        bounds += [_bound(sensitivity, name, partial_r2s, kd, ky) for kd, ky in multiples]
    return HiddenConfounder(
        sensitivity=replace(sensitivity, bounds=tuple(bounds)),
        question=fit.plan.question,
        is_curved=model.is_curved,
    )


def _robustness_value(cohens_f: float, critical_f: float) -> float:
    excess = cohens_f - critical_f
    if excess <= 0:
        return 0.0
    if cohens_f * critical_f > 1:  # The worst confounder then explains less of the outcome than it may.
        return (cohens_f**2 - critical_f**2) / (1 + cohens_f**2)
    return 2 / (1 + math.sqrt(1 + 4 / excess**2))


def _partial_r2s(model: WorkingModel, name: str) -> tuple[float, float]:
    """A control's partial R² with the treatment, and with the outcome."""
    without = model.without([name])
    of_treatment = 1 - model.full.treatment_rss / without.treatment_rss
    of_outcome = 1 - model.full.outcome_rss / without.outcome_rss
    return max(of_treatment, 0.0), max(of_outcome, 0.0)


def _bound(
    sensitivity: Sensitivity, name: str, partial_r2s: tuple[float, float], kd: float, ky: float
) -> Bound:
    of_treatment, of_outcome = partial_r2s
    r2dz = kd * of_treatment / (1 - of_treatment)
    if r2dz >= 1:
        return Bound(name, kd, ky, r2dz_x=math.nan, r2yz_dx=math.nan, adjusted_estimate=math.nan)
    # Holding the treatment fixed links the benchmark with the confounder, by this much.
    linked = r2dz * of_treatment / (1 - kd * of_treatment)
    widening = (math.sqrt(ky) + math.sqrt(linked)) ** 2 / (1 - linked)
    r2yz = min(widening * of_outcome / (1 - of_outcome), 1.0)
    adjusted = float(sensitivity.adjusted(r2dz, r2yz))
    return Bound(name, kd, ky, r2dz_x=r2dz, r2yz_dx=r2yz, adjusted_estimate=adjusted)
