"""From a graph with channels and a table to each node's numeric columns, with spend, value and size."""

from collections.abc import Mapping, Set
from dataclasses import replace

import numpy as np

from causal_dag.api.amounts import node_columns, require_sound_amounts
from causal_dag.api.arms import only_arm, read_arms
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, located
from causal_dag.estimators.calendar import calendar_note, node_calendar
from causal_dag.graph.channels import SIZE, VALUE, spend_key
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import MediaTable
from causal_dag.tables.options import ReadOptions
from causal_dag.tables.reading import OpenTable
from causal_dag.tables.segments import segment_table


def read_media_table(
    graph: Graph,
    data: object,
    reading: ReadOptions,
    nodes: set[str],
    *,
    optional: Set[str] = frozenset(),
    new_rows: bool = False,
    with_amounts: bool = True,
) -> MediaTable:
    """Read ``nodes``, and those of the ``optional`` ones that the table has.

    ``new_rows`` are to be matched to a fitted model. Their channels may be all zero, and each category
    gives all its labels, since the first among these rows need not be the one that the fit left out.
    Without ``with_amounts``, no spend, value or size is read.
    """
    wanted = nodes | optional
    further = node_columns(graph)
    further = replace(further, groups={node: each for node, each in further.groups.items() if node in wanted})
    table = OpenTable(data, graph.headers, reading.with_axes(graph.time, graph.unit), further=further)
    measured = {node for node in wanted - graph.calendar_nodes if node not in optional or table.has(node)}
    channels = [node for node in graph.channels if node in measured]
    amounts = further.amounts.keys() & {SIZE, *map(spend_key, channels)}
    if graph.outcome in measured and VALUE in further.amounts:
        amounts.add(VALUE)
    if not with_amounts:
        channels = []
        amounts = set()
    numeric = measured & {*graph.treatments, graph.outcome or ""}
    dataset = only_arm(read_arms(graph, table, measured | amounts, numeric | amounts))
    with located(table.file):
        if not new_rows:
            require_sound_amounts(graph, dataset)
        dated = sorted(wanted & graph.calendar_nodes)
        if dataset.period is None:
            dated = _without_optional(dated, optional)
        columns = {node: _numeric_columns(graph, dataset, node, new_rows) for node in sorted(measured)}
        columns |= {node: _calendar_columns(graph, dataset, node) for node in dated}
    read = {key: values[0] for key, values in dataset.columns.items()}
    of_nodes = {key: values for key, values in dataset.columns.items() if key not in amounts}
    assumed = (calendar_note(node, str(graph.details(node).calendar), dataset) for node in dated)
    stated = graph.details(graph.outcome or "").value
    return MediaTable(
        dataset=replace(dataset, columns=of_nodes, notes=(*dataset.notes, *filter(None, assumed))),
        columns=columns,
        spend={node: read.get(spend_key(node), read[node]) for node in channels},
        value=read.get(VALUE, np.full(dataset.rows, stated if isinstance(stated, float) else 1.0)),
        size=read.get(SIZE),
    )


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


def read_rows_to_predict(graph: Graph, data: object, reading: ReadOptions, nodes: Set[str]) -> MediaTable:
    """Those of the nodes that the rows have."""
    return read_media_table(graph, data, reading, set(), optional=nodes, new_rows=True, with_amounts=False)
