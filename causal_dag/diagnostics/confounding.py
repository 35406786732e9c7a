"""How strong would a hidden confounder have to be to undo the estimate? (Cinelli and Hazlett 2020)

A confounder's strength is two partial R²: the shares that it explains of what the controls leave of the
treatment, and of what treatment and controls leave of the outcome.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.core.words import number
from causal_dag.diagnostics.findings import Finding, percent
from causal_dag.diagnostics.working_model import WorkingModel
from causal_dag.estimators.regression.linear_fit import spread_of
from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import name_list
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import least_squares
from causal_dag.reporting.render.report import Table

_MOST_COMPARED = 30


@dataclass(frozen=True)
class Bound:
    """A confounder ``kd`` times as strong as the benchmark for the treatment, and ``ky`` for the outcome."""

    benchmark: str
    kd: float
    ky: float
    r2dz_x: float  # NaN where no confounder can be that strong.
    r2yz_dx: float
    adjusted_estimate: float

    @property
    def multiple(self) -> str:
        return f"{self.kd:g}×" + ("" if self.kd == self.ky else f"/{self.ky:g}×")

    @property
    def label(self) -> str:
        return f"{self.multiple} {self.benchmark}"


@dataclass(frozen=True)
class Sensitivity:
    estimate: float
    std_error: float  # Classical, as the formulas have it.
    dof: int
    partial_r2: float
    robustness_value: float
    robustness_value_alpha: float  # What it takes for the 95% interval to reach zero.
    bounds: tuple[Bound, ...] = ()

    def adjusted(self, r2dz_x: ArrayLike, r2yz_dx: ArrayLike) -> Floats:
        """The estimate once a confounder of this strength, which inflates it, is held fixed too."""
        with_treatment = np.asarray(r2dz_x, float)
        bias = self.std_error * np.sqrt(
            self.dof * np.asarray(r2yz_dx) * with_treatment / (1 - with_treatment)
        )
        adjusted: Floats = self.estimate - math.copysign(1, self.estimate) * bias
        return adjusted


def strongest_control(model: WorkingModel, among: Sequence[str]) -> str | None:
    """The control whose shares of treatment and outcome would make the largest bias."""
    names = sorted(among)[:_MOST_COMPARED]
    return max(names, key=lambda name: math.prod(_shares(model, name)), default=None)


def sensitivity(
    model: WorkingModel, fit: Estimate, benchmarks: Sequence[str], multiples: Sequence[tuple[float, float]]
) -> Sensitivity:
    whole = model.whole
    df = model.df
    std_error = math.sqrt(whole.outcome_left / whole.treatment_left / df)
    strength = abs(whole.value) / std_error / math.sqrt(df)  # Cohen's f.
    critical = float(stdtrit(df - 1, (1 + DEFAULT_LEVEL) / 2))
    axes = model.design.axes
    if (axes.period is not None or axes.unit is not None) and fit.plan.errors != "classical":
        # Rows that depend on each other hold less than the classical interval supposes.
        influence = least_squares(model.matrix, np.ones((1, model.treatment_terms))).influence
        critical = float(np.fmax(spread_of(model.design, influence)[0].margin()[0, 0] / std_error, critical))
    partial_r2 = strength**2 / (1 + strength**2)
    to_insignificance = _robustness(strength, critical / math.sqrt(df - 1))
    plain = Sensitivity(whole.value, std_error, df, partial_r2, _robustness(strength, 0), to_insignificance)
    bounds = (bound for name in benchmarks for bound in _bounds(plain, name, _shares(model, name), multiples))
    return replace(plain, bounds=tuple(bounds))


def describe_sensitivity(found: Sensitivity, question: Question, is_curved: bool) -> Finding:
    verdict = (
        f"A hidden confounder would have to explain {percent(found.robustness_value)} of what is left of "
        f"both {name_list(question.treatment_names)} and {question.outcome} to bring the "
        f"{'curved' if is_curved else 'linear'} regression's {number(found.estimate)} to zero"
    )
    if found.robustness_value_alpha > 0:
        verdict += f", and {percent(found.robustness_value_alpha)} to make it insignificant."
    else:
        verdict += "; it is insignificant already."
    for bound in [bound for bound in found.bounds if math.isfinite(bound.adjusted_estimate)][:1]:
        verdict += f" One of strength {bound.label} could move it to {number(bound.adjusted_estimate)}."
    rows = [
        (bound.label, percent(bound.r2dz_x), percent(bound.r2yz_dx), bound.adjusted_estimate)
        if math.isfinite(bound.r2dz_x)
        else (f"{bound.label}: more than is left to explain", None, None, None)
        for bound in found.bounds
    ]
    columns = ("Strength", "R² with treatment", "R² with outcome", "Estimate, at worst")
    return Finding(
        "hidden_confounder",
        "informative",
        verdict,
        "Data cannot say whether such a confounder exists.",
        asdict(found),
        Table("If a hidden confounder were as strong as a control", columns, rows),
    )


def _robustness(strength: float, critical: float) -> float:
    excess = strength - critical
    if excess <= 0:
        return 0.0
    if strength * critical > 1:  # The worst confounder then explains less of the outcome than it may.
        return (strength**2 - critical**2) / (1 + strength**2)
    return 2 / (1 + math.sqrt(1 + 4 / excess**2))


def _shares(model: WorkingModel, name: str) -> tuple[float, float]:
    """A control's partial R² with the treatment, and with the outcome."""
    whole = model.whole
    without = model.without([name])
    treatment = whole.treatment_left / without.treatment_left
    outcome = whole.outcome_left / without.outcome_left
    return max(1 - treatment, 0.0), max(1 - outcome, 0.0)


def _bounds(
    plain: Sensitivity, name: str, shares: tuple[float, float], multiples: Sequence[tuple[float, float]]
) -> Iterator[Bound]:
    of_treatment, of_outcome = shares
    for kd, ky in multiples:
        r2dz = kd * of_treatment / (1 - of_treatment)
        if r2dz >= 1:
            yield Bound(name, kd, ky, math.nan, math.nan, math.nan)
            continue
        # Holding the treatment fixed links the benchmark with the confounder, by this much.
        linked = r2dz * of_treatment / (1 - kd * of_treatment)
        widening = (math.sqrt(ky) + math.sqrt(linked)) ** 2 / (1 - linked)
        r2yz = min(widening * of_outcome / (1 - of_outcome), 1.0)
        yield Bound(name, kd, ky, r2dz, r2yz, float(plain.adjusted(r2dz, r2yz)))
