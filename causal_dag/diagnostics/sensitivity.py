"""The checks that ask how much the estimate rests on, and how easily it would move.

All three work on one least-squares regression with the estimate's controls: see `working_model`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.diagnostics.findings import Finding, NotApplicable
from causal_dag.diagnostics.hidden_confounder import check_hidden_confounder, strongest_control
from causal_dag.diagnostics.noisy_control import check_noisy_control
from causal_dag.diagnostics.observed import ObservedData
from causal_dag.diagnostics.options import CheckOptions
from causal_dag.diagnostics.working_model import WorkingModel
from causal_dag.errors import OptionError, suggest
from causal_dag.estimators.design import compares_units
from causal_dag.estimators.result import Estimate

SENSITIVITY_CHECKS = ("hidden_confounder", "noisy_control", "treatment_variation")
_LITTLE_VARIATION = 0.05  # A variance inflation factor of 20, twice the usual rule of thumb.


@dataclass(frozen=True, kw_only=True)
class TreatmentVariation(Finding):
    """What the controls leave of the treatment."""

    name: str = "treatment_variation"
    treatments: tuple[str, ...]
    share_left: float
    sd_left: float  # With several terms, that of their mean.
    terms: int
    has_lags: bool
    is_within_units: bool


def check_sensitivity(fit: Estimate, options: CheckOptions) -> list[Finding]:
    plan = fit.plan
    data = fit.dataset
    if not data.levels.keys().isdisjoint([*plan.question.treatment_names, plan.question.outcome]):
        return _not_applicable(Note("diagnostics.needs_numbers"))
    absorbs = _absorbs_units(fit)
    errors = None if absorbs else plan.errors
    observed = ObservedData(
        plan.graph, data, plan.options.period_effects, unit_effects=absorbs, errors=errors
    )
    linear = WorkingModel(observed, plan, fit.fit_summary.added_lags, is_curved=False)
    measured = sorted(linear.controls - plan.graph.calendar_nodes)
    numeric = [name for name in measured if observed.distinct_values(name) > 2]
    _require_among(options.benchmark, sorted(linear.controls), "benchmark", "controls")
    if options.noisy_control:
        _require_among(
            [options.noisy_control], numeric, "noisy control", "controls with more than two numbers"
        )
    if not linear.has_residuals:
        return _not_applicable(Note("diagnostics.exact_fit"))
    model = _closest_model(linear, observed, fit)
    benchmarks = options.benchmark
    if not benchmarks:
        # A category's many columns make it a poor yardstick for one confounder.
        single_columns = [
            name for name in measured if len(data.levels.get(name, ())) <= 2 and name not in data.members
        ]
        strongest = strongest_control(model, single_columns or model.controls)
        benchmarks = () if strongest is None else (strongest,)
    suspect = options.noisy_control or strongest_control(linear, numeric)
    return [
        check_hidden_confounder(model, fit, benchmarks, options),
        check_noisy_control(linear, suspect, options.reliability),
        _check_variation(model, fit),
    ]


def _not_applicable(reason: Note) -> list[Finding]:
    return [NotApplicable(name=name, reason=reason) for name in SENSITIVITY_CHECKS]


def _absorbs_units(fit: Estimate) -> bool:
    """Matching and weighting absorb no unit effects, so the regression that stands in for them may not."""
    return fit.evidence.groups.unit_is_control if fit.evidence else not compares_units(fit.plan, fit.dataset)


def _closest_model(linear: WorkingModel, observed: ObservedData, fit: Estimate) -> WorkingModel:
    """Where straight lines give another answer, their sensitivity is not that of the estimate."""
    gap = abs(linear.full.value - fit.value)
    if gap > fit.std_error / 2 and not fit.plan.is_binary:
        curved = WorkingModel(observed, fit.plan, fit.fit_summary.added_lags, is_curved=True)
        if curved.has_residuals and abs(curved.full.value - fit.value) < gap:
            return curved
    return linear


def _require_among(names: Sequence[str], allowed: list[str], role: str, kind: str) -> None:
    for name in names:
        if name not in allowed:
            raise OptionError(
                f"The {role} '{name}' is not among the estimate's {kind}.",
                f"{suggest(name, allowed)} {flag('include')} or {flag('adjust')} adds a control.".lstrip(),
            )


def _check_variation(model: WorkingModel, fit: Estimate) -> Finding:
    share = min(model.full.treatment_rss / model.without_controls().treatment_rss, 1.0)
    return TreatmentVariation(
        status="caution" if share < _LITTLE_VARIATION else "informative",
        treatments=fit.plan.question.treatment_names,
        share_left=share,
        sd_left=math.sqrt(model.full.treatment_rss / model.design.rows),
        terms=model.treatment_terms,
        has_lags=bool(fit.fit_summary.added_lags),
        is_within_units=fit.dataset.unit is not None and _absorbs_units(fit),
    )
