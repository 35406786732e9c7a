"""From a graph and a table to a model with a known effect."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from causal_dag.core.notes import Note
from causal_dag.errors import CausalDagError, DataError, ModelError
from causal_dag.estimators.curves.national import is_same_in_all_units
from causal_dag.estimators.planning import Plan, make_plan
from causal_dag.fitting.grid import Grid
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Edge, Term
from causal_dag.graph.question import Question, unit_notes
from causal_dag.numerics.arrays import is_binary
from causal_dag.simulation.model import Model
from causal_dag.simulation.structure import unused_name
from causal_dag.simulation.study_design import StudyDesign
from causal_dag.simulation.target import Target
from causal_dag.simulation.truth import true_effects
from causal_dag.studies.rehearsal.candidates import Candidates
from causal_dag.studies.rehearsal.equation_text import StrengthSweep, rounded
from causal_dag.studies.rehearsal.equations import EquationWriter
from causal_dag.studies.rehearsal.fitting import EquationFits, fit_equations
from causal_dag.studies.rehearsal.observed import ObservedData
from causal_dag.studies.rehearsal.planting import Coefficients, fitted_effect, planted_coefficients
from causal_dag.studies.rehearsal.posterior import CurveFitter, lacking_lags
from causal_dag.studies.rehearsal.regressors import SIGNIFICANCE, columns_of, regressors_of
from causal_dag.studies.rehearsal.shared_shocks import shared_shocks
from causal_dag.studies.rehearsal.structure import Factors, without_money, working_graph
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import MediaTable


@dataclass(frozen=True)
class FittedModel:
    model: Model
    fit: EquationFits
    candidates: Candidates
    sweep: StrengthSweep
    planted: float | None  # None where the effect is left to follow the latent nodes' strength.
    notes: tuple[Note, ...]


def fit_model(
    stated: Graph,
    dataset: Dataset,
    read_table: Callable[[], MediaTable],
    candidates: Candidates,
    plant: float | None,
    estimate: float,
    study: StudyDesign,
) -> FittedModel:
    """``stated`` lists as latent each node that the dataset lacks. ``read_table`` gives the same rows.

    With no ``plant``, an identified effect is the table's ``estimate``. A channel whose curves are all the
    Bayesian fit's keeps their effect, whichever estimator is on trial.
    """
    is_series = dataset.period is not None
    treatment, *others = candidates.question.treatment_names
    notes = list(_money_notes(stated, candidates.question))
    notes += _national_notes(stated, dataset)
    graph, factors = working_graph(without_money(stated, candidates.question), dataset)
    plan_for = partial(
        make_plan,
        options=candidates.estimators[candidates.main],
        is_series=is_series,
        is_panel=dataset.unit is not None,
        is_binary=not others and is_binary(dataset.columns[treatment]),
    )
    plan = plan_for(graph)
    central = CurveFitter(stated, graph, factors, dataset, read_table, set(plan.controls)).equations()
    longer: list[Edge] = []
    for edges in lacking_lags(graph, central):
        # The graph has the last word: lags that would leave the estimator invalid are cut off.
        with suppress(CausalDagError):
            wider = plan_for(graph.replace(edges=[*graph.written_edges, *edges]))
            if wider.valid or not plan.valid:
                plan = wider
                graph = plan.graph
                longer += edges
    if longer:
        notes.append(Note("rehearsals.added_lags", edges=tuple(longer)))
    question = plan.question
    observed = ObservedData(graph, plan, dataset, central)
    if found := _undeclared_edges(observed, plan, factors):
        graph = graph.replace(edges=[*graph.written_edges, *found])
        observed = ObservedData(graph, plan, dataset, central)
        notes.append(Note("rehearsals.added_edges", edges=tuple(found)))
    fit = fit_equations(observed, factors, candidates.trusted is not None)
    sweep = StrengthSweep(unused_name("strength", graph.nodes), fit.strengths)
    shocks = shared_shocks(fit, plan)
    equations = EquationWriter(fit, question, sweep, shocks.extra if shocks else None)
    name = unused_name("effect", graph.nodes)
    units = len(dataset.unit_labels) if graph.unit else None

    @cache
    def truth(strength: float, changed: Coefficients) -> float:
        written = equations.with_outcome(dict(changed), True)
        model = Model(written, {sweep.name: strength}, graph=graph, units=units)
        return true_effects(model, Target(question, plan.estimand), [observed.size])[0].value

    try:
        if plant is None and candidates.trusted:
            is_fitted = treatment in graph.channels and _is_held(treatment, fit)
            plant = rounded(fitted_effect(fit, question, truth) if is_fitted else estimate)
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
        estimators=candidates.stated(is_series, graph.unit is not None),
        sweep={sweep.name: sweep.values} if len(sweep.values) > 1 else {},
    )
    model = Model(equations.with_outcome(planted), parameters, graph=graph, units=units, study=study)
    if logged := tuple(filter(observed.is_log, observed.nodes)):
        notes.append(Note("rehearsals.log_scale", nodes=logged))
    if equations.noise_scale != "1":
        notes.append(Note("rehearsals.heteroskedastic", outcome=question.outcome))
    if shocks:
        notes.append(
            Note("rehearsals.shared_shocks", design_effect=shocks.design_effect, outcome=question.outcome)
        )
    return FittedModel(
        model=model, fit=fit, candidates=candidates, sweep=sweep, planted=plant, notes=tuple(notes)
    )


def _money_notes(graph: Graph, question: Question) -> Iterator[Note]:
    yield from (note for note in unit_notes(graph, question) if note.code == "graphs.own_units")
    priors = tuple(node for node in graph.channels if graph.details(node).prior_roas)
    if priors:
        yield Note("rehearsals.priors_left_out", channels=priors)


def _national_notes(graph: Graph, dataset: Dataset) -> Iterator[Note]:
    """An equation has no noise that units share, so a model cannot keep a channel national."""
    if dataset.unit is None or dataset.period is None:
        return
    grid = Grid.of(dataset)
    read = (node for node in graph.channels if node in dataset.columns)
    if national := tuple(node for node in read if is_same_in_all_units(dataset.columns[node][0], grid)):
        yield Note("rehearsals.national", channels=national)


def _is_held(channel: str, fit: EquationFits) -> bool:
    children = (own for node, own in fit.regressors.items() if node != channel)
    return all(each.held is not None for own in children for each in own if each.node == channel)


def _undeclared_edges(observed: ObservedData, plan: Plan, factors: Factors) -> list[Edge]:
    """Controls, or last period's outcome, that predict the treatment and so leave less of it to learn from.

    An edge is added only if the estimator stays as it is.
    """
    previous = Term(plan.question.outcome, 1)
    predictors = [term for term in plan.controls if not term.lag]
    if previous in plan.added_lags:
        predictors.append(previous)
    found: list[Edge] = []
    for node in plan.question.treatment_names:
        known = columns_of(regressors_of(node, observed))
        # A latent cause already accounts for what its children have in common.
        linked = {name for children in factors.values() if node in children for name in children}
        for name, lag in predictors:
            if name in linked or name not in observed.nodes or name in observed.dataset.levels:
                continue
            edge = Edge(name, node, lag)
            column = observed.column(name, lag)
            is_clear = (
                edge not in observed.graph.edges
                and observed.p_value(observed.on_scale(node), known, [column]) < SIGNIFICANCE
            )
            if is_clear and _changes_nothing([*found, edge], observed, plan):
                found.append(edge)
                known.append(column)
    return found


def _changes_nothing(edges: list[Edge], observed: ObservedData, plan: Plan) -> bool:
    try:
        graph = plan.graph.replace(edges=[*plan.graph.written_edges, *edges])
        other = make_plan(
            graph,
            plan.options,
            is_series=observed.is_series,
            is_panel=observed.dataset.unit is not None,
            is_binary=plan.is_binary,
        )
    except CausalDagError:
        return False
    keys = ("question", "controls", "added_lags", "route", "valid", "may_whiten")
    return all(getattr(other, key) == getattr(plan, key) for key in keys)
