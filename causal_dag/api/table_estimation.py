"""The steps from a table to an estimate, which several commands share."""

import os
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from causal_dag.api.amounts import node_columns, require_sound_amounts
from causal_dag.api.arms import only_arm, read_arms
from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import NotIdentifiedError, OptionError, located
from causal_dag.estimators.controls import Controls, choose_controls
from causal_dag.estimators.matching.forbidden_pairs import forbidden_rows
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import SharedFits, make_plan
from causal_dag.estimators.result import Estimate, estimate_once
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import is_binary
from causal_dag.tables.dataset import ROW_WEIGHTS, Dataset
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable
from causal_dag.tables.row_order import persists


def open_for(
    graph: Graph,
    data: object,
    reading: ReadOptions,
    options: EstimateOptions | None = None,
    *,
    row_weights: str | None = None,
    censored: Collection[str] = (),
) -> OpenTable:
    """With ``options``, a single treatment may have arms. ``censored`` nodes keep their empty cells."""
    terms = () if options is None else graph.terms(options.treatment or graph.treatments, "treatment")
    names = {term.name for term in terms}
    further = replace(node_columns(graph), censored=censored)
    if row_weights is not None:
        header = graph.headers.get(row_weights, row_weights)
        further = replace(further, amounts={**further.amounts, ROW_WEIGHTS: header})
    if options is not None:
        outcome = graph.one_name(options.outcome, "outcome") if options.outcome else graph.outcome
        further = replace(further, outcome=outcome, treatments=sorted(names))
    opened = partial(OpenTable, data, graph.headers, reading, further=further)
    has_arms = len(names) == 1 and not (options and options.scenario)
    treatment = names.pop() if has_arms else None
    if treatment is None and (reading.control or reading.treated or reading.drop_mixed):
        raise OptionError(
            f"{flag('control')}, {flag('treated')} and {flag('drop_mixed')} need one treatment.",
            "Leave them out.",
        )
    if options is None or graph.max_lag:
        return opened(treatment)
    method = METHODS[options.method]
    needs_time = graph.calendar_nodes or options.uses_time or any(term.lag for term in terms)
    may_be_log = (method.compares_groups or method.may_compare_groups) and not needs_time
    return opened(treatment, method.compares_groups or options.censoring_weights, may_be_log)


def available_controls(graph: Graph, table: OpenTable, options: EstimateOptions) -> Controls:
    """The best controls that the table has columns for."""
    return choose_controls(graph, options, _avoidable(graph, table, options, choose_controls(graph, options)))


def estimate_table(
    graph: Graph,
    table: OpenTable,
    options: EstimateOptions,
    data: object,
    dataset: Dataset | None = None,
    shared: SharedFits | None = None,
) -> Estimate:
    """``data`` is what the table was opened from, so that an error can name the file."""
    wanted = choose_controls(graph, options)
    absent = _avoidable(graph, table, options, wanted)
    controls = choose_controls(graph, options, absent) if absent else wanted
    dataset = dataset or read_for(graph, table, controls)
    with located(data if isinstance(data, str | os.PathLike) else None):
        if options.forbid:
            options = replace(options, forbid=forbidden_rows(options.forbid, dataset))
        if table.options.time is None and _may_take_row_order(graph, options, controls, dataset):
            options, dataset = _in_row_order(options, controls, dataset)
        plan = make_plan(
            graph,
            options,
            is_series=dataset.period is not None,
            is_panel=dataset.unit is not None,
            is_binary=_is_binary(dataset, controls),
            absent=absent,
        )
        if lacking := sorted(absent.intersection(wanted.variables)):
            note = Note("estimates.absent_controls", names=tuple(lacking))
            plan = replace(plan, notes=(*plan.notes, note))
        return estimate_once(plan, dataset, shared)


def _may_take_row_order(graph: Graph, options: EstimateOptions, controls: Controls, dataset: Dataset) -> bool:
    """Whether rows would be taken as independent by default. Lags and calendars need a real time column."""
    has_axis = dataset.period is not None or dataset.unit is not None
    method = METHODS[options.method]
    needs_groups = method.compares_groups or method.has_steps or options.censoring_weights
    is_chosen = options.errors or options.uses_time or needs_groups
    terms = (*controls.question.treatment, *controls.terms)
    needs_time = graph.max_lag or graph.calendar_nodes or any(term.lag for term in terms)
    return not (has_axis or is_chosen or needs_time)


def _in_row_order(
    options: EstimateOptions, controls: Controls, dataset: Dataset
) -> tuple[EstimateOptions, Dataset]:
    """Rows that persist in their order, as a series."""
    question = (controls.question.outcome, controls.question.treatment_names)
    if not persists(dataset, *question):
        return options, dataset
    if options.method == "auto" and not persists(dataset, *question, beyond_trend=True):
        # The rows may only be sorted. Lags would then stand for the sort's column, which could be a collider.
        options = replace(options, method="regression")
    notes = (*dataset.notes, Note("tables.persistent_rows"))
    return options, replace(dataset, period=np.arange(dataset.rows), spacing="period", notes=notes)


def _avoidable(graph: Graph, table: OpenTable, options: EstimateOptions, wanted: Controls) -> frozenset[str]:
    """The nodes with no column, if a valid set can do without them. If not, reading names what is missing."""
    lacking = [node for node in wanted.variables if not table.has(node)]
    if not lacking or options.adjust is not None or any(map(table.misspelt_as, lacking)):
        return frozenset()
    question = wanted.question
    needed = {
        *question.treatment_names,
        question.outcome,
        *(term.name for term in graph.terms(options.include)),
    }
    readable = set(graph.nodes) - graph.latent - graph.calendar_nodes - needed
    absent = frozenset(node for node in readable if not table.has(node))
    try:
        choose_controls(graph, options, absent)
    except NotIdentifiedError:
        return frozenset()
    return absent


def read_for(graph: Graph, table: OpenTable, *fits: Controls) -> Dataset:
    return only_arm(read_arms_for(graph, table, *fits))


def read_arms_for(graph: Graph, table: OpenTable, *fits: Controls) -> dict[str, Dataset]:
    ends = {fit.question.outcome for fit in fits}
    ends.update(name for fit in fits if not fit.question.scenario for name in fit.question.treatment_names)
    nodes = {node for fit in fits for node in fit.variables}
    if any(fit.reads_amounts for fit in fits):
        wanted = graph.amount_headers.keys() & {SIZE, VALUE, *map(spend_key, nodes)}
        amounts = {key for key in wanted if table.has(key) or table.misspelt_as(key)}
        ends |= amounts | nodes.intersection(graph.channels)
        nodes |= amounts
    return _read_checked(graph, table, nodes, ends)


def read_columns(graph: Graph, table: OpenTable, nodes: set[str], numeric: set[str]) -> Dataset:
    return only_arm(_read_checked(graph, table, nodes, numeric))


def _read_checked(graph: Graph, table: OpenTable, nodes: set[str], numeric: set[str]) -> dict[str, Dataset]:
    """Spend that is not asked for is read only to be judged, and only where the table has it."""
    stated = {spend_key(node) for node in nodes if graph.details(node).spend}
    spend = {key for key in stated - nodes if table.has(key) or table.misspelt_as(key)}
    arms = read_arms(graph, table, nodes | spend, numeric | spend)
    for arm, dataset in arms.items():
        with located(table.file):
            require_sound_amounts(graph, dataset)
        if spend:
            asked_for = {key: values for key, values in dataset.columns.items() if key not in spend}
            arms[arm] = replace(dataset, columns=asked_for)
    return arms


def _is_binary(dataset: Dataset, controls: Controls) -> bool:
    name, *others = controls.question.treatment_names
    return not others and is_binary(dataset.columns[name])


def estimate_arms(graph: Graph, table: OpenTable, options: EstimateOptions) -> dict[str, Estimate]:
    """An estimate for each arm of the treatment. The one key is "" where the treatment is a number."""
    arms = read_arms_for(graph, table, available_controls(graph, table, options))
    return {arm: estimate_table(graph, table, options, table.file, dataset) for arm, dataset in arms.items()}
