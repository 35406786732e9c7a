"""The words of the checks that set the estimate against others: valid sets, fakes and an experiment."""

from dataclasses import asdict

from causal_dag.core.spelling import flag
from causal_dag.core.words import percentage
from causal_dag.diagnostics.aa_test import AATest
from causal_dag.diagnostics.lift_test import LiftTest
from causal_dag.diagnostics.missing_curves import MissingCurves
from causal_dag.diagnostics.valid_sets import TOLERANCE, SetEstimate, ValidSets
from causal_dag.graph.notation import name_list
from causal_dag.reporting.diagnostics.description import Description, p_value_text
from causal_dag.reporting.digits import Rounded, rounded_by_error, significant, std_error_text
from causal_dag.reporting.estimates.missing_curves import findings_and_lines
from causal_dag.reporting.phrases import controls_text
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Table

_RELATIONS = {"passed": "agrees with", "caution": "does not clearly contradict", "failed": "contradicts"}


def valid_sets(finding: ValidSets) -> Description:
    if finding.passed:
        values = [_value(each) for each in sorted(finding.estimates, key=lambda each: each.value)]
        verdict = (
            f"{len(values)} valid sets agree, at {values[0]} to {values[-1]}. The "
            f"gap is no more than chance explains, plus {TOLERANCE:.0%} of the effect."
        )
        caveat = "That does not prove them right: a confounder that all of them miss moves them all."
    else:
        first, second = finding.furthest_apart
        verdict = (
            f"Valid sets disagree: adjusting for {controls_text(first.controls)} gives "
            f"{_value(first)}, but for {controls_text(second.controls)} gives {_value(second)} "
            f"({p_value_text(finding.p_value)}). One of them leaves a path open, unless the effect itself "
            "differs greatly between rows."
        )
        caveat = "The data do not say which set is wrong."
    rows = [(controls_text(each.controls), each.value, each.std_error) for each in finding.estimates]
    estimates = [dict(zip(("controls", "value", "std_error"), row, strict=True)) for row in rows]
    cells = [
        (controls_text(each.controls), _value(each), std_error_text(each.std_error))
        for each in finding.estimates
    ]
    table = Table(
        "Valid sets, each in a regression with curves", ("Controls", "Estimate", "Std. error"), cells
    )
    return Description(verdict, caveat, {"p_value": finding.p_value, "estimates": estimates}, table)


def _value(estimate: SetEstimate) -> str:
    return rounded_by_error(estimate.value, estimate.std_error).value


def missing_curves(finding: MissingCurves) -> Description:
    details = {"curves": [asdict(curve) for curve in finding.curves]}
    if finding.curves:
        return Description(findings_and_lines(finding.curves, finding.outcome), "", details)
    verdict = "The table shows no carry-over or saturation beyond the graph's."
    return Description(verdict, "A mild one can hide in the noise.", details)


def aa_test(finding: AATest) -> Description:
    verdict = (
        f"Of {finding.fakes:,} fake versions of {name_list(finding.treatments)} with no effect, "
        f"{finding.significant:,} ({finding.significant / finding.fakes:.0%}) came out significant, where "
        f"about {percentage(1 - finding.level)} should. Their mean estimate is "
        f"{significant(finding.mean, 2)}."
    )
    if finding.status == "failed":
        verdict += f" {_aa_advice(finding)}."
    elif finding.status == "caution":
        verdict += " The interval may be too narrow, though one table's chance swings can do this too."
    caveat = "This checks the method and its interval. It cannot see confounding."
    if finding.ignores_curves:
        caveat = (
            "The fakes get least squares with the same controls, and no curves. This cannot see confounding."
        )
    if finding.is_confounded:
        caveat = (
            "Each fake goes to untreated rows by their propensity, and the whole pipeline is run again. It "
            "cannot see a confounder that is not among the controls."
        )
    details = attributes(finding, "fakes", "significant", "mean", "p_value", "seed")
    return Description(verdict, caveat, details)


def _aa_advice(finding: AATest) -> str:
    if finding.is_confounded:
        fault = "This method leaves bias behind here, or its interval is too narrow"
        if finding.has_default_method:
            return fault
        return f"{fault}: try the default {flag('method')}"
    fault = "The interval is too narrow for these data"
    if finding.has_default_method and finding.has_default_errors:
        return fault
    return f"{fault}: try the default {flag('method')}, {flag('errors')} and {flag('lags')}"


def lift_test(finding: LiftTest) -> Description:
    figure = f"{finding.roas} ROAS" if finding.roas else "estimate"
    gap = Rounded(finding.gap, (finding.gap - finding.margin, finding.gap + finding.margin))
    verdict = (
        f"The {figure}, {gap.like(finding.estimate)}, {_RELATIONS[finding.status]} the lift test's "
        f"{gap.like(finding.value)}: the gap is {gap.value} ± {gap.like(finding.margin)} "
        f"({p_value_text(finding.p_value)})."
    )
    caveat = "That does not rule out a bias within this range."
    if not finding.passed:
        caveat = (
            "That need not be bias, if the test had other spend levels, dates or places, or a shorter window."
        )
    details = attributes(finding, "roas", "estimate", "value", "std_error", "gap", "p_value")
    return Description(verdict, caveat, details)
