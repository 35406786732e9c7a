"""If the graph is right, every valid set of controls estimates the same effect.

Each pair of sets is compared as in Hausman (1978). Each row moves the gap by the difference of its scores in
the two regressions, of shape (1, 1, rows), which gives a standard error that allows for their covariance.
The smallest p-value is multiplied by the number of pairs (Bonferroni).
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, islice

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.progress import tracked
from causal_dag.diagnostics.findings import Finding, NotApplicable, status_of
from causal_dag.diagnostics.independence_test import FEWEST_SPARE_ROWS
from causal_dag.diagnostics.observed import ObservedData
from causal_dag.estimators.controls import Controls, added_lags, choose_controls
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.linear_fit import design_errors
from causal_dag.estimators.rows import Rows
from causal_dag.graph.checking import Check
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import find_adjustment
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats, reciprocal
from causal_dag.numerics.least_squares import Influence, least_squares
from causal_dag.numerics.rounding import comparable
from causal_dag.numerics.variances import t_p_value

_NAME = "valid_sets"
_MOST_MINIMAL = 4  # A limit on time, and on the number of pairs.
# Sets weight rows differently, so where the effect varies from row to row they differ a little with no fault.
# The share is a judgement, which benchmarks/diagnose_error_rates.py checks.
TOLERANCE = 0.1


@dataclass(frozen=True)
class SetEstimate:
    controls: tuple[Term, ...]
    value: float
    std_error: float


@dataclass(frozen=True, kw_only=True)
class ValidSets(Finding):
    name: str = _NAME
    estimates: tuple[SetEstimate, ...]
    furthest_apart: tuple[SetEstimate, SetEstimate]
    p_value: float


@dataclass(frozen=True)
class _Fit:
    estimate: SetEstimate
    influence: Influence

    @property
    def scores(self) -> Floats:
        """Inflated for leverage, as in HC3."""
        unexplained = 1 - self.influence.leverage
        return self.influence.weights * self.influence.residuals * reciprocal(unexplained, unexplained > 1e-8)


def check_valid_sets(observed: ObservedData, plan: Plan) -> Finding:
    question = plan.question
    ends = (*question.treatment_names, question.outcome)
    if any(len(observed.dataset.levels.get(name, ())) > 2 for name in ends):
        return NotApplicable(name=_NAME, reason=Note("diagnostics.too_many_labels"))
    # The model of all channels allows for budgets that follow the outcome, which a regression may not.
    is_valid = Check(plan.graph, question, plan.controls).valid if plan.is_joint else plan.valid
    sets = _valid_sets(observed.graph, question, plan.controls if is_valid else None, observed.is_series)
    if len(sets) < 2:
        return NotApplicable(name=_NAME, reason=Note("diagnostics.no_second_set"))
    # All sets are fitted to the same rows, so that their errors can be compared row by row.
    terms = [term for controls, lags in sets for term in (*controls, *lags)]
    design = observed.design([*question.treatment, *terms])
    fits = [fit for controls, lags in sets if (fit := _fit(observed, design, question, controls, lags))]
    if len(fits) < 2:
        return NotApplicable(name=_NAME, reason=Note("diagnostics.too_few_rows_for_sets"))
    p_values = {(a.estimate, b.estimate): _p_value(design, a, b) for a, b in combinations(fits, 2)}
    furthest_apart = min(p_values, key=lambda pair: comparable(p_values[pair]))
    p_value = min(p_values[furthest_apart] * len(p_values), 1.0)
    return ValidSets(
        status=status_of(_NAME, p_value),
        estimates=tuple(fit.estimate for fit in fits),
        furthest_apart=furthest_apart,
        p_value=p_value,
    )


@lru_cache(maxsize=16)
def _valid_sets(
    graph: Graph, question: Question, own: tuple[Term, ...] | None, is_series: bool
) -> list[tuple[tuple[Term, ...], tuple[Term, ...]]]:
    """The estimate's own set, the recommended, some minimal and the canonical one, each with its lags."""
    asked = EstimateOptions(
        treatment=question.treatment,
        outcome=question.outcome,
        effect=question.effect,
        horizon=None if question.horizon else 0,
        method="regression",
    )
    found = find_adjustment(graph, asked)
    named = [found.recommended, *islice(found.minimal_sets(), _MOST_MINIMAL), found.canonical_set]
    candidates = [graph.terms(sorted(names)) for names in named if names is not None]
    if own is not None:
        candidates.insert(0, own)
    distinct: dict[tuple[Term, ...], Controls] = {}
    for terms in tracked(candidates, "Fitting other valid sets"):
        controls = choose_controls(graph, replace(asked, adjust=terms))
        distinct.setdefault(controls.terms, controls)
    return [(terms, added_lags(graph, controls, int(is_series))[0]) for terms, controls in distinct.items()]


def _fit(
    observed: ObservedData,
    design: Rows,
    question: Question,
    controls: tuple[Term, ...],
    lags: tuple[Term, ...],
) -> _Fit | None:
    data = observed.dataset
    count = len(question.treatment)
    if design.rows < FEWEST_SPARE_ROWS + len(controls) + len(lags) + count:
        return None
    regressors = observed.basis_expansion(design, (*controls, *lags), {term.name for term in controls})
    ends = design.features(data, (*question.treatment, Term(question.outcome)))
    fitted = least_squares(
        design.stack(data, [*(each.feature for each in regressors), *ends]), np.ones((1, count))
    )
    if fitted.influence.residual_df[0] < FEWEST_SPARE_ROWS or fitted.own_share[0, -count:].min() < 1e-9:
        return None
    errors, _ = design_errors(design, fitted.influence)
    estimate = SetEstimate(controls, float(fitted.value[0, 0]), float(errors.std_error[0, 0]))
    return _Fit(estimate, fitted.influence)


def _p_value(design: Rows, first: _Fit, second: _Fit) -> float:
    residual_df = np.minimum(first.influence.residual_df, second.influence.residual_df)
    ones = np.ones((1, design.rows))
    errors, _ = design_errors(
        design, Influence(first.scores - second.scores, ones, np.zeros_like(ones), residual_df)
    )
    values = np.array([first.estimate.value, second.estimate.value])
    gap = np.ptp(values) - TOLERANCE * np.abs(values).max()
    scale = errors.scale.item()
    df = errors.df.item()
    return float(t_p_value(gap / scale, df)) if gap > 0 and scale > 0 and df > 0 else 1.0
