"""What the graph says about curves: which nodes have one, over which lags, and what it leaves linear."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from causal_dag.core.notes import Note
from causal_dag.estimators.planning import Plan
from causal_dag.graph.checking import Check
from causal_dag.graph.dag import Dag
from causal_dag.graph.details import Saturation
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.question import longest_delay


@dataclass(frozen=True)
class Declared:
    """One node's curve. A parameter that is None is estimated."""

    name: str
    lags: tuple[int, ...]
    decay: float | None
    saturation: Saturation | None

    @property
    def terms(self) -> set[Term]:
        return {Term(self.name, lag) for lag in self.lags}


@dataclass(frozen=True)
class Layout:
    curves: tuple[Declared, ...]
    linear: tuple[Term, ...]  # The treatment's terms that get a coefficient of their own.
    controls: tuple[Term, ...]  # Those that no curve stands in for.
    persists: bool  # Whether last period's outcome, less what the curves explain of it, is a control.
    notes: tuple[Note, ...]


def fits_curves(plan: Plan) -> bool:
    return plan.method == "auto" and bool(_declaring(plan.graph)) and bool(_usable_curves(plan))


def unused_curve_notes(plan: Plan) -> tuple[Note, ...]:
    """For the nodes in the fit, or on the effect's path, whose declared curve the fit does not use."""
    used = {curve.name for curve in _usable_curves(plan)} if fits_curves(plan) else set()
    unused = [name for name in _declaring(plan.graph) if name not in used]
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
def lay_out(plan: Plan, lags: bool) -> Layout:
    """``lags``: whether there are rows enough for the plan's added lags."""
    graph = plan.graph
    question = plan.question
    curves = _usable_curves(plan)
    outcome = Term(question.outcome)
    treatment = set(question.treatment)
    added = {term for term in plan.added_lags if lags}
    curved = {term for curve in curves for term in curve.terms}
    present = {*treatment, *plan.controls, *(term for term in added if term.name != outcome.name), *curved}
    persists = bool(added) and _may_persist(plan, present, curves)
    if persists:
        added.discard(Term(outcome.name, 1))
    present |= added
    # A term that is tied to the outcome in some way besides its curve needs a coefficient for that too.
    # An invalid set leaves such ties on purpose.
    rest = _without(graph, {(curve.name, to) for curve in curves for to in _targets(plan, curve.name)})
    tied = {
        term for term in curved if plan.valid and not rest.is_d_separated([term], [outcome], present - {term})
    }
    for curve in curves:
        if outcome.name not in (targets := _targets(plan, curve.name)) and any(
            longest_delay(graph, target, outcome.name) for target in targets
        ):
            tied |= curve.terms
    # Where the outcome feeds on its own past, the effect echoes on after the curve's own carry-over.
    echoes = Term(outcome.name, 1) not in present and _feeds_itself(plan)
    echoed = {term for term in curved if term.lag and echoes} - tied
    linear = (present - curved) | tied | echoed
    notes = [
        Note("curves.decay_added", name=curve.name)
        for curve in curves
        if len(curve.lags) > 1 and graph.details(curve.name).adstock is None
    ]
    if indirect := sorted({term.name for term in tied & treatment}):
        notes.append(Note("curves.indirect_effect", names=tuple(indirect), outcome=outcome.name))
    if echoed & treatment:
        notes.append(Note("curves.outcome_feedback", outcome=outcome.name))
    return Layout(
        curves=curves,
        linear=tuple(sorted(linear & treatment)),
        controls=tuple(sorted(linear - treatment)),
        persists=persists,
        notes=tuple(notes),
    )


@lru_cache(maxsize=256)
def _declaring(graph: Graph) -> tuple[str, ...]:
    return tuple(
        node for node in graph.nodes if graph.details(node).adstock or graph.details(node).saturation
    )


@lru_cache(maxsize=256)
def _usable_curves(plan: Plan) -> tuple[Declared, ...]:
    graph = plan.graph
    question = plan.question
    present = {*question.treatment, *plan.controls}
    curves = []
    for name in _declaring(graph):
        details = graph.details(name)
        targets = _targets(plan, name)
        lags = sorted({lag for target in targets for cause, lag in graph.parents(target) if cause == name})
        if name not in plan.variables or name == question.outcome or details.type == "category" or not lags:
            continue
        curve = Declared(
            name, tuple(lags), details.adstock.decay if details.adstock else None, details.saturation
        )
        wider = sorted((present | curve.terms) - set(question.treatment))
        if curve.terms <= present or not plan.valid or Check(graph, question, graph.terms(wider)).valid:
            curves.append(curve)
            present |= curve.terms
    return tuple(curves)


def _targets(plan: Plan, name: str) -> set[str]:
    """What the node's curve acts on: the outcome if it is a direct cause, and otherwise all its effects."""
    edges = plan.graph.edges
    effects = {edge.target for edge in edges if edge.source == name != edge.target and not edge.bidirected}
    return effects & {plan.question.outcome} or effects


def _mediates(plan: Plan, name: str) -> bool:
    graph = plan.graph
    question = plan.question
    series = _series(graph)
    causes = {graph.positions[node] for node in question.treatment_names}
    end = graph.positions[question.outcome]
    return graph.positions[name] in series.descendants(causes, {end}) & series.ancestors([end], causes)


def _feeds_itself(plan: Plan) -> bool:
    """Whether the outcome's past acts on it by some way that holding the treatment does not close."""
    graph = plan.graph
    end = plan.graph.positions[plan.question.outcome]
    series = _series(graph)
    held = {graph.positions[name] for name in plan.question.treatment_names}
    return not (series.descendants({end}, held) - held).isdisjoint(series.parents[end])


def _series(graph: Graph) -> Dag:
    """The arrows with their lags forgotten, which may leave cycles."""
    return Dag([sorted({graph.positions[cause] for cause, _ in graph.parents(node)}) for node in graph.nodes])


def _may_persist(plan: Plan, present: set[Term], curves: tuple[Declared, ...]) -> bool:
    """Whether last period's baseline, which is the outcome less the treatment's effect, is a safe control.

    The lagged outcome itself is not: it has taken up part of a carried-over effect.
    """
    graph = plan.graph
    question = plan.question
    before = Term(question.outcome, 1)
    treatment = set(question.treatment)
    if before in present:
        return False
    held = {term.name for term in plan.controls}
    leaving = {edge[:2] for edge in graph.edges if edge.source in question.treatment_names}
    baseline = _without(graph, {pair for pair in leaving if pair[1] not in held and pair[0] != pair[1]})
    earlier = {Term(name, lag + 1) for name, lag in treatment.union(*(curve.terms for curve in curves))}
    given = (present | earlier | {before}) - treatment
    return not plan.valid or baseline.is_d_separated(treatment, [Term(question.outcome)], given)


def _without(graph: Graph, pairs: Collection[tuple[str, str]]) -> Graph:
    """The graph with no arrow, at any lag, between these causes and effects."""
    edges = [edge for edge in graph.edges if edge.bidirected or edge[:2] not in pairs]
    return graph.replace(edges=edges, nodes=graph.nodes, channels=())
