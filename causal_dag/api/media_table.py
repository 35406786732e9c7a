"""From a graph with channels and a table to each node's numeric columns, with spend, value and size."""

from collections.abc import Mapping, Set
from dataclasses import replace

import numpy as np

from causal_dag.api.arms import only_arm, read_arms
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, located
from causal_dag.estimators.calendar import calendar_note, node_calendar
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import MediaTable
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable
from causal_dag.tables.segments import segment_table

# What the reader calls the columns that are no node. They show in its errors.
_VALUE = "the outcome's value"
_SIZE = "the units' size"


def read_media_table(
    graph: Graph,
    data: object,
    reading: ReadOptions,
    nodes: set[str],
    *,
    optional: Set[str] = frozenset(),
    new_rows: bool = False,
) -> MediaTable:
    """Read ``nodes``, and those of the ``optional`` ones that the table has.

    ``new_rows`` are to be matched to a fitted model. Their channels may be all zero, and each category
    gives all its labels, since the first among these rows need not be the one that the fit left out.
    """
    wanted = nodes | optional
    amounts = _amount_headers(graph, wanted)
    headers = graph.headers
    groups = {node: patterns for node, patterns in graph.column_groups.items() if node in wanted}
    spent = {node: amounts[_spend_key(node)] for node in graph.channels if _spend_key(node) in amounts}
    reading = reading.with_axes(graph.time, graph.unit)
    table = OpenTable(data, headers, reading, groups=groups, spend=spent, amounts=amounts)
    measured = {node for node in wanted - graph.calendar_nodes if node not in optional or table.has(node)}
    channels = [node for node in graph.channels if node in measured]
    needed = amounts.keys() & {_SIZE, *map(_spend_key, channels)}
    if graph.outcome in measured and _VALUE in amounts:
        needed.add(_VALUE)
    numeric = measured & {*graph.treatments, graph.outcome or ""}
    dataset = only_arm(read_arms(graph, table, measured | needed, numeric | needed))
    with located(table.file):
        read = {key: dataset.columns[key][0] for key in needed}
        kept = {key: column for key, column in dataset.columns.items() if key not in needed}
        dataset = replace(dataset, columns=kept)
        spend = {node: read.get(_spend_key(node), dataset.columns[node][0]) for node in channels}
        if not new_rows:
            for node in channels:
                require_active(graph, node, dataset.columns[node][0], spend[node])
        if _SIZE in read and read[_SIZE].min() <= 0:
            raise DataError(f"The size column '{amounts[_SIZE]}' must be above 0 in every row.")
        dated = sorted(wanted & graph.calendar_nodes)
        if dataset.period is None:
            dated = _without_optional(dated, optional)
        columns = {node: _numeric_columns(graph, dataset, node, new_rows) for node in sorted(measured)}
        columns |= {node: _calendar_columns(graph, dataset, node) for node in dated}
    assumed = (calendar_note(node, str(graph.details(node).calendar), dataset) for node in dated)
    stated = graph.details(graph.outcome or "").value
    return MediaTable(
        dataset=replace(dataset, notes=(*dataset.notes, *filter(None, assumed))),
        columns=columns,
        spend=spend,
        value=read.get(_VALUE, np.full(dataset.rows, stated if isinstance(stated, float) else 1.0)),
        size=read.get(_SIZE),
    )


def require_active(graph: Graph, channel: str, exposure: Floats, spend: Floats) -> None:
    """Refuse a channel that never ran, or that ran at no cost."""
    details = graph.details(channel)
    if not exposure.any():
        raise DataError(
            f"The channel '{channel}' is zero in every row, so the table cannot show what it returns.",
            "Take it out of the graph, or use rows in which it ran.",
        )
    if not spend.any():
        raise DataError(
            f"The channel '{channel}' has exposure in {np.count_nonzero(exposure):,} rows, but its spend, "
            f"'{details.spend}', is zero throughout.",
            "Fill in its spend or, if it costs nothing, take it out of 'channels' and give it an 'adstock' "
            "and a 'saturation'.",
        )


def _spend_key(channel: str) -> str:
    return f"the spend of '{channel}'"


def _amount_headers(graph: Graph, nodes: Set[str]) -> dict[str, str]:
    named = {_spend_key(node): graph.details(node).spend for node in graph.channels if node in nodes}
    stated = {**named, _VALUE: graph.details(graph.outcome or "").value, _SIZE: graph.size}
    return {key: header for key, header in stated.items() if isinstance(header, str)}


def _without_optional(dated: list[str], optional: Set[str]) -> list[str]:
    if needed := [node for node in dated if node not in optional]:
        raise DataError(
            f"'{needed[0]}' is built from the calendar, but the table has no time column.",
            f"Name it with {flag('time')}, or under 'time' in the graph.",
        )
    return []


def _numeric_columns(graph: Graph, dataset: Dataset, node: str, every_label: bool) -> Mapping[str, Floats]:
    columns: dict[str, Floats] = {}
    for key in dataset.keys_of(node):
        values = dataset.columns[key][0]
        if key not in dataset.levels:
            columns[key] = values
        elif graph.details(node).type == "set":
            for segment, holds in zip(*segment_table(dataset.levels[key]), strict=True):
                columns[f"{key}[{segment}]"] = holds[values.astype(int)].astype(float)
        else:
            for code, label in enumerate(dataset.levels[key]):
                if code or every_label:
                    columns[f"{key}[{label}]"] = (values == code).astype(float)
    return columns


def _calendar_columns(graph: Graph, dataset: Dataset, node: str) -> Mapping[str, Floats]:
    by_period = node_calendar(node, graph.details(node), dataset)
    return {node + suffix: values[dataset.period] for suffix, values in by_period.items()}
