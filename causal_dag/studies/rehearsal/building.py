"""From a graph and a table to a model with a known effect."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from causal_dag.core.words import listing
from causal_dag.errors import CausalDagError, DataError, ModelError
from causal_dag.estimators.planning import Plan, make_plan
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term, format_edges
from causal_dag.simulation.design import StudyDesign
from causal_dag.simulation.model import Model
from causal_dag.simulation.structure import unused_name
from causal_dag.simulation.truth import true_effects
from causal_dag.studies.rehearsal.equations import Equations
from causal_dag.studies.rehearsal.fitting import Fit, fit_equations
from causal_dag.studies.rehearsal.lineup import Lineup
from causal_dag.studies.rehearsal.observed import Observed
from causal_dag.studies.rehearsal.planting import planted_coefficients
from causal_dag.studies.rehearsal.regressors import CLEAR, columns_of, regressors_of
from causal_dag.studies.rehearsal.shared_shocks import shared_shocks
from causal_dag.studies.rehearsal.spelling import Sweep
from causal_dag.studies.rehearsal.structure import Factors, working_graph
from causal_dag.tables.dataset import Dataset


@dataclass(frozen=True)
class Fitted:
    model: Model
    fit: Fit
    lineup: Lineup
    sweep: Sweep
    planted: float | None  # None where the effect is left to follow the latent nodes' strength.
    notes: tuple[str, ...]


def fit_model(
    graph: Graph, dataset: Dataset, lineup: Lineup, plant: float | None, study: StudyDesign
) -> Fitted:
    """``graph`` lists as latent each node that the dataset lacks."""
    question = lineup.question
    is_series = dataset.period is not None
    is_panel = dataset.unit is not None
    graph = graph.replace(treatment=question.treatment_names, outcome=question.outcome)
    graph, factors = working_graph(graph, dataset)
    plan = make_plan(graph, lineup.estimators[lineup.main], is_series=is_series, is_panel=is_panel)
    seen = Observed(graph, plan, dataset)
    notes = []
    if found := _undeclared_edges(seen, plan, factors):
        seen = Observed(graph := graph.replace(edges=[*graph.edges, *found]), plan, dataset)
        notes.append(
            f"The data show {listing(format_edges(found))}, which the graph lacks. The model has it."
        )
    fit = fit_equations(seen, factors, lineup.trusted is not None)
    sweep = Sweep(unused_name("strength", graph.nodes), fit.strengths)
    shocks = shared_shocks(fit, plan)
    equations = Equations(fit, question, sweep, shocks.extra if shocks else None)
    name = unused_name("effect", graph.nodes)
    units = len(dataset.unit_labels) if graph.unit else None

    def truth(strength: float, changed: Mapping[int, str]) -> float:
        model = Model(equations.with_outcome(changed, True), {sweep.name: strength}, graph=graph, units=units)
        return true_effects(model, question, plan.estimand, [seen.size])[0].value

    try:
        planted = {} if plant is None else planted_coefficients(fit, question, sweep, truth, name, plant)
    except ModelError as error:
        raise DataError(
            f"The model fitted to this table cannot be simulated. {error.cause}",
            "If the series drift, declare a trend; otherwise write a model by hand and use 'study'.",
        ) from error
    parameters = {name: plant} if planted and plant is not None else {}
    parameters |= {sweep.name: sweep.values[0]} if fit.factors else {}
    study = replace(
        study,
        estimators=lineup.stated(is_series, graph.unit is not None),
        sweep={sweep.name: sweep.values} if len(sweep.values) > 1 else {},
    )
    model = Model(equations.with_outcome(planted), parameters, graph=graph, units=units, study=study)
    if equations.unevenness != "1":
        notes.append(f"The noise in {question.outcome} varies with the treatment, and the model keeps that.")
    if shocks:
        notes.append(
            f"Shocks that the units share multiply an estimate's SD by {shocks.design_effect**0.5:.1f}. "
            f"The model's units are independent, so {question.outcome} has extra noise to the same effect."
        )
    return Fitted(model, fit, lineup, sweep, plant, tuple(notes))


def _undeclared_edges(seen: Observed, plan: Plan, factors: Factors) -> list[Edge]:
    """Controls, or last period's outcome, that predict the treatment and so leave less of it to learn from.

    An edge is added only if the estimator stays as it is.
    """
    previous = Term(plan.question.outcome, 1)
    candidates = [term for term in plan.controls if not term.lag] + [previous] * (previous in plan.added_lags)
    found: list[Edge] = []
    for node in plan.question.treatment_names:
        known = columns_of(regressors_of(node, seen))
        # A latent cause already accounts for what its children have in common.
        linked = {name for children in factors.values() if node in children for name in children}
        for name, lag in candidates:
            if name in linked or name not in seen.nodes or name in seen.dataset.levels:
                continue
            edge = Edge(name, node, lag)
            column = seen.column(name, lag)
            is_clear = (
                edge not in seen.graph.edges and seen.chance(seen.column(node), known, [column]) < CLEAR
            )
            if is_clear and _changes_nothing([*found, edge], seen, plan):
                found.append(edge)
                known.append(column)
    return found


def _changes_nothing(edges: list[Edge], seen: Observed, plan: Plan) -> bool:
    try:
        graph = plan.graph.replace(edges=[*plan.graph.edges, *edges])
        other = make_plan(
            graph, plan.options, is_series=seen.is_series, is_panel=seen.dataset.unit is not None
        )
    except CausalDagError:
        return False
    keys = ("question", "controls", "added_lags", "route", "valid", "may_whiten")
    return all(getattr(other, key) == getattr(plan, key) for key in keys)
