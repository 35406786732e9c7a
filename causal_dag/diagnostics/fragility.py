"""The checks that ask how much the estimate rests on, and how easily it would move."""

from dataclasses import dataclass

from causal_dag.core.words import number
from causal_dag.diagnostics.confounding import (
    Sensitivity,
    describe_sensitivity,
    sensitivity,
    strongest_control,
)
from causal_dag.diagnostics.findings import Finding, not_applicable, percent
from causal_dag.diagnostics.noisy_control import NoisyControl, describe_noisy_control, noisy_control
from causal_dag.diagnostics.observed import Observed
from causal_dag.diagnostics.settings import Settings
from causal_dag.diagnostics.working_model import WorkingModel
from causal_dag.errors import OptionError, suggest
from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import name_list

NAMES = ("hidden_confounder", "noisy_control", "treatment_variation")
_LITTLE_LEFT = 0.05
_NOTHING_LEFT = 1e-12


@dataclass(frozen=True)
class Fragility:
    findings: tuple[Finding, ...]
    sensitivity: Sensitivity | None = None
    noisy: NoisyControl | None = None


def unexamined(reason: str) -> Fragility:
    return Fragility(tuple(not_applicable(name, reason) for name in NAMES))


def examine(fit: Estimate, settings: Settings) -> Fragility:
    plan = fit.plan
    data = fit.dataset
    if plan.route:
        return unexamined(f"This is for adjustment, and the method is {plan.method}.")
    if not data.levels.keys().isdisjoint([*plan.question.treatment_names, plan.question.outcome]):
        return unexamined("This needs numbers for treatment and outcome. Code their labels as 0 and 1.")
    absorbs = not _only_clusters(fit)
    errors = None if absorbs else plan.errors
    observed = Observed(plan.graph, data, plan.options.period_effects, unit_effects=absorbs, errors=errors)
    model = straight = WorkingModel(observed, plan, fit.account.added_lags, is_curved=False)
    measured = sorted(model.controls - plan.graph.calendar_nodes)
    numeric = [name for name in measured if observed.distinct(name) > 2]
    _require_among(settings.benchmarks, sorted(model.controls), "benchmark", "controls")
    named = settings.noisy_control
    _require_among([named] if named else [], numeric, "noisy control", "controls with more than two numbers")
    if not _is_sound(straight):
        return unexamined("The regression fits exactly or has too few rows, so nothing is left to explain.")
    gap = abs(straight.whole.value - fit.value)
    if gap > fit.std_error / 2 and not plan.is_binary:
        # Where straight lines give another answer, their sensitivity is not that of the estimate.
        curved = WorkingModel(observed, plan, fit.account.added_lags, is_curved=True)
        if _is_sound(curved) and abs(curved.whole.value - fit.value) < gap:
            model = curved
    # A category's many columns make it a poor yardstick for one confounder.
    single = [name for name in measured if len(data.levels.get(name, ())) <= 2]
    benchmarks = settings.benchmarks or [
        *filter(None, [strongest_control(model, single or [*model.controls])])
    ]
    found = sensitivity(model, fit, benchmarks, settings.multiples)
    suspect = named or strongest_control(straight, numeric)
    noisy = None if suspect is None else noisy_control(straight, suspect)
    findings = (
        describe_sensitivity(found, plan.question, model.is_curved),
        describe_noisy_control(noisy, settings.reliability)
        if noisy
        else not_applicable(
            "noisy_control", "The estimate has no numeric control with variation of its own."
        ),
        _variation(model, fit),
    )
    return Fragility(findings, found, noisy)


def _only_clusters(fit: Estimate) -> bool:
    """Matching and weighting absorb no unit effects, so the regression that stands in for them may not."""
    return fit.account.evidence is not None and not fit.account.evidence.groups.unit_is_control


def _is_sound(model: WorkingModel) -> bool:
    whole = model.whole
    outcome = model.matrix.gram[0, -1, -1]
    return bool(model.df > 1 and whole.treatment_left > 0 and whole.outcome_left > _NOTHING_LEFT * outcome)


def _require_among(names: tuple[str, ...] | list[str], allowed: list[str], role: str, kind: str) -> None:
    for name in names:
        if name not in allowed:
            raise OptionError(
                f"The {role} '{name}' is not among the estimate's {kind}.",
                f"{suggest(name, allowed)} --include or --adjust adds a control.".lstrip(),
            )


def _variation(model: WorkingModel, fit: Estimate) -> Finding:
    left = model.whole.treatment_left
    rows = model.design.rows
    share = min(left / model.bare().treatment_left, 1.0)
    spread = (left / rows) ** 0.5
    within = "" if fit.dataset.unit is None or _only_clusters(fit) else " within units"
    verdict = (
        f"The controls{' and lags' if fit.account.added_lags else ''} leave {percent(share)} of the "
        f"variance of {name_list(fit.plan.question.treatment_names)}{within}, a standard deviation of "
        f"{number(spread)}."
    )
    if share < _LITTLE_LEFT:
        verdict += " The estimate rests on that little, so a small confounder would move it far."
    return Finding(
        "treatment_variation",
        "caution" if share < _LITTLE_LEFT else "informative",
        verdict,
        "That does not show that what is left is as good as random.",
        {"share_left": share, "sd_left": spread},
    )
