"""An estimate's controls as they were fitted."""

from collections.abc import Iterable

from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import Term
from causal_dag.reporting.estimates.phrases import MOST_NAMED
from causal_dag.reporting.phrases import controls_text


def fitted_controls(controls: Iterable[Term], fit: Estimate) -> list[Term]:
    """A control with a curve counts over that curve's window, which may be longer than the graph's."""
    terms = set(controls)
    for name in {term.name for term in terms} & fit.curves.keys():
        terms.update(Term(name, lag) for lag in range(fit.curves[name].max_lag + 1))
    return sorted(terms - {*fit.question.treatment})


def adjusted_for(fit: Estimate) -> str:
    return controls_text(fitted_controls(fit.plan.adjusted_for, fit), MOST_NAMED)
