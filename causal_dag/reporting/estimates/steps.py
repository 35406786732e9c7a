"""What the report of a g-method adds: its steps, the mean outcomes that it compares, and its assumptions."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from causal_dag.core.words import listing
from causal_dag.estimators.estimates import RegimeMeans
from causal_dag.estimators.methods import Assumption
from causal_dag.estimators.result import Estimate
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.options import INDIRECT_EFFECTS
from causal_dag.graph.question import Question
from causal_dag.graph.sequential import Step
from causal_dag.reporting.estimates.phrases import MOST_NAMED
from causal_dag.reporting.graphs.assumptions import graph_assumptions, scope_assumptions
from causal_dag.reporting.phrases import controls_text, estimate_cells, estimate_columns, term_list
from causal_dag.reporting.render.report import Table
from causal_dag.tables.cells import quoted


def step_tables(fit: Estimate, details: RegimeMeans) -> list[Table]:
    rows = [(str(label), *estimate_cells(mean)) for label, mean in details.means]
    means = Table(f"Mean of {fit.question.outcome}", ("Under", *estimate_columns(fit.level)), rows)
    steps = [term_list(step.treatments) for step in fit.plan.steps]
    if fit.question.is_natural:
        steps = [f"{steps[0]}, for the mediators", f"{steps[1]}, for {fit.question.outcome}"]
    given = [controls_text(_given(fit, step), MOST_NAMED) for step in fit.plan.steps]
    order = Table("Steps", ("Step", "Adjusted for"), list(zip(steps, given, strict=True)))
    return [means, order] if rows else [order]


def step_fields(fit: Estimate, details: RegimeMeans) -> dict[str, Any]:
    question = fit.question
    return {
        "steps": [
            {"treatment": format_terms(step.treatments), "given": format_terms(_given(fit, step))}
            for step in fit.plan.steps
        ],
        "means": [{"regime": str(label), **asdict(mean)} for label, mean in details.means],
        "mediators": question.mediators,
        "at": dict(question.at),
        "scenario": question.scenario,
        "against": question.against,
    }


def step_meaning(fit: Estimate, details: RegimeMeans, question: Question, outcome: str) -> str:
    """``question`` is the fit's, perhaps in the nodes' labels."""
    is_difference = bool(details.means)
    names = name_list(question.treatment_names)
    if question.scenario:
        first, second = (label for label, _ in details.means)
        return f"{outcome} under {first} against {second}, averaged over all rows"
    has_several = len(question.treatment) > 1
    if arms := fit.dataset.arms:
        clauses = [f"{outcome} under {quoted(arms[0])} against {quoted(arms[1])}"]
    elif is_difference:
        clauses = [
            f"{outcome} with {'all of ' * has_several}{names} against {'none' if has_several else 'without'}"
        ]
    else:
        clauses = [f"change in {outcome} per extra unit of {'each of ' * has_several}{names}"]
    mediators = name_list(question.mediators) or "the mediators"
    if question.at:
        clauses.append(f"with {mediators} held at the stated value")
    elif question.effect in INDIRECT_EFFECTS:
        clauses.append(f"counting only what passes through {mediators}")
    elif question.is_natural:
        state = "with" if question.effect == "total_natural_direct" else "without"
        clauses.append(f"with {mediators} as {state} it" if is_difference else f"with {mediators} unmoved")
    if has_several and not is_difference and not question.is_natural:
        clauses.append("with later treatments held at their means")
    rows = "the rows of those two arms" if arms else "all rows"
    return ", ".join([*clauses, f"averaged over {rows}"])


def step_assumptions(fit: Estimate, treatment: str, outcome: str) -> Iterator[Assumption]:
    plan = fit.plan
    yield from graph_assumptions(plan.graph)
    if plan.question.is_natural:
        yield Assumption(
            f"Nothing hidden links {treatment}, the mediators and {outcome}.",
            f"Nor may anything that {treatment} affects be a common cause of the mediators and {outcome}. "
            f"Randomising {treatment} does not secure this, and no experiment can test all of it.",
        )
    else:
        order = listing([term_list(step.treatments) for step in plan.steps])
        yield Assumption(
            "Each step is as good as random, given its history.",
            f"Among rows that are alike in what came before, whatever makes each of {order} vary must have "
            f"no other link to {outcome} (sequential exchangeability).",
        )
    yield Assumption(
        "Each treatment asked about could happen to any row.",
        "At each step, some rows of every kind get the value that is asked about (positivity).",
    )
    yield from scope_assumptions(plan.graph, plan.question)


def _given(fit: Estimate, step: Step) -> tuple[Term, ...]:
    return step.history if fit.method == "msm" else step.predictors
