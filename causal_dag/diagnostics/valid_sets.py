"""If the graph is right, every valid set of controls estimates the same effect."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, islice

import numpy as np

from causal_dag.core.words import number
from causal_dag.diagnostics.association import FEWEST_SPARE_ROWS
from causal_dag.diagnostics.findings import Finding, chance, judge, not_applicable
from causal_dag.diagnostics.gaps import gap_p_value
from causal_dag.diagnostics.observed import Observed
from causal_dag.estimators.controls import Controls, added_lags, choose_controls
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.regression.linear_fit import spread_of
from causal_dag.estimators.rows import Rows
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import identify
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats, reciprocal
from causal_dag.numerics.least_squares import Influence, least_squares
from causal_dag.reporting.render.report import Table

_NAME = "valid_sets"
_MOST_MINIMAL = 4
# Sets weight rows differently, so where the effect varies from row to row they differ a little with no fault.
_TOLERANCE = 0.1


@dataclass(frozen=True)
class _Fit:
    label: str
    value: float
    std_error: float
    influence: Influence

    @property
    def scores(self) -> Floats:
        room = 1 - self.influence.leverage
        return self.influence.weights * self.influence.residuals * reciprocal(room, room > 1e-8)


def check_valid_sets(observed: Observed, plan: Plan) -> Finding:
    graph = observed.graph
    question = plan.question
    if any(
        len(observed.dataset.levels.get(name, ())) > 2
        for name in (*question.treatment_names, question.outcome)
    ):
        return not_applicable(
            _NAME, "This needs a treatment and an outcome that are numbers or have two labels."
        )
    sets = _valid_sets(graph, question, plan.controls if plan.valid else None, observed.is_series)
    if len(sets) < 2:
        return not_applicable(_NAME, "The graph offers no second valid set among the measured nodes.")
    # All sets are fitted to the same rows, so that their errors can be compared row by row.
    design = observed.design([*question.treatment, *(term for each in sets for term in (*each[0], *each[1]))])
    fits = [fit for controls, lags in sets if (fit := _fit(observed, design, question, controls, lags))]
    if len(fits) < 2:
        return not_applicable(_NAME, "The data are too few, or vary too little, to fit two valid sets.")
    pairs = list(combinations(fits, 2))
    smallest, first, second = min(
        ((_p_value(design, *pair), *pair) for pair in pairs), key=lambda row: row[0]
    )
    p_value = min(smallest * len(pairs), 1.0)
    if (status := judge(_NAME, p_value)) == "failed":
        verdict = (
            f"Valid sets disagree: adjusting for {first.label} gives {number(first.value)}, but for "
            f"{second.label} gives {number(second.value)} ({chance(p_value)}). One of them leaves a path "
            "open, unless the effect itself differs greatly between rows."
        )
        caveat = "The data do not say which set is wrong."
    else:
        low, *_, high = map(number, sorted(fit.value for fit in fits))
        verdict = f"{len(fits)} valid sets agree within their noise plus {_TOLERANCE:.0%}: {low} to {high}."
        caveat = "That does not prove them right: a confounder that all of them miss moves them all."
    rows = [(fit.label, fit.value, fit.std_error) for fit in fits]
    estimates = [dict(zip(("controls", "value", "std_error"), row, strict=True)) for row in rows]
    table = Table(
        "Valid sets, each in a regression with curves", ("Controls", "Estimate", "Std. error"), rows
    )
    return Finding(_NAME, status, verdict, caveat, {"p_value": p_value, "estimates": estimates}, table)


@lru_cache(maxsize=16)
def _valid_sets(
    graph: Graph, question: Question, own: tuple[Term, ...] | None, is_series: bool
) -> list[tuple[tuple[Term, ...], tuple[Term, ...]]]:
    """The estimate's own set, the recommended, some minimal and the canonical one, each with its lags."""
    asked = EstimateOptions(
        treatment=question.treatment, outcome=question.outcome, effect=question.effect, method="regression"
    )
    asked = replace(asked, horizon=None if question.horizon else 0)
    found = identify(graph, asked.treatment, asked.outcome, asked.effect, horizon=asked.horizon)
    named = [found.recommended, *islice(found.minimal_sets(), _MOST_MINIMAL), found.canonical_set]
    distinct: dict[tuple[Term, ...], Controls] = {}
    for terms in (own, *(None if names is None else graph.terms(sorted(names)) for names in named)):
        if terms is not None:
            controls = choose_controls(graph, replace(asked, adjust=terms))
            distinct.setdefault(controls.terms, controls)
    return [(terms, added_lags(graph, controls, int(is_series))[0]) for terms, controls in distinct.items()]


def _fit(
    observed: Observed, design: Rows, question: Question, controls: tuple[Term, ...], lags: tuple[Term, ...]
) -> _Fit | None:
    data = observed.dataset
    count = len(question.treatment)
    if design.rows < FEWEST_SPARE_ROWS + len(controls) + len(lags) + count:
        return None
    held = observed.flexible(design, (*controls, *lags), {term.name for term in controls})
    ends = design.features(data, (*question.treatment, Term(question.outcome)))
    fitted = least_squares(design.stack(data, [*(each.feature for each in held), *ends]), np.ones((1, count)))
    if fitted.influence.residual_df[0] < FEWEST_SPARE_ROWS or fitted.own_share[0, -count:].min() < 1e-9:
        return None
    std_error = float(spread_of(design, fitted.influence)[0].std_error[0, 0])
    label = name_list(format_terms(controls)) or "nothing"
    return _Fit(label, float(fitted.value[0, 0]), std_error, fitted.influence)


def _p_value(design: Rows, first: _Fit, second: _Fit) -> float:
    """Each row moves the gap by the difference of its scores, which allows for the two fits' covariance."""
    df = np.minimum(first.influence.residual_df, second.influence.residual_df)
    ones = np.ones((1, design.rows))
    noise, _ = spread_of(design, Influence(first.scores - second.scores, ones, np.zeros_like(ones), df))
    gap = abs(first.value - second.value) - _TOLERANCE * max(abs(first.value), abs(second.value))
    return gap_p_value(gap, float(noise.std_error[0, 0]), float(noise.margin()[0, 0]))
