"""The words of the sensitivity checks."""

import math
from dataclasses import asdict

from causal_dag.core.words import Cell
from causal_dag.diagnostics.hidden_confounder import Bound, HiddenConfounder
from causal_dag.diagnostics.noisy_control import NoisyControl
from causal_dag.diagnostics.sensitivity import TreatmentVariation
from causal_dag.graph.notation import name_list
from causal_dag.reporting.diagnostics.description import Description, share_text
from causal_dag.reporting.digits import Rounded, rounded_by_error, significant
from causal_dag.reporting.render.report import Table

_SHOWN_RELIABILITIES = (1.0, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5)


def hidden_confounder(finding: HiddenConfounder) -> Description:
    found = finding.sensitivity
    question = finding.question
    shown = rounded_by_error(found.estimate, found.std_error)
    verdict = (
        f"A {'curved' if finding.is_curved else 'linear'} regression gives {shown.value}. To bring that to "
        f"zero, a hidden confounder would have to explain {share_text(found.robustness_value)} of the "
        f"variation that the controls leave in both {name_list(question.treatment_names)} and "
        f"{question.outcome}."
    )
    if found.robustness_value_alpha > 0:
        verdict += f" To make it insignificant, {share_text(found.robustness_value_alpha)} would do."
    else:
        verdict += " It is insignificant already."
    first = next((bound for bound in found.bounds if math.isfinite(bound.adjusted_estimate)), None)
    if first is not None:
        moved = shown.like(first.adjusted_estimate)
        times = "" if first.kd == first.ky == 1 else f" {multiple(first)}"
        verdict += f" One{times} as strong as {first.benchmark} could move it to {moved}."
    table = Table(
        "If a hidden confounder were as strong as a control",
        ("Strength", "R² with treatment", "R² with outcome", "Estimate, at worst"),
        [_bound_row(bound, shown) for bound in found.bounds],
    )
    return Description(verdict, "Data cannot say whether such a confounder exists.", asdict(found), table)


def multiple(bound: Bound) -> str:
    return f"{bound.kd:g}×" if bound.kd == bound.ky else f"{bound.kd:g}×/{bound.ky:g}×"


def _strength(bound: Bound) -> str:
    return f"{multiple(bound)} {bound.benchmark}"


def _bound_row(bound: Bound, shown: Rounded) -> tuple[Cell, ...]:
    if not math.isfinite(bound.r2dz_x):
        return f"{_strength(bound)} (impossibly strong)", None, None, None
    shares = share_text(bound.r2dz_x), share_text(bound.r2yz_dx)
    return _strength(bound), *shares, shown.like(bound.adjusted_estimate)


def noisy_control(finding: NoisyControl) -> Description:
    lowest = finding.lowest_reliability
    at_zero = finding.reliability_at_zero()
    given = finding.given_reliability
    example = 0.9 if lowest < 0.85 else (1 + lowest) / 2
    ruled_out = f"The data rule out a reliability below {share_text(lowest)}"
    if given is not None and given > lowest:
        example = given
    elif given is not None:
        ruled_out += f", and so the {share_text(given)} given"
    shown = sorted({example, *(each for each in _SHOWN_RELIABILITIES if each > lowest)}, reverse=True)
    estimates = dict(zip(shown, finding.estimates(shown).tolist(), strict=True))
    zero = "No reliability makes it zero"
    if math.isfinite(at_zero):
        zero = f"At {share_text(at_zero)} it would be zero"
    verdict = (
        f"If {finding.control} were measured with noise, at a reliability of {share_text(example)} (the "
        f"share of its variance that is real), the linear regression's {significant(estimates[1.0], 3)} "
        f"would be {significant(estimates[example], 3)}. {zero}. {ruled_out}."
    )
    caveat = (
        "This assumes independent noise, leaves out sampling error, and does not say that there is noise."
    )
    details = {
        "control": finding.control,
        "lowest_reliability": lowest,
        "reliability_at_zero": at_zero,
        "estimates": [{"reliability": each, "value": value} for each, value in estimates.items()],
    }
    rows = [(share_text(each), significant(value, 3)) for each, value in estimates.items()]
    table = Table(f"If {finding.control} is noisy", ("Reliability", "Estimate"), rows)
    return Description(verdict, caveat, details, table)


def treatment_variation(finding: TreatmentVariation) -> Description:
    controls = "controls and lags" if finding.has_lags else "controls"
    within = " within units" if finding.is_within_units else ""
    treatment = name_list(finding.treatments)
    if len(finding.treatments) == 1 and finding.terms > 1:
        treatment = f"the mean of {treatment} over {finding.terms} periods"
    verdict = (
        f"The {controls} leave {share_text(finding.share_left)} of the variance of "
        f"{treatment}{within}, a standard deviation of {significant(finding.sd_left, 3)}."
    )
    if finding.status == "caution":
        verdict += " The estimate rests on that little, so a small confounder would move it far."
    caveat = "That does not show that what is left is as good as random."
    return Description(verdict, caveat, {"share_left": finding.share_left, "sd_left": finding.sd_left})
