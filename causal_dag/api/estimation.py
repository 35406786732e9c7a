"""From a graph and a table to an effect."""

import os
from dataclasses import fields, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, overload

from causal_dag.api.carry_over import with_fitted_reach
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.display.words import listing
from causal_dag.errors import NotIdentifiedError, OptionError, located, suggest
from causal_dag.estimators.controls import Controls, choose_controls
from causal_dag.estimators.options import EstimateOptions, estimate_options
from causal_dag.estimators.planning import make_plan
from causal_dag.estimators.result import Estimate, estimate_once
from causal_dag.graph.graph import Graph, Names
from causal_dag.numerics.arrays import is_binary
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.reading import OpenTable, ReadOptions, open_table

if TYPE_CHECKING:
    from causal_dag.estimators.channels import EachEstimate

_READ_KEYS = frozenset(field.name for field in fields(ReadOptions))
_KEYS = _READ_KEYS.union(field.name for field in fields(EstimateOptions))


@overload
def estimate(graph: GraphSource, *given: Any, each: Literal[False] = False, **options: Any) -> Estimate: ...
@overload
def estimate(graph: GraphSource, *given: Any, each: bool, **options: Any) -> "Estimate | EachEstimate": ...
def estimate(  # type: ignore[misc]
    graph: GraphSource,
    data: object,
    treatment: Names | None = None,
    outcome: str | None = None,
    *,
    each: bool = False,
    crosscheck: bool = False,
    **options: Any,
) -> "Estimate | EachEstimate":
    """Estimate an effect from a path, or a pandas or polars frame, with the controls that the graph needs.

    The keywords are the flags of ``causal-dag estimate``: effect, horizon, adjust, include, exclude, prefer,
    method, estimand, errors, lags, period_effects, smooth and allow_biased; and, for reading the table,
    time, unit, missing, encoding, decimal, date_order and sheet.
    ``crosscheck`` adds DoWhy's and pgmpy's answers. ``instrument`` chooses those of the method ``iv``.
    ``each`` gives every treatment a fit of its own.
    """
    loaded = as_graph(graph)
    chosen, reading = split_options(loaded, {**options, "treatment": treatment, "outcome": outcome})
    if each:
        from causal_dag.api.channels import estimate_each

        if crosscheck:
            raise OptionError("--crosscheck compares one estimate at a time.", "Leave out --each.")
        return estimate_each(loaded, data, chosen, reading)
    choose_controls(loaded, chosen)  # A question with no answer is refused before any file is read.
    table = open_for(loaded, data, reading)
    # The last trial of a carry-over's length is the final fit too.
    fit_of = cache(partial(estimate_table, table=table, data=data))
    loaded, notes = with_fitted_reach(loaded.for_outcome(chosen.outcome), chosen, fit_of)
    fit = fit_of(loaded, options=chosen)
    if notes:
        fit = replace(fit, notes=(*notes, *fit.notes))
    if crosscheck:
        from causal_dag.api.second_opinions import with_second_opinions

        return with_second_opinions(fit, table)
    return fit


def split_options(graph: Graph, given: dict[str, Any]) -> tuple[EstimateOptions, ReadOptions]:
    """Keywords as what to estimate and how to read, with the graph's time and unit as defaults."""
    for key in sorted(given.keys() - _KEYS):
        raise OptionError(f"Unknown option '{key}'.", suggest(key, _KEYS))
    reading = {key: str(value) for key, value in given.items() if key in _READ_KEYS and value is not None}
    chosen = estimate_options({key: value for key, value in given.items() if key not in _READ_KEYS})
    return chosen, ReadOptions(**{"time": graph.time, "unit": graph.unit, **reading})


def open_for(graph: Graph, data: object, reading: ReadOptions) -> OpenTable:
    unread = graph.latent | graph.calendar_nodes
    headers = {node: graph.details(node).column or node for node in graph.nodes if node not in unread}
    return open_table(data, headers, reading)


def available_controls(graph: Graph, table: OpenTable, options: EstimateOptions) -> Controls:
    return choose_controls(graph, options, _avoidable(graph, table, options, choose_controls(graph, options)))


def estimate_table(
    graph: Graph, table: OpenTable, options: EstimateOptions, data: object, dataset: Dataset | None = None
) -> Estimate:
    """``data`` is what the table was opened from, so that an error can name the file."""
    wanted = choose_controls(graph, options)
    absent = _avoidable(graph, table, options, wanted)
    controls = choose_controls(graph, options, absent) if absent else wanted
    dataset = dataset or read_for(graph, table, controls)
    with located(data if isinstance(data, str | os.PathLike) else None):
        plan = make_plan(
            graph, options, is_series=dataset.period is not None, is_panel=dataset.unit is not None,
            is_binary=_is_binary(dataset, controls), absent=absent,
        )  # fmt: skip
        if lacking := sorted(absent.intersection(wanted.variables)):
            note = (
                f"The table has no column for {listing(lacking)}, so the best valid set without it is used."
            )
            plan = replace(plan, notes=(*plan.notes, note))
        return estimate_once(plan, dataset)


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
    ends = {n for fit in fits for n in (fit.question.outcome, *fit.question.treatment_names)}
    return read_columns(graph, table, {node for fit in fits for node in fit.variables}, ends)


def read_columns(graph: Graph, table: OpenTable, nodes: set[str], numeric: set[str]) -> Dataset:
    """``numeric`` nodes must hold numbers, unless the graph calls them categories."""
    types = {node: graph.details(node).type for node in nodes}
    categories = {node for node, kind in types.items() if kind in ("category", "set")}
    numbers = numeric - categories
    numbers.update(node for node, kind in types.items() if kind == "number")
    sets = {node for node, kind in types.items() if kind == "set"}
    controls = types.keys() - numbers - categories
    return table.dataset(numbers=numbers, controls=controls, categories=categories, sets=sets)


def _is_binary(dataset: Dataset, controls: Controls) -> bool:
    name, *others = controls.question.treatment_names
    return not others and is_binary(dataset.columns[name])
