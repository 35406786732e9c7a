"""Whether the table shows carry-over or saturation that the graph leaves out.

The default method tests for both as it fits; see `estimators.series.missing_curves`.
"""

from dataclasses import dataclass

from causal_dag.core.notes import Note
from causal_dag.diagnostics.findings import Finding, NotApplicable
from causal_dag.estimators.details import MissingCurve
from causal_dag.estimators.result import Estimate


@dataclass(frozen=True, kw_only=True)
class MissingCurves(Finding):
    curves: tuple[MissingCurve, ...]
    outcome: str


def check_missing_curves(fit: Estimate) -> Finding:
    name = "missing_curves"
    curves = fit.fit_summary.missing_curves
    if curves is None:
        return NotApplicable(name=name, reason=Note("diagnostics.curves_not_tested"))
    return MissingCurves(
        name=name, status="failed" if curves else "passed", curves=curves, outcome=fit.question.outcome
    )
