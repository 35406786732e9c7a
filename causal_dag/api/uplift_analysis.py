"""The work behind `uplift`: choose the features and controls, read the tables, and analyse each arm."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from causal_dag.api.arms import read_arms
from causal_dag.api.table_estimation import available_controls, open_for
from causal_dag.campaigns.uplift.ab_test import welch_test
from causal_dag.campaigns.uplift.analysis import Analysis, cross_fitted, held_out, own_scores
from causal_dag.campaigns.uplift.encoding import Encoding
from causal_dag.campaigns.uplift.given_scores import UNNAMED_SCORES, score_node, with_scores
from causal_dag.campaigns.uplift.options import EvaluationOptions, UpliftOptions
from causal_dag.campaigns.uplift.preparation import prepare, require_two_arms
from causal_dag.campaigns.uplift.result import Uplift, UpliftByArm
from causal_dag.campaigns.uplift.roles import Roles, assign_roles
from causal_dag.core.notes import Note
from causal_dag.core.options.declaration import declared
from causal_dag.errors import DataError, InvalidAdjustmentError, NotIdentifiedError, located, suggest
from causal_dag.estimators.controls import Controls, choose_controls
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.checking import check_adjustment
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import find_adjustment
from causal_dag.graph.notation import name_list
from causal_dag.graph.options import ControlOptions, QuestionOptions
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable


def analyse_arms(
    given: Graph, data: object, options: UpliftOptions, judging: EvaluationOptions, reading: ReadOptions
) -> Uplift | UpliftByArm:
    graph = given
    features = options.features
    if judging.rank_by is not None:
        column = score_node(given, judging.rank_by)
        features = (column,)
        # A score that the graph lacks gets no edges, and so is taken to be settled before the treatment.
        graph = _with_types(given, {column: "number"})
    question = _average_effect(options)
    # A question with no answer is refused before any file is read.
    assign_roles(graph, _wanted_controls(graph, question), features, lambda _: True)
    table = open_for(graph, data, reading, question)
    controls = available_controls(graph, table, question)
    roles = assign_roles(
        graph, controls, features, lambda node: table.has(node) or bool(table.misspelt_as(node))
    )
    if judging.rank_by is None or isinstance(judging.rank_by, str):
        arms = _read(graph, table, roles)
    else:
        arms = with_scores(_read(graph, table, roles, unread=UNNAMED_SCORES), judging.rank_by, data)
    chosen = list(arms)[: None if reading.treated is None else 1]  # The rest are for the A/B table.
    with located(table.file):
        prepared = {arm: prepare(graph, roles, arms[arm], options) for arm in chosen}

    reading = replace(reading, sheet=None)  # It names a sheet of the first table.
    if judging.rank_by is not None:
        analyses = {arm: own_scores(each, column, options) for arm, each in prepared.items()}
    elif judging.evaluate_on is None:
        analyses = {arm: cross_fitted(each, options) for arm, each in prepared.items()}
    else:
        typed = _typed_like(graph, roles, arms[chosen[0]])
        table = open_for(typed, judging.evaluate_on, reading, question)
        arms = _read(typed, table, roles)
        with located(table.file):
            judged = {arm: prepare(graph, roles, _same_arm(arms, arm, roles), options) for arm in chosen}
        analyses = {arm: held_out(prepared[arm], judged[arm], options) for arm in chosen}

    tested = sorted(arms) if roles.is_random else []
    ab_tests = tuple(welch_test(arm, arms[arm], roles, options.level) for arm in tested)
    # That the node for the user's scores has no edges is no slip of theirs.
    added = set(graph.coded_notes) - set(given.coded_notes)
    leading = [
        *(note for note in controls.notes if note not in added),
        *_price_notes(options, roles, len(chosen)),
    ]
    results = {
        arm: Uplift(
            arm=arm,
            graph=given,
            roles=roles,
            analysis=analysis,
            ab_tests=ab_tests,
            coded_notes=tuple(dict.fromkeys([*leading, *_arm_notes(roles, analysis)])),
            read_customers=partial(_read_customers, graph, replace(reading, control=None, treated=None)),
        )
        for arm, analysis in analyses.items()
    }
    return UpliftByArm(results) if len(results) > 1 else results[chosen[0]]


def _average_effect(options: UpliftOptions) -> EstimateOptions:
    """The question that decides the controls: they are those with which `estimate` would answer it."""
    names = (*declared(QuestionOptions), *declared(ControlOptions))
    return EstimateOptions(**{name: getattr(options, name) for name in names})


def _wanted_controls(graph: Graph, question: EstimateOptions) -> Controls:
    """The refusals are those of `estimate`, but uplift has no instruments and never allows bias."""
    try:
        return choose_controls(graph, question)
    except InvalidAdjustmentError as error:
        advice = check_adjustment(graph, question, question.adjust or ()).advice
        raise InvalidAdjustmentError(error.cause, advice) from None
    except NotIdentifiedError as error:
        advice = "Uplift needs a treatment that is random, or controls that make it as good as random."
        if latent := find_adjustment(graph, question, question).latent_to_measure:
            advice += f" Measuring {name_list(sorted(latent[0]))} would make adjustment work."
        raise NotIdentifiedError(error.cause, advice) from None


def _read(graph: Graph, table: OpenTable, roles: Roles, unread: str | None = None) -> dict[str, Dataset]:
    numeric = {roles.treatment, roles.outcome}
    arms = read_arms(graph, table, {*numeric, *roles.covariates} - {unread}, numeric, every=True)
    with located(table.file):
        for data in arms.values():
            require_two_arms(data, roles)
    return arms


def _price_notes(options: UpliftOptions, roles: Roles, arms: int) -> Iterator[Note]:
    if options.cost is not None and options.margin is None:
        yield Note("uplift.no_margin", outcome=roles.outcome)
    if arms > 1 and options.prices is not None:
        yield Note("uplift.profits_do_not_add_up")


def _arm_notes(roles: Roles, analysis: Analysis) -> Iterator[Note]:
    for note in (*roles.coded_notes, *analysis.judged.notes, *analysis.judged.data.notes):
        if not (roles.is_random and note.code == "tables.arm_and_control_only"):
            yield note
    if analysis.scorer is None:
        yield Note("uplift.own_scores_may_overfit")
    elif not roles.features:
        yield Note("uplift.no_features")


def _with_types(graph: Graph, types: Mapping[str, str]) -> Graph:
    nodes = {node: graph.details(node) for node in graph.nodes}
    return graph.replace(nodes=nodes | {n: replace(graph.details(n), type=kind) for n, kind in types.items()})


def _typed_like(graph: Graph, roles: Roles, data: Dataset) -> Graph:
    """So that a second table's columns are labels and numbers just where the first one's were."""
    single = (name for name in roles.covariates if name not in graph.column_groups)
    untyped = (name for name in single if graph.details(name).type is None)
    return _with_types(graph, {name: "category" if name in data.levels else "number" for name in untyped})


def _same_arm(arms: Mapping[str, Dataset], arm: str, roles: Roles) -> Dataset:
    if arm not in arms:
        raise DataError(
            f"The held-out table's '{roles.treatment}' has no arm '{arm or 1}'.",
            suggest(arm, filter(None, arms)),
        )
    return arms[arm]


def _read_customers(graph: Graph, reading: ReadOptions, source: object, encoding: Encoding) -> Dataset:
    table = open_for(graph, source, reading)
    if reading.unit is not None and not table.has(reading.unit):
        table = open_for(graph, source, replace(reading, unit=None))
    labels = set(encoding.labels)
    # Read as sets, labels may be empty, and a short table's are not taken for IDs.
    return table.dataset(numbers=set(encoding.names) - labels, categories=labels, sets=labels)
