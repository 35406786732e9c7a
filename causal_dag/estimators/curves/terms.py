"""Which of a graph's curves a plan uses, and over which lags."""

from collections.abc import Mapping
from functools import lru_cache

from causal_dag.core.notes import Note
from causal_dag.estimators.planning import Plan
from causal_dag.fitting.curve_scope import curve_terms
from causal_dag.graph.checking import Check
from causal_dag.graph.notation import Term
from causal_dag.graph.summary_graph import summary_dag


def fits_curves(plan: Plan) -> bool:
    if plan.method != "auto" or plan.ignores_curves:
        return False
    return plan.is_joint or bool(plan.graph.curved_nodes and usable_curves(plan))


def with_returns(plan: Plan) -> tuple[str, ...]:
    """The treatments that have a ROAS: amounts with a curve, whose whole carry-over the question counts."""
    if plan.is_joint:
        return plan.question.treatment_names
    if plan.is_binary or not fits_curves(plan):
        return ()
    return tuple(name for name, terms in usable_curves(plan).items() if terms <= {*plan.question.treatment})


def unused_curve_notes(plan: Plan) -> tuple[Note, ...]:
    """For the nodes in the fit, or on the effect's path, whose declared curve the fit does not use."""
    if plan.is_joint:
        return ()
    used = usable_curves(plan) if fits_curves(plan) else {}
    unused = [name for name in plan.graph.curved_nodes if name not in used]
    fitted = tuple(name for name in unused if name in plan.variables)
    mediators = tuple(name for name in unused if name not in plan.variables and _mediates(plan, name))
    notes = []
    if fitted and plan.method == "auto":
        notes.append(Note("curves.unusable", names=fitted, outcome=plan.question.outcome))
    elif fitted:
        notes.append(Note("curves.unused_by_method", names=fitted, method=plan.method))
    if mediators:
        notes.append(Note("curves.on_mediator", names=mediators))
    return tuple(notes)


@lru_cache(maxsize=256)
def usable_curves(plan: Plan) -> Mapping[str, frozenset[Term]]:
    """The terms that each curve spans in the graph. A curve starts in the same period."""
    graph = plan.graph
    question = plan.question
    present = {*question.treatment, *plan.controls}
    curves = {}
    for name in graph.curved_nodes:
        terms = curve_terms(graph, name, question.outcome)
        is_number = graph.details(name).type != "category"
        if name not in plan.variables or name == question.outcome or not is_number or Term(name) not in terms:
            continue
        wider = sorted((present | terms) - set(question.treatment))
        if terms <= present or not plan.valid or Check(graph, question, graph.terms(wider)).valid:
            curves[name] = terms
            present |= terms
    return curves


def _mediates(plan: Plan, name: str) -> bool:
    graph = plan.graph
    question = plan.question
    series = summary_dag(graph)
    causes = {graph.positions[node] for node in question.treatment_names}
    end = graph.positions[question.outcome]
    return graph.positions[name] in series.descendants(causes, {end}) & series.ancestors([end], causes)
