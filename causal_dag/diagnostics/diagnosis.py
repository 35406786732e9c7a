"""Every check on one graph and table."""

from collections.abc import Sequence
from dataclasses import dataclass

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.results import Plottable
from causal_dag.diagnostics.aa_test import check_aa
from causal_dag.diagnostics.findings import Finding, NotApplicable
from causal_dag.diagnostics.hidden_confounder import HiddenConfounder
from causal_dag.diagnostics.independencies import check_independencies
from causal_dag.diagnostics.lift_test import check_lift_test
from causal_dag.diagnostics.missing_curves import check_missing_curves
from causal_dag.diagnostics.observed import ObservedData
from causal_dag.diagnostics.options import CheckOptions
from causal_dag.diagnostics.placebos import check_future_treatment, check_negative_control
from causal_dag.diagnostics.sensitivity import SENSITIVITY_CHECKS, check_sensitivity
from causal_dag.diagnostics.valid_sets import check_valid_sets
from causal_dag.errors import OptionError, suggest
from causal_dag.estimators.result import Estimate
from causal_dag.graph.graph import Graph
from causal_dag.graph.question import Question

CHECKS = (
    "independencies",
    "valid_sets",
    "aa_test",
    "negative_control",
    "future_treatment",
    "missing_curves",
    *SENSITIVITY_CHECKS,
    "lift_test",
)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Diagnosis(Plottable, HasNotes):
    """What `causal_dag.diagnose` found. ``diagnosis[name]`` is one check's `Finding`.

    Its plot has the sensitivity contours, beside the noisy control's curve.

    Attributes
    ----------
    checks : tuple of Finding
        The same ten in every diagnosis.
    passed : bool
        Whether no check raised an alarm.
    estimate : Estimate or None
        None where no question is named, or the effect is not identified.
    robustness_value : float or None
        The partial R² with both treatment and outcome at which a hidden confounder would undo the estimate.
    level : float
        The confidence level of the intervals.
    seed : int
        That of the fake treatments.
    graph : Graph
        The graph that was tested, in which a node with no column is latent.
    notes : tuple of str
        What a reader should know.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/paid_search.yaml")
    >>> diagnosis = cd.diagnose(model, model.sample(156, seed=1))
    >>> diagnosis.passed, len(diagnosis.checks), diagnosis["lift_test"].status
    (True, 10, 'not_applicable')
    """

    presented_by = "diagnostics.result"

    checks: tuple[Finding, ...]
    estimate: Estimate | None
    level: float
    seed: int
    graph: Graph
    coded_notes: tuple[Note, ...]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def robustness_value(self) -> float | None:
        finding = self["hidden_confounder"]
        return finding.sensitivity.robustness_value if isinstance(finding, HiddenConfounder) else None

    def __getitem__(self, name: str) -> Finding:
        if name not in CHECKS:
            raise OptionError(f"There is no check '{name}'.", suggest(str(name), CHECKS))
        return self.checks[CHECKS.index(name)]


def run_checks(
    observed: ObservedData,
    whole: ObservedData,
    question: Question | None,
    fit: Estimate | None,
    options: CheckOptions,
) -> tuple[Finding, ...]:
    """``question`` is None where none is named, and ``fit`` also where the effect is not identified.

    ``whole`` also has the rows that the question leaves out, such as those of other arms.
    """
    if question is None:
        return _all_checks([check_independencies(whole, frozenset())], Note("diagnostics.no_question"))
    controls = () if fit is None or fit.plan.route else fit.plan.controls
    # First, as it refuses a benchmark that is no control.
    findings = [] if fit is None or fit.plan.route else check_sensitivity(fit, options)
    findings.append(check_independencies(whole, frozenset([*question.treatment_names, question.outcome])))
    findings.append(check_negative_control(observed, question, controls, options.negative_control))
    if fit is None:
        return _all_checks(findings, Note("diagnostics.not_identified"))
    findings += [check_aa(fit, options), check_missing_curves(fit), check_lift_test(fit, options)]
    if fit.plan.route:
        return _all_checks(findings, Note("diagnostics.not_adjustment", method=fit.method))
    findings.append(check_valid_sets(observed, fit.plan))
    if fit.plan.valid:
        findings.append(check_future_treatment(observed, fit.plan.question, controls))
    return _all_checks(findings, Note("diagnostics.invalid_controls"))


def _all_checks(findings: Sequence[Finding], reason: Note) -> tuple[Finding, ...]:
    """The findings in their order. ``reason`` is for each check that has none."""
    by_name = {finding.name: finding for finding in findings}
    return tuple(by_name.get(name) or NotApplicable(name=name, reason=reason) for name in CHECKS)
