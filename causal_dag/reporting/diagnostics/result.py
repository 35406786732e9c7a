"""The presenter of a `Diagnosis`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.words import counted, listing
from causal_dag.diagnostics.diagnosis import Diagnosis
from causal_dag.diagnostics.findings import Finding, NotApplicable, Status
from causal_dag.diagnostics.hidden_confounder import HiddenConfounder
from causal_dag.diagnostics.noisy_control import NoisyControl
from causal_dag.errors import OptionError
from causal_dag.reporting.diagnostics import agreement, independence, sensitivity
from causal_dag.reporting.diagnostics.description import Description
from causal_dag.reporting.estimates.estimate import figures_table
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_DESCRIBERS: dict[str, Callable[[Any], Description]] = {
    "independencies": independence.independencies,
    "valid_sets": agreement.valid_sets,
    "aa_test": agreement.aa_test,
    "negative_control": independence.negative_control,
    "future_treatment": independence.future_treatment,
    "missing_curves": agreement.missing_curves,
    "hidden_confounder": sensitivity.hidden_confounder,
    "noisy_control": sensitivity.noisy_control,
    "treatment_variation": sensitivity.treatment_variation,
    "lift_test": agreement.lift_test,
}
_STATUSES = {"failed": "FAILED", "informative": "for information", "not_applicable": "not run"}
_CAPTION = (
    "Each contour is what the estimate would become if a hidden cause explained that much of the treatment "
    "and of the outcome. The further the zero contour lies from the corner, the sturdier the finding."
)
_LIMIT_OF_CHECKS = (
    "The checks could have seen a fault. A weak one, or a table with few rows, can pass them all, and a "
    "hidden cause of just the treatment and the outcome leaves no trace in most."
)


def describe(finding: Finding) -> Description:
    if isinstance(finding, NotApplicable):
        return Description(str(finding.reason))
    return _DESCRIBERS[finding.name](finding)


def report(diagnosis: Diagnosis) -> Report:
    checks = diagnosis.checks
    rows = [(_title(each), _STATUSES.get(each.status, each.status), each.explanation) for each in checks]
    tables = [Table("", ("Check", "Verdict", "Why"), rows, page_title="The checks")]
    tables += filter(None, (describe(each).table for each in checks))
    headline = _headline(diagnosis)
    if (fit := diagnosis.estimate) is not None:
        finding = fit.report().headline
        headline = f"{finding} {headline}" if fit.biased else f"{headline} {finding}"
        tables.insert(1, replace(figures_table(fit), title="The estimate"))
    has_plot = diagnosis.robustness_value is not None
    figures = [plot_figure("Sensitivity", diagnosis.plot, _CAPTION)] if has_plot else []
    return Report(headline, tables, diagnosis.notes, figures)


def page(diagnosis: Diagnosis) -> Report:
    plain = report(diagnosis)
    fitted = diagnosis.estimate and diagnosis.estimate.full_report()
    return replace(
        plain,
        graph=fitted.graph if fitted else graph_figure(diagnosis.graph),
        assumptions=[_LIMIT_OF_CHECKS, *(fitted.assumptions if fitted else ())],
        seed=diagnosis.seed,
    )


def plot(diagnosis: Diagnosis) -> "Plot":
    confounder = diagnosis["hidden_confounder"]
    if not isinstance(confounder, HiddenConfounder):
        raise OptionError("There is no sensitivity to plot.", confounder.verdict)
    from causal_dag.reporting.diagnostics.plot import plot_sensitivity

    noisy = diagnosis["noisy_control"]
    return plot_sensitivity(confounder, noisy if isinstance(noisy, NoisyControl) else None)


def fields(diagnosis: Diagnosis) -> dict[str, Any]:
    keys = ("name", "passed", "status", "explanation", "details")
    return {
        "passed": diagnosis.passed,
        "level": diagnosis.level,
        "checks": [attributes(check, *keys) for check in diagnosis.checks],
        "robustness_value": diagnosis.robustness_value,
        "estimate": None if diagnosis.estimate is None else diagnosis.estimate.to_dict(),
        "notes": diagnosis.notes,
    }


def _headline(diagnosis: Diagnosis) -> str:
    def titles(status: Status) -> list[str]:
        return [_title(check) for check in diagnosis.checks if check.status == status]

    failed = titles("failed")
    passed = titles("passed")
    cautions = titles("caution")
    caution = f" See the caution on {listing(cautions)}." if cautions else ""
    if failed:
        return f"{counted(len(failed), 'check')} failed: {listing(failed)}.{caution}"
    if diagnosis.estimate is not None and diagnosis.estimate.biased:
        return f"The graph shows that bias. No test of the data failed, but that does not clear it.{caution}"
    if not passed:
        return f"No alarm, but no test speaks for the graph either.{caution}"
    return f"No alarm: {counted(len(passed), 'test')} passed, which does not prove the graph.{caution}"


def _title(check: Finding) -> str:
    return "A/A test" if check.name == "aa_test" else check.name.replace("_", " ")
